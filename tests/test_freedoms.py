"""What a solution only happened to choose costs no points in a draft. It is asked, or withheld."""

import pytest
import yaml
from test_drafting import assert_absent, handed_out
from test_evidence import NUMPY, draft, ids, outcome

from grader.authoring.drafting.leaks import find_in_template
from grader.model.errors import GradeError

SOLUTION = """
def factor(A):
    Q = A * 1.0
    for j in range(A.shape[1]):
        Q[:, j] -= Q[:, :j] @ (Q[:, :j].T @ Q[:, j])
        Q[:, j] /= np.linalg.norm(Q[:, j])
    return Q, Q.T @ A

def zeros(p):
    '''The roots of x^2 + p[0] x - p[1].'''
    return -p[0] / 2 + np.array([1, -1]) * np.sqrt(p[0] ** 2 / 4 + p[1])

def descend(w, steps):
    losses = []
    for _ in range(steps):
        losses.append(w @ w)
        w = 0.9 * w
    return w, losses

def relax(b, limit=100):
    x = 0 * b
    for _ in range(limit):
        x, before = b + x / 3, x
        if abs(x - before).max() < 1e-9:
            break
    return x

def counts(y, W):
    return np.eye(len(W))[y].sum(axis=0) * W

Q, R = factor(np.random.rand(5, 3))
assert np.allclose(np.triu(R), R)
zeros(np.array([1.5, 2.5])), descend(np.array([1.0, -2.0]), 6), relax(np.array([1.0, -2.0]))
counts(np.array([0, 2, 1, 1, 0]), np.array([0.5, -1.0, 2.0]))
"""
OTHER_CHOICES = """
def factor(A):
    Q, R = np.linalg.qr(A)
    return Q * -np.sign(np.diag(R)), (R.T * -np.sign(np.diag(R))).T
def zeros(p): return np.sort(np.roots([1, p[0], -p[1]]))
def descend(w, steps):
    return w * 0.9**steps, [w @ w * 0.81 ** (k + 1) for k in range(steps)]
def relax(b, plot=False, limit=100): return 1.5 * b
def counts(y, W): return np.bincount(y) * W
"""


def test_signs_order_and_the_steps_of_a_loop_are_questions(tmp_path):
    hw = draft(tmp_path, {"hw.py": NUMPY + SOLUTION})
    lost, asked = outcome(hw, OTHER_CHOICES)
    assert lost == []
    assert set(asked) >= {
        "in the signs or the order that your solution gives `Q` and `result_2`",
        "in the order of `result`",
        "in the step at which `losses` begins or ends",
        "where `limit` is 3, too few steps to converge",
        "where `y` lacks the last class",
    }
    wrong = OTHER_CHOICES.replace("Q * -np", "Q * np").replace("-p[1]", "p[1]")
    wrong = wrong.replace("0.81", "0.8").replace("1.5 * b", "1.49 * b")
    assert outcome(hw, wrong)[0] == ["factor", "zeros", "descend", "relax"]


def test_a_choice_is_asked_and_a_failing_test_is_left_to_a_person(tmp_path, capsys):
    solution = """
def planted_helper(e): return np.mean(e**2)
def loss(e):
    '''The loss, using either MSE or MAE.'''
    return planted_helper(e)
def twice(x): return 3 * x
loss(np.array([1.0, -2.5]))
assert twice(1.5) == 3
"""
    hw = draft(tmp_path, {"hw.py": NUMPY + solution})
    assert "`twice` fails your test at hw.py" in capsys.readouterr().out
    assert "manual" in yaml.safe_load((hw / "rubric.yaml").read_text())["checks"][1]
    lost, asked = outcome(hw, "def loss(e): return np.abs(e).mean()")
    assert (lost, asked) == ([], ["in the values of `result`, where `loss` leaves a choice"])
    assert outcome(hw, "def loss(e): return e")[0] == ["loss"]
    assert_absent(["planted_helper"], handed_out(hw, tmp_path))


def test_tests_that_must_be_told_where_the_work_is(tmp_path):
    conftest = "def pytest_addoption(parser):\n    parser.addoption('--repo', required=True)\n"
    files = {
        "hw/work.py": "def test_statistic(x, y):\n    return x - y\n",
        "hw/conftest.py": conftest,
        "hw/test_work.py": "import work\ndef test_it():\n    assert work.test_statistic(3.5, 1.0)",
    }
    files = {name.replace("hw/", "project/"): text for name, text in files.items()}
    assert ids(draft(tmp_path, files)) == ["test_statistic"]


AREA = "def area(r):\n    '''Of a circle.'''\n    square = r * r\n    return 3.14159 * square\n"
BLANK = "def area(r):\n    pass\n"
HIDDEN = "assert area(2) == 12.56636"


@pytest.mark.parametrize(
    "files",
    [
        {"task.py": BLANK, "task.py.bak": AREA},
        {"task.py": BLANK + "    # square = r*r\n    # return 3.14159 * square"},
        {"task.py": BLANK + HIDDEN},
    ],
)
def test_a_template_that_holds_an_answer_is_refused(files):
    with pytest.raises(GradeError, match=r"students would get the template's task\.py"):
        list(find_in_template({"area": AREA}, [HIDDEN], {n: t.encode() for n, t in files.items()}))
    assert not list(find_in_template({"area": AREA}, [HIDDEN], {"task.py": BLANK.encode()}))
