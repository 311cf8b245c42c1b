"""Comments on lines and checks, PDFs read in place, and names that stay hidden."""

import io
import json
import re

import pytest
from classroom import PDF, canvas_export, feedback, notebook, work, zipped
from matplotlib.figure import Figure
from PIL import Image
from playwright.sync_api import expect
from reviewer import ORIGIN, Page, begin, hand_in, reviewing, served

from grader.review import pdfs


def own_page(course, stem="s101_101"):
    return Page(
        (course.out / f"students/{stem}.html").read_text("utf-8").partition("<body>")[2]
    ).text


def comment_on_line(app, line, text, **more):
    return app.press(
        app.page_of(101), "Add the comment", "/file/0", line=line, comment=text, **more
    )


def pdf_of(*colours):
    pages, content = [Image.new("RGB", (60, 80), colour) for colour in colours], io.BytesIO()
    pages[0].save(content, "PDF", save_all=True, append_images=pages[1:])
    return content.getvalue()


def test_comments_reach_the_student_and_change_no_points(course):
    begin(course, {101: work(60)})
    with reviewing(course) as app:
        before = app.page_of(101)
        comment_on_line(app, 4, "Why <b>3</b>?\nTwo, surely.")
        app.press(before, "Add the comment", "/check/double", comment="Neat")
        app.press(before, "Add the comment", "/check/half", comment="Nearly")
        app.press(before, "Add or take off", points=1)  # The older page still holds.
        assert app.score(101) == 61
    assert re.search("x / 3 [^#]*instructor: Why <b>3</b>. Two, surely.#", own_page(course))
    [script] = feedback(course).values()
    assert b"line 4:\n#     > return x / 3\n#     Why <b>3</b>?\n#     Two, surely." in script
    for told in (own_page(course), script.decode()):
        assert "From your instructor: Neat" in told
        assert "From your instructor: Nearly" in told
    stored = json.loads((course.out / "students/s101_101.json").read_bytes())
    assert [(c["line"], c["code"]) for c in stored["comments"]] == [(4, "return x / 3")]


def test_a_comment_is_changed_deleted_and_brought_back(course):
    begin(course, {101: work(100)})
    with reviewing(course) as app:
        first = comment_on_line(app, 2, "First")
        page = app.press(first, "^Change$", comment="Second")
        assert "First" not in page.text
        assert "just changed" in app.press(first, "Delete", status=409).text
        page = app.press(page, "Delete")
        assert "Second" not in page.text
        page = app.press(page, "↶")
        assert "Second" in page.text
        assert "First" in app.press(page, "↶").text
        for line in (0, 6, "two"):
            assert "no such line" in comment_on_line(app, line, "Hm", status=400).text
    assert "First" in own_page(course)
    assert "Second" not in own_page(course)


def test_a_comment_stays_with_the_lines_that_it_was_written_on(course):
    begin(course, {101: work(60)})
    with reviewing(course) as app:
        comment_on_line(app, 4, "Why three?")
    # Its own feedback, with the lines moved, counts as the same work.
    hand_in(course, {101: "\n\n" + next(iter(feedback(course).values())).decode()}, attachment=2000)
    assert re.search(r"line 4: return x / 3 ?From your instructor: Why three", own_page(course))
    hand_in(course, {101: "import math\n" + work(100)}, attachment=3000)
    assert "Why three" not in own_page(course)
    with reviewing(course) as app:
        assert "Hand-in 1 has 1 comment" in app.page_of(101).text
        assert "Why three?#" in app.get(f"/students/{app.id(101)}?handin=1").text


def test_a_comment_shows_nothing_more_of_a_hidden_check(course):
    course.set_rubric(half=40)
    [rubric] = course.root.glob("hw/*.yaml")
    rubric.write_text(rubric.read_text().replace("call: half,", "call: half, hidden: true,"))
    begin(course, {101: work(60)})
    with reviewing(course) as app:
        assert "expected" in app.page_of(101).text
        app.press(app.page_of(101), "Add the comment", "/check/half", comment="See me")
    for told in (own_page(course), next(iter(feedback(course).values())).decode()):
        assert "See me" in told
        assert "expected" not in told


def test_a_line_of_a_notebook_is_clicked_and_a_pdf_is_read_in_the_browser(course, browser):
    files = zipped({"hw.ipynb": notebook(work(60)), "report.pdf": pdf_of("red", "blue")})
    course.write({"export.csv": canvas_export({101: ""})})
    course.start(
        course.download("d.zip", {"s101_101_1_hw.zip": files}), "--gradebook", "export.csv"
    )
    with served(course) as (_, address), browser.new_context() as tabs:
        page = tabs.new_page()
        page.goto(f"{address}students")
        page.get_by_role("link", name="S101").click()
        page.locator(".line[data-line='2']").click(position={"x": 20, "y": 8})
        page.keyboard.type(r"It is $\frac{4x}{2}$.")
        page.locator(".line[data-line='3']").click(position={"x": 20, "y": 8})
        page.reload()  # The draft comes back, with the line that it was moved to.
        page.locator(".on-line textarea").press("Enter")
        expect(page.locator(".line[data-line='3'] + .comment mfrac")).to_be_visible()
        pictures = page.locator(".pdf img")
        expect(pictures).to_have_count(2)
        pictures.last.scroll_into_view_if_needed()
        expect(pictures.last).to_have_js_property("naturalWidth", 1399, timeout=60_000)
        drawn = Image.open(io.BytesIO(pictures.last.screenshot())).convert("RGB")
        assert drawn.getpixel((100, 300)) == pytest.approx((0, 0, 255), abs=5)


def test_a_pdf_that_is_damaged_or_slow_costs_only_its_own_pictures(course, monkeypatch):
    figure, slow = Figure(), io.BytesIO()
    figure.gca().plot([0, 1] * 20_000, [0, 1, 1, 0] * 10_000, linewidth=300, linestyle=":")
    figure.savefig(slow, format="pdf")
    course.write({"export.csv": canvas_export({101: "", 102: ""})})
    files = {"s101_101_1_hw.pdf": PDF, "s102_102_2_hw.pdf": slow.getvalue()}
    course.start(course.download("d.zip", files), "--gradebook", "export.csv")
    with reviewing(course) as app:
        assert "This PDF cannot be shown" in app.page_of(101).text
        [picture] = re.findall(r'src="([^"]*/pages/1)"', app.page_of(102).html)
        monkeypatch.setattr(pdfs, "MAX_CPU_SECONDS", 0.1)
        assert app.client.get(picture, base_url=ORIGIN).status_code == 422
        assert app.client.get(picture + "0", base_url=ORIGIN).status_code == 404


def test_hidden_names_are_on_no_page(course):
    names = {101: "O'Hara, Zoë", 102: "Wu, Al", 103: "Okoye, Ngozi"}
    course.set_rubric(half=20, question=True)
    course.write({"export.csv": canvas_export(dict.fromkeys(names, ""), names=names)})
    files = {
        "oharazoe_101_1_OHara_hw.py": work(60, " by Zoë O'Hara"),
        "wual_102_2_hw.zip": zipped({"Wu/a_wu.py": work(60), "Wu/b_wu.py": work(0)}),
        "okoyengozi_103_3_Okoye.zip": zipped({"hw.py": work(60), "Ngozi.pdf": PDF}),
    }
    course.start(course.download("d.zip", files), "--gradebook", "export.csv")
    with reviewing(course) as app:
        ids = [app.id(id) for id in names]
        app.get("/?hide=1")
        pages = [comment_on_line(app, 2, "Good")]
        [group] = re.findall(r'href="[^"]*(/groups/\w+)">Open all', app.get("/groups").html)
        paths = [
            "/",
            "/look",
            "/groups",
            group,
            "/marking",
            "/marking/why/answers",
            "/students",
            "/similar",
        ]
        paths += [f"/similar/{ids[0]}/{ids[2]}", *(f"/students/{id}" for id in ids)]
        for page in pages + [app.get(path) for path in paths]:
            shown = re.sub(r'<input type="hidden"[^>]*>|/[\w-]{24}/', "", page.html)
            assert not re.findall(
                r"(?i).{0,30}(?:hara|zoë|\bwu|_wu|okoye|ngozi|u10\d).{0,30}", shown
            )
        assert "O'Hara" in app.get("/students?hide=0").text
