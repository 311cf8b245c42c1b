"""Similar work: copies are listed, and independent work is not."""

import json
import random
import re
import textwrap
import time
from pathlib import Path

import pytest
from classroom import work
from reviewer import reviewing

from grader.report.listing import read_document
from grader.review.similar import Comparison
from grader.review.traits import Kind, kinds_of, traits_of

EXAMPLES = Path(__file__).parents[2] / "submissions_example/logistic-regression/correct"
SCRIPT = (EXAMPLES / "script.py").read_text()
# Ways to write each part of a short solution. The later ones are rarer.
WAYS = [
    [
        "return 1 / (1 + np.exp(-z))",
        "return 1.0 / (1.0 + np.exp(-1 * z))",
        "return np.where(z > 0, 1 / (1 + np.exp(-z)), np.exp(z) / (1 + np.exp(z)))",
    ],
    [
        "return -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h))",
        "m = len(y)\n    return (1 / m) * np.sum(-y * np.log(h) - (1 - y) * np.log(1 - h))",
        "return (-y.T.dot(np.log(h)) - (1 - y).T.dot(np.log(1 - h))) / X.shape[0]",
    ],
    [
        "# compute the gradient of the cost\n    return X.T @ (h - y) / len(y), np.mean(h - y)",
        "m = X.shape[0]\n    return np.dot(X.T, h - y) / m, np.sum(h - y) / m",
        "for i in range(len(y)):\n        g += (h[i] - y[i]) * X[i]\n    return g / len(y)",
    ],
]
REMARKS = """# I first tried it the other way round and it blew up
# my tutor said that the mean keeps the step the same size
# no idea why this needs a transpose but it works
"""
ESSAY = (
    "With a large penalty the weights shrink until the boundary is almost a straight line, which"
    " misses the ring of accepted chips. With none at all it bends around single points, so the"
    " training accuracy looks fine but would hardly carry over to new chips. A value near one"
    " seemed the best compromise when I plotted all three, although a proper choice would need"
    " some data held out for validation."
)
ONE_SOLUTION = """
def f1(X, y, z, h):
    total = np.dot(y, np.log(h)) + np.dot(1 - y, np.log(1 - h))
    total = total * 1
    return -total / np.size(y)
def f2(X, y, z, h):
    return np.dot(np.transpose(h - y), X) / np.size(y), np.sum(h - y) / np.size(y)
"""
RESTYLED = """
def f1(A, labels, z, p):
    logs = np.log(p)
    others = (1 - labels) @ np.log(1-p)
    s = others + labels @ logs
    s = s*1
    return -s / np.size(labels)
def f2(A, labels, z, p):
    n = np.size(labels)
    error = p - labels
    return (error.T @ A) / n, error.sum() / n
"""


def independent(size):
    generator = random.Random(size)
    return {
        f"s{number}": "".join(
            f"def f{at}(X, y, z, h):\n    {generator.choices(ways, [6, 3, 1])[0]}\n"
            for at, ways in enumerate(WAYS)
        )
        for number in range(size)
    }


def traits(source, name="hw.py"):
    return traits_of([read_document(name, source.encode())])


def clusters(sources, supplied=""):
    works = {key: traits(source) for key, source in sources.items()}
    return sorted(sorted(c.keys) for c in Comparison(works, traits(supplied)).clusters)


def computed(source, name):
    found = traits(source, name).hashes
    return set(found[kinds_of(found) == Kind.COMPUTATION].tolist())


def disguised(source):
    source = re.sub(r'#.*|""".*"""', "", source)
    return re.sub(r"(?<![.\w])(X|y|w|b|alpha|result)\b", r"my_\1", source).replace(", ", ",")


@pytest.mark.parametrize("size", [10, 30, 300])
def test_short_solutions_are_not_listed_however_alike(size):
    styles = {path.name: path.read_text() for path in EXAMPLES.glob("*.py")}
    assert clusters(independent(size) | styles) == []


def test_a_renamed_copy_and_copied_comments_are_listed():
    sources = independent(30) | {"a": SCRIPT, "b": disguised(SCRIPT)}
    sources["s1"] += REMARKS
    sources["s2"] += REMARKS.upper()
    assert clusters(sources) == [["a", "b"], ["s1", "s2"]]


def test_what_was_supplied_or_is_common_does_not_count():
    assert clusters(independent(30) | {"a": SCRIPT, "b": SCRIPT}, supplied=SCRIPT) == []
    assert clusters({key: SCRIPT + code for key, code in independent(30).items()}) == []


@pytest.mark.parametrize(("size", "sharers"), [(12, 2), (12, 4), (45, 7), (300, 40)])
def test_all_who_share_one_short_solution_are_one_cluster(size, sharers):
    copies = {f"c{number}": ONE_SOLUTION for number in range(sharers - 1)} | {"d": RESTYLED}
    assert clusters(independent(size) | copies) == [sorted(copies)]


@pytest.mark.parametrize("sharers", [2, 7])
def test_an_essay_is_found_however_it_is_wrapped_and_whatever_the_code(sharers):
    sources = independent(52)
    sources["s0"] += f"# {ESSAY}\n"
    for number in range(1, sharers):
        sources[f"s{number}"] += f'"""{textwrap.fill(ESSAY, 30 + number)}"""\n'
    assert clusters(sources) == [[f"s{number}" for number in range(sharers)]]


def test_remarks_all_over_the_code_are_a_template_once_three_have_them():
    def with_remarks(keys):
        sources = independent(30)
        for key in keys:
            for remark in REMARKS.splitlines():
                sources[key] = sources[key].replace("h):\n", f"h):  {remark}\n", 1)
        return sources

    assert clusters(with_remarks(["s1", "s2"])) == [["s1", "s2"]]
    assert clusters(with_remarks(["s1", "s2", "s3"])) == []


def test_a_docstring_from_the_course_is_no_reason_by_itself():
    sources = independent(30)
    for key in ("s1", "s2"):
        sources[key] = sources[key].replace(":\n", f':\n    """{ESSAY}"""\n', 1)
    assert clusters(sources) == []


@pytest.mark.parametrize(
    ("name", "code", "same", "other"),
    [
        (
            "a.py",
            "def f(a, b):\n return np.dot(a.T, b) / 2",
            "def f(u, v):\n t = u.T\n return t@v/2.",
            "def f(a, b):\n return np.dot(b.T, a) / 2",
        ),
        (
            "a.py",
            "s = 0\ns += np.sum(x ** 2)",
            "import numpy as n\nk = 0; k = (x**2).sum() + k",
            "s = 0\ns += np.sum(x) ** 2",
        ),
        (
            "a.m",
            "g = X' * (h - y) ... why\n / m; % it's",
            "d = (h-y);\ng = transpose(X)*d./m",
            "g = X' .* (h - y) / m;",
        ),
    ],
)
def test_a_computation_is_the_same_in_another_spelling(name, code, same, other):
    assert computed(code, name) == computed(same, name) != computed(other, name)


@pytest.mark.parametrize("name", ["a.py", "a.m"])
def test_any_text_can_be_read(name):
    generator = random.Random(0)
    parts = [*"()[]{}'\"\\.,;:=+-*@#%\n ٣²é", "def", "for", "in", "x", "np", "1e999", "+=", "..."]
    sources = ["(" * 5000, "-" * 5000, "x" + "[x" * 5000, "x = " + "x + " * 5000]
    sources += ["".join(generator.choices(parts, k=30)) for _ in range(500)]
    expected = computed("y = f(1) - 2", name)
    for source in sources:
        assert computed(f"y = f(1) - 2\n{source}", name) >= expected


def settled(app):
    while "Comparing" in (page := app.get("/similar")).text:
        time.sleep(0.05)
    return page


def with_essay(score):
    cells = [
        {"cell_type": "code", "source": work(score), "metadata": {}, "outputs": []},
        {"cell_type": "markdown", "source": "", "metadata": {}},
        {"cell_type": "markdown", "source": f"{ESSAY} <b>Done</b>", "metadata": {}},
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def test_a_cluster_stays_dismissed_until_someone_joins_it(course):
    files = {f"s{number}.py": work(100) for number in range(9)}
    files |= {"ada.ipynb": with_essay(100), "bob.ipynb": with_essay(60)}
    course.start(course.download("d.zip", files))
    with reviewing(course) as app:
        listed = settled(app)
        assert "ada and bob" in listed.text
        assert "With a large penalty" in listed.text
        sides = app.get(f"/similar/compare?first={app.id('ada')}&second={app.id('bob')}").html
        assert (sides.count('class="prose shared"'), "<b>Done" in sides) == (2, False)
        page = app.press(listed, "Dismiss")
        assert "ada and bob" not in page.text
        page = app.press(page, "Undo")
        assert "ada and bob" in page.text
        assert "1 dismissed" in app.press(page, "Redo").text
    with reviewing(course) as app:
        assert "Nothing else stands out" in settled(app).text
        page = app.press("/similar?dismissed=1", "List again")
        assert "Nothing else stands out" in app.press(page, "Dismiss").text
    late = {"cy.ipynb": with_essay(100), "s1.py": work(100) + "\n# once more\n"}
    course.run(course.download("late.zip", files | late), "grades")
    with reviewing(course) as app:
        assert "ada, bob and cy" in settled(app).text
        changes = app.get(f"/similar/{app.id('s1')}/{app.id('s1')}?left=1").html
        [tinted] = re.findall('class="line shared".*', changes)
        assert "# once more" in tinted


def test_the_same_odd_output_tips_the_scale_and_is_shown_side_by_side(course):
    two_lines = "".join(REMARKS.splitlines(keepends=True)[:2])
    files = {f"s{number}.py": work(60 if number % 2 else 100) for number in range(12)}
    files |= dict.fromkeys(["ada.py", "bob.py"], two_lines + work(100).replace("* 2", "* 2.7"))
    files["cy.py"] = two_lines + work(100)
    course.start(course.download("d.zip", files))
    scores = course.scores
    with reviewing(course) as app:
        page = settled(app)
        assert (page.text.count("Side by side"), "ada and bob" in page.text) == (1, True)
        sides = app.get(f"/similar/{app.id('ada')}/{app.id('bob')}").html
        assert sides.count('class="line shared" data-line="1"') == 2
    assert course.scores == scores


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("shape = a + b; return g(shape=shape)", "s = a + b; return g(shape=s)"),
        (
            "i = a; s = sum(i * b for i in a); return s / i",
            "j = a; s = sum([k * b for k in a]); return s / j",
        ),
        ("p, q = a + b, a * b; return p, q", "p, q = (a + b, a * b); return (p, q)"),
        ("return a @ b", "unused = len(str(a)); return a @ b"),
    ],
)
def test_small_disguises_change_no_computation(first, second):
    one, other = (computed(f"def f(a, b):\n    {body}\n", "hw.py") for body in (first, second))
    assert one == other != set()


def test_functions_that_were_copied_into_long_work_of_ones_own_are_listed():
    sources = independent(30)
    sources["a"] = SCRIPT + (EXAMPLES / "loops.py").read_text()
    sources["b"] = disguised(SCRIPT) + "".join(
        f"def g{n}(u, v):\n    return step{n}(u * {n} + v) / (v - {n}) ** 2\n" for n in range(300)
    )
    assert clusters(sources) == [["a", "b"]]
