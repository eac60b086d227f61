"""The search's arithmetic, against trying everything."""

from itertools import combinations

import numpy as np
import pytest

from rulegen.learning.data.binning import bin_columns
from rulegen.learning.data.columns import Column
from rulegen.learning.data.conditions import Cut
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.learned import Limits
from rulegen.learning.data.rounding import rounder_cut
from rulegen.learning.objectives.losses import HuberLoss, LogLoss, PoissonLoss
from rulegen.learning.sums.search.scanning import Scanner
from rulegen.learning.sums.search.stepwise import Prices, Quadratic, select


@pytest.mark.parametrize("loss", [LogLoss(), PoissonLoss(), HuberLoss()])
def test_derivatives_are_those_of_the_loss(loss):
    draw = np.random.default_rng(0)
    data = Dataset([], draw.random(50), draw.uniform(0.5, 2, 50), np.arange(50), exposure=draw.random(50))
    raw = draw.uniform(-1, 1, 50)
    below, here, above = (loss.losses(data, raw + step) for step in (-1e-4, 0, 1e-4))
    gradients, hessians = loss.derivatives(data, raw)
    assert np.allclose(gradients, (above - below) / 2e-4, atol=1e-6)
    assert np.allclose(hessians, (above - 2 * here + below) / 1e-8, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_the_scanner_finds_the_best_of_all_tests_and_terms(seed):
    draw = np.random.default_rng(seed)
    x = np.where(draw.random(300) < 0.1, np.nan, draw.integers(0, 10, 300))
    kind = draw.integers(0, 5, 300).astype(float)
    columns = [Column("x", "number", x), Column("kind", "category", kind, tuple("abcde"))]
    residuals = draw.normal(size=300)
    hessians = draw.uniform(0.5, 2, 300)
    scanner = Scanner(bin_columns(columns, None, np.ones(300)), fewest=1)
    scanner.fill(scanner.columns, np.arange(300), residuals, hessians)

    def gain(values, known):
        centred = values[known] - np.average(values[known], weights=hessians[known])
        return (residuals[known] @ centred) ** 2 / (hessians[known] @ centred**2) / 2

    known = ~np.isnan(x)
    subsets = [each for size in (1, 2) for each in combinations(range(5), size)]
    best = [
        max(gain(x > cut, known) for cut in range(9)),
        max(gain(np.isin(kind, each), kind >= 0) for each in subsets),
    ]
    assert np.allclose(scanner.tests(scanner.columns), best)
    assert np.allclose(
        [gain(scanner.test(0).passes(columns), known), gain(scanner.test(1).passes(columns), kind >= 0)], best
    )
    best_term = max(gain(x.clip(low, high), known) for low in range(8) for high in range(low + 2, 10))
    assert scanner.terms(scanner.numbers)[0] == pytest.approx(best_term)
    assert gain(scanner.term(0).values(columns), known) == pytest.approx(best_term)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("most", [2, 8])
def test_no_single_move_improves_a_selection(seed, most):
    draw = np.random.default_rng(seed)
    values = draw.normal(size=(8, 100)) + draw.normal(size=100)
    outcome = draw.normal(size=8) @ values / 3 + draw.normal(size=100)

    def fit(chosen):
        design = np.vstack([np.ones(100), values[sorted(chosen)]]).T
        weights = np.linalg.lstsq(design, outcome)[0]
        return ((design @ weights - outcome) ** 2).sum() / 2 + 3 * len(chosen), weights[1:]

    quadratic = Quadratic.at(values, np.zeros(100), -outcome, np.ones(100))
    prices = Prices(np.full(8, 3.0), np.ones(8), np.zeros(8), np.zeros(8))
    chosen, weights = select(quadratic, prices, np.zeros((8, 8)), 0, Limits(conditions=most))
    loss, expected = fit(chosen)
    assert len(chosen) <= most
    assert np.allclose(weights, expected, atol=1e-3)
    neighbours = [{*chosen} - {leaving} | {entering} - {8} for leaving in (*chosen, 8) for entering in range(9)]
    assert loss <= min(fit(each)[0] for each in neighbours if len(each) <= most) + 0.01


@pytest.mark.parametrize(("allowed", "written"), [(0, (">", 63)), (1.5, (">=", 65)), (8, (">", 60))])
def test_a_threshold_is_as_round_as_its_allowance_buys(allowed, written):
    ages = np.arange(30.0, 90)
    cut = rounder_cut(Cut(0, True, 63.5), ages, np.where(ages > 63, 1.0, -1.0), allowed, fewest=1)
    assert np.array_equal(cut.passes([Column("age", "number", ages)]), ages > written[1] - (written[0] == ">="))
    assert cut.threshold % 5 == 0 or not allowed
