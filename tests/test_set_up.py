"""Set-up runs however it is written. Plain Python is the witness, on generated programs."""

import os
import random
import sys
from contextlib import contextmanager

import pytest
from examples import PLAIN, edit

from grader.languages.python.modules import Project
from grader.model.submission import Submission
from grader.source.plan import Role

PROGRAMS = int(os.environ.get("GENERATED_PROGRAMS", "150"))
START = """
import bisect, collections, copy, functools, heapq, operator, random
import numpy as np
import store
random.seed(1)
np.random.seed(1)
a, b, c = [3, 1], [4], [5, 9]
u, v = np.ones(3), np.arange(3.0)
d, n, it = {"k": [2]}, 1, iter(range(10**6))
rows = [[7], [8]]
def act(): pass
class Box:
    shared = [0]
    def __init__(self, item): self.item = item
    def put(self, x): self.item.append(x)
    def __len__(self):
        self.item.append(-1)
        return 1
box = Box([6])
def same(x): return x
def apply(f, *args): return f(*args)
def pusher(x):
    def push(): x.append(11)
    return push
def counter():
    count = 0
    def step():
        nonlocal count
        count += 1
        return count
    return step
tick = counter()
def register(f):
    setattr(Box, "shared", [f()])
    return f
def deep(x, k): return deep(x, k - 1) if k else x
def feed(x):
    while True: yield x.append(12) or 0
"""
STORE = "T = [1]\nN = 0\ndef add(x): T.append(x)\ndef bump():\n    global N\n    N += 1\n"
# L and M are lists, U and V arrays, and # is a digit.
LINES = """
L = M | L = M[:] | L = list(M) | L = M + [#] | L = [#, #] | L = same(M) | L = deep(M, 2)
L = copy.copy(M) | L = M if n else L | L = max([L, M], key=len) | L, M = M, L | L = M or L
L = d["k"] | L = d.get("k") | L = d.setdefault("z", M) | L = rows[0] | L = box.item
L = Box.shared | L = next(iter([M])) | *_, L = [M, M] | L = sorted(rows)[0] | L = sum([M], [])
rows = [L, M] | rows = rows + [L] | rows = [L] * 2 | rows = [x for x in (L, M)] | rows.reverse()
rows = rows.copy() | rows[:] = [L] | rows += [L] | rows.insert(0, L) | rows = list(d.values())
d = dict(k=L) | d = {**d, "k": L} | d["k"] = L | d.update(k=L) | d = dict(zip("k", [L]))
d = collections.defaultdict(list, d) | print(d["k"]) | operator.setitem(d, "k", L)
heapq.heappush(L, #) | bisect.insort(L, #) | L += [#] | L *= 1 | L[0] = # | L.sort() | print(L)
first = L.pop(0) if L[1:] else 0 | _ = L.append(#) | list.append(L, #) | random.shuffle(L)
operator.iadd(L, [#]) | [x.append(#) for x in rows] | list(map(L.append, [#])) | n = len(L)
for x in rows: x.append(#) | for x, y in zip(rows, [L]): y.append(len(x)) | rows[-1].append(#)
for k, x in d.items(): x.append(#) | any(x.append(#) for x in [L]) | apply(heapq.heappush, L, #)
apply(lambda x: x.append(#), L) | sorted([1], key=lambda k: L.append(k)) | same(L).append(#)
(w := L).append(#) | assert not L.append(#) | print(f"{L.append(#)}") | getattr(L, "append")(#)
act = pusher(L) | act = functools.partial(L.append, #) | act = L.reverse | act() | apply(act)
act = lambda x=L: x.append(#) | def act(): L.append(#) | def act():;global n;n += # | act()
def act():;global L;L = M | def act():;x = L;x += [#] | for f in [act]: f() | n = tick() | tick()
box = Box(L) | box.put(#) | len(box) | box.item = L | box.shared.append(#) | Box.shared = L
type(box).shared = [#] | @register^def made(): return # | setattr(box, "item", L) | bool(box)
it = feed(L) | it = (L.append(k) or k for k in range(99)) | n = next(it) | for n in it: break
print(*zip(it, [1])) | it = map(lambda k: L.append(k) or k, range(99)) | next(it)
U = V | U = V[:] | U = V.T | U = V.reshape(3) | U = np.asarray(V) | U = V * 2 | U = V.copy()
np.divide(U, 2, out=U) | np.add(U, V, U) | U += # | U[0] = # | U.fill(#) | np.copyto(U, V)
U.clip(0, #, U) | np.cumsum(V, 0, None, U) | np.add.at(U, 0, #) | np.random.shuffle(U) | U.sum()
U = np.random.rand(3) | np.random.rand() | np.random.seed(#) | n = random.randrange(9)
np.negative(*[V, U]) | np.nan_to_num(U, copy=False)[0] = # | U.flat[1] = # | U = np.ravel(V)
globals()["L"] = [#] | exec("L.append(#)") | n = eval("len(L)") | globals().update(n=#)
store.add(#) | store.bump() | heapq.heappush(store.T, #) | n = store.N | n = len(store.T)
try:;L.append(#);1 / 0^except ZeroDivisionError: pass | while len(L) < 3: L.append(#)
for k in range(2):;L = M;M.append(k) | for k in range(3): L, M, a = M, a, L + [k] | n += #
def act(x=[]):;x.append(#);return x^L = act()
L = store.T | from store import T as L | store.T = L | store.N = # | L = [x for x in M]
it = (k for k in range(99) if not L.append(k)) | rows = [*rows, L] | d |= {"k": L} | del L[1:]
class Box(Box):;shared = L | L = vars(box)["item"] | box.__dict__.update(item=L) | box = Box(L[:])
same.memo = L^same.memo.append(#) | U = np.array([V])[0] | rows[0] = L | np.sum([V], 0, out=U)
match rows:;case [x, *_]: x.append(#) | class Made:;L.append(#) | n = int(U[0])
"""
CHOICES = [line.strip() for row in LINES.strip().split("\n") for line in row.split(" | ")]
READINGS = ["a", "b", "u", "n", "rows", "d['k']", "box.item", "Box.shared", "store.T", "store.N"]


def generate(seed):
    """A program that ends by reading one value, with the role in which that is asked for."""
    chance, lines = random.Random(seed), []
    for _ in range(chance.randint(2, 14)):
        line = f" {chance.choice(CHOICES)} "
        for mark, names in {"L": "abc", "M": "abc", "U": "uv", "V": "uv", "#": "12345"}.items():
            line = line.replace(mark, chance.choice(names))
        lines.append(line.strip().replace(";", "\n    ").replace("^", "\n"))
    reading, role = f"repr({chance.choice(READINGS)})", chance.choice(list(Role))
    lines.append(f"other = repr({chance.choice(READINGS)})")
    if role is Role.CODE:
        lines.append(f"def result(): return {reading}\nresult()")
    else:
        lines.append(f"result = {reading}")
    return START + "\n".join(lines), role


@contextmanager
def project_of(source, **helpers):
    hooks, modules = sys.meta_path[:], set(sys.modules)
    files = {f"{name}.py": text.encode() for name, text in helpers.items()}
    project = Project(Submission("hw.py", source.encode(), files), lambda place, slow: None)
    try:
        yield project
    finally:
        sys.meta_path[:] = hooks
        for name in set(sys.modules) - modules:
            if name.startswith("submission"):
                del sys.modules[name]


def test_generated_programs_give_what_plain_python_gives(monkeypatch):
    left_out = 0
    for seed in range(PROGRAMS):
        source, role = generate(seed)
        store, whole = type(sys)("store"), {"__name__": "hw"}
        exec(STORE, vars(store))
        monkeypatch.setitem(sys.modules, "store", store)
        exec(source, whole)
        with project_of(source, store=STORE) as project:
            project.functions = {"result"} if role is Role.CODE else set()
            # Plans share what they have run, where they can.
            other = project.main.load(["other"], Role.CONSTANT).globals["other"]
            ours, theirs = project.main.load(["result"], role).globals["result"], whole["result"]
            if role is Role.CODE:
                ours, theirs = ours(), theirs()
            program = source.removeprefix(START)
            assert (ours, other) == (theirs, whole["other"]), f"{seed} {role}\n{program}"
            left_out += len(project.main.program.statements) - len(project.main.ran)
    assert left_out > 10 * PROGRAMS


SCALED = edit(PLAIN, "return 1 / (1 + np.exp(-z))", "return K[0] / (1 + np.exp(-z))")
NP = "import heapq, numpy as np\n"
SET_UPS = {
    "out": "K = np.array([2.0])\nnp.divide(K, 2, out=K)",
    "a heap": "K = [5.0]\nheapq.heappush(K, 1.0)",
    "a result that nothing reads": "K = [5.0, 1.0]\nfirst = K.pop(0)",
    "a list from text": "K = '5 1'.split()\nfirst = K.pop(0)\nK = [int(K[0])]",
    "a file": "with open('k', 'w') as f: print(1, 1, file=f)\nK = np.loadtxt('k')",
    "a library's setting": "import decimal\ndecimal.getcontext().prec = 1\n"
    "K = [float(decimal.Decimal(12) / 10)]",
    "the environment": "import os\nos.environ.setdefault('K', '1')\nK = [int(os.getenv('K'))]",
    "a failure after it": "K = [5.0]\nheapq.heappush(K, 1.0)\nimport utils\nutils.show(K)",
    "a borrowed name": "K = [5.0]\nfor np in (1.0,): heapq.heappush(K, np)",
    "many endless precautions": "K = [5.0]\ndef spin(x):\n    while True: heapq.heapify(x)\n"
    + "spin(K)\n" * 12 + "heapq.heappush(K, 1.0)",
}  # fmt: skip


@pytest.mark.parametrize("case", SET_UPS)
def test_set_up_of_any_kind_counts(report, case):
    source = NP + SCALED.replace("def sigmoid", SET_UPS[case] + "\ndef sigmoid")
    graded = report(source, only=["sigmoid"], limits={"small_call_seconds": 0.2})
    assert (graded.lost, graded["missing_packages"]) == ({}, [])


def test_training_and_plotting_are_left_out_though_they_use_needed_data():
    script = """
import matplotlib.pyplot as plt
import os, sys
from scipy import optimize
X = np.loadtxt("x.dat")
def loss(w): return np.mean((X @ w) ** 2)
def train(X, f, steps):
    w, history = np.zeros(2), []
    for _ in range(steps):
        w -= 0.1 * X.T.dot(X @ w)
        history.append([f(w) for _ in "ab"])
    return w, history
w, history = train(X, loss, 10**9)
best = optimize.minimize(loss, w)
figure, axes = plt.subplots()
axes.scatter(X[:, 0], X[:, 1], c="r")
print(X.mean(axis=0), history[-1])
def main():
    os.makedirs("plots", exist_ok=True)
    print("google.colab" in sys.modules, train(X, loss, 10**9))
main()
"""
    with project_of(NP + script + "def size(): return X.size") as project:
        plan = project.main.planner.plan(["size"], Role.CODE)
    assert [name for s in plan.statements for name in s.names.binds] == ["np", "X", "size"]
