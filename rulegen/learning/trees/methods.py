"""ID3, C4.5, CART and the default learner's trees, as settings of the one grower."""

from rulegen.learning.data.binning import BinnedColumns, bin_columns
from rulegen.learning.data.dataset import Dataset
from rulegen.learning.data.sampling import resolution_of
from rulegen.learning.objectives.base import ListObjective
from rulegen.learning.objectives.targets import ENTROPY, GAIN_RATIO, GINI, MAJORITY, PURE
from rulegen.learning.options import Options
from rulegen.learning.trees.arrays import TreeSettings
from rulegen.learning.tuning import LONGEST_PATH, MOST_LEAVES, MOST_ORDERED_BINS, ORDERED_BINS

METHODS = {
    "tuned": TreeSettings(ENTROPY),
    "id3": TreeSettings(ENTROPY, multiway=True),
    "c45": TreeSettings(GAIN_RATIO, multiway=True, min_leaf=2.0),
    "cart": TreeSettings(GINI, most_enumerated=7),
}
CRITERIA = {"entropy": ENTROPY, "gain-ratio": GAIN_RATIO, "gini": GINI, "pure": PURE, "majority": MAJORITY}


def binned_for(data: Dataset, objective: ListObjective, method: str) -> BinnedColumns:
    """The classical methods try every cut, and give a tie to the table's first column."""
    if method != "tuned":
        return bin_columns(data.columns, None, resolution_of(data, objective.is_discrete))
    most = min(max(ORDERED_BINS, 2 * len(objective.classes)), MOST_ORDERED_BINS)
    return bin_columns(data.columns, most, resolution_of(data, objective.is_discrete)).in_canonical_order()


def tree_settings(binned: BinnedColumns, objective: ListObjective, options: Options) -> TreeSettings:
    method = METHODS[options.method]
    forced = [at for at, each in enumerate(binned.columns) if each.name == options.first and each.kind != "presence"]
    return method._replace(
        criterion=objective.criterion(CRITERIA[options.criterion] if options.criterion else method.criterion),
        min_leaf=float(options.min_leaf or options.min_cases or method.min_leaf),
        max_depth=options.max_depth or method.max_depth,
        first=forced[0] if forced else method.first,
    )


def for_offering_paths(settings: TreeSettings, rows: int) -> TreeSettings:
    """A tree of the default learner need be no finer or deeper than a rule could be."""
    return settings._replace(
        min_leaf=settings.min_leaf or float(max(1, rows // MOST_LEAVES)),
        max_depth=min(settings.max_depth, LONGEST_PATH),
    )
