"""The answer key: everything about grading that does not depend on the student.

This is what is run, and is cached only for the grader that made it. What users keep has its own
formats, in grader/formats/.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from msgspec import Struct, field

from grader.model.plots import Line
from grader.model.rubric import Call, Rubric
from grader.model.section import Answer
from grader.model.submission import Submission
from grader.model.trail import Finding
from grader.model.values.convert import as_argument, as_list
from grader.model.values.tree import Arguments, Array, Value, size_of

MAX_NUMBERS_SMALL, MAX_NUMBERS_ON_DATA = 20_000, 1_000_000
MAIN = "__main__"

Expected = list[list[Value]]
"""For each result that is compared, the values that count as right."""
ListForm = Literal["array", "list"]
Style = tuple[str, str] | None
"""A function of the reference, and another to use in its place."""


class MadeMistake(NamedTuple):
    """One known mistake, as some student made it."""

    mistake: int
    """Its place in the key's list."""
    strength: float | None = None


class Model(NamedTuple):
    """What a student's function computes, told as the reference with known mistakes put in."""

    made: tuple[MadeMistake, ...] = ()
    uses: tuple[tuple[str, "Model"], ...] = ()
    """The functions that it builds on, each as it was found to be."""

    @property
    def all_made(self) -> set[MadeMistake]:
        return {*self.made, *(each for _, used in self.uses for each in used.all_made)}


RIGHT = Model()


class ReferenceFiles(Struct):
    """A reference and all that it needs, so that a key works where they never stood."""

    folder: str
    """The folder that the other paths are relative to."""
    modules: dict[str, str]
    """The file of each module, or "" for a folder without `__init__.py`."""
    code: dict[str, str]
    data: dict[str, bytes] = {}
    """The other files that it read."""
    seed: int | None = None
    """For the random numbers that it draws on being loaded."""
    in_matlab: Submission | None = None
    """The author's own files, if they are Matlab. `code` is then Python that calls them."""

    @property
    def source(self) -> str:
        return self.code[self.modules[MAIN]]


class Case(Struct, frozen=True, array_like=True):
    """One call that a check makes, with what it should return."""

    arguments: Arguments
    """Empty for the data set, which the key holds once."""
    expected: Expected
    group: int = 0
    simple: bool = False
    """Whether a student can work it out by hand."""


class Dataset(Struct, frozen=True):
    """The arrays that a student's functions can be given."""

    arrays: dict[str, Array] = {}
    targets: dict[str, list[Value]] = {}
    """What `close` checks aim at, by the name of the reference's function that found it."""


class KnownMistake(Struct, frozen=True):
    """What a report can say of a mistake."""

    id: str
    hint: str
    replaces: str
    fitted: bool = False
    general: bool = False
    probed: list[str] = []
    """The functions in which it is recognised by a probe, having no fixed results."""


class Fingerprint(Struct, frozen=True):
    """What the reference returns on one case with a mistake put in."""

    expected: Expected | None
    in_range: bool


class Stamp(Struct, frozen=True, kw_only=True):
    """What tells one key from another, and a cached one from a stale one."""

    digest: str = ""
    behaviour: str = ""
    """Like `digest`, but it stays the same when only points, titles and hints change."""
    ingredients: bytes = b""
    """A digest of all that went into the key but the rubric."""
    sources: list[bytes] = []
    """The real paths of the author's files that went into it, which no submission may read."""
    findings: list[Finding] | None = None
    """What must still hold for it to be used again. None if that is not known."""


class Handout(Struct, frozen=True, kw_only=True):
    """What students are given."""

    assignment: str = ""
    files: dict[str, bytes] = {}
    """What a submission finds in its working folder."""
    starter: dict[str, bytes] = {}
    """The author's own files for students to fill in, if there are any."""
    stubs: dict[str, str] = {}
    """The outline of each name that scenarios use, for a starter."""


class Inputs(Struct, frozen=True, kw_only=True):
    """What calls are given, apart from their drawn cases."""

    data: Dataset = field(default_factory=Dataset)
    second_data: Dataset = field(default_factory=Dataset)
    private: dict[str, Array] = {}
    """Entries of the data that only the judge sees."""
    values: dict[str, Value] = {}
    """Arguments that a function of the reference computes from the data, by its name."""
    constants: dict[str, int | float] = {}
    """The reference's value of each number that a student chooses."""
    whole_lists: dict[str, ListForm] = {}
    """For `function.argument`, the form of a list of whole numbers that cannot be floats."""


class Expectations(Struct, frozen=True, kw_only=True):
    """What the reference gave."""

    cases: dict[str, list[Case]] = {}
    left_out: dict[str, int] = {}
    """For each condition, how many unfair cases were drawn and not kept."""
    answers: dict[str, Answer] = {}
    curves: dict[str, list[list[Line]]] = {}
    """The reference's lines in each panel of each plot."""
    met_on_second_data: list[str] = []
    """The `close` checks that the reference passes there too."""


class Bundled(Struct, frozen=True, kw_only=True):
    """What only a student bundle has, in place of the reference."""

    fingerprints: dict[str, bytes] = {}
    strengths: list[float] = []
    """The strengths at which a fitted mistake's fingerprints were taken."""
    pending: list[str] = []
    """The checks that it leaves to the instructor."""


class AnswerKey(Struct, frozen=True, kw_only=True):
    """A rubric compiled with its reference and its data."""

    rubric: Rubric
    reference: ReferenceFiles | None = None
    """None in a student bundle."""
    scenarios: str = ""
    """The source of the rubric's scenarios."""
    reach: dict[str, list[str]] = {}
    """For each entry of `functions`, the reference's functions that it is built from."""
    mistakes: list[KnownMistake] = []
    stamp: Stamp = field(default_factory=Stamp)
    handout: Handout = field(default_factory=Handout)
    inputs: Inputs = field(default_factory=Inputs)
    expected: Expectations = field(default_factory=Expectations)
    bundled: Bundled = field(default_factory=Bundled)

    @property
    def max_numbers(self) -> int:
        """The limit for one result on the data set."""
        return MAX_NUMBERS_ON_DATA + 20 * sum(map(size_of, self.inputs.data.arrays.values()))

    def bases(self, function: str) -> list[str]:
        """The other entries of `functions` that this one builds on, the most basic first."""
        reach, order = self.reach, list(self.reach)
        scenarios = self.rubric.with_role("scenario")

        def rank(name: str) -> tuple[int, int]:
            return len(reach[name]), order.index(name)

        names = {n for n in reach[function] if n in reach and n != function and n not in scenarios}
        if function in scenarios:
            # Scenarios never call each other, but a slip in a class that they share is one slip.
            used = set(reach[function])
            names.update(
                other
                for other in scenarios
                if other in reach and rank(other) < rank(function) and used & set(reach[other])
            )
        return sorted(names, key=rank)

    def fixed(self, call: Call) -> Arguments:
        """The arguments under `with`, as they are written."""
        return {name: self._setting(call, name, value) for name, value in call.settings.items()}

    def _setting(self, call: Call, name: str, value: Any) -> Value:
        spec, form = (
            self.rubric.inputs.get(name),
            self.inputs.whole_lists.get(f"{call.call}.{name}"),
        )
        if form == "array" or (spec and spec.is_whole):
            return as_argument(value, whole=lambda numbers: Array.of(numbers, "int"))
        return as_argument(value, whole=as_list) if form else as_argument(value)

    def arguments(
        self, call: Call, constants: Mapping[str, Value], data: Dataset | None = None
    ) -> Arguments:
        """The arguments of a call on the data set."""
        named = {**self.inputs.values, **self.inputs.constants, **constants}
        given: Arguments = {**(data or self.inputs.data).arrays, **self.fixed(call)}
        for name, setting in call.settings.items():
            if isinstance(setting, str):
                given[name] = named.get(setting, setting)
        return {name: given[name] for name in self.rubric.functions[call.call].takes}
