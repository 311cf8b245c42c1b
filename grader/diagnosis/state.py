"""What has been learned of each of a submission's functions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.diagnosis.search import Search
from grader.judge.examiner import Examiner
from grader.judge.trial import Trial
from grader.key.record import AnswerKey
from grader.key.reference import Model
from grader.rubric.model import Check
from grader.sandbox.amendments import Amendment


class Finding(NamedTuple):
    """A mistake's name, and what the student is told of it."""

    id: str
    hint: str


class Excuse(NamedTuple):
    """Why a failure is not the function's own. With `amendment`, it was seen to pass."""

    culprits: list[str]
    amendment: Amendment | None = None
    is_hidden: bool = False
    """Whether the amendment was learned from a hidden check."""


class StrayCrash(NamedTuple):
    """A line that raises, and so withholds results that it has no bearing on."""

    amendment: Amendment
    """What lets the function return."""
    fed: set[str]
    """The results that the line does bear on."""
    is_hidden: bool


@dataclass
class FunctionState:
    """One function, scenario or variable, as far as it has been judged."""

    charged_in: Check | None = None
    """The first check on which it lost points by a fault of its own."""
    is_unwritten: bool = False
    is_placeholder: bool = False
    """Whether it returns the same number, whatever it is given."""
    runs: bool = True
    """Whether a call to it comes back, and leaves its worker alive."""
    stray_crash: StrayCrash | None = None
    order: list[int] | None = None
    """The place of each result, if it returns them in another order than the assignment's."""
    is_only_misordered: bool = False
    passed: list[Trial] = field(default_factory=list)
    excuse: Excuse | None = None
    searches: list[Search] = field(default_factory=list)
    """One for each of its failures that no earlier edit mended."""
    model: Model | None = None
    """The known mistakes, its own and others', that account for what it returns."""
    is_unexplained: bool = False
    named: set[str] = field(default_factory=set)
    probes_run: set[object] = field(default_factory=set)

    @property
    def is_blank(self) -> bool:
        """Whether it holds no work at all."""
        return self.is_unwritten or self.is_placeholder


def faulty_bases(
    key: AnswerKey, states: Mapping[str, FunctionState], examiner: Examiner, function: str
) -> list[str]:
    """The other functions that were charged, and that the student's code for this one uses."""
    used = {*key.rubric.functions[function].uses, *examiner.uses(function)} - {function}
    return [name for name, state in states.items() if state.charged_in and name in used]
