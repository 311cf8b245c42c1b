"""A small assignment with an open question, and hand-ins for it."""

ANY_SHAPE = """
def row_sums(A):
    return A.sum(axis=1)

def total(A):
    return A.sum()
"""
SQUARE_ONLY = ANY_SHAPE.replace("A.sum(axis=1)", "[sum(row[: len(A)]) for row in A]")
WRONG = ANY_SHAPE.replace("axis=1", "axis=0")
RUBRIC = """\
format: 1
title: Sums
reference: reference.py
functions:
  row_sums: {takes: [A], returns: [sums]}
  total: {takes: [A], returns: [total]}
sizes: {n: [2, 4], k: [5, 6]}
inputs:
  A: {shape: [n, n], between: [-3, 3]}
cases:
  square: {count: 8}
  wide: {count: 8, inputs: {A: {shape: [n, k], between: [-3, 3]}}}
checks:
  - id: sums  # as in the lecture
    title: Row sums
    points: 6
    call: row_sums
    cases: square
    equal: {}
    also:
      - call: row_sums
        cases: wide   # not in the handout
        equal: {}
        unconfirmed: true
        asks: where `A` is not square

  # The second part.
  - id: total
    title: Total
    points: 4
    call: total
    cases: wide
    equal: {}
"""


def write_assignment(folder, rubric=RUBRIC):
    folder.mkdir(exist_ok=True)
    (folder / "reference.py").write_text(ANY_SHAPE + "\ndef fine(got):\n    return True\n")
    (folder / "rubric.yaml").write_text(rubric)
    return folder / "rubric.yaml"
