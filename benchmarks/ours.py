"""This grader, driven as a user drives it."""

import re
import shutil
import time
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.outcome import DRIVERS, Outcome, Tool, once_warm, printed_results, scores_in_csv
from benchmarks.process import BenchmarkError
from benchmarks.submissions import DEFAULT_RUBRIC, EXAMPLES
from benchmarks.workbench import DATA, ROOT, Workbench

_SCORE = re.compile(r"^Score\D*([\d.]+)", re.MULTILINE)
_ONE_FIGURE = "import matplotlib.pyplot as plt; plt.plot([0, 1]); plt.savefig('figure.svg')"
_PAUSE_BETWEEN_SAVES = 0.5


def _score(output: str) -> float:
    if found := _SCORE.search(output):
        return float(found[1])
    raise BenchmarkError(f"No line starts with Score:\n{output[-1500:]}")


def in_release(release: str, tool: Tool) -> Tool:
    """The same use of an earlier release."""
    return lambda bench, files: tool(bench.with_release(release), files)


def one_file(*options: str | Path, cold: bool = False) -> Tool:
    """Grades the files one by one. With several, the time is their median."""

    def tool(bench: Workbench, files: list[Path]) -> Outcome:
        ours = bench.ours
        if cold:
            ours = ours.with_variables(GRADER_CACHE_DIR=bench.new_folder())
        runs = [ours.run("grade", file, *options, statuses=(0, 1)) for file in files]
        times = [run.seconds for run in runs]
        extras = (("the slowest", max(times), "s"),) if len(files) > 1 else ()
        return Outcome(median(times), [_score(run.output) for run in runs], extras)

    return tool


def with_page(bench: Workbench, files: list[Path]) -> Outcome:
    page = bench.new_folder() / "report.html"
    outcome = one_file("--html", page)(bench, files)
    if not re.search("<svg|<img", page.read_text("utf-8")):
        raise BenchmarkError("The page has no plots.")
    return outcome


def one_pyplot_figure(bench: Workbench, _: list[Path]) -> Outcome:
    ours = bench.ours.with_variables(MPLBACKEND="Agg")
    return Outcome(ours.run("python", "-c", _ONE_FIGURE).seconds, [])


@cache
def _tenfold_data(bench: Workbench) -> Path:
    """Each row ten times with a little noise, which keeps the order and the optimum."""
    folder = bench.new_folder()
    X, y = (np.loadtxt(DATA / name).repeat(10, axis=0) for name in ("x.dat", "y.dat"))
    np.savetxt(folder / "x.dat", np.random.default_rng(0).normal(X, 0.01), fmt="%15.7e")
    np.savetxt(folder / "y.dat", y, fmt="%15.7e")
    return folder


def with_tenfold_data(bench: Workbench, files: list[Path]) -> Outcome:
    return one_file("--data", _tenfold_data(bench))(bench, files)


def whole_class(*options: str, rerun: bool = False) -> Tool:
    def tool(bench: Workbench, files: list[Path]) -> Outcome:
        results = bench.new_folder() / "grades"
        command: list[str | Path] = ["grade", files[0].parent, "-o", results, *options]
        first = bench.ours.run(*command)
        outcome = Outcome(first.seconds, scores_in_csv(results / "grades.csv", "student", files))
        if not rerun:
            return outcome
        again = bench.ours.run(*command)
        if scores_in_csv(results / "grades.csv", "student", files) != outcome.scores:
            raise BenchmarkError("An unchanged rerun changed a score.")
        extras = ("rerun", again.seconds, "s"), ("largest process", first.megabytes, "MB")
        return outcome._replace(extras=extras)

    return tool


def reworded_class(bench: Workbench, files: list[Path]) -> Outcome:
    """A first run with a warm key, and another after the rubric's points and words have changed."""
    course = bench.new_folder()
    for folder in ("rubrics", "reference"):
        shutil.copytree(ROOT / folder, course / folder)
    rubric, results = course / "rubrics" / "logistic-regression.yaml", course / "grades"
    bench.ours.run("grade", files[0], "--rubric", rubric, statuses=(0, 1))
    first = bench.ours.run("grade", files[0].parent, "--rubric", rubric, "-o", results)
    scores = scores_in_csv(results / "grades.csv", "student", files)
    text = rubric.read_text("utf-8").replace("points: 1\n", "points: 2\n")
    rubric.write_text(text.replace("is right", "is correct").replace("Plot J", "Draw J"), "utf-8")
    again = bench.ours.run("grade", results)
    if scores_in_csv(results / "grades.csv", "student", files) != [score + 1 for score in scores]:
        raise BenchmarkError("The point that was added to the rubric did not reach everyone.")
    return Outcome(first.seconds, scores, (("reworded", again.seconds, "s"),))


def python_api(bench: Workbench, files: list[Path]) -> Outcome:
    run = bench.ours.run("python", DRIVERS / "warm_api.py", "grader", *files)
    return once_warm(*printed_results(run.output))


def stages(bench: Workbench, files: list[Path]) -> Outcome:
    output = bench.ours.run("python", DRIVERS / "stages.py", *files).output
    parts = re.findall(r"^stage (.+) (\S+)$", output, re.MULTILINE)
    extras = tuple((name, float(seconds), "s") for name, seconds in parts)
    return once_warm(*printed_results(output))._replace(extras=extras)


def watch(bench: Workbench, files: list[Path]) -> Outcome:
    """From each save until its score is shown."""
    versions = [file.read_text("utf-8") for file in files]
    watched = bench.new_folder() / "submission.py"
    watched.write_text(versions[0], "utf-8")
    scores: list[float] = []
    times = []
    with bench.ours.start("grade", watched, "--watch") as process:
        assert process.stdout
        for version in versions:
            if scores:
                time.sleep(_PAUSE_BETWEEN_SAVES)
                watched.write_text(version, "utf-8")
            start, shown = time.perf_counter(), ""
            for line in process.stdout:
                shown += line
                if _SCORE.match(line):
                    break
            times.append(time.perf_counter() - start)
            scores.append(_score(shown))
    return once_warm(scores, times)


def review(students: int) -> Tool:
    """Its time is that of the slowest kind of page, at the median."""

    def tool(bench: Workbench, _: list[Path]) -> Outcome:
        examples = sorted((EXAMPLES / DEFAULT_RUBRIC).glob("*/*.py"))
        driver = DRIVERS / "review_pages.py"
        run = bench.ours.inside(bench.new_folder()).run("python", driver, str(students), *examples)
        *pages, upload = re.findall(r"^page (.+) (\S+) (\S+)$", run.output, re.MULTILINE)
        extras = [(name, float(usual), "s") for name, usual, _ in (*pages, upload)]
        extras.append(("the slowest request", max(float(worst) for *_, worst in pages), "s"))
        return Outcome(max(float(usual) for _, usual, _ in pages), [], tuple(extras))

    return tool


def help_text(bench: Workbench, _: list[Path]) -> Outcome:
    imports = bench.ours.with_variables(PYTHONPROFILEIMPORTTIME="1").run("grade", "--help").output
    modules = len(re.findall(r"\|\s+numpy\b", imports))
    return Outcome(bench.ours.run("grade", "--help").seconds, [], (("NumPy", modules, "modules"),))


def verify(rubric: str) -> Tool:
    return lambda bench, _: Outcome(bench.ours.run("grade", "verify", rubric).seconds, [])
