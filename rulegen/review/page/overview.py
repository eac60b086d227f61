"""The figures of each output that the table can score, overall and by subgroup."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rulegen.evaluation.diff import Compared
from rulegen.evaluation.metrics import OutputScores
from rulegen.evaluation.subgroups import subgroups_of
from rulegen.evaluation.trial import ScoredOutput
from rulegen.model import Output
from rulegen.report.evaluation import output_figures
from rulegen.report.parts import Part
from rulegen.review.editing.revision import Revision
from rulegen.review.page.privacy import Privacy
from rulegen.statistics import Share


@dataclass(frozen=True)
class Summary:
    """`by` is the column that makes the subgroups."""

    scored: ScoredOutput
    figures: OutputScores
    privacy: Privacy
    by: str | None

    @property
    def output(self) -> Output:
        return self.scored.output

    @property
    def parts(self) -> Iterator[Part]:
        scores = self.figures.scores
        yield from output_figures(self.figures, self.privacy)
        yield from self.scored.outcomes.pictures(self.scored.predictions, scores, self.privacy)
        yield from scores.tables(self.scored.scale or self.output, self.privacy)

    @property
    def subgroups(self) -> list[Part]:
        return [] if self.by is None else list(subgroups_of(self.scored, self.by, self.privacy).parts())

    def watched(self, changes: Mapping[str, tuple[Compared, Compared]]) -> list[str]:
        """The few figures to keep in sight while editing. Accuracy can rise while one class is missed more often."""
        key = {figure.name for figure in self.figures.scores.figures()[1:] if figure.role == "key"}
        falls = {
            label: (old.value or 0) - (new.value or 0)
            for label, (old, new) in changes.items()
            if label.startswith("Sensitivity, ") and isinstance(old, Share) and isinstance(new, Share)
        }
        worst = [label for label in sorted(falls, key=falls.__getitem__)[-1:] if falls[label] > 0]
        answered = ["Answered"] if changes["Answered"][0] != changes["Answered"][1] else []
        return [*answered, *(label for label in changes if label.removesuffix(" of all guesses") in key), *worst]


def summaries(revision: Revision, privacy: Privacy, by: str | None) -> list[Summary]:
    """Scores and risks come first, then the last conclusions."""
    shown = revision.evaluation.shown if revision.evaluation else []
    order = revision.rulebase.order
    shown.sort(key=lambda each: (not each.scale or each.output.kind != "number", -order.index(each.output.name)))
    return [Summary(revision.trial.scored[each.output.name], each, privacy, by) for each in shown]
