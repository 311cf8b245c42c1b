"""Known mistakes: those that a reference lists, and those that fit any function."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple, TypeVar

from grader.model.key import KnownMistake
from grader.model.rubric import Function, Rubric

Override = TypeVar("Override", bound=Callable[..., Any])
Probe = Callable[[Callable[..., Any]], bool]

GENERAL_HINTS = {
    "missing-mean": "Your result is {m} times too large: divide the sum by the number of examples.",
    "extra-mean": "Your result is {m} times too small: you divide by the number of examples "
    "once too often.",
    "flipped-sign": "Your result has the wrong sign: look for a missing minus, or a subtraction "
    "that is the wrong way round.",
    "swapped-results": "The right values come back in the wrong order: compare your `return` "
    "with the assignment.",
    "off-by-one": "Your loop runs once too often or once too seldom: check where its range "
    "starts and stops.",
    "ignored-argument": "The result does not change with {argument}: use the argument, "
    "not a constant or a global in its place.",
}


class MistakeOptions(NamedTuple):
    """What `@mistake` was given."""

    id: str
    replaces: str
    forms: Mapping[str, Sequence[Any]]
    fit: bool
    recognise: Mapping[str, Probe]


class MistakeForm(NamedTuple):
    """One form of a mistake, ready to be put into the reference."""

    known: KnownMistake
    override: str | Callable[..., Any]
    """A listed override goes by name, so that it sees the other changes to the reference."""
    form: dict[str, Any]
    probes: Mapping[str, Probe]


def mistake(
    id: str,
    *,
    replaces: str,
    forms: Mapping[str, Sequence[Any]] | None = None,
    fit: bool = False,
    recognise: Mapping[str, Probe] | None = None,
) -> Callable[[Override], Override]:
    """Mark a function of a reference as a wrong version of the function named `replaces`.

    That can be a method, written `Class.method`. The wrong version is called with the right one
    and then its arguments, and its docstring is the hint.

    Each combination of `forms` is passed as keywords; with `fit`, so is a `strength`.
    A mistake that involves chance gives `recognise` a probe for each function that can show it.
    """

    def mark(override: Override) -> Override:
        vars(override)["listing"] = MistakeOptions(id, replaces, forms or {}, fit, recognise or {})
        return override

    return mark


def general_hint(id: str, rubric: Rubric, argument: str = "one of the arguments") -> str:
    """The hint of a general mistake, or "" for any other id."""
    return GENERAL_HINTS.get(id, "").format(m=rubric.examples, argument=argument)


def listed_mistakes(namespace: dict[str, Any], rubric: Rubric) -> Iterator[MistakeForm]:
    """Each form of each `@mistake` among a reference's global names."""
    hints: dict[str, str] = {}
    for name, override in namespace.items():
        if inspect.isfunction(override) and (listing := vars(override).get("listing")):
            id, replaces, forms, fit, probes = listing
            hint = " ".join((override.__doc__ or "").split()) or hints.get(id, "")
            hints.setdefault(id, hint)
            hint = hint or general_hint(id, rubric)
            known = KnownMistake(id, hint, replaces, fit, probed=list(probes))
            for values in product(*forms.values()):
                yield MistakeForm(known, name, dict(zip(forms, values, strict=True)), probes)


def general_mistakes(rubric: Rubric) -> Iterator[MistakeForm]:
    """Wrong signs, means, orders and counts, for each function that can have them."""
    inputs = {n: spec for group in rubric.cases.values() for n, spec in group.inputs.items()}
    inputs |= rubric.inputs
    for name, function in rubric.functions.items():
        if function.role == "variable" or not function.returns:
            continue
        specs = {taken: inputs[taken] for taken in function.takes if taken in inputs}
        # A result that no check looks at, such as a cache, has no right sign, size or place.
        places = rubric.compared_places(name)
        overrides: list[tuple[str, Callable[..., Any]]] = []
        axes = [
            (function.takes.index(taken), spec.shape.index(rubric.examples))
            for taken, spec in specs.items()
            if rubric.examples in spec.shape
        ]
        # Often only one of several results is wrong, as when db has its mean and dw does not.
        for which in dict.fromkeys([places, *((i,) for i in places)] if places else []):
            scale = partial(_scaled, function, which)
            overrides.append(("flipped-sign", partial(scale, -1, None, 0)))
            for axis in axes[:1]:
                overrides.append(("missing-mean", partial(scale, 1, axis, 1)))
                overrides.append(("extra-mean", partial(scale, 1, axis, -1)))
        overrides += [("swapped-results", partial(_swapped, i)) for i in places if i + 1 in places]
        overrides += [
            ("off-by-one", partial(_miscounted, function.takes.index(taken), extra))
            for taken, spec in specs.items()
            if spec.whole and not spec.shape
            for extra in (-1, 1)
        ]
        for id, override in overrides:
            known = KnownMistake(id, general_hint(id, rubric), name, general=True)
            yield MistakeForm(known, override, {}, {})


def _scaled(
    function: Function,
    which: tuple[int, ...],
    sign: int,
    axis: tuple[int, int] | None,
    power: int,
    right: Callable[..., Any],
    *args: Any,
) -> Any:
    import numpy as np

    factor = sign * (float(np.shape(args[axis[0]])[axis[1]]) ** power if axis else 1)
    if len(function.returns) == 1:
        return np.multiply(right(*args), factor)
    return tuple(np.multiply(x, factor) if i in which else x for i, x in enumerate(right(*args)))


def _swapped(first: int, right: Callable[..., Any], *args: Any) -> Any:
    results = list(right(*args))
    results.insert(first, results.pop(first + 1))
    return tuple(results)


def _miscounted(position: int, extra: int, right: Callable[..., Any], *args: Any) -> Any:
    return right(*args[:position], args[position] + extra, *args[position + 1 :])
