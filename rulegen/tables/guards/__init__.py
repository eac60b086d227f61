"""Columns, rows and values that would mislead. A reason continues a sentence that starts with its column's name."""

from rulegen.tables.guards.codes import with_codes_as_categories, without_codes
from rulegen.tables.guards.fingerprints import fingerprint
from rulegen.tables.guards.giveaways import giveaway_columns
from rulegen.tables.guards.identifiers import repeating_identifier, unusable_columns
from rulegen.tables.guards.odd_values import drifted_inputs, holds_years, oddities

__all__ = [
    "drifted_inputs",
    "fingerprint",
    "giveaway_columns",
    "holds_years",
    "oddities",
    "repeating_identifier",
    "unusable_columns",
    "with_codes_as_categories",
    "without_codes",
]
