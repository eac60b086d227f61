"""Every option of the learner, with its type, its default and its help; and the checks that need no data."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, Field, dataclass, field, fields
from typing import Any, NamedTuple

from rulegen.errors import OptionError
from rulegen.files import StrPath
from rulegen.learning.options.readers import (
    BETWEEN_1_AND_2,
    CHANCE,
    COLUMN,
    COLUMNS,
    FOLLOW_UP,
    LABEL,
    LABELS,
    LETS,
    NOT_NEGATIVE,
    ORDERS,
    POSITIVE,
    SHARE,
    SWITCH,
    OptionReader,
    as_given,
    choice,
    count,
    named_numbers,
    number,
    numbers,
)
from rulegen.model import Rulebase
from rulegen.tables.table import ReadOptions

MOST_FOLDS = 100
MOST_DOUBLING = 1000
EVERY_COLUMN = "*"

Progress = Callable[[str], None]

# Who takes an option, besides `learn` and `study`: `rulegen tree`, and each of the estimators.
TREE = "tree"
CLASSIFIER = "classifier"
REGRESSOR = "regressor"
SURVIVAL = "survival"
ESTIMATORS = (CLASSIFIER, REGRESSOR, SURVIVAL)
TREE_METHODS = (TREE, CLASSIFIER, REGRESSOR)


class Declaration(NamedTuple):
    reader: OptionReader
    help: str
    takers: tuple[str, ...]


def option(reader: OptionReader, help: str, *takers: str, default: Any = None) -> Any:
    """A field of `Options`. One that repeats is empty by default."""
    metadata = {"declaration": Declaration(reader, help, takers)}
    if reader.repeats:
        return field(default_factory=lambda: reader.read("", ()), metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True, kw_only=True)
class Options(ReadOptions):
    """Each has its name on the command line, and also takes the command's text. `None` means the default."""

    target: str = field(kw_only=False)

    # What to predict
    task: str | None = option(
        choice("classification", "risk", "ordinal", "regression"),
        "Classes, the risk of one of them, ordered grades or a number, if the guess from the target is wrong.",
        TREE,
        CLASSIFIER,
    )
    form: str | None = option(
        choice("sum", "list", "checklist"),
        "Rules that add up, a list whose first decides, or a checklist in which any rule flags the event.",
        *ESTIMATORS,
    )
    loss: str | None = option(
        choice("squared", "absolute", "poisson", "gamma", "tweedie"),
        "For a number: predict means (the default) or medians; or, by the last three, learn factors of a mean.",
        TREE,
        REGRESSOR,
    )
    power: float | None = option(
        number("POWER", BETWEEN_1_AND_2), "With --loss tweedie: its power, if not 1.5.", REGRESSOR
    )
    exposure: str | None = option(COLUMN, "The time or size that each row's count or amount is over, to learn a rate.")
    event: str | None = option(LABEL, "For a risk or a checklist: the target's value that is the event.", CLASSIFIER)
    time: str | None = option(FOLLOW_UP, "The follow-up time, or its two dates, to learn the time to an event.")
    time_unit: str | None = option(
        LABEL, "With --time: its unit, such as months, if the table does not give it.", SURVIVAL
    )
    entry: str | None = option(COLUMN, "With --time: the time from which each row was at risk.")
    censored: Sequence[Any] = option(
        LABELS, "A value of the target that means no event. With --time, any other competes."
    )
    competing: str | None = option(as_given("COLUMN[=VALUE]"), "With --time: a column that flags a competing event.")
    horizon: Sequence[float] = option(numbers("TIME", POSITIVE), "With --time: give the risk by this time.", SURVIVAL)
    prevalence: float | None = option(
        number("SHARE", CHANCE), "The event's true rate, where the table is a case-control sample.", CLASSIFIER
    )
    scaling: Sequence[float] = option(
        numbers("POINTS,ODDS,DOUBLING", POSITIVE),
        "A lender's scale: 600,50,20 is 600 points at odds of 50 to 1, and 20 more to double them.",
        CLASSIFIER,
    )

    # The size and shape of the rules
    max_rules: int | None = option(count(1), "The most rules, not counting the otherwise.", *ESTIMATORS)
    max_conditions: int | None = option(count(1), "The most conditions in all the rules together.", *ESTIMATORS)
    max_inputs: int | None = option(count(1), "The most inputs that the rules may read.", *ESTIMATORS)
    min_cases: int | None = option(count(1), "The fewest cases that a rule may rest on.", *ESTIMATORS)
    increasing: Sequence[str] = option(COLUMNS, "The risk or number may only rise with this column.", *ESTIMATORS)
    decreasing: Sequence[str] = option(COLUMNS, "The risk or number may only fall with this column.", *ESTIMATORS)
    keep: StrPath | Rulebase | None = option(as_given("RULES"), "Rules to keep as written, at the top.", *ESTIMATORS)

    # What errors and tests cost
    cut: float | None = option(
        number("RISK", CHANCE), "The risk from which the class is the event.", CLASSIFIER, SURVIVAL
    )
    budget: float | None = option(number("SHARE", CHANCE), "Flag about this share of the cases.", CLASSIFIER, SURVIVAL)
    precision: float | None = option(
        number("SHARE", CHANCE), "Keep to at least this share of true alarms.", CLASSIFIER, SURVIVAL
    )
    sensitivity: Mapping[Any, float] = option(
        named_numbers("CLASS=SHARE", SHARE), "Find at least this share of a class.", CLASSIFIER
    )
    error_cost: Mapping[Any, float] = option(
        named_numbers("TRUTH[:GUESS]=COST", POSITIVE),
        "The cost of getting a class wrong, where other errors cost 1.",
        TREE,
        CLASSIFIER,
    )
    balance: bool = option(SWITCH, "Give each class the same weight, however rare.", TREE, CLASSIFIER, default=False)
    test_cost: Mapping[str, float] = option(
        named_numbers("COLUMN=COST", NOT_NEGATIVE),
        "What it costs to learn a column's value; cheap ones are preferred.",
        TREE,
        *ESTIMATORS,
    )

    # The roles of columns
    weight: str | None = option(COLUMN, "A column of sampling weights.", TREE)
    counts: str | None = option(COLUMN, "A column of how many identical cases each row stands for.", TREE)
    group: str | None = option(COLUMN, "A column that tells whose row it is, where one has several.", TREE)
    ignore: Sequence[str] = option(COLUMNS, "Leave a column out.", TREE, *ESTIMATORS)
    let: Mapping[str, str] = option(
        LETS, "Offer a calculation as an input, as in index = pulse / systolic.", *ESTIMATORS
    )
    ordered: Mapping[str, Sequence[str]] = option(ORDERS, "The order of a column's categories.", TREE, *ESTIMATORS)
    informative_missing: Sequence[str] = option(
        COLUMNS, "Let rules test whether a column is missing; '*' for every column.", TREE, *ESTIMATORS
    )

    # Trees
    method: str = option(
        choice("tuned", "id3", "c45", "cart"),
        "The tuned learner (the default), or a classical method.",
        *TREE_METHODS,
        default="tuned",
    )
    criterion: str | None = option(
        choice("entropy", "gain-ratio", "gini", "pure", "majority"),
        "How a split is scored, if not the method's way.",
        TREE,
        CLASSIFIER,
    )
    simplify: str | None = option(
        choice("none", "exact", "fisher", "pessimistic"),
        "Take a rule from each leaf of one tree, and drop conditions this way.",
        CLASSIFIER,
        REGRESSOR,
    )
    prune: bool = option(SWITCH, "Whether c45 and cart prune their tree, as by default.", *TREE_METHODS, default=True)
    max_depth: int | None = option(count(1), "The most tests on a path.", *TREE_METHODS)
    min_leaf: int | None = option(count(1), "The fewest cases in a leaf of a tree.", *TREE_METHODS)
    first: str | None = option(COLUMN, "Force the test at the root.", *TREE_METHODS)

    # Validation
    folds: int = option(count(0), "Folds of cross-validation, or 0 for none. The command uses 5.", default=0)
    centre: str | None = option(COLUMN, "A column of hospitals or sites, to hold out one at a time. No rule tests it.")
    sizes: bool = option(SWITCH, "Score each size on held-out cases, to choose --max-conditions.", default=False)

    progress: Progress = field(default=logging.getLogger("rulegen").info)  # told what long work is under way

    def __post_init__(self) -> None:
        for each in fields(self):
            if getattr(self, each.name) is None:
                object.__setattr__(self, each.name, _default(each))
        super().__post_init__()
        for name, declaration in declarations().items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, declaration.reader.read(flag(name), value))
        _refuse_contradictions(self)

    @property
    def selects(self) -> bool:
        """Whether rules are selected from many trees, and not simply read off one."""
        return self.method == "tuned" and self.simplify is None

    def is_informative(self, column: str) -> bool:
        """Whether a blank in it is a finding."""
        return column in self.informative_missing or EVERY_COLUMN in self.informative_missing


def declarations(taker: str | None = None) -> dict[str, Declaration]:
    """The learner's own options, or those of them that one taker has."""
    declared = {each.name: each.metadata["declaration"] for each in fields(Options) if "declaration" in each.metadata}
    return {name: each for name, each in declared.items() if taker is None or taker in each.takers}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _default(each: Field[Any]) -> Any:
    if each.default_factory is not MISSING:
        return each.default_factory()
    return None if each.default is MISSING else each.default


def _refuse_contradictions(options: Options) -> None:
    if len(options.sensitivity) > 1:
        raise OptionError("--sensitivity can be asked of one class only. For several, use --error-cost.")
    if options.sensitivity and (options.error_cost or options.balance):
        raise OptionError("--sensitivity sets the costs of errors itself. Leave out --error-cost and --balance.")
    if options.folds == 1 or options.folds > MOST_FOLDS:
        raise OptionError(f"--folds cannot be {options.folds}. Give 2 to {MOST_FOLDS}, or 0 for no validation.")
    if not options.selects and (options.max_rules or options.max_conditions or options.sizes):
        raise OptionError(
            "--max-rules, --max-conditions and --sizes need the default learner, which selects among rules. "
            "Leave out --method and --simplify, or limit the tree with --max-depth or --min-leaf."
        )
    if not options.selects and (options.increasing or options.decreasing or options.form == "sum"):
        raise OptionError(
            "--increasing, --decreasing and --form sum need the default learner. Leave out --method and --simplify."
        )
    if options.scaling and (len(options.scaling) != 3 or not 1 <= options.scaling[2] <= MOST_DOUBLING):
        raise OptionError(
            f"--scaling takes points, the odds at those points, and 1 to {MOST_DOUBLING} points to double the odds. "
            "Give three numbers, as in 600,50,20."
        )
    if not options.prune and options.method == "tuned":
        raise OptionError("--no-prune applies to the classical methods. Add --method c45 or --method cart.")
    if both := sorted({*options.increasing} & {*options.decreasing}):
        raise OptionError(f"{both[0]!r} is named in both --increasing and --decreasing. Choose one, or --ignore it.")
    tested = {*options.ordered, *options.informative_missing, *options.test_cost, options.first}
    tested |= {*options.increasing, *options.decreasing}
    roles = [(flag(role), getattr(options, role)) for role in ("weight", "counts", "group", "entry", "centre")]
    if options.centre is not None and [name for _, name in roles].count(options.centre) > 1:
        raise OptionError(f"{options.centre!r} cannot be --centre and have another role too. Drop one of them.")
    roles += (("--ignore", name) for name in options.ignore)
    for role, name in roles:
        if name is not None and name in tested:
            raise OptionError(f"{role} keeps {name!r} out of the rules, but another option tests it. Drop one of them.")
