"""What a Python file defines and imports, as a search of its text shows.

This runs outside the sandbox, so nothing here parses Python.
"""

import re
from collections.abc import Collection

from grader.languages.outline import Needs, Outline
from grader.model.errors import GradeError
from grader.model.rubric import Rubric
from grader.model.submission import ANSWERS
from grader.source.cells import first_path, read_cells

# Each pattern is anchored and bounded, which keeps the search of a large file quick.
_DEFINITION = re.compile(
    r"^([ \t]{0,40})(?:def|class) +(\w{1,200}) *(?!\( *(?:self|cls)\b)[(:]", re.M
)
_ASSIGNMENT = re.compile(r"^([ \t]{0,40})(\w[\w, ]{0,200})(?::[^=\n]{1,80})?=(?!=)", re.M)
_BODY = re.compile(r"^(?:def|class) .*(?:\n(?:[ \t#)].*)?$)*", re.M)
_IMPORT = re.compile(r"\bimport +([\w., ]{1,200}|\([\w,\s]{1,2000})")
_FROM = re.compile(r"\bfrom +([\w.]{1,200}) +import *(\*?)")
_RUN = re.compile(r"%run +(.{1,200})")
_TEST_MODULE = re.compile(r"tests?(_\w*)?|\w+_tests?")
# The text has lost its spaces by the time that these are used.
_DOCSTRING = r'(?:"""(?:(?!""").)*""")?'
_NO_BODY = r"(?:pass|\.\.\.|raiseNotImplementedError(?:\([^()]*\))?)"
_PARAMETERS = r"\((?:[^()]|\([^()]*\))*\)"
_EMPTY_FUNCTION = rf"def\w+{_PARAMETERS}[^:]*:{_DOCSTRING}{_NO_BODY}"
_EMPTY_METHODS = rf"(?:(?:@(?:staticmethod|classmethod|property))?{_EMPTY_FUNCTION})+"
_STUB = re.compile(
    rf"{_EMPTY_FUNCTION}|class[^:]+:{_DOCSTRING}(?:{_NO_BODY}|{_EMPTY_METHODS})"
    r"|\w+=(?:None|\.\.\.)"
)
MAX_DEFINITION = 20_000


def outline(name: str, module: str, content: bytes, rubric: Rubric) -> Outline:
    """The graded names in a file that is imported as `module`."""
    constants = [*rubric.constants, ANSWERS]
    spellings = {word: word for word in rubric.student_names() if word not in constants}
    for function, entry in rubric.functions.items():
        if function in spellings:
            spellings |= dict.fromkeys(entry.aliases, function)
    found = _search(_code_in(name, content), spellings, constants)
    found.is_test = bool(_TEST_MODULE.fullmatch(module))
    return found


def needs(name: str, content: bytes) -> Needs:
    """The words by which a file could import others, and its code if that may `%run` one."""
    code = _code_in(name, content)
    return Needs(set(re.findall(r"\w+", code)), running_code=code if "%run" in code else "")


def _code_in(name: str, content: bytes) -> str:
    """A file's code, without a notebook's prose and output."""
    try:
        return "\n".join(cell.text for cell in read_cells(name, content))
    except GradeError:
        return content.decode(errors="replace")  # If it is chosen, the worker says what is wrong.


def _search(code: str, answers: dict[str, str], constants: Collection[str]) -> Outline:
    """`answers` gives the graded name behind each spelling of a function, class or variable."""
    found = Outline()
    definitions = {answers[m[2]]: m for m in _DEFINITION.finditer(code) if m[2] in answers}
    found.answers = {name: _text_from(match) for name, match in definitions.items()}
    top_level = _ASSIGNMENT.finditer(_BODY.sub("", code))
    assignments = {word: match for match in top_level for word in re.findall(r"\w+", match[2])}
    found.constants = {n: _text_from(assignments[n]) for n in constants if n in assignments}
    for word, name in answers.items():
        if word in assignments and name not in found.answers:
            found.assigned[name] = text = _text_from(assignments[word])
            if re.match(r"[^=]*=lambda", text):
                found.answers[name] = text
    written = (found.assigned | found.answers).values()
    found.is_starter = bool(written) and all(map(_STUB.fullmatch, written))
    sources = _FROM.findall(code)
    sources += [
        (first_path(run).rpartition("/")[2].partition(".")[0], "*") for run in _RUN.findall(code)
    ]
    imported = [*_IMPORT.findall(code), *(module for module, _ in sources)]
    found.imports = set(re.findall(r"\w+", " ".join(imported)))
    for module, star in sources:
        module = module.rpartition(".")[2]
        found.takes_from[module] = found.takes_from.get(module, False) or bool(star)
    found.mentions = {name for word, name in answers.items() if word in code}
    found.mentions.update(name for name in constants if name in code)
    return found


def _text_from(start: re.Match[str]) -> str:
    """The statement that begins there, less its comments and spaces, to tell copies from rivals."""
    rest = start.string[start.start() : start.start() + MAX_DEFINITION]
    end = re.search(rf"\n[ \t]{{0,{len(start[1])}}}[^\s#)\]}}]", rest)
    return re.sub(r"#.*|\s+", "", rest[: end.start()] if end else rest)
