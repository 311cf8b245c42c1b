"""Taking in the gradebook: a new export, or the one that the ledger keeps."""

from contextlib import suppress
from pathlib import Path

from grader.course.lms import read_gradebook
from grader.course.lms.gradebook import Gradebook
from grader.course.options import Request, another_assignment
from grader.course.records import Export, Uploads
from grader.course.sheet import read_spreadsheet
from grader.course.store import Damaged, Ledger, content_digest
from grader.course.uploads import first_export, note_export
from grader.model.errors import GradeError


def take_gradebook(ledger: Ledger, request: Request) -> tuple[Gradebook | None, Gradebook | None]:
    """The gradebook of the last run, and that of this one."""
    export, old = ledger.get(Export), None
    if export:
        with suppress(Damaged):
            old = read_gradebook(Path(export.path), export.column, ledger.blob(export.blob))
    if request.gradebook:
        content = read_spreadsheet(request.gradebook)
        return old, _take(ledger, request, request.gradebook, content, export, old)
    if export is None:
        if request.column:
            raise GradeError("--column names a column of the gradebook, so it needs --gradebook.")
        return None, None
    path = Path(export.path)
    # People save each new export over the last. By now that may be another assignment's.
    with suppress(GradeError):
        return old, _take(ledger, request, path, read_spreadsheet(path), export, old)
    if old is None:
        raise GradeError("The stored gradebook is damaged. Give --gradebook a new export.")
    return old, _take(ledger, request, path, ledger.blob(export.blob), export, old)


def _take(
    ledger: Ledger,
    request: Request,
    path: Path,
    content: bytes,
    export: Export | None,
    old: Gradebook | None,
) -> Gradebook:
    if old and export and content_digest(content) == export.blob and not request.column:
        return old
    book = _read(path, content, request.column, export)
    same = export is None or (
        (book.system, book.column_id) == (export.system, export.column)
        # Moodle has no id for the column, but numbers each assignment's participants anew.
        and (old is None or bool(old.by_id.keys() & book.by_id.keys()))
    )
    if not same and not (request.same_assignment and (request.gradebook or request.column)):
        assert export
        raise another_assignment(request.folder, _difference(export, old, book))
    uploads = ledger.get(Uploads) or Uploads()
    if not same or (export is None and ledger.get(Uploads) is None):
        uploads = first_export(book)
    elif export is None or content_digest(content) != export.blob:
        note_export(uploads, book)
    ledger.put(uploads)
    taken = path.stat().st_mtime if path.exists() or not export else export.taken
    ledger.put(
        Export(str(path.resolve()), ledger.put_blob(content), book.system, book.column_id, taken)
    )
    return book


def _difference(export: Export, old: Gradebook | None, book: Gradebook) -> str:
    if export.system != book.system:
        return f"its gradebook was from {export.system}, and this one is from {book.system}"
    if export.column == book.column_id:
        if book.system == "Moodle":
            return "this worksheet has other participant numbers, as each Moodle assignment does"
        return "its gradebook had none of these students' ids"
    if old and old.title != book.title:
        return f"its gradebook had the column `{old.title}` in place of `{book.title}`"
    return f"its gradebook had the column `{export.column}` in place of `{book.column_id}`"


def _read(path: Path, content: bytes, column: str | None, export: Export | None) -> Gradebook:
    if export and not column:
        with suppress(GradeError):
            return read_gradebook(path, export.column, content)
    return read_gradebook(path, column, content)
