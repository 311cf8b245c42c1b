"""The student's page, in a real browser."""

import pytest
from examples import PLAIN, edit, starting_with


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
    assert "divide the sum" in page.locator("[data-check=gradient] .hint").inner_text()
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
    assert (pictures(page), remark in page.inner_text("main")) == (8, True)


def test_a_students_text_stays_text(shown):
    markup = "</pre><img src=x onerror=alert(1)><script>document.title = 1</script>"
    page = shown(starting_with("cost", f"print({markup!r}); raise ValueError({markup!r})"))
    assert markup in page.locator("[data-check=cost] pre").inner_text()
    assert page.locator("script, img[src=x]").count() == 0


def test_the_page_never_replaces_the_submission(grade, tmp_path):
    (tmp_path / "s.py").write_text(PLAIN)
    assert grade(tmp_path / "s.py", "--html", tmp_path / "s.py").returncode == 2
    assert (tmp_path / "s.py").read_text() == PLAIN
