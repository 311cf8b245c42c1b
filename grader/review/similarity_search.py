"""Comparing a class's work in the background, since a large class takes longer than a page may."""

import threading
from contextlib import suppress

from grader.course.classroom import Classroom
from grader.course.student import Student
from grader.course.views.rows import Row
from grader.languages.python.starter import starter_code
from grader.report.listing import ShownCell, ShownDocument, documents_of, language, read_document
from grader.review.shared_class import SharedClass
from grader.review.similar import Comparison
from grader.review.traits import Traits, traits_of


class SimilaritySearch:
    """One comparison of these students' work. `found` is None until it is done."""

    def __init__(
        self, shared_class: SharedClass, rows: list[Row], earlier: "SimilaritySearch | None"
    ) -> None:
        self.rows, self.done = rows, 0
        self.found: Comparison | None = None
        self.trouble = ""
        self._classroom, self._give_way = shared_class.classroom, shared_class.give_way
        self._traits: dict[tuple[Student, str], Traits] = earlier._traits if earlier else {}
        threading.Thread(target=self._run, daemon=True).start()

    def is_of(self, rows: list[Row]) -> bool:
        """Whether it compares just this work, and has not failed."""
        return not self.trouble and [*map(_version, rows)] == [*map(_version, self.rows)]

    def _run(self) -> None:
        try:
            works = {}
            for row in self.rows:
                if _version(row) not in self._traits:
                    self._traits[_version(row)] = self._read(row)
                works[row.key] = self._traits[_version(row)]
                self.done += 1
                self._give_way()
            supplied = traits_of(_supplied(self._classroom))
            self.found = Comparison(works, supplied, self._give_way)
        except Exception as error:
            self.trouble = repr(error)

    def _read(self, row: Row) -> Traits:
        work = None
        with suppress(KeyError):  # they left the class meanwhile
            work = self._classroom.work(row.key)
        # One slip fails many checks, so a function counts once.
        wrong_outputs = {
            check.function: f"{id} {check.failure}"
            for id, check in row.failures.items()
            if check.function and not (check.error or check.mistake)
        }
        return traits_of(documents_of(work, outputs=False) if work else [], wrong_outputs.values())


def _version(row: Row) -> tuple[Student, str]:
    return row.account.student, row.result.inputs if row.result else ""


def _supplied(classroom: Classroom) -> list[ShownDocument]:
    """What students were given, and the reference, which is the natural way to write it."""
    key = classroom.setup.key
    code = [*starter_code(key).items(), *(key.reference.code.items() if key.reference else ())]
    files = [(name, text.encode()) for name, text in code]
    files += [
        *key.handout.starter.items(),
        *key.handout.files.items(),
        *classroom.setup.helpers.items(),
    ]
    documents = [read_document(name, content) for name, content in files if language(name)]
    titles = "\n".join(check.title for check in key.rubric.checks)
    return [
        *documents,
        ShownDocument("", [ShownCell("text", f"{key.handout.assignment}\n{titles}")]),
    ]
