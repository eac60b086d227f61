"""The review page, live or as one file."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from importlib.resources import files

import polars as pl
from markupsafe import Markup

from rulegen.advice.events import event_text, horizon_text
from rulegen.engine.case.cuts import RiskCut
from rulegen.evaluation.diff import Compared, Diff
from rulegen.evaluation.trial import centre_of
from rulegen.explain.consultation import final_outputs
from rulegen.language import dumps
from rulegen.model import Output, Rule, as_written, count_conditions, names_in
from rulegen.model.fits import outdated_risks
from rulegen.model.seals import has_stale_performance
from rulegen.model.text import plural
from rulegen.outcomes.declared import risks_behind
from rulegen.report.parts import PUBLIC, Part
from rulegen.report.performance import performance_parts
from rulegen.report.rule_words import Words
from rulegen.review.editing.records import without_records
from rulegen.review.editing.risks import risk_cuts
from rulegen.review.editing.session import Session
from rulegen.review.keys import key
from rulegen.review.page.checklist import ChecklistLine, checklist_lines
from rulegen.review.page.overview import Summary, summaries
from rulegen.review.page.paper import Paper
from rulegen.review.page.privacy import Privacy
from rulegen.review.page.rendering import render
from rulegen.review.page.rule_cards import RuleCard, cards
from rulegen.review.page.score_card import ScoreCard, has_card
from rulegen.review.page.trying import TriedCase

MANY_RULES = 30
FEW_GROUPS = 6
COLUMNS_LISTED = 24
PROBLEMS_LISTED = 3


@dataclass(frozen=True)
class View:
    """What the reviewer has opened, chosen and typed, by `keys.key`."""

    opened: Collection[str] = ()
    by: str | None = None
    case: Mapping[str, str] | None = None


class Page:
    def __init__(self, session: Session, view: View | None = None, live: bool = True, with_cases: bool = True) -> None:
        self.session = session
        self.view = view or View()
        self.live = live
        self.revision = session.current
        self.rulebase = session.rulebase
        self.frame = self.revision.frame
        self.privacy = Privacy(self.revision, with_cases)

    def render(self, template: str, **more: object) -> str:
        say = Words(self.rulebase, self.privacy.category)
        named = {"session": self.session, "revision": self.revision, "rulebase": self.rulebase, "privacy": self.privacy}
        return render(template, page=self, say=say, **named, **more)

    @property
    def title(self) -> str:
        if self.rulebase.title:
            return self.rulebase.title
        risks = [output.risk for output in self.outputs if output.risk]
        if len(risks) == 1:
            return f"The risk of {event_text(risks[0])}"
        return f"Rules for {', '.join(self.final)}" if self.final else "No rules yet"

    @property
    def has_table(self) -> bool:
        return self.revision.table.source is not None

    @cached_property
    def outputs(self) -> list[Output]:
        """Each output after those that its rules use."""
        return sorted(self.rulebase.outputs, key=lambda output: self.rulebase.order.index(output.name))

    @cached_property
    def final(self) -> tuple[str, ...]:
        return final_outputs(self.rulebase)

    @property
    def leading(self) -> list[Output]:
        """The outputs whose answers head a case."""
        return [output for output in self.outputs if output.name in self.final or output.is_sum or output.risk]

    @property
    def size(self) -> str:
        """The number of rules in words, with that of their conditions unless there is a sum."""
        rules = [rule for rule, *_ in as_written(self.rulebase.rules) if not rule.is_otherwise]
        if any(output.is_sum for output in self.outputs):
            return plural(len(rules), "rule")
        conditions = sum(count_conditions(*rule.conditions) for rule in rules)
        return f"{plural(len(rules), 'rule')} with {plural(conditions, 'condition')}"

    @property
    def is_long(self) -> bool:
        return len(self.rulebase.rules) > MANY_RULES

    @cached_property
    def cards(self) -> dict[str, list[RuleCard]]:
        return {output: cards(self.revision, output, self.privacy) for output in self.rulebase.rules_for}

    @cached_property
    def score_cards(self) -> list[ScoreCard]:
        scores = (output for output in self.outputs if has_card(self.revision, output))
        return [ScoreCard(self.revision, output, self.privacy) for output in scores]

    @cached_property
    def checklists(self) -> dict[str, list[ChecklistLine]]:
        found = {output.name: list(checklist_lines(self.session, output, self.privacy)) for output in self.outputs}
        return {name: lines for name, lines in found.items() if lines}

    @cached_property
    def summaries(self) -> list[Summary]:
        return summaries(self.revision, self.privacy, self.by)

    @property
    def paper(self) -> Paper | None:
        return Paper(self.revision, self.summaries[0], self.privacy) if self.summaries else None

    @property
    def is_edited(self) -> bool:
        """Whether the rules have changed since their held-out figures were found."""
        return has_stale_performance(self.rulebase)

    @property
    def held_out(self) -> list[Part]:
        """The figures that the file records, written as those of this table are."""
        if (performance := self.rulebase.performance) is None:
            return []
        figures = (figure for each in self.summaries for figure in each.figures.scores.by_group(each.output, PUBLIC))
        return list(performance_parts(performance, {figure.name: figure.style for figure in figures}))

    @cached_property
    def out_of_date(self) -> list[str]:
        """The risks that were fitted to other points or groups."""
        return outdated_risks(self.rulebase)

    @cached_property
    def cuts(self) -> dict[str, RiskCut]:
        """The risk from which each cut flags, or none while the risks are out of date."""
        return {} if self.out_of_date else risk_cuts(self.rulebase)

    @cached_property
    def moved_cuts(self) -> dict[str, str]:
        """A sentence on each cut that lies at another risk than when the file was opened."""
        opened = risk_cuts(self.session.filed[0])
        return {
            name: f"The cut now gives {name} = {now.above} {now.shown()} risk. It was {opened[name].shown()}."
            for name, now in self.cuts.items()
            if name in opened and now.shown() != opened[name].shown()
        }

    @property
    def cautioned(self) -> dict[str, list[RuleCard]]:
        """The rules to look at first, under each caution."""
        found = defaultdict(list)
        for card in (card for listed in self.cards.values() for card in listed):
            for heading, _ in card.cautions:
                found[heading].append(card)
        return found

    @property
    def shows_ranges(self) -> bool:
        """Whether inputs' ranges may be shown. One that came from a table tells of its most extreme patients."""
        return self.privacy.with_cases or not (self.session.unsaved or self.privacy.is_from_data)

    @cached_property
    def by(self) -> str | None:
        """The column chosen for subgroups, or else the centres, or else the first with a few categories."""
        if self.view.by is not None:
            return next((name for name in self.frame.columns if key(name) == self.view.by), None)
        if (centre := centre_of(self.rulebase)) in self.frame.columns:
            return centre
        declarations = self.revision.table.declarations
        return next((name for name, given in declarations.items() if 0 < len(given.categories) <= FEW_GROUPS), None)

    def horizon(self, output: str) -> str:
        """The time within which an output's events are counted, if they have one."""
        scored = self.revision.trial.scored.get(output)
        declared = risks_behind(self.rulebase).get(output)
        if scored:
            return horizon_text(scored.outcomes.against)
        return horizon_text(declared.risk if declared else None)

    @property
    def scales(self) -> set[str]:
        """The sums that are told of with what is worked out from them."""
        return {each.scale for name, each in self.revision.scored.items() if each.scale and each.scale != name}

    def case_columns(self, output: str, rule: Rule | None = None) -> list[str]:
        """The rule's own inputs first. Other columns may name the patient, so only the live page has them."""
        own = self.rulebase.inputs_behind(*names_in(*rule.conditions)) if rule else []
        rest = self.frame.columns if self.live else []
        names = dict.fromkeys([*own, *self.rulebase.inputs_behind(output), *rest])
        return [name for name in names if name != output][:COLUMNS_LISTED]

    def cells(self, rows: pl.DataFrame, columns: list[str]) -> list[tuple[object, ...]]:
        return self.frame[columns][rows["row"] - 1].rows() if columns else [()] * len(rows)

    @cached_property
    def changes(self) -> Diff | None:
        return self.session.changes()

    @property
    def watched_figures(self) -> dict[str, tuple[Compared, Compared]]:
        """The old and new figures for the bar that stays in sight during editing."""
        found: dict[str, tuple[Compared, Compared]] = {}
        for summary in self.summaries:
            name = summary.output.name
            if figures := self.changes and self.changes.figures.get(name):
                found |= {
                    f"{label} ({name})" if self.summaries[1:] else label: figures[label]
                    for label in summary.watched(figures)
                }
        return found

    @property
    def first_problems(self) -> list[tuple[int, str]]:
        """Some rows with invalid values, where cases may be shown."""
        problems = self.revision.trial.decisions.problems.to_frame().with_row_index().drop_nulls()
        listed = problems.head(PROBLEMS_LISTED if self.privacy.with_cases else 0).rows()
        return [(self.revision.table.row_number(position), problem) for position, problem in listed]

    @cached_property
    def tried(self) -> TriedCase | None:
        return None if self.view.case is None else TriedCase(self.rulebase, self.view.case)

    @property
    def text(self) -> str:
        return dumps(without_records(self.rulebase))


def report(session: Session, by: str | None = None, with_cases: bool = False) -> str:
    """The page, read-only, as one file that holds no script and loads nothing."""
    style = files(__package__).joinpath("static", "review.css").read_text(encoding="utf-8")
    digest = b64encode(sha256(style.encode()).digest()).decode()
    page = Page(session, View(by=by), live=False, with_cases=with_cases)
    return page.render("page.html", style=Markup(style), style_digest=digest)
