"""Sorting the steps of a failing call into those that are right and those that are in doubt."""

from collections import Counter

from grader.key.landmarks import Landmarks
from grader.sandbox.traces import Role, Step
from grader.sandbox.wire import Traced

# Fewer round numbers than this could be the reference's by chance.
MIN_NUMBERS_TELLING = 3
CONDITIONS = ("branch", "exit")


class Doubts:
    """`right` and `wrong` are the fingerprints of the results. Steps go by their places.

    `doubtful` are the steps that lead to a wrong result, and `last_right` those on which they
    build and whose values the reference has too.
    """

    def __init__(
        self, traced: Traced, landmarks: Landmarks, right: set[int], wrong: set[int]
    ) -> None:
        self.lines, self.steps, self._landmarks = traced.lines, traced.steps, landmarks
        self.wrong = wrong
        self.used = {need for step in self.steps for need in step.needs}
        """The steps on which any later one builds."""
        self._runs = Counter(step.line for step in self.steps)
        self.agreeing = {
            at
            for at, step in enumerate(self.steps)
            if step.fingerprint not in wrong and self._agrees(step)
        }
        right_results = self._last_to_hold(right - wrong)
        self.agreeing |= right_results
        self.has_raised = traced.has_raised
        self._ends = self._last_to_hold(wrong)
        self._are_ends_known = 0 < len(wrong) == len(self._ends)
        if self.has_raised:
            self._ends = {at for at, step in enumerate(self.steps) if step.raises}
        if not (self._are_ends_known or (self.has_raised and self._ends)):
            self._ends |= self._all_that_escapes() - right_results
        self.agreeing -= self._ends
        # A value can be right for one purpose, and still not be the one to return.
        holding_wrong = {at for at, step in enumerate(self.steps) if step.fingerprint in wrong}
        self._right = self._vouched_for(right_results) | self.agreeing
        self._right -= self._ends | holding_wrong
        self.narrow_to(self._ends)

    def narrow_to(self, ends: set[int]) -> None:
        """Doubt only these steps, and those that lead to them."""
        found = set(ends)
        for at in reversed(range(len(self.steps))):
            if at in found:
                found.update(need for need in self.steps[at].needs if need not in self._right)
        self.doubtful = sorted(found)
        needed = {need for at in self.doubtful for need in self.steps[at].needs}
        self.last_right = sorted(needed & self.agreeing)

    def _role(self, at: int) -> Role:
        return self.lines[self.steps[at].line].role

    def _agrees(self, step: Step) -> bool:
        if step.is_telling and step.fingerprint in self._landmarks.fingerprints:
            return True
        # A loop makes one at a time the numbers that the reference makes in one array.
        are_enough = step.is_telling or len(step.new_numbers) >= MIN_NUMBERS_TELLING
        is_in_a_loop = self._runs[step.line] > 1
        if step.sets_entries or not (step.new_numbers and are_enough and is_in_a_loop):
            return False
        return self._landmarks.numbers.issuperset(step.new_numbers)

    def _strays(self, step: Step) -> bool:
        """Whether it makes a number that the reference never has. A right style may do so too."""
        known = self._landmarks.numbers
        return bool(known) and not known.issuperset(step.new_numbers)

    def _last_to_hold(self, fingerprints: set[int]) -> set[int]:
        """The steps by which these values left the student's code."""
        last = {step.fingerprint: at for at, step in enumerate(self.steps) if step.escapes}
        return {last[each] for each in fingerprints if each in last}

    def _all_that_escapes(self) -> set[int]:
        """A scenario may have made its wrong result of any of these."""
        escaping = {at for at, step in enumerate(self.steps) if step.escapes}
        # An array that a later step has read is judged by what came of that.
        read_arrays = {at for at in self.used if self.steps[at].sets_entries}
        unproven = escaping - self.agreeing - read_arrays
        return unproven or {at for at in escaping if self._role(at) == "result"}

    def _vouched_for(self, right_results: set[int]) -> set[int]:
        """The steps behind a right value. Wrong numbers can give right labels and conditions."""
        found = {at for at in right_results if self.steps[at].is_telling}
        found |= {at for at in self.agreeing - right_results if self.steps[at].new_numbers}
        for at in reversed(range(len(self.steps))):
            if at in found and not (self._role(at) in CONDITIONS or self.steps[at].is_whole):
                # That a round was right does not show that the loop should have gone on.
                found.update(need for need in self.steps[at].needs if self._role(need) != "exit")
        return found

    def first_strays(self) -> set[int]:
        """The doubtful steps that stray, and build on none that does."""
        found: set[int] = set()
        tainted: set[int] = set()
        for at in self.doubtful:
            if not tainted.isdisjoint(self.steps[at].needs):
                tainted.add(at)
            elif self._strays(self.steps[at]):
                tainted.add(at)
                found.add(at)
        return found

    def is_a_known_size(self, at: int) -> bool:
        """Whether it sets a whole number that the reference has too."""
        step = self.steps[at]
        is_plain = not (step.new_numbers or step.is_telling or step.sets_entries)
        is_known = step.fingerprint in self._landmarks.fingerprints
        return self._role(at) == "statement" and is_plain and is_known

    @property
    def has_lost_track(self) -> bool:
        """Whether no step is known to have given a wrong result, or returned one in doubt."""
        return not (self._are_ends_known or any(self._role(at) == "result" for at in self._ends))

    @property
    def stops_short(self) -> bool:
        """Whether the one wrong result is a value that the reference has on its way."""
        if not (self._are_ends_known and len(self._ends) == 1):
            return False
        end = self.steps[min(self._ends)]
        return end.is_telling and end.fingerprint in self._landmarks.fingerprints
