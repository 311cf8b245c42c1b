"""Times the pages of `grade review` on a large class. Its arguments are a size and example files.

Each example is graded once, and its result is given to all who hand it in. A Canvas gradebook and a
written question are added, so that every page has its work to do.
"""

import html
import re
import shutil
import subprocess
import sys
import time
import zipfile
from collections import defaultdict
from pathlib import Path
from urllib.parse import urlencode, urljoin
from urllib.request import ProxyHandler, Request, build_opener

from grader.course import options
from grader.course.deciding import decide
from grader.course.decisions import CheckPoints
from grader.course.executors.task import Done, run_task
from grader.course.folder import open_ledger
from grader.course.intake.request import take_in
from grader.rubric.builtin import DEFAULT, find_rubric

QUESTION = "\nchecks:\n  - {id: why, title: Say why, points: 5, manual: {}}\n"
ROUNDS = 10


def write_inputs(size: int, examples: list[Path]) -> options.Request:
    builtin = find_rubric(DEFAULT)
    for folder in ("rubrics", "reference"):
        shutil.copytree(builtin.parents[1] / folder, folder)
    rubric = Path("rubrics", builtin.name)
    rubric.write_text(builtin.read_text("utf-8").replace("\nchecks:\n", QUESTION), "utf-8")
    rows = ["Student,ID,SIS User ID,SIS Login ID,Section,HW (1)", "Points Possible,,,,,105"]
    with zipfile.ZipFile("download.zip", "w") as download:
        for id in range(1000, 1000 + size):
            rows.append(f"Élève {id},{id},,u{id},A,")
            if id % 50:
                download.write(examples[id % len(examples)], f"eleve{id}_{id}_{id}_hw.py")
    Path("export.csv").write_text("\n".join(rows), "utf-8")
    return options.Request(
        folder=Path("grades"),
        sources=[Path("download.zip")],
        rubric=str(rubric),
        gradebook=Path("export.csv"),
        plots="none",
    )


def fill_ledger(request: options.Request) -> None:
    """Half of the answers are marked already."""
    graded: dict[str, Done] = {}
    with open_ledger(request.folder) as ledger, ledger.transaction():
        classroom, _ = take_in(ledger, request, print)
        handed_in = {key: a.current for key, a in classroom.accounts.items() if a.current}
        for key, handin in handed_in.items():
            account = classroom.accounts[key]
            if handin.digest not in graded and (task := classroom.grading.task(account)):
                graded[handin.digest] = run_task(classroom.setup, task)
            done = graded[handin.digest]
            assert done.result
            account.results[handin.number] = done.result
            ledger.put(done.result, key, handin.number)
            ledger.put_report(key, handin.number, done.report)
        classroom.stale_pages = set()
        decide(classroom, dict.fromkeys([*handed_in][::2], CheckPoints(check="why", points=4)))


class Browser:
    """Keeps how long each kind of request took."""

    def __init__(self, address: str) -> None:
        self.address, self._opener = address, build_opener(ProxyHandler({}))
        self.times: dict[str, list[float]] = defaultdict(list)

    def get(self, name: str, path: str, form: bytes | None = None) -> str:
        origin = {"Origin": urljoin(self.address, "/").rstrip("/")}
        start = time.perf_counter()
        with self._opener.open(Request(urljoin(self.address, path), form, origin)) as answer:
            page: str = answer.read().decode()
        self.times[name].append(time.perf_counter() - start)
        return page

    def send(self, name: str, page: str, action: str, **typed: str) -> str:
        """The first form whose address holds `action`, and the page that it leads to."""
        path, form = re.findall(f'(?s)action="([^"]*{action}[^"]*)">(.*?)</form>', page)[0]
        hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form)
        fields = {name: html.unescape(value) for name, value in hidden} | typed
        return self.get(name, html.unescape(path), urlencode(fields).encode())


def visit(browser: Browser) -> None:
    """Each round decides something, so files are written in the background meanwhile."""
    for turn in range(ROUNDS):
        browser.send("saving a mark", browser.get("an answer", "marking"), "/marking/", points="3")
        time.sleep(0.5)
        browser.get("overview", "")
        browser.get("need a look", "look")
        browser.get("search", "students?q=eleve+2")
        listed = browser.get("students", "students?sort=score")
        browser.get("a student", re.findall(r'href="([^"]*/students/\w+)', listed)[turn])
        groups = browser.get("groups", "groups")
        if turn >= ROUNDS / 2:
            browser.get("similar work", "similar")
    browser.send("deciding for the largest group", groups, "/groups/", points="1")
    upload = browser.get("then upload.csv", "files/upload.csv")
    assert len(re.findall(r",[\d.]+\r?\n", upload)) > upload.count("\n") * 0.45


def main() -> None:
    fill_ledger(write_inputs(int(sys.argv[1]), list(map(Path, sys.argv[2:]))))
    command = [sys.executable, "-m", "grader", "review", "grades", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            browser = Browser(server.stdout.readline().strip())
            visit(browser)
        finally:
            server.terminate()
    for name, times in browser.times.items():
        print(f"page {name} {sorted(times)[len(times) // 2]} {max(times)}")


if __name__ == "__main__":
    main()
