"""What a check needs of the layers above it: the validator, the reference and the judge."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any, NoReturn, Protocol

from grader.checks.comparison import Comparison
from grader.languages import Language
from grader.model.key import RIGHT, AnswerKey, Case, Dataset, Model, Style
from grader.model.rubric import Check, Condition, Rubric
from grader.model.values.tree import Arguments, Value
from grader.sandbox.wire import Loaded, Outcome, Returned


class Reference(Protocol):
    """The author's code. `grader.key.reference` describes each method."""

    @property
    def rubric(self) -> Rubric: ...

    @property
    def globals(self) -> dict[str, Any]: ...

    def blamed(self, doing: str) -> AbstractContextManager[None]: ...

    def constant(self, name: str) -> int | float: ...

    def helper(self, name: str, model: Model = RIGHT) -> Callable[[Mapping[str, Any]], Any]: ...

    def call(self, name: str, given: Arguments) -> Returned: ...

    def results(
        self, condition: Condition, given: Arguments, model: Model = RIGHT, style: Style = None
    ) -> list[Value]: ...

    def ordered(self, condition: Condition, name: str, results: list[Value], /) -> list[Value]: ...

    def require_comparable(self, condition: Condition, results: list[Value]) -> None: ...

    def number_from(self, name: str, path: str | None) -> Callable[[Arguments], float]: ...

    def mentions_shapes(self, name: str) -> bool: ...


class Validator(Protocol):
    """Refuses a rubric at its first fault. `place` is a path in its YAML, such as `checks[0]`."""

    @property
    def rubric(self) -> Rubric: ...

    @property
    def reference(self) -> Reference: ...

    def fail(self, place: str, problem: str) -> NoReturn: ...

    def known(
        self, place: str, names: Iterable[str], valid: Collection[str], what: str
    ) -> None: ...

    def function(self, place: str, name: str | None) -> None: ...

    def constant(self, place: str, name: str) -> None: ...


class Tester(Protocol):
    """A submission that is loaded, and the key that it is judged by."""

    key: AnswerKey
    language: Language
    loaded: Loaded

    def subject(self, function: str) -> str: ...

    def lines_that_counted(self, names: Iterable[object]) -> list[str]: ...


class Trial(Protocol):
    """One condition, with what the submission returned on each of its cases."""

    name: str
    condition: Condition
    comparison: Comparison
    cases: list[Case]
    arguments: list[Arguments]
    outcomes: list[Outcome]

    @property
    def check(self) -> Check: ...

    @property
    def tester(self) -> Tester: ...

    @property
    def reference(self) -> Reference | None: ...


class DataRun(Protocol):
    """One condition's run on a data set, which can be made again with other random numbers."""

    condition: Condition
    comparison: Comparison
    data: Dataset

    def attempt(self, run: int = 0) -> tuple[Arguments, Outcome]: ...
