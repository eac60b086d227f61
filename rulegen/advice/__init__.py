"""Every reading that rests on a column's name or on a list of words. Plain Python only.

No list covers every language or habit. So a name may raise a caution or a question, or tip a reading that the cells
support, but it never changes a model by itself.
"""
