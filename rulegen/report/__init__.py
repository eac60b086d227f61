"""Figures, tables, pictures and cautions as data, and the words for them."""
