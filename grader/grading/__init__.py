"""Grading one submission in three steps: judge, attribute, explain. `pipeline` is the way in."""
