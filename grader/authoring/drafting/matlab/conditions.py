"""A Matlab draft's conditions. Where Python's have a scenario, these have fixed arguments."""

from collections.abc import Iterator
from contextlib import suppress
from random import Random
from typing import Any

import numpy as np
from msgspec.structs import replace

from grader.authoring.child import TimeUp
from grader.authoring.drafting.conditions import Conditions
from grader.authoring.drafting.fit import Fit
from grader.authoring.drafting.inputs import CannotDraft
from grader.authoring.drafting.matlab.calling import OutOfTime, laid_out
from grader.authoring.drafting.matlab.intervals import INSIDE, keep_intervals
from grader.authoring.drafting.matlab.material import MatlabMaterial
from grader.authoring.drafting.plans import CallPlan
from grader.authoring.drafting.probing import WITHIN, Prober, has_only_whole_numbers, largest
from grader.authoring.drafting.recording import RecordedCall
from grader.authoring.drafting.wider import Question
from grader.authoring.drafting.writing import YamlKeys
from grader.key.arguments import choose_arguments
from grader.model.rubric import Cases
from grader.model.values.tree import is_finite, size_of

VALUES_PER_GROUP, MAX_TRIES = 3, 20
# The search for cases makes hundreds of calls, and each may train a model.
SECONDS_PER_FUNCTION = 30
# Each case of a slower function is paid for again for every student, so it gets only the smallest.
SLOW_CALL_SECONDS, GROUPS_IF_SLOW = 0.05, 2
# A loop that stops by these has a tolerance, and a result below the limit is what it had left.
MEASURES_OF_ERROR, MAX_ERROR_LEFT, SAMPLES = {"abs", "norm", "eps"}, 1e-3, 6
FULL_RANK = """function ok = {name}({matrices})
% Keep to matrices that are far from singular, as those of the examples are.
ok = all(cellfun(@cond, {{{matrices}}}) < 1000);
end
"""


class MatlabConditions(Conditions):
    """An argument that cannot be drawn as it is, such as a sorted one, goes under `with`."""

    _material: MatlabMaterial
    advice = "Write a check for it, with fixed arguments under `with`."
    has_scenarios = False

    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self._load = self._material.with_other_signs  # It is only used to try those.
        self._plans: dict[str, CallPlan] = {}
        """The plan behind each group of cases."""

    def drawn(self, name: str, *, hidden: bool = False) -> list[YamlKeys]:
        notes = len(self._notes)
        try:
            with self._material.caller.allowing(SECONDS_PER_FUNCTION):
                return super().drawn(name, hidden=hidden)
        except OutOfTime:  # A search that was cut short may have missed what right code can vary.
            self._fits.pop(name, None)
            self._drawn[name, hidden] = []
            self._notes[notes:] = [
                f"`{name}`: no cases are drawn for it, as the search for them took more than "
                f"{SECONDS_PER_FUNCTION} s. {self.advice}"
            ]
            return []

    def _plan(self, name: str, examples: list[list[RecordedCall]]) -> CallPlan:
        plan, takes_code = super()._plan(name, examples), bool(examples[0][-1].functions)
        keep_intervals(plan, self._material.assigned[name], takes_code=takes_code)
        return plan

    def _entry(self, plan: CallPlan) -> str:
        takes = self._material.interfaces[plan.subject].takes
        self._rubric.functions[plan.subject] = {"takes": takes, "returns": plan.returns}
        return plan.subject

    def _add_full_rank(self, name: str, matrices: str) -> None:
        source = FULL_RANK.format(name=name, matrices=matrices)
        self._material.files[f"{self._material.reference}/{name}.m"] = source.encode()

    def _group(self, plan: CallPlan, group: Cases, ending: str = "") -> str:
        name = super()._group(plan, group, ending)
        self._plans[name] = plan
        return name

    def _comparing(self, prober: Prober, fit: Fit) -> list[YamlKeys]:
        plan = fit.plan
        self._allow_own_tolerance(prober, fit)
        if prober.call_seconds > SLOW_CALL_SECONDS:
            del fit.drawing.groups[GROUPS_IF_SLOW:]
            plan.remarks.append("has only a few small cases, since each call is slow")
        for name in list(fit.up_to_sign):
            if any(f"transpose({name})" in line for line in plan.lines):
                fit.up_to_sign.remove(name)
                plan.remarks.append(f"leaves out the result `{name}`, whose rows have free signs")
        if not (fit.compared or fit.up_to_sign or prober.random):
            raise CannotDraft("its results depend on the signs that eig, svd or qr choose")
        conditions = super()._comparing(prober, fit)
        for condition in conditions:
            if "cases" not in condition:
                condition |= next(self._fixed(plan, Cases(), Random(0)), {})
        return conditions

    def _wider(self, prober: Prober, fit: Fit) -> list[Question]:
        if prober.call_seconds > SLOW_CALL_SECONDS:
            return []
        found = super()._wider(prober, fit)
        for slot in fit.plan.slots:
            if slot in fit.plan.fixed or (slot.structure and slot.structure.name == INSIDE):
                found = [question for question in found if f"`{slot.name}`" not in question.asks]
        return found

    def _allow_own_tolerance(self, prober: Prober, fit: Fit) -> None:
        """A tolerance that no example passes is set in the code, where it cannot be varied.

        So the count of steps, and the error that is left, are known by their values.
        """
        function = self._material.assigned[fit.plan.subject]
        has_own = fit.plan.may_stop_early and not function.names.isdisjoint(MEASURES_OF_ERROR)
        if prober.stops_early or not has_own or len(fit.compared) < 2:
            return
        tried = [results for _, results in prober.samples(fit.drawing.groups[-1], SAMPLES)]
        first, *others = fit.compared
        if all(has_only_whole_numbers(results[first]) for results in tried):
            return
        for name in others:
            values = [results[name] for results in tried]
            are_numbers = all(size_of(value) == 1 for value in values)
            is_count = all(map(has_only_whole_numbers, values))
            if are_numbers and (is_count or max(map(largest, values)) < MAX_ERROR_LEFT):
                prober.leave_out(name, "depends on just when a loop stops")
                fit.compared.remove(name)
                fit.within = WITHIN

    def of_variable(self, name: str) -> list[YamlKeys]:
        """The condition on a script's value, if it can be compared."""
        return [] if self._names[name] is None else self._variable(name, 0)

    def without_scenarios(self, conditions: list[YamlKeys]) -> list[YamlKeys]:
        """The conditions, with fixed arguments for all that their plans do not simply draw."""
        found = []
        for condition in conditions:
            if condition.get("call") in self._rubric.scenarios:
                continue
            names = condition.get("cases")
            if not names or not self._undrawn(self._plans[names[0]]):
                found.append(condition)
                continue
            for name in names:
                found += self._spelled_out(condition, name)
        return found

    def _spelled_out(self, condition: YamlKeys, group: str) -> list[YamlKeys]:
        found: list[YamlKeys] = []
        count = VALUES_PER_GROUP if "equal" in condition and "asks" not in condition else 1
        for fixed in self._fixed(self._plans[group], self._rubric.cases[group], Random(group)):
            keys = {"call": condition["call"], "cases": [group]} | fixed
            keys |= {key: value for key, value in condition.items() if key not in keys}
            if keys not in found:
                found.append(keys)
            if len(found) == count:
                break
        return found

    def _undrawn(self, plan: CallPlan) -> list[str]:
        shaped = {slot.name for slot in plan.slots if slot.structure or slot.forms}
        shaped |= {slot.mask for slot in plan.slots if slot.structure}
        takes = self._material.interfaces[plan.subject].takes
        return [name for name in takes if name in shaped or name not in plan.takes]

    def _fixed(self, plan: CallPlan, group: Cases, generator: Random) -> Iterator[YamlKeys]:
        """What the plan's scenario passes for those arguments, in cases on which it works."""
        interface, undrawn = self._material.interfaces[plan.subject], self._undrawn(plan)
        passed: dict[str, Any] = {}

        def noting(*values: Any) -> Any:
            passed.update(zip(interface.takes, values, strict=True))
            return self._names[plan.subject](*values)

        prober = Prober(plan, {plan.subject: noting})
        for _ in range(MAX_TRIES if undrawn else 0):
            works = False
            with suppress(Exception, TimeUp):
                results = prober.results(choose_arguments(group, plan.takes, generator.choice))
                works = all(map(is_finite, results.values()))
            if works:
                values = {name: laid_out(name, passed[name], interface.rows) for name in undrawn}
                yield {"with": _in_yaml(values)}
            if not any(slot.structure or slot.forms for slot in plan.slots) and works:
                return

    def lay_out_rows(self) -> None:
        """Draw a row where the examples have one. Python code may have it flat."""
        for name, plan in self._plans.items():
            group, rows = self._rubric.cases[name], self._material.interfaces[plan.subject].rows
            inputs = dict(group.inputs)
            for taken, spec in group.inputs.items():
                if taken in rows and len(spec.shape) == 1:
                    inputs[taken] = replace(spec, shape=[1, *spec.shape], layouts=["flat", "row"])
            self._rubric.cases[name] = replace(group, inputs=inputs)


def _in_yaml(value: Any) -> Any:
    if isinstance(value, (np.ndarray, np.generic)):
        return _in_yaml(value.tolist())
    if isinstance(value, dict):
        return {key: _in_yaml(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_in_yaml, value))
    return float(f"{value:.14g}") if isinstance(value, float) else value
