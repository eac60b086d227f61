"""From a row for each record to a row for each case, with no input from after the window.

A record's *offset* is the time from its case's *index time*. The *window* is the range of offsets that count. A column
is *fixed* if it never varies within a case, and otherwise a *measure*, of which *takes* such as the last are kept.

`records` reads the tables, `timeline` gives each record its offset, `endings` finds how and when each case ended,
`new_columns` chooses the inputs and `takes` works them out, and `cases` puts it all together. A `recipe` holds every
choice made on the way. `detection` knows a table of records when it sees one.
"""
