"""Learning a rulebase from a table. `studies.py` holds `learn` and `study`, which take this path:

1. `options` checks what the user asked for.
2. `preparation` turns the table into a `Job`: a `Dataset` of arrays (`data`), and an `Objective`.
3. `fitting` hands both to the learner of one form of rulebase:
   - `lists`, where the first rule that applies decides;
   - `checklists`, lists in which every rule flags the event;
   - `sums`, where every rule that applies adds;
   - `trees.classical`, where each leaf of one tree is a rule.
   All but the last select among the paths of many `trees`, and fit them to soft labels from one of the `teachers`.
4. `assembly` declares the inputs, and puts the learned rules below an expert's.
5. `validation` repeats steps 3 and 4 without some of the rows, and scores the rules on those. It may then change the
   job and go back to step 3: to learn a risk in place of classes, to reach a sensitivity, or to leave out a date.
6. `studies` runs the finished rules on the table, to count their evidence and record the spread of each input.

A Spark table takes the same path as a sample (`spark`). All that differs between classes, numbers, risks and survival
is in `objectives`. The constants that were set by experiment are in `tuning`, and those of sums in `sums.tuning`.

Words that are used throughout:

outcome     what a row has in the target column. A soft label is that, blended with a teacher's prediction
test        a condition while it is being learned: a `Cut` at a threshold, or a `Subset` of categories
draft       a rule of a list while it is being learned; its `value` is what it concludes
item        a rule of a sum; its `weight` is what it adds
kept        of an expert's rules, which `--keep` names
cover       the rows that pass a rule's tests. Those that no rule above takes `reach` it, and it decides those in both
gain        the loss that a test or a rule saves
penalty     the gain that one condition must make. Profit is gain less penalties, and cost is loss plus penalties
tally       the sums that a tree keeps for some rows, such as the weight of each class

Nothing is imported here, so that `--help` stays quick.
"""
