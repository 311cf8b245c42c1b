"""What each top-level statement may change, worked out from the text alone.

The file is followed from the top over a model of its objects, through aliases, containers, closures
and the student's own functions. Where the model does not know what happens, it assumes a change.
So a gap in its knowledge makes more statements run, and never fewer.
"""

from collections import defaultdict

from grader.source.effects.harmless import CAUGHT_WARNINGS
from grader.source.effects.heap import Kind
from grader.source.effects.walker import Locate, Walker
from grader.source.names import ANY_NAME, head
from grader.source.program import Program
from grader.source.statements import Statement

# State that no variable holds goes by names that no variable can have.
RANDOM_STATE = "the random generators"
FILES = "the working folder"
OTHER_FILES = "the student's other files"
INTERPRETER = "the settings of sys"


def settings_of(path: str) -> str:
    """The name for the state of the library that a dotted path leads into."""
    package = head(path)
    return INTERPRETER if package in ("os", "builtins") else f"the settings of {package}"


class Effects:
    """For each name, the statements that may change its value without plainly binding it.

    It also fills in each statement's `may_change`.
    """

    def __init__(self, program: Program, file: str, locate: Locate) -> None:
        self.reading_files: set[Statement] = set()
        self.drawing: set[Statement] = set()
        """Those that surely use a global random generator."""
        self.calling_unknown: set[Statement] = set()
        self.only_changing_others: set[Statement] = set()
        """Those that change something in another file, and nothing that this one has made."""
        self.first_seed: Statement | None = None
        self._changers: dict[str, list[tuple[Statement, Statement | None]]] = defaultdict(list)
        """With each, the statement that gave the name the object in question, if it is known."""
        catches = any(s.names.reads_when_called & CAUGHT_WARNINGS for s in program.statements)
        walker = Walker(program, file, locate, catches_warnings=catches)
        for statement in program.statements:
            self._note(statement, walker)
            program.count_links(len(statement.may_change))

    def _note(self, statement: Statement, walker: Walker) -> None:
        trace = walker.follow(statement)
        names = trace.names | set(map(settings_of, trace.libraries))
        if walker.namespace in trace.changed:
            names.add(ANY_NAME)
        if any(t.kind is Kind.SCOPE and t.file != trace.file for t in trace.changed):
            names.add(OTHER_FILES)
            if not (trace.changes_own_file or statement.is_definition):
                self.only_changing_others.add(statement)
        if trace.writes_files:
            names.add(FILES)
        if trace.seeds and not self.first_seed:
            self.first_seed = statement
        if trace.draws or trace.seeds or (trace.calls_unknown and self.first_seed):
            names.add(RANDOM_STATE)
        if trace.reads_files:
            self.reading_files.add(statement)
        if trace.draws:
            self.drawing.add(statement)
        if trace.calls_unknown:
            self.calling_unknown.add(statement)
        changes: set[tuple[str, Statement | None]] = {(name, None) for name in names}
        for thing in trace.changed:
            changes.update(entry for entry in thing.names if entry[1] is not statement)
        for name, binder in changes:
            self._changers[name].append((statement, binder))
            statement.may_change.add(name)

    def changers(self, name: str, ignored: set[Statement]) -> set[Statement]:
        """Those that may change the name, other than its objects from the `ignored` bindings."""
        entries = [*self._changers.get(name, []), *self._changers.get(ANY_NAME, [])]
        if not name.isidentifier():
            entries = self._changers.get(name, [])
        return {statement for statement, binder in entries if binder not in ignored}

    @property
    def changes_other_files(self) -> bool:
        """Whether importing the file may change something in another."""
        return any(not statement.guarded for statement, _ in self._changers.get(OTHER_FILES, []))

    def may_set(self, name: str) -> bool:
        """Whether any statement may bind or change the name."""
        return name in self._changers or ANY_NAME in self._changers
