"""A reference in Matlab, which the rest of the grader sees as a Python module.

That module is written here. Each of its functions has Octave make the call, in a worker such as
a student's code gets.
"""

import atexit
import keyword
import os
import random
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from math import inf
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from grader.key.watching import unwatched
from grader.languages import language_named
from grader.languages.octave.program import Program, is_code
from grader.languages.octave.script import DRAWS
from grader.languages.octave.source import FunctionPiece, SourceFile
from grader.model.errors import GradeError, ReferenceFailed
from grader.model.rubric import Rubric, is_handle
from grader.model.submission import ANSWERS, Submission
from grader.model.values.convert import as_argument, to_python
from grader.sandbox import wire
from grader.sandbox.connection import Budget
from grader.sandbox.isolation import Isolation
from grader.sandbox.session import Session

MAX_NUMBERS = 10_000_000
# Coursera keeps a person's e-mail address and password in these.
NEVER_READ = ("token.mat", "ml_login_data.mat")
# The author's code is trusted, but one that hangs must still come to an end.
TIMEOUT = 120.0
TRUSTED = Isolation(confine=False, private=(), memory_mib=4096, nobody_without_landlock=False)
_OPENING = (
    "from grader.key.matlab import solution_in\n\n_solution = solution_in({load!r}, {handles!r})\n"
)
_FUNCTION = """

def {name}({parameters}):
    return _solution.call({name!r}, [{parameters}], {{{uses}}})
"""


class MatlabError(ValueError, TypeError, RuntimeError, AssertionError, IndexError, ArithmeticError):
    """Matlab's errors have no class, so each passes for whichever one a `raises` asks for."""


def read_solution(path: Path, read: Callable[[Path], bytes]) -> Submission:
    """A file or a folder's programs, with the files beside them that they call or load."""
    folder = path if path.is_dir() else path.parent
    beside = sorted(file for file in folder.iterdir() if file.is_file())
    chosen = [path]
    if path.is_dir():
        tools = language_named("octave").course_tools
        chosen = [file for file in beside if is_code(file.name) and file.name not in tools]
    if not chosen:
        raise GradeError(f"The reference {path} is a folder with no .m file in it.")
    files = {}
    for file in chosen:
        content = files[file.relative_to(folder).as_posix()] = read(file)
        text = content.decode(errors="replace") if is_code(file.name) else ""
        code = re.sub(r"(?m)^[ \t]*[%#].*", "", text)
        words = set(re.findall(r"\w+", code))
        for inner in sorted(folder.iterdir()):  # As in addpath('lib') or load('data/x.txt').
            named = rf"""['"/\\ ]{re.escape(inner.name)}(['"/\\;\r\n]|$)"""
            if inner.is_dir() and re.search(named, code):
                beside += sorted(each for each in inner.iterdir() if each.is_file())
        for other in beside:
            is_used = other.suffix in (".m", ".mat") and other.stem in words
            is_used |= other.suffix != ".m" and other.name in code
            if is_used and other not in chosen and other.name not in NEVER_READ:
                chosen.append(other)
    main = chosen[0].name
    return Submission(main, files.pop(main), files)


def as_module(solution: Submission, rubric: Rubric) -> str:
    """Python source with each of the solution's functions and values that the rubric may name."""
    if rubric.scenarios:
        raise GradeError("A rubric with `scenarios` needs a reference in Python.")
    graded = [
        wire.Wanted([name, *entry.aliases], entry.takes, entry.returns, None, entry.in_place)
        for name, entry in rubric.with_role("function").items()
    ]
    load = wire.Load(solution, {}, graded, [], [], [], 0, (TIMEOUT, TIMEOUT))
    program = Program(load)
    words = set(re.findall(r"\w+", msgspec.json.encode(rubric).decode()))
    spellings = {name for wanted in graded for name in wanted.names}
    helpers = [
        _helper(name, function)
        for name, function in program.functions.items()
        if name in words - spellings and function.outputs and not keyword.iskeyword(name)
    ]
    # A driver script sets much else, which could take long to work out.
    values = {*rubric.constants, *rubric.with_role("variable"), ANSWERS}
    values |= {word for word in words if word.isupper() and len(word) > 1}
    assigned = {name for pieces in program.scripts.values() for p in pieces for name in p.assigned}
    load = msgspec.structs.replace(
        load, functions=[*graded, *helpers], variables=sorted(values & assigned)
    )
    packed = msgspec.msgpack.encode(load)
    handles = tuple(rubric.handles)
    source, called = _OPENING.format(load=packed, handles=handles), solution_in(packed, handles)
    for wanted in load.functions:
        name = wanted.names[0]
        uses = ", ".join(f"{other!r}: {other}" for other in called.uses(name))
        source += _FUNCTION.format(name=name, parameters=_listed(wanted), uses=uses)
    return source + "".join(f"\n{name} = _solution.value({name!r})" for name in load.variables)


def _helper(name: str, function: FunctionPiece) -> wire.Wanted:
    """A function such as a `where`, which is given the values that its parameters name."""
    takes = [each for each in function.parameters if each not in ("~", "varargin")]
    return wire.Wanted([name], list(map(in_python, takes)), function.outputs)


def in_python(name: str) -> str:
    """A Matlab name as a rubric spells it."""
    name = re.sub(r"\W", "_", name)
    return f"{name}_" if keyword.iskeyword(name) else name


def _listed(wanted: wire.Wanted) -> str:
    return ", ".join(map(in_python, wanted.takes))


class Solution:
    """Calls the author's Matlab code. Each process starts Octave when it first needs it."""

    def __init__(self, load: wire.Load, handles: tuple[str, ...]) -> None:
        self.load, self.handles = load, handles
        self._wanted = {wanted.names[0]: wanted for wanted in load.entries}
        self._sessions: dict[int, Session] = {}
        self._lock = threading.Lock()
        code = b" ".join([load.submission.content, *load.submission.helpers.values()])
        self._draws = any(map(DRAWS.fullmatch, re.findall(r"\w+", code.decode(errors="replace"))))

    def _session(self) -> Session:
        pid = os.getpid()
        if pid not in self._sessions:
            session = Session(self.load, language_named("octave"), TRUSTED, Budget(inf))
            self._sessions[pid] = session.__enter__()
            atexit.register(self._close)
        return self._sessions[pid]

    def _close(self) -> None:
        """A forked process leaves its parent's Octave alone."""
        session = self._sessions.pop(os.getpid(), None)
        if session:
            session.close()

    def uses(self, name: str) -> list[str]:
        """The other functions that one calls. Raises ReferenceFailed if it cannot be called."""
        found = self._session().loaded.functions[name]
        if isinstance(found, wire.Fault):
            raise ReferenceFailed(f"The reference cannot supply `{name}`.\n{found.message}")
        return found.uses

    def call(self, name: str, values: Sequence[Any], uses: Mapping[str, Any]) -> Any:
        """`uses` has what the module now holds under the name of each function that it calls.

        A rubric may have put another of the solution's functions there, as with `or_toward`.
        """
        for used, function in uses.items():
            other = getattr(function, "__name__", used)
            if other != used and other in self._wanted:
                return _with_calls_to(self, used, other).call(name, values, {})
        wanted = self._wanted[name]
        given = dict(zip(wanted.takes, values, strict=True))
        arguments = {taken: as_argument(value) for taken, value in given.items()}
        # A student's code can choose the arguments, and this Octave is not confined.
        if any(is_handle(value) and value not in self.handles for value in arguments.values()):
            raise ReferenceFailed(f"`{name}` was given a function that is not in the rubric.")
        seed = random.getrandbits(32) if self._draws else 0
        request = wire.Calls(name, [arguments], TIMEOUT, MAX_NUMBERS, seed)
        with self._lock, unwatched():
            [outcome] = self._session().call(request)
        if isinstance(outcome, wire.Fault):
            message = f"The reference failed in `{name}`.\n{outcome.message}"
            raise ReferenceFailed(message) from MatlabError()
        results = [plain(to_python(result)) for result in outcome.results]
        if wanted.in_place:
            named = dict(zip(wanted.returns, results, strict=False))
            for changed in named.keys() & given.keys():
                _overwrite(given[changed], named.pop(changed))
            results = list(named.values())
        return results[0] if len(results) == 1 else tuple(results)

    def value(self, name: str) -> Any:
        """A script's variable. A whole number is an int, since it may be a count."""
        value = self.call(name, [], {})
        return int(value) if isinstance(value, float) and value.is_integer() else value


def plain(result: Any) -> Any:
    """With each single number as a float."""
    if isinstance(result, dict):
        return {key: plain(entry) for key, entry in result.items()}
    return result.item() if isinstance(result, np.ndarray) and not result.ndim else result


def _overwrite(argument: Any, result: Any) -> None:
    """Matlab returns an argument that Python would change."""
    if isinstance(argument, dict):
        argument.update(result)
    else:
        argument[:] = np.reshape(result, argument.shape) if hasattr(argument, "shape") else result


@cache
def _with_calls_to(solution: Solution, old: str, new: str) -> Solution:
    """The solution, with a call of `new` wherever another function calls `old`."""

    def changed(name: str, content: bytes) -> bytes:
        if not name.endswith(".m"):
            return content
        file = SourceFile(name, content)
        callers = [function for function in file.functions if function.name != new]
        text = file.text
        for token in reversed([token for function in callers for token in function.body]):
            if (token.kind, token.text) == ("name", old):
                text = text[: token.start] + new + text[token.end :]
        return text.encode()

    own = solution.load.submission
    helpers = {name: changed(name, content) for name, content in own.helpers.items()}
    submission = Submission(own.name, changed(own.name, own.content), helpers)
    return Solution(msgspec.structs.replace(solution.load, submission=submission), solution.handles)


@cache
def solution_in(packed: bytes, handles: tuple[str, ...]) -> Solution:
    """The module is run afresh for each known mistake, and all of those runs share one Octave."""
    return Solution(msgspec.msgpack.decode(packed, type=wire.Load), handles)
