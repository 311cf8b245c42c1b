"""Answering for a student's faulty function with the reference's, to judge those that call it.

The arguments come from the submission, and the reference runs in the judge. So they may be no
larger than what the judge itself handed out, and the reference's steps are counted.
"""

from collections.abc import Collection, Iterable, Iterator

from grader.key.reference import Reference
from grader.languages.python.steps import StepLimit, TooManySteps
from grader.model.errors import GradeError
from grader.model.key import AnswerKey
from grader.model.values.convert import as_passed, to_python
from grader.model.values.tree import Arguments, Array, Opaque, Value, leaves, size_of
from grader.sandbox.patches import Loan

# For one request, which is all the cases of a check.
MAX_CALLS, MAX_STEPS, MAX_NUMBERS = 100_000, 5_000_000, 1_000_000_000
# A caller may add a column of ones, or stack a few arrays.
GROWTH, SLACK = 2, 8
# A count or a word may be this much larger than the rubric's own, and still be cheap to serve.
COUNT_SLACK = 200


class Lender:
    """Answers a worker's calls to what `loans` lend it, while it works on `given`."""

    def __init__(
        self,
        key: AnswerKey,
        reference: Reference,
        loans: Collection[Loan],
        given: list[Arguments],
        max_calls: int,
    ) -> None:
        self._key, self._reference, self._max_calls = key, reference, max_calls
        lent = [loan.function for loan in loans if not loan.helpers]
        self._samples = {function: list(samples_of(key, function)) for function in lent}
        self._helpers = {helper.reference for loan in loans for helper in loan.helpers}
        known = [*given, *(each for samples in self._samples.values() for each in samples)]
        parts = [leaf for each in known for value in each.values() for leaf in leaves(value)]
        arrays = [part for part in parts if isinstance(part, Array)]
        longest = max((length for array in arrays for length in array.shape), default=1)
        self._max_length = GROWTH * longest + SLACK
        self._max_size = GROWTH**2 * max((array.size for array in arrays), default=1) + SLACK**2
        self._max_axes = max([2, *(len(array.shape) for array in arrays)])
        counts = [abs(part) for part in parts if type(part) is int]
        counts += [max(map(abs, a.flat), default=0) for a in arrays if a.entries == "int"]
        self._max_count = GROWTH * max([longest, *counts]) + SLACK + COUNT_SLACK
        self._forms = {
            (function, name): _usual_form([sample[name] for sample in samples if name in sample])
            for function, samples in self._samples.items()
            for name in key.rubric.functions[function].takes
        }
        self._callers_own = {part.data for part in _arrays_of(given)}
        self._callers_numbers = [
            value for each in given for value in each.values() if isinstance(value, (int, float))
        ]
        self.forwarded: set[bytes] = set()
        """The results of the calls that only passed on the caller's own arguments."""
        self.calls = self._steps = self._numbers = 0

    def __call__(self, function: str, arguments: Arguments) -> list[Value] | None:
        """The right results, or None if these arguments cannot have any."""
        self.calls += 1
        is_helper = function in self._helpers and "0" in arguments  # A helper's go by their place.
        is_lent = is_helper or function in self._samples
        if not is_lent or self.calls > self._max_calls or self._numbers > MAX_NUMBERS:
            return None
        limit = StepLimit(self._reference.files.code, MAX_STEPS - self._steps)
        try:
            given = arguments if is_helper else self._in_usual_form(function, arguments)
            if not all(map(self._is_modest, given.values())):
                return None
            with limit:
                results = self._results(function, given, is_helper=is_helper)
            self._numbers += sum(map(size_of, (*given.values(), *results)))
        except (GradeError, TooManySteps, LookupError, ValueError, OverflowError):
            return None
        finally:
            self._steps += limit.steps
        if self._is_passed_on(arguments):
            lent = [leaf for result in results for leaf in leaves(result)]
            self.forwarded.update(map(content_of, lent))
        # Whoever passes vectors as columns expects columns back.
        shapes = [
            (getattr(arguments[n], "shape", ()), getattr(given[n], "shape", ())) for n in given
        ]
        if any(len(ours) == 1 and theirs == (*ours, 1) for theirs, ours in shapes):
            return list(map(_as_column, results))
        return results

    def _in_usual_form(self, function: str, arguments: Arguments) -> Arguments:
        takes = self._key.rubric.functions[function].takes
        return {name: _in_form(arguments[name], self._forms[function, name]) for name in takes}

    def _results(self, function: str, given: Arguments, *, is_helper: bool) -> list[Value]:
        if not is_helper:
            return self._reference.call(function, given).results
        with self._reference.blamed(f"in `{function}`"):
            return [as_passed(self._reference.names()[function](*map(to_python, given.values())))]

    def _is_passed_on(self, arguments: Arguments) -> bool:
        """Whether the caller worked out none of them. A number may be a constant, such as a 0."""
        arrays = _arrays_of([arguments])
        if arrays:
            return all(array.data in self._callers_own for array in arrays)
        return any(value in self._callers_numbers for value in arguments.values())

    def _is_modest(self, value: Value) -> bool:
        for leaf in leaves(value):
            if isinstance(leaf, Array):
                if (
                    len(leaf.shape) > self._max_axes
                    or max(leaf.shape, default=0) > self._max_length
                ):
                    return False
                counts = leaf.flat if leaf.entries == "int" else []
            else:
                counts = [leaf] if type(leaf) is int else [len(leaf)] if type(leaf) is str else []
            if isinstance(leaf, Opaque) or any(abs(count) > self._max_count for count in counts):
                return False
        return size_of(value) <= self._max_size


def _arrays_of(calls: list[Arguments]) -> list[Array]:
    values = [value for arguments in calls for value in arguments.values()]
    return [leaf for value in values for leaf in leaves(value) if isinstance(leaf, Array)]


def content_of(leaf: Value) -> bytes:
    """The same for two results that differ at most in how they lie."""
    return leaf.data if isinstance(leaf, Array) else repr(leaf).encode()


def _as_column(value: Value) -> Value:
    if isinstance(value, Array) and len(value.shape) == 1:
        return value.reshaped((value.size, 1))
    return value


def samples_of(key: AnswerKey, function: str) -> Iterator[Arguments]:
    """The arguments of a function's small cases."""
    for _, name, condition in key.rubric.conditions():
        if condition.call == function:
            yield from (
                case.arguments for case in key.expected.cases.get(name, []) if case.arguments
            )


def _usual_form(values: Iterable[Value]) -> Value:
    """One of the values, if they all have the same type and number of axes."""
    forms = {
        (len(value.shape), value.entries) if isinstance(value, Array) else type(value): value
        for value in values
    }
    return next(iter(forms.values())) if len(forms) == 1 else None


def _in_form(value: Value, usual: Value) -> Value:
    """A column as a vector, one row as a matrix, and so on, as the reference expects them."""
    if type(value) in (int, float) and isinstance(usual, Array):
        value = Array.of(value)
    if isinstance(value, Array) and type(usual) in (int, float) and value.size == 1:
        value = value.flat[0]
    if isinstance(value, Array) and isinstance(usual, Array):
        shape = value.shape
        if len(shape) != len(usual.shape) and len(value.squeezed) <= len(usual.shape):
            shape = (1,) * (len(usual.shape) - len(value.squeezed)) + value.squeezed
        is_real = "complex" not in (value.entries, usual.entries)
        fits = is_real and (usual.entries == "float" or all(x.is_integer() for x in value.flat))
        return Array(shape, value.data, usual.entries if fits else value.entries)
    if type(value) is int and type(usual) is float:
        return float(value)
    if type(value) is float and type(usual) is int and value.is_integer():
        return int(value)
    if type(value) is Array and value.entries == "int" and usual is None:
        return Array(value.shape, value.data)
    return value
