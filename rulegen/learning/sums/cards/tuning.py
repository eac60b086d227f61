"""The constants of a card. They were set on some forty public tables, and their optima are broad."""

# The penalty is a loss that grows with the events. Each part of a card must save its cost, which is a multiple of it.

PENALTY_GROWTH = 0.55  # with the events: a large table shows small effects, which are no more worth adding up
HARD_PENALTY = 3.0  # the least, where the outcomes are so plain that they need no teacher
LEAST_SHARE = 0.001  # and at least this share of all that the card saves
FALL = 3.0  # it starts high and falls by this factor each round, so that the best inputs come first
FINE_FALL = 1.4  # where a limit on the size would be used up by the first that came
LAST_ROUNDS = 2  # at the final penalty

BAND_COST = 0.7
INPUT_COST = 2.0  # an input must be looked up or measured, which is more work than a further band
BLANK_COST = 9.0  # for an input that is always blank, and so would leave every case without an answer
SLOPE_COST = 0.6  # for equal steps, in place of bands
TURN_COST = 3.0  # for a risk that both rises and falls with one input. That can be real, but is mostly luck
CROWDING_COST = 0.25  # for each pair of edges in one block
FIGURE_COST = 0.6  # for each figure that an edge has beyond the roundest of its input
LEAST_FIGURE_LOSS = 0.8  # and at least this loss, since few events cannot place an edge finely
AGAINST_COST = 8.0  # for a block that runs against its input's plain association with the outcome
COPY_COST = 1.5  # times the odds of the share of a block's variance that the other blocks already have
MOST_OVERLAP = 0.9  # beyond this share, the cost rises no further
PAIR_COST = 15.0  # for a rule on two inputs
LUCK_OF_A_CATEGORY = 2.0  # in loss, times the log of their number over 20: for listing one of many
CONSISTENT = 2.58  # standard errors: blanks are pooled with a band only if they lie within its 99% interval
FAIR_GUESS = 0.15  # blanks earn a block nothing if its guess is surely further than this from the truth, in log odds,
MANY_BLANKS = 0.05  # for more than this share of the cases
PROMISE = 0.3  # of an input's cost: where no one edge saves so much, no block is tried

MOST_INPUTS = 14  # unless a limit is given
EVENTS_AN_INPUT = 4  # at the least, likewise; with few events, a longer card ranks no better
FEWEST_INPUTS = 3  # however few they are
MOST_EDGES = 7  # in one block
MOST_PAIRS = 3
PAIRS_TRIED = 12
SUPPORT = 0.35  # a band holds this times the square root of the rows, or half of the events
LEAST_SCORE = 1.0  # standard errors by which the outcomes themselves must bear a block out, or few resamples choose it
LUCK_OF_CHOICE = 0.5  # standard errors that a block gains by luck, where its edges are chosen among more than
FEW_BINS = 6
DOUBTFUL_SHARE = 0.02  # of what the card saves, that a block must add unless it is beyond luck
FURTHER_SIGNAL = -1.0, 1.5  # standard errors in all other inputs together: from no less sure block staying, to all

RIDGE = 2.0  # on the step at an edge, in rows' worth of noise: it tames bands that few rows support
SLOPE_RIDGE = 0.5  # on a slope, whose weight spans its whole range and so is larger
BLANK_RIDGE = 3.0  # draws a blank's points towards its block's mean, by about as much as three events would
CATEGORY_RIDGE = 3.0  # likewise, for putting categories in order
NARROWEST_SLOPE = 6  # it spans at least one in this many bins: a steeper one reads better as an edge
USUAL_STEPS = 8  # that a slope is written in

# Rules on two inputs, in place of their blocks

CROSSING_GAIN = 1.6  # times what the card saves, that they must save; they are tried where the teacher does
CROSSING_COST = 7.5
CROSSING_PROMISE = 0.5  # of the best pair of inputs' profit, that another must have
MOST_CROSSINGS = 8

# Whole points

MOST_POINTS = 12  # at one edge
MOST_POINTS_A_STEP = 4
MOST_STEPS = 12
POINT_COST = 0.035  # for each point in the card's range
LEAST_POINT_PENALTY = 0.4  # that this is a multiple of: few events cannot tell fine points apart
POINT_SHARE = 0.0003  # or this share of all that the card saves, if that is more
MULTIPLYING_COST = 4  # in points, for a step that gives more than one
LONG_CARD = 3  # edges; the points of fewer cost that much less
