"""Each kind of outcome: how it is read from a table, its statistics, and what a report says of it.

A `StudyQuestion` says what is asked of a table. `reading.read_outcomes` answers it with the `Outcomes` of one kind,
which every command then uses through the methods in `base.py`, without asking which kind it has.
"""

from rulegen.outcomes.base import Outcomes, Predictions, Scores
from rulegen.outcomes.question import AS_DECLARED, StudyQuestion
from rulegen.outcomes.reading import question_for, read_outcomes

__all__ = ["AS_DECLARED", "Outcomes", "Predictions", "Scores", "StudyQuestion", "question_for", "read_outcomes"]
