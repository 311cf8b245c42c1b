"""`grade review` keeps the list that you came from, and hidden names, and speaks to you."""

import html
import re

from classroom import PDF, canvas_export, work
from playwright.sync_api import expect
from reviewer import begin, reviewing, served


def follow(app, page, pattern):
    """The page behind the first link that fits."""
    link = re.search(pattern, page.html)[1]
    return app.get(html.unescape(link).removeprefix(app.root))


def walk(app, page, steps):
    """The names that Next leads through."""
    names = []
    for _ in range(steps):
        page = follow(app, page, r'data-key="j ArrowRight" href="(.*?)"')
        names.append(re.search("<h1><bdi>(.*?)<", page.html)[1])
    return names


def opened(app, path, name):
    return follow(app, app.get(path), f'href="([^"]*)"><bdi>{name}<')


def test_next_follows_the_list_that_you_came_from(course):
    begin(course, {101: work(40), 102: PDF, 103: work(100), 104: work(40), 105: PDF, 106: work(60)})
    with reviewing(course) as app:
        page = opened(app, "/students?status=graded&sort=-score", "S103")
        assert "1 of 4 in your list" in page.text
        assert walk(app, page, 4) == ["S106", "S101", "S104", "S103"]
        assert walk(app, opened(app, "/groups", "S101"), 2) == ["S104", "S101"]
        assert walk(app, opened(app, "/look", "S102"), 2) == ["S105", "S102"]
        # A decision takes this student off the list, and the list goes on.
        page = opened(app, "/students?lost=double", "S101")
        page = app.press(page, "Set", "double", points=60)
        assert walk(app, page, 2) == ["S104", "S104"]
        assert "You changed the points from 0 to 60." in page.text
    assert "Your instructor changed" in (course.out / "students/s101_101.html").read_text("utf-8")


def test_hidden_names_stay_hidden_until_they_are_shown(course):
    course.set_rubric(half=20, question=True)
    begin(course, {101: work(100), 102: work(100)})
    with reviewing(course) as app:
        follow(app, app.get("/marking"), r'href="([^"]*)">Hide names')
        page = follow(app, app.get("/"), r'href="([^"]*)">Start marking')
        assert "S10" not in page.html
        app.press(app.page_of(101), "Save the comment", comment="Hm")
        page = app.get("/marking/why")
        assert "S10" not in page.html
        assert "S10" not in app.press(page, "↶").html
        follow(app, page, r'href="([^"]*)">Show names')
        assert "S101" in app.get("/marking").text


def test_students_are_filtered_by_section_status_and_lateness(course, browser):
    export = canvas_export(dict.fromkeys(range(101, 106), ""))
    course.write({"export.csv": re.sub(r"(u10[345]),A", r"\1,Lab & B", export)})
    names = ["s101_LATE_101_1", "s102_102_2", "s103_103_3", "s104_LATE_104_4"]
    files = {f"{name}_hw.py": work(100) for name in names}
    course.start(course.download("d.zip", files), "--gradebook", "export.csv")
    with served(course) as (_, address), browser.new_context() as tabs:
        page = tabs.new_page()
        page.goto(f"{address}students")
        listed = page.locator(".students tbody a")
        page.get_by_label("Filter by section").select_option("Lab & B")
        expect(listed).to_have_text(["S103", "S104", "S105"])
        page.get_by_label("Filter by status").select_option("graded")
        expect(listed).to_have_text(["S103", "S104"])
        page.get_by_label("Filter by lateness").select_option("Late")
        expect(listed).to_have_text(["S104"])
        listed.click()
        page.get_by_role("link", name="1 of 1 in your list").click()
        expect(page.get_by_label("Filter by section")).to_have_value("Lab & B")
