"""Limits that lie well above real use, and keep time, memory and recursion bounded for all that reads a rulebase."""

MAX_SIZE = 20_000_000  # bytes in a file
MAX_LINES = 1_000_000
MAX_FILE_WORDS = 3_000_000  # words and signs that are parsed, or YAML nodes
MAX_WORDS = 200_000  # words and signs in one statement, or items in one YAML list
MAX_DEPTH = 100  # levels in one expression
MAX_CHAIN = 200  # levels summed along a chain of lets and outputs
MAX_YAML_DEPTH = 20
MAX_ALIASED = 1_000_000  # characters that YAML aliases stand for, in all
MAX_MISTAKES = 50  # reported at once
