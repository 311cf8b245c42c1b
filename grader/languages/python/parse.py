"""Where `edits` still finds what is now in `grader.source.parse`."""

from grader.source.parse import parse

__all__ = ["parse"]
