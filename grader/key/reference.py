"""An assignment's reference, run as it stands or with mistakes put in."""

import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from types import CodeType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from grader.errors import GradeError
from grader.key.mistakes import general_mistakes, listed_mistakes
from grader.key.record import Expected
from grader.numbers import Arguments, Numbers, unpack
from grader.rubric.model import Cases, Condition, Rubric

MOST_AXES, MOST_SIZE = 5, 10_000_000


class Slip(NamedTuple):
    mistake: int
    """Its place in the key's list."""
    strength: float | None = None


class Model(NamedTuple):
    """An account of what a student's function computes, in terms of the reference."""

    slips: tuple[Slip, ...] = ()
    uses: tuple[tuple[str, "Model"], ...] = ()
    """The functions that it builds on, each as it was found to be."""

    @property
    def all_slips(self) -> set[Slip]:
        return {*self.slips, *(slip for _, used in self.uses for slip in used.all_slips)}


RIGHT = Model()


class Reference:
    def __init__(self, source: str, rubric: Rubric) -> None:
        self.rubric = rubric
        self.source = source
        self.namespace = lru_cache(512)(self._namespace)
        self._parameters = lru_cache(None)(self._parameters_of)
        with self.blamed("on being loaded"):
            self._code = compile(source, rubric.reference, "exec", dont_inherit=True, optimize=0)
            self.globals = self.namespace(RIGHT, None)
        self.mistakes = [*listed_mistakes(self.globals, rubric), *general_mistakes(rubric)]

    @contextmanager
    def blamed(self, doing: str) -> Iterator[None]:
        """Turn the reference's own exceptions into a message for its author."""
        try:
            with np.errstate(all="ignore"):
                yield
        except GradeError:
            raise
        except (Exception, SystemExit) as error:
            file = self.rubric.reference
            frames = traceback.extract_tb(error.__traceback__)
            line = "".join([f", line {f.lineno}" for f in frames if f.filename == file][-1:])
            cause = f"{type(error).__name__}: {error}"
            raise GradeError(f"The reference ({file}{line}) failed {doing}. {cause}") from None

    def _namespace(self, model: Model, style: tuple[str, str] | None) -> dict[str, Any]:
        # Standard output may be carrying JSON, so the reference prints nothing.
        namespace: dict[str, Any] = {"__name__": "builtins", "print": lambda *args, **kw: None}
        exec(self._code, namespace)
        if style:
            namespace[style[0]] = namespace[style[1]]
        for name, used in model.uses:
            namespace[name] = self.namespace(used, None)[name]
        for index, strength in model.slips:
            known, override, form, _ = self.mistakes[index]
            wrong = namespace[override] if isinstance(override, str) else override
            fitted = {"strength": strength} if known.fitted else {}
            namespace[known.replaces] = partial(
                _bounded, wrong, namespace[known.replaces], **form, **fitted
            )
        return namespace

    def _parameters_of(self, name: str) -> list[str]:
        return list(inspect.signature(self.globals[name]).parameters)

    def helper(self, name: str, model: Model = RIGHT) -> Callable[[Mapping[str, Any]], Any]:
        """A function of the reference that picks what it needs from values given by name."""
        function = self.namespace(model, None)[name]
        if graded := self.rubric.functions.get(name):
            return lambda values: function(*[values[taken] for taken in graded.takes])
        wanted = self._parameters(name)
        return lambda values: function(**{n: values[n] for n in wanted if n in values})

    def expect(self, condition: Condition, arguments: Arguments, model: Model = RIGHT) -> Expected:
        function, equal = self.rubric.functions[condition.call], condition.equal
        compared = [function.returns.index(name) for name in self.rubric.compared(condition)]
        expected: Expected = [[] for _ in compared]
        for style in (None, *(equal.or_using.items() if equal else ())):
            fresh = unpack(arguments)
            value = self.namespace(model, style)[condition.call](
                *[fresh[n] for n in function.takes]
            )
            results = [value] if len(function.returns) == 1 else value
            for accepted, index in zip(expected, compared, strict=True):
                whole = Numbers.of(results[index])
                accepted.append(whole)
                for end in equal.may_omit if equal and whole.size > 1 else ():
                    accepted.append(whole.part(1) if end == "first" else whole.part(0, -1))
        return expected

    def admits(self, group: Cases, arguments: Arguments, model: Model = RIGHT) -> bool:
        """Whether a case is in the range where the rubric's tolerances hold."""
        return not group.where or bool(
            self.helper(group.where, model)(group.limits | unpack(arguments))
        )

    def objection(
        self, condition: Condition, arguments: Arguments, results: Arguments, model: Model = RIGHT
    ) -> str | None:
        """What a check written as a function has against these results."""
        assert condition.passes
        given, got = SimpleNamespace(**unpack(arguments)), SimpleNamespace(**unpack(results))
        values = {"given": given, "got": got, "within": condition.passes.within}
        try:
            verdict = self.helper(condition.passes.function, model)(values)
        except Exception:
            verdict = "The results do not have the shapes that the assignment asks for."
        if verdict is None or isinstance(verdict, str):
            return verdict
        return None if verdict else "The results are not right."

    def reach(self, name: str) -> list[str]:
        """The reference's functions that `name` is built from, itself included."""
        found = [name]
        for function in found:
            code = getattr(inspect.unwrap(self.globals[function]), "__code__", None)
            used = _names_in(code) if code and code.co_filename == self.rubric.reference else []
            found += [
                other
                for other in dict.fromkeys(used)
                if other not in found and inspect.isfunction(self.globals.get(other))
            ]
        return found


def _bounded(wrong: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """A result of the wrong shape, fed back into a loop, can grow by an axis at every step."""
    value = wrong(*args, **kwargs)
    for result in value if isinstance(value, tuple) else (value,):
        if isinstance(result, np.ndarray) and (result.ndim > MOST_AXES or result.size > MOST_SIZE):
            raise OverflowError("the mistake makes an array grow without bound")
    return value


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
