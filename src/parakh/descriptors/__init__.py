"""Measures of speech that an analyst can audit, in five families."""
