"""The constants of trees, teachers and rule lists that were set by experiment, each with its reason.

They were fitted to cross-validated accuracy and size on some sixty public tables. The optimum is broad.
"""

from typing import NamedTuple

# What the search looks at

ORDERED_BINS = 64  # of an ordered column; more cost time and gain nothing, since thresholds are refitted at the end
MOST_COLUMNS = 100  # a forest is lost among more, so wider tables are screened
SCREENING_TREES = 4  # enough to meet each useful column, when each split tries a quarter of them
ALL_SEARCHED = 25_000  # rows; of more, a sample is searched, and all of them then finish the rules
SAMPLE_GROWTH = 0.4  # the sample grows as this power of the rows, since rules settle long before the rows run out
MOST_CELLS = 4_000_000  # rows searched times classes, which bounds the table of losses
RARE_STRATA_SHARE = 0.1  # of a sample, spread evenly over the classes, so that rare ones are kept whole
FEW_CATEGORIES = 20  # among more, some look telling by luck, so a rule names none that has only a few cases
FEW_CASES = 5  # the most cases that this asks of a category
POOLS = 32  # of codes with like outcomes: fine enough to rank them, and coarse enough for a tree to sort quickly
LEAST_RELIABILITY = 0.7  # of a code's mean outcome; below this, pooling by it teaches the forest too much luck
RELIABILITY_ERRORS = 5  # standard errors by which the codes must differ, since a wide table has many tries
WINSORISED_SHARE = 200  # one in this many outcomes at each end may be wild
WINSORISED_SPANS = 3  # how far beyond the others they may stay: enough to keep a long tail
FEWEST_TO_WINSORISE = 20  # rows; among fewer, no outcome can be called wild

# The penalty: what a condition must save to earn its place

FLOOR = 0.055  # errors that any condition must save, times the fourth root of the rows
NOISE = 0.7  # further errors for each hundred that noise causes on a class boundary
NOISE_KNEE = 8  # hundreds of errors; beyond this, luck grows only as their square root
NUMBER_PENALTY = 0.7  # for a number: mean losses, times the power of the error and the rows to the next power
NUMBER_PENALTY_GROWTH = 0.3
LEAST_SHARE = 5e-5  # and at least this share of its variance, or a smooth, noiseless one would get endless rules
USUAL_EVENTS = 200  # at which the penalties of risks are stated
RISK_LIST_PENALTY = 1.3  # for risk groups: log loss on soft labels
SURVIVAL_LIST_PENALTY = 1.1  # less, since the times tell more than the events alone
RISK_LIST_PENALTY_GROWTH = 0.5  # with the events: a large table shows small differences, which make no better groups
GROUP_CASES = 10  # the usual least in a risk group; the risk of fewer is mostly guesswork
MOST_GROUPS = 25  # in a small table the least is lower, so that it could hold this many
ROUNDING = 0.3  # the share of a condition's penalty that a risk group may give up for a rounder threshold
COST_BURDEN = 3.0  # what a costly column adds to the penalty: it is paid for in every case, not only those put right
BLANK_BURDEN = 0.5  # and a column that is always blank, which would leave every case without an answer
CATEGORY_SIZE = 0.15  # the share of a condition that each further category in a list counts for
CATEGORY_LUCK = 250  # and a whole condition more in a column of this many, where more look useful by luck
KNOWN_VALUES_SHARE = 0.25  # of its penalty that a test must earn on known values, or it is `is known` in disguise
CLASS_PRIOR = 0.01  # no class is ever impossible, so a great cost of missing it always tells

# Distillation: a forest's soft labels and synthetic rows

MOST_TREES = 200
FOREST_WORK = 3500  # trees times the square root of the rows: larger tables need fewer trees for as steady a label
FEWEST_TREES = 12  # with fewer, too many rows are in every tree's draw to be judged out of bag
NO_FOREST = 9000  # rows; the forest fades out towards this size, where real cases show all that it could
TRUSTED_ROWS = 100  # with fewer, the forest knows less than the cases themselves say
BLEND = 0.35  # the forest's part in a real row's label
FILLED_ROWS = 6000  # synthetic rows bring a table up to this size
MOST_SYNTHETIC = 20  # for each real row; more only repeat one another
SYNTHETIC_WEIGHT = 2.0  # of all the synthetic rows together, at most, as a multiple of the real ones
NEIGHBOURS = 30  # a synthetic row mixes a real one with another this near it in a tree's order
SWAPPED = 0.35  # the share of its values that come from the other
JITTER = 0.05  # and its ordered values move by about this share of their column's bins
CLEAR_SKILL = 2  # standard errors; a forest with this much skill doubles the penalty, and one with more hardly adds
LEAST_SKILL = 0.7  # standard errors; which caps the penalty for pure noise at about nine times the usual

# Distillation: an ensemble of a ridge regression and boosted trees

TEACHER_FOLDS = 4  # each costs a fit, and the folds' models are averaged
TWO_FOLD_ROWS = 10_000  # with more, a model of half of them is good enough
HEAD_START = 0.6  # the share of the regression that the trees start from, since they are slow to draw a line
# A row's own outcome has a part in its label, in case the teacher is wrong. In a small table it is mostly luck.
OWN_PART = 0.14  # where the hessians, which are about the events or the rows, add up to a hundred
MOST_OWN_PART = 0.3  # it grows as their square root, up to this
STACKING_RIDGE = 10.0  # holds each model's weight near a half, unless held-out rows clearly ask for another
SKILL_BY_CHANCE = 2.7, 3.7  # standard errors, in a small table and a large one; noise passes one small one in 25
RIDGES = (1000, 300, 100, 30, 10, 3, 1, 0.3)  # tried in turn, until the held-out loss falls by less than
LEAST_RIDGE_GAIN = 2e-4  # of itself, as it soon does in a large table
MOST_FEATURES = 200  # of more, each fold keeps those that say most about its own rows
CATEGORY_SCALE = 1.4  # so that a category is shrunk about as much as a number is
SQUARE_SCALE = 0.25  # a bend is less likely than a slope, so it is shrunk more
VALUE_SCALE = 0.5  # and so is the number as it stands, which an outlier can sway
MOST_BOOSTING_ROUNDS = 80  # bounds the time, where the held-out loss keeps falling
BOOSTING_PATIENCE = 6  # rounds without a lower held-out loss
LEARNING_RATE = 0.25  # high, since the folds' models are averaged, which steadies them as a low rate would
BOOSTED_DEPTH = 3  # as deep as an item of a sum is long
LEAF_ROWS = 10  # the fewest in a boosted leaf, since the step of a smaller one is mostly luck
LEAF_RIDGE = 6.0  # added to a leaf's hessians, which shrinks the steps of small leaves most
MOST_SPLIT = 40  # categories of a column that the boosted trees use
COLUMNS_TRIED = 0.35  # the share of them, at each split

# The trees that offer paths

LONGEST_PATH = 32  # tests; the default learner offers no longer one as a rule
MOST_ORDERED_BINS = 220  # for many classes; with those of the tails, they must stay within `BINS`
TREES_A_ROUND = 2  # grown side by side
MOST_LEAVES = 1000  # the first tree has at most about this many leaves, since finer paths are never chosen
FEWEST_TREE_ROWS = 2500  # drawn for each later tree
TREE_ROWS_GROWTH = 0.8  # or the rows to this power, if that is more
LEAVES_A_CLASS = 70  # about the most that a later tree has
LEAVES_A_CLASS_WITHOUT_FOREST = 35  # hard labels make finer leaves mostly noise
ATTENTION = 0.3  # the weight that a later tree gives to the rows still got wrong, where all rows together have 1

# The search for a list

FIRST_PENALTY = 32  # a list is first built at this fraction of the loss with no rules, so the best rules come first
FALL = 3  # the penalty falls by this factor at each step of building
BUILT = 1.3  # building ends when the penalty is within this factor of its goal
PROMISE = 0.5  # the share of a condition's penalty that a node must save on its own rows to be looked at
RIVALRY = 0.3  # the share of a rule's savings that a path must take over to be tried in its place
NEAR_ENOUGH = 0.8  # a candidate is taken at once if its profit is this share of the next one's, or more
REFIT_PASSES = 3  # over a rule's tests; they have nearly always settled by then
POLISH_PASSES = 2  # over a list's rules, likewise
ROUNDS = 8  # of knocking rules out and filling the gap
FEWEST_ROUNDS = 2
FULL_ROUNDS_CELLS = 200_000  # rows times classes; larger tables get fewer rounds, which cost more and gain less
MOST_KNOCKED_OUT = 5  # rules a round: enough to escape a poor choice, and few enough to mend
TOLERANCE = 0.5  # of the penalty: a round's list that is so much worse is still carried on, as it may lead to better
SHORT_LIST = 100  # rules; in a longer list, changes that gain nothing take too much time


class Effort(NamedTuple):
    patience: int  # rounds that gain less than one condition's penalty, before the search ends
    lowest_trial: float  # of the penalty, in a round: a lower one lets in rules that pay only together
    skips_overtaken: bool  # paths whose own rows are now right, though refitting might take them somewhere useful


THOROUGH = Effort(patience=4, lowest_trial=0.5, skips_overtaken=False)  # for soft labels, where small gains are real
BRISK = Effort(patience=2, lowest_trial=0.7, skips_overtaken=True)  # for the outcomes themselves, where they are luck


# The losses of a number as a sum. The search for a sum has its own constants, in `sums/tuning.py`

WILD_ERRORS = 2  # and one more in a thousand: so many of the largest errors count as little more than the next
WILD_MARGIN = 1.5  # times that next error
CORNER = 0.3  # of the median error: within this, absolute error is rounded off so that it has a hessian
