"""The base classes of the rules, and the verdict that they give."""

from typing import Generic, TypeVar

from msgspec import Struct

from grader.checks.context import DataRun, Reference, Tester, Trial, Validator
from grader.model.edits import Span
from grader.model.key import AnswerKey, Case, Expected, Model
from grader.model.kinds import Kind
from grader.model.rubric import Check, Condition, Rubric, Status
from grader.model.section import Answer
from grader.model.values.tree import Arguments, Value
from grader.sandbox.wire import Outcome

Keys = TypeVar("Keys", bound=Kind)


class Verdict(Struct, frozen=True):
    """The judge's finding on one condition, for the code as it stands."""

    status: Status = "passed"
    message: str = ""
    kept: float = 0.0
    """The share of the points that a lost condition still earns."""
    error: str | None = None
    """What went wrong, apart from the call, if the code gave no result."""
    raised_at: Span | None = None
    """The student's line at which it did."""
    unwritten: bool = False
    """Whether the code is still the starter's."""
    failure: str = ""
    """A digest that is the same for code that fails in the same way."""
    written: str = ""
    """The answer, where a person is to mark it."""

    @property
    def lost(self) -> bool:
        return self.status in ("failed", "error")


class Facts(Struct, frozen=True):
    """What judging one condition needs from the reference, apart from cases."""

    constants: dict[str, int | float] = {}
    answers: dict[str, Answer] = {}
    targets: dict[str, list[Value]] = {}
    second_targets: dict[str, list[Value]] = {}
    """The same as `targets`, on the second data set."""


class Rule(Generic[Keys]):
    """What one kind of check does with the keys that an author gave it."""

    def __init__(self, keys: Keys) -> None:
        self.keys = keys

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        """Refuse keys that do not fit the rest of the rubric, or the reference."""

    def facts(self, key: AnswerKey, reference: Reference, check: Check, name: str) -> Facts:
        """What the compiler is to add to the key for the check's condition of this name."""
        return Facts()


class WrittenRule(Rule[Keys]):
    """A check on what a student wrote down, which calls nothing."""

    def judge(self, tester: Tester, check: Check) -> Verdict:
        raise NotImplementedError


class RunRule(Rule[Keys]):
    """A check on where a run on the data set ends up."""

    def problem(
        self, run: DataRun, results: list[Value], *, hide_expected: bool
    ) -> tuple[str, float] | None:
        """What is wrong, if anything, and the share of the results that are right."""
        raise NotImplementedError


class CaseRule(Rule[Keys]):
    """A check that is tried case by case, and whose failures can be diagnosed and shrunk."""

    def select(self, rubric: Rubric, condition: Condition, drawn: list[Case]) -> list[Case]:
        """The cases to keep, of those drawn."""
        return drawn

    def expected(
        self, reference: Reference, condition: Condition, given: Arguments
    ) -> Expected | None:
        """None where there is no trustworthy value, so that the case must be dropped."""
        return []

    def require_telling(self, name: str, cases: list[Case]) -> None:
        """Raise GradeError if these cases, taken together, cannot test what the kind is for."""

    def expected_of(
        self, reference: Reference, condition: Condition, given: Arguments, model: Model
    ) -> Expected:
        """What the reference returns with the model's mistakes put in."""
        return [[value] for value in reference.results(condition, given, model)]

    def credit(self, trial: Trial, case: Case, given: Arguments, outcome: Outcome) -> float:
        """The share that this outcome earns on one case, from 0 to 1."""
        raise NotImplementedError

    def describe(
        self, trial: Trial, case: Case, given: Arguments, outcome: Outcome, *, hide_expected: bool
    ) -> str:
        """What is wrong with the outcome of a failed case."""
        raise NotImplementedError

    def measured(self, trial: Trial) -> Verdict | None:
        """A verdict against code whose results are right, such as that it loops. Usually None."""
        return None
