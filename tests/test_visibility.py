"""What is hidden is decided in grader/key/visibility.py alone."""

import ast

from examples import ROOT

SOURCE = ROOT / "grader"
FLAGS = {"hidden", "secret", "private"}
# The drafter has tests and checks of its own, which it writes out as a rubric's text.
# The last two call a report's results checks, and read the answer that was recorded in them.
EXEMPT = ("key/visibility.py", "authoring/drafting/", "report/record.py", "course/views/pages.py")
# These have such a field, and are no rubric's check: a report's results, and folders or data.
OTHER_OWNERS = {"result", "apart", "inputs", "confinement", "isolation", "policy"}
OTHER_OWNERS |= {"setup", "options", "old"}


def flags_read(source):
    """Each place where the source may read one of the flags from a rubric's check."""
    nodes = list(ast.walk(ast.parse(source)))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    sees_rubric = any(node.attr == "rubric" for node in attributes)
    if not sees_rubric and imported.isdisjoint({"grader.model.rubric", "grader.model.key"}):
        return []
    return [
        ast.unparse(node)
        for node in attributes
        if node.attr in FLAGS and ast.unparse(node.value).split(".")[-1] not in OTHER_OWNERS
    ]


def test_no_other_file_reads_whether_a_check_is_hidden():
    found = {}
    for path in SOURCE.rglob("*.py"):
        name, source = path.relative_to(SOURCE).as_posix(), path.read_text("utf-8")
        if not name.startswith(EXEMPT) and any(f".{flag}" in source for flag in FLAGS):
            found[name] = flags_read(source)
    assert {name: reads for name, reads in found.items() if reads} == {}


def test_a_checks_flag_is_told_from_a_results():
    source = "[check.secret or result.hidden for check in key.rubric.checks]"
    assert flags_read(source) == ["check.secret"]
