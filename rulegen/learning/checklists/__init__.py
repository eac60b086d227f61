"""Learning a checklist: a list whose rules all conclude the event, so that their order does not matter.

A flag has a `price`: the risk from which a case is worth flagging. `learner` runs the search for lists at several
prices, `thresholds` rounds each result and moves it onto the user's aim, and `aims` says which of them is best.
"""
