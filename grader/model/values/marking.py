"""A wrong array beside the right one, with the numbers that differ marked."""

from grader.model.evidence import Difference, Piece
from grader.model.values.compare import Tolerance
from grader.model.values.notation import PYTHON, Notation, index_of
from grader.model.values.show import DIGITS, MAX_SHOWN, number
from grader.model.values.tree import Array

# Of a long array, this many entries are shown around the first wrong one.
WINDOW = 4


def marked(
    name: str, got: Array, wanted: Array, tolerance: Tolerance, notation: Notation = PYTHON
) -> Difference:
    """The two must have fitting shapes, and differ somewhere."""
    misses = list(tolerance.misses(got, wanted))
    shown, shape, remark = range(wanted.size), got.shape, ""
    if wanted.size > MAX_SHOWN:
        shown, index = _window(misses[0], got.shape)
        name, shape = notation.entries(name, index), (len(shown),)
        verb = "differs" if len(misses) == 1 else "differ"
        remark = f"{len(misses):,} of its {wanted.size:,} numbers {verb}."
    wrong = set(misses)
    returned, expected = [], []
    for at in shown:
        ours, theirs = _told_apart(wanted.flat[at], got.flat[at], must_differ=at in wrong)
        width = max(len(ours), len(theirs))
        returned.append(Piece(theirs.rjust(width), at in wrong))
        expected.append(Piece(ours.rjust(width), at in wrong))
    return Difference(name, _bracketed(returned, shape), _bracketed(expected, shape), remark)


def _window(first: int, shape: tuple[int, ...]) -> tuple[range, list[int | range]]:
    """The flat positions of some neighbours along the last long axis, and their index."""
    axis = max(place for place, length in enumerate(shape) if length > 1)
    index = index_of(first, shape)
    start = max(index[axis] - 1, 0)
    stop = min(start + WINDOW, shape[axis])
    row = first - index[axis]
    return range(row + start, row + stop), [*index[:axis], range(start, stop), *index[axis + 1 :]]


def _told_apart(ours: complex, theirs: complex, *, must_differ: bool) -> tuple[str, str]:
    for digits in (DIGITS, 10, 13, 17):
        texts = number(ours, digits), number(theirs, digits)
        if texts[0] != texts[1] or not must_differ:
            break
    return texts


def _bracketed(numbers: list[Piece], shape: tuple[int, ...]) -> list[Piece]:
    if not shape:
        return numbers
    step = len(numbers) // shape[0]
    pieces = [Piece("[")]
    for row in range(shape[0]):
        if row:
            pieces.append(Piece(", "))
        pieces += _bracketed(numbers[row * step : (row + 1) * step], shape[1:])
    return [*pieces, Piece("]")]
