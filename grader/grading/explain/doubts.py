"""Sorting the steps of a failing call into those that are right and those that are in doubt."""

from collections.abc import Iterable
from typing import NamedTuple

from grader.key.landmarks import Landmarks
from grader.model.edits import Span
from grader.sandbox.traces import Role, Step
from grader.sandbox.wire import Traced

# Fewer round numbers than this could be the reference's by chance.
MIN_NUMBERS_TELLING = 3
CONDITIONS = ("branch", "exit")


class Stretch(NamedTuple):
    """The part of the code that a failing call leaves in doubt."""

    suspects: list[Span]
    likeliest: list[Span]
    """A few of the suspects, if some stand out."""
    lines_in_doubt: set[tuple[str, int | None, int]]
    """The file, cell and number of each line that could have a part in it."""
    variables_in_doubt: set[str]
    right_variables: list[str]
    """Those with right values, from which the suspects start."""
    stops_short: bool
    """Whether the wrong result is a value that the reference has on its way."""
    has_raised: bool

    def touches(self, spans: Iterable[Span]) -> bool:
        return any((span.file, span.cell, span.line) in self.lines_in_doubt for span in spans)


class Doubts:
    """`right` and `wrong` are the fingerprints of the results. Steps go by their places."""

    def __init__(
        self, traced: Traced, landmarks: Landmarks, right: set[int], wrong: set[int]
    ) -> None:
        self._lines, self._steps, self._landmarks = traced.lines, traced.steps, landmarks
        self._agreeing = {
            at
            for at, step in enumerate(self._steps)
            if step.fingerprint not in wrong and self._agrees(step)
        }
        right_results = self._last_to_hold(right - wrong)
        self._agreeing |= right_results
        self._has_raised = traced.has_raised
        self._ends = self._last_to_hold(wrong)
        self._are_ends_known = 0 < len(wrong) == len(self._ends)
        if self._has_raised:
            self._ends = {at for at, step in enumerate(self._steps) if step.raises}
        if not (self._are_ends_known or (self._has_raised and self._ends)):
            self._ends |= self._all_that_escapes() - right_results
        self._agreeing -= self._ends
        # A value can be right for one purpose, and still not be the one to return.
        holding_wrong = {at for at, step in enumerate(self._steps) if step.fingerprint in wrong}
        self._right = self._vouched_for(right_results) | self._agreeing
        self._right -= self._ends | holding_wrong
        self._doubtful = self._leading_to_the_ends()
        self._after_a_stray = self._building_on_strays()

    def _role(self, at: int) -> Role:
        return self._lines[self._steps[at].line].role

    def _agrees(self, step: Step) -> bool:
        if step.is_telling and step.fingerprint in self._landmarks.fingerprints:
            return True
        # A loop makes one at a time the numbers that the reference makes in one array.
        are_enough = step.is_telling or len(step.new_numbers) >= MIN_NUMBERS_TELLING
        if step.sets_entries or not (step.new_numbers and are_enough):
            return False
        return self._landmarks.numbers.issuperset(step.new_numbers)

    def _strays(self, step: Step) -> bool:
        """Whether it makes a number that the reference never has. A right style may do so too."""
        known = self._landmarks.numbers
        return bool(known) and not known.issuperset(step.new_numbers)

    def _last_to_hold(self, fingerprints: set[int]) -> set[int]:
        """The steps by which these values left the student's code."""
        last = {step.fingerprint: at for at, step in enumerate(self._steps) if step.escapes}
        return {last[each] for each in fingerprints if each in last}

    def _all_that_escapes(self) -> set[int]:
        """A scenario may have made its wrong result of any of these."""
        escaping = {at for at, step in enumerate(self._steps) if step.escapes}
        unproven = escaping - self._agreeing
        return unproven or {at for at in escaping if self._role(at) == "result"}

    def _vouched_for(self, right_results: set[int]) -> set[int]:
        """The steps behind a right value. Wrong numbers can give right labels and conditions."""
        found = {at for at in right_results if self._steps[at].is_telling}
        found |= {at for at in self._agreeing if self._steps[at].new_numbers}
        for at in reversed(range(len(self._steps))):
            if at in found and self._role(at) not in CONDITIONS:
                # That a round was right does not show that the loop should have gone on.
                found.update(need for need in self._steps[at].needs if self._role(need) != "exit")
        return found

    def _leading_to_the_ends(self) -> list[int]:
        found = set(self._ends)
        for at in reversed(range(len(self._steps))):
            if at in found:
                found.update(need for need in self._steps[at].needs if need not in self._right)
        return sorted(found)

    def _building_on_strays(self) -> set[int]:
        found: set[int] = set()
        tainted: set[int] = set()
        for at in self._doubtful:
            if not tainted.isdisjoint(self._steps[at].needs):
                found.add(at)
            if at in found or self._strays(self._steps[at]):
                tainted.add(at)
        return found

    def stretch(self, max_lines: int, *, is_misshapen: bool = False) -> Stretch:
        """`max_lines` is as many as are worth showing."""
        working = self._working()
        needed = {need for at in self._doubtful for need in self._steps[at].needs}
        last_right = sorted(needed & self._agreeing)
        suspects = self._spans([*working, *self._blind_spots(working, last_right, is_misshapen)])
        if len(suspects) > max_lines:
            suspects = self._spans(working)
        in_doubt = self._spans([*self._doubtful, *last_right])
        ends = [self._steps[at] for at in self._ends] if self._are_ends_known else []
        are_landmarks = [
            s.is_telling and s.fingerprint in self._landmarks.fingerprints for s in ends
        ]
        return Stretch(
            suspects=suspects,
            likeliest=self._likeliest(working, max_lines),
            lines_in_doubt={(span.file, span.cell, span.line) for span in in_doubt},
            variables_in_doubt=set(self._variables(self._doubtful)),
            right_variables=[] if is_misshapen else self._variables(last_right),
            stops_short=len(ends) == 1 and all(are_landmarks) and not is_misshapen,
            has_raised=self._has_raised,
        )

    def _working(self) -> list[int]:
        """The doubtful steps that could hold a slip."""
        once_right = {self._steps[at].line for at in self._right}
        working = []
        for at in self._doubtful:
            step = self._steps[at]
            # A line that was right on right values goes wrong later only by what it is given.
            is_excused = step.line in once_right and at in self._after_a_stray
            if step.raises or (self._lines[step.line].does_work and not is_excused):
                working.append(at)
        return working

    def _blind_spots(
        self, working: list[int], last_right: list[int], is_misshapen: bool
    ) -> list[int]:
        """Steps that can be at fault though their numbers are right."""
        found = []
        if not any(self._role(at) in ("statement", "result") for at in working):
            # Nothing is worked out wrongly, so it is a matter of when to stop and what to return.
            found += [at for at in self._doubtful if self._role(at) in ("loop", "result")]
        elif any(map(self._carries_a_value_round, working)):
            found += [at for at in self._doubtful if self._role(at) == "loop"]
        if is_misshapen or not working:
            found += [at for at in last_right if self._lines[self._steps[at].line].does_work]
        return found

    def _carries_a_value_round(self, at: int) -> bool:
        """The number and the order of a loop's rounds then matter."""
        step = self._steps[at]
        return not step.sets_entries and any(self._steps[n].line == step.line for n in step.needs)

    def _likeliest(self, working: list[int], max_lines: int) -> list[Span]:
        """Leave out sizes, then loops' ranges, and then the last of what builds on a stray."""
        raising = [at for at in working if self._steps[at].raises]
        unsized = {self._steps[at].line for at in working if not self._is_a_known_size(at)}
        no_sizes = [at for at in working if self._steps[at].line in unsized]
        if len(self._spans([*raising, *no_sizes])) <= max_lines:
            return self._spans([*raising, *no_sizes])
        no_loops = [at for at in no_sizes if self._role(at) != "loop"]
        early = [at for at in no_loops if at not in self._after_a_stray]
        if not early or len(self._spans([*raising, *early])) > max_lines:
            return []
        return self._spans([*raising, *early, *no_loops])[:max_lines]

    def _is_a_known_size(self, at: int) -> bool:
        step = self._steps[at]
        is_plain = not (step.new_numbers or step.is_telling or step.sets_entries)
        is_known = step.fingerprint in self._landmarks.fingerprints
        return self._role(at) == "statement" and is_plain and is_known

    def _spans(self, steps: Iterable[int]) -> list[Span]:
        """One for each line."""
        first: dict[object, Span] = {}
        for at in steps:
            span = self._lines[self._steps[at].line].span
            first.setdefault((span.file, span.cell, span.line), span)
        return list(first.values())

    def _variables(self, steps: Iterable[int]) -> list[str]:
        names = (self._lines[self._steps[at].line].variable for at in steps)
        return list(dict.fromkeys(name for name in names if name))
