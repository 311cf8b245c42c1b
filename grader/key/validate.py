"""Checks that a rubric's parts fit each other and its reference."""

import inspect
from collections.abc import Collection, Iterable
from math import prod
from typing import NoReturn

from grader.checks.rules import rule_for
from grader.key.reference import Reference
from grader.model.files import is_inside
from grader.model.kinds import CallKind, WrittenKind
from grader.model.rubric import (
    DATA,
    KINDS,
    Call,
    Cases,
    Check,
    Condition,
    Function,
    Input,
    PlotPlan,
    Rubric,
)
from grader.model.text import suggest
from grader.rubric.document import RubricFile

MAX_NUMBERS_IN_A_CASE = 20_000


class Validator:
    """Raises GradeError at a rubric's first fault, with its line.

    Each kind of check tests its own keys in `Rule.validate`, with the public methods here.
    """

    def __init__(self, rubric: Rubric, document: RubricFile, reference: Reference) -> None:
        self.rubric, self.reference = rubric, reference
        self._document = document
        self._names = reference.names()

    def run(self) -> None:
        rubric = self.rubric
        for name, entry in rubric.functions.items():
            self._entry(f"functions.{name}", name, entry)
        for name in rubric.constants:
            self.constant(f"constants.{name}", name)
        self._ranges("", Cases(sizes=rubric.sizes, inputs=rubric.inputs))
        for name, group in rubric.cases.items():
            self._ranges(f"cases.{name}.", group)
            self.function(f"cases.{name}.where", group.where)
            spec = (rubric.inputs | group.inputs).get(group.cap or "")
            if group.cap and not (spec and spec.whole and not spec.shape):
                self.fail(f"cases.{name}.cap", "name an input that is one `whole` number.")
        self.function("second_data", rubric.second_data)
        for index, check in enumerate(rubric.checks):
            self._check(f"checks[{index}]", check)
        for index, advice in enumerate(rubric.advice):
            self._call(f"advice[{index}]", advice, [])
        for index, plot in enumerate(rubric.plots):
            self._plot(f"plots[{index}]", plot)

    def fail(self, place: str, problem: str) -> NoReturn:
        self._document.fail(place, problem)

    def known(self, place: str, names: Iterable[str], valid: Collection[str], what: str) -> None:
        """Fail unless each name is in `valid`. `what` completes "`name` is not ..."."""
        for name in names:
            if name not in valid:
                self.fail(place, f"`{name}` is not {what}. {suggest(name, map(str, valid))}")

    def function(self, place: str, name: str | None) -> None:
        """Fail if the name is given, and is not that of a function of the reference."""
        if name and not callable(self._names.get(name)):
            functions = [n for n, value in self._names.items() if inspect.isfunction(value)]
            self.known(place, [name], functions, "a function of the reference")

    def constant(self, place: str, name: str) -> None:
        """Fail unless the reference defines a number of this name."""
        numbers = [n for n, value in self._names.items() if isinstance(value, (int, float))]
        self.known(place, [name], numbers, "a number that the reference defines")

    def _entry(self, place: str, name: str, entry: Function) -> None:
        for names in ([name, *entry.aliases], entry.takes, entry.returns):
            for word in names:
                if not word.isidentifier() or names.count(word) > 1:
                    self.fail(place, f"`{word}` is repeated, or is not a name in Python.")
        if entry.role == "variable":
            return
        if entry.file is not None and not is_inside(entry.file):
            self.fail(f"{place}.file", "give a path inside the hand-in, such as pkg/layers.py.")
        if entry.in_place and not set(entry.returns) & set(entry.takes):
            self.fail(f"{place}.in_place", "list the arguments that change under `returns` too.")
        if entry.role == "scenario":
            if entry.aliases:
                self.fail(f"{place}.aliases", "a scenario has no aliases.")
            function, takes, owner = self.reference.scenarios[name], ["", *entry.takes], "scenario"
        else:
            self.function(place, name)
            function, takes, owner = self._names[name], entry.takes, "reference's"
        try:
            inspect.signature(function).bind(*takes)
        except TypeError as error:
            first = " It takes the student first." if entry.role == "scenario" else ""
            self.fail(f"{place}.takes", f"the {owner} `{name}` does not fit: {error}.{first}")

    def _ranges(self, prefix: str, group: Cases) -> None:
        for name, (low, high) in group.sizes.items():
            if low > high:
                self.fail(f"{prefix}sizes.{name}", "give the smaller size first.")
        for name, spec in group.inputs.items():
            self._input(f"{prefix}inputs.{name}", spec)

    def _input(self, place: str, spec: Input) -> None:
        if (spec.between and spec.one_of) or not (spec.between or spec.one_of or spec.below):
            self.fail(place, "give either `between`, `one_of` or `below`.")
        if spec.between and spec.between[0] >= spec.between[1]:
            self.fail(f"{place}.between", "give the smaller number first.")
        bounds = spec.between or spec.one_of or ()
        if spec.is_whole and not all(isinstance(x, (int, float)) and x % 1 == 0 for x in bounds):
            self.fail(f"{place}.whole", "`whole` and `below` go only with whole numbers.")
        if spec.first_column is not None and len(spec.shape) != 2:
            self.fail(f"{place}.first_column", "only a matrix has a first column.")
        if spec.layouts and len([size for size in spec.shape if size != 1]) != 1:
            self.fail(f"{place}.layouts", "only a vector can be flat, a column or a row.")

    def _check(self, place: str, check: Check) -> None:
        if self.rubric.check(check.id) is not check:
            self.fail(f"{place}.id", f"the id `{check.id}` is repeated.")
        if check.unless_lost:
            self.fail(f"{place}.unless_lost", "only a condition under `also` can be waived.")
        if check.unconfirmed or check.asks:
            key = "unconfirmed" if check.unconfirmed else "asks"
            self.fail(f"{place}.{key}", "only a condition under `also` can be unconfirmed.")
        if check.questions and not check.call:
            self.fail(f"{place}.also", "only a check that calls something can ask a question.")
        if all(condition.edge for condition in check.conditions.values()):
            self.fail(f"{place}.edge", "a check needs one condition that is not an edge.")
        if check.partial and not check.call:
            self.fail(f"{place}.partial", "only a check that calls something can be partly right.")
        self._condition(place, check)
        for index, condition in enumerate(check.also):
            if not condition.call:
                self.fail(f"{place}.also[{index}]", "a further condition needs a `call`.")
            self._condition(f"{place}.also[{index}]", condition)
        if backing := check.backed_by:
            place = f"{place}.backed_by"
            same = [other for other in self.rubric.checks if other.call == check.call]
            exact = [other.id for other in same if not other.is_outcome]
            self.known(place, [backing.steps], exact, f"an exact check of `{check.call}`")
            close = [other.id for other in same if other.close]
            self.known(place, [backing.or_second_data], close, f"a `close` check of `{check.call}`")
            if not self.rubric.second_data:
                self.fail(place, "this needs the rubric's `second_data`.")

    def _condition(self, place: str, condition: Condition) -> None:
        keys = condition.kind
        if keys is None or len(condition.kinds) > 1:
            self.fail(place, f"give exactly one of: {', '.join(KINDS)}.")
        [kind] = condition.kinds
        if isinstance(keys, WrittenKind) and condition.call:
            self.fail(f"{place}.call", f"`{kind}` calls no function.")
        if isinstance(keys, CallKind):
            self._calling(place, condition)
            self._results(f"{place}.{kind}", condition)
        if condition.edge and not condition.has_cases:
            self.fail(f"{place}.edge", f"`{kind}` has no cases that could be edge cases.")
        rule_for(condition).validate(self, f"{place}.{kind}", condition)
        checks = [check.id for check in self.rubric.checks]
        self.known(f"{place}.unless_lost", condition.unless_lost, checks, "a check")
        if retry := condition.retry:
            if not condition.close:
                self.fail(f"{place}.retry", "only a `close` check can be tried again.")
            labels = [retry.permute_within] if retry.permute_within else []
            self.known(f"{place}.retry", labels, self._open_data, "an entry of `data`")

    @property
    def _open_data(self) -> list[str]:
        return [name for name in self.rubric.data if name not in self.rubric.private_data]

    def _calling(self, place: str, condition: Condition) -> None:
        rubric = self.rubric
        if not condition.call:
            self.fail(place, "say which function to `call`, or which `variable` to look at.")
        if condition.variable:
            values = [name for name in self._names if not name.startswith("__")]
            self.known(f"{place}.variable", [condition.variable], values, "set by the reference")
        self.known(f"{place}.cases", condition.cases, [*rubric.cases, DATA], "a group of cases")
        if condition.cases != [DATA] and (
            DATA in condition.cases or (condition.cases and condition.is_outcome)
        ):
            self.fail(f"{place}.cases", "a check runs on the data set or on drawn cases, not both.")
        if condition.on_data:
            self._call_on_data(place, condition, constants=condition.is_outcome)
            return
        for group in rubric.groups(condition):
            drawn = [name.partition(".")[0] for name in group.inputs]
            self._call(place, condition, [*drawn, *group.sizes])
            self._shapes(place, group, group.inputs_for(rubric.drawn(condition)))

    def _results(self, place: str, condition: Condition) -> None:
        returns = self.rubric.functions[condition.call].returns
        if not returns and not condition.raises:
            self.fail(f"functions.{condition.call}", "say what it `returns`.")
        names = [path.partition(".")[0] for path in self.rubric.compared(condition)]
        self.known(place, names, returns, f"a result of `{condition.call}`")

    def _call(self, place: str, call: Call, supplied: Collection[str]) -> None:
        self.known(f"{place}.call", [call.call], self.rubric.functions, "an entry of `functions`")
        takes = self.rubric.functions[call.call].takes
        self.known(f"{place}.with", call.settings, takes, f"an argument of `{call.call}`")
        for name in takes:
            if name in call.settings or name in supplied:
                continue
            if name in self.rubric.private_data:
                self.fail(place, f"`{name}` is private, so only a `passes` function can take it.")
            self.fail(place, f"nothing gives `{name}`: add it to `with`, `inputs` or `data`.")

    def _call_on_data(self, place: str, call: Call, *, constants: bool) -> None:
        self._call(place, call, self._open_data)
        for name, value in call.settings.items():
            named = self._names.get(value) if isinstance(value, str) else None
            if isinstance(named, (int, float)) and not constants:
                self.fail(f"{place}.with.{name}", "only `close` and `monotone` can use a constant.")

    def _shapes(self, place: str, group: Cases, inputs: dict[str, Input]) -> None:
        total = 0
        for name, spec in inputs.items():
            for key, sizes in (("shape", spec.shape), ("below", [spec.below])):
                named = [size for size in sizes if isinstance(size, str)]
                self.known(f"inputs.{name}.{key}", named, group.sizes, "in `sizes`")
            total += prod(group.sizes[n][1] if isinstance(n, str) else n for n in spec.shape)
        if total > MAX_NUMBERS_IN_A_CASE:
            self.fail(place, f"a drawn case can hold at most {MAX_NUMBERS_IN_A_CASE:,} numbers.")

    def _plot(self, place: str, plot: PlotPlan) -> None:
        self.known(f"{place}.checks", plot.checks, [c.id for c in self.rubric.checks], "a check")
        if [other.title for other in self.rubric.plots].count(plot.title) > 1:
            self.fail(f"{place}.title", "two plots have this title.")
        if bool(plot.curve) == bool(plot.boundary):
            self.fail(place, "give either `curve` or `boundary`.")
        for index, panel in enumerate(plot.panels):
            self._call_on_data(f"{place}.panels[{index}]", panel, constants=True)
            returns = self.rubric.functions[panel.call].returns
            names = [path.partition(".")[0] for path in plot.results]
            self.known(place, names, returns, f"a result of `{panel.call}`")
