"""Finding sizes and ranges inside the evidence on which the reference works."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from random import Random

import numpy as np
from msgspec.structs import replace

from grader.authoring.child import TimeUp
from grader.authoring.drafting.inputs import CannotDraft, InputSlot
from grader.authoring.drafting.probing import Prober, Quality, sample
from grader.authoring.drafting.roles import is_real, settle_tolerance
from grader.authoring.drafting.shapes import Ranges, Shapes, Sizes
from grader.authoring.drafting.sources import written
from grader.model.rubric import Cases, Input

SLOW_SECONDS, CASES, CASES_IF_SLOW = 0.005, 30, 9
MAX_FACTOR, FAR_OUT = 3, 10
CASES_FOR_ROLES = 4


@dataclass
class Drawing:
    """How a plan's cases are drawn: one group for each variant of the sizes."""

    shapes: Shapes
    variants: list[Sizes]
    ranges: Ranges
    quality: Quality
    groups: list[Cases]


class RangeSearch:
    """Starts from a way of drawing that works, and widens its ranges as far as the evidence."""

    def __init__(self, prober: Prober) -> None:
        self._prober, self._plan, self._shapes = prober, prober.plan, Shapes(prober.plan)

    def drawing(self) -> Drawing:
        """Raises CannotDraft if the reference works on no drawn case."""
        variants, start, quality = self._start()
        options = self._options(variants, start)
        ranges = dict(start)
        widest = ranges | {slot: specs[0] for slot, specs in options.items()}
        if options and self._quality(variants, widest) >= quality:
            ranges, options = widest, {}
        for slot, specs in options.items():
            for spec in specs:
                if self._quality(variants, ranges | {slot: spec}) >= quality:
                    ranges[slot] = spec
                    break
        groups = [self._shapes.group(sizes, ranges) for sizes in variants]
        # Far out, whatever happens near 0, or to a smaller input, hides in the tolerance.
        near = {slot: start[slot] for slot, spec in ranges.items() if _is_far_out(slot, spec)}
        if ranges | near != ranges and self._quality(variants[:1], ranges | near) >= quality:
            groups.insert(0, self._shapes.group(variants[0], ranges | near))
        total = CASES_IF_SLOW if self._prober.call_seconds > SLOW_SECONDS else CASES
        groups = [replace(group, count=total // len(groups)) for group in groups]
        return Drawing(self._shapes, variants, ranges, quality, groups)

    def _options(self, variants: list[Sizes], ranges: Ranges) -> dict[InputSlot, list[Input]]:
        """The wider ranges of each input. A tolerance and a setting keep the examples' values."""
        options = {}
        tried = []
        if any(not slot.axes for slot in ranges):
            group = self._shapes.group(variants[0], ranges)
            tried = list(self._prober.samples(group, CASES_FOR_ROLES))
        for slot, spec in ranges.items():
            if spec.below or slot.is_cap or slot in self._shapes.counts:
                continue
            if slot.axes:
                options[slot] = self._wider_ranges(slot) if spec == slot.moderate else []
            elif slot.is_setting:
                options[slot] = slot.if_real if is_real(self._prober, slot, tried) else []
            elif not settle_tolerance(self._prober, slot, tried):
                options[slot] = slot.wider
        return {slot: specs for slot, specs in options.items() if specs}

    def _quality(self, variants: list[Sizes], ranges: Ranges) -> Quality:
        return self._prober.quality([self._shapes.group(sizes, ranges) for sizes in variants])

    def _size_choices(self) -> Iterator[list[Sizes]]:
        """With ever more sizes as in the first example, for relations that are not known here."""
        shapes, names = self._shapes, set(self._shapes.lengths)
        choices = [shapes.variants(), shapes.variants(tight=True)]
        choices += [shapes.variants([name]) for name in shapes.lengths]
        choices += [shapes.variants(names - {name}) for name in shapes.lengths]
        choices.append(shapes.variants(names))
        for index, variants in enumerate(choices):
            if variants and variants not in choices[:index]:
                yield variants

    def _start(self) -> tuple[list[Sizes], Ranges, Quality]:
        """The first way of drawing that works at all."""
        slots = self._plan.slots
        moderate = {slot: slot.moderate for slot in slots}
        # Labels must be told apart from the numbers beside them first.
        whole = {slot: slot.observed for slot in slots if slot.observed.whole and slot.axes}
        levels = [moderate, *(moderate | {slot: spec} for slot, spec in whole.items())]
        levels += [moderate | whole, {slot: slot.observed for slot in slots}]
        levels = [level for index, level in enumerate(levels) if level not in levels[:index]]
        for variants in self._size_choices():
            for level in levels:
                for ranges in self._with_classes(level):
                    if (quality := self._quality(variants, ranges)).works:
                        return variants, ranges, quality
        for slot in (slot for slot in slots if slot.axes or slot in self._shapes.counts):
            if "." in slot.name or not (self._plan.is_example and written(slot.values[0])):
                raise CannotDraft(f"on drawn inputs {self._prober.problem}")
            self._plan.fixed.add(slot)
        self._shapes.counts = {}
        self._prober.compile()
        exact = {
            slot: replace(slot.observed, one_of=slot.values[:1])
            for slot in slots
            if slot not in self._plan.fixed
        }
        if not (quality := self._quality([{}], exact)).works:
            raise CannotDraft(self._prober.problem)
        if self._plan.fixed:
            names = ", ".join(f"`{slot.name}`" for slot in slots if slot in self._plan.fixed)
            self._plan.remarks.append(
                f"keeps the example's {names}, since on others {self._prober.problem}"
            )
        return [{}], exact, quality

    def _with_classes(self, ranges: Ranges) -> Iterator[Ranges]:
        """Labels go up to one of the sizes, if the examples allow that. The likeliest first."""
        labels = [slot for slot in ranges if slot.classes and ranges[slot].whole]
        for name, lengths in sorted(self._shapes.lengths.items(), key=lambda item: max(item[1])):
            fitting = [
                slot
                for slot in labels
                if name not in self._shapes.of[slot]
                and all(
                    np.max(np.asarray(v)) < n for v, n in zip(slot.values, lengths, strict=True)
                )
            ]
            below = {}
            for slot in fitting:
                counts = [len(np.unique(np.asarray(value))) for value in slot.values]
                below[slot] = Input(below=name, every=tuple(counts) == lengths)
            # Labels of 0 and 1 stay so, unless the reference is seen to mind how many there are.
            if fitting and (
                max(s.classes for s in fitting) > 2
                or name in self._shapes.counts.values()
                or self._indexes(name, ranges, fitting)
            ):
                yield ranges | below
        yield ranges

    def _indexes(self, size: str, ranges: Ranges, labels: list[InputSlot]) -> bool:
        """Whether the labels index an axis of this size: a 3 needs it to be at least 4 long."""
        sizes = dict.fromkeys(self._shapes.lengths, 3)
        threes = ranges | dict.fromkeys(labels, Input(one_of=[3], whole=True))

        def works(length: int) -> bool:
            group = self._shapes.group(sizes | {size: length}, threes)
            given = sample(group, Random(0))
            with suppress(Exception, TimeUp):
                self._prober.results(given)
                return True
            return False

        return not works(3) and works(4)

    def _wider_ranges(self, slot: InputSlot) -> list[Input]:
        """Inside an exponential, products of large inputs overflow in some right styles."""
        if not self._plan.is_exponential or sum(bool(each.axes) for each in self._plan.slots) < 2:
            return slot.wider
        wider = []
        for spec in slot.wider:
            if spec.between and not spec.whole:
                low, high = max(spec.between[0], -MAX_FACTOR), min(spec.between[1], MAX_FACTOR)
                spec = replace(spec, between=(min(low, 0.1), high))
            wider.append(spec)
        return wider


def _is_far_out(slot: InputSlot, spec: Input) -> bool:
    if not (slot.axes and spec.between) or spec.whole:
        return False
    return max(map(abs, spec.between)) > FAR_OUT
