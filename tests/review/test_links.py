"""A card of grades or of a rate is edited and refitted as a risk's is."""

import pytest

from rulegen import dumps
from rulegen.model.fits import outdated_risks
from rulegen.review.page.page import Page
from tests.learning import test_grades, test_rates
from tests.review.helpers import do, retype
from tests.review.scores import fitted_session


@pytest.mark.parametrize(
    ("learned", "table", "links"),
    [
        (test_rates.learned, test_rates.policies, ["claims_rate"]),
        (test_grades.learned, test_grades.strokes, test_grades.RISKS),
    ],
    ids=["rate", "grades"],
)
def test_edited_points_outdate_the_links_until_they_are_refitted(tmp_path, learned, table, links):
    session = fitted_session(tmp_path, dumps(learned()), table())
    retype(session, "_score += ", "_score += 1")
    assert outdated_risks(session.rulebase) == links
    assert "<del>" in Page(session).render("rules/score_card.html")
    do(session, "refit", consenting=True)
    assert not outdated_risks(session.rulebase)
