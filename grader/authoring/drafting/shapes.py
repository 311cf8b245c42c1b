"""The shapes of a plan's inputs, in named sizes, and lengths for those that the examples allow."""

from collections.abc import Collection

from msgspec.structs import replace

from grader.authoring.drafting.inputs import InputSlot, Lengths, is_like
from grader.authoring.drafting.plans import CallPlan, unused
from grader.authoring.drafting.sources import as_array
from grader.model.rubric import Cases, Input

Ranges = dict[InputSlot, Input]
"""How the entries of each input are drawn."""
Sizes = dict[str, int]
"""The length of each size."""

VARIANTS = 3
# Points, colours and the like have so few entries, and code may spell each of them out.
MAX_SMALL, MAX_SMALL_ROW = 3, 4
# Beyond this a length is that of a data set, whose factors nobody chose.
MAX_TYPED = 30
MAX_BATCH, MAX_LENGTH, LENGTH_IF_RANDOM = 128, 400, 100


class Shapes:
    """Axes that have the same length in every example share a size."""

    def __init__(self, plan: CallPlan) -> None:
        self._plan, slots = plan, plan.slots
        arrays = sorted((slot for slot in slots if slot.axes), key=lambda slot: -len(slot.axes))
        axes = [axis for slot in arrays for axis in slot.axes if set(axis) != {1}]
        if axes:  # The longest mostly counts the examples, and is called `m`.
            axes.insert(0, max(axes, key=min))
        self.counts: dict[InputSlot, str] = {}
        """The arguments that are themselves a size, such as a number of classes."""
        names: dict[Lengths, str] = {}
        for slot in (s for s in slots if s.is_setting and min(s.values) > 1 and "." not in s.name):
            lengths = tuple(slot.values)
            labels = (each for each in slots if each.classes)
            is_classes = any(set(lengths) == {each.classes} for each in labels)
            if lengths not in names and (is_classes or lengths in axes):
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
        self._settings = [
            tuple(slot.values)
            for slot in slots
            if slot.is_setting and slot not in self.counts
            if max(slot.values) <= (MAX_BATCH if slot.is_batch else MAX_TYPED)
        ]

    def places(self, size: str) -> list[tuple[InputSlot, int]]:
        """Each input that has this size, with the axis."""
        found = []
        for slot, shape in self.of.items():
            found += [(slot, axis) for axis, name in enumerate(shape) if name == size]
        return found

    def is_stated(self, size: str) -> bool:
        """Whether a docstring, or an argument that is not drawn, gives it as a number."""
        if self.lengths[size] in self._plan.listed_sizes:
            return True
        return any(isinstance(slot.stated(axis), int) for slot, axis in self.places(size))

    def is_free(self, size: str) -> bool:
        """Whether something shows that it may have another length than the examples'."""
        lengths, places = self.lengths[size], self.places(size)
        if len(set(lengths)) > 1:
            return lengths not in self._plan.listed_sizes
        # With a column of ones, two columns are those of a straight line.
        is_line = any(axis and slot.moderate.first_column for slot, axis in places)
        if self.is_stated(size) or (is_line and lengths[0] == 2):
            return False
        if any(slot.stated(axis) or axis in slot.measured for slot, axis in places):
            return True
        for slot, axis in places:
            counts_rows = axis == 0 and len(slot.axes) > 1 and slot.axes[0] > max(slot.axes[1:])
            if counts_rows:
                return True
        is_of_rows = any(axis > 0 for _, axis in places)
        return not places or lengths[0] > (MAX_SMALL_ROW if is_of_rows else MAX_SMALL)

    def variants(self, kept: Collection[str] = (), *, tight: bool = False) -> list[Sizes]:
        """A few choices of lengths that keep all which the examples share, the smallest first.

        The `kept` sizes have the first example's length. With `tight`, two sizes that are one
        apart stay so, although a single example may show that by chance.
        """
        fixed = {n: seen[0] for n, seen in self.lengths.items() if n in kept or not self.is_free(n)}
        found: list[Sizes] = []
        for variant in range(VARIANTS):
            sizes = dict(fixed)
            free = sorted(self.lengths.keys() - fixed.keys(), key=lambda n: (self.lengths[n], n))
            for name in free:
                allowed = self._allowed(name, sizes, is_largest=name == free[-1], tight=tight)
                # Two sizes of one length would hide a transposition.
                allowed = [n for n in allowed if n not in sizes.values()] or allowed
                if not allowed:
                    break
                # The largest grows first, so that the others are not always just below it.
                skip = variant if name == free[-1] else (variant + 1) // 2
                sizes[name] = allowed[min(skip, len(allowed) - 1)]
            else:
                if sizes not in found:
                    found.append({name: sizes[name] for name in self.lengths})
        return found

    def _allowed(self, size: str, chosen: Sizes, *, is_largest: bool, tight: bool) -> list[int]:
        seen = self.lengths[size]
        least = min(3 if is_largest else 2, max(min(seen), 2))
        if self._plan.is_random:  # Ways of sampling that are alike on many rows differ on a few.
            least = min(*seen, LENGTH_IF_RANDOM) if is_largest else least
        others = [(self.lengths[name], length, False) for name, length in chosen.items()]
        others += [(values, value, True) for values in self._settings for value in set(values)]
        allowed = []
        for length in range(least, MAX_LENGTH):
            if is_like(length, seen, only_parity=min(seen) > MAX_TYPED) and all(
                _relates(length, seen, other, theirs, is_setting=is_setting, tight=tight)
                for theirs, other, is_setting in others
            ):
                allowed.append(length)
            if len(allowed) > VARIANTS + len(chosen):
                break
        return allowed

    def _within_sizes(self, slot: InputSlot, spec: Input, sizes: Sizes) -> Input:
        """Without those of a setting's values that pass a size which it never passed."""
        values = spec.one_of or []
        for name, length in sizes.items():
            seen = self.lengths.get(name, ())
            if seen and all(value <= most for value, most in zip(slot.values, seen, strict=True)):
                values = [v for v in values if isinstance(v, int) and v <= length] or values
        return replace(spec, one_of=values) if values else spec

    def group(self, sizes: Sizes, ranges: Ranges) -> Cases:
        """The group of cases with these shapes, sizes and ranges."""
        inputs = {
            slot.name: replace(spec, shape=self.of[slot], nonzero=_lacks_zeros(slot, spec))
            for slot, spec in ranges.items()
            if slot not in self.counts and slot not in self._plan.fixed
        }
        for slot in ranges:
            if slot.is_setting and slot.name in inputs:
                inputs[slot.name] = self._within_sizes(slot, inputs[slot.name], sizes)
        used = {size for spec in inputs.values() for size in (*spec.shape, spec.below)}
        used.update(self.counts.values())
        kept = {name: (length, length) for name, length in sizes.items() if name in used}
        cap = next((slot.name for slot in ranges if slot.is_cap), None)
        return Cases(sizes=kept, inputs=inputs, skip_errors=True, cap=cap)


def _lacks_zeros(slot: InputSlot, spec: Input) -> bool:
    """Round numbers are often exactly 0. As a pivot, that is a case which no example shows."""
    can_be_zero = spec.between and not spec.whole and spec.between[0] <= 0 <= spec.between[1]
    return bool(can_be_zero) and slot.has_full_rank and all(as_array(v).all() for v in slot.values)


def _relates(
    length: int, seen: Lengths, other: int, theirs: Lengths, *, is_setting: bool, tight: bool
) -> bool:
    """Whether two lengths have the order, distance and divisibility that they always had."""
    gaps = {a - b for a, b in zip(seen, theirs, strict=True)}
    is_varied = len(set(seen)) > 1
    if len(gaps) == 1 and (is_varied or (tight and gaps <= {-1, 1})) and not is_setting:
        return length - other in gaps
    gap = length - other
    if (min(gaps) >= 0 and gap < min(*gaps, 1)) or (max(gaps) <= 0 and gap > max(*gaps, -1)):
        return False
    if not (is_setting or is_varied or max(*seen, *theirs) <= MAX_TYPED) or min(theirs) < 2:
        return True
    if all(a % b == 0 for a, b in zip(seen, theirs, strict=True)):
        return length % other == 0
    if all(b % a == 0 for a, b in zip(seen, theirs, strict=True)) and not is_setting:
        return other % length == 0
    return True
