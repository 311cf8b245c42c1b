"""Where this grader is installed, and digests that tell one build of it from another."""

import os
from functools import cache
from hashlib import sha256
from pathlib import Path

PACKAGE_FOLDER = Path(__file__).parent.parent


@cache
def code_digest() -> str:
    """Changes with any code that could change a grade, and is alike in a wheel and a checkout."""
    return _digest((".py", ".m"))


@cache
def templates_digest() -> str:
    """Changes with the look of the pages, which no grade depends on."""
    return _digest((".html", ".css", ".js"))


def _digest(suffixes: tuple[str, ...]) -> str:
    digest = sha256()
    # Every command waits for this, and pathlib is much slower on hundreds of files.
    for folder, inner, names in os.walk(PACKAGE_FOLDER):
        inner[:] = sorted({*inner} - {"__pycache__", "reference", "rubrics"})
        for name in sorted(names):
            if name.endswith(suffixes):
                with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                    digest.update(file.read() + b"\0")
    return digest.hexdigest()
