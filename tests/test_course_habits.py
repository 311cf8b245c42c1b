"""What real courses take for granted: modules and files of their own, and updates in place."""

import zipfile

import pytest

import grader

HEAD = "format: 1\ntitle: T\nreference: reference.py\ninputs: {x: {shape: [3], between: [1, 2]}}\n"


@pytest.fixture
def score(tmp_path):
    def score(function, check, course, work, more=""):
        rubric = f"{HEAD}{more}\nfunctions: {{f: {{{function}}}}}\n"
        rubric += f"checks: [{{id: f, title: F, points: 10, call: f, {check}}}]"
        for folder, files in (("course", course | {"rubric.yaml": rubric}), ("work", work)):
            for name, text in files.items():
                (tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / folder / name).write_text(text)
        return grader.grade(tmp_path / "work", tmp_path / "course").score

    return score


PLAIN = "takes: [x], returns: [y]"
DOUBLE = "from tools.maths import K\ndef f(x): return K * x"


@pytest.mark.parametrize(("own", "expected"), [({}, 10), ({"tools/maths.py": "K = 3"}, 0)])
def test_a_course_module_can_be_imported_and_the_students_copy_wins(score, own, expected):
    course, work = {"reference.py": DOUBLE, "tools/maths.py": "K = 2"}, {"hw.py": DOUBLE} | own
    assert score(PLAIN, "equal: {}", course, work, "files: [tools/maths.py]") == expected


def test_the_courses_version_of_an_answer_file_is_not_graded(score):
    course = {"reference.py": "def f(x): return x", "hw.py": "def f(x): pass"}
    work = {"hw (1).py": "def f(x): return +x"}
    assert score(f"{PLAIN}, file: hw.py", "equal: {}", course, work, "files: [hw.py]") == 10


@pytest.mark.parametrize("path", ["path", "'data/k.txt'"])
def test_a_reference_reads_a_course_file_during_a_call(score, path):
    code = f"def f(path): return float(open({path}).read())"
    course, check = {"reference.py": code, "data/k.txt": "7"}, "with: {path: data/k.txt}, equal: {}"
    function = "takes: [path], returns: [k]"
    assert score(function, check, course, {"hw.py": code}, "files: [data/k.txt]") == 10


@pytest.mark.parametrize(
    ("reference", "student", "expected"),
    [("x *= 2", "x += x", 10), ("x *= 2", "return 2 * x", 0), ("return 2 * x", "x *= 2", 0)],
)
def test_an_update_is_in_place_if_the_references_is(score, reference, student, expected):
    course, work = {"reference.py": f"def f(x): {reference}"}, {"hw.py": f"def f(x): {student}"}
    assert score("takes: [x], returns: [x]", "equal: {}", course, work) == expected


@pytest.mark.parametrize(("result", "expected"), [("-1e999", 10), ("1e999", 0), ("-1e300", 0)])
def test_a_fixed_call_may_expect_infinity(score, result, expected):
    course = {"reference.py": "import numpy as np\ndef f(x): return np.log(x)"}
    work = {"hw.py": f"def f(x): return {result}"}
    assert score(PLAIN, "with: {x: 0}, equal: {}", course, work) == expected


@pytest.mark.parametrize(
    ("test", "result", "expected"),
    [
        ("(got.y == given.x).mean()", "x[:, None]", 10),
        ("(got.y != -given.x).mean()", "-x[:, None]", 0),
        ("got.y.shape == (3,)", "x[:, None]", 0),
    ],
)
def test_a_column_does_not_broadcast_in_a_passes_function(score, test, result, expected):
    course = {"reference.py": f"def f(x): return x\ndef good(given, got): return {test}"}
    work = {"hw.py": f"def f(x): return {result}"}
    assert score(PLAIN, "passes: {function: good}", course, work) == expected


@pytest.mark.parametrize(("result", "expected"), [("2 * x[:, :1]", 10), ("3 * x[:, :1]", 0)])
def test_an_exact_shape_gives_way_to_the_students_layout(score, result, expected):
    more = "cases: {c: {inputs: {x: {shape: [3], between: [1, 2], layouts: [flat, column]}}}}"
    course, work = (
        {"reference.py": "def f(x): return 2 * x"},
        {"hw.py": f"def f(x): return {result}"},
    )
    assert score(PLAIN, "cases: [c], equal: {shape: exact}", course, work, more) == expected


def test_a_kink_between_the_ends_of_the_ranges_is_not_judged(score):
    code = "def f(x): return (x[0] + x[1] + x[2] {} 3) * x"
    course, work = {"reference.py": code.format(">=")}, {"hw.py": code.format(">")}
    more = "cases: {c: {count: 300, inputs: {x: {shape: [3], between: [1, 4]}}}}"
    assert score(PLAIN, "cases: [c], equal: {}", course, work, more) == 10


def test_gradescope_installs_what_the_reference_imports(score, grade, tmp_path):
    code = "def unused():\n    from sklearn import svm\n    import helper\ndef f(x): return x"
    score(PLAIN, "equal: {}", {"reference.py": code}, {"hw.py": code})
    grade("bundle", tmp_path / "course", "--gradescope", "-o", tmp_path / "out.zip")
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        needed = archive.read("requirements.txt").decode().split()
    assert "scikit-learn" in needed
    assert "helper" not in needed


CHANGED_UNNAMED = {
    "a view": "v = np.array([1, 0]); flat = v.ravel(); flat[1] = 2",
    "out": "v = np.zeros(2); np.add([1, 1], [0, 1], out=v)",
    "a helper's helper": "def fill(x): put(x)\ndef put(x): x[:] = 1, 2\nv = np.zeros(2); fill(v)",
    "rows": "v = np.zeros((2, 1))\nfor k, row in enumerate(v): row += k + 1",
    "an object": "class M:\n    def __init__(s, w): s.w = w\n    def go(s): s.w += [1, 2]\n"
    "v = np.zeros(2); m = M(v); m.go()",
    "a file": "np.save('v.npy', [1, 2]); v = np.load('v.npy')",
    "a callback": "v = []\ndef add(x): v.append(x)\nlist(map(add, [1, 2]))",
    "an iterator": "rows = iter([0, 1, 2]); next(rows); v = list(rows)",
    "a failure in a view's plot": "v = np.array([1, 2]); column = v.T; column.plot()",
}


@pytest.mark.parametrize("way", CHANGED_UNNAMED)
def test_a_variable_has_the_value_that_the_whole_script_leaves(tmp_path, way):
    check = "checks: [{id: v, title: V, points: 1, variable: v, equal: {}}]"
    (tmp_path / "rubric.yaml").write_text(HEAD + check)
    (tmp_path / "reference.py").write_text("v = [1, 2]")
    (tmp_path / "hw.py").write_text(f"import numpy as np\n{CHANGED_UNNAMED[way]}")
    assert grader.grade(tmp_path / "hw.py", tmp_path).score == 1
