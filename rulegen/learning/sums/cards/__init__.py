"""Learning a score card: one block of whole points for each input, in which a case finds exactly one line.

learner     the whole path; start here
grids       the round edges at which each input may be cut
selection   which inputs have a block, and `shapes` the best bands or slope for one of them given the others
features    those as tests on rows, with the few rules on two inputs that earn a place beside them
crossings   such rules in place of blocks, as a last resort
points      whole points for all of those, and `blanks` for a blank or a code
card        the finished blocks, and their rules
scaling     a lender's points, in place of small ones
cautions    what a reader of the card should be told
"""
