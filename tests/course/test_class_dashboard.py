from classroom import CORRECT, MISSING_MEAN, ONE_WRONG_ANSWER, write, zipped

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
    counts = list(map(int, texts(".histogram b")))
    assert (sum(counts), counts[-2:]) == (4, [1, 1])
    assert texts("#checks tr:has(code:text-is('gradient')) .number") == ["50%"]
    assert texts("#mistakes summary") == ["missing-mean: 2 students"]
    assert texts("#mistakes a") == [MARKUP, "bob"]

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
    page.locator("#students a").click()
    page.wait_for_url("**/students/*")
    assert MARKUP in page.inner_text("body")
    assert errors == []
