"""The errors that users see."""


class GradeError(Exception):
    """Grading could not be done. The message names the cause and needs no traceback."""


class NotInstalled(GradeError):
    """A program that the submission's language needs is not on this machine."""

    def __init__(self, message: str, package: str) -> None:
        super().__init__(message)
        self.package = package


class NotAProgram(GradeError):
    """The submitted file cannot be read as a program, so trying again would not help."""


class SeveralAnswers(NotAProgram):
    """A submission has two versions of a function, and its score depends on which one counts."""


class ReferenceFailed(GradeError):
    """The author's code raised: a reference, a scenario or a `passes` function."""
