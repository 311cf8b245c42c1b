"""All of a hand-in's code, as sources for Octave with one function in each."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from grader.languages.octave import standins
from grader.languages.octave.arguments import takes_options
from grader.languages.octave.interpreter import PRIVATE, OctaveError
from grader.languages.octave.rewrite import Rewrite
from grader.languages.octave.source import FunctionPiece, Piece, SourceFile, statements
from grader.languages.octave.translation import Translator
from grader.model.errors import GradeError
from grader.model.submission import SUFFIXES
from grader.sandbox.wire import Load

MAX_FUNCTIONS = 400
MAX_NAME_LENGTH = 100
# Added to the name of a local function when another file has a function of that name.
LOCAL_SUFFIX = re.compile(r"__local\d+")
_SYNTAX_ERROR = re.compile(
    r"(?:parse|syntax) error.*?near line (\d+).*? file (.*?\.m)\b", re.DOTALL
)


def is_code(name: str) -> bool:
    return name.lower().endswith(SUFFIXES["octave"])


class Program:
    """A submission's files, and the sources that are made from them for Octave.

    `functions` has what each name means outside the file that defines it. `sources` has all that
    has been written for Octave, under the names by which it is called.
    """

    def __init__(self, request: Load) -> None:
        submission = request.submission
        self._request = request
        self._graded = {name for wanted in request.functions for name in wanted.names}
        self.files = [SourceFile(submission.name, submission.content)]
        self.unreadable: list[str] = []
        # The course's own files come last, and cannot stand in for what is graded.
        taken = self._graded | {Path(name).stem for name in (submission.name, *submission.helpers)}
        given = {n: code for n, code in request.files.items() if Path(n).stem not in taken}
        for name, content in (submission.helpers | given).items():
            if not is_code(name):
                continue
            try:
                self.files.append(SourceFile(name, content))
            except GradeError as error:
                self.unreadable.append(str(error))
        if sum(len(file.functions) for file in self.files) > MAX_FUNCTIONS:
            raise GradeError(f"{submission.name} has more than {MAX_FUNCTIONS} functions.")
        ranked = sorted(self._offers(), key=lambda offer: offer[0], reverse=True)
        self.functions = {name: function for _, name, function in ranked}
        self._locals = {file: self._shadowed_in(file) for file in self.files}
        self._taking_options = {n for n, piece in self.functions.items() if takes_options(piece)}
        self.sources: dict[str, str] = {}
        self._written: dict[str, Piece] = {}

    def _offers(self) -> Iterator[tuple[tuple[bool, int, int], str, FunctionPiece]]:
        """Each name by which a function could be called, after its rank. The lowest wins."""
        for position, file in enumerate(self.files):
            holds_answer = position == 0 and file.stem not in self._graded
            for function in file.functions:
                is_first = file.is_function_file and function is file.functions[0]
                # Octave calls a file's first function by the file's name. In a file that holds
                # the whole answer, that name says nothing about the first function.
                names = {function.name: 2 if is_first else 3}
                if is_first and (file.stem == function.name or self._is_only_named(file)):
                    names[file.stem] = 1
                for name, rank in names.items():
                    if re.fullmatch(rf"[A-Za-z]\w{{0,{MAX_NAME_LENGTH}}}", name, re.ASCII):
                        order = function.is_unwritten, 0 if holds_answer else rank, position
                        yield order, name, function

    def _is_only_named(self, file: SourceFile) -> bool:
        return all(function.name != file.stem for function in file.functions)

    def _shadowed_in(self, file: SourceFile) -> dict[str, FunctionPiece]:
        """Its functions whose names mean another function elsewhere. The last of a name counts."""
        own = {function.name: function for function in file.functions}
        return {
            name: function
            for name, function in own.items()
            if self.functions.get(name, function) is not function and not function.is_unwritten
        }

    def _renamed(self, file: SourceFile) -> dict[str, str]:
        return {name: f"{name}__local{self.files.index(file)}" for name in self._locals[file]}

    def translator(self, file: SourceFile) -> Translator:
        return Translator(self._renamed(file), self.functions, self._taking_options)

    @cached_property
    def scripts(self) -> dict[str, list[Piece]]:
        """By file. A file may wrap its script in a function, as Matlab required before 2016."""
        scripts = {file.stem: file.script for file in self.files[::-1] if file.script}
        for file in self.files:
            first = file.functions[0] if file.is_function_file else None
            if first and not (first.parameters or {first.name, file.stem} & self._graded):
                body = [Piece(file, run) for run in statements(first.body)]
                body = [piece for piece in body if piece.tokens[0].keyword != "function"]
                scripts[file.stem] = body + file.script
        return {file.stem: scripts[file.stem] for file in self.files if file.stem in scripts}

    def reached_from(
        self, start: Piece, not_into: Container[Piece] = ()
    ) -> dict[str, FunctionPiece]:
        """The student's functions that a piece of code may call, directly or not."""
        found: dict[str, FunctionPiece] = {}
        seen, pending = {start}, [start]
        for piece in pending:
            variables = piece.variables if isinstance(piece, FunctionPiece) else set()
            for name in sorted(piece.mentions - variables):
                if function := self._locals[piece.file].get(name) or self.functions.get(name):
                    found.setdefault(name, function)
                    if function not in seen and function not in not_into:
                        seen.add(function)
                        pending.append(function)
        return found

    def write(self, handles: Iterable[str]) -> None:
        """Write the functions. `handles` are graded names that a script gives a function to."""
        request = self._request
        pieces = [piece for file in self.files for piece in (*file.functions, *file.script)]
        mentioned = set[str]().union(*(piece.mentions for piece in pieces))
        sources = standins.standins(mentioned)
        for name in standins.forbidden_by_name(request.forbid, request.allow) & mentioned:
            sources[name] = standins.raising(name, standins.FORBIDDEN)
        # Octave has a `gradient` of its own, which must not stand in for one that is missing.
        for name in self._graded & mentioned:
            sources[name] = standins.raising(name, standins.MISSING)
        sources |= {name: standins.calling_handle(name) for name in handles}
        for name in sources.keys() - self.functions.keys():
            self.sources[name] = sources[name]
        for name, function in self.functions.items():
            self._write_function(name, function)
        for file in self.files:
            for name, local in self._renamed(file).items():
                self._write_function(local, self._locals[file][name])
        called = set[str]().union(*(function.names for function in self.functions.values()))
        for file in self.files:
            if file.script and file.stem in called - self.functions.keys() - sources.keys():
                tokens = [token for piece in file.script for token in piece.tokens]
                if not file.functions:
                    self.write_piece(file.stem, Piece(file, tokens))

    def _write_function(self, name: str, function: FunctionPiece) -> None:
        if function.problem:
            self.sources[name] = standins.raising(name, standins.BROKEN)
            self._written[name] = function
        else:
            self.write_piece(name, function)

    def write_piece(self, name: str, piece: Piece, before: str = "", after: str = "") -> None:
        """Add a piece to `sources`. `before` goes on its first line, to keep the line numbers."""
        code = self._translated(piece, Rewrite(piece.file.text, piece.tokens))
        self.sources = standins.matlabs_for(code) | self.sources
        self.sources[name] = f"{before}{code}\n{after}\n"
        self._written[name] = piece

    def _translated(self, piece: Piece, rewrite: Rewrite) -> str:
        self.translator(piece.file).translate(piece, rewrite)
        return rewrite.code()

    def functions_with(self, change: Callable[[FunctionPiece, Rewrite], None]) -> dict[str, str]:
        """The sources of the functions again, each with these further changes."""
        sources = {}
        for name, piece in self._written.items():
            if isinstance(piece, FunctionPiece) and not piece.problem:
                rewrite = Rewrite(piece.file.text, piece.tokens)
                change(piece, rewrite)
                sources[name] = self._translated(piece, rewrite) + "\n"
        return sources

    def frames_of(self, failure: OctaveError) -> list[tuple[Piece, int]]:
        """The student's code and line in each frame of an error, the innermost first."""
        frames = []
        for path, line in failure.stack:
            piece = self._piece_in(path)
            if piece:
                frames.append((piece, piece.line + line - 1))
        return frames

    def syntax_error_in(self, failure: OctaveError) -> tuple[Piece, int] | None:
        """The code and the line that Octave could not read, if that is what the error says."""
        match = _SYNTAX_ERROR.search(failure.message)
        piece = self._piece_in(match[2]) if match else None
        return (piece, piece.line + int(match[1]) - 1) if match and piece else None

    def _piece_in(self, path: str) -> Piece | None:
        file = Path(path)
        name = file.stem.removesuffix("__own")
        return self._written.get(name) if file.parent.name == PRIVATE else None
