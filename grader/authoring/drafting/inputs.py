"""From the values that one argument had in the examples to ways of drawing it."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from grader.authoring.drafting.recording import Link, Unknown
from grader.authoring.drafting.sources import SCALARS, Code, as_array, library_of, written
from grader.model.rubric import Input

# Code that works on a negative rate, or on ten times the tolerance, was still not meant for it.
# Only an argument's name can tell that, so these are the names that the field uses.
SETTING = re.compile(
    r"alpha|beta|gamma|lamb|^lam$|^reg|_reg$|^l[12]$|^lr$|rate$|^eta$|step_?size|momentum|decay|sigma"
    r"|^tau$|^rho$|delta|scale|temperature|bandwidth|margin",
    re.I,
)
TOLERANCE = re.compile(r"^(a|r|x|f)?tol|^eps|accuracy|precision", re.I)
KEPT = re.compile(
    r"^max_?it|^n_?max|^max_?(steps|epochs)|seed|random_state|verbos|^print|axis", re.I
)
COUNT = re.compile(r"iter|epoch|steps|degree|order|power|stride|pad|^k$", re.I)
LABELS = re.compile(r"^y(_|\d|$)|label|target|class|^id[sx]|ind(ex|ices)|assign", re.I)
SIGNED = re.compile(r"^(d?[xzwb]|theta|weights?|bias|scores|logits|dout|grads?)(\d*$|_)", re.I)
REAL = re.compile(r"^(z|theta|bias)$")
POINT = re.compile(
    r"^([abtxy]|lo|hi|low|high|left|right|start|end|stop)(_?\w|_?(start|end|init))?$"
)
END = re.compile(r"(^|_)(lo|hi|low|high|lower|upper|left|right|start|end|stop|min|max)$")
EVEN = re.compile(r"\beven\b|simpson", re.I)
# Words and code that take `{0}` to be in order.
ORDERED = (
    r"sorted(?!\()|increasing|ascending|(diff\(|interp\(.*, |trapezoid\(.*, ){0}\b"
    r"|\b{0}\[[^]]*\] - {0}\["
)
MAX_ROUNDS = 6

Lengths = tuple[int, ...]
"""The length of one axis in each example. Axes with the same lengths share a size."""


class CannotDraft(Exception):
    """No cases can be drawn. The message completes "no cases are drawn for it, as ..."."""


class Taker(NamedTuple):
    """The source of the function that takes an argument, and whether it takes a function too."""

    source: str
    takes_code: bool


@dataclass(eq=False)
class InputSlot:
    """One drawn argument, or one part of it, with the ranges that it might be drawn from.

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
    """Expressions in `{0}` that give drawn numbers the examples' structure and type."""
    structure: str = ""
    classes: int = 0
    """For labels from 0, the least number of classes that the examples allow."""

    @property
    def is_count(self) -> bool:
        return not self.axes and self.observed.whole and min(self.values) > 1


def form_of(value: Any) -> object:
    """Examples are drawn together if their arguments have the same forms."""
    if isinstance(value, Link):
        return value.call.name, value.item, tuple(map(form_of, value.call.arguments.values()))
    if isinstance(value, (Code, Unknown)):
        return value
    if isinstance(value, SCALARS):
        return type(value) if value is None or isinstance(value, (str, bool, complex)) else float
    if (array := _numbers(value)) is not None:
        return type(value), array.ndim, tuple(getattr(value, "columns", ()))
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
    usable = array.dtype.kind in "fiub" and array.size and np.isfinite(array).all()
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
        return [_array(name, values, taker.source)]
    if not parts_of(first):
        return None
    every = [parts_of(value) or {} for value in values]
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
    word, first = name.rpartition(".")[2], values[0]
    exact = Input(one_of=list(dict.fromkeys(values))[:20])
    if isinstance(first, bool) and not KEPT.search(word):
        return InputSlot(name, values, exact, exact, [Input(one_of=[False, True])])
    is_number = type(first) in (int, float) and all(map(math.isfinite, values))
    if not is_number or KEPT.search(word) or TOLERANCE.search(word):
        return InputSlot(name, values, exact, exact)
    low, high = min(values), max(values)
    margin = max(abs(low), abs(high), 1) / 10
    close = Input(
        between=(float(f"{low - margin if low else 0:.3g}"), float(f"{high + margin:.3g}"))
    )
    is_whole = all(type(value) is int for value in values)
    # An interval must keep its order, and a function that is handed over has its own domain.
    if taker.takes_code and POINT.search(word):
        return InputSlot(name, values, exact, exact, [close])
    if END.search(word):
        return InputSlot(name, values, exact, exact, [] if is_whole else [close])
    if is_whole and not (SETTING.search(word) or REAL.search(word)):
        exact = replace(exact, whole=True)
        if EVEN.search(taker.source) and not any(value % 2 for value in values):
            return InputSlot(name, values, exact, exact, [Input(one_of=[2, 4, 6, 10], whole=True)])
        if COUNT.search(word) and high > MAX_ROUNDS:  # One round too many shows only in a few.
            return InputSlot(name, values, _whole(2, MAX_ROUNDS), exact)
        least = low if low <= 0 else 1
        wide = _whole(least, min(2 * high, high + 20) + 3)
        small = [_whole(min(low, 2), high + 2), _whole(low, high + 2), _whole(min(low, 2), high)]
        return InputSlot(name, values, exact, exact, [wide, _whole(least, high + 3), *small])
    if SETTING.search(word) or (0 < low <= high < 1 and not SIGNED.search(word)):
        positive = [value for value in values if value > 0] or [0.5]
        least, most = min(positive), max(positive)
        top = (1 + most) / 2 if 0.4 < most < 1 else 2 * most
        near = Input(between=(_rounded(least / 2, math.floor), float(f"{top:.4g}")))
        # At a tiny rate or penalty, a wrong formula hides in the tolerance.
        plain = [_between(0.05, 0.5)] if most < 0.05 and SETTING.search(word) else []
        return InputSlot(name, values, exact, exact, [*plain, near] if low >= 0 else [])
    reach = max(2 * abs(low), 2 * abs(high), 2)
    same_sign = _between(low / 2, 2 * high) if low > 0 else _between(2 * low, max(2 * high, 1))
    signed = [_between(-reach, reach)] if low < 0 or SIGNED.search(word) else []
    return InputSlot(name, values, exact, exact, [*signed, same_sign, close])


def _array(name: str, values: list[Any], source: str) -> InputSlot:
    arrays, word = list(map(_numbers, values)), name.rpartition(".")[2]
    axes = list(zip(*(array.shape for array in arrays), strict=True))
    numbers = np.concatenate([array.ravel() for array in arrays]).astype(float)
    low, high = float(numbers.min()), float(numbers.max())
    is_int = all(array.dtype.kind in "iub" for array in arrays)
    distinct = sorted(set(np.unique(numbers)[:12].tolist()))
    is_round = not np.any(numbers % 1)
    is_binary = distinct in ([0, 1], [-1, 1]) and not SIGNED.search(word)
    if (
        is_binary
        or arrays[0].dtype == bool
        or (is_round and LABELS.search(word) and high < 1000 and _is_labels(word, is_int, distinct))
    ):
        slot = _labels(name, values, distinct, is_int)
    else:
        slot = _reals(name, values, low, high)
        if is_int:
            whole = [_whole(int(low), int(high) + 3), _whole(int(low), int(high))]
            if low < 0 or SIGNED.search(word) or not hasattr(values[0], "shape"):
                whole.insert(0, _whole(-min(int(high), 20) - 3, int(high) + 3))
            # An array of whole numbers is mostly an easy way to type one of reals.
            slot.observed = whole[-1]
            if not hasattr(values[0], "shape"):
                slot.moderate, slot.wider = whole[-1], whole[:-1]
    slot.axes = axes
    if "." not in name:
        _add_structure(slot, arrays, source)
        slot.forms += _containers(values[0], arrays[0])
    is_matrix = len(axes) == 2 and min(*axes[0], *axes[1]) > 1 and not slot.structure
    if is_matrix and all((array[:, 0] == 1).all() for array in arrays):
        slot.moderate, slot.observed, *slot.wider = (
            replace(spec, first_column=1) for spec in (slot.moderate, slot.observed, *slot.wider)
        )
    return slot


def _is_labels(word: str, is_int: bool, distinct: list[float]) -> bool:
    """`y = [2, 4, 6]` is more likely what a line should fit."""
    counts_up = distinct[0] in (0, 1) and distinct[-1] - distinct[0] < 2 * len(distinct) + 2
    return (is_int and word[0].lower() != "y") or (is_int and counts_up) or len(distinct) == 1


def _labels(name: str, values: list[Any], distinct: list[float], is_int: bool) -> InputSlot:
    if set(distinct) <= {0, 1} or distinct == [-1, 1]:
        pair = [-1, 1] if -1 in distinct else [0, 1]
        spec = Input(one_of=[*pair], whole=is_int)
    else:
        spec = _whole(int(distinct[0]), int(max(as_array(value).max() for value in values)))
    slot = InputSlot(name, values, spec, spec)
    slot.classes = (
        int(max(as_array(v).max() for v in values)) + 1 if is_int and distinct[0] >= 0 else 0
    )
    return slot


def _reals(name: str, values: list[Any], low: float, high: float) -> InputSlot:
    is_signed = low < 0 or SIGNED.search(name.rpartition(".")[2]) or low == high == 0
    observed = _between(low, high) if low < high else Input(one_of=[_rounded(low, round)])
    if not is_signed and high <= 1 and low < high:
        return InputSlot(name, values, Input(between=(0.05, 0.95)), observed)
    reach = max(abs(low), abs(high), 1.5)
    signed = [_between(-2 * reach, 2 * reach), _between(-reach, reach)]
    if is_signed:
        return InputSlot(name, values, _between(-1, 1), observed, signed)
    return InputSlot(name, values, _between(0.1, 2), observed, [*signed, _between(0.1, 2 * reach)])


def _add_structure(slot: InputSlot, arrays: list[Any], source: str) -> None:
    """Keep what all the examples have in common, since right code may rely on it."""

    def always(holds: Callable[[Any], Any]) -> bool:
        return all(bool(np.all(holds(array.astype(float)))) for array in arrays)

    def become(structure: str, form: str, spec: Input | None = None) -> None:
        slot.structure, slot.classes = structure, 0
        slot.forms.append(form)
        if spec:
            slot.moderate, slot.observed, slot.wider = spec, spec, []

    ndim, unit = len(slot.axes), Input(between=(-1.0, 1.0))
    if ndim == 2 and slot.axes[0] == slot.axes[1] and min(slot.axes[0]) > 1:
        is_symmetric = always(lambda a: np.isclose(a, a.T))
        is_dominant = always(lambda a: 2 * abs(np.diag(a)) > abs(a).sum(axis=1))
        heavy = "np.diag(np.abs({0}).sum(axis=1) + 2)"
        if is_symmetric and always(lambda a: np.linalg.eigvalsh(a) > 0) and not is_dominant:
            return become("positive definite", "{0} @ {0}.T + np.eye(len({0}))", unit)
        if is_symmetric:
            become("symmetric", "({0} + {0}.T) / 2")
        elif always(lambda a: a == np.triu(a)) or always(lambda a: a == np.tril(a)):
            cut = "np.triu" if always(lambda a: a == np.triu(a)) else "np.tril"
            return become("triangular", f"{cut}({{0}}) + {heavy}", unit)
        if is_dominant:
            both = "symmetric and " if is_symmetric else ""
            return become(f"{both}diagonally dominant", f"{{0}} + {heavy}", unit)
        if is_symmetric:
            return None
    for axis in (-1, 0)[:ndim]:
        adds_up = all(np.allclose(a.sum(axis), 1) and a.min() >= 0 for a in arrays)
        if adds_up and min(slot.axes[axis]) > 1:
            positive = Input(between=(0.05, 1.0))
            if not always(lambda a: a % 1 == 0):
                form = f"{{0}} / {{0}}.sum(axis={axis}, keepdims=True)"
                return become("as probabilities that add up to 1", form, positive)
            if ndim == 2:
                hot = f"np.eye({{0}}.shape[{axis}])[{{0}}.argmax(axis={axis})]"
                return become("one-hot", hot + (".T" if axis == 0 else ""), positive)
    rises = ndim == 1 and min(slot.axes[0]) > 1 and always(lambda a: np.diff(a) > 0)
    if rises and re.search(ORDERED.format(slot.name), source):
        steps = _whole(1, 3) if slot.moderate.whole else Input(between=(0.2, 1.5))
        start = round(as_array(slot.values[0])[0].item(), 1)
        become("increasing", f"np.cumsum({{0}}) - {{0}}[0] + {start!r}", steps)
    return None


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
