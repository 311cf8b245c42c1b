"""A team of markers in real browsers. `MARKED_STUDENTS=200` runs it at full size."""

import os
import random
import signal
import socket
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from classroom import QUESTION, RUBRIC, accounts, start, work
from playwright.sync_api import expect
from reviewer import begin, served

SIZE = int(os.environ.get("MARKED_STUDENTS", "9"))
NAMES = ["Ada", "Ben", "Zoë"]
SECOND = "  - {id: how, title: Say how, points: 20, manual: {}}\n"
# The word in an answer for which a marker presses each key, and what the item then deducts.
FAULTS = {"vague": ("1", 4), "wrong": ("2", 7)}


def answers_of(id):
    """Some are the same, and some differ from those only in a word that costs points."""
    chance, found = random.Random(id), {}
    for question in ("why", "how"):
        faults = " ".join(fault for fault in FAULTS if chance.random() < 0.4)
        own = " ".join(f"w{chance.randrange(999)}" for _ in range(8)) * (chance.random() < 0.7)
        found[question] = f"The rate is too large for this data {faults} {own}"
    return found


def deserved(text):
    return 20 - sum(cost for fault, (_, cost) in FAULTS.items() if fault in text)


def work_of(id):
    return work(100) + f"ANSWERS = {answers_of(id)}\n"


@contextmanager
def forwarded(address):
    """The app's address behind another port, as with `ssh -L`."""
    parts = urlsplit(address)

    def copy(source, target):
        with source, suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def accept():
        with suppress(OSError):
            while True:
                near = listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", parts.port))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=copy, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"http://localhost:{listener.getsockname()[1]}{parts.path}"
        listener.shutdown(socket.SHUT_RDWR)


def sit_down(browser, name, address, statuses):
    page = browser.new_context().new_page()
    page.on("pageerror", lambda error: statuses.update([str(error)]))
    page.on("response", lambda r: r.request.method == "POST" and statuses.update([r.status]))
    page.goto(address)
    if name == NAMES[0]:
        page.get_by_title("Who is marking").click()
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    expect(page.get_by_title("Who is marking")).to_have_text(name)
    return page


def wait_for_saving(page):
    page.wait_for_function("() => !busy", timeout=300_000)
    page.evaluate("lastPress = null")  # or the next key would be taken for a bounce


def press_keys_for_answer(page):
    """Give the open answer its mark. This does not wait for the next one."""
    text = page.inner_text(".essay")
    keys = [key for fault, (key, _) in FAULTS.items() if fault in text]
    for key in [*keys, "Enter"] if keys else ["f"]:
        page.keyboard.press(key)


def mark_everything(pages, address):
    """In each round all of them send a mark before any has its answer."""
    while True:
        for page in pages:
            if not page.locator("#mark").count():
                page.goto(f"{address[page]}marking")
        working = [page for page in pages if page.locator("#mark").count()]
        if not working:
            return
        assert len({urlsplit(page.url).path for page in working}) == len(working)
        for page in working:
            press_keys_for_answer(page)
            page.evaluate("keepOpen()")  # as its timer may, at the worst moment
        for page in working:
            wait_for_saving(page)


def test_three_markers_finish_two_questions_while_late_work_arrives(course, browser):
    course.write({"hw/rubric.yaml": RUBRIC.format(half=0.5) + QUESTION + SECOND})
    ids, late = range(101, 101 + SIZE), 101 + SIZE
    begin(course, {id: work_of(id) for id in ids}, dict.fromkeys([*ids, late], ""))
    course.download("late.zip", {f"s{late}_LATE_{late}_5000_hw.py": work_of(late)})
    statuses = Counter()
    with served(course) as (process, direct), forwarded(direct) as far:
        places = [direct, far, far]
        pages = [sit_down(browser, *each, statuses) for each in zip(NAMES, places, strict=True)]
        ada = pages[0]
        for question in ("how", "why"):
            ada.goto(f"{direct}marking/{question}")
            for fault, (key, cost) in FAULTS.items():
                ada.keyboard.type(f"n-{cost}")
                ada.keyboard.press("Tab")
                ada.keyboard.type(f"It is {fault}\n")
                wait_for_saving(ada)
                ada.keyboard.press(key)  # A new item is ticked.

        # What was typed and ticked outlasts a reload, and a look at another answer.
        ada.keyboard.type("1cHalf a thought")
        ada.reload()
        for key in "jk":
            with ada.expect_navigation():
                ada.keyboard.press(key)
        expect(ada.get_by_label("Note")).to_have_value("Half a thought")
        expect(ada.locator("[data-key='1']")).to_be_checked()
        ada.keyboard.press("1")

        for page, place in zip(pages[1:], places[1:], strict=True):
            page.goto(f"{place}marking")
        with start(course.root, "late.zip", "-o", "grades") as grading:
            assert any("Another `grade` command" in line for line in process.stderr)
            for page in pages:
                press_keys_for_answer(page)
            assert grading.wait() == 0, grading.stderr.read()
        for page in pages:
            wait_for_saving(page)
        mark_everything(pages, dict(zip(pages, places, strict=True)))
        for page in pages:
            page.context.close()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0

    marks = [d for account in accounts(course.out).values() for d in account.decisions]
    print(statuses, Counter(mark.by for mark in marks))
    assert statuses.keys() <= {303, 503}
    assert len(marks) == 2 * (SIZE + 1) and not any(mark.withdrawn for mark in marks)
    assert {mark.by for mark in marks} == set(NAMES)
    assert any("Half a thought" in mark.comment for mark in marks)
    right = {id: 60.5 + sum(map(deserved, answers_of(id).values())) for id in [*ids, late]}
    assert course.scores == {f"s{id}_{id}": score for id, score in right.items()}
