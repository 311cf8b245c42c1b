"""An assignment's reference, run as it stands or with mistakes put in."""

import ast
import inspect
import re
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from grader.key.mistakes import MistakeForm, general_mistakes, listed_mistakes
from grader.key.modules import Finder, Modules
from grader.key.outline import words_in
from grader.languages.python.results import make_call, with_exception
from grader.languages.python.steps import StepLimit, TooManySteps
from grader.model.chance import seeded, state_of_chance, without_entropy
from grader.model.errors import GradeError, ReferenceFailed
from grader.model.key import RIGHT, MadeMistake, Model, ReferenceFiles, Style
from grader.model.rubric import Cases, Condition, Rubric
from grader.model.trail import Trail
from grader.model.values.convert import as_result, unpack
from grader.model.values.order import with_order
from grader.model.values.tree import Arguments, Array, Opaque, Value, opaque_part, part, pick
from grader.sandbox.wire import Calls, Fault, Outcome, Returned
from grader.source.scenarios import Student, load_scenarios, needed_for

MAX_AXES, MAX_SIZE = 5, 10_000_000
# With a mistake put in, a call may run this many lines, or this many times as many as without.
MIN_STEPS, MORE_STEPS, MAX_STEPS = 50_000, 10, 10**8
# Counting lines makes a call several times slower, so it is kept for code that may have no end.
OPEN_LOOP = re.compile(
    r"^\s*while\b|\bimport .*\bitertools\b|\bitertools import .*(count|cycle|repeat|[*(\\])", re.M
)
AnyFunction = Callable[..., Any]
UNMEASURED = Calls("", [], timeout=0, max_numbers=MAX_SIZE)
VARIED = Calls("", [], timeout=0, max_numbers=MAX_SIZE, vary_seeds=True)


class Reference:
    """The author's code. None of it runs before it is asked for something.

    Whatever it raises comes out as ReferenceFailed, with its line. `trail` is given only while
    a key is compiled, and collects the files that the reference turns out to use.
    """

    def __init__(
        self,
        files: ReferenceFiles,
        rubric: Rubric,
        scenarios: str,
        trail: Trail | None = None,
    ) -> None:
        self.rubric, self.files = rubric, files
        self._scenario_source, self._finder = scenarios, Finder(files, trail)
        self._scenarios_have_drawn = False
        self._modules = lru_cache(512)(self._run)
        self._entry = lru_cache(2048)(self._entry_with)
        self.words_behind = lru_cache(None)(self._words_behind)
        self._parameters = lru_cache(None)(self._parameters_of)
        self.asked: dict[str, dict[str, None]] = {name: {} for name in rubric.functions}
        """For each scenario, the names that it has been seen to ask for."""

    def with_files(self, files: ReferenceFiles) -> "Reference":
        """Other code, for the same rubric and scenarios."""
        return Reference(files, self.rubric, self._scenario_source)

    @cached_property
    def _as_written(self) -> Modules:
        with self.blamed("on being loaded"):
            return Modules(self._finder)

    @property
    def globals(self) -> dict[str, Any]:
        return self._as_written.globals

    @cached_property
    def scenarios(self) -> dict[str, Any]:
        with self.blamed("on being loaded"), seeded(self.files.seed or 0):
            before = state_of_chance()
            names = load_scenarios(self._scenario_source, self.rubric.scenarios or "")
            self._scenarios_have_drawn = state_of_chance() != before
            return names

    @property
    def draws_on_loading(self) -> bool:
        """Whether its top-level code, or that of the scenarios, has used a random generator."""
        return self._as_written.has_drawn or self._scenarios_have_drawn

    def complete_trail(self) -> None:
        """Call this once the reference has run for the last time in a compilation."""
        values = [value for name, value in self.names().items() if not name.startswith("__")]
        self._finder.finish(self._scenario_source, values)

    @cached_property
    def mistakes(self) -> list[MistakeForm]:
        return [*listed_mistakes(self.globals, self.rubric), *general_mistakes(self.rubric)]

    @contextmanager
    def blamed(self, doing: str) -> Iterator[None]:
        """Turn an exception in the author's code into a message for the author."""
        try:
            at_home = self._finder.at_home(always=bool(self.rubric.files))
            with np.errstate(all="ignore"), without_entropy(), self._finder.watching(), at_home:
                yield
        except GradeError:
            raise
        except (Exception, SystemExit) as error:
            own = {*self.files.code, self.rubric.scenarios}
            frames = [(f.f_code.co_filename, n) for f, n in traceback.walk_tb(error.__traceback__)]
            if isinstance(error, SyntaxError):
                frames.append((error.filename or "", error.lineno or 1))
            places = [f"{file}, line {line}" for file, line in frames if file in own]
            place = places[-1] if places else self.rubric.reference
            who = "scenario" if place.startswith(f"{self.rubric.scenarios},") else "reference"
            cause = f"{type(error).__name__}: {error}"
            raise ReferenceFailed(f"The {who} ({place}) failed {doing}. {cause}") from error

    def names(self) -> dict[str, Any]:
        """All that the reference and its own modules define, the reference's own first."""
        return _names(self._as_written)

    def constant(self, name: str) -> int | float:
        value = self.names()[name]
        return value if type(value) is int else float(value)

    def _run(self, model: Model, style: Style) -> Modules:
        if model == RIGHT and not style:
            return self._as_written
        modules, made = Modules(self._finder), list(model.made)
        if style:
            _replace(modules, style[0], lambda right: _names(modules)[style[1]])
        for name, used in model.uses:
            if self.rubric.functions[name].role == "function":
                _replace(modules, name, lambda right: self._entry(name, used, None))  # noqa: B023
            else:
                shared = (s for s in used.all_made if not self.mistakes[s.mistake].known.general)
                made = [*sorted(set(shared).difference(made), key=lambda s: s.mistake), *made]
        for each in made:
            replaced = self.mistakes[each.mistake].known.replaces
            _replace(modules, replaced, partial(self._with_mistake, modules, each))
        return modules

    def _with_mistake(self, modules: Modules, made: MadeMistake, right: AnyFunction) -> AnyFunction:
        known, override, form, _ = self.mistakes[made.mistake]
        wrong = modules.globals[override] if isinstance(override, str) else override
        options = form | ({"strength": made.strength} if known.fitted else {})
        return lambda *args, **keywords: _bounded(wrong(right, *args, **options, **keywords))

    def _entry_with(self, name: str, model: Model, style: Style) -> AnyFunction:
        """An entry of `functions`, or any other function. It takes its arguments in order."""
        # A general mistake only wraps the entry, which spares running the reference again.
        known = {each: self.mistakes[each.mistake].known for each in model.made}
        around = [each for each, its in known.items() if its.general and its.replaces == name]
        inside = model._replace(made=tuple(each for each in model.made if each not in around))
        modules = self._modules(inside, style)
        names, entry = _names(modules), self.rubric.functions.get(name)
        function: AnyFunction
        if entry and entry.role == "scenario":
            function = partial(self.scenarios[name], Student(partial(self._supply, name, names)))
        elif entry and entry.role == "variable":
            function = partial(names.get, name)
        else:
            function = names[name]
        for each in around:
            function = self._with_mistake(modules, each, function)
        return function

    def _supply(self, scenario: str, names: dict[str, Any], name: str) -> Any:
        if name not in names:
            raise AttributeError(f"the reference does not define `{name}`")
        self.asked[scenario][name] = None
        return names[name]

    def _parameters_of(self, name: str) -> list[str]:
        return list(inspect.signature(self.names()[name]).parameters)

    def helper(
        self, name: str, model: Model = RIGHT, style: Style = None
    ) -> Callable[[Mapping[str, Any]], Any]:
        """A function of the reference that picks what it needs from values given by name."""
        function = self._entry(name, model, style)
        if entry := self.rubric.functions.get(name):
            return lambda values: function(*[values[taken] for taken in entry.takes])
        wanted = self._parameters(name)
        return lambda values: function(**{n: values[n] for n in wanted if n in values})

    def asks_for(self, name: str) -> list[str]:
        """The names of a function's parameters."""
        entry = self.rubric.functions.get(name)
        return entry.takes if entry else self._parameters(name)

    def mentions_shapes(self, name: str) -> bool:
        """Whether a function, or a helper of it, may be looking at how an array lies."""
        return not {"shape", "ndim"}.isdisjoint(words_in(name, self.names(), self.files.code))

    def call(
        self,
        name: str,
        given: Arguments,
        model: Model = RIGHT,
        style: Style = None,
        request: Calls = UNMEASURED,
    ) -> Returned:
        """Call an entry of `functions`, just as a worker calls the student's."""
        entry, code = self.rubric.functions[name], self.files.code

        def call(function: Callable[[Mapping[str, Any]], Any]) -> Returned:
            return make_call(function, given, entry.returns, entry.in_place, request, code)

        # A mistake may well take the mean of nothing, and that is no news to anyone.
        quiet = nullcontext() if model == RIGHT else without_warnings()
        with self.blamed(f"in `{name}`"), quiet:
            function = self.helper(name, model, style)
            if model == RIGHT or not self._has_open_loop:
                return call(function)
            # A mistake can keep such a loop from ever ending.
            with suppress(TooManySteps), StepLimit(code, MIN_STEPS):
                return call(function)
            usual = StepLimit(code, MAX_STEPS)
            with suppress(TooManySteps):
                with usual:
                    call(self.helper(name, RIGHT, style))
                if MORE_STEPS * usual.steps > MIN_STEPS:
                    with StepLimit(code, MORE_STEPS * usual.steps):
                        return call(function)
            raise TimeoutError("with the mistake, it does not end")

    @cached_property
    def _has_open_loop(self) -> bool:
        return any(map(OPEN_LOOP.search, self.files.code.values()))

    def outcome(
        self, name: str, given: Arguments, model: Model = RIGHT, request: Calls = UNMEASURED
    ) -> Outcome:
        """Like `call`, but an exception comes back as a worker would report it."""
        try:
            return self.call(name, given, model, None, request)
        except ReferenceFailed as failure:
            return with_exception(Fault(str(failure)), failure.__cause__ or failure)

    def results(
        self, condition: Condition, given: Arguments, model: Model = RIGHT, style: Style = None
    ) -> list[Value]:
        """The results that the condition compares."""
        returns = self.rubric.functions[condition.call].returns
        request = VARIED if condition.runs else UNMEASURED
        results = self.call(condition.call, given, model, style, request).results
        picked = [pick(results, returns, path) for path in self.rubric.compared(condition)]
        return self.ordered(condition, condition.call, picked)

    def ordered(self, condition: Condition, source: str, results: list[Value]) -> list[Value]:
        """What the function `source` gave, with its tables marked where their order counts."""
        exact = bool(condition.equal and condition.equal.order == "exact")
        words = partial(self.words_behind, source)
        return [with_order(result, words, exact=exact) for result in results]

    def is_built_on(self, name: str, variable: str) -> bool:
        """Whether an entry of `functions`, or any global name, is that variable or uses it."""
        return name == variable or variable in self.words_behind(name)

    def _words_behind(self, name: str) -> set[str]:
        """The global names and attributes in the code that gives a name its value."""
        entry = self.rubric.functions.get(name)
        words, starts = set[str](), [name]
        if entry and entry.role == "scenario":
            words |= _words_for(self._scenario_source, [name])
            starts = [*entry.uses, *self.asked[name]]
        for source in self.files.code.values():
            words |= _words_for(source, [*starts, *words])
        return words

    def require_comparable(self, condition: Condition, results: list[Value]) -> None:
        for path, result in zip(self.rubric.compared(condition), results, strict=True):
            if opaque := opaque_part(result):
                raise GradeError(
                    f"For `{path}`, the reference's `{condition.call}` gives what cannot be "
                    f"compared: {opaque.what}. Say under `results` which parts to compare."
                )

    def number_from(self, name: str, path: str | None) -> Callable[[Arguments], float]:
        """A function whose result, or the part of it at `path`, is one number."""
        entry = self.rubric.functions.get(name)

        def number(given: Arguments) -> float:
            value: Value = Opaque("nothing")
            if entry and entry.returns:
                results = self.call(name, given).results
                value = pick(results, entry.returns, path or entry.returns[0])
            elif not entry:
                with self.blamed(f"in `{name}`"):
                    value = as_result(self.helper(name)(unpack(given)), MAX_SIZE)
                value = part(value, path.split(".") if path else [])
            if not isinstance(value, Array) or value.size != 1 or value.entries == "complex":
                raise GradeError(f"To have a gradient, `{path or name}` must be one real number.")
            return float(value.flat[0])

        return number

    def admits(self, group: Cases, arguments: Arguments, model: Model = RIGHT) -> bool:
        """Whether the group's `where` accepts these arguments."""
        if not group.where:
            return True
        with self.blamed(f"in `{group.where}`"):
            return bool(self.helper(group.where, model)(group.limits | unpack(arguments)))


@contextmanager
def without_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _names(modules: Modules) -> dict[str, Any]:
    names = dict(modules.globals)
    for module in modules.loaded.values():
        names |= {name: value for name, value in vars(module).items() if name not in names}
    return names


def _words_for(source: str, names: list[str]) -> set[str]:
    words = set()
    for statement in needed_for(source, names):
        nodes = list(ast.walk(statement))
        local = set()
        if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            local |= {node.arg for node in nodes if isinstance(node, ast.arg)}
            variables = [node for node in nodes if isinstance(node, ast.Name)]
            local |= {node.id for node in variables if isinstance(node.ctx, ast.Store)}
        for node in nodes:
            if isinstance(node, ast.Name) and node.id not in local:
                words.add(node.id)
            elif isinstance(node, ast.Attribute):
                words.add(node.attr)
            elif isinstance(node, ast.keyword) and node.arg == "ignore_index":
                words.add(node.arg)
    return words


def _replace(modules: Modules, name: str, change: Callable[[AnyFunction], AnyFunction]) -> None:
    """Put another version of a function, or of `Class.method`, wherever it is known."""
    first, _, method = name.partition(".")
    if (right := _names(modules).get(first)) is None:
        return
    if method:
        held = inspect.getattr_static(right, method)
        if isinstance(held, (staticmethod, classmethod)):
            setattr(right, method, type(held)(change(held.__func__)))
        else:
            setattr(right, method, change(held))
        return
    wrong = change(right)
    for module in modules.loaded.values():
        if vars(module).get(name) is right:
            setattr(module, name, wrong)


def _bounded(value: Any) -> Any:
    """A result of the wrong shape, fed back into a loop, can grow by an axis at every step."""
    for result in value if isinstance(value, tuple) else (value,):
        if isinstance(result, np.ndarray) and (result.ndim > MAX_AXES or result.size > MAX_SIZE):
            raise OverflowError("the mistake makes an array grow without bound")
    return value
