"""A rubric cut down to the checks that a test is about, which costs far less to grade by."""

import copy
from functools import cache
from hashlib import sha256
from pathlib import Path

import yaml

from grader.model.files import cache_folder, write_whole
from grader.rubric.builtin import DEFAULT, find_rubric


def cut_down(*only, rubric=DEFAULT, **limits):
    """The path of a copy of the rubric with only these checks, and with these `limits`.

    A check brings along those that it is `backed_by`. With no check named, all are kept.
    Points stay as they are, so full marks are less than the whole rubric's.
    """
    original = find_rubric(rubric).resolve()
    document = copy.deepcopy(parsed(original.read_text("utf-8")))
    if only:
        keep_checks(document, only)
    if limits:
        document["limits"] = document.get("limits", {}) | limits
    make_paths_absolute(document, original.parent)
    return stored(document, original.name)


@cache
def on_small_data():
    """The logistic rubric on 100 of its 2,000 examples, for code that loops over them.

    Five epochs on so few do not reach the optimum, so SGD is judged by its steps alone.
    """
    document = yaml.safe_load(cut_down().read_text("utf-8"))
    for name, file in document["data"].items():
        rows = Path(file).read_bytes().splitlines(keepends=True)
        document["data"][name] = str(stored_bytes(b"".join(rows[::20]), Path(file).name))
    checks = {check["id"]: check for check in document["checks"]}
    estimate = checks["sgd-estimate"]
    estimate["also"] = [condition for condition in estimate["also"] if "close" not in condition]
    keep_checks(document, checks.keys() - {"sgd-optimum"})
    return stored(document, f"{DEFAULT}.yaml")


@cache
def parsed(text):
    """Parsing a long rubric costs more than grading by a short one."""
    return yaml.safe_load(text)


def stored(document, name):
    return stored_bytes(yaml.safe_dump(document, sort_keys=False).encode(), name)


def stored_bytes(content, name):
    # Keys are cached by the rubric's path, so the same cut always gets the same path.
    path = cache_folder().parent / "cut-down" / sha256(content).hexdigest()[:16] / name
    if not path.exists():
        write_whole(path, content)
    return path


def keep_checks(document, only):
    checks = {check["id"]: check for check in document["checks"]}
    kept = set(only)
    for name in only:
        kept.update(checks[name].get("backed_by", {}).values())
    document["checks"] = [check for check in document["checks"] if check["id"] in kept]
    for check in document["checks"]:
        for condition in [check, *check.get("also", [])]:
            if "unless_lost" in condition:
                condition["unless_lost"] = among(kept, condition["unless_lost"])
    plots = document.get("plots", [])
    for plot in plots:
        plot["checks"] = among(kept, plot["checks"])
    document["plots"] = [plot for plot in plots if plot["checks"]]


def among(kept, names):
    if isinstance(names, str):
        names = [names]
    return [name for name in names if name in kept]


def make_paths_absolute(document, folder):
    for field in ("reference", "assignment", "scenarios"):
        if field in document:
            document[field] = str(folder / document[field])
    for name, source in document.get("data", {}).items():
        if isinstance(source, str):
            document["data"][name] = str(folder / source)
        else:
            source["file"] = str(folder / source["file"])
