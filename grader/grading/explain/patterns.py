"""How one result differs from the right one, where that is the same in every case."""

from typing import NamedTuple

import numpy as np

from grader.grading.judge.trial import Trial
from grader.model.values.compare import ABSENT, LeafPath, Tolerance, leaf_pairs
from grader.model.values.notation import Notation
from grader.model.values.show import number
from grader.model.values.tree import NOT_RETURNED, Arguments, Array, Fields, Table, Value, keyed
from grader.sandbox.wire import Returned

# Fewer failures could share a pattern by chance.
MIN_FAILURES = 3
MAX_PARTS_NAMED = 3
PRECISION = 1e-4


class Sample(NamedTuple):
    """One array as it came back from a failed case, beside the right one."""

    got: np.ndarray
    wanted: np.ndarray
    arguments: Arguments


def pattern_of(trial: Trial, result: int) -> str | None:
    """A sentence on the compared result in this place. Every failed call must have returned."""
    name, tolerance = trial.comparison.names[result], trial.comparison.tolerance
    notation = trial.tester.language.notation
    parts: dict[LeafPath, list[tuple[Value, Value, Arguments]]] = {}
    for at in trial.failed:
        outcome = trial.outcomes[at]
        assert isinstance(outcome, Returned)
        got = trial.comparison.pick(outcome)[result]
        if got is None or got == NOT_RETURNED:
            return f"No `{name}` is returned."
        got, wanted = trial.comparison.closest(got, trial.cases[at].expected[result])
        for path, a, b in leaf_pairs(_by_label(got, wanted), _by_label(wanted, got)):
            parts.setdefault(path, []).append((a, b, trial.arguments[at]))
    wrong = [p for p, seen in parts.items() if not all(tolerance.accepts(*e[:2]) for e in seen)]
    if not wrong:
        return None
    are_named = all(path and isinstance(path[0], str) for path in wrong)
    if are_named and len(wrong) < len(parts) and len(wrong) <= MAX_PARTS_NAMED:
        listed = " and ".join(f"`{notation.part(name, path)}`" for path in wrong)
        return f"Of `{name}`, only {listed} {'is' if len(wrong) == 1 else 'are'} wrong."
    return _of_part(notation.part(name, wrong[0]), parts[wrong[0]], tolerance, notation)


def _by_label(value: Value, other: Value) -> Value:
    """A Series is taken apart by its labels, if the one that it is compared with has some too."""
    if all(isinstance(each, Table) and each.index is not None for each in (value, other)):
        entries = keyed(value) or {}
        return Fields(tuple(entries), tuple(entries.values()))
    return value


def _of_part(
    name: str, seen: list[tuple[Value, Value, Arguments]], tolerance: Tolerance, notation: Notation
) -> str | None:
    samples = []
    for got, wanted, arguments in seen:
        if not (isinstance(got, Array) and isinstance(wanted, Array)):
            return f"`{name}` is missing." if got is ABSENT else None
        if not tolerance.fits(got, wanted):
            theirs, ours = notation.shape(got.shape), notation.shape(wanted.shape)
            return f"`{name}` has the wrong shape: {theirs} where {ours} is right."
        if wanted.finite and not got.finite:
            return f"`{name}` holds NaN or infinity."
        if "complex" in (got.entries, wanted.entries) or not wanted.size:
            return None
        both = (np.reshape(each.flat, wanted.squeezed) for each in (got, wanted))
        samples.append(Sample(next(both), next(both), arguments))
    if len(samples) < MIN_FAILURES:
        return None
    tests = (_constant, _unchanged, _factor, _entries, _offset)
    return next(filter(None, (test(name, samples) for test in tests)), None)


def _is_close(got: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    scale = np.abs(wanted).max() or 1e-6
    close: np.ndarray = np.abs(got - wanted) <= PRECISION * scale
    return close


def _constant(name: str, samples: list[Sample]) -> str | None:
    values = np.unique(np.concatenate([sample.got.ravel() for sample in samples]))
    if len(values) == 1:
        return f"Wherever `{name}` is wrong, it holds nothing but {values[0]:g}."
    return None


def _unchanged(name: str, samples: list[Sample]) -> str | None:
    for argument in samples[0].arguments:
        pairs = [(sample.got, sample.arguments.get(argument)) for sample in samples]
        if all(
            isinstance(given, Array) and list(got.flat) == list(given.flat) for got, given in pairs
        ):
            return f"`{name}` is just the argument `{argument}`, as it was given."
    return None


def _factor(name: str, samples: list[Sample]) -> str | None:
    ratios = []
    for got, wanted, _ in samples:
        if not wanted.any():
            continue
        ratios.append(float((got * wanted).sum() / (wanted * wanted).sum()))
        if not _is_close(got, ratios[-1] * wanted).all():
            return None
    if len(ratios) < MIN_FAILURES:
        return None
    if np.allclose(ratios, ratios[0], rtol=PRECISION, atol=0):
        factor = number(ratios[0], 4).removesuffix(".0")
        return None if factor == "1" else f"`{name}` is {factor} times the right value."
    if sum(sample.wanted.size > 1 for sample in samples) >= MIN_FAILURES:
        return f"`{name}` is right up to a factor, which changes from call to call."
    return None


def _entries(name: str, samples: list[Sample]) -> str | None:
    longer = [sample for sample in samples if sample.wanted.size > 1]
    if len(longer) < MIN_FAILURES or len({sample.wanted.ndim for sample in longer}) > 1:
        return None
    misses = [~_is_close(got, wanted) for got, wanted, _ in longer]
    nouns = ("entry",) if longer[0].wanted.ndim == 1 else ("row", "column")
    for axis, noun in enumerate(nouns if longer[0].wanted.ndim <= 2 else ()):
        for end, index in (("first", 0), ("last", -1)):
            at_end = any(miss.take(index, axis).any() for miss in misses)
            elsewhere = any(np.delete(miss, index, axis).any() for miss in misses)
            if at_end and not elsewhere:
                return f"Only the {end} {noun} of `{name}` is wrong."
            # Where few entries are wrong, it may be chance that this one never is.
            mostly = sum(miss.mean() >= 0.5 for miss in misses) > len(misses) / 2
            if mostly and not at_end:
                return f"The {end} {noun} of `{name}` is right, so the slip is in the others."
    return None


def _offset(name: str, samples: list[Sample]) -> str | None:
    gaps = np.concatenate([(sample.got - sample.wanted).ravel() for sample in samples])
    if gaps[0] and np.allclose(gaps, gaps[0], rtol=PRECISION, atol=0):
        size = number(abs(gaps[0]), 4).removesuffix(".0")
        return f"`{name}` is too {'large' if gaps[0] > 0 else 'small'} by {size}."
    return None
