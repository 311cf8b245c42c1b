"""A Matlab solution's files: what they assign, and the scripts and comments that call it."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from grader.authoring.drafting.matlab.assessments import call_tests
from grader.authoring.drafting.matlab.fences import Fences, code_tokens
from grader.authoring.drafting.matlab.strays import had_a_fence, listed_tasks
from grader.authoring.drafting.solution import MAX_FILES
from grader.key.matlab import NEVER_READ, read_solution
from grader.key.modules import MAX_DATA_BYTES
from grader.languages.octave.program import Program, is_code
from grader.languages.octave.source import FunctionPiece, Piece, SourceFile, clauses, statements
from grader.languages.octave.tokens import KEYWORDS
from grader.model.errors import GradeError
from grader.model.files import read_limited
from grader.model.submission import Submission
from grader.sandbox import wire

MAX_TEMPLATE_FILES = 3 * MAX_FILES
# MATLAB Grader's tests, and how they reach the solution.
ASSESSMENTS = ("assessVariableEqual", "assessFunctionPresence", "assessFunctionAbsence")
_ASSESSED = re.compile(r"""assessVariableEqual\(\s*['"](\w+)['"]""")
_OF_REFERENCE = re.compile(rb"\breference(Variables)?\.(?=[A-Za-z])")
_PROMPT = re.compile(r"^(?:!\w*|\s*(?:(?:for )?examples?|e\.g\.|usage)?[\s:,]*(?:>>)?)\s*", re.I)
_ASSIGNMENT = re.compile(r"(\w+|\[[\w ,~]+\]) *=[^=]")


class Step(NamedTuple):
    """One statement of a driver, or one example in a comment."""

    code: str
    place: str
    is_comment: bool = False
    is_removed: bool = False
    is_hidden: bool = False


class Driver(NamedTuple):
    """Steps that share their variables, and that can call the local functions of `file`."""

    file: SourceFile
    steps: list[Step]


def load_of(files: dict[str, bytes], wanted: list[wire.Wanted], seconds: float = 60) -> wire.Load:
    """The request to load these files."""
    main, *others = files
    submission = Submission(main, files[main], {name: files[name] for name in others})
    return wire.Load(submission, {}, wanted, [], [], [], 0, (seconds, seconds))


def read_template(path: Path, solution: Path) -> dict[str, bytes]:
    """The files of the course's own handout."""
    if not path.exists():
        raise GradeError(f"There is no such file or folder: {path}.")
    if solution.is_relative_to(path):
        raise GradeError(f"The template {path} would hand out the solution, which is in it.")
    folder, files = path if path.is_dir() else path.parent, dict[str, bytes]()
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        name = file.relative_to(folder).as_posix()
        if file.is_file() and "/." not in f"/{name}" and file.name not in NEVER_READ:
            files[name] = read_limited(file, MAX_DATA_BYTES, "a file of the template")
        if len(files) > MAX_TEMPLATE_FILES:
            raise GradeError(f"{path} holds more than {MAX_TEMPLATE_FILES} files, the limit.")
    if not any(map(is_code, files)):
        raise GradeError(f"The template {path} has no Matlab code, though the solution is Matlab.")
    return files


class Course:
    """An instructor's file or folder, read but not yet run.

    `written` has the functions that students do not get, and `assigned` those of them that they
    must write. `variables` has the values that their script must set, each with the file that
    sets it. `unsure` has the functions with no marker that may be students' work all the same.
    `notes` are for the author.
    """

    def __init__(self, path: Path, template: dict[str, bytes], only: Collection[str]) -> None:
        self.files = _solution_files(path, template)
        if sum(map(is_code, self.files)) > MAX_FILES:
            raise GradeError(f"{path} holds more than {MAX_FILES} files of code, the limit.")
        # With nothing graded, the first file would outrank the others.
        self.program = Program(load_of({"none__.m": b""} | self.files, []))
        self.sources = self.program.files[1:]
        self.notes = list(self.program.unreadable)
        self.notes += [f"{f.name} is a class, which cannot be graded." for f in self._classes()]
        self.fences = {file: Fences(file) for file in self.sources}
        self.functions = self._functions()
        self.scripts = {file: _script_of(file) for file in self.sources}
        self.is_marked = any(
            self.fences[f.file].has_markers and self.fences[f.file].regions_in(f)
            for f in self.functions.values()
        )
        setting = {n: file for file, script in self.scripts.items() for n in _set_by(script)}
        values = [name for name in only if name in setting and name not in self.functions]
        named = [name for name in only if name not in values]
        self.written = self._written(template, named)
        self.unsure: dict[str, FunctionPiece] = {}
        if self.is_marked and not template:
            self._sort_unmarked(path, named)
        assigned = self._assigned(template, named) if named or not only else []
        self.assigned = {name: self.written[name] for name in assigned}
        if not (only or assigned):
            values = self._assessed() or self._left_blank(template)
        self.variables = {name: setting[name] for name in values if name in setting}
        self.is_marked |= any(self.fences[file].has_markers for file in self.variables.values())
        self.drivers = list(self._drivers())
        self.forbidden = self._forbidden()

    def _classes(self) -> list[SourceFile]:
        return [file for file in self.sources if file.is_class]

    def _functions(self) -> dict[str, FunctionPiece]:
        """Each under one name. The file's name counts only where the code calls it by that."""
        names = {piece: name for name, piece in self.program.functions.items()}
        used = set[str]().union(*(piece.names for piece in self._pieces()))
        for piece in names:
            is_by_file = self.program.functions.get(piece.file.stem) is piece
            is_own = self.program.functions.get(piece.name) is piece
            if is_own and not (is_by_file and piece.file.stem in used):
                names[piece] = piece.name
        in_order = sorted(names, key=lambda piece: (self.sources.index(piece.file), piece.line))
        return {names[piece]: piece for piece in in_order if not _is_a_script(piece)}

    def _pieces(self) -> list[Piece]:
        return [piece for file in self.sources for piece in (*file.functions, *file.script)]

    def _written(
        self, template: dict[str, bytes], only: Collection[str]
    ) -> dict[str, FunctionPiece]:
        functions = self.functions
        if template:
            given = {name: _words(piece) for name, piece in functions_in(template).items()}
            return {n: f for n, f in functions.items() if given.get(n) != _words(f)}
        if self.is_marked:
            return {n: f for n, f in functions.items() if self.fences[f.file].regions_in(f)}
        return {n: f for n, f in functions.items() if n in only or not _serves_examples(f)}

    def _sort_unmarked(self, path: Path, only: Collection[str]) -> None:
        """Whoever filled in a course's fences may have deleted some."""
        if any(fences.is_deliberate for fences in self.fences.values()):
            return
        submit = path / "submit.m"
        code = read_limited(submit, MAX_DATA_BYTES, "a solution") if submit.is_file() else b""
        comments = [self.fences[file].comments for file in self.sources if self.scripts[file]]
        tasks = listed_tasks(comments, code.decode(errors="replace"), set(self.written))
        written = {}
        for name, function in self.functions.items():
            if name in self.written or name in tasks or name in only:
                written[name] = function
            elif not tasks or had_a_fence(function, self.fences[function.file]):
                self.unsure[name] = function
        self.written = written

    def _assigned(self, template: dict[str, bytes], only: Collection[str]) -> list[str]:
        for name in only:
            if name not in self.functions:
                there = ", ".join(sorted(self.functions)) or "nothing"
                raise GradeError(f"--only names `{name}`, but the solution defines {there}.")
            if name not in self.written:
                raise GradeError(
                    f"--only names `{name}`, which students would get whole. Put a marker around "
                    "its solution, or take that out of the template."
                )
        if only:
            return [name for name in self.written if name in only]
        if template:
            places = functions_in(template)
            return [name for name in self.written if name in places]
        return [name for name in self.written if not self._is_helper(name)]

    def _assessed(self) -> list[str]:
        """The variables that MATLAB Grader's tests compare."""
        found = (name for file in self.sources for name in _ASSESSED.findall(file.text))
        return list(dict.fromkeys(found))

    def _forbidden(self) -> list[str]:
        """The functions that MATLAB Grader's tests rule out. A rubric can only do so everywhere."""
        pieces: list[Piece] = [*self.assigned.values()]
        pieces += [piece for file in self.variables.values() for piece in self.scripts[file]]
        used = set[str]().union(*(p.names for p in (*pieces, *self.reached_from(pieces))))
        found = []
        for test in (test for file in self.sources for test in call_tests(file)):
            if not test.names:
                self.notes.append(f"The test at {test.place} is left out: it spells out no name.")
            for name in test.names:
                note = f"The test at {test.place} for the {test.kind} of `{name}` is left out."
                if test.kind == "presence" or not name.isidentifier() or name in KEYWORDS:
                    self.notes.append(note)
                elif name in used:
                    self.notes.append(f"{note} Your solution uses that name.")
                elif test.is_for_one_file and len(self.assigned) > 1:
                    self.notes.append(f"{note} To rule it out everywhere, add `forbid: [{name}]`.")
                else:
                    found.append(name)
        return list(dict.fromkeys(found))

    def _left_blank(self, template: dict[str, bytes]) -> list[str]:
        """The variables that the template's script sets, but not as the solution's does."""
        own = {_words(piece) for script in self.scripts.values() for piece in script}
        files = [SourceFile(name, code) for name, code in template.items() if is_code(name)]
        return _set_by([p for file in files for p in file.script if _words(p) not in own])

    def _is_helper(self, name: str) -> bool:
        """Whether only the solution's other code uses it, and students see no place for it."""
        function = self.written[name]
        fences = self.fences[function.file]
        if self.is_marked and function.line not in fences.removed:
            return False
        if not self.is_marked and examples_in(fences.help_text(function), [name], literal=True):
            return False
        users = [p for p in self._pieces() if p is not function and name in p.mentions]
        return bool(users) and all(user in self.written.values() for user in users)

    def _drivers(self) -> Iterator[Driver]:
        assigned = set(self.assigned.values())
        for file, script in self.scripts.items():
            reached = (self.program.reached_from(piece).values() for piece in script)
            if not all(map(assigned.isdisjoint, reached)):
                yield Driver(file, [self._step(piece) for piece in script])
        for name, function in self.assigned.items():
            fences = self.fences[function.file]
            tests = [line for line in fences.comments.values() if line.startswith("!")]
            place = f"an example in the comments of {function.file.name}"
            codes = examples_in("\n".join([fences.help_text(function), *tests]), [name])
            if codes:
                yield Driver(function.file, [Step(code, place, is_comment=True) for code in codes])

    def _step(self, piece: Piece) -> Step:
        fences = self.fences[piece.file]
        is_removed = any(token.line in fences.removed for token in piece.tokens)
        return Step(text_of(piece), piece.place, False, is_removed, piece.line in fences.hidden)

    def reached_from(self, pieces: Collection[Piece]) -> set[FunctionPiece]:
        """The functions that this code may call, directly or not."""
        return {each for piece in pieces for each in self.program.reached_from(piece).values()}

    def data_named_in(self, text: str) -> list[str]:
        """The data files that this code may load."""
        words = set(re.findall(r"[\w-]+", text))
        data = (name for name in self.files if not is_code(name))
        return [name for name in data if Path(name).name in text or Path(name).stem in words]


def text_of(piece: Piece) -> str:
    return piece.file.text[piece.tokens[0].start : code_tokens(piece.tokens)[-1].end]


def functions_in(files: dict[str, bytes]) -> dict[str, FunctionPiece]:
    """By each name that they can be called by."""
    code = {name: content for name, content in files.items() if is_code(name)}
    return Program(load_of({"none__.m": b""} | code, [])).functions


def examples_in(comment: str, names: list[str], *, literal: bool = False) -> list[str]:
    """The calls of these functions in a comment, and the assignments before them.

    With `literal`, only calls that have a number among their arguments count.
    """
    steps, calls = [], []
    for line in comment.split("\n"):
        code = _PROMPT.sub("", line)
        own = [call for name in names for call in _calls_in(line, name)]
        if literal:
            own = [call for call in own if re.search(r"\b\d", call)]
        calls += own
        if _ASSIGNMENT.match(code) and (not own or code.rstrip("; ").endswith(own[-1])):
            steps.append(code)
        else:
            steps += own
    return steps if calls else []


def _calls_in(line: str, name: str) -> Iterator[str]:
    """Help text often has the function's name in capitals."""
    for match in re.finditer(rf"\b(?:{name}|{name.upper()}) *\(", line):
        depth = 0
        for end in range(match.end() - 1, len(line)):
            depth += (line[end] == "(") - (line[end] == ")")
            if not depth:
                yield name + line[match.start() + len(name) : end + 1]
                break


def _solution_files(path: Path, template: dict[str, bytes]) -> dict[str, bytes]:
    own = read_solution(path, lambda file: read_limited(file, MAX_DATA_BYTES, "a solution"))
    files = {own.name: own.content} | own.helpers
    for name, content in list(files.items()):
        # A template of one file may lie beside the solution.
        if len(files) > 1 and template == {name: content}:
            del files[name]
        elif name.endswith(".m") and b"assess" in content:
            files[name] = _OF_REFERENCE.sub(b"", content)
    return files


def is_test(file: SourceFile) -> bool:
    """Whether it has MATLAB Grader's tests, which students do not see."""
    return any(not piece.names.isdisjoint(ASSESSMENTS) for piece in file.script)


def _set_by(script: list[Piece]) -> list[str]:
    """Its variables in order, but for those that count a loop's rounds."""
    heads = (c for piece in script for c in clauses(piece.tokens) if c[0].keyword == "for")
    counters = {name for head in heads for name in Piece(script[0].file, head).assigned}
    return list(dict.fromkeys(n for piece in script for n in sorted(piece.assigned - counters)))


def _words(piece: Piece) -> tuple[str, ...]:
    """Its code, apart from comments, layout and a function's closing `end`."""
    tokens = [*piece.header, *piece.body] if isinstance(piece, FunctionPiece) else piece.tokens
    return tuple(token.text for token in tokens if token.kind != "break")


def _is_a_script(function: FunctionPiece) -> bool:
    """Matlab once required a script with functions to be wrapped in a function."""
    is_first = function.file.is_function_file and function is function.file.functions[0]
    return is_first and not (function.parameters or function.outputs)


def _script_of(file: SourceFile) -> list[Piece]:
    if not (file.functions and _is_a_script(file.functions[0])):
        return file.script
    runs = statements(file.functions[0].body)
    return [Piece(file, run) for run in runs if run[0].keyword != "function"] + file.script


def _serves_examples(function: FunctionPiece) -> bool:
    """Whether it only shows results, loads data or runs tests."""
    name = function.name.lower()
    return not function.outputs or bool(re.match(r"load|plot|display|test(?![a-z])", name))
