"""Submissions, downloads and readers that the class tests share."""

import csv
import io
import json
import subprocess
import sys
import time
import zipfile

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


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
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
