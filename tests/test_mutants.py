"""No slip in a submission, however odd, may crash a grading or its diagnosis."""

import ast
import random

import pytest
from examples import EXAMPLES, LOGISTIC
from questioned import ANY_SHAPE, RUBRIC, SQUARE_ONLY

import grader

FILES = [
    "logistic-regression/correct/plain.py",
    "vectorized/correct/plain.py",
    "gradients/correct/plain.py",
]
ODD_VALUES = [
    *("0", "None", "np.nan", "'text'", "[]", "{'a': 1}", "1j", "np.inf", "object()", "True"),
    *("np.zeros((2, 0))", "np.ones((3, 3, 3))", "[1, [2, 3]]", "(x for x in (1, 2))", "1e308"),
]
WRAPPERS = ["np.zeros(np.shape({}))", "-({})", "[{}]", "np.sum({})", "({}, 0)", "np.sign({})"]


def mutant(source, generator):
    """The source with one expression of a function changed, a returned one as often as not."""
    tree = ast.parse(source)
    function = generator.choice([node for node in tree.body if isinstance(node, ast.FunctionDef)])
    statements = [n for n in ast.walk(function) if isinstance(n, (ast.Return, ast.Assign))]
    statement = generator.choice([*statements, *[function.body[-1]] * len(statements)])
    parts = getattr(statement.value, "elts", None) or [statement.value]
    place = generator.randrange(len(parts))
    text = generator.choice([*ODD_VALUES, *WRAPPERS * 2])
    text = text.replace("{}", ast.unparse(parts[place]))
    parts[place] = ast.parse(text, mode="eval").body
    if not getattr(statement.value, "elts", None):
        statement.value = parts[0]
    return ast.unparse(tree)


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("seed", range(12))
def test_a_mutated_example_is_graded(file, seed, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADER_DEBUG", "1")  # A fault in diagnosis is raised, and not noted.
    source = mutant((EXAMPLES / file).read_text("utf-8"), random.Random(f"{file}{seed}"))
    (tmp_path / "mutant.py").write_text(source, "utf-8")
    report = grader.grade(tmp_path / "mutant.py", file.partition("/")[0], plots="failed")
    assert 0 < report.score <= 100
    assert all(check.message for check in report.lost)


@pytest.mark.parametrize(
    "step", ["naming.Namer.name", "explanation.smallest_failure", "whereabouts.locate"]
)
def test_a_fault_in_explaining_changes_no_point(monkeypatch, step):
    file = EXAMPLES / "gradients" / "wrong" / "assumes_symmetric.py"
    monkeypatch.setattr(f"grader.grading.explain.{step}", lambda *args: 1 / 0)
    report = grader.grade(file, "gradients")
    assert (report.score, report.lost[0].mistake) == (90, None)
    assert "diagnosis" in report.notes[-1]


@pytest.mark.parametrize("step", ["advice._at_extremes", "curves.plots_of", "evidence.about"])
def test_a_fault_in_advice_or_a_plot_changes_no_point(monkeypatch, step):
    monkeypatch.setattr(f"grader.grading.explain.{step}", lambda *args, **options: 1 / 0)
    report = grader.grade(LOGISTIC / "wrong" / "alpha_too_large.py", plots="failed")
    assert report.score == 85
    assert "diagnosis" in report.notes[-1]


def test_a_fault_in_showing_an_open_question_still_asks_it(monkeypatch, tmp_path):
    monkeypatch.setattr("grader.grading.questions.smallest_failure", lambda *args: 1 / 0)
    files = {"rubric.yaml": RUBRIC, "reference.py": ANY_SHAPE, "work.py": SQUARE_ONLY}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    report = grader.grade(tmp_path / "work.py", tmp_path / "rubric.yaml")
    assert not report.lost
    assert report.checks[0].unconfirmed


def test_a_fault_in_attributing_gives_no_score(monkeypatch):
    monkeypatch.setattr("grader.grading.attribute.blame.order_returned", lambda *args: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        grader.grade(EXAMPLES / "gradients" / "wrong" / "assumes_symmetric.py", "gradients")
