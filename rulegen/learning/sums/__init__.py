"""The form in which every rule that applies adds: point scores for risks, and formulas for numbers.

sample      the rows and columns to search, with a teacher's soft labels
cards       a block of whole points for each input, for any loss that has a link
formulas    items with short decimals for a number, from the `search`; `blanks` gives informative blanks an amount
items       what both add up, and `writing` each as a rule
refitting   new numbers for the rules of any rulebase
"""
