"""From the values that one argument had in the examples to ways of drawing it."""

import ast
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, permutations
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from grader.authoring.drafting.docstrings import Described
from grader.authoring.drafting.recording import Link, Unknown
from grader.authoring.drafting.sources import SCALARS, Code, as_array, library_of, written
from grader.authoring.drafting.structure import Structure, structure_of
from grader.model.rubric import Input

# One round too many shows only in a few, but a progress line may divide their number by 10.
FEW_ROUNDS = 10
# With fewer, right ways of averaging random results would differ.
ROUNDS_IF_RANDOM = 50
MAX_CHOICES, MAX_RANKED = 20, 100
# Fewer zeros than this fall together too easily by chance.
MIN_MASKED = 3
# That 0 lies below a number as small as this says nothing of their order.
TINY = 0.01

Lengths = tuple[int, ...]
"""The length of one axis in each example. Axes with the same lengths share a size."""


class CannotDraft(Exception):
    """No cases can be drawn. The message completes "no cases are drawn for it, as ..."."""


class Taker(NamedTuple):
    """The function that takes an argument, and how the examples call it."""

    definition: ast.AST
    parameter: str
    about: Described
    takes_code: bool
    """Whether it is handed a function too, whose domain is unknown."""
    takes_only_whole: bool
    """Whether whole numbers are all that it works on, and so not mere settings."""
    is_random: bool
    is_cap: bool = False


@dataclass(eq=False)
class InputSlot:
    """One drawn argument, or one part of it, with ranges that stay inside the evidence.

    `moderate` is the range to try first, and `observed` that of the examples. They have no shape:
    that is in `axes`.
    """

    name: str
    values: list[Any]
    moderate: Input
    observed: Input
    wider: list[Input] = field(default_factory=list)
    """The widest first."""
    axes: list[Lengths] = field(default_factory=list)
    forms: list[str] = field(default_factory=list)
    """Expressions in `{0}` that give drawn numbers the examples' type."""
    structure: Structure | None = None
    mask: str = ""
    """The argument from which it has its structure, if any."""
    unstructured: Input | None = None
    """How it would be drawn without its structure."""
    classes: int = 0
    """For labels from 0, the least number of classes that the examples allow."""
    is_setting: bool = False
    """Whether it is a whole number that keeps the examples' values."""
    is_batch: bool = False
    """Whether it is a setting by which the solution divides a length into parts."""
    is_cap: bool = False
    """Whether it only ends an iteration that, in the examples, has converged by then."""
    counts_rounds: bool = False
    if_real: list[Input] = field(default_factory=list)
    """A setting's ranges, should it turn out to be a real number that was typed as a whole one."""
    about: Described = field(default_factory=Described)
    measured: set[int] = field(default_factory=set)
    """The axes whose length the solution asks for."""

    @cached_property
    def has_full_rank(self) -> bool:
        """Whether it is a matrix, and no example's rows or columns depend on the others."""
        if len(self.axes) != 2 or min(*self.axes[0], *self.axes[1]) < 2:
            return False
        corners = [_numbers(value)[:MAX_RANKED, :MAX_RANKED] * 1.0 for value in self.values]
        return all(np.linalg.matrix_rank(corner) == min(corner.shape) for corner in corners)

    def stated(self, axis: int) -> int | str | None:
        """What the docstring calls the length of an axis."""
        return self.about.shape[axis] if len(self.about.shape) == len(self.axes) else None


def is_like(number: int, seen: Sequence[int], *, only_parity: bool = False) -> bool:
    """Whether it has the parity and the small factors that all the seen numbers share."""
    are_powers = all(each >= 4 and each.bit_count() == 1 for each in seen)
    if are_powers:
        return number >= 4 and number.bit_count() == 1
    if all(each % 2 for each in seen) and number % 2 == 0:
        return False
    # Only several examples, or a length that is no single 3, can show a factor of 3.
    factor = math.gcd(2 if only_parity or set(seen) == {3} else 12, *seen)
    return number % factor == 0


def form_of(value: Any) -> object:
    """Examples are drawn together if their arguments have the same forms."""
    if isinstance(value, Link):
        return value.call.name, value.item, tuple(map(form_of, value.call.arguments.values()))
    if isinstance(value, (Code, Unknown)):
        return value
    if isinstance(value, SCALARS):
        return type(value) if value is None or isinstance(value, (str, bool, complex)) else float
    if (array := _numbers(value)) is not None:
        columns = tuple(getattr(value, "columns", ()))
        return type(value), array.ndim, columns, np.iscomplexobj(array)
    if parts := parts_of(value):
        return tuple((key, form_of(part)) for key, part in parts.items())
    return written(value)


def _numbers(value: Any) -> Any:
    if isinstance(value, (dict, set, range)) or (
        isinstance(value, (list, tuple))
        and any(hasattr(item, "__array__") and np.ndim(as_array(item)) for item in value)
    ):
        return None
    try:
        array = as_array(value)
    except ValueError:
        return None
    usable = array.dtype.kind in "fiubc" and array.size and np.isfinite(array).all()
    return array if usable else None


def parts_of(value: Any) -> dict[str, Any] | None:
    """The entries of a dict or a tuple that dotted inputs can stand for."""
    if type(value) is tuple and _numbers(value) is None:
        parts = {str(index): item for index, item in enumerate(value)}
    elif type(value) is dict and all(isinstance(k, str) and k.isidentifier() for k in value):
        parts = value
    else:
        return None

    def fits(part: Any) -> bool:
        is_array = isinstance(part, np.ndarray) and _numbers(part) is not None
        return is_array or isinstance(part, SCALARS) or bool(parts_of(part))

    return parts if parts and all(map(fits, parts.values())) else None


def slots_for(name: str, values: list[Any], taker: Taker) -> list[InputSlot] | None:
    """How to draw an argument that had these values, or None if it cannot be drawn."""
    first = values[0]
    if isinstance(first, SCALARS):
        plain = [value.item() if isinstance(value, np.generic) else value for value in values]
        return None if isinstance(first, complex) else [_scalar(name, plain, taker)]
    if _numbers(first) is not None:
        if "." in name and np.iscomplexobj(_numbers(first)):
            return None
        return [_array(name, values, taker)]
    if not parts_of(first):
        return None
    every = [parts_of(value) or {} for value in values]
    taker = taker._replace(about=Described())
    found = [slots_for(f"{name}.{key}", [parts[key] for parts in every], taker) for key in every[0]]
    slots = [slot for some in found for slot in some or ()]
    return slots if all(found) else None


def _rounded(number: float, direction: Callable[[float], int]) -> float:
    """To one significant digit."""
    if not number:
        return 0.0
    unit = 10.0 ** math.floor(math.log10(abs(number)))
    return float(f"{direction(round(number / unit, 9)) * unit:.1g}")


def blurred(value: Any, is_public: Callable[[str], bool]) -> Any:
    """A value that the solution passes to itself, less whatever would give its code away."""
    if type(value) is dict:
        return {blurred(k, is_public): blurred(v, is_public) for k, v in value.items()}
    if type(value) in (list, tuple):
        return type(value)(blurred(item, is_public) for item in value)
    if isinstance(value, str) and not is_public(value):
        raise CannotDraft("no example calls it, and the solution passes it words of its own")
    if isinstance(value, (float, np.floating)) and math.isfinite(value):
        return _rounded(float(value), round)
    if isinstance(value, (int, np.integer)) and abs(int(value)) > 100:
        return int(_rounded(int(value), round))
    return value


def _between(low: float, high: float) -> Input:
    return Input(between=(_rounded(low, math.floor), _rounded(high, math.ceil)))


def _whole(low: int, high: int) -> Input:
    return Input(between=(low, high), whole=True) if low < high else Input(one_of=[low], whole=True)


def _scalar(name: str, values: list[Any], taker: Taker) -> InputSlot:
    exact = Input(one_of=list(dict.fromkeys(values))[:MAX_CHOICES])
    slot = InputSlot(name, values, exact, exact, about=taker.about)
    if type(values[0]) not in (int, float) or not all(map(math.isfinite, values)):
        return slot
    if taker.about.kind is float or any(type(value) is float for value in values):
        slot.wider = _real_ranges(values, narrow=taker.takes_code)
        return slot
    slot.moderate = slot.observed = replace(exact, whole=True)
    slot.is_cap, slot.counts_rounds = taker.is_cap, _counts_rounds(taker)
    is_label = bool(re.search("label|class", taker.about.words)) or set(values) == {-1, 1}
    if slot.is_cap or (is_label and set(values) <= {-1, 1} and not taker.takes_only_whole):
        return slot
    low, high = min(values), max(values)
    fewest = ROUNDS_IF_RANDOM if taker.is_random else FEW_ROUNDS
    if taker.takes_only_whole:
        reach = min(max(2 * high, high + 8), high + 40)
        start = min(low, 2) if low >= 0 else max(2 * low - 2, -20)
        for numbers in (range(start, reach + 1), range(low, high + 5)):
            alike = (n for n in numbers if low <= 0 or is_like(n, values))
            chosen = {*islice(alike, 2 * MAX_CHOICES), *values[:MAX_CHOICES]}
            slot.wider.append(Input(one_of=[*sorted(chosen)], whole=True))
    elif low > 2 * fewest and slot.counts_rounds:
        alike = (n for n in range(fewest, low + 1) if is_like(n, values))
        slot.moderate = Input(one_of=[*islice(alike, 1 if taker.is_random else 3)], whole=True)
    else:
        slot.is_setting, slot.is_batch = True, is_batch(taker.parameter, taker.definition)
        if taker.takes_code and taker.about.kind is not int:
            slot.if_real = _real_ranges(values, narrow=True)
        elif not taker.takes_code:
            slot.if_real = [_whole(low, high + 3)]
    return slot


def is_batch(parameter: str, definition: ast.AST) -> bool:
    """Whether the function divides by this whole number, or goes in steps of it."""
    pattern = rf"(//|%|range\(.*,.*,) {parameter}\b|\[.*:.*[+*] {parameter}\b"
    return bool(re.search(pattern, ast.unparse(definition)))


def _counts_rounds(taker: Taker) -> bool:
    """Whether it bounds a `for` loop that always runs to its end."""
    for node in ast.walk(taker.definition):
        if isinstance(node, (ast.For, ast.comprehension)):
            bounds = re.fullmatch(r"(?:range|np\.arange)\((.*)\)", ast.unparse(node.iter))
            # The step of a range is no count.
            if bounds and taker.parameter in re.findall(r"\w+", " ".join(bounds[1].split(",")[:2])):
                return not any(isinstance(n, (ast.Break, ast.Return)) for n in ast.walk(node))
    return False


def _real_ranges(values: list[Any], *, narrow: bool) -> list[Input]:
    """Ranges around the values that keep their sign, and keep a share below 1."""
    low, high = min(values), max(values)
    if high <= 0 and low < 0:
        mirrored = _real_ranges([-value for value in values], narrow=narrow)
        return [Input(between=(-s.between[1], -s.between[0])) for s in mirrored if s.between]
    if high == 0:
        return [Input(between=(0.0, 0.1 if narrow else 0.9))]
    top = min(1.1 * high, (1 + high) / 2) if high < 1 else 1.1 * high
    close = Input(between=(float(f"{low - abs(low) / 10:.4g}"), float(f"{top:.4g}")))
    if narrow:
        return [close]
    if low < 0:
        reach = 2 * max(-low, high)
        return [_between(-reach, reach), close]
    top = min(2 * high, (1 + high) / 2) if high < 1 else 2 * high
    bottom = max(low / 2, (1 + low) / 2) if low > 1 else low / 2
    return [Input(between=(float(f"{bottom:.2g}"), float(f"{top:.4g}"))), close]


def keep_order(slots: list[InputSlot]) -> None:
    """Narrow the ranges of single numbers, so that one stays below another if it always was."""
    numbers = [
        slot
        for slot in slots
        if not slot.axes and all(type(value) in (int, float) for value in slot.values)
        if slot.moderate == slot.observed and not slot.is_cap
    ]
    for small, large in permutations(numbers, 2):
        if not all(a < b for a, b in zip(small.values, large.values, strict=True)):
            continue
        below, above = small.observed.one_of or [], large.observed.one_of or []
        top, bottom = max(map(float, small.values)), min(map(float, large.values))
        if top >= bottom:  # The examples overlap, so only the first can be kept to.
            top, bottom = small.values[0], large.values[0]
        if top not in below or bottom not in above:
            continue
        if top <= 0 < bottom <= TINY:  # Such as an interval's end, and a tolerance.
            continue
        margin = (bottom - top) * 0.4
        _clip(small, -math.inf, top + margin)
        _clip(large, bottom - margin, math.inf)


def keep_masks(slots: list[InputSlot]) -> None:
    """Keep an array at 0 wherever another one of 0s and 1s is, if all the examples do."""
    arrays = [slot for slot in slots if slot.axes and "." not in slot.name]
    for slot, mask in permutations(arrays, 2):
        is_plain = all(type(each.values[0]) is np.ndarray for each in (slot, mask))
        if not is_plain or slot.structure or slot.axes != mask.axes:
            continue
        if mask.observed.one_of != [0, 1] or slot.observed.one_of:
            continue
        masked = np.concatenate([a[b == 0] for a, b in zip(slot.values, mask.values, strict=True)])
        if masked.size >= MIN_MASKED and not masked.any():
            slot.structure = Structure(f"0 wherever `{mask.name}` is", f"{{0}} * {mask.name}")
            slot.unstructured, slot.mask = slot.moderate, mask.name


def _clip(slot: InputSlot, low: float, high: float) -> None:
    def clipped(spec: Input) -> Input:
        if not spec.between:
            inside = [
                v for v in spec.one_of or () if isinstance(v, float | int) and low <= v <= high
            ]
            return replace(spec, one_of=[*inside]) if inside else slot.observed
        ends = max(spec.between[0], low), min(spec.between[1], high)
        if spec.whole:
            return _whole(math.ceil(ends[0]), math.floor(ends[1]))
        ends = float(f"{ends[0]:.6g}"), float(f"{ends[1]:.6g}")
        return Input(between=ends) if ends[0] < ends[1] else slot.observed

    slot.moderate = slot.observed = clipped(slot.observed)
    slot.wider, slot.if_real = list(map(clipped, slot.wider)), list(map(clipped, slot.if_real))


def _array(name: str, values: list[Any], taker: Taker) -> InputSlot:
    arrays = list(map(_numbers, values))
    numbers = np.concatenate([array.ravel() for array in arrays]).real.astype(float)
    low, high = float(numbers.min()), float(numbers.max())
    is_int = all(array.dtype.kind in "iub" for array in arrays)
    distinct = np.unique(numbers).tolist()
    has_repeats = any(len(np.unique(array)) < array.size for array in arrays)
    is_binary = distinct in ([0, 1], [-1, 1]) and (has_repeats or is_int)
    # Labels count up from 0 or 1, in one row or column. Other whole numbers are easily typed reals.
    is_labels = is_int and low in (0, 1) and 0 < high < 2 * len(distinct) + 2
    is_labels &= all(array.size == max(array.shape, default=0) for array in arrays)
    if is_binary or arrays[0].dtype == bool or (is_labels and (has_repeats or low == 0)):
        # A lone [-1, 1] may be weights, to which right code adds real numbers in place.
        slot = _labels(name, values, distinct, is_int and (has_repeats or low >= 0))
        # Right code may count the classes by the labels that it is given.
        if all(len(np.unique(array)) > max(array.max() - max(low, 0), 1) for array in arrays):
            slot.moderate = slot.observed = replace(slot.moderate, every=True)
    else:
        slot = _reals(name, values, low, high)
        if is_int:
            slot.observed = _whole(int(low), int(high))
            slot.classes = int(high) + 1 if low >= 0 and arrays[0].ndim == 1 and high else 0
        if is_int and not hasattr(values[0], "shape"):
            least = min(int(low), 1) if low >= 0 else int(low) - 3
            slot.moderate, slot.wider = slot.observed, [_whole(least, int(high) + 3)]
    slot.axes = list(zip(*(array.shape for array in arrays), strict=True))
    slot.about, source = taker.about, ast.unparse(taker.definition)
    slot.measured = _measured_axes(taker.parameter, source, len(slot.axes))
    if "." not in name:
        slot.forms = _containers(values[0], arrays[0])
        if arrays[0].ndim == 2 and (kind := _sparse_kind(values[0], taker.about.words)):
            slot.forms = [f"sparse.{kind}({{0}})"]
        is_constant = (low == high or arrays[0].ndim == 0) and arrays[0].dtype.kind != "c"
        found = None if is_constant else structure_of(arrays, taker.parameter, source)
        # Whole numbers that are in order would not stay whole.
        if found and not (slot.moderate.whole and len(slot.axes) == 1):
            slot.structure, slot.unstructured, slot.classes = found, slot.moderate, 0
            if found.entries:
                slot.moderate, slot.observed, slot.wider = found.entries, found.entries, []
    is_matrix = len(slot.axes) == 2 and min(*slot.axes[0], *slot.axes[1]) > 1
    has_ones = is_matrix and low < high and all((array[:, 0] == 1).all() for array in arrays)
    if has_ones and not slot.structure:
        slot.moderate, slot.observed, *slot.wider = (
            replace(s, first_column=1) for s in (slot.moderate, slot.observed, *slot.wider)
        )
    return slot


def _measured_axes(name: str, source: str, ndim: int) -> set[int]:
    axes = {int(axis) % ndim for axis in re.findall(rf"\b{name}\.shape\[(-?\d)\]", source) if ndim}
    if re.search(rf"\blen\({name}\)|\bin {name}\b[^.[]", source):
        axes.add(0)
    if re.search(rf"= {name}\.shape$|\b{name}\.size\b|\bshape\({name}\)$", source, re.M):
        axes.update(range(ndim))
    return axes


def _labels(name: str, values: list[Any], distinct: list[float], is_int: bool) -> InputSlot:
    if set(distinct) <= {0, 1} or distinct == [-1, 1]:
        pair = [-1, 1] if -1 in distinct else [0, 1]
        spec = Input(one_of=[*pair], whole=is_int)
    else:
        spec = _whole(int(distinct[0]), int(distinct[-1]))
    slot = InputSlot(name, values, spec, spec)
    slot.classes = int(distinct[-1]) + 1 if is_int and distinct[0] >= 0 else 0
    return slot


def _reals(name: str, values: list[Any], low: float, high: float) -> InputSlot:
    """Zeros have no sign: they are where an iteration starts."""
    observed = _between(low, high) if low < high else Input(one_of=[_rounded(low, round)])
    reach = max(-low, high, 1.5)
    if low < 0 < high or low == high == 0:
        signed = [_between(-2 * reach, 2 * reach), _between(-reach, reach)]
        return InputSlot(name, values, _between(-1, 1), observed, signed)
    if high <= 0:
        return InputSlot(name, values, _between(-2, -0.1), observed, [_between(-2 * reach, -0.1)])
    if high <= 1 and low < high:
        return InputSlot(name, values, Input(between=(0.05, 0.95)), observed)
    least = max(low / 2, 0.1)
    return InputSlot(name, values, _between(0.1, 2), observed, [_between(least, 2 * reach)])


def _sparse_kind(value: Any, words: str) -> str | None:
    """Right code may need the format that a docstring names, whatever an example passes."""
    if library_of(value) == "scipy":
        return type(value).__name__
    named = re.search(r"\b(cs[rc]|coo|lil|dok)(_matrix|_array)?\b", words, re.I)
    return f"{named[1]}{named[2] or '_matrix'}".lower() if named else None


def _containers(value: Any, array: Any) -> list[str]:
    """What makes the example's type of a NumPy array."""
    forms = ["{0}.astype(bool)"] if array.dtype == bool else []
    if isinstance(value, (list, tuple)):
        return [*forms, "{0}.tolist()" if isinstance(value, list) else "tuple({0}.tolist())"]
    if library_of(value) == "torch":
        return [f"torch.tensor({{0}}, dtype={value.dtype})"]
    if library_of(value) == "pandas" and array.ndim == 2:
        columns = repr(value.columns.tolist()).replace("{", "{{").replace("}", "}}")
        return [*forms, f"pd.DataFrame({{0}}, columns={columns})"]
    return [*forms, "pd.Series({0})"] if library_of(value) == "pandas" else forms
