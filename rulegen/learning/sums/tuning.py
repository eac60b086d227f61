"""The constants of a sum's sample, and of formulas. They were set on some fifty public tables, with broad optima."""

ORDERED_BINS = 52  # thresholds are refitted on the raw values afterwards, so more buy nothing
ALL_SEARCHED = 20_000  # of more rows, a slowly growing sample is searched
SAMPLE_GROWTH = 0.25  # as this power of the rows
MOST_COLUMNS = 100  # of more, those that say most on their own are searched
LEAST_NOISE = 0.06  # the share of the variance that a teacher must leave unexplained for its labels to be used
FEWEST_CASES = 5  # that an item must apply to, and not apply to: fewer are anecdotes
LEAST_ANSWERED = 0.3  # of the rows; risks and bases are fitted to those with no blank that matters, if so many
MOST_TESTS = 3  # in one item; nobody adds up a longer one

ROUNDS = 12  # of the search; an item grows by one test in each
REST = 2  # rounds before an item that stayed is looked at again
FIRST_PENALTY = 3  # times the final one. It falls for half of the rounds, so that the best items come first
INTERACTION_COST = 0.1  # in conditions, for each part of an item after the first, which is picked from more

RIDGE = 1.0  # on an item's weight, in rows' worth of noise: it tames items that few rows support
LARGE_WEIGHT = 2.0  # in standard deviations: the ridge is halved here
MOST_LIGHTENING = 12  # of the ridge, or the weight of a perfect predictor would grow without end
TERM_RIDGE = 1 / 5  # of that, for a term, whose weight spans its whole range and so is larger

NEW_CANDIDATES = 40  # that are weighed exactly in a round, besides one for every two items
SINGLE_CANDIDATES = 12  # single tests, and as many terms, that are weighed in any case
LEAST_GAIN = 0.3  # of the penalty; a candidate that promises less is not even built
FAR_OUT = 0.25  # a term ends within this share of the span beyond the second least and second greatest values

BLANK_BURDEN = 2.5  # beyond a list's, since in a sum one blank leaves the whole total open
FREE_OF_CHOICE = 0.2  # a test or term with no threshold to choose cannot be as lucky, and costs this much less

ROUNDING = 0.25  # of the penalty: the loss that a rounder threshold may cost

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
