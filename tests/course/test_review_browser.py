"""`grade review` as the real command, in a real browser."""

import json
import re
import signal

import pytest
from classroom import PDF, canvas_export, work, zipped
from playwright.sync_api import expect
from reviewer import begin, served

ANSWER = "ANSWERS = {{'why': '{}'}}\n"


@pytest.fixture
def tabs(browser):
    context = browser.new_context()
    errors = []
    context.on("weberror", errors.append)
    yield context
    context.close()
    assert errors == []


def pause_as_a_person_does(page):
    """Without it, the same key or a click in the same place is taken for a double press."""
    page.evaluate("lastPress = null")


def set_points(page, check, points, comment=""):
    pause_as_a_person_does(page)
    form = page.locator(f"[data-check={check}] form.entry")
    form.get_by_label("Points").fill(str(points))
    form.get_by_label("Comment").fill(comment)
    form.get_by_role("button").click()


def test_from_a_class_of_sixty_to_its_upload_without_touching_a_file(course, tabs):
    course.set_rubric(half=20, question=True)
    ids = range(101, 161)
    files = {
        f"s{id}_{id}_{id}_hw.py": work(100 if id % 3 else 40, id) + ANSWER.format(id % 2 * "good")
        for id in ids[4:]
    }
    files["s101_101_101_hw.pdf"] = PDF
    files["s102_102_102_hw.zip"] = zipped({"final.py": work(100), "draft.py": work(0)})
    files["s104_104_104_hw.py"] = work(60)
    files["test_999_999_hw.py"] = work(100)
    course.write({"export.csv": canvas_export(dict.fromkeys(ids, ""))})
    course.start(course.download("early.zip", {"s104_104_1_hw.py": work(100)}))
    course.update(course.download("all.zip", files), "--gradebook", "export.csv")
    assert course.uploaded() == {}

    with served(course) as (process, address):
        page = tabs.new_page()
        page.goto(address)
        page.get_by_role("link", name="Settle them").click()
        page.locator(".case", has_text="S101").get_by_label("Points").fill("77")
        settlements = {
            "S102": "Grade hw.zip/final.py",
            "S101": "Give this total",
            "S103": "Record a zero",
            "S104": "Go back to hand-in 1",
            "test": "Remove from the class",
        }
        for name, button in settlements.items():
            case = page.locator(".case", has=page.get_by_role("link", name=name))
            pause_as_a_person_does(page)
            case.get_by_role("button", name=button).click()
            if name == "S101":  # Canvas takes no feedback for a PDF.
                expect(case).to_contain_text("feedback.zip cannot reach them")
                pause_as_a_person_does(page)
                case.get_by_role("button", name="Leave it as it is").click()
            expect(case).to_have_count(0, timeout=60_000)
        expect(page.locator("main")).to_contain_text("Nobody needs a look")

        page.get_by_role("link", name="Groups").click()
        page.get_by_label("Points").fill("15")
        page.get_by_label("Comment").fill("Right idea")
        page.get_by_role("button", name="Set the cost").click()
        expect(page.locator(".group")).to_contain_text("you made it cost 15")

        page.get_by_role("link", name="Marking").click()
        page.wait_for_url("**/marking/why/*")
        page.keyboard.press("h")
        page.wait_for_url("**hide=1")
        assert "S1" not in page.content()
        done = 0
        while done < 58:
            pause_as_a_person_does(page)
            if "good" in page.inner_text("#answer"):
                page.keyboard.press("f")
                done += 28  # All of them wrote the same.
            else:
                if not page.locator("[data-key='1']").count():
                    page.keyboard.type("n2.5")
                    page.keyboard.press("Tab")
                    page.keyboard.type("Say more\n")
                    expect(page.locator("[data-key='1']")).to_be_checked()
                else:
                    page.keyboard.press("1")
                page.keyboard.press("Enter")
                done += 1
            expect(page.locator(".progress")).to_contain_text(f"{done} of 58 marked")

        page.goto(f"{address}students?hide=0")
        page.get_by_role("searchbox").fill("u108")
        expect(page.locator("tbody tr")).to_have_text([re.compile("S108.*adjusted 67.5")])

        page.get_by_role("link", name="Overview").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="upload.csv").click()
        downloaded = download.value.path().read_bytes()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0

    right = {id: (80 if id % 3 else 65) + (20 if id % 2 else 2.5) for id in ids}
    right |= {101: 77, 102: 82.5, 103: 0, 104: 82.5}
    assert {int(id): float(grade) for id, grade in course.uploaded().items()} == right
    assert downloaded == (course.out / "upload.csv").read_bytes()
    own = (course.out / "students/s108_108.html").read_text()
    assert "Right idea" in own and "Say more" in own


def test_two_tabs_and_a_kill_lose_nothing(course, tabs):
    course.write({"export.csv": canvas_export({101: ""})})
    course.start(course.download("d.zip", {"s_101_1_hw.py": work(0)}), "--gradebook", "export.csv")
    with served(course) as (process, address):
        first, second = tabs.new_page(), tabs.new_page()
        for page in first, second:
            page.goto(f"{address}students")
            page.get_by_role("link", name="S101").click()
        set_points(first, "double", 30)
        expect(first.locator(".total")).to_contain_text("30 /")
        set_points(second, "double", 10, "A long comment")
        expect(second.locator("#toast")).to_contain_text("changed in another tab")
        expect(second.locator("[data-check=double] textarea").first).to_have_value("A long comment")
        set_points(second, "half", 5)
        expect(second.locator(".total")).to_contain_text("35 /")
        process.kill()
        process.wait()
        set_points(first, "half", 9)
        expect(first.locator("#toast")).to_contain_text("does not answer")
    assert not (course.out / "upload.csv").exists() or course.uploaded() == {"101": "35"}
    course.update()
    assert course.uploaded() == {"101": "35"}


def test_nothing_of_a_students_runs_or_loads_and_every_page_fits_a_phone(course, tabs):
    course.set_rubric(question=True)
    markup = '"><img src=x onerror=alert(1)><script>alert(1)</script>'
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="alert(1)">'
        '<image href="x"/><script>alert(1)</script></svg>'
    )
    outputs = [
        {"data": {"text/html": markup, "application/javascript": "alert(1)", "text/plain": markup}},
        {"data": {"image/svg+xml": svg}},
        {"data": {"image/png": markup}},
        {"text": [markup], "output_type": "stream"},
    ]
    code = f"def double(x):\n    raise ValueError({markup!r})\nANSWERS = {{'why': {markup!r}}}"
    cells = [
        {"cell_type": "markdown", "source": f"# Question 2\n{markup} ![](x) [a](x) <b>{'w' * 200}"},
        {"cell_type": "code", "source": code, "outputs": outputs},
    ]
    files = {"<img src=x>.ipynb": json.dumps({"cells": cells}), "b.pdf": PDF}
    course.start(course.download("d.zip", files))
    with served(course) as (_, address):
        page, requests, dialogs = tabs.new_page(), set(), []
        page.on("request", lambda request: requests.add(request.url))
        page.on("dialog", dialogs.append)
        page.set_viewport_size({"width": 360, "height": 700})
        page.goto(f"{address}students")
        own = page.get_by_role("link", name="<img").evaluate("link => link.href")
        visited = [address + path for path in ("", "look", "groups", "students", "similar")]
        for place in [*visited, own, f"{address}marking"]:
            page.goto(place)
            assert page.locator("main script, main img[src=x], main a[href=x]").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.inner_text("#answer").count(markup) == 6
        assert page.locator(".saved").first.evaluate("image => image.naturalWidth") == 9
    assert dialogs == []
    assert not [url for url in requests if url.endswith("/x")]
    assert all(url.startswith((address, "data:")) for url in requests)


def test_a_double_press_counts_once_and_typed_points_mean_what_they_say(course, tabs):
    course.set_rubric(half=20, question=True)
    works = {id: work(100) + ANSWER.format(id) for id in (101, 102, 103)}
    begin(course, works, dict.fromkeys(range(101, 107), ""))
    with served(course) as (process, address):
        page = tabs.new_page()

        def twice(press, first_done):
            """The second press comes when the first is done, and bears a time just after it."""
            pause_as_a_person_does(page)
            press()
            first_done()
            page.evaluate("lastPress.time = performance.now() + 60_000")
            press()
            page.wait_for_function("!busy")
            page.reload()
            first_done()

        page.goto(f"{address}look")
        box = page.get_by_role("button", name="Record a zero").first.bounding_box()
        cases = expect(page.locator(".case"))
        twice(lambda: page.mouse.click(box["x"] + 9, box["y"] + 9), lambda: cases.to_have_count(2))
        page.get_by_role("button", name="Record a zero").first.dblclick()
        cases.to_have_count(1)
        twice(lambda: page.keyboard.press("u"), lambda: cases.to_have_count(2))

        page.goto(f"{address}marking")
        progress = expect(page.locator(".progress"))
        twice(lambda: page.keyboard.press("f"), lambda: progress.to_contain_text("1 of 3"))

        page.goto(f"{address}students")
        page.get_by_role("link", name="S101").click()
        page.get_by_label("Points to add or take off").press_sequentially("-2,5\n")
        expect(page.locator(".total")).to_contain_text("97.5 /")
        page.get_by_label("Total").press_sequentially("850\n")
        expect(page.get_by_role("dialog")).to_contain_text("850 points, and the maximum is 100")
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_be_hidden()
        expect(page.get_by_label("Total")).to_have_value("850")
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    assert {id: g for id, g in course.uploaded().items() if g} == {"101": "97.5", "104": "0"}
