"""The class as tables: `grades.csv`, `changes.csv` and `upload.csv`."""

from msgspec.structs import replace

from grader.course.decisions import Points
from grader.course.lms.gradebook import Gradebook
from grader.course.records import Published, Scores, digest
from grader.course.sheet import for_spreadsheet
from grader.course.views.rows import Row
from grader.model.rubric import Rubric

Cells = list[str | float | None]
_FIRST_COLUMNS = ("student", "score", "max_score", "status", "late")
_NO_FILE = digest(None, "")


def grades_table(rubric: Rubric, rows: list[Row]) -> bytes:
    """The content of `grades.csv`."""
    ids = [check.id for check in rubric.checks]
    # No id has a colon, so the longer title cannot be another check's.
    titles = [f"check:{id}" if id in _FIRST_COLUMNS else id for id in ids]
    table: list[Cells] = [[*_FIRST_COLUMNS, *titles]]
    for row in rows:
        checks = {} if row.score is None else row.mark.checks
        late = "yes" if row.late else ""
        table.append(
            [row.label, row.score, rubric.max_score, row.status, late, *map(checks.get, ids)]
        )
    return for_spreadsheet(table)


def upload_table(
    book: Gradebook, rows: list[Row], taken: float, revised: dict[str, float]
) -> bytes:
    """The content of `upload.csv`, from an export that was `taken` at that time.

    A grade is as of that time, unless it was `revised` later and has to replace our own upload.
    """
    grades = {}
    for row in rows:
        for seat in row.seats:
            if seat.line in row.grades:
                as_of = max(taken, revised.get(seat.id, 0))
                grades[seat.line] = replace(row.grades[seat.line], as_of=as_of)
    return book.upload(grades)


def scores_of(rows: list[Row], setup: str) -> Scores:
    """The scores to compare the next run with. `setup` is a digest of the rubric and the grader."""

    def published(row: Row) -> Published:
        current = row.account.current
        file = digest(current and current.digest, row.account.picked_file)
        own = [(d.number, isinstance(d, Points) and d.points) for d in row.mark.decisions]
        decided = digest([*own, *row.mark.from_groups.values()])
        # Until newer work is fetched, the score that it will be compared with stays.
        score = row.mark.score if row.status == "not fetched" else row.score
        return Published(row.label, score, file, setup, decided, row.mark.deduction)

    return Scores({row.key: published(row) for row in rows})


def score_changes(before: Scores | None, now: Scores, successors: dict[str, str]) -> list[Cells]:
    """Each score that moved, and why. A first run has nothing to compare with.

    `successors` has the new key of each student who was listed as absent, and has handed in.
    """
    if before is None:
        return []
    earlier = dict(before.students)
    for key, successor in successors.items():
        if key in earlier and key not in now.students:
            absent, known = earlier.pop(key), earlier.get(successor)
            if known is None or known.score is None:
                earlier[successor] = absent
    changes: list[Cells] = []
    for key, either in (earlier | now.students).items():
        old, new = earlier.get(key), now.students.get(key)
        scores = [side.score if side else None for side in (old, new)]
        if scores[0] != scores[1]:
            changes.append([either.label, *scores, _reason(old, new)])
    return changes


def _reason(old: Published | None, new: Published | None) -> str:
    if not (old and new):
        return "new submission" if new else "removed"
    if old.file == _NO_FILE != new.file:
        return "new submission"
    if not old.rubric:
        return "first run of this version"
    causes = {"file": "file", "rubric": "rubric or grader", "decisions": "adjustment"}
    differing = [
        text for field, text in causes.items() if getattr(old, field) != getattr(new, field)
    ]
    if old.late_cost != new.late_cost:
        differing.append("lateness")
    return ", ".join(differing) or "gradebook or second try"


def changes_table(changes: list[Cells]) -> bytes:
    """The content of `changes.csv`."""
    return for_spreadsheet([["student", "old_score", "new_score", "reason"], *changes])
