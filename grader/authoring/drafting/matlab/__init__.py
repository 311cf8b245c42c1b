"""Drafting an assignment from a solution in Matlab.

Only what is the language's own is here. The solution is read (`course`, `fences`), its drivers are
run in Octave (`driving`), and a starter is written (`handout`). The drafter then sees each function
as a Python definition (`sketch`) that has Octave make its calls (`calling`). Matlab code cannot be
graded by scenarios, so the conditions do without them (`conditions`). `draft` joins all of these.
"""
