"""Running a rulebase on one case, in plain Python."""

from rulegen.engine.case import CaseEngine
from rulegen.engine.result import Outcome, Result

__all__ = ["CaseEngine", "Outcome", "Result"]
