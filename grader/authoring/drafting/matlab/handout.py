"""What students get of a Matlab solution. A file or a function goes in only if it is called for."""

import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from grader.authoring.drafting.markers import Region
from grader.authoring.drafting.material import listed
from grader.authoring.drafting.matlab.course import Course, functions_in, is_test
from grader.authoring.drafting.matlab.fences import code_tokens, last_line
from grader.authoring.drafting.matlab.sketch import squeezed
from grader.authoring.drafting.matlab.strays import first_work, result_above
from grader.languages.octave.source import FunctionPiece, Piece, SourceFile, clauses, nesting
from grader.languages.octave.syntax import NOT_WRITTEN
from grader.languages.octave.tokens import Token

PLACEHOLDER = "% YOUR CODE HERE"
# A shorter statement, such as `m = length(y)`, gives nothing away.
MIN_TELLING_TOKENS = 14
BLANK = re.compile(r"\w+=(0|\[\]|NaN|nan|zeros\(.*\))")


class Handout:
    """`starter` has the files that students fill in or run, and `given` those their code needs."""

    def __init__(self, course: Course, template: dict[str, bytes]) -> None:
        self._course = course
        self.starter: dict[str, bytes] = {}
        self.given: dict[str, bytes] = {}
        self.notes: list[str] = []
        self._kept_back: set[Piece] = set()
        """The unsure functions that the starter calls."""
        if template:
            self._sort(template)
        elif course.is_marked:
            self._sort(self._without_solutions())
        else:
            for name, function in course.assigned.items():
                self.starter[f"{name}.m"] = f"{self._stub(function, name)}\nend\n".encode()
        handed_out = set(self.starter)
        for name, file in course.variables.items():
            if not template and f"{file.stem}.m" not in handed_out:
                script = self.starter.get(f"{file.stem}.m", b"")
                self.starter[f"{file.stem}.m"] = script + f"{name} = [];\n".encode()
                self.notes.append("The starter has only the variables' names. Add the task's data.")

    def sets(self, name: str, result: str) -> bool:
        """Whether the starter has every statement with which a function sets one of its results."""
        ours, theirs = self._course.assigned[name], functions_in(self.starter).get(name)
        return theirs is not None and _setting(result, ours) <= _setting(result, theirs)

    def _sort(self, files: dict[str, bytes]) -> None:
        """Students need not hand in a function that they were given, nor data that it loads."""
        course = self._course
        functions = functions_in(files)
        work = {functions[name].file.name for name in course.assigned if name in functions}
        needed = {f.file.name for f in functions.values() if f.file.is_function_file} - work
        needed &= course.files.keys()
        homes = [*course.variables.values(), *(each.file for each in course.assigned.values())]
        code = "\n".join(file.text for file in homes)
        needed.update(course.data_named_in(code))
        for name, content in files.items():
            (self.given if name in needed else self.starter)[name] = content

    def _without_solutions(self) -> dict[str, bytes]:
        course = self._course
        shown = self._shown()
        files: dict[str, bytes] = {}
        for file in course.sources:
            has_work = any(function.file is file for function in course.assigned.values())
            if not any(piece.file is file for piece in shown):
                continue
            text = self._cut(file, shown)
            problem = self._problem_with(file, text)
            if not problem:
                name = file.name if file.name.lower().endswith(".m") else f"{file.stem}.m"
                files.setdefault(name, text.encode())
                continue
            self.notes.append(f"Students do not get {file.name} as it is, since {problem}.")
            for name, function in course.assigned.items() if has_work else ():
                if function.file is file:
                    files[f"{name}.m"] = f"{self._stub(function, name)}\nend\n".encode()
        code = b"\n".join(files.values()).decode()
        files |= {name: course.files[name] for name in course.data_named_in(code)}
        self._note_what_is_shown(shown)
        return files

    def _note_what_is_shown(self, shown: set[Piece]) -> None:
        course = self._course
        for name, function in course.assigned.items():
            line = self._stray_line(function)
            if line:
                self.notes.append(
                    f"Students get only the header and help of `{name}`, since line {line} of "
                    f"{function.file.name} is outside the markers and may be part of the "
                    "solution. If they need that code, give your handout with --template."
                )
        if names := [name for name, f in course.unsure.items() if f in self._kept_back]:
            self.notes.append(
                f"Students do not get {listed(names)}, which the starter calls, since a function "
                "with no marker may be a solution too. To hand a file out, copy it beside the "
                "rubric and list it under `files`. To assign it, use --only."
            )
        whole = [n for n, f in course.functions.items() if f in shown and n not in course.written]
        if whole:
            self.notes.append(f"Students get {listed(whole)} whole, since no marker is inside.")
        kept = course.reached_from(course.assigned.values()) - set(course.written.values()) - shown
        kept -= self._kept_back
        if names := [name for name, function in course.functions.items() if function in kept]:
            self.notes.append(
                f"Students do not get {listed(names)}, which only your marked code uses. To hand "
                "a file out, copy it beside the rubric and list it under `files`."
            )

    def _shown(self) -> set[Piece]:
        """The assigned functions, the drivers, and all that their unmarked code calls."""
        course = self._course
        pending: list[Piece] = list(course.assigned.values())
        for driver in course.drivers:
            if not (driver.steps[0].is_comment or is_test(driver.file)):
                pending += [*course.scripts[driver.file], *driver.file.functions[:1]]
        pending += [piece for file in course.variables.values() for piece in file.script]
        pending = [piece for piece in pending if self._may_show(piece)]
        for piece in pending:
            if isinstance(piece, FunctionPiece) and self._loses_its_body(piece):
                continue
            fences = course.fences[piece.file]
            tokens = [t for t in piece.tokens if t.line not in fences.removed | fences.hidden]
            variables = piece.variables if isinstance(piece, FunctionPiece) else set()
            for name in sorted(Piece(piece.file, tokens).mentions - variables):
                own = [function for function in piece.file.functions if function.name == name]
                others = [course.program.functions.get(name), *course.program.scripts.get(name, ())]
                for other in filter(None, own or others):
                    if other in course.unsure.values():
                        self._kept_back.add(other)
                    elif other not in pending and self._may_show(other):
                        pending.append(other)
        return set(pending)

    def _may_show(self, piece: Piece) -> bool:
        """A function that is marked and not assigned is shown only if its header is unmarked."""
        course = self._course
        if not isinstance(piece, FunctionPiece) or piece in course.assigned.values():
            return True
        if piece in course.unsure.values():
            return False
        is_local = not piece.file.is_function_file and piece is piece.file.functions[0]
        is_used = any(
            piece.name in each.mentions and each.line not in course.fences[piece.file].removed
            for each in piece.file.script
        )
        return piece.line not in course.fences[piece.file].removed and (is_used or not is_local)

    def _cut(self, file: SourceFile, shown: set[Piece]) -> str:
        """The file's text without what is marked, unused functions, and commented-out code."""
        fences = self._course.fences[file]
        names = [function.name for function in file.functions]
        lines = dict(enumerate(fences.lines, 1))
        # In a script with an author's own markers, code in a comment is there for students to try.
        may_hold_old_code = bool(file.functions) or not fences.is_deliberate
        for number in list(lines):
            is_old_code = may_hold_old_code and fences.is_old_code(number, names)
            is_marked = number in fences.removed | fences.hidden
            if is_marked or (is_old_code and fences.is_comment(number)):
                del lines[number]
            elif is_old_code:
                lines[number] = fences.without_comment(number)
        for region in fences.regions:
            lines[region.first] = _indent(fences.lines[region.first - 1]) + PLACEHOLDER
        end = 0
        for function in file.functions:
            end = max([end, *(p.tokens[-1].line for p in file.script if p.line < function.line)])
            # What stands between two functions may be about the second, or an older version.
            for number in range(end + 1, function.line) if end else ():
                lines.pop(number, None)
            self._cut_function(function, lines, is_shown=function in shown)
            end = last_line(function)
        if file.functions and all(piece.line < end for piece in file.script):
            lines = {number: line for number, line in lines.items() if number <= end}
        return "\n".join(lines[number] for number in sorted(lines)).rstrip() + "\n"

    def _cut_function(
        self, function: FunctionPiece, lines: dict[int, str], *, is_shown: bool
    ) -> None:
        fences, last = self._course.fences[function.file], last_line(function)
        if is_shown and not self._loses_its_body(function):
            for region in fences.regions_in(function):
                lines[region.first] += f"\n{_indent(lines[region.first])}{NOT_WRITTEN}"
            return
        for number in [*fences.help_lines(function), *range(function.line, last + 1)]:
            lines.pop(number, None)
        if is_shown:
            closing = "\nend\n" if function.is_closed else "\n"
            lines[function.line] = self._stub(function, function.name) + closing

    def _loses_its_body(self, function: FunctionPiece) -> bool:
        """Whether its markers cannot be trusted to hold all of the solution."""
        regions = self._course.fences[function.file].regions_in(function)
        if not regions:
            return function in self._course.written.values()
        is_whole = all(_is_whole_in(function, region) for region in regions)
        return not is_whole or bool(self._stray_line(function))

    def _stray_line(self, function: FunctionPiece) -> int:
        """The first line outside its markers that may belong to the solution, or 0."""
        fences = self._course.fences[function.file]
        regions = fences.regions_in(function)
        if not regions:
            return 0
        line = result_above(function, regions[0].first)
        if line or fences.is_deliberate:
            return line
        outside = [token for token in function.body if token.line not in fences.removed]
        return first_work(outside, function, self._course.assigned)

    def _stub(self, function: FunctionPiece, name: str) -> str:
        """Its header and its help text, with no body and no `end`."""
        fences = self._course.fences[function.file]
        outputs = ", ".join(function.outputs)
        left = f"[{outputs}] = " if function.outputs[1:] else outputs and f"{outputs} = "
        lines = [f"function {left}{name}({', '.join(function.parameters)})"]
        for number in fences.help_lines(function):
            is_usage = re.search(rf"\b{name}\b", fences.comments[number], re.I)
            words = set(re.findall(r"\w+", fences.comments[number].partition("=")[0]))
            is_input = words and words <= set(function.parameters) - set(function.outputs)
            if is_usage or is_input or not fences.is_old_code(number, []):
                lines.append(f"%{fences.comments[number]}")
        return "\n".join([*lines, "", PLACEHOLDER, NOT_WRITTEN])

    def _problem_with(self, file: SourceFile, text: str) -> str | None:
        """A last look at what students would get, which shares no rule with `_cut`."""
        without_spaces = "".join(text.split())
        for statement in self._marked_statements():
            if statement in without_spaces:
                return f"it would hold marked code, `{statement[:60]}`"
        fences = self._course.fences[file]
        for piece in [] if fences.is_deliberate else file.script:
            outside = Piece(file, [t for t in piece.tokens if t.line not in fences.removed])
            is_blank = BLANK.fullmatch("".join(token.text for token in outside.tokens))
            if not is_blank and outside.assigned & self._course.variables.keys():
                return f"line {piece.line} sets a graded variable outside the markers"
        for region in fences.regions:
            tokens = [t for piece in file.script for t in piece.tokens]
            if not _is_balanced([t for t in tokens if region.first <= t.line <= region.last]):
                return f"the marker at line {region.first} cuts through a block"
        return None

    def _marked_statements(self) -> Iterator[str]:
        """Those of the solution's functions that no function also has outside its markers."""
        found: dict[bool, set[str]] = {True: set(), False: set()}
        for function in self._course.written.values():
            removed = self._course.fences[function.file].removed
            for clause in clauses(function.body):
                if len(clause) >= MIN_TELLING_TOKENS:
                    text = "".join("".join(token.text for token in clause).split())
                    found[clause[0].line in removed].add(text)
        # A call may read just as the header of the function that it calls.
        headers = {f"{squeezed(each.header)})" for each in self._course.functions.values()}
        yield from sorted(found[True] - found[False] - headers)


def _setting(result: str, function: FunctionPiece) -> set[tuple[str, ...]]:
    pieces = (Piece(function.file, clause) for clause in clauses(function.body))
    return {tuple(t.text for t in piece.tokens) for piece in pieces if result in piece.assigned}


def _is_whole_in(function: FunctionPiece, region: Region) -> bool:
    """Whether these lines hold some of the body, and the function is still one without them."""
    inside = [t for t in code_tokens(function.tokens) if region.first <= t.line <= region.last]
    return bool(inside) and set(inside) <= set(function.body) and _is_balanced(inside)


def _is_balanced(tokens: list[Token]) -> bool:
    depths = list(accumulate(map(nesting, tokens), initial=0))
    return depths[-1] == min(depths) == 0


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def reference_files(course: Course) -> dict[str, bytes]:
    """The files that the assigned functions and variables need."""
    pieces: list[Piece] = [*course.assigned.values()]
    pieces += [piece for file in course.variables.values() for piece in course.scripts[file]]
    pieces += course.reached_from(pieces)
    needed = {piece.file for piece in pieces}
    words = set[str]().union(*(piece.names for piece in pieces))
    shared = set[str]().union(*(piece.globals for piece in pieces))
    for file in course.sources:
        if file.stem in words or any(piece.globals & shared for piece in file.script):
            needed.add(file)
    files = {Path(f.name).name: course.files[f.name] for f in course.sources if f in needed}
    code = "\n".join(file.text for file in needed)
    return files | {name: course.files[name] for name in course.data_named_in(code)}
