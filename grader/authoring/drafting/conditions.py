"""The conditions that a draft's checks are made of. Each is tried on the reference first."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from msgspec.structs import replace as with_fields

from grader.authoring.child import TimeUp, cost_so_far, time_limit
from grader.authoring.drafting.cells import Test, last_value
from grader.authoring.drafting.fit import Fit, fit_plan, updated_arguments
from grader.authoring.drafting.freedoms import freedom_of, viewed
from grader.authoring.drafting.gradients import gradients
from grader.authoring.drafting.inputs import CannotDraft, keep_masks
from grader.authoring.drafting.material import Material, listed
from grader.authoring.drafting.other_draws import with_other_draws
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
from grader.authoring.drafting.wider import Question, questions
from grader.authoring.drafting.writing import DraftRubric, YamlKeys
from grader.model.key import MAX_NUMBERS_ON_DATA, MAX_NUMBERS_SMALL
from grader.model.rubric import Cases
from grader.model.values.convert import as_result
from grader.model.values.tree import Array, Value, is_finite, leaves, opaque_part
from grader.source.scenarios import Student, load_scenarios

MAX_RAISES, TEST_TIMEOUT = 3, 1
LUCK_RUNS, LUCK_SECONDS = 300, 0.5
RANDOM_CASES, FEW_RUNS, SLOW_RANDOM_SECONDS = 2, 50, 0.001
FULL_RANK = '''def {name}({matrices}):
    """Keep to matrices that are far from singular, as those of the examples are."""
    from numpy.linalg import cond

    # Columns in different units do no harm.
    return all(cond(each / (abs(each).max(axis=0) + 1e-300)) < 1000 for each in [{matrices}])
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

    advice = "Write a scenario for it, with an `equal` or a `passes` check."
    has_scenarios = True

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
                prober = Prober(self._plan(name, examples), self._names)
                conditions += self._comparing(prober, fit_plan(prober, self._load))
            except CannotDraft as reason:
                reasons.append(str(reason).rstrip("."))
        if reasons:
            some = "some of its examples" if conditions else "it"
            self._notes.append(
                f"`{name}`: no cases are drawn for {some}, as {reasons[0]}. {self.advice}"
            )
        self._drawn[name, hidden] = conditions
        return conditions

    def _plan(self, name: str, examples: list[list[RecordedCall]]) -> CallPlan:
        plan = CallPlanner(name, examples, self._material.solution).plan
        keep_masks(plan.slots)
        return plan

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
            self._add_full_rank(where, ", ".join(matrices))
            group = with_fields(group, where=where)
        name = unused(plan.subject + ending, self._rubric.cases)
        self._rubric.cases[name] = group
        return name

    def _add_full_rank(self, name: str, matrices: str) -> None:
        self._material.add_to_reference(FULL_RANK.format(name=name, matrices=matrices))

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
            conditions = self._equal_where_settled(name, prober, fit)
        if prober.random:
            conditions += self._distributed(name, prober, groups[:1])
        return conditions

    def _equal_where_settled(self, name: str, prober: Prober, fit: Fit) -> list[YamlKeys]:
        """The conditions on what the evidence settles. The rest is added to the questions."""
        plan = fit.plan
        groups = [self._group(plan, group) for group in fit.drawing.groups if plan.takes]
        freedom, asked = freedom_of(prober, fit), list[YamlKeys]()
        if freedom and (freedom.up_to or self.has_scenarios):
            # What chance or a library chooses cannot be asked for at all.
            own = [each for each in freedom.results if each in fit.compared]
            if own and not plan.is_random:
                exact = replace(fit, compared=own, up_to_sign=[])
                asking = {"unconfirmed": True, "asks": freedom.asks}
                asked += [condition | asking for condition in _equal(name, groups, exact)]
            if freedom.up_to:
                fit = replace(fit, up_to=dict.fromkeys(freedom.results, freedom.up_to))
            else:
                fit = viewed(plan, fit, freedom)
                prober, name = prober.of_plan(fit.plan), self._entry(fit.plan)
                prober.compared = [*fit.compared, *fit.up_to_sign]
        self._fits[name] = (prober, fit)
        conditions = _equal(name, groups, fit)
        for question in self._wider(prober, fit) if groups else ():
            call = name if question.prober is prober else self._entry(question.prober.plan)
            group = self._group(question.prober.plan, question.group, "_wider")
            asking = {"unconfirmed": True, "asks": question.asks}
            asked += [condition | asking for condition in _equal(call, [group], fit)]
        self.questions.append((conditions[0], asked))
        return conditions

    def _wider(self, prober: Prober, fit: Fit) -> list[Question]:
        return questions(prober, fit.drawing)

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
                if transcript and self._needs_hidden_seed(transcript):
                    self._notes.append(
                        f"The test at {own[0].place} is left out: its value follows from a seed "
                        "that students do not get."
                    )
                    break
                if transcript and (found := self._transcribed(wish, transcript)):
                    conditions += found
                    break
            else:
                problem = "cannot run apart from its file, or involves chance"
                self._notes.append(f"The test at {own[0].place} is left out: it {problem}.")
        return conditions

    def _needs_hidden_seed(self, transcript: Transcript) -> bool:
        values = [n for n in transcript.uses if f"{SEEN}.append(student.{n})" in transcript.lines]
        return any(map(self._material.follows_a_hidden_seed, values))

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
            # Right code may fail such a test only now and then, so it takes many runs to tell.
            until = cost_so_far() + LUCK_SECONDS
            for seed in range(LUCK_RUNS if self._draws_in(source) else 0):
                with time_limit(3 * TEST_TIMEOUT), with_other_draws(self._material.files, seed):
                    got = scenario(student)
                seen.append(as_result(got, MAX_NUMBERS_SMALL))
                if seen[-1] != seen[0] or cost_so_far() > until:
                    break
            if len(set(seen)) == 1 and is_finite(seen[0]) and not opaque_part(seen[0]):
                return seen[0]
        return None

    def _draws_in(self, source: str) -> bool:
        """Whether a scenario uses a function or a class that was seen to draw random numbers."""
        used = set(re.findall(r"\bstudent\.(\w+)", source))
        calls = (call for call in self._calls if call.name in used)
        return any(step.is_random for call in calls for step in (call, *call.methods))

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
    """One condition for the results that are compared as they are, and one for each freedom."""
    by_freedom: dict[str | None, list[str]] = defaultdict(list)
    for result in fit.compared:
        by_freedom[fit.up_to.get(result)].append(result)
    for result in fit.up_to_sign:
        by_freedom["sign"].append(result)
    conditions = []
    for up_to, results in by_freedom.items():
        keys: YamlKeys = {} if results == fit.plan.returns else {"results": results}
        keys |= _margins(fit.within, fit.is_absolute) | ({"up_to": up_to} if up_to else {})
        conditions.append(_calling(name, groups) | {"equal": keys})
    return conditions


def _margins(within: float, is_absolute: bool = False) -> YamlKeys:
    """A count must not be off by one, however large it is."""
    return ({} if within == WITHIN else {"within": within}) | (
        {} if is_absolute else {"relative": RELATIVE}
    )
