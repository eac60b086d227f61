"""Columns, rows and values that would mislead. Each reason reads on from the name of its column."""

from rulegen.tables.guards.codes import with_codes_as_categories, without_codes
from rulegen.tables.guards.fingerprints import fingerprint
from rulegen.tables.guards.giveaways import giveaway_columns
from rulegen.tables.guards.identifiers import repeating_identifier
from rulegen.tables.guards.odd_values import drifted_inputs, oddities
from rulegen.tables.guards.unusable import unusable_columns

__all__ = [
    "drifted_inputs",
    "fingerprint",
    "giveaway_columns",
    "oddities",
    "repeating_identifier",
    "unusable_columns",
    "with_codes_as_categories",
    "without_codes",
]
