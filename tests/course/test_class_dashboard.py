import json
import re

from classroom import (
    CORRECT,
    MISSING_MEAN,
    ONE_WRONG_ANSWER,
    PDF,
    canvas_export,
    work,
    write,
    zipped,
)

MARKUP = "<img src=x onerror=alert(1)> #50%?"


def test_the_dashboard_in_a_browser(run, page, tmp_path, out):
    files = {
        "ada.py": CORRECT,
        "bob.py": MISSING_MEAN,
        "cy.pdf": "",
        "Zoë.py": ONE_WRONG_ANSWER,
        f"{MARKUP}.py": MISSING_MEAN,
    }
    write(tmp_path, {"all.zip": zipped(files)})
    run("all.zip")
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((out / "index.html").as_uri())

    def texts(selector):
        return page.locator(selector).all_inner_texts()

    assert requests == [page.url]
    assert page.locator("img").count() == 0
    assert texts("h2")[0] == "Need a look (1)"
    assert "cy.pdf" in texts("#look tbody tr")[0]
    counts = [int(count or 0) for count in texts(".histogram b")]
    assert (sum(counts), counts[-2:]) == (4, [1, 1])
    assert texts("#checks [data-check=gradient] .number") == ["50%"]
    page.click("#checks [data-check=gradient] summary")
    assert texts("#checks [data-check=gradient] a") == texts("#mistakes a") == [MARKUP, "bob"]
    assert texts("#mistakes summary .what") == ["missing-mean in gradient"]

    by_score = page.get_by_role("button", name="Score")
    by_score.click()
    assert texts("#students a") == [MARKUP, "bob", "Zoë", "ada", "cy"]
    by_score.click()
    assert texts("#students a") == ["ada", "Zoë", MARKUP, "bob", "cy"]
    for typed, found in [("zoe", ["Zoë"]), ("MEAN img", [MARKUP])]:
        page.get_by_role("searchbox").fill(typed)
        assert texts("#students a") == found

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("link", name="Find a student").click()
    page.locator("#students a").click()
    page.wait_for_url("**/students/*")
    assert MARKUP in page.inner_text("body")
    page.go_back()
    page.get_by_role("searchbox").fill("")
    assert texts("#students a") == ["ada", "Zoë", MARKUP, "bob", "cy"]
    assert errors == []


def test_people_are_shown_and_found_by_name_and_adjustments_show(course, page):
    names = {101: "Sørensen, Freja", 102: "Wałęsa, Marek", 103: "O’Brien, Niamh"}
    files = {"a_101_1_hw.py": work(40), "b_102_2_hw.py": work(100), "c_103_3_hw.pdf": PDF}
    course.write({"export.csv": canvas_export(dict.fromkeys(names, ""), names=names)})
    course.start(course.download("d.zip", files), "--gradebook", "export.csv")
    course.adjust("a_101,double,50,,Nearly,", "c_103,,85,,,")
    course.update()
    page.goto((course.out / "index.html").as_uri())
    typed = {"sorensen": 101, "Søren": 101, "walesa": 102, "u102": 102, "o'brien": 103}
    for text, id in (typed | {"obrien niamh": 103, "103": 103}).items():
        page.get_by_role("searchbox").fill(text)
        assert page.locator("#students a").all_inner_texts() == [names[id]]
    assert page.inner_text("#students td.number") == "adjusted 85"
    assert page.inner_text("#checks [data-check=half] .number") == "100%"
    page.click("#students a")
    assert (page.inner_text("#name"), page.locator(".check").count()) == (names[103], 0)

    page.goto((course.out / "students/a_101.html").as_uri())
    assert "from 0 to 50. Nearly" in page.inner_text(".step .adjustment")
    assert "return x * 3" in page.inner_text(".file")


def test_a_mistake_is_explained_for_as_long_as_it_costs_points(run, tmp_path, out):
    write(tmp_path, {"all/bob.py": MISSING_MEAN, "all/cy.pdf": ""})
    run("all")
    page, report = out / "students/bob.html", out / "students/bob.json"
    lost = {
        check["id"]: check["max_score"]
        for check in json.loads(report.read_bytes())["checks"]
        if check["status"] != "passed"
    }
    assert len(lost) > 1
    write(out, {"adjustments.csv": "student,check,points\nbob,gradient,15"})
    run("grades")
    for reason in ("follows from gradient", "once you have fixed <code>gradient", "missing-mean"):
        assert reason in page.read_text()
    rows = [f"bob,{id},{points}" for id, points in lost.items()]
    write(out, {"adjustments.csv": "\n".join(["student,check,points", *rows])})
    run("grades")
    assert not re.search("follows from|given the mistake|missing-mean", page.read_text())
