"""Seeing what an author's code asks of the disk while a key is compiled.

Python announces each file that is opened and each folder that is listed. It does not announce a
look at whether a file exists, nor what a library written in C opens, so those are found otherwise.
"""

import os
import re
import sys
import sysconfig
import threading
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, wraps
from importlib.util import source_from_cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from grader.model.package import PACKAGE_FOLDER
from grader.model.trail import Question, Trail

QUESTIONS: dict[str, Question] = {
    "open": "content",
    "sqlite3.connect": "content",
    "ctypes.dlopen": "stamp",
    "os.listdir": "listing",
    "os.scandir": "listing",
}
BEYOND_SIGHT = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "socket.connect"}
UNANNOUNCED = ("stat", "lstat", "access")
# These are not files, and are different each time that they are read.
DEVICES = ("/proc/", "/sys/", "/dev/")
SYSTEM_FOLDERS = ("/etc/", "/usr/share/", "/usr/lib/", "/lib/", "/System/", f"{sys.prefix}/share/")
CODE_SUFFIXES = (".py", ".ipynb")

_current = threading.local()
_one_watch_at_a_time = threading.RLock()


@contextmanager
def unwatched() -> Iterator[None]:
    """For the grader's own work, done in the middle of the author's."""
    watcher = vars(_current).pop("watcher", None)
    try:
        yield
    finally:
        if watcher:
            _current.watcher = watcher


class Watcher:
    """Adds to a trail what the code of `files` looks at. It takes `home` for its own folder."""

    def __init__(self, trail: Trail, files: Container[str], home: Path) -> None:
        self._trail, self._files, self._home = trail, files, home
        self._start = str(Path.cwd())
        self._written: set[str] = set()
        self.read: list[Path] = []
        """The author's own files that were read."""

    @contextmanager
    def watching(self) -> Iterator[None]:
        if hasattr(_current, "watcher"):
            yield
            return
        _install_hook()
        with _one_watch_at_a_time:
            usual = {name: getattr(os, name) for name in UNANNOUNCED}
            vars(os).update({name: _announcing(call) for name, call in usual.items()})
            _current.watcher = self
            try:
                yield
            finally:
                del _current.watcher
                vars(os).update(usual)

    def hear(self, event: str, arguments: tuple[Any, ...], caller: FrameType) -> None:
        """Take in one of Python's audit events, or a call of a function in UNANNOUNCED."""
        callers = list(self._callers(caller))
        # What a library reads on being imported, such as its settings, is none of the author's.
        if any(code.co_name == "<module>" and is_library(code.co_filename) for code in callers):
            return
        if event in BEYOND_SIGHT:
            # Libraries start programs of their own accord, to count the cores for one.
            is_asked_for = not any("-packages" in code.co_filename for code in callers)
            if is_asked_for or event == "socket.connect":
                self._trail.is_complete = False
            return
        question = QUESTIONS.get(event, "presence")
        is_import = bool(callers) and "importlib" in callers[0].co_filename
        given = "." if arguments[0] is None else arguments[0]
        if isinstance(given, int) or (is_import and question != "content"):
            return
        path = os.fsdecode(given)
        if event == "sqlite3.connect" and path.startswith("file:"):
            path = path.removeprefix("file:").partition("?")[0]
        with suppress(ValueError):
            path = source_from_cache(path) if path.endswith(".pyc") else path
        is_output = event == "open" and arguments[2] & (os.O_TRUNC | os.O_EXCL | os.O_WRONLY)
        if is_output:
            self._written.add(os.path.realpath(path))
        elif not (is_import and is_library(path)):
            self._note(question, path)

    def _callers(self, frame: FrameType | None) -> Iterator[CodeType]:
        """The code that stands between the author's and the event, innermost first."""
        while frame and frame.f_code.co_filename not in self._files:
            if frame.f_code.co_filename.startswith(str(PACKAGE_FOLDER / "key")):
                return
            yield frame.f_code
            frame = frame.f_back

    def _note(self, question: Question, path: str) -> None:
        real = os.path.realpath(path)
        if real.startswith(DEVICES) or real in self._written:
            return
        if str(Path.cwd()) != self._start:
            path = str(Path.cwd() / path)
        elif not Path(path).is_absolute():
            # It stays relative, to be looked for wherever the next command is run. And if such a
            # file turns up beside the reference, that is where the reference will work.
            self._trail.note("presence", self._home / path)
        if question != "content":
            self._trail.note(question, path)
        elif self._is_shared(Path(real)) or self._is_shared(Path(path)):
            self._trail.note("stamp", path)
        else:
            self._trail.note_own(path)
            self.read.append(Path.cwd() / path)

    def _is_shared(self, path: Path) -> bool:
        """Whether it is a file of a library or the system, which submissions may need too."""
        for folder in path.parents:
            if folder == self._home:
                return False
            if folder.name.endswith("-packages"):
                top = folder / path.relative_to(folder).parts[0]
                is_package = top.suffix or (top / "__init__.py").exists()
                return top.suffix == ".py" if top == path else bool(is_package)
        return str(path).startswith((sysconfig.get_path("stdlib"), *SYSTEM_FOLDERS))

    def note_named_files(self, codes: Iterable[CodeType], values: Iterable[object]) -> None:
        """Note each file that the code spells out or a variable names, as C may have opened it."""
        words = {word for code in codes for word in texts_in(code)}
        words.update(str(value) for value in values if isinstance(value, (str, Path)))
        names = sorted(word for word in words if len(word) < 260 and word.isprintable())
        # The tail of a name that was put together, as in f"{folder}/fold{number}.h5".
        endings = tuple(name for name in names if re.search(r"\.[A-Za-z]\w*$", name))
        names += [name.lstrip("/") for name in names if name.startswith("/")]
        # A path is often joined from several words, each of which leads one folder further.
        folders = [self._home, self._home.parent]
        for _ in range(3):
            inner = (folder / name for folder in folders for name in _folder_parts(names))
            folders = list(dict.fromkeys([*folders, *filter(os.path.isdir, inner)]))[:50]
        for folder in folders:
            paths = [folder / name for name in names]
            with suppress(OSError):
                paths += sorted(path for path in folder.iterdir() if path.name.endswith(endings))
            for path in filter(os.path.isfile, paths):
                if path.suffix not in CODE_SUFFIXES:
                    self._note("content", str(path))


def _folder_parts(names: list[str]) -> list[str]:
    """Each word, and what stands before its last slash. `.` and `..` alone would lead anywhere."""
    parts = [part for name in names for part in (name, name.rpartition("/")[0])]
    return [part for part in dict.fromkeys(parts) if part.strip("./ ")]


def texts_in(code: CodeType) -> Iterator[str]:
    """The strings that are written in the code, and in the functions that it defines."""
    pending: list[object] = list(code.co_consts)
    for constant in pending:
        if isinstance(constant, str):
            yield constant
        elif isinstance(constant, CodeType):
            pending += constant.co_consts
        elif isinstance(constant, tuple):
            pending += constant


@cache
def is_library(path: str) -> bool:
    """Whether the file was installed with Python or a package, or is the grader's own."""
    homes = [Path(sys.prefix, "lib"), Path(sys.base_prefix, "lib"), PACKAGE_FOLDER]
    is_installed = any(Path(path).is_relative_to(home) for home in homes)
    return is_installed or any(part.endswith("-packages") for part in Path(path).parts)


def _tell(event: str, arguments: tuple[Any, ...]) -> None:
    watcher = getattr(_current, "watcher", None)
    if watcher:
        # Taking a note uses the disk too.
        _current.watcher = None
        try:
            with suppress(OSError, TypeError, ValueError):  # The call itself will raise that.
                watcher.hear(event, arguments, sys._getframe(2))
        finally:
            _current.watcher = watcher


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in QUESTIONS or event in BEYOND_SIGHT:
            _tell(event, arguments)

    sys.addaudithook(hook)


@cache
def _announcing(call: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(call)
    def announced(path: Any, *args: Any, **options: Any) -> Any:
        _tell("presence", (path,))
        return call(path, *args, **options)

    # `shutil` looks a function up in these to learn what it can do.
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if call in able:
            able.add(announced)
    return announced
