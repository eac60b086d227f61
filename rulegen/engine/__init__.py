"""Running a rulebase: one case in plain Python, a table on numpy, and a table on Spark."""

from rulegen.engine.case import CaseEngine
from rulegen.engine.case.case_reader import NOT_ASKED
from rulegen.engine.case.result import Outcome, Result
from rulegen.engine.runner import Engine

__all__ = ["NOT_ASKED", "CaseEngine", "Engine", "Outcome", "Result"]
