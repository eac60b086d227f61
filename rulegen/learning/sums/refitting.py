"""Fitting the numbers of any rulebase, learned or typed, to new cases. Its conditions stay as they are.

The cases and their outcomes are those of a trial, whose rulebase declares the same outputs. Only cases whose values
settle a rule are used. The evidence is left for the caller to count again.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import sqrt

import numpy as np

from rulegen.engine.blocks import blocks
from rulegen.engine.table import Decisions, TableEngine
from rulegen.errors import DataError
from rulegen.evaluation.trial import Trial
from rulegen.learning.data.columns import Column
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.decimals import rounded, short, tidy
from rulegen.learning.data.sampling import winsorised
from rulegen.learning.kernels import Array
from rulegen.learning.objectives.base import CardObjective, dataset_of, free_name
from rulegen.learning.objectives.choice import DESIGNED_CARDS
from rulegen.learning.objectives.curves import short_risk
from rulegen.learning.objectives.newton import FREE, dispersion, fitted_weights, independent
from rulegen.learning.objectives.number import Median, Number, slips
from rulegen.learning.objectives.risk import RiskObjective, observed
from rulegen.learning.objectives.survival import Survival
from rulegen.learning.sums.cards.blanks import Blanks, deserved_points
from rulegen.learning.sums.formulas import best_base, slack_of
from rulegen.model import Arithmetic, Call, Constant, Expression, IsMissing, Name, Output, Rule, Rulebase, names_in
from rulegen.model.fits import with_fit
from rulegen.model.links import is_link
from rulegen.outcomes import Outcomes
from rulegen.outcomes.declared import sum_behind
from rulegen.outcomes.follow_up import check_horizon
from rulegen.outcomes.reading import designed_question

PRIOR_CASES = 2.0  # at a group's old risk, so that one with few new cases or none keeps it
POINTS_RIDGE = 4.0  # holds an item to its old points, to within about half a unit of log odds
AMOUNT_RIDGE = 1.0  # and an amount to its old size, by one row's worth
FINEST_GUESS = 0.01  # where points are not whole

Refitted = Iterator[tuple[Rule, Rule]]  # each rule, and what it becomes


def refit_risks(rulebase: Rulebase, trial: Trial) -> Rulebase:
    """Recalibrate each risk or rate: its formula, or its groups' risks; and a card's guesses. Points and cuts stay."""
    outputs = list(filter(is_link, rulebase.outputs))
    if not outputs:
        raise DataError("the rules declare no risk to refit. Declare one, as in `output risk: risk of died = yes`.")
    decisions = TableEngine(rulebase).decide(trial.frame)
    refitted: list[tuple[Rule, Rule]] = []
    cases = {}
    for output in outputs:
        objective, data, rows = _fitting(rulebase, output, decisions[output.name].settled, trial)
        if isinstance(objective, RiskObjective):
            refitted += _risk(rulebase, output, objective, data, rows, decisions)
        else:
            refitted += _link(rulebase, output, objective, data, rows, decisions)
        cases[output.name] = len(rows)
    rulebase = refit_guesses(_with(rulebase, refitted), trial, only_if_any=True)
    for name, count in cases.items():
        rulebase = with_fit(rulebase, name, count)
    return rulebase


def refit_guesses(rulebase: Rulebase, trial: Trial, only_if_any: bool = False) -> Rulebase:
    """Fit the points that each score's guess counts for a blank. With `only_if_any`, a score that has none stays so."""
    scores = _links_by_score(rulebase)
    without = replace(rulebase, outputs=tuple(replace(each, guesses=()) for each in rulebase.outputs))

    def refitted(output: Output) -> Output:
        if output.name not in scores or (only_if_any and not output.guesses):
            return output
        decisions = TableEngine(without).decide(trial.frame)
        objective, data, rows = _fitting(rulebase, scores[output.name], np.ones(len(trial.frame), bool), trial)
        blanks = dict(_blanks_of(rulebase, output.name, decisions, rows))
        is_whole = all((rule.points or 0.0).is_integer() for rule in rulebase.rules_for[output.name])
        totals = np.nan_to_num(decisions[output.name].guessed_numbers[rows])
        data = _ready_to_fit(objective, data, totals)
        points = deserved_points(objective.loss, data, totals, list(blanks.values()), 1.0 if is_whole else FINEST_GUESS)
        return replace(output, guesses=tuple(zip(blanks, points, strict=True)))

    return replace(rulebase, outputs=tuple(map(refitted, rulebase.outputs)))


def _links_by_score(rulebase: Rulebase) -> dict[str, Output]:
    """The first risk or rate of each sum that has one."""
    return {
        name: each for each in rulebase.outputs[::-1] if is_link(each) and (name := sum_behind(rulebase, each.name))
    }


def _blanks_of(rulebase: Rulebase, score: str, decisions: Decisions, rows: Array) -> Iterator[tuple[str, Blanks]]:
    """By each name whose blank leaves all of its block open. Few blanks stay near the old guess, or else the mean."""
    for block in blocks(rulebase, score):
        if block.name not in rulebase.guessable or block.undecided_if_blank != block.rules:
            continue
        known = decisions.holds([IsMissing(block.name, negated=True)])[rows]
        mean = float(decisions.added(block.rules)[rows][known].mean()) if known.any() else 0.0
        yield block.name, Blanks(~known, mean if block.guess is None else block.guess, block.least, block.most)


def refit_amounts(rulebase: Rulebase, trial: Trial) -> Rulebase:
    """Refit the points of each score and then its risks, and the amounts of each number that has a column.

    Points keep their scale, so that a cut keeps its meaning. A number is fitted by the loss in its design.
    """
    risks = list(filter(is_link, rulebase.outputs))
    scores = _links_by_score(rulebase)
    plain = [
        each for each in rulebase.outputs if each.kind == "number" and each not in risks and each.name not in scores
    ]
    numbers = [output for output in plain if output.name in trial.scored]
    if not (risks or numbers):
        raise DataError("the rules have no risk, and no number that the table has a column for, so nothing to refit.")
    for name, risk in scores.items():
        rulebase = _with_points(rulebase, name, risk, trial)
    decisions = TableEngine(rulebase).decide(trial.frame)
    refitted: list[tuple[Rule, Rule]] = []
    for output in numbers:
        objective = (Median if output.design and output.design.loss == "absolute" else Number)(target=output.name)
        data, rows = _usable(output.name, _outcomes(trial, output), decisions[output.name].settled)
        refit = _amounts if output.is_sum else _constants
        refitted += refit(rulebase.rules_for[output.name], objective, data, rows, decisions)
    rulebase = _with(rulebase, refitted)
    return refit_risks(refit_guesses(rulebase, trial), trial) if risks else rulebase


def _with(rulebase: Rulebase, refitted: list[tuple[Rule, Rule]]) -> Rulebase:
    fresh = {id(old): new for old, new in refitted}
    return replace(rulebase, rules=tuple(fresh.get(id(rule), rule) for rule in rulebase.rules))


def _outcomes(trial: Trial, output: Output) -> Outcomes:
    if output.name not in trial.scored:
        raise DataError(f"the table lacks the outcome that {output.name} foretells, so it cannot be refitted. Add it.")
    return trial.scored[output.name].outcomes


def _usable(name: str, outcomes: Outcomes, usable: Array) -> tuple[Dataset, Array]:
    """The usable rows that have an outcome and some weight, and their places in the table."""
    data = dataset_of(outcomes)
    rows = np.flatnonzero(usable & outcomes.known & (data.weight > 0))
    if not len(rows):
        raise DataError(f"no row has both an outcome and the values that {name} needs. Fill them in.")
    data = data.at(rows)
    return data.weighted(data.weight), rows


def _fitting(rulebase: Rulebase, link: Output, usable: Array, trial: Trial) -> tuple[CardObjective, Dataset, Array]:
    """The objective of a risk or a rate, and the rows that it can be fitted to."""
    if (question := designed_question(rulebase, link)) is None:
        return _events(link, usable, trial)
    main = next((each for each in rulebase.outputs if each.name == question.column), link)
    outcomes = _outcomes(trial, main)
    data, rows = _usable(link.name, outcomes, usable)
    score = sum_behind(rulebase, link.name) or ""
    return DESIGNED_CARDS[str(outcomes.question.kind)].of(outcomes, data, score, rulebase, ()), data, rows


def _link(
    rulebase: Rulebase, output: Output, objective: CardObjective, data: Dataset, rows: Array, decisions: Decisions
) -> Refitted:
    """The one formula of a rate or of a grade's risk, as learning would have written it for these totals."""
    rule, *others = rulebase.rules_for[output.name]
    score = objective.score_name
    if others or rule.conditions or (names_in(rule.conclusion) and not score):
        raise DataError(f"{output.name} is not one formula of one sum, so it cannot be refitted. Write it so.")
    totals = np.nan_to_num(decisions.numbers(Name(score))[rows]) if score else np.zeros(len(rows))
    if score and not np.ptp(totals):
        raise DataError(f"the cases all have the same score, so they cannot show how {output.name} rises. Use more.")
    fitted = next(each for each in objective.score_conclusions(data, totals, 1.0).closing if each.output == output.name)
    yield rule, replace(rule, conclusion=fitted.conclusion)


def _events(output: Output, usable: Array, trial: Trial) -> tuple[RiskObjective, Dataset, Array]:
    """The objective of a risk output, and the rows that it can be fitted to."""
    risk = output.risk
    assert risk
    data, rows = _usable(output.name, _outcomes(trial, output), usable)
    objective = RiskObjective(target=risk.column, event=risk.event, score_name="", risk_name=output.name)
    if risk.time and risk.horizon:
        check_horizon(objective.cohort(data), risk.horizon)
        objective = Survival(**vars(objective), time=risk.time, horizons=(risk.horizon,))
    if not objective.events(data):
        lacking = "every one has" if data.outcome.any() else "none has"
        raise DataError(f"of the cases that {output.name} answers, {lacking} {risk.column} = {risk.event}. Use more.")
    return objective, data, rows


def _risk(
    rulebase: Rulebase, output: Output, objective: RiskObjective, data: Dataset, rows: Array, decisions: Decisions
) -> Refitted:
    deciding = decisions[output.name].rule_index[rows]
    for place, rule in enumerate(rulebase.rules_for[output.name]):
        own = deciding == place
        if not own.any():
            continue
        if isinstance(rule.conclusion, Constant) and isinstance(old := rule.conclusion.value, float):
            seen = observed(objective.cohort(data)[own], objective.horizon)
            risk = (own.sum() * seen + PRIOR_CASES * old) / (own.sum() + PRIOR_CASES)
            yield rule, replace(rule, conclusion=Constant(short_risk(float(risk))))
            continue
        score = _score_in(rule, rulebase)
        scores = decisions.numbers(score)[rows]
        own &= np.isfinite(scores)
        if not own.any() or not np.ptp(scores[own]):
            raise DataError(
                f"the cases all have the same score, so they cannot show how {output.name} rises. Use more."
            )
        (curve,) = objective.curves(data.at(own), scores[own])
        yield rule, replace(rule, conclusion=curve.expression(score))


def _score_in(rule: Rule, rulebase: Rulebase) -> Expression:
    """What a formula makes a risk of: the one sum that it reads, or else its log odds or log hazard ratio."""
    names = names_in(rule.conclusion)
    if len(names) == 1 and isinstance(declared := rulebase.declared[names[0]], Output) and declared.is_sum:
        return Name(declared.name)
    match rule.conclusion:
        case Call("logistic", (score,)) | Arithmetic(_, "-", Arithmetic(Constant(), "^", Call("exp", (score,)))):
            return Name(names[0]) if len(names) == 1 and _is_line(score) else score
    raise DataError(
        f"{rule.output} is no formula of one sum, and is written neither as logistic(…) nor as 1 - S ^ exp(…), "
        "so it cannot be refitted. Write it in one of those ways."
    )


def _is_line(expression: Expression) -> bool:
    """Whether it is a constant plus a multiple of one name, which a new line can simply replace."""
    match expression:
        case Arithmetic(Constant(), "+" | "-" | "*", inner) | Arithmetic(inner, "+" | "-" | "*" | "/", Constant()):
            return _is_line(inner)
    return isinstance(expression, Name)


def _with_points(rulebase: Rulebase, name: str, risk: Output, trial: Trial) -> Rulebase:
    """The rulebase with each item of a score moved from its old points as far as the cases bear out.

    In these cases, a total stands for the same risk with the new points as with the old.
    """
    decisions = TableEngine(rulebase).decide(trial.frame)
    objective, data, rows = _fitting(rulebase, risk, decisions[risk.name].settled, trial)
    rules, olds, values = _items(rulebase.rules_for[name], decisions, rows)
    total = decisions[name].guess.to_numpy()[rows]
    data = _ready_to_fit(objective, data, total)

    def fitted(totals: Array, items: Array = values[:0]) -> Array:
        """The link's value at the old mean total, its slope, and how far each of the items departs from that."""
        design = np.vstack([np.ones(len(rows)), totals - total.mean(), items])
        ridges = np.append([FREE, FREE], POINTS_RIDGE * np.ptp(items, axis=1) ** 2 + FREE)
        start = np.append(objective.loss.intercept(data), 0 * ridges[1:])
        return fitted_weights(objective.loss, data, design, ridges, start)

    level, unit = fitted(total)
    if unit * _direction(decisions[risk.name].guess.to_numpy()[rows], total) <= 0:
        raise DataError(f"in these cases the risk does not go with {name} as the rules have it. Learn new rules.")
    _, slope, *departures = fitted(total, values)
    news = slope * np.array(olds) + departures
    news *= fitted(news @ values)[1] / unit
    for block in blocks(rulebase, name):  # where each case finds one line, the least keeps its points
        own = np.array([rule in block.rules for rule in rules], bool)
        if (values[own].sum(axis=0) == 1).all():
            news[own] += np.array(olds)[own].min() - news[own].min()
    is_whole = all(old.is_integer() for old in olds)
    points = [float(round(new)) if is_whole else short(float(new), 0.02 * abs(new)) for new in news]
    rulebase = _with(rulebase, [(rule, rule.with_points(new)) for rule, new in zip(rules, points, strict=True)])
    shift = float(fitted(total + (np.array(points) - olds) @ values)[0] - level) / float(unit)
    return _with_base_moved(rulebase, name, round(shift, 0 if is_whole else 2))


def _with_base_moved(rulebase: Rulebase, name: str, shift: float) -> Rulebase:
    """The rulebase with so many more points for every case, if a cut or another rule rests on the score's level."""
    if not shift or all(is_link(each) for each in rulebase.outputs if name in rulebase.uses[each.name]):
        return rulebase
    if base := _base_of(rulebase.rules_for[name]):
        return _with(rulebase, [(base, base.with_points(tidy((base.points or 0) + shift)))])
    base = Rule(free_name(name, ("base",), {rule.id for rule in rulebase.rules}), (), name, Constant(0.0), sign="+=")
    after = rulebase.rules.index(rulebase.rules_for[name][-1]) + 1
    return replace(rulebase, rules=(*rulebase.rules[:after], base.with_points(shift), *rulebase.rules[after:]))


def _base_of(rules: tuple[Rule, ...]) -> Rule | None:
    """The rule of a sum that adds the same to every case."""
    return next((rule for rule in rules if not rule.conditions and isinstance(rule.conclusion, Constant)), None)


def _ready_to_fit(objective: CardObjective, data: Dataset, totals: Array) -> Dataset:
    """The rows with their exposure, which with late entry allows for each one's total, and with independent weights."""
    scored = replace(data, columns=[Column("total", "number", totals.astype(float))])
    return independent(objective.loss, objective.with_exposure(scored))


def _direction(risks: Array, totals: Array) -> float:
    return float(np.sign((risks - risks.mean()) @ totals))


def _amounts(rules: tuple[Rule, ...], objective: Number, data: Dataset, rows: Array, decisions: Decisions) -> Refitted:
    base = _base_of(rules)
    items, olds, values = _items(rules, decisions, rows)
    added = decisions.added(rules)[rows]
    tamed = objective.tamed(data)
    spread = float(tamed.outcome.std()) or 1.0
    left = winsorised(replace(data, outcome=(tamed.outcome - added) / spread))
    sizes = np.abs(values).max(axis=1, initial=0) + FREE
    design = np.vstack([np.full(len(rows), float(base is not None)), values / sizes[:, None]])
    ridges = np.append(
        FREE, np.full(len(items), AMOUNT_RIDGE * min(dispersion(objective.loss, left, 0 * left.outcome), 1) + FREE)
    )
    weights = fitted_weights(objective.loss, left, design, ridges, np.zeros(len(design)))
    slacks = spread * slack_of(sqrt(dispersion(objective.loss, left, weights @ design)), values.std(axis=1))
    news = [short(*each) for each in zip(olds + spread * weights[1:] / sizes, slacks, strict=True)]
    yield from ((rule, rule.with_points(new)) for rule, new in zip(items, news, strict=True))
    if base is not None:
        added += (np.array(news) - olds) @ values - (base.points or 0)
        yield base, base.with_points(best_base(data, added, objective, decisions[objective.target].output.least))


def _constants(
    rules: tuple[Rule, ...], objective: Number, data: Dataset, rows: Array, decisions: Decisions
) -> Refitted:
    deciding = decisions[objective.target].rule_index[rows]
    spread = float(winsorised(data).outcome.std())
    usual = ~slips(data)
    for place, rule in enumerate(rules):
        if isinstance(rule.conclusion, Constant) and (own := usual & (deciding == place)).any():
            constant = rounded(objective.best_constant(data, own), spread)
            yield rule, replace(rule, conclusion=Constant(constant))


def _items(rules: tuple[Rule, ...], decisions: Decisions, rows: Array) -> tuple[list[Rule], list[float], Array]:
    """The rules whose coefficient the rows can tell of, those coefficients, and [rule, row] what they scale."""
    found = []
    for rule in rules:
        if (coefficient := rule.points) is not None:
            values = np.nan_to_num(decisions.numbers(rule.with_points(1.0).amount)) * decisions.holds(rule.conditions)
            if np.ptp(values[rows]):
                found.append((rule, coefficient, values[rows]))
    values = np.array([each for _, _, each in found]).reshape(len(found), len(rows))
    return [rule for rule, _, _ in found], [coefficient for _, coefficient, _ in found], values
