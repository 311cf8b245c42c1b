"""Telling a change of points, titles or hints from one that needs a new key."""

import msgspec
from msgspec.structs import replace

from grader.model.rubric import Constant, Rubric


def without_wording(written: Rubric) -> bytes:
    """Two rubrics that agree in this differ only in points, titles and hints."""
    bare = replace(
        written,
        title="",
        checks=[replace(check, title="", points=0, hint=None) for check in written.checks],
        functions={name: replace(entry, about="") for name, entry in written.functions.items()},
        constants=dict.fromkeys(written.constants, Constant()),
    )
    return msgspec.msgpack.encode(bare)


def reworded(compiled: Rubric, written: Rubric) -> Rubric:
    """The rubric of a compiled key, with the points, titles and hints that are written now."""
    pairs = zip(compiled.checks, written.checks, strict=True)
    about = {name: entry.about for name, entry in written.functions.items()}
    return replace(
        compiled,
        title=written.title,
        checks=[replace(old, title=c.title, points=c.points, hint=c.hint) for old, c in pairs],
        functions={n: replace(f, about=about.get(n, "")) for n, f in compiled.functions.items()},
        constants=written.constants,
    )
