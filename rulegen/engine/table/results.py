"""The columns that are added to a table: results, probabilities and ranks."""

from collections.abc import Collection

import numpy as np
import polars as pl

from rulegen.engine.blocks import reason_stems
from rulegen.engine.names import find_conclusion, find_output
from rulegen.engine.table.engine import Decisions
from rulegen.engine.table.rows import Positions
from rulegen.errors import DataError, OptionError
from rulegen.model import Output, Rule, Rulebase
from rulegen.model.links import grade_risks, has_range
from rulegen.model.seals import rule_seals

FIELDS = ("answer", "guess", "rule", "needs")
PROBLEMS = "rulegen_problems"


def result_columns(
    decisions: Decisions,
    taken: Collection[str],
    prefix: str = "",
    ranks: dict[str, pl.Series] | None = None,
    reasons: int = 0,
) -> pl.DataFrame:
    """Every column that is added to a table, in the order for reading."""
    fields = {
        f"{name}_{field}": getattr(each, field) for name, each in decisions.items() for field in fields_of(each.output)
    }
    more = dict(ranks or {})
    for score, stem in reason_stems(decisions.rulebase, reasons).items():
        for place, (names, points) in enumerate(decisions.reasons(score, reasons), 1):
            more |= {f"{stem}_{place}": names, f"{stem}_{place}_points": points}
    return prefixed(in_reading_order(decisions.rulebase, fields, more | {PROBLEMS: decisions.problems}), taken, prefix)


def in_reading_order(
    rulebase: Rulebase, fields: dict[str, pl.Series], more: dict[str, pl.Series]
) -> dict[str, pl.Series]:
    """The columns in order. A score has many, so its answers, its range, its needs and `more` go before the rest."""
    if not any(each.is_sum for each in rulebase.outputs):
        return fields | more
    read = {name for output in rulebase.rules_for for name in rulebase.uses[output]}
    main = [each for each in rulebase.outputs if each.risk] or [
        each for each in rulebase.outputs if each.name not in read
    ]
    guess = ["guess"] if any(each.guesses for each in rulebase.outputs) else []  # any other guess can reassure falsely
    first = [f"{name}_answer" for name in rulebase.rules_for]
    first += [f"{each.name}_{field}" for each in main for field in (*guess, "low", "high", "needs")]
    return {name: fields[name] for name in first if name in fields} | more | fields


def prefixed(columns: dict[str, pl.Series], taken: Collection[str], prefix: str) -> pl.DataFrame:
    """The columns as a frame, with the prefix before each name. A name that is `taken` is refused."""
    columns = {prefix + name: column for name, column in columns.items()}
    if clashes := [name for name in taken if name in columns]:
        raise DataError(
            f"the table has a column {clashes[0]!r} already. Give {'another' if prefix else 'a'} prefix for the new "
            "columns: --prefix new_, or prefix='new_' in Python."
        )
    return pl.DataFrame(columns)


def fields_of(output: Output) -> tuple[str, ...]:
    return (*FIELDS, "low", "high") if has_range(output) else FIELDS


def risk_columns(rulebase: Rulebase) -> list[str]:
    """The names of the columns that hold a risk or a probability, where they are added."""
    risks = [each.name for each in rulebase.outputs if each.risk]
    numbers = [f"{name}_{field}" for name in risks for field in ("answer", "guess", "low", "high")]
    return [*numbers, *(f"{name}_probability" for name in rulebase.rules_for)]


def probabilities(rulebase: Rulebase, decisions: Decisions, output: str | None) -> pl.DataFrame:
    """A column for each class: by its risk, else by its share of the cases of the rule behind each row's guess."""
    declared = _output_for_ranking(rulebase, output)
    if (risks := grade_risks(rulebase, declared.name)) and declared.design:
        guesses = np.array([decisions[each.name].guess.to_numpy() for each in risks], float)
        reaching = np.minimum.accumulate(guesses)  # an edit may have made them cross
        chances = np.abs(np.diff(reaching, axis=0, prepend=1, append=0))
        return pl.DataFrame(dict(zip(declared.design.grades, chances, strict=True)), nan_to_null=True)
    if (risk := _risk_of(rulebase, declared)) and risk.risk:
        event = risk.risk.event
        chance = decisions[risk.name].guess
        classes = _class_of(rulebase, risk).categories
        return pl.DataFrame({each: chance if each == event else 1 - chance for each in classes})
    if declared.kind != "category":
        raise OptionError(f"{declared.name} has no classes to give probabilities for. Name a risk or a 'one of'.")
    rules = zip(rulebase.rules_for[declared.name], rule_seals(rulebase, declared.name), strict=True)
    shares = np.array([*(_shares(declared, rule, seal) for rule, seal in rules), [np.nan] * len(declared.categories)])
    chosen = decisions[declared.name].rule_index
    return pl.DataFrame(dict(zip(declared.categories, shares.T[:, chosen], strict=True)), nan_to_null=True)


def _output_for_ranking(rulebase: Rulebase, name: str | None) -> Output:
    """The named output. With no name, that of a score is its class or, failing that, its first risk."""
    risks = [each for each in rulebase.outputs if each.risk]
    if name is None and len({each.risk.column for each in risks if each.risk}) == 1:
        if risks[0].risk and grade_risks(rulebase, risks[0].risk.column):
            return find_output(rulebase, risks[0].risk.column)
        concluded = _class_of(rulebase, risks[0])
        return concluded if concluded in rulebase.outputs else risks[0]
    return find_output(rulebase, name)


def _class_of(rulebase: Rulebase, risk: Output) -> Output:
    """The two classes that a risk is about, whether or not the rulebase concludes them."""
    assert risk.risk
    column, event = risk.risk.column, risk.risk.event
    declared = rulebase.declared.get(column)
    if (
        isinstance(declared, Output)
        and declared.kind == "category"
        and len(declared.categories) == 2
        and event in declared.categories
    ):
        return declared
    return Output(column, "category", (f"not {event}", event))


def _risk_of(rulebase: Rulebase, output: Output) -> Output | None:
    """The output itself if it is a risk, or else the first risk that is about its classes."""
    risks = (each for each in rulebase.outputs if each.risk and output in (each, _class_of(rulebase, each)))
    return next(risks, None)


def _shares(output: Output, rule: Rule, seal: str) -> list[float]:
    evidence = rule.evidence
    if evidence is None or evidence.seal != seal or (evidence.decides.cases and not evidence.shares):
        cause = "was counted before the rules were edited" if evidence and evidence.seal != seal else "is absent"
        raise OptionError(
            f"probabilities come from each rule's evidence, and that of {rule.id} {cause}. "
            "Count it on known cases by saving from `rulegen review RULES DATA`."
        )
    listed = dict(evidence.shares)
    rest = max(0.0, 1 - sum(listed.values())) / max(1, len(output.categories) - len(listed))
    shares = [listed.get(category, rest) for category in output.categories]
    return [share / (sum(shares) or 1) for share in shares]


def ranked(
    rulebase: Rulebase, decisions: Decisions, output: str | None, value: object
) -> tuple[dict[str, pl.Series], Positions]:
    """Columns that rank the rows from the highest probability of `value` or the highest number, and their order.

    Undecided rows get no rank and come first, since any of them might belong at the top.
    """
    declared = _output_for_ranking(rulebase, output)
    name = declared.name
    risk = _risk_of(rulebase, declared)
    if risks := grade_risks(rulebase, name):
        risk = risks[-1]
    if risk and risk.risk and declared.kind == "category" and value is None:
        value = risk.risk.event
    _check_ranking(rulebase, risk or declared, declared, value)
    decision = decisions[(risk or declared).name]
    columns = {}
    score = decision.answer
    if value is not None:
        score = probabilities(rulebase, decisions, name)[str(find_conclusion(declared, value))]
        score = columns[f"{name}_probability"] = score.set(pl.Series(~decision.settled), None)
    rank = columns[f"{name}_rank"] = score.rank("min", descending=True).cast(pl.Int64)
    return columns, np.lexsort((rank.fill_null(len(rank) + 1).to_numpy(), decision.settled))


def _check_ranking(rulebase: Rulebase, ranked_by: Output, output: Output, value: object) -> None:
    name = output.name
    if output.kind == "set":
        raise OptionError(f"{name} is an 'any of', which has no order. Rank by a number, a risk or a class.")
    if (output.kind == "category") == (value is None):
        example = f"{name}={output.categories[-1]}" if value is None else name
        how = "the probability of one of its classes" if value is None else "its number alone"
        raise OptionError(f"{name} is ranked by {how}, such as --rank {example}.")
    if rulebase.behind(ranked_by.name).isdisjoint(each.name for each in rulebase.inputs):
        raise OptionError(f"no rule for {name} looks at an input, so nothing tells the rows apart. Leave out --rank.")
