"""The keys of each kind of check, as an author writes them. grader/checks/ has what they do."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from grader.model.section import Answer, Margin, Section
from grader.model.values.compare import Tolerance

# Large numbers differ by more than any absolute margin, through rounding alone.
ROUNDING = 1e-9


class Kind(Section, frozen=True):
    """The keys of one kind of check."""

    needs_reference: ClassVar[bool] = False
    """Whether judging runs the author's code, which a student bundle does not hold."""


class WrittenKind(Kind, frozen=True):
    """A check on what a student wrote down, which calls nothing."""

    def outline(self) -> Kind | None:
        """What a student bundle may know of it when the check is left for later."""
        return None


class CallKind(Kind, frozen=True):
    """A check on what a call gives."""

    def compared(self, returns: list[str]) -> list[str]:
        """The results that it looks at, given all that the function returns."""
        return returns

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance()


class RunKind(CallKind, frozen=True):
    """A check on where a run on the data set ends up."""


class CaseKind(CallKind, frozen=True):
    """A check that is tried case by case, and whose failures can be searched and shrunk."""


class ValueKind(CaseKind, frozen=True):
    """A check that compares results with expected values."""

    results: list[str] = []
    within: Margin = 1e-5
    relative: Margin = ROUNDING
    may_overflow: bool = False

    def compared(self, returns: list[str]) -> list[str]:
        return self.results or returns

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.within, self.relative)


class Equal(ValueKind, frozen=True):
    """The results are the reference's, or one of the other forms that its keys allow."""

    shape: Literal["any", "exact"] = "any"
    order: Literal["exact"] | None = None
    up_to: Literal["sign", "permutation", "relabelling", "shift"] | None = None
    fading: Annotated[float, Meta(gt=0, lt=1)] | None = None
    may_omit: list[Literal["first", "last"]] = []
    or_using: dict[str, str] = {}
    or_toward: dict[str, str] = {}

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.within, self.relative, self.fading, self.shape == "exact")


class GradientOf(ValueKind, frozen=True, kw_only=True):
    """Each result is the gradient of `value`, which `function` returns, by one argument."""

    function: str
    by: Annotated[list[str], Meta(min_length=1)]
    value: str | None = None
    relative: Margin = 1e-7
    """Finite differences are themselves no better than this."""

    def compared(self, returns: list[str]) -> list[str]:
        others = [name for name in returns if name != self.value]
        return self.results or others[: len(self.by)]


class LoopFree(ValueKind, frozen=True):
    """Counts Python steps on one case as drawn, and with each example repeated `times` times."""

    times: Annotated[int, Meta(ge=10, le=1000)] = 50


class Distributed(CaseKind, frozen=True):
    """Over `runs` runs on each of a few cases, the results are distributed like the reference's."""

    results: list[str] = []
    runs: Annotated[int, Meta(ge=50, le=10_000)] = 200
    within: Margin = 1e-5

    def compared(self, returns: list[str]) -> list[str]:
        return self.results or returns


class Passes(CaseKind, frozen=True):
    """The reference's `function` judges the results.

    It returns None or True for full marks, a complaint or False for none, or a share from 0 to 1.
    """

    function: str
    results: list[str] = []
    within: Margin = 1e-5

    needs_reference: ClassVar[bool] = True

    def compared(self, returns: list[str]) -> list[str]:
        return self.results or returns


class Raises(CaseKind, frozen=True):
    """The call must raise `exception`. That is matched by name, so a student may define it."""

    exception: str

    shorthand: ClassVar[str] = "exception"

    def compared(self, returns: list[str]) -> list[str]:
        return []


class Close(RunKind, frozen=True):
    """The results, or with `last` their last entries, are near what the function `to` returns."""

    to: str
    within: Margin
    relative: Margin = ROUNDING
    results: list[str] = []
    last: bool = False

    def compared(self, returns: list[str]) -> list[str]:
        return self.results or returns

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(self.within, self.relative)


class Monotone(RunKind, frozen=True):
    """The series `result` falls overall, and no step of it rises by more than `rise`."""

    result: str
    rise: Margin = 1e-6

    def compared(self, returns: list[str]) -> list[str]:
        return [self.result]


class Question(WrittenKind, frozen=True):
    """A question with one right answer. It is in ANSWERS under `key`, or the check's id."""

    key: str | None = None
    choices: list[Answer] = []

    def outline(self) -> Kind:
        return Question(key=self.key)


class Positive(WrittenKind, frozen=True):
    """`constant` must be a positive number. Until it is, other checks use the reference's value."""

    constant: str

    shorthand: ClassVar[str] = "constant"


class Manual(WrittenKind, frozen=True):
    """Work that a person marks: in ANSWERS under the check's id, or `after` a notebook heading."""

    after: Annotated[str, Meta(pattern=r"\w")] | None = None

    def outline(self) -> Kind:
        return self
