"""Remarks on a loaded submission that cost no points."""

import ast

from grader.languages.python.modules import Project
from grader.languages.python.standins import alias_advice
from grader.source.program import in_order

MAX_NOTES = 6


def notes_on(project: Project, unreadable: list[str]) -> list[str]:
    """What was not run, and why."""
    notes, skipped = list(unreadable), 0
    for module in project.modules:
        for label, broken in module.program.broken[:MAX_NOTES]:
            place = f"{label}, line {broken.line}"
            note = f"Skipped {place}, which is not valid Python: {broken.problem}"
            notes.append(note if note.endswith("?") else f"{note}.")
        notes += [
            f"Skipped {failure.statement.place}, which failed with {type(failure.error).__name__}."
            for run in module.runs
            for failure in run.failures[:MAX_NOTES]
        ]
        unused = set(module.program.statements) - module.ran
        for statement in unused:
            is_import = isinstance(statement.node, (ast.Import, ast.ImportFrom))
            if not (statement.is_definition or is_import):
                skipped += bool(statement.names.binds or statement.names.uses)
    if skipped:
        noun = "statement" if skipped == 1 else "statements"
        notes.insert(0, f"Skipped {skipped} {noun} of yours that no graded code needs.")
    return list(dict.fromkeys(notes))[:MAX_NOTES]


def advice_on(project: Project) -> list[str]:
    """A sentence for each name that the code uses and NumPy has removed."""
    found: dict[str, str] = {}
    for module in project.modules:
        for alias, sentence in alias_advice(module.program, in_order(module.ran)):
            found.setdefault(alias, sentence)
    return list(found.values())[:MAX_NOTES]
