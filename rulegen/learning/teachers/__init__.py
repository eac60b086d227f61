"""Distillation: models that soften the labels which rules are fitted to, and are then thrown away.

Rules fitted to raw labels chase noise. A teacher blends each label with what a more flexible model expects.
Lists of classes and numbers are taught by a `forest`. Risks and sums are taught by an `ensemble` of a `ridge`
regression and `boosting`. Either can give the `SoftLabels` that the search for a list takes.
"""
