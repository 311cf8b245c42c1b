"""Running a reference's files: afresh each time, and apart from this process's own modules."""

import builtins
import os
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property
from hashlib import sha256
from importlib.machinery import PathFinder
from pathlib import Path, PurePosixPath
from types import CodeType, ModuleType
from typing import Any

import msgspec

from grader.key.watching import Watcher, is_library, texts_in
from grader.model.chance import seed_torch, seeded, state_of_chance
from grader.model.files import MIB, cache_folder, read_limited, write_whole
from grader.model.key import MAIN, ReferenceFiles
from grader.model.trail import Trail
from grader.source.importer import Address, Importer, relative_to, split_name

MAX_SOURCE_BYTES, MAX_DATA_BYTES = 2 * MIB, 64 * MIB

_one_working_folder_at_a_time = threading.RLock()
# Modules of authors' own that Python imported for a reference, as with `import_module`.
_imported_for_references: set[str] = set()


def decode(content: bytes) -> str:
    """A source file's text. Bytes that are not UTF-8 are replaced."""
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


class Finder:
    """Finds a reference's own modules and data files.

    With a `trail` it searches the disk, and adds all that is looked at to the trail, so that a
    change outdates the key. Without it, only `files` is used.
    """

    def __init__(self, files: ReferenceFiles, trail: Trail | None = None) -> None:
        self.files, self._trail = files, trail
        self._beside = Path(files.folder, files.modules[MAIN]).parent
        self._watcher = Watcher(trail, files.code, self._beside) if trail else None
        while trail and _imported_for_references:
            sys.modules.pop(_imported_for_references.pop(), None)
        self._compiled: dict[str, CodeType] = {}
        self._beneath: dict[str, list[str]] = {}
        self._elsewhere: set[str] = {*sys.stdlib_module_names, "grader", "numpy"}

    def has(self, name: str) -> bool:
        if self._trail and name not in self.files.modules:
            self._search(name, self._trail)
        return name in self.files.modules

    def _search(self, name: str, trail: Trail) -> None:
        if name in self._elsewhere:
            return
        self._elsewhere.add(name)
        package, _, last = name.rpartition(".")
        folders = self._beneath.get(package, []) if package else [str(self._beside)]
        PathFinder.invalidate_caches()
        spec = PathFinder.find_spec(last, folders)
        is_further_off = not package and not (spec and spec.origin)
        # A module that is added to any of these would be found next time.
        for folder in [*folders, *(sys.path if is_further_off else ())]:
            if folder in folders or not is_library(folder):
                trail.note("presence", Path(folder, f"{last}.py"))
                trail.note("presence", Path(folder, last, "__init__.py"))
        if is_further_off:
            # An installed package wins over a mere folder of its name.
            found = PathFinder.find_spec(last)
            if found and found.origin and is_library(found.origin):
                trail.note("stamp", found.origin)  # Another release may give other results.
            if found and found.origin:
                if is_library(found.origin):
                    return
                spec = found
        if spec is None or not (spec.origin or ".py").endswith(".py"):
            return
        self._beneath[name] = list(spec.submodule_search_locations or ())
        self.files.modules[name] = ""
        if spec.origin:
            inside = [*name.split("."), "__init__"] if self._beneath[name] else name.split(".")
            file = str(PurePosixPath(self.files.modules[MAIN]).parent.joinpath(*inside)) + ".py"
            content = read_limited(Path(spec.origin), MAX_SOURCE_BYTES, "a module of the reference")
            trail.note_own(spec.origin, content)
            self.files.modules[name], self.files.code[file] = file, decode(content)

    def compiled(self, file: str) -> CodeType:
        if file not in self._compiled:
            source = self.files.code[file]
            self._compiled[file] = compile(source, file, "exec", dont_inherit=True, optimize=0)
        return self._compiled[file]

    @cached_property
    def folder(self) -> Path:
        """Where its data files stand, which on another machine is a copy in the cache."""
        folder, data = Path(self.files.folder), self.files.data
        with suppress(OSError):
            if all((folder / name).read_bytes() == content for name, content in data.items()):
                return folder
        folder = cache_folder() / sha256(msgspec.msgpack.encode(self.files)).hexdigest()[:32]
        for name, content in {self.files.modules[MAIN]: b"", **data}.items():
            write_whole(folder / name, content)
        return folder

    @cached_property
    def _home(self) -> Path | None:
        """Where the reference's relative paths start, if its code names any."""
        main = self.files.modules[MAIN]
        for folder in dict.fromkeys([(self.folder / main).parent, self.folder]):
            if _names_a_file(self.compiled(main), folder):
                return folder
        return None

    def at_home(self, *, always: bool = False) -> AbstractContextManager[None]:
        """Work in the reference's folder. `always` is for paths that come from outside its code."""
        home = self._home or (self.folder if always and self.folder.is_dir() else None)
        return _working_in(home) if home else nullcontext()

    def watching(self) -> AbstractContextManager[None]:
        """Add what the author's code looks at to the trail, if there is one."""
        return self._watcher.watching() if self._watcher else nullcontext()

    def finish(self, scenarios: str, values: Iterable[object]) -> None:
        """Complete the trail, and take in the files of its folder that the reference has read.

        `values` are those of its variables.
        """
        assert self._watcher
        codes = [*map(self.compiled, self.files.code), compile(scenarios, "", "exec")]
        opened = set(self._watcher.read)
        self._watcher.note_named_files(codes, values)
        folder = Path(self.files.folder)
        for spelled in dict.fromkeys(self._watcher.read):
            path = Path(os.path.normpath(spelled))
            if not (path.is_relative_to(folder) and path.is_file()):
                continue
            name = path.relative_to(folder).as_posix()
            is_wanted = spelled in opened or path.stat().st_size <= MAX_DATA_BYTES
            if is_wanted and name not in self.files.code:
                content = read_limited(path, MAX_DATA_BYTES, "a file that the reference reads")
                self.files.data[name] = content


class Modules(Importer):
    """One run of the reference, and of each module of its own that it imports."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self.loaded: dict[str, ModuleType] = {}
        # Standard output may be carrying JSON, so the reference prints nothing.
        quiet = {"print": lambda *args, **options: None, "__import__": self}
        self._builtins = vars(builtins) | quiet
        seed = finder.files.seed
        with finder.at_home(), nullcontext() if seed is None else seeded(seed), _importing_afresh():
            before = state_of_chance()
            self.globals = vars(self.load((MAIN,)))
            self.has_drawn = state_of_chance() != before

    def find(self, name: str, members: Sequence[str], importer: dict[str, Any]) -> Address | None:
        level, parts = split_name(name)
        if level:
            _, package = split_name(importer.get("__package__") or "")
            return relative_to(package, name)
        return parts if parts and self._finder.has(parts[0]) else None

    def load(self, address: Address) -> ModuleType:
        """Run the module's packages and then the module, each once. The folder itself is `()`."""
        name = ".".join(address)
        if name in self.loaded:
            return self.loaded[name]
        parent = self.load(address[:-1]) if len(address) > 1 else None
        if name in self.loaded:  # Its package has imported it.
            return self.loaded[name]
        if name and not self._finder.has(name):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        module = self._run(name)
        if parent:
            setattr(parent, address[-1], module)
        return module

    def _run(self, name: str) -> ModuleType:
        file = self._finder.files.modules.get(name, "")
        # Dataclasses look their module up by its name, and this is one that they will find.
        module = self.loaded[name] = ModuleType("builtins")
        is_package = not file or file.endswith("__init__.py")
        vars(module).update(
            __builtins__=self._builtins,
            __file__=str(self._finder.folder / file),
            __package__=name if is_package else name.rpartition(".")[0],
        )
        try:
            if file:
                exec(self._finder.compiled(file), vars(module))
        except BaseException:
            del self.loaded[name]  # A second import must not get it half made.
            raise
        return module

    def load_members(self, address: Address, members: Sequence[str]) -> None:
        package = self.load(address)
        if "*" in members:
            members = getattr(package, "__all__", ())
        for member in members:
            inner = (*address, member)
            if not hasattr(package, member) and self._finder.has(".".join(inner)):
                setattr(package, member, self.load(inner))

    def load_library(self, name: str, members: Sequence[str]) -> ModuleType:
        had_torch, seed = "torch" in sys.modules, self._finder.files.seed
        library = super().load_library(name, members)
        if not had_torch and seed is not None:
            seed_torch(seed)
        return library


def _names_a_file(code: CodeType, folder: Path) -> bool:
    """Only then is the working folder changed, since that is shared with all other threads."""
    # Unlike Path.exists, this is not upset by a docstring that is too long for a name.
    words = {word for word in texts_in(code) if word.strip("./ ")}
    return any(os.path.lexists(folder / word) for word in words)


@contextmanager
def _importing_afresh() -> Iterator[None]:
    """Have the next compilation read again each module of the author's that Python imports."""
    before = set(sys.modules)
    try:
        yield
    finally:
        for name in sys.modules.keys() - before:
            file = str(getattr(sys.modules[name], "__file__", ""))
            if file.endswith(".py") and not is_library(file):
                _imported_for_references.add(name)


@contextmanager
def _working_in(folder: Path) -> Iterator[None]:
    with _one_working_folder_at_a_time:
        before = Path.cwd()
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(before)
