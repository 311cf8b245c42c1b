"""What nbgrader and Otter keep from students, a draft keeps too, and it gives their points."""

import json

import pytest
import yaml
from test_drafting import assert_absent, drafted, handed_out, notebook

import grader
from grader.authoring.drafting import material
from grader.authoring.drafting.assigned import mark_work
from grader.authoring.drafting.leaks import refuse_leaks
from grader.authoring.drafting.solution import Solution
from grader.authoring.drafting.starter import Starters, starter_files
from grader.cli.main import main
from grader.model.errors import GradeError

SQUARE = "def square(x):\n    # BEGIN SOLUTION\n    return x * x\n    # END SOLUTION"
ANSWER = {"solution": True}


def text(source, marks=None):
    return source, "markdown", marks


def raw(source):
    return source, "raw", None


def graded(name, points, source):
    return source, "code", {"grade": True, "grade_id": name, "points": points}


def fence(source):
    return f"```otter\n# {source}\n```"


def question(settings, *tests, solution=SQUARE):
    return [
        *(raw(f"# BEGIN QUESTION\n{settings}"), raw("# BEGIN SOLUTION"), solution),
        *(raw("# END SOLUTION"), raw("# BEGIN TESTS"), *tests, raw("# END TESTS")),
        raw("# END QUESTION"),
    ]


def starter_of(tmp_path, source):
    """The starter of a script, or of a notebook with these cells. Nothing is run."""
    path = tmp_path / ("hw.py" if isinstance(source, str) else "hw.ipynb")
    path.write_text(source if isinstance(source, str) else notebook(*source))
    solution = Solution(path)
    mark_work(solution, None, [])
    starters = starter_files(solution, solution.definitions).files
    refuse_leaks({path.name: path.read_text()}, starters)
    return starters[path.name]


def scores(tmp_path, hw, body):
    (tmp_path / "answer.py").write_text(f"def square(x):\n    return {body}\n")
    checks = grader.grade(tmp_path / "answer.py", hw).checks
    return {check.id: check.score for check in checks if check.max_score}


@pytest.mark.parametrize(
    "body",
    [
        "# Part b: BEGIN SOLUTION\nsecret = 1\n# Part b: END SOLUTION",
        "y = secret  ### BEGIN SOLUTION\nsecret = 1\nz = secret  ### END SOLUTION",
        "# BEGIN SOLUTION secret\nsecret = 1\n# END YOUR CODE\nsecret = 2\n# END SOLUTION secret",
        "### SOLUTION\nsecret = 1\n### TEMPLATE\n# # INSERT YOUR CODE HERE\n### END SOLUTION",
        "# YOUR CODE HERE\n# BEGIN SOLUTION\nsecret = 1\n# END SOLUTION",
        "# Step 2: start code here\nsecret = 1\n# Step 2: end code here",
        "y = secret  # START CODE HERE\nz = secret  # END CODE HERE",
        "y = secret  # SOLUTION (2 points)",
        "# SOLUTION NO PROMPT\ny = secret  # SOLUTION NO PROMPT",
        "# Q1: BEGIN HIDDEN TESTS\nassert secret\nassert secret  # Q1: END HIDDEN TESTS",
        "# BEGIN IGNORE\nsecret = 1\n# END IGNORE\nsecret = 2  # IGNORE\nseed(secret)  # SEED",
        '""" # BEGIN PLUGIN\nplugin: secret\n""" # END PLUGIN',
        "# a BEGIN MARK SCHEME\n# secret\n# a END MARK SCHEME",
    ],
)
def test_a_marker_counts_wherever_it_stands_in_its_line(tmp_path, body):
    inside = body.replace("\n", "\n    ")
    starter = starter_of(tmp_path, f"{SQUARE}\ndef f():\n    {inside}\n    given = 2\n")
    compile(starter, "starter", "exec")
    assert "secret" not in starter and "given = 2" in starter


@pytest.mark.parametrize(
    "cells",
    [
        [text("given\n=== BEGIN SOLUTION ===\nsecret\n=== END SOLUTION ===")],
        [text("given\n<!-- BEGIN SOLUTION -->\n# secret\n<!-- END SOLUTION -->", ANSWER)],
        [text("given\nBEGIN SOLUTION\nsecret\nEND SOLUTION", {"task": True, "points": 1})],
        [raw("# BEGIN SOLUTION\nsecret\n# END SOLUTION\ngiven")],
        [text("given\n=== BEGIN MARK SCHEME ===\nsecret\n=== END MARK SCHEME ===")],
        [text("given"), text("Why?\n\n**SOLUTION:** secret")],
        [text(f"given\n{fence('BEGIN SOLUTION')}\nsecret\n{fence('END SOLUTION')}")],
        [text(f"given\n{fence('BEGIN TESTS')}"), "secret", text(f"{fence('END TESTS')}\nmore")],
        [text(f"given\n{fence('ASSIGNMENT CONFIG')}".replace("CONFIG", "CONFIG\nname: secret"))],
        [("given = 1", "code", {"locked": True}), *question("name: q", "# HIDDEN\nsecret")],
        [*question("name: q", "1"), "# ignore this\nsecret = 1", "given = 1"],
        [raw("# ASSIGNMENT CONFIG\nseed: {variable: s, student_value: 7}"), "s = secret\ngiven"],
        [("secret = 1\ndef given():\n    # YOUR CODE HERE\n    return 1", "code", ANSWER)],
        [('@secret\ndef given(x: secret = "secret"):\n    """secret"""', "code", ANSWER)],
        ['# BEGIN SOLUTION\nclass given:\n    "secret"\n    k: int = secret\n# END SOLUTION'],
        ["def _a():\n    secret\ndef _b():\n    _a()", "given = 1\ny = _b()  # SOLUTION"],
        ["class A:\n    def _a(s): secret\n    def given(s):\n        s._a()  # SOLUTION"],
        ["def _a():\n    given", "y = _a()  # SOLUTION", text("Use `_a`.")],
    ],
)
def test_what_a_notebook_keeps_from_students(tmp_path, cells):
    starter = starter_of(tmp_path, [SQUARE, *cells])
    assert "secret" not in starter and "given" in starter


def test_a_remark_alone_does_not_hand_out_the_other_functions(tmp_path):
    source = "def f():\n    # TODO: insert your code here\n    return 1\ndef g():\n    secret\n"
    assert "secret" not in starter_of(tmp_path, source)
    assert "return 1" not in starter_of(tmp_path, source + SQUARE)


def test_a_picture_goes_with_the_text_that_shows_it(tmp_path):
    source = "![](attachment:a%20b.png)\nBEGIN SOLUTION\n![](attachment:a.png)\nEND SOLUTION"
    stored = json.loads(notebook(SQUARE, text(source)))
    stored["metadata"] = stored["cells"][0]["metadata"] = {"note": "secret"}
    pictures = {"a b.png": "given", "a.png": "secret", "old.png": "secret"}
    stored["cells"][1]["attachments"] = {n: {"image/png": data} for n, data in pictures.items()}
    (tmp_path / "hw.ipynb").write_text(json.dumps(stored))
    starter = starter_files(Solution(tmp_path / "hw.ipynb"), ["square"]).files["hw.ipynb"]
    assert "secret" not in starter and "PLANTED" not in starter and "given" in starter


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["x = 1\n# BEGIN SOLUTION\ny = 2"], "cell 2, line 2: `# BEGIN SOLUTION` has no `END"),
        (["# BEGIN SOLUTION", "# END SOLUTION"], "has no `END SOLUTION`"),
        (["y = 2\n# END SOLUTION"], "has no `BEGIN SOLUTION`"),
        (["# BEGIN SOLUTION\n# BEGIN SOLUTION\n# END SOLUTION"], "block that line 1 began"),
        (["# BEGIN HIDDEN TESTS\ny = 2"], "has no `END HIDDEN TESTS`"),
        (["# BEGIN SOLUTION\n# BEGIN HIDDEN TESTS\n# END SOLUTION"], "before line 3"),
        (["# BEGIN SOLUTON\ny = 2\n# END SOLUTON"], "Did you mean `BEGIN SOLUTION`"),
        (["# Q1: begin hiden tests"], "Did you mean `BEGIN HIDDEN TESTS`"),
        (["y = 2  # SOLUTON"], "Did you mean `SOLUTION`"),
        (["# BEGIN PRIVATE\ny = 2\n# END PRIVATE"], "not a known one"),
        (["# solution starts here\ny = 2"], "not a known one"),
        (["# BEGIN TESTS", "y = 2"], "needs a raw cell"),
        (["# HIDDEN\nassert y"], "hides nothing"),
        ([text("=== BEGIN ANSWER ===\ny")], "text cell 1, line 1"),
        ([text("Begin solution\ny\nEnd solution")], "Did you mean `BEGIN SOLUTION`"),
        ([text("BEGIN SOLUTION y END SOLUTION")], "two markers"),
        ([text("```otter\n# BEGIN SOLUTION")], "not closed"),
        ([raw("# BEGIN SOLUTION"), text("y")], "has no `# END SOLUTION`"),
        ([text("y"), raw("# END TESTS")], "has no `# BEGIN TESTS`"),
        ([raw("# BEGIN SOLUTION"), raw("# BEGIN TESTS")], "needs an `# END SOLUTION`"),
        (question("name: q", "# HIDEN\ny"), "Did you mean `HIDDEN`"),
        (question("name: q", '""" # BEGIN TEST CONFIG\nhiden: 1\n""" # END TEST CONFIG'), "hiden"),
    ],
)
def test_a_marker_that_is_not_understood_is_refused(tmp_path, cells, message):
    with pytest.raises(GradeError, match=message):
        starter_of(tmp_path, [SQUARE, *cells])


@pytest.mark.parametrize(
    "remark",
    ["hidden layer", "HIDDEN LAYER", "the solution ends at t = 1", "END FOR", "begin with zeros"],
)
def test_an_ordinary_comment_is_no_marker(tmp_path, remark):
    assert remark in starter_of(tmp_path, [SQUARE, f"y = 2  # {remark}", text("## Solution")])


def test_an_unclear_marker_in_an_imported_module_writes_nothing(tmp_path, capsys):
    (tmp_path / "tools.py").write_text("# BEGIN SOLUTON\n")
    (tmp_path / "hw.py").write_text(f"import tools\n{SQUARE}\nsquare(2.0)")
    assert main(["new", str(tmp_path / "hw"), "--from", str(tmp_path / "hw.py")]) == 2
    assert "tools.py, line 1" in capsys.readouterr().err
    assert not (tmp_path / "hw").exists()


@pytest.mark.parametrize(
    "cells",
    [
        [SQUARE],
        ["y = 2  # SOLUTION"],
        [text("secret", ANSWER)],
        [raw("# BEGIN SOLUTION"), text("secret"), raw("# END SOLUTION")],
    ],
)
def test_a_fault_in_writing_the_starter_ends_in_a_refusal(tmp_path, monkeypatch, cells):
    (tmp_path / "hw.ipynb").write_text(source := notebook(*cells))
    monkeypatch.setattr(material, "starter_files", lambda *_: Starters({"hw.ipynb": source}, []))
    monkeypatch.setattr(material, "reference_files", lambda *_: ("reference.py", {}))
    with pytest.raises(GradeError, match="would hold a marked line"):
        material.Material(Solution(tmp_path / "hw.ipynb"))


def test_no_secret_leaves_by_a_module_a_file_or_a_scenario(tmp_path):
    (tmp_path / "mine.py").write_text("PLANTED = 1")
    (tmp_path / "key.txt").write_text("PLANTED")
    (tmp_path / "data.txt").write_text("given words")
    solution = (
        "# BEGIN SOLUTION\nimport mine\nrate = 0.73918 * mine.PLANTED\n"
        "open('made.txt', 'w', 1).write('PLANTED\\n')\n# END SOLUTION\n"
        "def at(f, x, tol):\n    return f(x)  # SOLUTION"
    )
    hw = drafted(
        tmp_path,
        notebook(
            raw("# ASSIGNMENT CONFIG\nautograder_files: [key.txt]"),
            "import numpy as np\nnp.random.seed(918273)  # SEED",
            *question("name: q", "at(np.sin, np.random.rand(), 0.1) < 2", solution=solution),
            "texts = [open(name).read() for name in ('key.txt', 'made.txt', 'data.txt')]",
            "at(lambda x: rate * x, 1.0, 0.1)\nat(np.sin, 1.0, rate)",
            "at(lambda x: 4.81937 * x, 1.0, 0.1)  # IGNORE",
        ),
        "hw.ipynb",
    )
    content = handed_out(hw, tmp_path)
    assert_absent(["PLANTED", 0.73918, 4.81937, 918273], content)
    assert b"given words" in content


def test_nbgraders_points(tmp_path):
    hidden = "\n# BEGIN HIDDEN TESTS\n{}\n# END HIDDEN TESTS\n"
    hw = drafted(
        tmp_path,
        notebook(
            (SQUARE, "code", ANSWER),
            graded(
                "both", 2, "assert square(3) == 9" + hidden.format("assert square(-77) == 5929")
            ),
            graded("count", 4, "n = 0\nfor x in (1, 2, 3, -2):\n    n += square(x) == x**2\nn"),
            graded(
                "woven", 3, "n = 1 * (square(2) == 4)" + hidden.format("n += 2 * square(-1)") + "n"
            ),
            graded("hashed", 1, "### HASHED AUTOTEST square(8.31)"),
        ),
        "hw.ipynb",
    )
    assert scores(tmp_path, hw, "x**2") == {"both": 2, "count": 4, "woven": 3, "hashed": 1}
    assert scores(tmp_path, hw, "max(x, 0)**2") == {"both": 0, "count": 3, "woven": 1, "hashed": 0}
    # It passes the course's tests, but wrong code never gets full marks.
    assert 0 < scores(tmp_path, hw, "x**2 * (x in (1, 2, 3, -2))")["count"] < 4
    checks = yaml.safe_load((hw / "rubric.yaml").read_text())["checks"]
    assert [check["id"] for check in checks if check.get("secret")] == ["hashed"]
    assert_absent([5929], handed_out(hw, tmp_path))


def test_otters_points(tmp_path):
    tests = ["square(-2) == 4", "square(3) == 9", "# HIDDEN\nsquare(5) == 25"]
    cells = [
        *question("name: each\npoints: 6", *tests),
        *question(
            "name: all\npoints: 4\nall_or_nothing: true", *tests, solution="y = 1  # SOLUTION"
        ),
    ]
    hw = drafted(tmp_path, notebook(*cells), "hw.ipynb")

    def points(body):
        return list(scores(tmp_path, hw, body).values())

    assert points("x**2") == [2, 2, 2, 4]
    assert points("x * abs(x)") == [0, 2, 2, 0]
    assert points("x**2 * (x != 5)") == [2, 2, 0, 0]
    assert points("x**2 * (x in (-2, 3, 5))") == [2, 2, 0, 0]
