"""The options that `learn` and `tree` share, and those of `learn` alone."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from rulegen.cli.output import Command


def _all_of(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def _choice(name: str, choices: str, text: str) -> Callable[[Any], Any]:
    return click.option(name, type=click.Choice(choices.split(), case_sensitive=False), help=text)


def _repeated(name: str, form: str, text: str) -> Callable[[Any], Any]:
    return click.option(name, multiple=True, metavar=form, help=f"{text} Repeat for more.")


tree_options = _all_of(
    click.argument("data"),
    click.option("--target", required=True, metavar="COLUMN", help="The outcome to predict."),
    _choice("--task", "classification regression", "Classes or a number, if the guess from the target is wrong."),
    _choice("--loss", "squared absolute", "For a number: conclude means (the default) or medians."),
    _repeated("--ignore", "COLUMN", "Leave a column out."),
    _repeated("--ordered", "COLUMN=LOW,…,HIGH", "The order of a column's categories."),
    _repeated("--informative-missing", "COLUMN", "Let rules test whether a column is missing."),
    _repeated("--test-cost", "COLUMN=COST", "What it costs to learn a column's value; cheap ones are preferred."),
    _repeated("--error-cost", "TRUTH[:GUESS]=COST", "The cost of getting a class wrong, where other errors cost 1."),
    click.option("--balance", is_flag=True, help="Give each class the same weight, however rare."),
    click.option("--weight", metavar="COLUMN", help="A column of case weights."),
    click.option("--group", metavar="COLUMN", help="Keep the rows of one patient in one fold."),
    _choice("--method", "tuned id3 c45 cart", "The tuned learner (the default), or a classical method."),
    _choice("--criterion", "entropy gain-ratio gini pure majority", "How a split is scored, if not the method's way."),
    click.option("--prune/--no-prune", default=None, help="Whether c45 and cart prune their tree, as by default."),
    click.option("--max-depth", type=int, metavar="N", help="The most tests on a path."),
    click.option("--min-leaf", type=int, metavar="N", help="The fewest cases in a leaf of a tree."),
    click.option("--first", metavar="COLUMN", help="Force the test at the root."),
)

rule_options = _all_of(
    click.option("--max-rules", type=int, metavar="N", help="The most rules, not counting the otherwise."),
    click.option("--max-conditions", type=int, metavar="N", help="The most conditions in all the rules together."),
    click.option("--sizes", is_flag=True, help="Show held-out accuracy at each size, to choose --max-conditions."),
    click.option("--sensitivity", multiple=True, metavar="CLASS=SHARE", help="Find at least this share of a class."),
    click.option(
        "--keep", type=click.Path(path_type=Path), metavar="RULES", help="Rules to keep as written, at the top."
    ),
    _choice(
        "--simplify", "none exact fisher pessimistic", "Take a rule from each leaf of one tree, and drop this way."
    ),
    click.option("--folds", type=int, default=5, metavar="N", help="Folds of cross-validation: 5, or 0 for none."),
)
