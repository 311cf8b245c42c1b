"""The conditions that a draft's checks are made of. Each is tried on the reference first."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from msgspec.structs import replace as with_fields

from grader.authoring.child import TimeUp, time_limit
from grader.authoring.drafting.cells import Test, last_value
from grader.authoring.drafting.fit import Fit, fit_plan, updated_arguments
from grader.authoring.drafting.gradients import gradients
from grader.authoring.drafting.inputs import CannotDraft
from grader.authoring.drafting.material import Material, listed
from grader.authoring.drafting.plans import (
    CallPlan,
    CallPlanner,
    example_sets,
    function_source,
    unused,
    with_imports,
)
from grader.authoring.drafting.probing import RELATIVE, WITHIN, Prober, has_only_whole_numbers
from grader.authoring.drafting.recording import RecordedCall
from grader.authoring.drafting.solution import SourceStatement
from grader.authoring.drafting.sources import Code, is_data, written
from grader.authoring.drafting.transcribing import SEEN, Transcript
from grader.authoring.drafting.wider import questions
from grader.authoring.drafting.writing import DraftRubric, YamlKeys
from grader.model.key import MAX_NUMBERS_ON_DATA, MAX_NUMBERS_SMALL
from grader.model.rubric import Cases
from grader.model.values.convert import as_result
from grader.model.values.tree import Array, Value, is_finite, leaves, opaque_part
from grader.source.scenarios import Student, load_scenarios

MAX_RAISES, TEST_TIMEOUT = 3, 1
RANDOM_CASES, FEW_RUNS, SLOW_RANDOM_SECONDS = 2, 50, 0.001
BY_HAND = "Write a scenario for it, with an `equal` or a `passes` check."
FULL_RANK = '''def {name}({matrices}):
    """Keep to matrices that are far from singular, as those of the examples are."""
    from numpy.linalg import cond

    return all(cond(matrix) < 1000 for matrix in [{matrices}])
'''
SHARE = '''def {name}(got):
    """The test gives its own points. More than all of them is an error."""
    share = round(float(got.points) / {points}, 9)
    return share if 0 <= share <= 1 else 0.0
'''


class Conditions:
    """Makes the conditions for a solution's functions, exceptions and assertions.

    It adds to the rubric what each one needs, and to the material's notes what the author should
    know. `load` runs the reference afresh, and gives its names.
    """

    def __init__(
        self,
        material: Material,
        calls: list[RecordedCall],
        rubric: DraftRubric,
        load: Callable[[], dict[str, Any]],
    ) -> None:
        self._material, self._calls, self._rubric, self._load = material, calls, rubric, load
        self._names, self._notes = load(), material.notes
        self._drawn: dict[tuple[str, bool], list[YamlKeys]] = {}
        self._fits: dict[str, tuple[Prober, Fit]] = {}
        self.questions: list[tuple[YamlKeys, list[YamlKeys]]] = []
        """Conditions on drawn cases, each with the unconfirmed ones that go beyond it."""

    def drawn(self, name: str, *, hidden: bool = False) -> list[YamlKeys]:
        """A function's conditions on drawn cases. Hidden examples are used only if none is open."""
        if hidden and (shown := self.drawn(name)):
            return shown
        if (name, hidden) in self._drawn:
            return self._drawn[name, hidden]
        conditions, reasons = list[YamlKeys](), list[str]()
        calls = [call for call in self._calls if call.name == name and not call.raised]
        for examples in example_sets([call for call in calls if hidden or not call.is_hidden]):
            try:
                plan = CallPlanner(name, examples, self._material.solution).plan
                prober = Prober(plan, self._names)
                conditions += self._comparing(prober, fit_plan(prober, self._load))
            except CannotDraft as reason:
                reasons.append(str(reason).rstrip("."))
        if reasons:
            some = "some of its examples" if conditions else "it"
            self._notes.append(
                f"`{name}`: no cases are drawn for {some}, as {reasons[0]}. {BY_HAND}"
            )
        self._drawn[name, hidden] = conditions
        return conditions

    def _scenario(self, wish: str, keys: YamlKeys, source: str) -> str:
        """Add a scenario whose source calls it `_`, and give its name."""
        rubric = self._rubric
        name = unused(re.sub(r"\W", "_", wish), {*rubric.functions, *self._names})
        rubric.functions[name] = keys
        rubric.scenarios[name] = source.replace("def _(", f"def {name}(", 1)
        return name

    def _entry(self, plan: CallPlan) -> str:
        """Add the function or the scenario that makes a plan's calls, and give its name."""
        name = plan.subject
        keys: YamlKeys = {"takes": plan.takes, "returns": plan.returns}
        own = keys | ({"in_place": True} if plan.in_place else {})
        if self._material.has_many_files:
            own["file"] = self._material.definitions[name].file.name
        if (
            plan.needs_scenario
            or plan.hidden
            or self._rubric.functions.setdefault(name, own) != own
        ):
            return self._scenario(f"use_{name}", keys, plan.scenario("_"))
        return name

    def _group(self, plan: CallPlan, group: Cases, ending: str = "") -> str:
        """Add a group of cases, and give its name."""
        matrices = []
        for slot in plan.slots:
            spec = group.inputs.get(slot.name)
            is_real = spec and spec.between and not spec.whole
            if is_real and slot.has_full_rank and not slot.structure and "." not in slot.name:
                matrices.append(slot.name)
        if matrices:  # Round numbers are often singular by chance.
            where = unused(f"full_rank_{'_'.join(matrices)}", self._names)
            names = ", ".join(matrices)
            self._material.add_to_reference(FULL_RANK.format(name=where, matrices=names))
            group = with_fields(group, where=where)
        name = unused(plan.subject + ending, self._rubric.cases)
        self._rubric.cases[name] = group
        return name

    def _comparing(self, prober: Prober, fit: Fit) -> list[YamlKeys]:
        plan, groups = fit.plan, fit.drawing.groups if fit.plan.takes else []
        name = self._entry(plan)
        remarks = list(plan.remarks)
        for slot in plan.slots:
            if slot.structure and slot not in plan.fixed:
                remarks.append(f"keeps `{slot.name}` {slot.structure.name}")
        if remarks:
            self._notes.append(f"`{plan.subject}`: its check {'; '.join(dict.fromkeys(remarks))}.")
        conditions = []
        if fit.compared or fit.up_to_sign:
            self._fits[name] = (prober, fit)
            conditions = _equal(name, [self._group(plan, each) for each in groups], fit)
            wider = []
            for question in questions(prober, fit.drawing) if groups else ():
                is_same = question.prober is prober
                call = name if is_same else self._entry(question.prober.plan)
                group = self._group(question.prober.plan, question.group, "_wider")
                asking = {"unconfirmed": True, "asks": question.asks}
                wider += [condition | asking for condition in _equal(call, [group], fit)]
            self.questions.append((conditions[0], wider))
        if prober.random:
            conditions += self._distributed(name, prober, groups[:1])
        return conditions

    def _distributed(self, name: str, prober: Prober, groups: list[Cases]) -> list[YamlKeys]:
        """The condition on random results. Each case is run many times, so there are few."""
        plan, is_slow = prober.plan, prober.call_seconds > SLOW_RANDOM_SECONDS
        few = [with_fields(group, count=1 if is_slow else RANDOM_CASES) for group in groups]
        calling = _calling(name, [self._group(plan, group, "_runs") for group in few])

        def on(results: list[str]) -> YamlKeys:
            keys: YamlKeys = {} if results == plan.returns else {"results": results}
            return calling | {"distributed": keys | ({"runs": FEW_RUNS} if is_slow else {})}

        # A loss beside the weights may rightly be that of the batch, or of all the data.
        required = updated_arguments(prober, groups[0]) if groups else []
        condition = on(required or prober.random)
        if required and required != prober.random:
            others = [result for result in prober.random if result not in required]
            asking = {"unconfirmed": True, "asks": f"in the random {listed(others)}"}
            self.questions.append((condition, [on(others) | asking]))
        return [condition]

    def add_gradients(self) -> None:
        """Wherever a result is the gradient of another, hold it to finite differences too."""
        for name, (prober, fit) in self._fits.items():
            conditions, left = self._drawn[fit.plan.subject, False], list(fit.compared)
            values = [
                (other, theirs, value)
                for other, (theirs, its_fit) in self._fits.items()
                if its_fit.plan.takes and set(its_fit.plan.takes) <= set(fit.plan.takes)
                for value in its_fit.compared
            ]
            for other, theirs, value in values:
                if left and (
                    found := gradients(prober, replace(fit, compared=left), theirs, value)
                ):
                    left = [result for result in left if result not in found]
                    keys: YamlKeys = {"function": other, "value": value, "by": list(found.values())}
                    keys |= {"results": list(found)} | _margins(fit.within)
                    cases = next(c["cases"] for c in conditions if c["call"] == name)
                    conditions.append({"call": name, "cases": cases, "gradient_of": keys})

    def raising(self, calls: list[RecordedCall]) -> list[YamlKeys]:
        """A `raises` condition for each call that an example expected to fail."""
        conditions = list[YamlKeys]()
        for call in calls:
            is_expected = call.raised and call.is_example and not call.statement.failure
            # That comes of deleting a function, to see whether another one calls it.
            if not is_expected or isinstance(call.raised, NameError):
                continue
            given = {name: value for name, value in call.arguments.items() if name in call.passed}
            texts = [v.expression if isinstance(v, Code) else written(v) for v in given.values()]
            if not all(texts) or len(conditions) == MAX_RAISES:
                continue
            raises = {"raises": type(call.raised).__name__}
            takes = self._rubric.functions.get(call.name, {}).get("takes")
            if takes == list(given) and all(type(v) in (int, float, str) for v in given.values()):
                conditions.append({"call": call.name, "with": given} | raises)
                continue
            in_order = list(call.arguments)[: len(given)] == list(given)
            parts = [str(t) if in_order else f"{n}={t}" for n, t in zip(given, texts, strict=True)]
            lines = [line for v in given.values() if isinstance(v, Code) for line in v.before]
            source = function_source("_", [], [*lines, f"student.{call.name}({', '.join(parts)})"])
            name = self._scenario(f"misuse_{call.name}", {"takes": []}, source)
            conditions.append({"call": name} | raises)
        return conditions

    def repeating(self, wish: str, assertions: list[SourceStatement]) -> list[YamlKeys]:
        """The conditions that repeat the solution's own assertions. `wish` names their scenario."""
        conditions = []
        for file in dict.fromkeys(each.file for each in assertions):
            own, steps = [s for s in assertions if s.file is file], self._material.steps[file]
            # The whole of an assertion may spell out the answer. A course's own tests may do that.
            for truths in (False, True) if own[0].test else (False,):
                transcript = self._material.transcriber.transcribe(steps, own, truths=truths)
                if transcript and (found := self._transcribed(wish, transcript)):
                    conditions += found
                    break
            else:
                problem = "cannot run apart from its file, or involves chance"
                self._notes.append(f"The test at {own[0].place} is left out: it {problem}.")
        return conditions

    def scoring(self, test: Test) -> YamlKeys | None:
        """The condition for a test cell that ends with the points earned, as nbgrader's may."""
        cell = [s for s in self._material.solution.statements if s.test is test]
        if not (test.may_score and test.points and last_value([s.node for s in cell])):
            return None
        # Any other number is only a result that the author left on show.
        value = cell[-1].value
        if isinstance(value, bool) or not isinstance(value, Real):
            return None
        if not math.isclose(value, test.points) or any(s.failure for s in cell):
            return None
        lines = self._material.transcriber.scoring(test, cell)
        if not lines or self._seen_by(source := function_source("_", [], lines)) is None:
            return None
        name = self._scenario(f"test_{test.id}", {"takes": [], "returns": ["points"]}, source)
        share = unused(f"share_of_{name}", self._names)
        self._material.add_to_reference(SHARE.format(name=share, points=test.points))
        return {"call": name, "passes": {"function": share}}

    def _transcribed(self, wish: str, transcript: Transcript) -> list[YamlKeys]:
        """A variable is compared only where a test does so: `rate > 0` leaves it free."""
        lines, conditions = list(transcript.lines), list[YamlKeys]()
        for name in transcript.uses:
            line = f"{SEEN}.append(student.{name})"
            if line in lines and (found := self._variable(name, transcript.tolerance)):
                lines = [other for other in lines if other != line]
                conditions += found
        if not any("student." in line for line in lines):
            return conditions
        if (seen := self._seen_by(source := function_source("_", [], lines))) is None:
            return []
        name = self._scenario(f"test_{wish}", {"takes": [], "returns": [SEEN]}, source)
        margins = _margins(max(WITHIN, transcript.tolerance), has_only_whole_numbers(seen))
        return [*conditions, {"call": name, "equal": margins}]

    def _seen_by(self, source: str) -> Value:
        """What a scenario gives on the reference, if that can be compared and never changes."""
        seen, student = list[Value](), Student(self._names.__getitem__)
        with suppress(Exception, SystemExit, TimeUp), np.errstate(all="ignore"):
            scenario = load_scenarios(with_imports([source]), "")["_"]
            for seed in range(3):
                np.random.seed(seed)
                with time_limit(TEST_TIMEOUT):
                    seen.append(as_result(scenario(student), MAX_NUMBERS_SMALL))
            if len(set(seen)) == 1 and is_finite(seen[0]) and not opaque_part(seen[0]):
                return seen[0]
        return None

    def _variable(self, name: str, tolerance: float) -> list[YamlKeys]:
        ours, again = (
            as_result(n.get(name), MAX_NUMBERS_ON_DATA) for n in (self._names, self._load())
        )
        if not is_data(self._names.get(name)) or opaque_part(ours):
            return []
        if ours != again:
            self._notes.append(f"`{name}` differs from run to run. Seed it, or write a `passes`.")
            return []
        arrays = (leaf for leaf in leaves(ours) if isinstance(leaf, Array))
        largest = max((abs(x) for array in arrays for x in array.flat if x == x), default=0)
        # A step size of 1e-7 must not be met by 0. Anything far smaller is a rounded 0.
        within = float(f"{largest / 100:.1g}") if 1e-12 < largest < 100 * WITHIN else WITHIN
        return [
            {
                "variable": name,
                "equal": _margins(max(within, tolerance), has_only_whole_numbers(ours)),
            }
        ]


def _calling(name: str, groups: list[str]) -> YamlKeys:
    return {"call": name, "cases": groups} if groups else {"call": name}


def _equal(name: str, groups: list[str], fit: Fit) -> list[YamlKeys]:
    """One condition for the results that are compared as they are, and one for free signs."""
    margins, conditions = _margins(fit.within, fit.is_whole), []
    for results, keys in ((fit.compared, margins), (fit.up_to_sign, margins | {"up_to": "sign"})):
        if results:
            named = {} if results == fit.plan.returns else {"results": results}
            conditions.append(_calling(name, groups) | {"equal": named | keys})
    return conditions


def _margins(within: float, is_whole: bool = False) -> YamlKeys:
    """A count must not be off by one, however large it is."""
    return ({} if within == WITHIN else {"within": within}) | (
        {} if is_whole else {"relative": RELATIVE}
    )
