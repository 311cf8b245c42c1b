"""From the paths on the command line to the files of each student's attempts."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.course.lms import recognise
from grader.course.lms.system import Claim, Claims, Download
from grader.course.roster import Roster
from grader.course.student import PLAIN_FILES, Student, named
from grader.handin.entries import Entry, file_entry, is_archive, is_zip, list_folder, list_zip
from grader.model.errors import GradeError
from grader.model.submission import code_name
from grader.model.text import fold

_PAPERWORK = re.compile(
    r"(readme|licen[sc]e)(\.txt)?|requirements\.txt|index\.html"
    r"|.*\.(csv|tsv|xlsx?|dat|np[yz]|mat|md|json|ya?ml|toml)",
    re.IGNORECASE,
)
_NO_PERSONS_NAME = re.compile(
    r"(hw|homework|assignment|ex|exercise|lab|ps|main|solution|submission|src|code)[\W\d_]*",
    re.IGNORECASE,
)

Owned = tuple[Claim, Entry | None]
"""A file, and whose it is. Without a file, it only says that the student handed in."""


class Attempt(Struct):
    """What one download holds of one hand-in."""

    student: Student
    owned: list[Owned]
    source: str
    """Its file or folder, if it lies unpacked on disk under the student's own name."""


class Intake:
    """Reads downloads, folders and files. Their entries stay readable while `resources` is open.

    `roster` is the class so far, which helps to tell whose a file is.
    """

    def __init__(
        self, roster: Roster, leave_out: Callable[[Path], bool], resources: ExitStack
    ) -> None:
        self._roster, self._leave_out, self._resources = roster, leave_out, resources
        self._ids = frozenset(roster.book.by_id if roster.book else ())
        self.remarks: list[str] = []
        """What was refused, left out or assumed, and belongs to no student."""

    def read(self, sources: list[Path], student: str = "") -> list[Attempt]:
        """The attempts in these paths. With `student`, all the paths are one hand-in of theirs."""
        sources = list({source.resolve(): source for source in sources}.values())
        attempts = [self._all_of(student, sources)] if student else list(self._attempts(sources))
        if not attempts:
            where = ", ".join(map(str, sources))
            raise GradeError(
                " ".join([f"There are no submissions in {where}.", *self.remarks[:10]])
            )
        return attempts

    def _all_of(self, name: str, sources: list[Path]) -> Attempt:
        owner = self._roster.known_as(named(PLAIN_FILES, name))
        book = self._roster.book
        if self._roster.find(name):
            known = self._roster.accounts[self._roster.only(name)].student
            owner = self._roster.known_as(named(PLAIN_FILES, known.id)) if known.absent else known
        elif book and not book.called(name):
            raise GradeError(self._roster.not_one_student(name))
        entries = [
            entry
            for source in sources
            for entry in (self._list(source) if source.is_dir() else [file_entry(source)])
        ]
        return Attempt(owner, [(Claim(owner, entry.path[0]), entry) for entry in entries], "")

    def _attempts(self, sources: list[Path]) -> Iterator[Attempt]:
        unclaimed: list[tuple[Path, Entry]] = []
        for source, entries in self._list_sources(sources):
            self.remarks += [entry.refusal for entry in entries if not entry.path]
            entries, claims = self._unwrap(entries, source)
            owned: list[Owned] = [(claim, None) for here in claims.values() for claim in here]
            for entry in entries:
                if entry.path[0] in claims:
                    owned += [(claim, entry) for claim in claims[entry.path[0]]]
                elif _is_paperwork(entry):
                    self.remarks.append(f"{entry.origin} was left out: it is not a student's work.")
                else:
                    unclaimed.append((source or Path(entry.origin).parent, entry))
            by_attempt: dict[tuple[str, int, str], list[Owned]] = defaultdict(list)
            for claim, file in owned:
                by_attempt[claim.student.key, claim.position or 0, claim.attempt].append(
                    (claim, file)
                )
            for _, files in sorted(by_attempt.items()):
                # Of Moodle's folders for one student, the one for files is named first.
                student = min(
                    (claim.student for claim, _ in files), key=lambda s: s.feedback_folder
                )
                yield Attempt(student, files, "")
        yield from self._by_own_name(unclaimed)

    def _list(self, source: Path) -> list[Entry]:
        if source.is_dir():
            return list(list_folder(source, self._leave_out))
        file = self._resources.enter_context(source.open("rb"))
        return list_zip(file, file_entry(source).origin, self._resources)

    def _list_sources(self, sources: list[Path]) -> Iterator[tuple[Path | None, list[Entry]]]:
        """Each folder and download with its entries, and then the files named one by one."""
        loose = []
        for source in sources:
            try:
                if source.is_dir() or self._is_download(source, alone=len(sources) == 1):
                    yield source, self._list(source)
                elif not self._leave_out(source):
                    loose.append(file_entry(source))
            except OSError as error:
                raise GradeError(f"Cannot read {source}: {error.strerror}.") from None
        yield None, loose

    def _is_download(self, source: Path, *, alone: bool) -> bool:
        """Whether a file is a zip of several students' work, and not one student's."""
        if not (is_zip(source.name) and source.is_file()):
            return False
        if alone and not self._roster.handed_in:
            return True
        with ExitStack() as resources:
            try:
                entries = list_zip(resources.enter_context(source.open("rb")), "", resources)
            except GradeError:
                return alone
            entries, claims = self._unwrap(entries, source)
        if claims or not alone:
            return bool(claims)
        # It joins an existing class. Students' names inside it make it a download, and a
        # student's name on the zip itself makes it their work.
        own = Download({source.name: file_entry(source)}, known_ids=self._ids)
        inside = {_stem(entry) for entry in entries if not _is_paperwork(entry)}
        if any(map(self._roster.find, inside - {source.stem})):
            return True
        if self._roster.find(source.stem) or recognise(own):
            return False
        usual = {
            fold(file.path[-1])
            for account in self._roster.accounts.values()
            for handin in account.handins
            for file in handin.files
            if file.path
        }
        one_student = any(map(_NO_PERSONS_NAME.fullmatch, inside)) or any(
            fold(entry.name) in usual for entry in entries if len(entry.path) == 1
        )
        if one_student:
            self.remarks.append(f"{source} was taken as the work of one student, {source.stem}.")
        return not one_student

    def _unwrap(self, entries: list[Entry], source: Path | None) -> tuple[list[Entry], Claims]:
        """Step inside the folders that only wrap a download, and recognise its layout."""
        plain = entries = [entry for entry in entries if entry.path]
        for depth in range(4):
            top = {entry.path[0]: entry for entry in reversed(entries)}
            if claims := recognise(Download(top, source.name if source else "", self._ids)):
                return entries, claims
            # A lone folder on disk is a class of one. In a zip it is how a folder gets zipped.
            if depth and len(top) > 1 and source and not source.is_dir():
                plain = entries
            if sum(not _is_paperwork(entry) for entry in top.values()) != 1:
                break
            entries = [replace(entry, path=entry.path[1:]) for entry in entries if entry.path[1:]]
        return plain, {}

    def _by_own_name(self, entries: list[tuple[Path, Entry]]) -> Iterator[Attempt]:
        """The student is named after the file or folder, or its whole path if two are alike."""
        places: dict[tuple[Path, str], list[Entry]] = defaultdict(list)
        for source, entry in entries:
            places[source, _stem(entry)].append(entry)
        bearers = Counter(name for _, name in places)
        for (source, name), own in places.items():
            student = named(PLAIN_FILES, name if bearers[name] == 1 else (source / name).as_posix())
            student = self._roster.known_as(student)
            owned: list[Owned] = [
                (Claim(student, e.name if len(e.path) == 1 else ""), e) for e in own
            ]
            on_disk = ascii(str(source.resolve() / name)) if source.is_dir() else ""
            yield Attempt(student, owned, on_disk)


def _stem(entry: Entry) -> str:
    name = entry.path[0]
    if len(entry.path) > 1 or entry.is_folder:
        return name
    stem = (code_name(name) or name).rpartition(".")[0] or name
    return stem.removesuffix(".tar") if is_archive(name) else stem


def _is_paperwork(entry: Entry) -> bool:
    loose = len(entry.path) == 1 and not entry.is_folder and not code_name(entry.name)
    return loose and bool(_PAPERWORK.fullmatch(entry.name))
