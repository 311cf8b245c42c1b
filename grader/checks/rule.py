"""The base classes of the kinds of check, and the verdict that they give."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from grader.rubric.section import Section
from grader.values.compare import Tolerance

if TYPE_CHECKING:
    from grader.judge.data_run import DataRun
    from grader.judge.examiner import Examiner
    from grader.judge.trial import Trial
    from grader.key.record import AnswerKey, Case, Expected
    from grader.key.reference import Model, Reference
    from grader.report.record import Location, Status
    from grader.rubric.model import Check, Condition, Rubric
    from grader.rubric.validate import Validator
    from grader.sandbox.wire import Outcome
    from grader.values.tree import Arguments, Value

# Large numbers differ by more than any absolute margin, through rounding alone.
ROUNDING = 1e-9
# Failing only on edge cases, or in the order of results, costs this share of a check's points.
MINOR_SHARE = 0.2


@dataclass
class Verdict:
    """The judge's finding on one condition of a check."""

    status: Status = "passed"
    message: str = ""
    mistake: str | None = None
    hint: str | None = None
    kept: float = 0.0
    """The share of the points that a lost condition still earns."""
    at_edge: bool = False
    """Whether only edge cases failed."""
    misordered: bool = False
    """Whether the results were right, but in another order."""
    changes_argument: bool = False
    """Whether the results were right, but the call changed an argument."""
    waiting_for: tuple[str, ...] = ()
    """The faulty functions for which a student bundle has no right version to try it with."""
    inherited: bool = False
    """Whether it passed only given a mistake in another function."""
    error: str | None = None
    """What went wrong, apart from the call, if the code gave no result."""
    unwritten: bool = False
    location: Location | None = None
    edit: str | None = None
    follows: str | None = None
    """The check whose slip was seen to cause this failure too."""
    failure: str = ""
    """A digest that is the same for code that fails in the same way."""
    written: str = ""
    """The answer, where a person is to mark it."""

    @property
    def lost(self) -> bool:
        return self.status in ("failed", "error")

    @property
    def is_minor(self) -> bool:
        return self.at_edge or self.misordered or self.changes_argument

    @property
    def credit(self) -> float:
        """The share of the points that it earns."""
        if self.status == "passed":
            return 1.0
        return max(self.kept, 1 - MINOR_SHARE) if self.is_minor else self.kept


class Rule(Section, frozen=True):
    """The keys of one kind of check, and what it does with them."""

    needs_reference: ClassVar[bool] = False
    """Whether judging runs the author's code, which a student bundle does not hold."""

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        """Refuse keys that do not fit the rest of the rubric, or the reference."""

    def add_to_key(self, key: AnswerKey, reference: Reference, check: Check) -> None:
        """Store what judging needs from the reference, apart from cases."""


class WrittenRule(Rule, frozen=True):
    """A check on what a student wrote down, which calls nothing."""

    def judge(self, examiner: Examiner, check: Check) -> Verdict:
        raise NotImplementedError

    def outline(self) -> Rule | None:
        """What a student bundle may know of it when the check is hidden."""
        return None


class CallRule(Rule, frozen=True):
    """A check on what a call gives."""

    def compared(self, returns: list[str]) -> list[str]:
        """The results that it looks at, given all that the function returns."""
        return returns

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance()


class RunRule(CallRule, frozen=True):
    """A check on where a run on the data set ends up."""

    def problem(
        self, run: DataRun, results: list[Value], *, secret: bool
    ) -> tuple[str, float] | None:
        """What is wrong, if anything, and the share of the results that are right."""
        raise NotImplementedError


class CaseRule(CallRule, frozen=True):
    """A check that is tried case by case, and whose failures can be diagnosed and shrunk."""

    has_expected_values: ClassVar[bool] = True
    counts_steps: ClassVar[bool] = False
    """Whether its cases are a measurement, to which none may be added."""

    def select(self, rubric: Rubric, condition: Condition, drawn: list[Case]) -> list[Case]:
        """The cases to keep, of those drawn."""
        return drawn

    def expected(
        self, reference: Reference, condition: Condition, given: Arguments
    ) -> Expected | None:
        """None where there is no trustworthy value, so that the case must be dropped."""
        return []

    def expected_of(
        self, reference: Reference, condition: Condition, given: Arguments, model: Model
    ) -> Expected:
        """What the reference returns with the model's mistakes put in."""
        return [[value] for value in reference.results(condition, given, model)]

    def credit(self, trial: Trial, case: Case, given: Arguments, outcome: Outcome) -> float:
        """The share that this outcome earns on one case, from 0 to 1."""
        raise NotImplementedError

    def describe(
        self, trial: Trial, case: Case, given: Arguments, outcome: Outcome, *, secret: bool
    ) -> str:
        """What is wrong with the outcome of a failed case."""
        raise NotImplementedError

    def measured(self, trial: Trial) -> Verdict | None:
        """A verdict against code whose results are right, such as that it loops. Usually None."""
        return None
