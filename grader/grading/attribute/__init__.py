"""Attributing: which slip each failure comes from, and so what the submission scores."""
