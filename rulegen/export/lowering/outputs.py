"""The results of each kind of output: a list of rules, a sum and a set."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from rulegen.engine.blocks import Bands, Block, rests_on_a_sum
from rulegen.engine.logic import as_fact, members_in_order
from rulegen.engine.splits import Split
from rulegen.export.lowering.builder import Builder, opposite
from rulegen.export.lowering.comparisons import (
    NO_CONCLUSION,
    Ends,
    is_known,
    is_missing,
    lies,
    may_differ,
    one_of,
    point,
    simplified,
)
from rulegen.export.lowering.facts import LoweredFacts, TermsByEnds
from rulegen.export.lowering.points import TermArithmetic, fixed
from rulegen.export.lowering.spans import HIGHEST, LOWEST, EndsArithmetic
from rulegen.export.lowering.steps import (
    FALSE,
    MISSING,
    ONE,
    TRUE,
    ZERO,
    Fixed,
    StepKind,
    Term,
    WhenThen,
    all_of,
    any_of,
    call,
)
from rulegen.model import Constant, Name, Node, Output, Rule, Steps
from rulegen.model.links import has_range

ResultTerms = dict[str, Term]
RangeCell = tuple[Term, dict[Node, bool]]  # when a name may be in it, and what that makes of the tests of the name


class OutputSteps:
    """Makes one output's steps, and records what it concludes for guesses and for answers."""

    def __init__(self, output: Output, guesses: LoweredFacts, facts: LoweredFacts) -> None:
        self.output = output
        self.name = output.name
        self.guesses = guesses
        self.facts = facts
        self.rules = facts.rulebase.rules_for[output.name]
        self.builder = facts.builder
        self.spans = EndsArithmetic(facts.builder, output.name)

    def bounds(self, span: Ends) -> ResultTerms:
        low, high = self.spans.named(self.spans.limited(span), "bound").ends
        return {"low": low, "high": high}

    def ids(self, applied: list[Term]) -> Term:
        """Of the rules that add to the guess, as the engine's tables have them."""
        ids = _joined(self.builder, self.name, "ids", zip(applied, (rule.id for rule in self.rules), strict=True), ",")
        return self.builder.step(self.name, "rules", "text", [(one_of(ids, [""]), MISSING)], ids)


class ListSteps(OutputSteps):
    """A conclusion is possible if its rule is possibly true and no rule above it is surely true.

    The answer is the guess, unless another conclusion is possible.
    """

    def fields(self, splits: Sequence[Split], is_read: bool) -> ResultTerms:
        kind: StepKind = "number" if self.output.kind == "number" else "text"
        rule, guess = self._guess(kind)
        live: dict[Rule, list[Term]] = {each: [] for each in self.rules}
        chances = [chance for when in self._each_combination(splits) for chance in self._chances(when, live)]
        may_stray = rests_on_a_sum(self.facts.rulebase, self.name)
        bounds = {}
        if is_read or has_range(self.output) or may_stray:
            options = self.facts.grouped(self.name, chances, "value")
            self.facts.conclude(self.name, options)
            chances = [(when, value) for value, when in options.items()]
            bounds = self.bounds(self.spans.hull(options)) if has_range(self.output) else {}
        candidate = guess
        if may_stray:
            concluding = [(when, value.low) for when, value in chances if value.low != NO_CONCLUSION]
            candidate = self.builder.step(self.name, "candidate", kind, concluding)
        rivals = [(all_of([may_differ(candidate, value), when]), MISSING) for when, value in chances]
        answer = self.builder.step(self.name, "answer", kind, rivals, candidate)
        if may_stray:
            rule, guess = self._overruled(rule, guess, answer, kind, live)
        return {"answer": answer, "guess": guess, "rule": rule, **bounds}

    def _overruled(
        self, rule: Term, guess: Term, answer: Term, kind: StepKind, live: dict[Rule, list[Term]]
    ) -> tuple[Term, Term]:
        """The rule and the guess, which give way to the first live rule and the answer where that differs."""
        ids = [(when, Fixed(each.id)) for each, ways in live.items() for when in ways]
        first = self.builder.step(self.name, "first_live", "text", ids)
        no_rule = (FALSE if self._is_closed else is_missing(first), MISSING)
        differs = all_of([is_known(answer), may_differ(answer, point(guess))])
        return (
            self.builder.step(self.name, "deciding", "text", [no_rule, (differs, first)], rule),
            self.builder.step(self.name, "best", kind, [no_rule, (differs, answer)], guess),
        )

    def _guess(self, kind: StepKind) -> tuple[Term, Term]:
        """The id of the first true rule, and its conclusion."""
        branches: list[WhenThen] = []
        ids = defaultdict(list)
        for each in self.rules:
            branches.append((self.guesses.applies(each, surely=True), Fixed(each.id)))
            (value,) = self._conclusions(self.guesses, each)
            ids[value.low].append(each.id)
        rule = self.builder.step(self.name, "rule", "text", branches)
        guess = self.builder.step(self.name, "guess", kind, [(one_of(rule, ids[value]), value) for value in ids])
        unmet = FALSE if self._is_closed else self.builder.flag(self.name, "unmet", [is_missing(rule)])
        self.guesses.conclude(self.name, {point(guess): opposite(unmet), point(NO_CONCLUSION): unmet})
        return rule, guess

    def _chances(self, given: Term, ways: dict[Rule, list[Term]]) -> Iterator[tuple[Term, Ends]]:
        """Each way to a conclusion: when it is open, and the conclusion. When each rule is live is added to `ways`."""
        sure = [(self.facts.applies(rule, surely=True), Fixed(at)) for at, rule in enumerate(self.rules, 1)]
        stop = self.builder.step(self.name, "first_sure", "integer", sure, Fixed(len(self.rules) + 1))
        for (is_sure, position), rule in zip(sure, self.rules, strict=True):
            reached = TRUE if position.value == 1 else simplified(stop >= position)
            if (live := all_of([given, reached, self.facts.applies(rule, surely=False)])) != FALSE:
                ways[rule].append(live)
                for value, when in self._conclusions(self.facts, rule).items():
                    yield all_of([live, when]), value
            if is_sure == TRUE:
                return
        yield all_of([given, simplified(stop > Fixed(len(self.rules)))]), point(NO_CONCLUSION)

    def _conclusions(self, facts: LoweredFacts, rule: Rule) -> TermsByEnds:
        options = facts.values(rule, rule.conclusion)
        if self.output.risk:
            return facts.grouped(self.name, [(when, self.spans.within(value, 0, 1)) for value, when in options.items()])
        return facts.grouped(self.name, [(when, value) for value, when in options.items()], "value")

    def _each_combination(self, splits: Sequence[Split]) -> Iterator[Term]:
        """Settles the tests for one combination of cells after another, and yields when it is possible."""
        for cells in product(*map(self._cells, splits)):
            self.facts.settle({test: truth for _, truths in cells for test, truth in truths.items()})
            yield all_of(when for when, _ in cells)
        self.facts.settle({})

    def _cells(self, split: Split) -> list[RangeCell]:
        """Where the name may be missing, its tests are left to themselves."""
        options = self.facts.values(self.rules[0], Name(split.name))
        lacking = (
            all_of([when, is_missing(value.low)])
            for value, when in options.items()
            if not self.builder.is_sure(value.low)
        )
        is_lacking = self.builder.flag(split.name, "lacking", lacking)
        cells: list[RangeCell] = [(is_lacking, {})]
        for truths in dict.fromkeys(map(split.cell, split.boundary_values)):
            ways = (all_of([when, _may_be_in(split, truths, value)]) for value, when in options.items())
            is_possible = self.builder.flag(split.name, "cell", ways)
            cells.append((all_of([opposite(is_lacking), is_possible]), dict(zip(split.tests, truths, strict=True))))
        return [cell for cell in cells if cell[0] != FALSE]

    @property
    def _is_closed(self) -> bool:
        return bool(self.rules) and self.rules[-1].is_otherwise


def _may_be_in(split: Split, cell: tuple[bool, ...], value: Ends) -> Term:
    if value.low == MISSING:
        return FALSE
    if value.low == NO_CONCLUSION:
        return TRUE if split.cell(None) == cell else FALSE
    if value.is_point and isinstance(value.low, Fixed):
        return TRUE if split.cell(as_fact(value.low.value)) == cell else FALSE
    marks = [mark for mark in split.boundary_values if isinstance(mark, float)]
    return lies(value, marks, lambda mark: split.cell(mark) == cell, throughout=False)


class SumSteps(OutputSteps):
    """Each rule adds to the guess, to the least total and to the greatest. There is an answer where those two meet."""

    def fields(self, blocks: Sequence[Block]) -> ResultTerms:
        blanks, counts = self._guessed_blanks(blocks)
        applied = [all_of([self.guesses.applies(rule, surely=True), counts.get(rule, TRUE)]) for rule in self.rules]
        guess = self._total("guess", [*blanks, *map(self._guessed, self.rules, applied)], MISSING)
        shares = self.shares(self.rules, [bands for block in blocks for bands in block.bands])
        low = self._total("low", [share.low for share in shares], LOWEST)
        high = self._total("high", [share.high for share in shares], HIGHEST)
        total = Ends(low, high, endless=not all(self.builder.is_sure(end) for share in shares for end in share.ends))
        self.guesses.conclude(self.name, {point(guess): TRUE})
        self.facts.conclude(self.name, {total: TRUE})
        meets = simplified(call("=", low, high))
        answer = self.builder.step(self.name, "answer", "number", [(meets, low)])
        best = self.builder.step(self.name, "best", "number", [(meets, low)], guess)
        return {"answer": answer, "guess": best, "rule": self.ids(applied), **self.bounds(total)}

    def shares(self, rules: Iterable[Rule], bands: Sequence[Bands]) -> list[Ends]:
        """The least and the most that each of some bands adds together, and each other rule by itself."""
        banded = {rule for each in bands for rule in each.rules}
        return [*map(self._together, bands), *(self._share(rule) for rule in rules if rule not in banded)]

    def reasons(self, blocks: Iterable[Block], count: int) -> Iterator[tuple[Term, Term]]:
        """For the first reason, the second and so on: its input, and the points above that input's least."""
        left = {}
        for block in (block for block in blocks if block.names):
            low = self.spans.points.total([share.low for share in self.shares(block.rules, block.bands)])
            above = self.spans.points("-", low, fixed(block.baseline))
            left[block.name] = self.builder.or_else(block.name, "above_least", above, ZERO)
        for place in range(count):
            if place >= len(left):
                yield MISSING, MISSING
                continue
            most = self.builder.value(self.name, "most_points", call("largest", ZERO, *left.values()))
            points = self.builder.step(self.name, "reason_points", "number", [(most > 0, most)])
            ties = [(simplified(call("=", above, points)), Fixed(name)) for name, above in left.items()]
            reason = self.builder.step(self.name, "reason", "text", ties)
            yield reason, points
            for name, above in left.items():
                left[name] = self.builder.step(name, "points_left", "number", [(one_of(reason, [name]), ZERO)], above)

    def _together(self, bands: Bands) -> Ends:
        """Where the name is known, the rules add just what they add to a guess."""
        known, blank = self.facts.known_and_blank(bands.rules[0], bands.name)
        amounts = [self._guessed(rule, self.guesses.applies(rule, surely=True)) for rule in bands.rules]
        added = self.builder.or_else(bands.name, "adds", self.spans.points.total(amounts), ZERO)
        ends = zip(("least", "most"), bands.between(missing=True), bands.between(missing=None), strict=True)
        low, high = (
            self.builder.step(
                bands.name, f"adds_{role}", "number", [(known, added), (blank, fixed(if_blank))], fixed(if_invalid)
            )
            for role, if_blank, if_invalid in ends
        )
        return Ends(low, high)

    def _guessed_blanks(self, blocks: Iterable[Block]) -> tuple[list[Term], dict[Rule, Term]]:
        """What each guess in the file adds, and for each rule that one can replace, when it does not."""
        points = []
        counts: dict[Rule, Term] = {}
        for block in blocks:
            if block.guess is not None:
                known, blank = self.facts.known_and_blank(block.rules[0], block.name)
                counts |= dict.fromkeys(block.rules, any_of([known, blank]))
                counts |= dict.fromkeys(block.undecided_if_blank, known)
                decided = known if block.undecided_if_blank else any_of([known, blank])
                points.append(self.builder.step(block.name, "guessed", "number", [(decided, ZERO)], Fixed(block.guess)))
        return points, counts

    def _guessed(self, rule: Rule, applies: Term) -> Term:
        if isinstance(item := rule.amount, Steps):
            (subject,) = self.guesses.values(rule, item.subject)
            amount = TermArithmetic(self.builder, rule.id).steps(item, subject.low)
        else:
            ((amount, *_),) = self.guesses.values(rule, item)
        amount = self.builder.value(rule.id, "amount", amount)
        return self.builder.step(rule.id, "adds", "number", [(all_of([applies, is_known(amount)]), amount)], ZERO)

    def _share(self, rule: Rule) -> Ends:
        """The least and the most that a rule adds, each missing where it has no limit."""
        spans = EndsArithmetic(self.builder, rule.id)
        if isinstance(item := rule.amount, Steps):
            amount = spans.steps(item, spans.hull(self.facts.values(rule, item.subject)))
        else:
            amount = spans.hull(self.facts.values(rule, item))
        low, high = spans.named(spans.limited(amount), "amount").ends
        return Ends(self._end(rule, "adds_least", low, low < 0), self._end(rule, "adds_most", high, high > 0))

    def _end(self, rule: Rule, role: str, amount: Term, is_outward: Term) -> Term:
        """A rule that is unknown counts only if it moves the end outwards."""
        widens = any_of([FALSE if self.builder.is_sure(amount) else is_missing(amount), simplified(is_outward)])
        counts = all_of([self.facts.applies(rule, surely=False), widens])
        if widens != TRUE:
            counts = any_of([self.facts.applies(rule, surely=True), counts])
        return self.builder.step(rule.id, role, "number", [(counts, amount)], ZERO)

    def _total(self, role: str, amounts: list[Term], unlimited: Term) -> Term:
        total = self.spans.points.total(amounts or [ZERO])
        if not all(map(self.builder.is_sure, amounts)):
            total = self.builder.or_else(self.name, role, total, unlimited)
        if self.output.least is not None:
            total = self.spans.points("max", total, Fixed(float(self.output.least)))
        return self.builder.value(self.name, role, total)


class SetSteps(OutputSteps):
    """There is an answer where each value that a rule possibly adds is one that a rule surely adds."""

    def fields(self) -> ResultTerms:
        applied = [self.guesses.applies(rule, surely=True) for rule in self.rules]
        sure = [self.facts.applies(rule, surely=True) for rule in self.rules]
        possible = [self.facts.applies(rule, surely=False) for rule in self.rules]
        self.guesses.boxes[self.name] = guessed = self._boxes("guessed", applied, applied)
        self.facts.boxes[self.name] = boxes = self._boxes("added", sure, possible)
        doubts = [(is_missing(box), MISSING) for box in boxes.values()]
        answer = self.builder.step(self.name, "answer", "text", doubts, self._listed("sure", boxes))
        guess = self.builder.step(
            self.name, "guess", "text", [(is_known(answer), answer)], self._listed("so_far", guessed)
        )
        return {"answer": answer, "guess": guess, "rule": self.ids(applied)}

    def _boxes(self, role: str, sure: list[Term], possible: list[Term]) -> dict[str, Term]:
        branches: dict[str, list[WhenThen]] = {value: [] for value in self.output.categories}
        for conditions, truth in (sure, ONE), (possible, MISSING):
            for rule, condition in zip(self.rules, conditions, strict=True):
                branches[_added(rule)].append((condition, truth))
        return {value: self.builder.step(value, role, "integer", each, ZERO) for value, each in branches.items()}

    def _listed(self, role: str, boxes: dict[str, Term]) -> Term:
        """The members that are ticked, as one text."""
        items = [(one_of(boxes[member], [1.0]), member) for member in members_in_order(self.rules)]
        return _joined(self.builder, self.name, role, items, "; ")


def _added(rule: Rule) -> str:
    assert isinstance(rule.conclusion, Constant)
    return str(rule.conclusion.value)


def _joined(builder: Builder, stem: str, role: str, items: Iterable[tuple[Term, str]], separator: str) -> Term:
    """The texts whose conditions hold, as one text, since most formats have no lists."""
    pieces = [builder.step(text, "item", "text", [(when, Fixed(separator + text))], Fixed("")) for when, text in items]
    if not pieces:
        return Fixed("")
    joined = call("join", *pieces)
    for _ in separator:  # the one before the first text
        joined = call("rest", joined)
    return builder.value(stem, role, joined, "text")
