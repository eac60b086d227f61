import pytest

import rulegen
from rulegen.cli import COMMANDS


def test_every_public_name_resolves():
    assert all(callable(getattr(rulegen, name)) for name in dir(rulegen))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, command):
    assert command in cli("--help").stdout
    assert cli(command, "--help").stdout.startswith("Usage:")


@pytest.mark.parametrize("words", [["check"], ["export", "--to", "yaml"], ["fmt"]])
def test_a_database_url_in_place_of_a_file_keeps_its_password(cli, words):
    result = cli(*words, "postgresql://analyst:s3cret@localhost/clinic")
    assert result.exit_code and "s3cret" not in result.output
