"""The student's page, in a real browser."""

import re

import pytest
from cut_down import cut_down
from examples import PLAIN, edit, starting_with

from grader.cli.main import main


@pytest.fixture
def shown(grade, page, tmp_path):
    def shown(source, *options):
        (tmp_path / "s.py").write_text(source)
        done = grade(tmp_path / "s.py", "--html", tmp_path / "report.html", *options)
        assert (done.returncode in (0, 1), "Warning" in done.stderr) == (True, False), done.stderr
        page.goto((tmp_path / "report.html").as_uri())
        return page

    return shown


def pictures(page):
    return page.evaluate("[...document.images].filter(image => image.naturalWidth).length")


def test_the_page_has_the_checks_and_every_plot_and_fits_a_phone(shown, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url.partition(":")[0]))
    page.set_viewport_size({"width": 360, "height": 700})
    shown(edit(PLAIN, "X.T @ error / len(y)", "X.T @ error", "ALPHA = 1.0", "ALPHA = 3"))
    assert page.locator(".check").count() == 16
    assert "divide the sum" in page.locator("[data-step='1'] .hint").inner_text()
    assert pictures(page) == 8
    assert "drawn as dots" in page.locator("figure", has_text="α = 20").inner_text()
    assert "ALPHA = 3" in page.inner_text(".file")
    assert page.locator("figcaption").first.inner_text() == "your ALPHA = 3"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert [scheme for scheme in requests if scheme != "data"] == ["file"]


@pytest.mark.parametrize(
    ("results", "remark"),
    [
        ("X[0] * np.nan, 0, [1, np.nan, np.inf, 2]", "NaN or infinite"),
        ("X[0] * np.nan, 0, [np.nan] * 9", "all NaN or infinite"),
        ("X[0] * 1e308, -1e308, [1e308, -1e308, 0]", "leaves the chart"),
        ("X[0] * 0, 0, []", "nothing that can be drawn"),
    ],
)
def test_plots_survive_any_result(shown, results, remark):
    page = shown(starting_with("batch_gd", f"return {results}"))
    assert (pictures(page), remark in page.text_content("main")) == (8, True)


def test_a_students_text_stays_text(shown):
    markup = "</pre><img src=x onerror=alert(1)><script>document.title = 1</script>"
    page = shown(starting_with("cost", f"print({markup!r}); raise ValueError({markup!r})"))
    assert markup in page.locator(".step pre").last.inner_text()
    assert page.locator("script, img[src=x]").count() == 0


def test_a_slip_is_laid_out_with_its_error_and_its_numbers_marked(page, tmp_path):
    source = edit(PLAIN, "np.exp(-z)", "np.exp(-z).nope", "X.T @ error /", "X.T @ error ** 2 /")
    source = edit(source, "error = sigmoid(X @ w + b)", "error = 1 / (1 + np.exp(-X @ w - b))")
    (tmp_path / "s.py").write_text(source + "def cost(w, b, X, y)\n", "utf-8")
    rubric = cut_down("sigmoid", "gradient")
    main([str(tmp_path / "s.py"), "--rubric", str(rubric), "--html", str(tmp_path / "r.html")])
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator(".step .title").first.inner_text() == "sigmoid, error at line 8"
    assert page.locator(".line.found").first.get_attribute("data-line") == "8"
    assert page.locator(".difference .result").all_inner_texts() == ["dw"]
    assert page.locator(".returned mark").count() == page.locator(".expected mark").count() > 0
    assert not page.locator(".check").first.is_visible()
    assert not re.search("`|Landlock|seccomp|top-level", page.inner_text("main"))


def test_a_page_is_not_left_standing_when_grading_stops(grade_here, tmp_path):
    (tmp_path / "s.py").write_bytes(b"\0")
    (tmp_path / "r.html").write_text("Score 100")
    assert grade_here(tmp_path / "s.py", "--html", tmp_path / "r.html").returncode == 2
    shown = (tmp_path / "r.html").read_text("utf-8")
    assert ("Score 100" in shown, "binary file" in shown) == (False, True)


def test_the_page_never_replaces_the_submission(grade, tmp_path):
    (tmp_path / "s.py").write_text(PLAIN)
    assert grade(tmp_path / "s.py", "--html", tmp_path / "s.py").returncode == 2
    assert (tmp_path / "s.py").read_text() == PLAIN


def test_a_missing_file_leaves_no_earlier_page(grade_here, tmp_path):
    (tmp_path / "r.html").write_text("Score 100")
    assert grade_here(tmp_path / "typo.py", "--html", tmp_path / "r.html").returncode == 2
    assert "no such file" in (tmp_path / "r.html").read_text("utf-8")
