"""The instructor's `adjustments.csv`. Each row is a decision, made when the row is first seen."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from grader.course import making
from grader.course.account import Account
from grader.course.decisions import (
    Accept,
    Amount,
    CheckPoints,
    Decision,
    Extension,
    GradebookChoice,
    Identity,
    Pick,
    Remark,
    Submitted,
    Total,
)
from grader.course.late.deduction import lateness_of
from grader.course.late.times import read_date
from grader.course.records import digest
from grader.course.roster import Roster
from grader.course.sheet import Sheet, parse_sheet, quoted, read_spreadsheet
from grader.course.store import Ledger
from grader.model.errors import GradeError
from grader.model.rubric import Rubric
from grader.model.text import fold

COLUMNS = ("student", "check", "points", "file", "comment", "action")
_FILE = re.compile(
    r"(?:hand-?in ?(?P<handin>[1-9]\d{0,5})(?:$| ?[/:] ?))?(?P<file>.*)", re.I | re.S
)
_ACTION = re.compile(
    r"(?P<plain>accept|keep|overwrite|)|is #?(?P<row>.+)|(?P<confirm>confirm.*)"
    r"|(?P<dated>due|submitted)\b:? ?(?P<date>.*)|(?P<on_time>on[ -]?time)"
)


def sync_adjustments(
    path: Path,
    ledger: Ledger,
    rubric: Rubric,
    roster: Roster,
    before: Callable[[str], tuple[Account | None, list[float]]],
) -> None:
    """Make the ledger's decisions follow the file: new rows are added, and deleted ones go.

    A new row was written before this run's download was looked at. So it is about what `before`
    gives for the student: their account and their gradebook's grades as the last run left them.
    """
    sheet, rows = _read(path, roster, rubric) if path.exists() else (None, {})
    for key, account in roster.accounts.items():
        # Picks come first, since the other rows are about what was picked.
        own = sorted(rows.get(key, []), key=lambda item: not isinstance(item[1], Pick))
        now = _without_deleted_rows(account, [row for _, row in own], rubric)
        for line, row in own:
            try:
                now = _with_row(now, row, rubric, roster, *before(key))
            except GradeError as error:
                assert sheet
                raise sheet.fault(line, str(error)) from None
        ledger.put_decisions(account, now.decisions)
        account.decisions = now.decisions


def _without_deleted_rows(account: Account, rows: list[Decision], rubric: Rubric) -> Account:
    kept = []
    for decision in account.decisions:
        if not decision.sheet_row or any(_is_from(decision, row, rubric) for row in rows):
            kept.append(decision)
    return replace(account, decisions=kept)


def _is_from(stored: Decision, row: Decision, rubric: Rubric) -> bool:
    if stored.sheet_row != row.sheet_row:
        return False
    if not (isinstance(stored, CheckPoints) and isinstance(row, CheckPoints)):
        return True
    # The digest ignores case, but a rubric may have both a check `J` and a check `j`.
    check = making.check_named(stored.check, rubric)
    return stored.check == row.check or (check.id if check else row.check) == row.check


def _with_row(
    account: Account,
    row: Decision,
    rubric: Rubric,
    roster: Roster,
    earlier: Account | None,
    exported: list[float],
) -> Account:
    """The account with what this row says. A row that was confirmed has a decision for each
    hand-in that it was about."""
    stored = [decision for decision in account.decisions if _is_from(decision, row, rubric)]
    reworded = [replace(d, comment=row.comment) if d in stored else d for d in account.decisions]
    account = replace(account, decisions=reworded)
    if stored and row.confirmation in ("", *(decision.confirmation for decision in stored)):
        return account
    making.validate(row, rubric, roster.book)
    if isinstance(row, GradebookChoice):
        row = replace(row, exported=exported)
    elif isinstance(row, Amount) and stored and isinstance(stored[-1], Total):
        row = making.as_total(row)  # `confirm` does not turn a total into extra points
    elif isinstance(row, Amount) and not row.confirmation:
        row = replace(row, unconfirmed=abs(row.points) > rubric.max_score)
    new = making.as_meant(_based(row, account, rubric, earlier))
    outdated = [old.number for old in stored if making.is_same_work(account, new, old)]
    return making.with_decision(making.with_withdrawn(account, outdated), new)


def _based(row: Decision, now: Account, rubric: Rubric, earlier: Account | None) -> Decision:
    """The decision of a new row, tied to the work that the instructor saw when they wrote it.

    That is usually `earlier`, the account before this run. `now` has this run's downloads too.
    """
    seen = replace(now, handins=earlier.handins) if earlier else now
    pick = now.pick
    if isinstance(row, Pick):
        with suppress(GradeError):
            return making.based_on(making.located(row, seen), seen, rubric)
        return making.based_on(making.located(row, now), now, rubric)
    # Nothing can be taken from work that is not there, so that is for the work that has come.
    if (making.is_deduction(row) and not seen.handins) or (pick and not seen.pick):
        seen = now
    # A time is for the work that has just come, unless the earlier work was waiting for one.
    late = lateness_of(seen, seen.current, rubric.max_score) if isinstance(row, Submitted) else None
    if isinstance(row, Submitted) and not (late and late.doubt):
        seen = now
    if pick and earlier and pick.made > max((d.made for d in earlier.decisions), default=0):
        seen = replace(seen, results={})  # the result at hand is of another file
    return making.based_on(row, seen, rubric)


def _read(
    path: Path, roster: Roster, rubric: Rubric
) -> tuple[Sheet, dict[str, list[tuple[int, Decision]]]]:
    """Each student's rows with their lines, by the student's key."""
    expected = f"Its first row should be: {','.join(COLUMNS)}"

    def is_header(titles: list[str], below: list[str]) -> bool:
        return "student" in titles and len(set(titles)) > 1

    sheet = parse_sheet(path, read_spreadsheet(path), is_header, expected)
    # Without its `check` column, a row that sets points would add them.
    if missing := [title for title in COLUMNS[1:3] if sheet.column(title) is None]:
        raise GradeError(f"{path} has no column `{missing[0]}`. {expected}")
    columns = [sheet.cells(title) for title in COLUMNS]
    found: dict[str, list[tuple[int, Decision]]] = defaultdict(list)
    extensions = sheet.cells("due")  # a column that people add for these by themselves
    for line in sheet.rows:
        student, *cells = (column[line] for column in columns)
        if not (any(cells) or extensions[line]):
            continue
        if len(keys := roster.find(student)) != 1:
            raise sheet.fault(line, roster.not_one_student(student))
        [key] = keys
        rows = found[key]
        said = _decisions(sheet, line, rubric, *cells) if any(cells) else []
        if extensions[line]:
            said.append(_dated(sheet, line, "due", extensions[line]))
        for row in said:
            if roster.names_one_member(student, key) and not isinstance(row, Identity):
                raise sheet.fault(line, _one_member(student, roster.accounts[key].student.label))
            is_single = isinstance(row, CheckPoints | Pick | Extension)
            if is_single and any(row.subject == old.subject for _, old in rows):
                what = "the due date" if isinstance(row, Extension) else "this check or file"
                message = f"an earlier row already sets {what} of {student}."
                raise sheet.fault(line, message)
            # Rows that say the same are told apart by their order.
            twins = sum(
                old.subject == row.subject and old.sheet_row.startswith(row.sheet_row)
                for _, old in rows
            )
            if twins:
                row = replace(row, sheet_row=f"{row.sheet_row}#{twins}")
            rows.append((line, row))
    return sheet, found


def _one_member(name: str, group: str) -> str:
    return (
        f"{quoted(name)} is one member of the group `{group}`, which has one score and one page of"
        f" feedback. If the row is for the whole group, write `{group}`. If it is for this member"
        " alone, delete it, and change their grade in the course system after the upload."
    )


def _decisions(
    sheet: Sheet,
    line: int,
    rubric: Rubric,
    check: str,
    points: str,
    file: str,
    comment: str,
    action: str,
) -> list[Decision]:
    """A row may pick a file, give points and have an action. Each is a decision of its own, since
    each can lapse without the others."""
    act, pick = _ACTION.fullmatch(fold(action)), _FILE.fullmatch(file)
    if not (act and pick):
        choices = (
            "accept, confirm, keep, overwrite, on time, `is` and a login, or `due` or `submitted`"
            " and a date"
        )
        raise sheet.fault(line, f"{quoted(action)} is no action. Write {choices}.")
    parts: list[Decision] = []
    if file:
        handin, name = int(pick["handin"] or 0), pick["file"]
        parts.append(Pick(handin=handin, file=name, sheet_row=_digest(handin=handin, file=name)))
    if act["row"]:
        parts.append(Identity(row=act["row"], sheet_row=_digest(action="is", row=act["row"])))
    elif act["dated"]:
        parts.append(_dated(sheet, line, act["dated"], act["date"]))
    elif act["on_time"]:
        parts.append(Submitted(sheet_row=_digest(action="on time")))
    elif act["plain"] == "accept":
        parts.append(Accept(sheet_row=_digest(action="accept")))
    elif act["plain"]:
        overwrite = act["plain"] == "overwrite"
        parts.append(GradebookChoice(overwrite=overwrite, sheet_row=_digest(action=act["plain"])))
    if check or points:
        parts.append(_points(sheet, line, rubric, check, points))
    parts = parts or [Remark(sheet_row=_digest())]
    parts[-1] = replace(parts[-1], comment=comment)
    return [replace(part, confirmation=act["confirm"] or "") for part in parts]


def _dated(sheet: Sheet, line: int, action: str, text: str) -> Decision:
    if not text:
        raise sheet.fault(line, f"write the date in the same cell: `{action} 2027-03-03 23:59`.")
    try:
        date = read_date(text)
    except GradeError as error:
        advice = f"Under `action`, after the word `{action}`, no spreadsheet rewrites it."
        raise sheet.fault(line, f"{error} {advice}") from None
    kind = Extension if action == "due" else Submitted
    return kind(date=date, sheet_row=_digest(action=action, row=date))


def _points(sheet: Sheet, line: int, rubric: Rubric, name: str, cell: str) -> Decision:
    if not name:
        points = sheet.number(line, cell)
        return Amount(points=points, sheet_row=_digest(points=points))
    check = making.check_named(name, rubric)
    if check and not cell:
        raise sheet.fault(line, f"`{check.id}` needs points from 0 to {check.points:g}.")
    points = sheet.number(line, cell) if cell else 0.0
    return CheckPoints(
        check=check.id if check else name, points=points, sheet_row=_digest(name, points)
    )


def _digest(
    check: str = "",
    points: float | None = None,
    handin: int = 0,
    file: str = "",
    action: str = "",
    row: str = "",
) -> str:
    """What a row is known by. Its comment is left out: rewording it makes no new decision."""
    return digest(fold(check), points, handin, fold(file), action, row)
