"""The constants of checklists, each with its reason."""

MOST_TESTS = 3  # in a rule, so that it can be quoted
PATH_DEPTH = 4  # longer paths are seldom cut down to that
LEAVES = 100  # about the most that a tree could have, which sets the size of its smallest

FIGURE = 0.5  # conditions that each significant figure of a threshold counts for

PRICES = 5  # at which the search is run from each start, once near the teacher's own
PRICE_STEP = 0.4  # in log odds. It doubles until the aim is crossed, and is then halved
LEAD_IN = 3  # higher prices come first, since the search can widen a narrow rule but not split a wide one
# How far the highest is above both the teacher's price and the overall rate, in log odds. The first start favours
# narrow rules and the second wide ones, which a rule-out often needs.
HEAD_ROOMS = 2.0, 0.0
FIRST_PENALTY = 0.1  # of what is at stake, so that the best rules are chosen first
ROUNDS = 3  # of knocking rules out, at each price

SEEN_PART = 0.3  # of the outcomes in the merit, since soft labels alone blur a sharp threshold
SHORTFALL = 1000.0  # the merit lost for each unit by which a share is missed: more than anything makes up for
OVER_BUDGET = 2  # with 1, flagging twice the budget would cost nothing wherever the precision held
TRUSTED_SHARE = 0.995  # a teacher never expects more, even of a table with no noise
