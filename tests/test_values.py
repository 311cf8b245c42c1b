"""Values: what counts as the same, and that no pair of them can upset a comparison."""

from collections import deque
from decimal import Decimal
from fractions import Fraction

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

from grader.formats.values_1 import restore, store
from grader.model.values.compare import Tolerance, gap, same_form
from grader.model.values.convert import as_argument, as_result, to_python
from grader.model.values.order import with_order
from grader.model.values.show import brief, first_difference, literal
from grader.model.values.symmetry import ALIGNMENTS, aligned
from grader.model.values.tree import Opaque, Value, opaque_part

TOLERANCE = Tolerance(1e-5, 1e-9)
seeded = settings(max_examples=150, derandomize=True, database=None, deadline=None)
FRAME = pd.DataFrame({"a": [1, 2], "b": [3.0, np.nan]}, index=["x", "y"])


def agree(got, wanted, up_to=None):
    pair = as_result(got, 1000), as_result(wanted, 1000)
    return TOLERANCE.accepts(*(aligned(*pair, up_to) if up_to else pair))


SAME = [
    ([Fraction(1, 2), Decimal(2), 10**30], [0.5, 2, 1e30]),
    (deque([0, np.array([1.0])]), [0, 1]),
    (sparse.eye(2), np.matrix("1 0; 0 1")),
    ((np.ones((2, 1)), np.ones(2)), np.ones((2, 2))),
    ({3, 1, 2}, [1, 2, 3]),
    (np.array(["a", "b"]), ("a", "b")),
    ({np.int64(1): 1 + 0j}, {1.0: True}),
    (np.exp(1j), np.cos(1) + 1j * np.sin(1)),
    (np.e**30, np.exp(30)),
    (FRAME[["b", "a"]], FRAME),
    (FRAME.to_numpy(), FRAME),
    ({"y": 2, "x": 1}, FRAME.a),
    (pd.cut(FRAME.a, [0, 1, 5]), ["(0, 1]", "(1, 5]"]),
    (pd.Timestamp("2021-03-04").to_period("M"), pd.Period("2021-03")),
    (
        [np.datetime64("2021-03-04", "ns"), pd.Timestamp("2021-03-04").date()],
        [pd.Timestamp("2021-03-04")] * 2,
    ),
]
DIFFERENT = [
    (np.nan, 0),
    (0, np.inf),
    (1j, -1j),
    (10**6 + 1, 10**6),
    ("1", 1),
    (None, 0),
    (np.ones((2, 3)), np.ones((3, 2))),
    ({"a": 1, "b": 2}, {"a": 1}),
    ([1], {"a": 1}),
    (np.ma.masked_array([1, 2], [0, 1]), [1, 2]),
    (FRAME.fillna(0), FRAME),
    (FRAME.set_axis(["y", "x"]), FRAME),
    (print, print),
]


@pytest.mark.parametrize(("got", "wanted"), SAME)
def test_the_same_numbers_agree_in_any_container(got, wanted):
    assert agree(got, wanted)


@pytest.mark.parametrize(("got", "wanted"), DIFFERENT)
def test_values_that_differ(got, wanted):
    assert not agree(got, wanted)


@pytest.mark.parametrize(
    ("up_to", "wanted", "right", "wrong"),
    [
        ("sign", [[1, 2], [3, 4]], [[-1, 2], [-3, 4]], [[-1, -2], [3, 4]]),
        ("sign", [1, 2], [[-1], [-2]], [-1, 2]),
        ("permutation", [[1, 5], [1, 3]], [[1 + 1e-7, 3], [1, 5]], [[5, 1], [3, 1]]),
        ("permutation", [1, 1, 2], [2, 1, 1], [2, 2, 1]),
        ("permutation", [1j, -1j], [-1j, 1j], [1j, 1j]),
        ("permutation", ["b", "a"], ["a", "b"], ["a", "a"]),
        ("permutation", FRAME, FRAME[::-1], FRAME.set_axis(["y", "x"])),
        ("relabelling", [0, 1, 0], ["b", "a", "b"], [0, 0, 0]),
        ("relabelling", [0, 0, 1], [2, 2, 0], [0, 1, 2]),
    ],
)
def test_a_choice_that_is_left_open(up_to, wanted, right, wrong):
    assert (agree(right, wanted, up_to), agree(wrong, wanted, up_to)) == (True, False)


@pytest.mark.parametrize(
    ("tolerance", "wanted", "margin"),
    [
        (Tolerance(within=1e-5), 2.0, 1e-5),
        (Tolerance(relative=1e-3), -500.0, 0.5),
        (Tolerance(1e-5, 1e-3), 500.0, 0.5),
        (Tolerance(0.1, 1e-3), 2.0, 0.1),
        (Tolerance(within=0.1, fading=0.9), 2.0, 0.01),
    ],
)
@pytest.mark.parametrize(
    "held", [float, complex, lambda x: [x, 1, np.nan], lambda x: {"a": x}, lambda x: pd.Series([x])]
)
def test_a_tolerance_ends_exactly_where_it_says(tolerance, wanted, margin, held):
    def accepts(got):
        return tolerance.accepts(as_result(held(got), 9), as_result(held(wanted), 9))

    steps = (-1.01, -0.99, 0.99, 1.01)
    assert [accepts(wanted + step * margin) for step in steps] == [False, True, True, False]


def series(values, labels=None):
    return pd.Series(values, pd.Index(labels) if labels else None)


def agree_with_reference(got, wanted, words="", tolerance=TOLERANCE, **options):
    expected = with_order(as_result(wanted, 1000), lambda: set(words.split()), **options)
    stored = restore(msgspec.msgpack.decode(msgspec.msgpack.encode(store(expected))))
    return tolerance.accepts(as_result(got, 1000), stored)


LABELS = [
    [0, 1, 2],
    [2, 0, 1],
    [10, 30, 20],
    [0.1, 0.2, 0.3],
    ["b", "a", "c"],
    [("a", 1), ("a", 2), ("b", 1)],
    [(0, 0), (0, 1), (1, 0)],
    ["a", "a", "b"],
    ["a", None, "b"],
]


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("form", [lambda s: s, lambda s: s.to_frame("v").assign(w="x")])
def test_rows_are_matched_by_their_labels(labels, form):
    wanted = form(series([4.5, 3.5, 2.5], labels))
    for order in ([2, 1, 0], [1, 0, 2], [1, 2, 0]):
        assert agree_with_reference(wanted.iloc[order], wanted)
    assert agree_with_reference(wanted.to_numpy(), wanted)
    assert agree(to_python(as_result(wanted, 99)), wanted)
    mislabelled = wanted.set_axis(wanted.index[[2, 1, 0]])
    assert not agree_with_reference(mislabelled, wanted)
    for up_to in ("sign", "permutation"):
        assert agree(wanted[::-1], wanted, up_to)
        assert not agree(mislabelled, wanted, up_to)


SCORES = series([3, 9, 5, 5], ["a", "b", "c", "d"])
BEST_FIRST = SCORES.iloc[[1, 2, 3, 0]]
NUMBERED = series([3, 9, 5])
LONG = series([7, 1, 8, 2, 9, 3, 6, 4, 5], list("abcdefghi"))
PEOPLE = pd.DataFrame({"age": [2, 1, 2, 1], "size": [5, 7, 4, 6]})


@pytest.mark.parametrize(
    ("got", "wanted", "words", "is_right"),
    [
        (SCORES, BEST_FIRST, "sort_values", False),
        (BEST_FIRST[::-1], BEST_FIRST, "nlargest", False),
        (SCORES, BEST_FIRST, "argsort", False),
        (SCORES.iloc[[1, 3, 2, 0]], BEST_FIRST, "sort_values", True),
        (BEST_FIRST.reset_index(drop=True), BEST_FIRST, "sort_values", True),
        (SCORES, BEST_FIRST, "value_counts", True),
        (BEST_FIRST, SCORES, "value_counts sort_index", True),
        (BEST_FIRST, SCORES, "sort_index", False),
        (BEST_FIRST, SCORES, "sort_values groupby", True),
        (LONG, LONG.sort_values(), "", False),
        (LONG, LONG[::-1], "", False),
        (PEOPLE.iloc[[1, 3, 0, 2]], PEOPLE.sort_values(["age", "size"]), "sort_values", False),
        (NUMBERED, NUMBERED.sort_values(), "sort_values", False),
        (NUMBERED.sort_values(), series([3, 5, 9]), "sort_values reset_index", True),
        (NUMBERED.sort_values(), NUMBERED, "", True),
        (NUMBERED.set_axis([2, 1, 0]), NUMBERED, "", False),
        (NUMBERED, NUMBERED.iloc[[1, 2, 0]], "value_counts", True),
        ([3, 9, 5], NUMBERED.iloc[[1, 2, 0]], "value_counts", True),
        (series([9, 5, 3]), NUMBERED.iloc[[1, 2, 0]], "value_counts", False),
        (PEOPLE.set_axis([3, 1, 2, 0]), PEOPLE, "", True),
        (PEOPLE[::-1], PEOPLE, "", True),
        ({("a", 1): 2, ("b", 1): 3}, series([3, 2], [("b", 1), ("a", 1)]), "", True),
        ({"a": 2}, series([1, 2], ["a", "a"]), "", False),
        (pd.DataFrame([[0, 2]], columns=["a", "a"]), pd.DataFrame({"a": [2]}), "", False),
    ],
)
def test_order_counts_where_the_reference_sorts(got, wanted, words, is_right):
    assert agree_with_reference(got, wanted, words) == is_right


def test_a_rubric_can_ask_for_the_very_order():
    assert not agree_with_reference(BEST_FIRST, SCORES, exact=True)


def test_no_tolerance_covers_a_label():
    got, wanted = series([5, 5], [1, 2]), series([5, 5], [0, 1])
    assert not agree_with_reference(got, wanted, tolerance=Tolerance(within=3))
    said = first_difference("m", as_result(got, 9), as_result(wanted, 9), TOLERANCE)
    assert said == "m.index is [1, 2], and should be [0, 1]."


def test_a_table_of_an_old_bundle_keeps_its_order_if_it_is_sorted():
    for wanted, other, is_right in [
        (BEST_FIRST, SCORES, False),
        (SCORES, BEST_FIRST, True),
        (NUMBERED, NUMBERED[::-1], True),
        (series([3, 5, 9]), NUMBERED.sort_values(), True),
    ]:
        stored = store(as_result(wanted, 99))
        del stored["table"]["ranks"]
        assert TOLERANCE.accepts(as_result(other, 99), restore(stored)) == is_right


def test_a_difference_is_shown_with_enough_digits_to_see_it():
    got, wanted = as_result({"J": 1e9 + 5}, 9), as_result({"J": 1e9}, 9)
    assert (
        first_difference("r", got, wanted, TOLERANCE) == "r['J'] is 1000000005.0, not 1000000000.0."
    )


def test_what_is_endless_or_too_large_is_described():
    cycle = []
    cycle.append(cycle)
    for thing in (cycle, range(10**12), iter(int, 1), "x" * 10**6, dict.fromkeys(range(2000))):
        assert isinstance(opaque_part(as_result(thing, 1000)), Opaque)


numbers = arrays(
    st.sampled_from([float, int, complex]), array_shapes(min_dims=0, min_side=0, max_side=2)
)
leaves = st.one_of(numbers, st.floats(), st.text("ab", max_size=2), st.none())
tables = st.sampled_from([FRAME, FRAME.a, FRAME.reset_index(), FRAME[:0], pd.DataFrame()])
things = st.recursive(
    leaves | tables,
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([0, "a", "x"]), inner)
    ),
    max_leaves=4,
)


@seeded
@given(things, things, st.sampled_from(list(ALIGNMENTS)))
def test_any_two_values_can_be_compared_and_shown(one, other, up_to):
    got, wanted = as_result(one, 1000), as_result(other, 1000)
    assert TOLERANCE.accepts(got, got)
    assert same_form(got, got)
    assert gap(got, wanted) >= 0
    assert brief(got)
    for pair in ((got, wanted), aligned(got, wanted, up_to)):
        assert not (TOLERANCE.accepts(*pair) and first_difference("r", *pair, TOLERANCE))


@seeded
@given(things)
def test_a_value_survives_the_wire_the_store_and_python(thing):
    value, pack = as_result(thing, 1000), msgspec.msgpack
    assert pack.decode(pack.encode(value), type=Value) == value
    assert restore(pack.decode(pack.encode(store(value)))) == value
    assert TOLERANCE.accepts(as_result(to_python(value), 1000), value)


def test_an_argument_is_written_as_python_that_gives_it_again():
    thing = {
        "y": np.array([[1, 2]]),
        "mode": "it's",
        "rest": [np.array([0.5]), None, np.array([True])],
    }
    again = eval(literal(as_argument(thing)))
    assert repr(again) == repr(thing)
