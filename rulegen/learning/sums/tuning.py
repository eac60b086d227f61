"""The constants of the search for a sum. They were set on some fifty public tables, and their optima are broad."""

from typing import NamedTuple


class Style(NamedTuple):
    """What kind of sum is wanted."""

    rounds: int  # of the search; an item grows by one test in each
    rest: int  # rounds before an item that stayed is looked at again
    first_penalty: float  # times the final one. It falls for half of the rounds, so that the best items come first
    least_share: float  # of all the loss saved so far, that a condition must save
    interaction_cost: float  # in conditions, for each part of an item after the first, which is picked from more
    category_cost: float  # of each further category in a test, as a multiple of what it costs in a list
    terms_have_tests: bool
    is_plain: bool  # whether a number has at most two items, and the groups of a column's categories never cross


SCORE = Style(
    rounds=6,
    rest=1,
    first_penalty=1,
    least_share=0.001,
    interaction_cost=0.4,
    category_cost=3,
    terms_have_tests=False,
    is_plain=True,
)
FORMULA = Style(
    rounds=12,
    rest=2,
    first_penalty=3,
    least_share=0,
    interaction_cost=0.1,
    category_cost=1,
    terms_have_tests=True,
    is_plain=False,
)

ORDERED_BINS = 52  # thresholds are refitted on the raw values afterwards, so more buy nothing
ALL_SEARCHED = 20_000  # of more rows, a slowly growing sample is searched
SAMPLE_GROWTH = 0.25  # as this power of the rows
MOST_COLUMNS = 100  # of more, those that say most on their own are searched
LEAST_NOISE = 0.06  # the share of the variance that a teacher must leave unexplained for its labels to be used
FEWEST_CASES = 5  # that an item must apply to, and not apply to: fewer are anecdotes
SCORE_SUPPORT = 0.35  # in a score, also this times the square root of the rows, or half of the events
LEAST_ANSWERED = 0.3  # of the rows; risks and bases are fitted to those with no blank that matters, if so many
MOST_TESTS = 3  # in one item; nobody adds up a longer one
BEDSIDE_SIZE = 15  # conditions in a point score, unless a limit is given
EVENTS_A_CONDITION = 4  # at the least, likewise; with few events, a longer score ranks no better
SHORTEST_LIMIT = 3  # however few they are

RIDGE = 1.0  # on an item's weight, in rows' worth of noise: it tames items that few rows support
LARGE_WEIGHT = 2.0  # in log odds or standard deviations: the ridge is halved here
MOST_LIGHTENING = 12  # of the ridge, or the weight of a perfect predictor would grow without end
TERM_RIDGE = 1 / 5  # of that, for a term, whose weight spans its whole range and so is larger

NEW_CANDIDATES = 40  # that are weighed exactly in a round, besides one for every two items
SINGLE_CANDIDATES = 12  # single tests, and as many terms, that are weighed in any case
LEAST_GAIN = 0.3  # of the penalty; a candidate that promises less is not even built
FAR_OUT = 0.25  # a term ends within this share of the span beyond the second least and second greatest values

BLANK_BURDEN = 2.5  # beyond a list's, since in a sum one blank leaves the whole total open
FREE_OF_CHOICE = 0.2  # a test or term with no threshold to choose cannot be as lucky, and costs this much less
PACKING_COST = 6  # in conditions: the cost of an interaction in a score whose rules are limited
REVERSAL = 10  # penalties that a score must save by letting the risk both rise and fall with one input
REPEAT = 2  # and by each of several items on one number
REPEAT_SHARE = 0.006  # or this share of all that the score saves, if that is more
BEYOND_LUCK = 4.5  # the loss that an item saves on the outcomes themselves, where it is three standard errors from 0
FURTHER_SKILL = 0.5  # standard errors that the teacher must add to such items, for there to be any others

EVENTS_GROWTH = 0.75  # of a score's penalty: a large table shows small effects, which are no more worth adding up
HARD_SCORE_PENALTY = 3.0  # the least, where the outcomes are so plain that they need no teacher
ROUNDING = 0.25  # of the penalty: the loss that a rounder threshold may cost
MOST_POINTS = 9  # for one condition
MOST_POINTS_A_STEP = 4
MOST_STEPS = 10
POINT_COST = 0.12  # of the penalty, for each point in the score's range
POINT_SHARE = 0.001  # or this share of all that the score saves, if that is more
LONG_SCORE = 3  # items; the points of fewer cost that much less
MINUS_COST = 5  # in points, for an item that takes points away where one that adds them would do
MINUS_MISS = 6  # and its guess for a blank must be this many times better
FEW_BLANKS = 0.02  # of the rows; fewer are no reason to word an item so that its guess suits them
NEARLY_ALL = 0.85  # an item that gives points to more of the cases than this reads better as its opposite

# What a condition of a sum must save, in variances of the errors. Hard labels need more, to keep luck out.
SOFT_PENALTY = 1.2
HARD_PENALTY = 4.8
SUM_PENALTY_GROWTH = 0.1  # with the rows, counted in thousands
LEAST_SAVING = 2e-4  # of the rows, times the errors' deviation, or a smooth, noiseless outcome gets endless items
TAUGHT_ROWS = 30, 3000  # a teacher knows too little below these, and above them costs more time than it is worth
OWN_PART = 0.5  # of the way from the soft labels back to the outcomes, for the last fit of a formula
WILD_OUTCOME = 5  # standard deviations from the mean; the search sets such a row aside if it gets
ONE_ROW_SHARE = 0.6  # this much of what an item saves
MOST_STARTS = 3  # since one outlier may hide another
TERM_SLACK = 0.5  # of a number's standard deviation: the coarsest unit for the ends and centre of its term
COEFFICIENT_SLACK = 0.3  # rounding by this much adds under a hundredth to the squared error, for all items together
LEAST_ERROR = 5e-6  # of the outcomes' deviation: figures finer than this are the search's own rounding
BASE_SLACK = 0.15  # of the median error
BLANK_SLACK = 0.01  # of the amount for an informative blank
