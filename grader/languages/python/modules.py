"""A submission's files as modules, of which only as much is run as is asked for."""

import builtins
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any

from grader.languages.python import standins
from grader.languages.python.layout import ModuleMap
from grader.languages.python.run import Run
from grader.model.errors import GradeError
from grader.model.submission import Submission
from grader.source.cells import Cell, read_cells
from grader.source.importer import Address, Importer, address_of
from grader.source.plan import Plan, Planner, Role
from grader.source.program import Program
from grader.source.script import Script
from grader.source.statements import Statement

Announce = Callable[[str, bool], None]
"""Told the place of each statement before it runs, and whether it may take long."""
MAIN_NAME = "submission"
ModuleRun = Run["StudentModule"]


class StudentModule:
    """One file: its statements, and the runs that were made of them."""

    def __init__(self, project: "Project", file: str, cells: list[Cell]) -> None:
        self.project, self.file = project, file
        is_main = file == project.main_file
        self.name = MAIN_NAME if is_main else ".".join((MAIN_NAME, *address_of(file)))
        self.program = Program(cells, lambda name: project.cells_run_as(name, file))
        self.runs: list[ModuleRun] = []
        self.assigned: dict[str, Any] = {}
        """What other files have set in it, as by `config.RATE = 0.5`."""
        self.done_once: dict[Statement, dict[str, Any]] = {}
        """The statements that have changed another file, each with the values that it bound."""
        self._run_for: dict[str, ModuleRun] = {}
        self.module = sys.modules[self.name] = _LazyModule(self)
        standins.restore_numpy_aliases(self.program)

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.script)

    @cached_property
    def script(self) -> Script:
        project, is_main = self.project, self.file == self.project.main_file
        live = project.submission.live_names if is_main else None
        return Script(
            self.program,
            project.functions,
            imported=not (is_main or self.file in project.parts),
            live_names=live,
            live_cell=None if live is None else project.cells(self.file)[-1].label,
            file=self.file,
            locate=project.program_at,
        )

    def new_globals(self) -> dict[str, Any]:
        importing = {"__import__": _StudentImporter(self), "display": standins.display}
        own = {"__name__": self.name, "__file__": self.file, "__doc__": None}
        return {**own, "__builtins__": vars(builtins) | importing, **self.assigned}

    def load(self, names: Sequence[str], role: Role) -> ModuleRun:
        """A run in which the names have their values, if they can be given any."""
        plan = self.planner.plan(names, role)
        run = self._run_that_suits(plan)
        for name in names:
            self._run_for[name] = run
        run.follow(plan)
        run.globals.update(self.assigned)
        return run

    def _run_that_suits(self, plan: Plan) -> ModuleRun:
        for run in self.runs:
            if run.suits(plan):
                return run
        self.runs.append(Run(self))
        return self.runs[-1]

    def run_for(self, name: str) -> ModuleRun:
        """The run from which other files get the name."""
        # The name is not there yet if files import each other, and its run is still under way.
        if (run := self._run_for.get(name)) and name in run.globals:
            return run
        binders = self.script.meant(name)
        is_code = not binders or any(statement.binds_code(name) for statement in binders)
        return self.load([name], Role.CODE if is_code else Role.CONSTANT)

    def offers(self, name: str) -> bool:
        """Whether asking for the name could be of any use."""
        program = self.program
        return name in program.binders or bool(program.stars) or self.sets_indirectly(name)

    def sets_indirectly(self, name: str) -> bool:
        """Whether a function or an `exec` may bind the name."""
        return name in self.program.setters or self.script.effects.may_set(name)

    @property
    def ran(self) -> set[Statement]:
        return {statement for run in self.runs for statement in run.ran}


class _StudentImporter(Importer):
    """The `__import__` of one file, which finds a module however the hand-in was packed."""

    def __init__(self, source: StudentModule) -> None:
        self._project, self._file = source.project, source.file

    def __call__(
        self,
        name: str,
        globals: dict[str, Any] | None = None,
        locals: dict[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        # A library's C code imports through its caller's builtins too, and passes an empty list.
        if fromlist == []:
            return builtins.__import__(name, globals, locals, fromlist, level)
        return super().__call__(name, globals, locals, fromlist, level)

    def find(self, name: str, members: Sequence[str], importer: dict[str, Any]) -> Address | None:
        layout = self._project.layout
        address = layout.find(name, self._file)
        if address is None and members:
            return layout.find_lost_package(name, members[0], self._file)
        return address

    def load(self, address: Address) -> ModuleType:
        """Only what changes other files runs now. The rest waits until a name is asked for."""
        source = self._project.module_at(address)
        if not source.runs and source.script.effects.changes_other_files:
            source.load([], Role.CONSTANT)
        return source.module

    def package_of(self, address: Address, depth: int) -> ModuleType:
        return self._project.module_at(address[: len(address) - depth]).module

    def load_library(self, name: str, members: Sequence[str]) -> ModuleType:
        if name == MAIN_NAME:  # That is only our own name for the main file.
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        self._project.notebook_modules.expect(name)
        return super().load_library(name, members)


class _LazyModule(ModuleType):
    """What `import` gives for a student's file. Nothing runs until a name is asked for."""

    __slots__ = ("__source__",)
    __source__: StudentModule

    def __init__(self, source: StudentModule) -> None:
        super().__init__(source.name)
        self.__source__, self.__file__, self.__path__ = source, source.file, []

    def __getattr__(self, name: str) -> Any:
        source = self.__source__
        project = source.project
        if name == "__all__":
            wanted = sorted(n for n in project.in_demand if not n.startswith("_"))
            return [n for n in wanted if source.offers(n) and n in source.run_for(n).globals]
        if name in source.assigned:
            return source.assigned[name]
        if not name.startswith("__"):
            if source.offers(name) and name in (found := source.run_for(name).globals):
                return found[name]
            package = address_of(source.file) if source.file != "/__init__.py" else ()
            if (*package, name) in project.layout:
                return project.module_at((*package, name)).module
        message = f"{source.file.removeprefix('/')} has no {name!r}"
        raise AttributeError(message, name=name, obj=self)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__"):
            super().__setattr__(name, value)
            return
        self.__source__.assigned[name] = value
        for run in self.__source__.runs:
            run.globals[name] = value


class Project:
    """A submission's files. It is also the import hook by which `importlib` finds them."""

    def __init__(self, submission: Submission, announce: Announce) -> None:
        self.submission, self.announce = submission, announce
        self.main_file = submission.main_file
        self.functions: Collection[str] = ()
        """The graded functions and classes. They must be set before a module is asked for."""
        self.fatal: Collection[str] = ()
        """The places of the statements that have ended earlier workers."""
        self.sources: dict[str, str] = {}
        """The text behind each label, which is the file name of the code compiled from it."""
        self.in_demand: set[str] = set()
        """The names that the star import under way is wanted for."""
        self.parts = list(submission.parts)
        self.notebook_modules = standins.NotebookModules()
        self._modules: dict[str, StudentModule] = {}
        self._cells: dict[str, list[Cell]] = {}
        self._read(self.main_file, submission.content)
        self.layout = ModuleMap(self.files)
        sys.meta_path[:0] = [self.notebook_modules, self]

    def _read(self, file: str, content: bytes) -> None:
        cells = read_cells(file, content)
        self.sources.update((cell.label, cell.text) for cell in cells)
        self._cells[file] = [cell for cell in cells if not cell.file]
        written: dict[str, list[Cell]] = {}
        for cell in (cell for cell in cells if cell.file):
            path = "/".join((*file.split("/")[:-1], str(cell.file).lstrip("/")))
            written[path] = [*written.get(path, []), cell] if cell.appends else [cell]
        # A kernel's files were read from its disk, which is newer than any cell.
        if self.submission.live_names is None:
            self._cells |= written
            self.parts += written

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys([*self._cells, *self.submission.helpers]))

    @property
    def main(self) -> StudentModule:
        return self.module(self.main_file)

    @property
    def modules(self) -> list[StudentModule]:
        """Those that have been read so far."""
        return list(self._modules.values())

    def cells(self, file: str) -> list[Cell]:
        if file not in self._cells and file in self.submission.helpers:
            self._read(file, self.submission.helpers[file])
        return self._cells.get(file, [])

    def cells_run_as(self, name: str, runner: str) -> list[Cell]:
        """The code that `%run name` stands for."""
        names = [name.rpartition("/")[2] + ending for ending in ("", ".py", ".ipynb")]
        alike = [f for f in self.files if f.rpartition("/")[2] in names and f != runner]
        beside = "/".join((*runner.split("/")[:-1], name))
        try:
            return self.cells(min(alike, key=lambda f: (f != beside, not f.endswith(name))))
        except (ValueError, GradeError):
            return []

    def module(self, file: str) -> StudentModule:
        if file not in self._modules:
            self._modules[file] = StudentModule(self, file, self.cells(file))
        return self._modules[file]

    def module_at(self, address: Address) -> StudentModule:
        """A folder without an `__init__.py` gets an empty one."""
        return self.module(self.layout.files.get(address) or f"{'/'.join(address)}/__init__.py")

    def locate(self, path: str, importer: StudentModule) -> tuple[StudentModule, str] | None:
        """The student's module that an imported path leads into, and the rest of the path."""
        dots = path[: len(path) - len(path.lstrip("."))]
        parts = path.lstrip(".").split(".")
        for length in range(len(parts), 0, -1):
            address = self.layout.find(dots + ".".join(parts[:length]), importer.file)
            if address is not None:
                return self.module_at(address), ".".join(parts[length:])
        return None

    def program_at(self, path: str, importer: str) -> tuple[str, Program, str] | None:
        """As `locate`, by the files' names. A file that cannot be read is not found."""
        try:
            found = self.locate(path, self.module(importer))
        except GradeError:
            return None
        return (found[0].file, found[0].program, found[1]) if found else None

    def owns(self, value: object) -> bool:
        return str(getattr(value, "__module__", "")).partition(".")[0] == MAIN_NAME

    def runs(self) -> Iterable[ModuleRun]:
        return [run for module in self.modules for run in module.runs]

    def importer(self) -> StudentModule | None:
        """The file whose import is under way, unless it is some library's."""
        frame: FrameType | None = sys._getframe(2)
        passed = ("importlib", "_frozen", __name__, Importer.__module__)
        while frame and str(frame.f_globals.get("__name__")).startswith(passed):
            frame = frame.f_back
        if frame is None or frame.f_code.co_filename not in self.sources:
            return None
        return self._modules.get(frame.f_globals.get("__file__", ""), self.main)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        has_helpers = any(file != self.main_file for file in self.layout.files.values())
        if has_helpers and (asker := self.importer()):
            address = self.layout.find(name, asker.file)
            if address is not None:
                return ModuleSpec(name, self, loader_state=address)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self.module_at(spec.loader_state).module

    def exec_module(self, module: ModuleType) -> None:
        """Nothing runs until a name is asked for."""
