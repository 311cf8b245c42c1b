"""What attribution has learned so far of each of a submission's functions."""

from typing import NamedTuple

from msgspec import Struct

from grader.grading.attribute.rulings import Pointer
from grader.grading.attribute.search import Search
from grader.grading.judge.tester import Tester
from grader.grading.judge.trial import Trial
from grader.model.key import AnswerKey, Model
from grader.model.rubric import Check
from grader.sandbox.patches import Patch


class Fix(NamedTuple):
    """Other functions put right, with which one that failed was seen to pass."""

    culprits: list[str]
    patch: Patch | None = None
    """None if a known mistake accounts for the failure, and no patched code was run."""
    learned_from: tuple[Check, ...] = ()
    """The checks on which its edits were found."""


class FunctionState(Struct):
    """One function, scenario or variable, as far as it has been judged."""

    passed: list[Trial] = []
    failed: list[Trial] = []
    """Its trials that cost more than a small share of a check, by a fault of its own."""
    charged_in: Check | None = None
    """The first exact check on which it lost points by a fault of its own."""
    cause: str | None = None
    """The id of the check on which its latest slip was first charged."""
    is_wrong: bool = False
    """Whether it has lost more than a small share of a check."""
    is_unwritten: bool = False
    is_placeholder: bool = False
    """Whether it returns the same number, whatever it is given."""
    runs: bool = True
    """Whether a call to it comes back, and leaves its worker alive."""
    order: list[int] | None = None
    """The place of each result, if it returns them in another order than the assignment's."""
    is_only_misordered: bool = False
    past_a_crash: list[Trial] = []
    """Its trials that fail only through a line that raises, and has no bearing on them."""
    fix: Fix | None = None
    searches: list[Search] = []
    """One for each of its failures that no earlier edit mended."""
    has_missed: bool = False
    """Whether a run of it has missed for a reason that no edit accounts for."""
    model: Model | None = None
    """The known mistakes, its own and others', that account for what it returns."""
    is_unexplained: bool = False
    """Whether it has returned numbers that no known mistake accounts for."""

    @property
    def is_blank(self) -> bool:
        """Whether it holds no work at all."""
        return self.is_unwritten or self.is_placeholder

    @property
    def is_mended(self) -> bool:
        """Whether an edit was found for each of its failures."""
        if self.has_missed or not self.searches:
            return False
        return all(search.mends for search in self.searches)


class States(dict[str, FunctionState]):
    """The state of each entry of the rubric's `functions`."""

    def __init__(self, key: AnswerKey) -> None:
        super().__init__({name: FunctionState() for name in key.rubric.functions})
        self._key = key

    def faulty_bases(self, tester: Tester, function: str) -> list[str]:
        """The other functions that were charged, and that the student's code for this one uses."""
        used = {*self._key.rubric.functions[function].uses, *tester.uses(function)} - {function}
        return [name for name, state in self.items() if state.charged_in and name in used]

    def pointer_to(self, functions: list[str]) -> Pointer:
        """The first loss of these charged functions, which go by names that the student knows."""
        names: list[str] = []
        for function in functions:
            names += self._known_as(function)
        first = self[functions[0]].charged_in
        assert first
        return Pointer(first, tuple(dict.fromkeys(names)))

    def _known_as(self, function: str) -> list[str]:
        """The student does not know a scenario by name, but does know what it uses."""
        entry, model = self._key.rubric.functions[function], self[function].model
        if entry.role != "scenario":
            return [function]
        replaced = []
        for made in model.made if model else ():
            name = self._key.mistakes[made.mistake].replaces
            if name != function:
                replaced.append(name)
        # Those with checks of their own were judged there.
        unjudged = [name for name in entry.uses if name not in self._key.rubric.functions]
        return replaced or [" or ".join(unjudged or entry.uses) or function]
