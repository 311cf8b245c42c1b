"""Recognising a function that changes its caller's arrays, and finding the line that does."""

from typing import NamedTuple

from msgspec.structs import astuple, replace

from grader.diagnosis.location import printable_span
from grader.diagnosis.state import Finding
from grader.judge.trial import Trial
from grader.report.record import Location
from grader.sandbox.wire import Returned
from grader.slips import Span


class Change(NamedTuple):
    """A case on which a function gave right results, and changed an argument."""

    trial: Trial
    case: int
    argument: str

    @property
    def finding(self) -> Finding:
        return Finding(
            "argument-changed",
            f"The caller's {self.argument} is changed, so whatever uses it next goes wrong. "
            f"A second name or a slice is still the same array: work on {self.argument}.copy().",
        )

    @property
    def message(self) -> str:
        trial = self.trial
        call = trial.examiner.write_call(trial.condition, trial.arguments[self.case])
        return (
            f"{call}\nThe results are right, but the call changes {self.argument}, "
            "so a part of the points is lost."
        )


def first_change(trial: Trial) -> Change | None:
    """The first of the trial's cases that changed an argument which the reference leaves alone."""
    left_alone = trial.examiner.key.rubric.functions[trial.condition.call].left_alone
    for case, outcome in enumerate(trial.outcomes):
        for argument in left_alone:
            if isinstance(outcome, Returned) and argument in outcome.changed:
                return Change(trial, case, argument)
    return None


def line_of(change: Change) -> Span | None:
    """Make the call once more, with the worker watching the argument."""
    trial = change.trial
    request = trial.examiner.request(
        trial.condition.call, [trial.arguments[change.case]], on_data=trial.condition.on_data
    )
    [outcome] = trial.examiner.runner.call(replace(request, watched=change.argument, probe=True))
    if isinstance(outcome, Returned) and outcome.changed_at:
        return printable_span(outcome.changed_at)
    return None


def location_of(change: Change, line: Span) -> Location:
    return Location(*astuple(line), look_at=f"This line changes {change.argument}.", mends=False)
