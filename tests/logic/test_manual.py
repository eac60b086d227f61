import re

import pytest

from tests.conftest import ROOT

SAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "reasoning.md").read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("sample", SAMPLES, ids=["consult", "causes", "check"])
def test_the_samples_in_the_manual_hold(sample, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert "assert" in sample
    exec(sample, {})
