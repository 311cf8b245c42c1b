"""The shapes of a plan's inputs, in named sizes such as `m` and `n`."""

from msgspec.structs import replace

from grader.authoring.drafting.inputs import COUNT, InputSlot, Lengths
from grader.authoring.drafting.plans import CallPlan, unused
from grader.model.rubric import Cases, Input

Ranges = dict[InputSlot, Input]
"""How the entries of each input are drawn."""
Sizes = dict[str, tuple[int, int]]
"""The least and the greatest length of each size."""


class Shapes:
    """Axes that have the same length in every example share a size."""

    def __init__(self, plan: CallPlan) -> None:
        self._plan, slots = plan, plan.slots
        arrays = sorted((slot for slot in slots if slot.axes), key=lambda slot: -len(slot.axes))
        arrays.sort(key=lambda slot: slot.name.lower() != "x")
        axes = [axis for slot in arrays for axis in slot.axes if set(axis) != {1}]
        if len(set(axes)) > 1 and min(axes[1]) > 2 * max(axes[0]):  # Examples are columns here.
            axes.insert(0, axes[1])
        self.counts: dict[InputSlot, str] = {}
        """The arguments that are themselves a size, such as a number of classes."""
        names: dict[Lengths, str] = {}
        for slot in (s for s in slots if s.is_count and "." not in s.name):
            lengths = tuple(slot.values)
            is_classes = {each.classes for each in slots} & set(lengths)
            is_axis = lengths in axes and not COUNT.search(slot.name)
            if lengths not in names and (is_classes or is_axis):
                names[lengths] = self.counts[slot] = slot.name
        taken, letters = {slot.name for slot in slots}, iter("mnkpqrsuv" * len(axes))
        for axis in axes:
            if axis not in names:
                names[axis] = unused(next(letters), {*taken, *names.values()})
        self.lengths = {name: lengths for lengths, name in names.items()}
        """The length that each size had in each example."""
        self.of: dict[InputSlot, list[int | str]] = {
            slot: [names.get(axis, 1) for axis in slot.axes] for slot in slots
        }
        """The shape of each input."""
        for slot in arrays:
            if any("columns=" in form for form in slot.forms):  # A DataFrame keeps its columns.
                self.of[slot][1] = slot.axes[1][0]

    def group(self, sizes: Sizes, ranges: Ranges) -> Cases:
        """The group of cases with these shapes, sizes and ranges."""
        inputs = {
            slot.name: replace(spec, shape=self.of[slot])
            for slot, spec in ranges.items()
            if slot not in self.counts and slot not in self._plan.fixed
        }
        used = {size for spec in inputs.values() for size in (*spec.shape, spec.below)}
        kept = {n: size for n, size in sizes.items() if n in used or n in self.counts.values()}
        return Cases(sizes=kept, inputs=inputs, skip_errors=True)
