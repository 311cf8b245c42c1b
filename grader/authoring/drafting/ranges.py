"""Finding the widest sizes and ranges of inputs on which the reference still works."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from random import Random

import numpy as np
from msgspec.structs import replace

from grader.authoring.child import TimeUp
from grader.authoring.drafting.inputs import CannotDraft, InputSlot
from grader.authoring.drafting.plans import unused
from grader.authoring.drafting.probing import Prober, Quality, sample
from grader.authoring.drafting.shapes import Ranges, Shapes, Sizes
from grader.authoring.drafting.sources import written
from grader.model.rubric import Cases, Input
from grader.model.values.tree import Array

SLOW_SECONDS, CASES, CASES_IF_SLOW = 0.005, 30, 8
MAX_FACTOR = 3
# The first size, which mostly counts examples, is tried at each of these. Any other is SOME.
FEW, MORE, MANY, SOME = (2, 7), (6, 9), (30, 40), (2, 4)


class RangeSearch:
    """Starts from a way of drawing that works, and widens one size or range at a time."""

    def __init__(self, prober: Prober) -> None:
        self._prober, self._plan, self._shapes = prober, prober.plan, Shapes(prober.plan)

    def groups(self) -> list[Cases]:
        """The widest group that works, after a narrower one if that is far out."""
        sizes, ranges, quality = self._start()

        def is_as_good(sizes: Sizes, ranges: Ranges) -> bool:
            nonlocal quality
            if (found := self._quality(sizes, ranges)) < quality:
                return False
            quality = found
            return True

        for name, lengths in list(self._shapes.lengths.items()) if sizes else ():
            if sizes[name][0] == sizes[name][1] and is_as_good(sizes | {name: SOME}, ranges):
                sizes[name] = SOME
            # Code for points in the plane takes longer vectors too, and ignores the rest.
            if set(lengths) == {2} and self._ignores_the_rest(name, sizes, ranges):
                sizes[name] = (2, 2)
        sizes = self._with_own_sizes(sizes, ranges)
        start = dict(ranges)
        for slot in (
            each for each in ranges if not ranges[each].below and each not in self._shapes.counts
        ):
            is_real = slot.moderate == ranges[slot] or not slot.axes
            for spec in self._wider_ranges(slot) if is_real or not ranges[slot].whole else ():
                if is_as_good(sizes, ranges | {slot: spec}):
                    ranges[slot] = spec
                    break
        self._quality(sizes, ranges)  # This times a call, which decides the number of cases.
        groups = [self._group(sizes, ranges)]
        # Far out, whatever happens near 0 is seldom drawn and hides in the tolerance.
        near = {
            s: start[s]
            for s, spec in ranges.items()
            if s.axes and spec.between and spec.between[1] > 10 and not spec.whole
        }
        if near and is_as_good(sizes, ranges | near) and ranges | near != ranges:
            groups.insert(0, self._group(sizes, ranges | near))
        return [_with_fixed_sizes_written_in(group, self._plan.takes) for group in groups]

    def _group(self, sizes: Sizes, ranges: Ranges) -> Cases:
        is_slow = self._prober.call_seconds > SLOW_SECONDS
        return replace(self._shapes.group(sizes, ranges), count=CASES_IF_SLOW if is_slow else CASES)

    def _quality(self, sizes: Sizes, ranges: Ranges) -> Quality:
        return self._prober.quality(self._group(sizes, ranges))

    def _size_choices(self) -> Iterator[Sizes]:
        original = {
            name: (lengths[0], lengths[0]) for name, lengths in self._shapes.lengths.items()
        }
        first = next((n for n in self._shapes.lengths if n not in self._shapes.counts.values()), "")
        for rows in (FEW, MORE, MANY):
            yield {name: rows if name == first else SOME for name in original}
        small = {name: MORE if name == first else SOME for name in original}
        for name in original:
            yield small | {name: original[name]}
        for name in original if len(original) > 2 else ():
            yield original | {name: small[name]}
        yield original

    def _start(self) -> tuple[Sizes, Ranges, Quality]:
        """The first way of drawing that works at all."""
        slots = self._plan.slots
        moderate = {slot: slot.moderate for slot in slots}
        levels = [moderate, {slot: slot.observed for slot in slots}]
        # Labels must be told apart from the numbers beside them first.
        levels += [
            moderate | {slot: slot.observed} for slot in slots if slot.observed.whole and slot.axes
        ]
        for sizes in self._size_choices():
            for level in levels:
                for ranges in self._with_classes(level):
                    if (quality := self._quality(sizes, ranges)).works:
                        return sizes, ranges, quality
        for slot in (slot for slot in slots if slot.axes or slot in self._shapes.counts):
            if "." in slot.name or not (self._plan.is_example and written(slot.values[0])):
                raise CannotDraft(f"on drawn inputs {self._prober.problem}")
            self._plan.fixed.add(slot)
        self._shapes.counts = {}
        self._prober.compile()
        exact = {
            slot: replace(slot.observed, one_of=slot.values[:1]) for slot in slots if not slot.axes
        }
        if not (quality := self._quality({}, exact)).works:
            raise CannotDraft(self._prober.problem)
        if self._plan.fixed:
            names = ", ".join(f"`{slot.name}`" for slot in slots if slot in self._plan.fixed)
            self._plan.remarks.append(
                f"keeps the example's {names}, since on others {self._prober.problem}"
            )
        return {}, exact, quality

    def _with_classes(self, ranges: Ranges) -> Iterator[Ranges]:
        """Labels go up to one of the sizes, if the examples allow that. The likeliest first."""
        labels = [slot for slot in ranges if slot.classes]
        for name, lengths in sorted(self._shapes.lengths.items(), key=lambda item: max(item[1])):
            fitting = [
                slot
                for slot in labels
                if name not in self._shapes.of[slot]
                and all(
                    np.max(np.asarray(v)) < n for v, n in zip(slot.values, lengths, strict=True)
                )
            ]
            below = dict.fromkeys(fitting, Input(below=name))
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
        sizes = dict.fromkeys(self._shapes.lengths, (3, 3))
        threes = ranges | dict.fromkeys(labels, Input(one_of=[3], whole=True))

        def works(length: int) -> bool:
            group = self._group(sizes | {size: (length, length)}, threes)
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
        return [
            replace(spec, between=(max(spec.between[0], -MAX_FACTOR), MAX_FACTOR))
            if slot.axes and spec.between and not spec.whole and spec.between[1] > MAX_FACTOR
            else spec
            for spec in slot.wider
        ]

    def _ignores_the_rest(self, size: str, sizes: Sizes, ranges: Ranges) -> bool:
        group = self._group(sizes | {size: (3, 3)}, ranges)
        given = sample(group, Random(0))
        changed = dict(given)
        for name, spec in group.inputs.items():
            if size in spec.shape and isinstance(array := given[name], Array):
                numbers = array.numpy()
                if not spec.is_whole:  # The factors differ, so that the changes do not cancel.
                    np.moveaxis(numbers, spec.shape.index(size), 0)[2] *= -50 - 20 * len(name)
                changed[name] = Array.of(numbers, array.entries)
        with suppress(Exception, TimeUp):
            return changed != given and self._prober.results(given) == self._prober.results(changed)
        return False

    def _with_own_sizes(self, sizes: Sizes, ranges: Ranges) -> Sizes:
        """An example's matrix may be square by chance. If so, give each axis its own size."""
        for slot, twin in [
            (s, i) for s, shape in self._shapes.of.items() for i in range(len(shape))
        ]:
            old, before = self._shapes.of[slot][twin], self._shapes.of
            if old not in before[slot][:twin] or slot.structure or old not in sizes:
                continue
            assert isinstance(old, str)
            new = unused("n", {*sizes, *(each.name for each in ranges)})
            places = [
                (s, i)
                for s, axes in before.items()
                if s is not slot
                for i, n in enumerate(axes)
                if n == old
            ]
            subsets = (c for k in range(len(places) + 1) for c in combinations(places, k))
            for subset in subsets if len(places) <= 6 and sizes[old][0] < sizes[old][1] else ():
                self._shapes.of = {each: list(axes) for each, axes in before.items()}
                for each, axis in ((slot, twin), *subset):
                    self._shapes.of[each][axis] = new
                shapes = ({old: (5, 5), new: (3, 3)}, {old: (3, 3), new: (5, 5)})
                if all(self._quality(sizes | two, ranges).works for two in shapes):
                    sizes = sizes | {new: SOME}
                    break
                self._shapes.of = before
        return sizes


def _with_fixed_sizes_written_in(group: Cases, arguments: list[str]) -> Cases:
    named = {*arguments, *(spec.below for spec in group.inputs.values())}
    fixed = {n: low for n, (low, high) in group.sizes.items() if low == high and n not in named}
    inputs = {
        name: replace(spec, shape=[fixed.get(str(size), size) for size in spec.shape])
        for name, spec in group.inputs.items()
    }
    sizes = {name: size for name, size in group.sizes.items() if name not in fixed}
    return replace(group, sizes=sizes, inputs=inputs)
