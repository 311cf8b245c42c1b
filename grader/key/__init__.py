"""A rubric and its reference, compiled into an answer key."""
