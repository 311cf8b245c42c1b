"""Cases beyond the evidence on which the reference works. Each is a question for the author."""

import re
from collections.abc import Iterator
from itertools import combinations, islice
from typing import NamedTuple

from msgspec.structs import replace

from grader.authoring.drafting.docstrings import said_of
from grader.authoring.drafting.inputs import InputSlot
from grader.authoring.drafting.plans import unused
from grader.authoring.drafting.probing import Prober
from grader.authoring.drafting.ranges import Drawing
from grader.authoring.drafting.shapes import Sizes
from grader.model.rubric import Cases, Input

MAX_QUESTIONS, CASES, MAX_SHARING, FEW_STEPS = 5, 6, 4, 3
BOUNDED = re.compile(r"at (most|least)|\bno (long|short|more|fewer)|(long|short)er than|[<>]")
TALL_OR_WIDE = re.compile(r"\b(tall|wide|rank [a-z]|full (column|row) rank|(ov|und)erdetermined)\b")


class Question(NamedTuple):
    """`asks` completes "... are right on cases like yours, and fail only ..."."""

    asks: str
    group: Cases
    prober: Prober


def questions(prober: Prober, drawing: Drawing) -> list[Question]:
    """Each differs from the drawn cases in one way that no docstring rules out."""
    found: list[Question] = []
    kinds = (
        _few_steps,
        _without_structure,
        _other_signs,
        _missing_labels,
        _other_settings,
        _other_sizes,
        _not_square,
        _zeros,
    )
    for kind in kinds:
        for question in kind(prober, drawing):
            if len(found) == MAX_QUESTIONS:
                return found
            is_new = all(question.asks != other.asks for other in found)
            if is_new and question.prober.quality([question.group]) >= drawing.quality:
                found.append(question._replace(group=replace(question.group, count=CASES)))
    return found


def _with(drawing: Drawing, changes: dict[InputSlot, Input]) -> Cases:
    return drawing.shapes.group(drawing.variants[-1], drawing.ranges | changes)


def _said(prober: Prober, slot: InputSlot) -> str:
    """All that the docstring says of an argument."""
    docstring = prober.plan.about.partition("\n")[2]
    return f"{slot.about.words.lower()} {said_of(slot.name, docstring)}"


def _has_stated_parity(said: str, number: int) -> bool:
    """Whether these words ask for this number's parity, and not for either."""
    return set(re.findall(r"\b(odd|even)\b", said)) == {"odd" if number % 2 else "even"}


def _few_steps(prober: Prober, drawing: Drawing) -> Iterator[Question]:
    """Every method that converges ends in the same place. Its first steps tell it from others."""
    for slot in drawing.ranges:
        if slot.is_cap and not prober.plan.is_random:
            group = _with(drawing, {slot: Input(one_of=[FEW_STEPS], whole=True)})
            asks = f"where `{slot.name}` is {FEW_STEPS}, too few steps to converge"
            yield Question(asks, replace(group, cap=None), prober)


def _missing_labels(prober: Prober, drawing: Drawing) -> Iterator[Question]:
    for slot, spec in drawing.ranges.items():
        if spec.every and spec.below:
            lacking = Input(below=max(drawing.variants[-1][str(spec.below)] - 1, 1))
            group = _with(drawing, {slot: lacking})
            yield Question(f"where `{slot.name}` lacks the last class", group, prober)


def _zeros(prober: Prober, drawing: Drawing) -> Iterator[Question]:
    group = _with(drawing, {})
    inputs = {name: replace(spec, nonzero=False) for name, spec in group.inputs.items()}
    names = [f"`{name}`" for name, spec in group.inputs.items() if spec.nonzero]
    if names:
        asks = f"where {' or '.join(names)} has entries that are exactly 0"
        yield Question(asks, replace(group, inputs=inputs), prober)


def _without_structure(prober: Prober, drawing: Drawing) -> Iterator[Question]:
    for slot in drawing.ranges:
        if not (slot.structure and slot.unstructured) or slot in prober.plan.fixed:
            continue
        stems = [word[:6] for word in re.findall(r"\w{6,}", slot.structure.name)]
        is_said = any(stem in _said(prober, slot) for stem in stems)
        if not (is_said or prober.plan.is_invented):
            plain = prober.of_plan(prober.plan.without_structure(slot))
            asks = f"where `{slot.name}` is not {slot.structure.name}"
            yield Question(asks, _with(drawing, {slot: slot.unstructured}), plain)


def _other_signs(prober: Prober, drawing: Drawing) -> Iterator[Question]:
    slots = [slot for slot in drawing.ranges if slot not in prober.plan.fixed]
    has_arrays = any(slot.axes for slot in slots)
    changes = {}
    for slot in slots:
        spec = drawing.ranges[slot]
        is_said = re.search(r"positive|negative|probabilit|>=? ?0", _said(prober, slot))
        # Beside arrays, a single number is a rate or a penalty, which nobody makes negative.
        if is_said or slot.structure or slot.classes or (has_arrays and not slot.axes):
            continue
        if spec.between and (spec.between[0] >= 0 or spec.between[1] <= 0):
            reach = max(map(abs, spec.between))
            changes[slot] = replace(spec, between=(-reach, reach))
    for chosen in [changes, *({slot: spec} for slot, spec in changes.items())] if changes else ():
        names = " or ".join(f"`{slot.name}`" for slot in chosen)
        has_positives = any(min(drawing.ranges[slot].between or (0,)) >= 0 for slot in chosen)
        sign = "negative" if has_positives else "positive"
        asks = f"where {names} has {sign} entries" if has_arrays else f"where {names} is {sign}"
        group = _with(drawing, chosen)
        if prober.quality([group]) >= drawing.quality:
            yield Question(asks, group, prober)
            return


def _other_settings(prober: Prober, drawing: Drawing) -> Iterator[Question]:
    for slot, spec in drawing.ranges.items():
        if slot.axes or slot.is_cap or slot in drawing.shapes.counts or not spec.one_of:
            continue
        values = spec.one_of
        if all(type(value) is bool for value in values) and len(values) == 1:
            other = Input(one_of=[not values[0]])
            asks = f"where `{slot.name}` is {not values[0]}"
        elif all(type(value) is int for value in slot.values) and max(slot.values) < 100:
            first = max(slot.values[0], 0)
            step = 2 if _has_stated_parity(_said(prober, slot), first) else 1
            others = (first + step, first - step, first + 3 * step)
            near = [n for n in others if n > 0 and n not in values][:2]
            if not near:
                continue
            other = Input(one_of=[*near], whole=True)
            asks = f"where `{slot.name}` is {' or '.join(map(str, sorted(near)))}"
        else:
            continue
        yield Question(asks, _with(drawing, {slot: other}), prober)


def _other_sizes(prober: Prober, drawing: Drawing) -> Iterator[Question]:
    shapes, sizes = drawing.shapes, drawing.variants[-1]
    open_sizes = [name for name in sizes if shapes.places(name) and not shapes.is_stated(name)]

    def question(asks: str, changes: Sizes) -> Question:
        return Question(asks, shapes.group(sizes | changes, drawing.ranges), prober)

    for name in open_sizes:
        seen = {variant[name] for variant in drawing.variants}
        slot, axis = shapes.places(name)[0]
        parts = ("entries",) if len(slot.axes) == 1 else ("rows", "columns")
        what = parts[axis] if len(slot.axes) < 3 else f"entries along axis {axis}"
        said = " ".join(_said(prober, each) for each, _ in shapes.places(name))
        if len(seen) == 1:
            has = f"does not have {sizes[name]}" if sizes[name] > 1 else "has several"
            yield question(f"where `{slot.name}` {has} {what}", {name: sizes[name] + 2})
        elif len({n % 2 for n in seen}) == 1 and not _has_stated_parity(said, sizes[name]):
            parity = "an even" if sizes[name] % 2 else "an odd"
            asks = f"where `{slot.name}` has {parity} number of {what}"
            yield question(asks, {name: sizes[name] + 1})
    for one, other in combinations(open_sizes, 2):
        short, long = sorted((one, other), key=sizes.__getitem__)
        (slot, axis), (longer, _) = shapes.places(short)[0], shapes.places(long)[0]
        if not all(variant[short] < variant[long] for variant in drawing.variants):
            continue
        swapped = {short: sizes[long], long: sizes[short]}
        if sorted(map(str, shapes.of[slot])) == sorted((one, other)):
            more, fewer = ("columns", "rows") if axis else ("rows", "columns")
            if not TALL_OR_WIDE.search(_said(prober, slot)):
                yield question(f"where `{slot.name}` has more {more} than {fewer}", swapped)
        elif len(slot.axes) == len(longer.axes) == 1:
            of_both = said_of(longer.name.lower(), _said(prober, slot))
            if not BOUNDED.search(of_both):
                yield question(f"where `{slot.name}` is longer than `{longer.name}`", swapped)


def _not_square(prober: Prober, drawing: Drawing) -> Iterator[Question]:
    """A matrix may be square by chance. Each other axis of that size goes with one of its two."""
    shapes, sizes = drawing.shapes, drawing.variants[-1]
    for slot, shape in shapes.of.items():
        is_said = slot.about.shape or re.search(r"\bsquare\b(?! root)", _said(prober, slot))
        size = shape[0] if len(shape) == 2 and shape[0] == shape[1] else None
        if not isinstance(size, str) or size not in sizes or slot.structure or is_said:
            continue
        new = unused("n", {*sizes, *(each.name for each in shapes.of)})
        others = [place for place in shapes.places(size) if place[0] is not slot]
        subsets = (c for k in range(len(others) + 1) for c in combinations(others, k))
        for subset in islice(subsets, 2**MAX_SHARING):
            group = shapes.group(sizes | {size: sizes[size] + 1}, drawing.ranges)
            inputs = dict(group.inputs)
            for each, axis in ((slot, 1), *subset):
                axes = list(inputs[each.name].shape)
                axes[axis] = new
                inputs[each.name] = replace(inputs[each.name], shape=axes)
            columns = max(sizes[size] - 1, 2)
            group = replace(group, inputs=inputs, sizes=group.sizes | {new: (columns, columns)})
            yield Question(f"where `{slot.name}` is not square", group, prober)
