"""Formulas on numbers and arrays. ``theory`` and ``margins`` publish them."""
