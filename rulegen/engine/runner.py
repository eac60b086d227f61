"""The public engine. All that tables need is imported on first use, so a single case never waits for it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rulegen.engine.case import CaseEngine, why

if TYPE_CHECKING:
    import polars as pl

    from rulegen.engine.table import TableEngine


class Engine(CaseEngine):
    """Runs a rulebase on a case or a table. Threads can share it, and it can be pickled."""

    def explain(self, case: Mapping[str, object], output: str | None = None) -> why.Explanation:
        """How one output, or each of them, follows from the case."""
        return why.explain(self.run(case), output)

    def why_not(self, case: Mapping[str, object], output: str, value: object) -> why.Explanation:
        """What keeps an output from having this value."""
        return why.why_not(self.run(case), output, value)

    def run_table(self, frame: Any, prefix: str = "", reasons: int = 0) -> Any:
        """The same kind of frame (polars, pandas, Arrow or Spark), with the results as further columns."""
        if type(frame).__module__.startswith("pyspark"):
            from rulegen.engine import spark

            return spark.run_table(self.rulebase, frame, prefix, reasons)
        from rulegen.engine.table.few_rows import case_by_case, is_few_rows
        from rulegen.engine.table.results import prefixed, result_columns
        from rulegen.tables.frames import as_polars, with_columns

        table = as_polars(frame)
        if not reasons and is_few_rows(self.rulebase, table):
            return with_columns(frame, prefixed(case_by_case(self, table), table.columns, prefix))
        return with_columns(frame, result_columns(self._tables.decide(table), table.columns, prefix, reasons=reasons))

    def probabilities(self, frame: Any, output: str | None = None) -> pl.DataFrame:
        """A polars column for each class, from the evidence of the rule behind each row's guess."""
        from rulegen.engine.table.results import probabilities
        from rulegen.tables.frames import as_polars

        return probabilities(self.rulebase, self._tables.decide(as_polars(frame)), output)

    def rank(
        self, frame: Any, output: str | None = None, value: object = None, prefix: str = "", reasons: int = 0
    ) -> Any:
        """As `run_table`, from the highest probability of `value` or the highest number. Undecided rows come first."""
        from rulegen.engine.table.results import ranked, result_columns
        from rulegen.tables.frames import as_polars, with_columns

        table = as_polars(frame)
        decisions = self._tables.decide(table)
        columns, order = ranked(self.rulebase, decisions, output, value)
        whole = with_columns(frame, result_columns(decisions, table.columns, prefix, columns, reasons))
        return whole.take(order) if hasattr(whole, "take") else as_polars(whole)[order]

    @cached_property
    def _tables(self) -> TableEngine:
        from rulegen.engine.table import TableEngine

        return TableEngine(self.rulebase)
