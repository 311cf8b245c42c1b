"""Running a plan on the reference, to see whether it works on a group of cases."""

import copy
import math
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from grader.authoring.child import TimeUp, cost_so_far, time_limit
from grader.authoring.drafting.inputs import CannotDraft
from grader.authoring.drafting.plans import CallPlan, with_imports
from grader.authoring.rivals import in_float32
from grader.key.arguments import choose_arguments
from grader.key.fairness import NUDGE, SHIFT, moved, with_other_caps
from grader.languages.python.results import make_call
from grader.model.chance import without_entropy
from grader.model.key import MAX_NUMBERS_SMALL
from grader.model.rubric import Cases, Input
from grader.model.seeds import other_seeds
from grader.model.text import shorten
from grader.model.values.compare import Tolerance, same_form
from grader.model.values.symmetry import aligned
from grader.model.values.tree import Arguments, Array, Value, is_finite, leaves, opaque_part
from grader.sandbox.wire import Calls
from grader.source.scenarios import Student, load_scenarios

# Wide enough for float32, and for a small number added inside a logarithm.
WITHIN, RELATIVE = 1e-5, 1e-4
SAMPLES, MIN_SAMPLES, SAMPLING_SECONDS, CALL_TIMEOUT = 12, 6, 0.03, 0.4
MAX_RESULT = 1e12
REQUEST = Calls("", [], timeout=0, max_numbers=MAX_NUMBERS_SMALL)

Results = dict[str, Value]


class Quality(NamedTuple):
    """Whether the reference works on nearly all cases, and gives the same in float32."""

    works: bool
    is_precise: bool = False


class Prober:
    """Runs one plan on the reference, whose functions and variables are `names`."""

    def __init__(self, plan: CallPlan, names: dict[str, Any]) -> None:
        self.plan, self._names = plan, names
        self.compared = [name for name in plan.returns if name not in plan.private]
        """The results that right code must agree on."""
        self.random: list[str] = []
        """The results that are numbers, but differ from run to run."""
        self.tolerance = Tolerance(WITHIN, RELATIVE)
        self.stops_early = False
        """Whether an argument was found to be a tolerance."""
        self.call_seconds = 0.0
        """What one call took in the last group that worked."""
        self.problem = "its results are not finite"
        """What went wrong most recently, for a note to the author."""
        self._has_chosen_results = False
        self.compile()

    def compile(self) -> None:
        """Load the plan's scenario. Call this again after changing the plan."""
        self._scenario = load_scenarios(with_imports([self.plan.scenario("probe")]), "")["probe"]

    def results(
        self, given: Arguments, seed: int = 0, change: Callable[[Any], Any] = lambda same: same
    ) -> Results:
        """The results by name. Raises whatever the reference does, and TimeUp."""
        np.random.seed(seed)
        random.seed(seed)
        if torch := sys.modules.get("torch"):
            torch.default_generator.manual_seed(seed)
        plan, student = self.plan, Student(self._names.__getitem__)

        def call(values: dict[str, Any]) -> Any:
            return self._scenario(student, *[change(values[name]) for name in plan.takes])

        with time_limit(CALL_TIMEOUT), np.errstate(all="ignore", over="raise"), without_entropy():
            found = make_call(call, given, plan.returns, False, REQUEST, {}).results
        return dict(zip(plan.returns, found, strict=False))

    def of_plan(self, plan: CallPlan) -> "Prober":
        """One that compares alike, for a plan with the same results."""
        other = copy.copy(self)
        other.plan = plan
        other.compile()
        return other

    def agree(self, one: Results, other: Results) -> bool:
        """Whether the compared results are the same, within the tolerance."""
        return all(self.tolerance.accepts(one.get(n), other.get(n)) for n in self.compared)

    def allow(self, within: float) -> None:
        """Note that right code may stop this far from where the reference does."""
        self.stops_early = True
        self.tolerance = Tolerance(max(self.tolerance.within, within), RELATIVE)

    def leave_out(self, name: str, reason: str) -> None:
        """Compare a result no longer. Raises CannotDraft if it was the last."""
        self.compared.remove(name)
        if not (self.compared or self.random):
            raise CannotDraft(f"its result `{name}` {reason}")
        self.plan.remarks.append(f"leaves out the result `{name}`, which {reason}")

    def _choose_results(self, given: Arguments, results: Results) -> None:
        """Set aside those on which right code can differ."""
        others = []
        for seed in range(1, 9 if self.plan.is_random else 3):
            # Right code need not use its random numbers in the same order, even with the same seed.
            with other_seeds():
                others.append(self.results(given, seed))
        converges = any(slot.is_cap for slot in self.plan.slots)
        for name in list(self.compared):
            value = results.get(name)
            if value is None or opaque_part(value):
                self.leave_out(name, "is too large, or is not numbers or text")
            elif converges:  # Wherever it starts.
                if name != self.compared[0] and self._counts_steps(name, given, value):
                    self.leave_out(name, "depends on just when a loop stops")
            elif any(other.get(name) != value for other in others):
                if self.plan.is_invented and self.plan.may_stop_early:
                    # No example shows on which inputs it converges, or where it may start.
                    self.leave_out(name, "depends on where a random iteration starts")
                elif all(isinstance(leaf, Array) for leaf in leaves(value)):
                    self.compared.remove(name)
                    self.random.append(name)
                else:
                    self.leave_out(name, "is random, and not numbers")
        if not (self.compared or self.random):
            raise CannotDraft("it returns nothing")
        self._has_chosen_results = True

    def _counts_steps(self, name: str, given: Arguments, value: Value) -> bool:
        """Whether a result of an iteration is a count of its steps, or has an entry for each."""
        cap = next(slot.name for slot in self.plan.slots if slot.is_cap)
        if not same_form(value, self.results(given | {cap: 2}).get(name)):
            return True
        return has_only_whole_numbers(value) and largest(value) > 1

    def _converges(self, group: Cases, given: Arguments, results: Results) -> bool:
        """Whether the results stay, but for their signs, if the group's cap is changed."""
        for seed, arguments in enumerate(with_other_caps(given, group.cap or ""), 1):
            others: Results = {}
            with suppress(Exception):
                others = self.results(arguments, seed)
            for name in self.compared:
                if not self.tolerance.accepts(*aligned(others.get(name), results[name], "sign")):
                    return False
        return True

    def quality(self, groups: list[Cases]) -> Quality:
        """Try a few cases of the groups. Raises CannotDraft if no result can be compared."""
        if max(map(_numbers_in, groups)) > MAX_NUMBERS_SMALL:
            self.problem = "its examples are too large, and it does not work on smaller ones"
            return Quality(False)
        generator, began = random.Random(0), cost_so_far()
        failures, unconverged, is_precise = 0, 0, True
        for tried, group in enumerate(islice(cycle(groups), SAMPLES), 1):
            given = sample(group, generator)
            try:
                results = self._steady_results(group, given)
                unconverged += bool(results) and not self._converges(group, given, results or {})
            except TimeUp:
                self.problem = "it takes too long, or does not end"
                return Quality(False)
            if results and not self._has_usual_shapes(given, results):
                self.problem = "its results are not shaped as in the examples"
                return Quality(False)
            if results:
                is_precise = is_precise and self._agrees_in_float32(given, results)
            else:
                failures += 1
            if failures > 1 + tried // 8:
                return Quality(False)
            spent = cost_so_far() - began
            if tried >= MIN_SAMPLES and spent > SAMPLING_SECONDS:
                break
        if 2 * unconverged > tried:
            self.problem = "it does not converge"
            return Quality(False)
        self.call_seconds = spent / tried / 3  # Each case is run 3 times.
        return Quality(True, is_precise)

    def _has_usual_shapes(self, given: Arguments, results: Results) -> bool:
        for name, slot in self.plan.shaped_like.items():
            result, argument = results.get(name), given.get(slot.name)
            are_arrays = isinstance(result, Array) and isinstance(argument, Array)
            if are_arrays and getattr(result, "shape", ()) != getattr(argument, "shape", ()):
                return False
        return True

    def _steady_results(self, group: Cases, given: Arguments) -> Results | None:
        """The results, if they are moderate and neither a nudge nor the seed changes them."""
        try:
            results = self.results(given)
            if not self._has_chosen_results:
                self._choose_results(given, results)
            used = [*self.compared, *self.random]
            is_moderate = all(_is_moderate(results.get(name)) for name in used)
            nudged = moved(given, _ranges(group), NUDGE)
            # Chance may come in on some cases only. An iteration's start has its own test.
            seed = 0 if any(slot.is_cap for slot in self.plan.slots) else 1
            if is_moderate and self.agree(results, self.results(nudged, seed)):
                return results
        except CannotDraft:
            raise
        except (Exception, SystemExit) as error:
            self.problem = shorten(f"it raises {type(error).__name__}: {error}", 120)
        return None

    def _agrees_in_float32(self, given: Arguments, results: Results) -> bool:
        with suppress(Exception, TimeUp):
            return self.agree(self.results(given, change=in_float32), results)
        return False

    def samples(self, group: Cases, count: int) -> Iterator[tuple[Arguments, Results]]:
        """Those of `count` cases on which the reference works, with its results."""
        generator = random.Random(1)
        for _ in range(count):
            given, results = sample(group, generator), None
            with suppress(Exception, TimeUp):
                results = self.results(given)
            if results and all(is_finite(results.get(name)) for name in self.compared):
                yield given, results


def sample(group: Cases, generator: random.Random) -> Arguments:
    """One case as a key would draw it, but off the round numbers on which kinks and ties lie."""
    names = [name.partition(".")[0] for name in [*group.sizes, *group.inputs]]
    given = choose_arguments(group, list(dict.fromkeys(names)), generator.choice)
    return moved(given, _ranges(group), SHIFT)


def _ranges(group: Cases) -> dict[str, Input]:
    return {name: spec for name, spec in group.inputs.items() if spec.between and not spec.is_whole}


def _numbers_in(group: Cases) -> int:
    """How many numbers the largest case of the group holds."""
    return sum(
        math.prod(group.sizes[size][1] if isinstance(size, str) else size for size in spec.shape)
        for spec in group.inputs.values()
    )


def largest(value: Value) -> float:
    """The largest magnitude of any number in the value."""
    arrays = (leaf for leaf in leaves(value) if isinstance(leaf, Array))
    return max((max(map(abs, array.flat), default=0.0) for array in arrays), default=0.0)


def _is_moderate(value: Value) -> bool:
    usable = value is not None and not opaque_part(value) and is_finite(value)
    return usable and largest(value) < MAX_RESULT


def has_only_whole_numbers(value: Value) -> bool:
    arrays = [leaf for leaf in leaves(value) if isinstance(leaf, Array)]
    return all(array.entries != "complex" and not np.any(array.numpy() % 1) for array in arrays)
