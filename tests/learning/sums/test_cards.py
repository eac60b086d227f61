"""What makes a score a card: its blocks, its guesses, its findings and its cautions."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest

import rulegen
from rulegen.engine.blocks import blocks
from rulegen.engine.case.outliers import outlier_cautions
from rulegen.learning.data.columns import bands_in_order
from rulegen.learning.preparation.keeping import size_of
from rulegen.learning.sums.cards.shapes import Banding, Sloping, choose_edges, choose_slope
from tests.learning.sums.tables import guessed, inputs, items, ward

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
ROWS = 4000


def table_of(draw, log_odds, **columns):
    died = draw.random(len(log_odds)) < 1 / (1 + np.exp(-log_odds))
    return pl.DataFrame({**columns, "died": np.where(died, "yes", "no")}, nan_to_null=True)


def card(table, **options):
    return rulegen.learn(table, "died", task="risk", **options)


def rate(table):
    return (table["died"] == "yes").mean()


def turns(risks):
    moves = np.sign(np.diff(risks))
    return np.count_nonzero(np.diff(moves[moves != 0]))


@pytest.fixture(scope="module")
def bent():
    """A wave, a curve, some categories, and blanks in the curve's input that go with the outcome."""
    draw = np.random.default_rng(0)
    wave, dose, site = draw.uniform(0, 10, ROWS).round(1), draw.lognormal(size=ROWS).round(2), draw.integers(0, 4, ROWS)
    blank = draw.random(ROWS) < 0.2
    log_odds = -2 + np.sin(wave) + np.where(blank, 1, np.log(dose)) + 0.5 * site
    return table_of(draw, log_odds, wave=wave, dose=np.where(blank, np.nan, dose), site=np.array(list("cadb"))[site])


@pytest.mark.parametrize("options", [{}, {"informative_missing": "*"}, {"scaling": (600, 50, 20)}])
def test_a_case_finds_one_line_of_each_block_and_the_least_gives_nothing(bent, options):
    rulebase = card(bent, **options)
    applied = rulegen.Engine(rulebase).run_table(bent)["died_score_rule"].fill_null("").str.extract_all(r"r\d+")
    assert inputs(rulebase) == {"wave", "dose", "site"}
    for block in blocks(rulebase, "died_score"):
        assert applied.list.set_intersection([rule.id for rule in block.rules]).list.len().max() == 1
        assert block.least == 0
        assert block.guess is None or 0 <= block.guess <= block.most
    line = pl.DataFrame({"wave": np.arange(0, 10, 0.1), "dose": 1.0, "site": "a"})
    assert turns(guessed(rulebase, line, "died_risk")) == 1


def test_a_blank_leaves_the_answer_open_and_gets_a_fair_guess(bent):
    blank = bent.filter(pl.col("dose").is_null())
    results = rulegen.Engine(card(bent)).run_table(blank)
    assert results["died_risk_answer"].is_null().all()
    assert results["died_risk_guess"].mean() == pytest.approx(rate(blank), rel=0.1)


def test_an_input_that_was_never_blank_is_guessed_at_its_mean():
    table, _ = ward()
    rulebase = card(table)
    totals = [guessed(rulebase, each, "died_score") for each in (table, table.with_columns(age=None))]
    assert totals[1].mean() == pytest.approx(totals[0].mean(), abs=0.5)


def test_an_input_is_not_used_for_its_blanks_alone():
    draw = np.random.default_rng(0)
    age, test, blank = draw.integers(30, 90, ROWS), draw.normal(size=ROWS).round(1), draw.random(ROWS) < 0.4
    table = table_of(draw, 0.04 * age - 5 + 0.1 * test + 2 * blank, age=age, test=np.where(blank, np.nan, test))
    found = rulegen.study(table, "died", task="risk", folds=2)
    assert inputs(found.rulebase) == {"age"}
    assert found.blank_hint.inputs == ("test",)
    assert found.blank_hint.concordance[1] > found.blank_hint.concordance[0] + 0.05


def test_refit_fits_the_guesses_again(bent):
    well = bent.with_columns(
        died=pl.when(pl.col("dose").is_null(), pl.int_range(ROWS) % 2 > 0).then(pl.lit("no")).otherwise("died")
    )
    blank = well.filter(pl.col("dose").is_null())
    refitted = rulegen.refit(card(bent), well)
    assert guessed(refitted, blank, "died_risk").mean() == pytest.approx(rate(blank), rel=0.15)


@pytest.mark.parametrize(
    ("codes", "missing"),
    [((-777, -888), None), ((998, 999), None), ((-2, -3), {"used": [-2, -3]}), ((-2, -3), ["-2", "-3"])],
)
def test_each_code_has_a_line_of_its_own(codes, missing):
    draw = np.random.default_rng(0)
    kind, used = draw.choice(4, ROWS, p=[0.15, 0.15, 0.1, 0.6]), draw.integers(0, 100, ROWS)
    log_odds = np.choose(kind, [-3, 0.5, -1, 0.5 - 0.03 * used])
    table = table_of(draw, log_odds, used=np.choose(kind, [*codes, np.nan, used]))
    rulebase = rulegen.loads(rulegen.dumps(card(table, informative_missing="*", missing=missing)))
    risks = rulegen.Engine(rulebase).run_table(table)["died_risk_answer"].to_numpy()
    for each in range(4):
        assert risks[kind == each].mean() == pytest.approx(rate(table.filter(kind == each)), abs=0.04)
    assert not list(outlier_cautions(rulegen.Engine(rulebase).run({"used": codes[0]})))


def test_a_star_does_not_make_an_identifier_an_input(bent):
    found = rulegen.study(
        bent.with_columns(patient_id=pl.int_range(ROWS)), "died", task="risk", informative_missing="*"
    )
    assert "patient_id" in found.job.left_out


@pytest.mark.parametrize("options", [{"task": "risk"}, {"task": "risk", "form": "list"}, {"task": "classification"}])
def test_the_inputs_can_be_limited(bent, options):
    assert len(rulegen.learn(bent, "died", max_inputs=2, **options).inputs) == 2


@pytest.mark.parametrize("options", [{}, {"informative_missing": "*"}, {"scaling": "600,50,20"}])
@pytest.mark.parametrize("most", [2, 5, 9])
def test_limits_count_both_ends_of_a_band_and_its_guard(bent, most, options):
    assert most / 2 <= size_of(card(bent, max_conditions=most, **options), "died")[1] <= most
    assert len(items(card(bent, max_rules=most, **options))) <= most


@pytest.mark.parametrize(
    ("bands", "others"),
    [
        (("<5", "5", "6", "10+"), ("does not sleep",)),
        (("lt $1000", "$1000 to 2999", "$10,000 - 14,999", "$25000 or more"), ()),
        (("< 1 year", "1 year", "2 years", "10+ years"), ()),
        ((), ("1", "2", "10")),
        ((), ("1-2 years", "3-5 years", "6 months")),
        ((), ("10-30", "20-40", "50-60")),
        ((), ("A1", "B2", "C3+", "A2")),
    ],
)
def test_bands_show_their_order_and_codes_have_none(bands, others):
    assert bands_in_order(sorted([*bands, *others])) == bands


def test_ordered_categories_keep_their_order():
    draw = np.random.default_rng(0)
    labels, level = ["<5", "5", "6", "7", "8", "9", "10+"], draw.integers(0, 7, ROWS)
    rulebase = card(table_of(draw, -2 + 0.3 * level + 0.7 * (level % 2), sleep=np.array(labels)[level]))
    assert rulebase.inputs[0].categories == tuple(labels)
    assert turns(guessed(rulebase, pl.DataFrame({"sleep": labels}), "died_risk")) <= 1


def test_noise_a_near_copy_and_many_rare_codes_are_left_out():
    def spurious(seed):
        table, _ = ward(ROWS, seed)
        draw = np.random.default_rng(100 + seed)
        table = table.with_columns(
            **{f"noise {number}": draw.normal(size=ROWS) for number in range(8)},
            seniority=12 * pl.col("age") + draw.integers(-30, 30, ROWS),
            product=pl.Series([f"p{number}" for number in draw.zipf(1.3, ROWS) % 400]),
        )
        used = inputs(card(table))
        assert len(used & {"age", "seniority"}) == 1 and {"shock", "diabetes"} <= used and "product" not in used
        return len(used) - 3

    assert sum(map(spurious, range(5))) <= 3  # of 45 inputs that are noise


def test_a_block_against_its_plain_association_and_a_protected_input_are_cautioned():
    draw = np.random.default_rng(0)
    student, sex = draw.random((2, ROWS)) < 0.4
    debt = (draw.normal(size=ROWS) + 1.5 * student).round(1)
    table = table_of(draw, -3 + 1.5 * debt - 1.2 * student + sex, debt=debt, student=student, patient_sex=sex)
    against, protected = rulegen.study(table, "died", task="risk").cautions
    assert "for student run against" in against
    assert "uses patient_sex" in protected


def test_an_outcome_that_no_blocks_can_follow_gets_rules_on_two_inputs():
    draw = np.random.default_rng(0)
    price, quantity = draw.integers(0, 100, (2, ROWS))
    is_odd = (price >= 50) != (quantity >= 50)
    found = rulegen.study(table_of(draw, 3 * is_odd - 3, price=price, quantity=quantity), "died", task="risk")
    risks = guessed(found.rulebase, found.job.frame, "died_risk")
    assert risks[is_odd].mean() > 0.45 > 0.08 > risks[~is_odd].mean()
    assert "for some cases and falls for others" in found.cautions[0]


@pytest.mark.parametrize("scaling", [(600, 50, 20), (500, 10, 50)])
def test_a_lenders_scale_holds(bent, scaling):
    points, odds, doubling = scaling
    rulebase = rulegen.learn(bent, "died", scaling=scaling)
    results = rulegen.Engine(rulebase).run_table(bent.drop_nulls())
    risks = results["died_risk_answer"].to_numpy()
    expected = points + doubling * np.log2((1 - risks) / risks / odds)
    assert np.abs(results["died_score_scaled_answer"].to_numpy() - expected).max() < doubling / 10
    assert risks.mean() == pytest.approx(rate(bent.drop_nulls()), abs=0.005)
    for block in blocks(rulebase, "died_score"):
        assert sum(rule.evidence.decides.cases for rule in block.rules) == bent[block.name].count()


@pytest.mark.parametrize(
    ("options", "words"),
    [({"scaling": "600,50"}, "three numbers"), ({"scaling": "600,50,20", "form": "list"}, "--form")],
)
def test_a_scale_that_cannot_be_had_is_refused(bent, options, words):
    with pytest.raises(rulegen.RulegenError, match=words):
        card(bent, **options)


@pytest.mark.parametrize("seed", range(5))
def test_no_single_change_improves_the_chosen_edges(seed):
    draw = np.random.default_rng(seed)
    above = np.arange(9) > np.arange(8)[:, None]
    gram, moments = 20 * np.cov(above) + np.eye(8), above @ (3 * (draw.normal(size=9) + np.linspace(-1, 1, 9)))
    scratch = np.zeros(4, np.int64), np.zeros((4, 5))
    banding = Banding(gram, moments, np.full(8, 0.3), np.arange(1.0, 10), np.zeros(9), 1.0, 4, 0.0, 1.0, 0.0, *scratch)

    def profit(edges):
        rises = np.linalg.solve(gram[np.ix_(edges, edges)], moments[edges])
        changes = np.count_nonzero(np.diff(np.sign(rises)))
        return rises @ moments[edges] / 2 - 0.3 * len(edges) - changes if changes < 2 else -np.inf

    chosen = np.zeros(8, bool)
    best = choose_edges(banding, chosen)
    found = set(np.flatnonzero(chosen))
    assert best == pytest.approx(profit(sorted(found)))
    others = [list(each) for size in range(1, 5) for each in combinations(range(8), size)]
    assert best >= max(profit(each) for each in others if len(found - {*each}) < 2 > len({*each} - found)) - 1e-9


@pytest.mark.parametrize("seed", range(5))
def test_the_slope_chosen_saves_most(seed):
    draw = np.random.default_rng(seed)
    root, moments, knots = draw.normal(size=(8, 8)), draw.normal(size=8), np.sort(draw.random(9))
    gram, coarseness, rows = root @ root.T, draw.random(9).cumsum(), np.arange(1, 10) * 10

    def gain(ends):
        low, high = ends
        rises = np.diff(knots.clip(knots[low], knots[high]))
        ridge = (0.5 + coarseness[high] - coarseness[low]) * rises.sum() ** 2
        return (rises @ moments) ** 2 / (rises @ gram @ rises + ridge) / 2

    allowed = [(low, high) for low, high in combinations(range(9), 2) if high >= max(low + 2, 3) and low <= 5]
    best = max(allowed, key=gain)
    sloping = Sloping(gram, moments, knots, coarseness, rows, 30.0, 2, 0.0, 0.5, np.zeros(9))
    assert choose_slope(sloping) == pytest.approx((*best, gain(best)))
