"""The answer key: everything about grading that does not depend on the student."""

from collections.abc import Mapping

from msgspec import Struct

from grader.numbers import Arguments, Numbers, Value, pack
from grader.plots import Line
from grader.rubric.model import Answer, Call, Rubric

Expected = list[list[Numbers]]
"""For each result that is compared, the values that count as right."""


class Case(Struct, frozen=True, array_like=True):
    arguments: Arguments
    """Empty for the data set, which the key holds once."""
    expected: Expected
    group: int = 0
    simple: bool = False
    """Whether a student can work it out by hand."""


class Dataset(Struct, frozen=True):
    arrays: dict[str, Numbers] = {}
    targets: dict[str, list[Numbers]] = {}
    """What `close` checks aim at, by the name of the reference's function that found it."""


class KnownMistake(Struct, frozen=True):
    id: str
    hint: str
    replaces: str
    fitted: bool = False
    general: bool = False
    probed: list[str] = []
    """The functions in which it is recognised by a probe, having no fixed results."""


class Fingerprint(Struct, frozen=True, array_like=True):
    """What the reference returns on one case with a mistake put in."""

    expected: Expected | None
    in_range: bool


class AnswerKey(Struct, kw_only=True):
    format: int = 1
    digest: str
    rubric: Rubric
    sources: list[bytes] = []
    """The paths of the files that went into it."""
    assignment: str = ""
    files: dict[str, bytes] = {}
    data: Dataset = Dataset()
    second_data: Dataset = Dataset()
    values: dict[str, Value] = {}
    """Arguments that a function of the reference computes from the data, by its name."""
    constants: dict[str, int | float] = {}
    """The reference's value of each number that a student chooses."""
    answers: dict[str, Answer] = {}
    cases: dict[str, list[Case]] = {}
    reach: dict[str, list[str]] = {}
    """For each graded function, the reference's functions that it is built from."""
    mistakes: list[KnownMistake] = []
    curves: dict[str, list[list[Line]]] = {}
    """The reference's lines in each panel of each plot."""
    reference: str | None = None
    """The reference's source. A student bundle has fingerprints in its place."""
    fingerprints: dict[str, bytes] = {}
    pending: list[str] = []
    """The checks that a student bundle leaves to the instructor."""

    def bases(self, function: str) -> list[str]:
        """The other graded functions that this one builds on, the most basic first."""
        names = [n for n in self.reach[function] if n in self.reach and n != function]
        return sorted(names, key=lambda name: len(self.reach[name]))

    def arguments(
        self, call: Call, constants: Mapping[str, Value], data: Dataset | None = None
    ) -> Arguments:
        """The arguments of a call on the data set."""
        given: Arguments = {**(data or self.data).arrays}
        named = {**self.values, **self.constants, **constants}
        for name, setting in call.settings.items():
            given[name] = named[setting] if isinstance(setting, str) else pack(setting)
        return {name: given[name] for name in self.rubric.functions[call.call].takes}
