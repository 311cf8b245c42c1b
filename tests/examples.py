"""The installed command, the example submissions, and edited copies of them."""

import shutil
import sysconfig
from pathlib import Path

GRADE = shutil.which("grade", path=sysconfig.get_path("scripts"))
ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "submissions_example"
LOGISTIC = EXAMPLES / "logistic-regression"
PLAIN_FILE = LOGISTIC / "correct" / "plain.py"


def example(name, rubric="logistic-regression"):
    return (EXAMPLES / rubric / "correct" / f"{name}.py").read_text("utf-8")


PLAIN = example("plain")


def edit(source, *changes):
    """Changes come in pairs of old and new, and each old text must be there."""
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source, old
        source = source.replace(old, new)
    return source


def starting_with(function, code, source=PLAIN):
    """The source with `code` as the first lines of that function."""
    start = source.index("\n", source.index(f"def {function}(")) + 1
    body = "".join(f"    {line}\n" for line in code.splitlines())
    return source[:start] + body + source[start:]
