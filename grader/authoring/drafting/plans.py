"""From recorded calls to plans: the same calls, with inputs in place of the examples' values."""

import ast
import inspect
import re
import textwrap
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from typing import Any

import numpy as np

from grader.authoring.drafting.assigned import SHOWS
from grader.authoring.drafting.caps import find_cap
from grader.authoring.drafting.docstrings import (
    Described,
    leaves_a_choice,
    promises_one_result,
    spelled_names,
)
from grader.authoring.drafting.inputs import (
    CannotDraft,
    InputSlot,
    Lengths,
    Taker,
    blurred,
    form_of,
    is_batch,
    keep_order,
    slots_for,
)
from grader.authoring.drafting.invented import descriptions
from grader.authoring.drafting.recording import Link, RecordedCall, Unknown
from grader.authoring.drafting.solution import Solution
from grader.authoring.drafting.sources import SCALARS, Code, is_data, same, written
from grader.source.names import Names, dotted

MAX_FORMS, MAX_EXAMPLES, MAX_REPEATS = 3, 12, 3
LIBRARIES = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "sparse": "from scipy import sparse",
    "torch": "import torch",
}
# These are meant for other data than the object was fitted to, whatever an example passes.
ON_NEW_DATA = re.compile(r"predict|^transform|score|decision")
EXPONENTIAL = re.compile(r"exp|sigmoid|softmax|tanh")
STOPS_EARLY = re.compile(r"\b(while|break)\b|for .*:\n(?s:.*)if .*:\s*return")
OWN_GENERATOR = re.compile(r"\b(default_rng|RandomState|Random)\(")
VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


@dataclass(eq=False)
class CallPlan:
    """What one entry of `functions` does, and what it is given."""

    subject: str
    hidden: bool
    slots: list[InputSlot] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    returns: list[str] = field(default_factory=list)
    private: set[str] = field(default_factory=set)
    """The results that are only for the student's own later calls."""
    in_place: bool = False
    is_example: bool = True
    """Whether its values are those of examples, and not ones that the solution passes itself."""
    is_exponential: bool = False
    is_direct: bool = False
    """Whether it is one call that passes its inputs in order, which needs no scenario."""
    may_stop_early: bool = False
    """Whether it has a loop that a condition ends."""
    is_random: bool = False
    is_invented: bool = False
    """Whether its examples were made from the docstring."""
    about: str = ""
    """The function's name and docstring."""
    has_own_grid: bool = False
    """Whether it lays out a fine grid, and its docstring does not say how fine."""
    is_asserted: bool = False
    is_sorted_by_tests: bool = False
    choice: str = ""
    """A function of the solution whose docstring lets students choose, and no test does not."""
    follows_choice: bool = False
    """Whether this is that function, or uses it."""
    shaped_like: dict[str, InputSlot] = field(default_factory=dict)
    """The results that in every example have the shape of an input, as a gradient does."""
    matrices: list[str] = field(default_factory=list)
    """An expression for each argument that is a matrix."""
    remarks: list[str] = field(default_factory=list)
    fixed: set[InputSlot] = field(default_factory=set)
    """The slots that keep the first example's value."""
    listed_sizes: set[Lengths] = field(default_factory=set)
    """The sizes that one of those spells out."""

    @property
    def takes(self) -> list[str]:
        drawn = (slot.name.partition(".")[0] for slot in self.slots if slot not in self.fixed)
        return list(dict.fromkeys(drawn))

    @property
    def needs_scenario(self) -> bool:
        is_shaped = any(slot.forms or slot.structure for slot in self.slots)
        return not self.is_direct or bool(self.fixed) or is_shaped

    def without_structure(self, slot: InputSlot) -> "CallPlan":
        """The same calls, with this input left as it is drawn."""
        slots = [replace(each, structure=None) if each is slot else each for each in self.slots]
        return replace(self, slots=slots)

    def followed_by(self, lines: list[str], returns: list[str]) -> "CallPlan":
        """The same calls, then these lines that work on their results, and other results."""
        *calls, last = self.lines
        names = ", ".join(self.returns)
        if last != f"return {names}":
            calls.append(last.replace("return", f"{names} =", 1))
        lines = [*calls, *lines, f"return {', '.join(returns)}"]
        return replace(self, lines=lines, returns=returns, is_direct=False)

    def giving(self, argument: str) -> "CallPlan":
        """A plan that calls nothing, and returns what would be passed."""
        return replace(self, lines=[f"return {argument}"], returns=["argument"])

    def transpose(self, result: str) -> None:
        """Make the scenario give this result with its rows as columns."""
        self.lines = self.followed_by([f"{result} = np.transpose({result})"], self.returns).lines
        self.is_direct = False

    def scenario(self, name: str) -> str:
        lines = [
            f"{slot.name} = {written(slot.values[0])}" for slot in self.slots if slot in self.fixed
        ]
        for slot in (each for each in self.slots if each not in self.fixed):
            forms = [slot.structure.form, *slot.forms] if slot.structure else slot.forms
            lines += [f"{slot.name} = {form.format(slot.name)}" for form in forms]
        return function_source(name, self.takes, [*lines, *self.lines])


def function_source(name: str, takes: list[str], lines: list[str]) -> str:
    """The source of a scenario with these arguments and lines."""
    own = (line for line in lines if line not in LIBRARIES.values())
    body = textwrap.indent("\n".join(own), "    ")
    return f"def {name}({', '.join(['student', *takes])}):\n{body}\n"


def with_imports(scenarios: list[str]) -> str:
    """The scenarios as one file, under the imports that they need."""
    text = "\n\n".join(scenarios)
    lines = [line for name, line in LIBRARIES.items() if re.search(rf"(?<![\w.]){name}\.", text)]
    return "\n".join(lines) + ("\n\n\n" if lines else "") + text


def unused(name: str, taken: Container[str]) -> str:
    """The name, or if that is taken `name_2`, `name_3` and so on."""
    return next(n for i in count(1) if (n := f"{name}_{i}" if i > 1 else name) not in taken)


def example_sets(calls: list[RecordedCall]) -> list[list[list[RecordedCall]]]:
    """The calls, each with those that lead up to it, in sets that have the same form."""
    by_form: dict[object, list[list[RecordedCall]]] = defaultdict(list)
    direct = [call for call in calls if call.is_direct]
    # A function that an example gives one number is often used on whole arrays.
    if all(isinstance(value, SCALARS) for call in direct for value in call.arguments.values()):
        arrays = (c for c in calls if any(getattr(v, "ndim", 0) for v in c.arguments.values()))
        direct += [call for call in arrays if direct and len(call.passed) == 1]
    for call in direct or calls:
        steps = _steps(call)
        form = [
            (s.name, *map(form_of, (*s.arguments.values(), *s.settings.values())), *s.settings)
            for s in steps
        ]
        # Such as dropout, in training and in testing.
        is_random = any(step.is_random for step in steps)
        by_form[(is_random, *form)].append(steps)
    # An object that was used says more than one that was only made.
    ranked = sorted(by_form.values(), key=lambda examples: -len({s.name for s in examples[0]}))
    if ranked and any(step.methods for step in ranked[0][0]):
        ranked = [examples for examples in ranked if len(examples[0]) > 1]
    return [examples[:MAX_EXAMPLES] for examples in ranked[:MAX_FORMS]]


def _steps(call: RecordedCall) -> list[RecordedCall]:
    methods: list[RecordedCall] = []
    for method in call.methods:
        if not method.raised and [m.name for m in methods].count(method.name) < MAX_REPEATS:
            methods.append(method)
    steps: dict[RecordedCall, None] = {}
    for step in (call, *methods):
        for link in (value for value in step.arguments.values() if isinstance(value, Link)):
            # A method may be handed what an earlier one returned, or its own object.
            is_earlier = link.call is not call and link.call not in call.methods
            steps |= dict.fromkeys(_steps(link.call) if is_earlier else ())
        steps[step] = None
    return list(steps)


class CallPlanner:
    """Writes one plan from examples that have the same form."""

    def __init__(
        self, subject: str, examples: list[list[RecordedCall]], solution: Solution
    ) -> None:
        self._examples, self._solution = examples, solution
        self.plan = CallPlan(
            subject, any(s.statement.has_private_results for e in examples for s in e)
        )
        self._taken = {"student", *LIBRARIES}
        self._data: list[tuple[str, list[Any]]] = []
        self._outputs: dict[RecordedCall, list[str]] = {}
        steps = examples[0]
        self._owners = {method: step for step in steps for method in step.methods}
        self.plan.is_example = all(step.is_example for each in examples for step in each)
        source = _source_behind(subject, solution)
        self.plan.is_exponential = bool(EXPONENTIAL.search(source))
        self.plan.may_stop_early = bool(STOPS_EARLY.search(source))
        self.plan.is_random = any(step.is_random for step in steps if not self._is_class(step))
        self.plan.is_random |= bool(OWN_GENERATOR.search(source))
        self.plan.is_invented = steps[-1].is_invented
        self._cap: tuple[str, int] | None = None
        if len(steps) == 1 and not self._is_class(steps[0]):
            self._read_evidence(source)
        for index, step in enumerate(steps):
            self._add(step, [example[index] for example in examples])
        self._finish(steps)
        keep_order(self.plan.slots)
        self._note_shapes()
        if self.plan.is_example and any(map(self._is_class, steps)):
            self._keep_listed_sizes()

    def _keep_listed_sizes(self) -> None:
        """An object that is made with the widths of its layers must get weights of those widths."""
        plan = self.plan
        for slot in plan.slots:
            is_list = len(slot.axes) == 1 and all(type(v) in (list, tuple) for v in slot.values)
            if not is_list or "." in slot.name or len(set(slot.axes[0])) > 1:
                continue
            entries = set(zip(*slot.values, strict=True))
            if entries <= {axis for other in plan.slots if other.axes[1:] for axis in other.axes}:
                plan.fixed.add(slot)
                plan.listed_sizes |= entries

    def _note_shapes(self) -> None:
        """A solution may be right only for some sizes, and then give other shapes for others."""
        last = self._examples[0][-1]
        names = self._outputs.get(last, [])
        for place, name in enumerate(names):
            shapes = []
            for example in self._examples:
                result = example[-1].result
                is_several = isinstance(result, tuple) and len(result) == len(names) > 1
                shapes.append(getattr(result[place] if is_several else result, "shape", ()))
            axes = list(zip(*shapes, strict=False))
            alike = [slot for slot in self.plan.slots if slot.axes == axes]
            # With fewer axes, the likeness is too easily one by chance.
            if alike and len(set(axes)) > 1 and len(axes) > 2:
                self.plan.shaped_like[name] = alike[0]

    def _read_evidence(self, source: str) -> None:
        """Note what the docstrings, the tests and the examples settle about one function."""
        plan, solution = self.plan, self._solution
        calls = [example[0] for example in self._examples]
        plan.about = f"{plan.subject}\n{solution.definitions[plan.subject].docstrings}"
        plan.has_own_grid = _has_own_grid(solution.definitions[plan.subject].node, plan.about)
        plan.is_asserted = _is_asserted(plan.subject, solution)
        plan.is_sorted_by_tests = any(_sorts(plan.subject, call.statement.text) for call in calls)
        for name, statement in solution.definitions.items():
            is_open = leaves_a_choice(statement.node) and not _is_asserted(name, solution)
            if is_open and not (plan.is_asserted or plan.follows_choice):
                plan.choice, plan.follows_choice = name, statement.text in source
        if plan.may_stop_early:
            self._cap = find_cap(calls)

    def _name(self, wish: str) -> str:
        self._taken.add(name := unused(wish, self._taken))
        return name

    def _definition(self, step: RecordedCall) -> ast.AST:
        node: ast.AST = self._solution.definitions[self._owners.get(step, step).name].node
        if isinstance(node, ast.ClassDef):
            wanted = step.name if step in self._owners else "__init__"
            return next((m for m in node.body if getattr(m, "name", "") == wanted), node)
        return node

    def _add(self, step: RecordedCall, alike: list[RecordedCall]) -> None:
        plan = self.plan
        owner = self._outputs[self._owners[step]][0] if step in self._owners else None
        for attribute in step.settings:
            value = self._argument(attribute, [c.settings[attribute] for c in alike], step)
            plan.lines.append(f"{owner}.{attribute} = {value}")
            plan.remarks.append(f"sets the attribute `{attribute}`, so students must use that name")
        parameters = inspect.signature(step.function).parameters
        used = [
            name
            for name, value in step.arguments.items()
            if any(name in call.passed for call in alike)
            or self._is_cap(name)
            # A default such as `reg=0.0` is an example too.
            or (type(value) is int and is_batch(name, self._definition(step)))
            or (type(value) is float and step is self._examples[0][-1] and not owner)
        ]
        ordered = [n for n, p in parameters.items() if p.kind < inspect.Parameter.VAR_POSITIONAL]
        # Students add options of their own to an iteration, such as `plot`, and not always last.
        by_place = [n for n in used if not self._cap or any(n in call.passed for call in alike)]
        in_order = list(takewhile(by_place.__contains__, ordered))
        parts = []
        for name in dict.fromkeys([*in_order, *used]):
            values = [call.arguments[name] for call in alike]
            if self._cap and self._is_cap(name):
                values = [self._cap[1]] * len(alike)
            value = self._argument(name, values, step)
            if getattr(values[0], "ndim", 0) == 2:
                plan.matrices.append(value)
            kind = parameters[name].kind
            stars = "*" * (VARIADIC.index(kind) + 1) if kind in VARIADIC else ""
            parts.append(value if name in in_order else f"{stars or name + '='}{value}")
        target = (
            f"{owner}.{step.name}".removesuffix(".__call__") if owner else f"student.{step.name}"
        )
        call = f"{target}({', '.join(parts)})"
        is_alone = len(self._examples[0]) == 1 and not self._is_class(step)
        plan.is_direct = is_alone and parts == in_order == plan.takes and not plan.lines
        self._add_results(step, call, is_alone)

    def _is_cap(self, parameter: str) -> bool:
        return bool(self._cap and self._cap[0] == parameter)

    def _is_class(self, step: RecordedCall) -> bool:
        definition = self._solution.definitions.get(step.name)
        return step not in self._owners and isinstance(definition and definition.node, ast.ClassDef)

    def _argument(self, name: str, values: list[Any], step: RecordedCall) -> str:
        first = values[0]
        if isinstance(first, Link) and first.call in self._outputs:
            names = self._outputs[first.call]
            picked = names if first.item is None or len(names) == 1 else [names[first.item]]
            self.plan.private.update(picked)
            if len(names) == 1 and first.item is not None:
                return f"{names[0]}[{first.item}]"
            return picked[0] if len(picked) == 1 else f"({', '.join(picked)})"
        if isinstance(first, Code):
            self.plan.lines += [line for line in first.before if line not in self.plan.lines]
            self._taken.update(re.findall(r"^(?:def )?(\w+)", "\n".join(first.before), re.M))
            return first.expression
        mentioned = {getattr(node, "id", "") for node in ast.walk(self._definition(step))}
        if isinstance(first, Unknown) and name in step.arguments and name not in mentioned:
            self.plan.remarks.append(f"passes None for `{name}`, which your solution does not use")
            return "None"
        if isinstance(first, (Link, Unknown)):
            what = first.what if isinstance(first, Unknown) else "the result of another call"
            raise CannotDraft(f"its argument `{name}` is {what}")
        for earlier, its_values in self._data if hasattr(first, "shape") else ():
            is_shared = len(self._outputs) and not ON_NEW_DATA.search(step.name)
            if is_shared and same(values, its_values):
                return earlier
        taker = self._taker(name, step)
        name = self._name(name)
        if not self.plan.is_example:
            values = [blurred(value, self._is_public) for value in values]
        if slots := slots_for(name, values, taker):
            self.plan.slots += slots
            self._data.append((name, values))
            if isinstance(first, str) and not first.isidentifier():
                self.plan.remarks.append(f"tries only the examples' texts for `{name}`")
            return name
        if self.plan.is_example and (text := written(first)):
            if text not in ("{}", "()"):
                self.plan.remarks.append(f"tries only the example's `{name}`")
            return text
        raise CannotDraft(f"its argument `{name}` cannot be drawn, nor written down")

    def _taker(self, parameter: str, step: RecordedCall) -> Taker:
        definition, given = self._definition(step), step.arguments.values()
        about = descriptions(definition, self._solution).get(parameter, Described())
        takes_code = any(isinstance(value, Code) for value in given)
        is_whole = all(isinstance(value, (int, np.integer, str, type(None))) for value in given)
        is_random = self.plan.is_random
        is_subject = is_whole and not (is_random or self._is_class(step))
        is_cap = self._is_cap(parameter)
        return Taker(definition, parameter, about, takes_code, is_subject, is_random, is_cap)

    def _is_public(self, word: str) -> bool:
        """Whether an example or a docstring has the word too."""
        shown = (s for s in self._solution.statements if not s.is_hidden)
        for statement in shown:
            text = statement.docstrings if statement.is_solution else statement.text
            if word in text and (not statement.is_removed or word in statement.cell.given_code):
                return True
        return False

    def _add_results(self, step: RecordedCall, call: str, is_alone: bool) -> None:
        plan, result = self.plan, step.result
        if self._is_class(step):
            names = [self._name("model")]
            plan.private.update(names)
        elif is_alone and result is None and (changed := self._changed_by(step)):
            plan.in_place, plan.returns = True, changed
            plan.lines += [call, f"return {', '.join(changed)}"]
            return
        elif is_alone and all(example[0].result is None for example in self._examples):
            raise CannotDraft("it returns nothing")
        elif step in self._owners and (result is None or result is self._owners[step].result):
            plan.lines.append(call)
            return
        else:
            wishes = _result_names(self._definition(step), step)
            for name in step.changed:
                if isinstance(step.arguments[name], dict) and name not in wishes:
                    plan.remarks.append(f"does not look at how `{name}` is changed in place")
            names = wishes if is_alone else list(map(self._name, wishes))
            if is_alone and names[1:] and promises_one_result(self._definition(step), names[1:]):
                plan.remarks.append(f"compares only `{names[0]}`, as the docstring has one result")
                plan.returns, plan.is_direct = names[:1], False
                plan.lines += [f"got = {call}", "return got[0] if isinstance(got, tuple) else got"]
                return
        self._outputs[step] = names
        plan.returns += names
        plan.private.update(name for name in names if "cache" in name.lower())
        plan.lines.append(f"return {call}" if is_alone else f"{', '.join(names)} = {call}")

    def _changed_by(self, step: RecordedCall) -> list[str]:
        """An example may happen to leave an argument as it was."""
        drawn = [name for name in self.plan.takes if name in step.arguments]
        mutable = [name for name in drawn if not isinstance(step.arguments[name], SCALARS)]
        # One that only plots or prints would get a check that nobody can fail.
        shows = SHOWS.search(ast.unparse(self._definition(step)))
        return mutable if step.changed or (len(mutable) == 1 and not shows) else []

    def _attributes_asked_for(self) -> set[str]:
        """Those that an example reads, if it tests them or students are shown their names."""
        solution = self._solution
        is_shown = solution.is_marked or solution.handout_words is not None
        documented = spelled_names(solution.definitions[self.plan.subject].docstrings)
        found = set[str]()
        for statement in solution.statements:
            if statement.is_hidden or statement.defines in solution.definitions:
                continue
            read = statement.names.attributes
            found |= read if is_shown or "assert" in statement.text else read & documented
        return found

    def _finish(self, steps: list[RecordedCall]) -> None:
        plan = self.plan
        if len(steps) == 1 and not self._is_class(steps[0]):
            return
        ours = (step for step in reversed(steps) if step.name == plan.subject)
        last = max(ours, key=lambda step: len(step.methods))
        own = [name for step in (last, *last.methods) for name in self._outputs.get(step, ())]
        plan.returns = [name for name in dict.fromkeys(own) if name not in plan.private]
        results = list(plan.returns)
        if self._is_class(last):
            held = getattr(last.result, "__dict__", {}).items()
            public = [name for name, value in held if name[0] != "_" and is_data(value)]
            words = self._solution.handout_words
            # Students cannot know a name that their handout does not give.
            public = [name for name in public if words is None or name in words]
            given = {*last.arguments, *(name for step in steps for name in step.settings)}
            read = self._attributes_asked_for()
            for name in public:
                if (name in read or not results) and name not in given:
                    plan.returns.append(unused(name, plan.returns))
                    results.append(f"{self._outputs[last][0]}.{name}")
                    plan.remarks.append(f"reads the attribute `{name}`, so students must set it")
        plan.lines.append(f"return {', '.join(results) or None}")


def _has_own_grid(definition: ast.AST, about: str) -> bool:
    """Whether it calls `linspace` with a count that neither an argument nor its docstring sets."""
    nodes = list(ast.walk(definition))
    constants = {"int", "round"}
    for node in nodes:
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant):
            constants |= Names([node]).binds
    for node in nodes:
        if isinstance(node, ast.Call) and dotted(node.func).endswith("linspace"):
            counts = [*node.args[2:3], *(k.value for k in node.keywords if k.arg == "num")]
            is_own = all(Names([count]).reads <= constants for count in counts)
            if is_own and not re.search(r"\d\d+ (\w+ ){0,2}(points|values|samples)", about):
                return True
    return False


def _is_asserted(name: str, solution: Solution) -> bool:
    """Whether a test that passes has this function in it."""
    for statement in solution.statements:
        is_test = not (statement.is_solution or statement.failure) and "assert" in statement.text
        if is_test and re.search(rf"\b{name}\(", statement.text):
            return True
    return False


def _sorts(name: str, test: str) -> bool:
    """Whether a test sorts what this function returns, or makes a set of it, to compare it."""
    results = [rf"[\w.]*\b{name}\(", *re.findall(rf"(\w+) = [\w.]*\b{name}\(", test)]
    sorting = rf"(\b(sort|sorted|sort_complex|set|Counter)|CountEqual)\(({'|'.join(results)}\b)"
    return bool(re.search(sorting, test))


def _source_behind(name: str, solution: Solution) -> str:
    """The code of a definition and of all that it mentions, in any of the solution's files."""
    statements = [s for file in (*solution.files, *solution.support) for s in file.statements]
    defined = {statement.defines: statement for statement in statements} | solution.definitions
    found = [solution.definitions[name]]
    for statement in found:
        for word in sorted(statement.names.reads_when_called | statement.names.attributes):
            if word in defined and defined[word] not in found:
                found.append(defined[word])
    return "\n".join(statement.text for statement in found)


def _result_names(definition: ast.AST, call: RecordedCall) -> list[str]:
    """As the function's own `return` calls them."""
    length = len(call.result) if isinstance(call.result, tuple) and 1 < len(call.result) < 12 else 1
    returned = [n.value for n in ast.walk(definition) if isinstance(n, ast.Return) and n.value]
    options = [value.elts if isinstance(value, ast.Tuple) else [value] for value in returned]
    fitting = [parts for parts in options if len(parts) == length]
    parts = max(fitting, key=lambda p: sum(isinstance(n, ast.Name) for n in p), default=None)
    names: list[str] = []
    for index in range(length):
        usual = call.name if call.name.isidentifier() and call.name[0] != "_" else "result"
        is_method = inspect.ismethod(call.function)
        fallback = (usual if is_method else "result") if length == 1 else f"result_{index + 1}"
        own = getattr(parts[index], "id", fallback) if parts else fallback
        names.append(unused("cache" if index in call.caches else own, names))
    return names
