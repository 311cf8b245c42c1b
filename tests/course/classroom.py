"""Submissions, downloads and readers that the class tests share."""

import csv
import io
import json
import os
import re
import subprocess
import sys
import time
import zipfile
from contextlib import closing, redirect_stderr, redirect_stdout
from pathlib import Path

from grader.cli.main import main
from grader.course.store import Ledger

BASICS = """import numpy as np
def sigmoid(z):
    return 1 / (1 + np.exp(-z))
def cost(w, b, X, y):
    h = sigmoid(X @ w + b)
    return -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h))
def gradient(w, b, X, y):
    error = sigmoid(X @ w + b) - y
    return X.T @ error / len(y), error.mean()
"""
DESCENT = """import math
import numpy as np
def batch_gd(X, y, alpha, num_iters):
    w, b, history = np.zeros(X.shape[1]), 0.0, []
    for _ in range(num_iters):
        dw, db = gradient(w, b, X, y)
        w, b = w - alpha * dw, b - alpha * db
        history.append(cost(w, b, X, y))
    return w, b, history
def sgd(X, y, alpha, epochs, shuffle):
    w, b, estimate, bs, estimates = np.zeros(X.shape[1]), 0.0, 0.0, [], []
    for _ in range(epochs):
        for i in np.random.permutation(len(y)) if shuffle else range(len(y)):
            x, label = X[i], float(y[i])
            h = 1 / (1 + math.exp(-x.dot(w) - b))
            estimate = 0.999 * estimate - 0.001 * math.log(h if label else 1 - h)
            w, b = w - alpha * (h - label) * x, b - alpha * (h - label)
            bs.append(b)
            estimates.append(estimate)
    return w, b, bs, estimates
"""
SETTINGS = """ALPHA = 1.0
ANSWERS = {"alpha_too_small": 0.01, "alpha_too_large": 20, "wavy_cause": "ordering"}
"""
CORRECT = BASICS + DESCENT + SETTINGS
ONE_WRONG_ANSWER = CORRECT.replace('"ordering"', '"outliers"')
MISSING_MEAN = CORRECT.replace("error / len(y), error.mean()", "error, error.sum()")
FULL, NEARLY = ("100", "graded"), ("97", "graded")
NOTHING = ("", "nothing gradable")


def notebook(code):
    cell = {"cell_type": "code", "source": code.splitlines(keepends=True), "outputs": []}
    return json.dumps({"cells": [cell], "nbformat": 4})


def zipped(files, day=None):
    """With `day`, the files are dated on that day of March 2025."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2025, 3, day, 10, 0, 0)) if day else name, data)
    return content.getvalue()


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data if isinstance(data, bytes) else data.encode())


def table(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def standings(out):
    return {row[0]: (row[1], row[3]) for row in table(out / "grades.csv")[1:]}


def feedback(course):
    with zipfile.ZipFile(course.out / "feedback.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def late(out):
    return [row[0] for row in table(out / "grades.csv")[1:] if row[4] == "yes"]


def start(cwd, *args, **options):
    """The real command, left running."""
    command = [sys.executable, "-m", "grader", *args]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=cwd, stdout=pipe, stderr=pipe, text=True, **options)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def pages_written(out):
    return len(list(out.glob("students/*.json")))


def accounts(out):
    with closing(Ledger(out / ".records/ledger.sqlite")) as ledger:
        return ledger.accounts()


# An assignment that is graded in a few milliseconds.
RUBRIC = """format: 1
title: Two lines
reference: reference.py
functions:
  double: {{takes: [x], returns: [y]}}
  half: {{takes: [x], returns: [y]}}
inputs:
  x: {{between: [1, 9]}}
checks:
  - {{id: double, title: Double, points: 60, call: double, equal: {{within: 1e-6}}}}
  - {{id: half, title: Half, points: {half}, call: half, equal: {{within: 1e-6}}}}
"""
QUESTION = "  - {id: why, title: Say why, points: 20, manual: {after: Question 2}}\n"
PDF = b"%PDF-1.4"


def work(score, note=""):
    """A solution to it that earns 0, 40, 60 or 100."""
    double, half = (2 if score >= 60 else 3), (2 if score in (40, 100) else 3)
    return (
        f"def double(x):\n    return x * {double}\ndef half(x):\n    return x / {half}\n#{note}\n"
    )


def canvas_export(grades, column="HW (12)", names=None):
    """Out of 100, for these user ids. User 101 is `s101`, with the login `u101`."""
    rows = [
        f'"{(names or {}).get(id, f"S{id}")}",{id},,u{id},A,{grade}' for id, grade in grades.items()
    ]
    header = f"Student,ID,SIS User ID,SIS Login ID,Section,{column}\nPoints Possible,,,,,100\n"
    return header + "\n".join(rows) + "\n"


class Course:
    """A folder with that assignment in `hw`. The command runs in this process, which is quicker."""

    def __init__(self, root):
        self.root, self.out = root, root / "grades"
        self.set_rubric()

    def set_rubric(self, half=40, folder="hw", question=False):
        rubric = RUBRIC.format(half=half) + QUESTION * question
        files = {"rubric.yaml": rubric, "reference.py": work(100)}
        write(self.root / folder, files)

    def write(self, files):
        write(self.root, files)

    def download(self, name, files, day=None):
        self.write({name: zipped(files, day)})
        return name

    def adjust(self, *rows):
        header = "student,check,points,file,comment,action"
        self.write({"grades/adjustments.csv": "\n".join([header, *rows])})

    def run(self, *args, status=0):
        """What the command printed."""
        printed, before = io.StringIO(), Path.cwd()
        os.chdir(self.root)
        try:
            with redirect_stdout(printed), redirect_stderr(printed):
                assert main(list(args)) == status, printed.getvalue()
        finally:
            os.chdir(before)
        assert "A fault in the grader itself" not in printed.getvalue()
        return printed.getvalue()

    def start(self, *args, status=0):
        return self.run("-o", "grades", *args, "--rubric", "hw", status=status)

    def update(self, *args, status=0):
        return self.run("grades", *args, status=status)

    @property
    def scores(self):
        """Each student's score, or else their status."""
        return {
            s: float(score) if score else why for s, (score, why) in standings(self.out).items()
        }

    def uploaded(self, id=1, grade=-1):
        return {row[id]: row[grade] for row in table(self.out / "upload.csv")[1:] if row[id]}


def listed(printed):
    """The lines of those who need a look, by student."""
    lines = printed.partition("Need a look")[2].splitlines()
    return dict(line.strip().split(": ", 1) for line in lines if re.match(r"  .*: ", line))


# From which version 0.1.1 made tests/formats/grades-1-canvas.zip.
OLD_DOWNLOAD = {
    "s101_101_11_hw.py": work(60),
    "s102_102_12_hw.pdf": PDF,
    "s103_103_13_w.zip": zipped({"x/final.py": work(40), "x/draft.py": work(0)}),
    "s104_104_14_hw.py": "from lib import *\ndef half(x):\n    return x / 2\n",
    "s104_104_15_lib.py": "def double(x):\n    return 2 * x\n",
    "s106_106_16_hw.py": work(0),
}
OLD_LATE_DOWNLOAD = {"s106_LATE_106_17_hw-1.py": work(100)}
