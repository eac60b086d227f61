"""A table as the learner sees it: columns of floats, their bins, samples and folds, and tests on them.

Here too is what the learners of lists and of sums share: the limits that they take and the `learned` rules that they
return, and the `rounding` of thresholds to short `decimals`.
"""
