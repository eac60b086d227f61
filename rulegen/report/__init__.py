"""What rulegen tells people, as data.

A report is a sequence of `parts`: headings, figures, tables, pictures and notes. `learning`, `evaluation`, `diff` and
`monitoring` each put one together from a result, whose figures and tables come from its kind of outcome
(`rulegen.outcomes`). `html` draws the parts for the review page and notebooks, `json` gives them to programs, and
`rulegen.cli.output` draws them in a terminal. None of those chooses a figure or takes finished text apart.

This package only reads the results that it is handed, so it imports their modules for types alone.
"""
