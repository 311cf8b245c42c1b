"""The small edits of Python code: what they can mend, and that they leave no trace."""

import ast
import textwrap
from pathlib import Path
from typing import get_args

import pytest

from grader.languages.python.edits import functions_in
from grader.languages.python.edits.edit import applied_together
from grader.model.edits import LOOK_AT, EditKind

SOLUTIONS = sorted((Path(__file__).parents[1] / "submissions_example").glob("*/correct/*.py"))


def function_of(body, label="hw.py"):
    source = "import numpy as np; m = 9\ndef f(X, y, k):\n" + textwrap.indent(body, "    ")
    return functions_in({label: source})[0]


def mends(wrong, right):
    function, wanted = function_of(wrong), ast.unparse(function_of(right).node)
    for edit in function.edits:
        with edit.applied():
            found = ast.unparse(function.node) == wanted
        if found:
            yield function.describe(edit)


@pytest.mark.parametrize(
    ("kind", "wrong", "right"),
    [
        ("operator", "return X * y", "return X @ y"),
        ("sign", "return np.exp(y)", "return np.exp(-y)"),
        ("brackets", "return 1 / 1 + np.exp(y)", "return 1 / (1 + np.exp(y))"),
        ("brackets", "return X + 1 - y * k", "return X + (1 - y) * k"),
        ("brackets", "return np.exp(X @ y) + k", "return np.exp(X @ y + k)"),
        ("brackets", "return y.sum() ** 2", "return (y ** 2).sum()"),
        ("constant", "return 0.01 * y", "return 0.001 * y"),
        ("variable", "return X @ k", "return X @ y"),
        ("global", "return X.sum() / m + k / m", "return X.sum() / len(y) + k / len(y)"),
        ("order", "return X, y", "return y, X"),
        ("index", "return y @ k", "return y[1:] @ k"),
        ("index", "return X[y][k] * X[y][k]", "return X[k][y] * X[k][y]"),
        ("type", "return np.full(k, 1)", "return np.full(k, 1, dtype=float)"),
        ("repeats", "X[y] += k", "np.add.at(X, y, k)"),
        ("copy", "a = b = np.zeros(k)", "a, b = np.zeros(k), np.zeros(k)"),
        ("variable", "t = 0\nfor t in y:\n  t = t + k", "t = 0\nfor _ in y:\n  t = t + k"),
        ("axis", "return X.mean()", "return X.mean(axis=0)"),
        ("shape", "return X @ y", "return X.T @ y"),
        ("function", "return np.log2(y)", "return np.log(y)"),
        ("average", "return np.sum(y) + k", "return np.mean(y) + k"),
        ("factor", "return X + y", "return X + y * k"),
        ("term", "return X @ y + k", "return X @ y"),
        ("indentation", "for x in X:\n  y += x\n  return y", "for x in X:\n  y += x\nreturn y"),
        ("position", "y = y * k\nX = X + y\nreturn X", "X = X + y\ny = y * k\nreturn X"),
    ],
)
def test_an_edit_mends_each_kind_of_slip(kind, wrong, right):
    assert kind in {description.kind for description in mends(wrong, right)}


def test_a_forgotten_abs_in_a_stopping_test_is_tried_before_moving_the_test():
    function = function_of("for _ in y:\n  X = X - k\n  if k < 0.01:\n    return X\nreturn X")
    kinds = [e.recipe if e.recipe == "abs" else e.kind for e in function.edits]
    assert kinds.index("abs") < kinds.index("indentation")


def test_an_edit_knows_its_place_and_its_text():
    function = function_of("θ = y\nreturn θ @ np.log2(θ)", "hw.ipynb, cell 3")
    edit = next(edit for edit in function.edits if edit.recipe == "log2>log")
    description = function.describe(edit)
    [span] = description.spans
    assert (span.file, span.cell, span.line) == ("hw.ipynb", 3, 4)
    assert span.text[span.start : span.end] == "np.log2(θ)"
    assert description.diff == "-     return θ @ np.log2(θ)\n+     return θ @ np.log(θ)"


@pytest.mark.parametrize("file", SOLUTIONS, ids=lambda file: f"{file.parts[-3]}/{file.name}")
def test_edits_compile_and_are_taken_back(file):
    for function in functions_in({file.name: file.read_text(encoding="utf-8")}):
        before = ast.dump(function.node, include_attributes=True)
        assert [edit.cost for edit in function.edits] == sorted(e.cost for e in function.edits)
        for edit in function.edits[::23]:
            try:
                with edit.applied():
                    assert function.compile().co_name == function.name
            except SyntaxError as error:
                assert "loop" in error.msg  # A `break` was moved out of its loop.
        assert ast.dump(function.node, include_attributes=True) == before


def test_an_edit_that_only_cancels_a_factor_says_so():
    function = function_of("return X * y * k * (1 - k)")
    cancels = {
        d.diff.split("return ")[-1]: d.cancels for d in map(function.describe, function.edits)
    }
    assert cancels["X * y * k * (1 / k)"]
    assert not cancels["X * y"]


def test_edits_of_one_expression_are_made_together():
    function = function_of("return X - y")
    recipes = ("Mult k", "Sub>Add", "y>k")
    edits = [next(edit for edit in function.edits if edit.recipe == each) for each in recipes]
    with applied_together(edits):
        assert ast.unparse(function.node.body[0]) == "return (X + k) * k"
    assert ast.unparse(function.node.body[0]) == "return X - y"


def test_each_kind_of_edit_has_its_sentence():
    kinds = {edit.kind for file in SOLUTIONS[:5] for edit in edits_in(file)}
    assert kinds <= set(get_args(EditKind)) == set(LOOK_AT)


def edits_in(file):
    for function in functions_in({file.name: file.read_text("utf-8")}):
        yield from function.edits
