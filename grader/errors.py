"""The one error type that users see."""


class GradeError(Exception):
    """Grading could not be done. The message names the cause and needs no traceback."""
