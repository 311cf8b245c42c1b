"""Seeded property tests of the two things that face untrusted bytes: the loader and the wire."""

import ast
from contextlib import suppress

import numpy as np
import pytest
from examples import PLAIN
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from grader.model.errors import GradeError
from grader.model.values.tree import Array
from grader.sandbox import wire
from grader.source.cells import Cell, read_cells
from grader.source.plan import Planner, Role
from grader.source.program import Program
from grader.source.script import Script

seeded = settings(max_examples=150, derandomize=True, database=None, deadline=None)
GRADED = ["sigmoid", "cost", "gradient", "batch_gd", "sgd", "ALPHA", "ANSWERS"]
PIECES = PLAIN.split("\n\n\n")
STATEMENTS = set(map(ast.unparse, ast.parse(PLAIN).body))
SCRAPS = [*"()[]{}'\"%!?:=,.\\ \n#", "\n    ", "print", "x", "if ", "else", "import ", "1"]
junk = st.lists(st.sampled_from(SCRAPS), max_size=12).map("".join)


def needed(cells):
    """The text of each statement that grading would run."""
    planner = Planner(Script(Program(cells), GRADED[:5]))
    plans = [planner.plan([name], Role.CODE) for name in GRADED[:5]]
    plans.append(planner.plan(GRADED[5:], Role.CONSTANT))
    return {ast.unparse(statement.node) for plan in plans for statement in plan.statements}


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
@seeded
@given(st.lists(junk, min_size=len(PIECES), max_size=len(PIECES)))
def test_junk_between_the_functions_never_hides_one(scraps):
    # Junk can be valid Python that swallows a function: in a string, or by a line's continuation.
    scraps = [scrap.replace("'''", "").replace('"""', "") for scrap in scraps]
    text = "".join(f"{piece}\nx{scrap}\n\n" for piece, scrap in zip(PIECES, scraps, strict=True))
    assert needed([Cell("f.py", text)]) == STATEMENTS


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
@seeded
@given(st.one_of(st.binary(), st.text().map(str.encode)))
def test_any_bytes_after_the_answer_leave_it_whole_or_get_a_message(junk):
    content = PLAIN.encode() + b"\npass\n" + junk
    if b"\0" in junk:
        with pytest.raises(GradeError, match="binary file"):
            read_cells("a.py", content)
    else:
        assert needed(read_cells("a.py", content)) >= STATEMENTS
    with pytest.raises(GradeError, match="notebook"):
        read_cells("a.ipynb", content)


ASSIGNMENTS = st.builds(
    str.format,
    st.sampled_from(
        [
            "{0} = [{2}]",
            "{0} = {1}",
            "{0} = {1} + [{2}]",
            "{0}.append({2})",
            "{0}[0] = len({1})",
            "{0} += [{2}]",
            "grow({0})",
            "last = {0}.pop() if {0}[1:] else 0",
            "def read(): return [*{0}, {2}]",
            "{0} = read()",
            "def reset():\n    global {0}\n    {0} = [{2}]",
            "reset()",
            "for n in range({2}): {0}.append(n)",
            "if len({1}) > 1: {0} = [{2}]",
        ]
    ),
    st.sampled_from("abc"),
    st.sampled_from("abc"),
    st.integers(0, 9),
)
START = """a = [1]
b = [2]
c = [3]
def grow(x): x.append(0)
def read(): return [0]
def reset(): pass
"""


@seeded
@given(st.lists(ASSIGNMENTS, max_size=10))
def test_the_plan_for_a_variable_gives_what_the_whole_script_does(lines):
    text, whole, part = START + "\n".join(lines), {}, {}
    exec(text, whole)
    planner = Planner(Script(Program([Cell("f.py", text)])))
    for statement in planner.plan(["a"], Role.VARIABLE).statements:
        exec(ast.unparse(statement.node), part)
    assert part["a"] == whole["a"]


@seeded
@given(arrays(np.float64, array_shapes(min_dims=0, min_side=0)), st.integers(1, 50))
def test_numbers_survive_the_wire_in_pieces_of_any_size(array, piece):
    sent, buffer, received = wire.frame(wire.Returned([Array.of(array)])) * 2, bytearray(), []
    for start in range(0, len(sent), piece):
        buffer += sent[start : start + piece]
        received += iter(lambda: wire.take_reply(buffer, 1 << 20), None)  # noqa: B023
    assert (len(received), buffer) == (2, b"")
    np.testing.assert_array_equal(received[1].results[0].numpy(), array, strict=True)


@seeded
@given(st.dictionaries(st.integers(0, 60), st.integers(0, 255), max_size=4))
def test_a_damaged_reply_is_refused_or_well_formed(damage):
    buffer = bytearray(wire.frame(wire.Returned([Array.of(np.eye(2)), "None"], 7)))
    for place, byte in damage.items():
        buffer[place % len(buffer)] = byte
    with suppress(ValueError):
        reply = wire.take_reply(buffer, 1 << 20)
        for result in reply.results if reply else []:
            assert not isinstance(result, Array) or result.numpy().size == len(result.flat)
