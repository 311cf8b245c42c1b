"""Getting values from a student's scripts, by running only the statements that they depend on."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count, pairwise
from typing import NamedTuple

from grader.languages.octave.explain import explain
from grader.languages.octave.interpreter import Interpreter, OctaveError
from grader.languages.octave.program import Program
from grader.languages.octave.source import Piece, clauses
from grader.model.errors import GradeError
from grader.model.values.tree import Value
from grader.sandbox.wire import Fault

MAX_STATEMENTS = 400
MAX_NUMBERS = 1_000_000
# Octave passes values, so these are the language's only ways to set a variable without naming it.
EVALUATORS = {"eval", "evalc", "evalin", "assignin", "run", "source"}
# What these give is shared by every variable that is assigned it.
HANDLE_MAKERS = {"containers", "inputParser", "javaObject", "fopen"}
DRAWS = re.compile(r"rng|(sp)?rand\w*|\w+rnd")
WRITES_FILES = re.compile(r"save|fopen|fclose|mkdir|\w*(write|file)|write\w+")
READS_FILES = re.compile(r"load|fopen|importdata|\w*read\w*")
# State that no variable holds goes by names that no variable can have.
RANDOM_STATE, FILES, HANDLES = "the random generators", "the files", "the handle objects"
# Each statement is a function of its own, which is handed the variables and hands them back.
_TAKE = "try, {0} = workspace__.{0}; end; "
_HAND_BACK = """for name__ = builtin('who')'
  if ~strcmp(name__{1}, 'workspace__'), workspace__.(name__{1}) = eval(name__{1}); end
end
end"""

Announce = Callable[[str, bool], Fault | None]
"""Announces a place and whether it may be slow. Gives a Fault if it ended an earlier worker."""


class ScriptRun(NamedTuple):
    """What must be run of one script to set some names. Each statement has a function's name."""

    names: list[str]
    statements: list[tuple[str, Piece]]


class Effect(NamedTuple):
    """The variables and the state that a statement may use and change, through its calls too."""

    reads: set[str]
    changes: set[str]
    changes_anything: bool


class Scripts:
    """Works out the values that scripts set. `plan` picks the statements, and `make` runs them.

    `skipped` has a note for each statement that failed.
    """

    def __init__(self, program: Program, octave: Interpreter, announce: Announce) -> None:
        self._program, self._octave, self._announce = program, octave, announce
        self._numbers = count()
        self._faults: dict[str, Fault] = {}
        self._sets = {
            stem: {name for piece in script if not _is_blank(piece) for name in piece.assigned}
            for stem, script in program.scripts.items()
        }
        self.skipped: list[str] = []

    def setters(self, name: str, others: list[str]) -> list[Piece]:
        """The statements that set it, in the script that sets the most of `others` too."""
        script = self._program.scripts.get(self._home_of(name, others), [])
        return [piece for piece in script if name in piece.assigned]

    def _home_of(self, name: str, others: list[str]) -> str:
        def merit(stem: str) -> tuple[bool, int]:
            return name in self._sets[stem], len(self._sets[stem].intersection(others))

        scripts = self._program.scripts.items()
        stems = [stem for stem, script in scripts if any(name in p.assigned for p in script)]
        return max(stems, key=merit, default="")

    def plan(self, names: list[str]) -> list[ScriptRun]:
        """For those names that a script sets. The names of one script share a run of it."""
        homes = {name: self._home_of(name, names) for name in names}
        return [
            self._plan(stem, [name for name in names if homes[name] == stem])
            for stem in dict.fromkeys(filter(None, homes.values()))
        ]

    def plan_globals(self) -> list[ScriptRun]:
        """For the global variables that both a function and a script declare."""
        declared = _globals(self._program.functions.values())
        shared = {stem: declared & _globals(s) for stem, s in self._program.scripts.items()}
        return [self._plan(stem, sorted(names)) for stem, names in shared.items() if names]

    def _plan(self, stem: str, names: list[str]) -> ScriptRun:
        script = list(self._with_called_scripts(stem, {stem}))
        needed = _needed(script, self._effects(script), set(names))
        shared = _globals(script)
        return ScriptRun(names, [(self._write(piece, shared), piece) for piece in needed])

    def _effects(self, script: list[Piece]) -> dict[Piece, Effect]:
        effects, handles = {}, set(HANDLE_MAKERS)
        is_seeded = False
        for piece in script:
            functions = self._program.reached_from(piece).values()
            words = piece.names.union(*(function.names for function in functions))
            evaluates = not words.isdisjoint(EVALUATORS)
            reads, changes = set(piece.mentions if evaluates else piece.names), set(piece.assigned)
            for function in functions:
                reads |= function.globals
                changes |= function.globals & function.assigned
                if any(token.keyword == "persistent" for token in function.tokens):
                    reads.add(f"the memory of {function.name}")
                    changes.add(f"the memory of {function.name}")
            if not handles.isdisjoint(words):
                handles |= piece.assigned
                reads.add(HANDLES)
                changes.add(HANDLES)
            if any(map(DRAWS.fullmatch, words)):
                # Without a seed, any numbers are as good as those that the script drew.
                is_seeded |= "rng" in words or any(map(_seeds, (piece, *functions)))
                reads.add(RANDOM_STATE)
                if is_seeded:
                    changes.add(RANDOM_STATE)
            if any(map(WRITES_FILES.fullmatch, words)):
                changes.add(FILES)
            if any(map(READS_FILES.fullmatch, words)):
                reads.add(FILES)
            loads = any(clause[0].text == "load" for clause in clauses(piece.tokens))
            effects[piece] = Effect(reads, changes, evaluates or loads)
        return effects

    def _with_called_scripts(self, stem: str, seen: set[str]) -> Iterator[Piece]:
        for piece in self._program.scripts[stem]:
            name = _script_run_by(piece)
            if name in self._program.scripts and name not in seen:
                seen.add(name)
                yield from self._with_called_scripts(name, seen)
            else:
                yield piece

    def _write(self, piece: Piece, shared: set[str]) -> str:
        if (number := next(self._numbers)) == MAX_STATEMENTS:
            raise GradeError(
                f"The graded values in {piece.file.name} depend on more than {MAX_STATEMENTS:,} "
                "statements, which is the limit."
            )
        name = f"statement__{number}"
        commands = {first.text for first, rest in pairwise(piece.tokens) if rest.kind == "words"}
        before = f"function workspace__ = {name}(workspace__), "
        names = piece.names
        if not names.isdisjoint(EVALUATORS):
            assigned = set[str]().union(*self._sets.values())
            names = names | (piece.mentions & assigned)
        before += "".join(f"global {each}; " for each in sorted(names & shared))
        before += "".join(map(_TAKE.format, sorted(names - shared - commands - {"end"})))
        self._program.write_piece(name, piece, before, _HAND_BACK)
        return name

    def make(
        self, gateway: str, runs: list[ScriptRun], *, keep: bool = False
    ) -> dict[str, Value | Fault]:
        """The value of each name. With `keep` they are functions, which stay inside Octave."""
        found: dict[str, Value | Fault] = {}
        for run in runs:
            self._faults.clear()
            self._octave.ask("reset")
            for function, piece in run.statements:
                self._execute(gateway, function, piece)
            for name in run.names:
                found[name] = self._value(name)
                if keep:
                    self._octave.ask("keep", name)
        return found

    def _execute(self, gateway: str, function: str, piece: Piece) -> None:
        spoiled = sorted((piece.names - _replaced(piece)) & self._faults.keys())
        fault = self._faults[spoiled[0]] if spoiled else self._announce(piece.place, True)
        if not fault and isinstance(
            reply := self._octave.ask("run", gateway, function), OctaveError
        ):
            fault = explain(reply, self._program)
        # One answer that fails leaves the others in its struct as they are.
        changed = piece.assigned - _given_a_field(piece)
        for name in changed:
            self._faults.pop(name, None)
        if fault:
            self._faults |= dict.fromkeys(changed, fault)
            self.skipped.append(f"Skipped {fault.message}".replace("\n", " "))

    def _value(self, name: str) -> Value | Fault:
        if fault := self._faults.get(name):
            return Fault(f"{name} has no value.\n{fault.message}"[:8000], fault.package)
        reply = self._octave.ask("get", name, MAX_NUMBERS)
        if isinstance(reply, OctaveError):
            return explain(reply, self._program)
        return next(reply.values("bool"), Fault(f"{name} is not set when the script ends."))


def _globals(pieces: Iterable[Piece]) -> set[str]:
    return {name for piece in pieces for name in piece.globals}


def _needed(script: list[Piece], effects: dict[Piece, Effect], names: set[str]) -> list[Piece]:
    """Going backwards, each statement that may change something which a later needed one reads."""
    needed: list[Piece] = []
    for piece in reversed(script):
        effect = effects[piece]
        if effect.changes_anything or not names.isdisjoint(effect.changes):
            needed.append(piece)
            names |= effect.reads
            names -= _replaced(piece)
    return needed[::-1]


def _seeds(piece: Piece) -> bool:
    return not piece.mentions.isdisjoint(("seed", "state", "twister"))


def _script_run_by(piece: Piece) -> str:
    """The name of a file without its ending, if the statement is `base` or `run('base.m')`."""
    first, *rest = piece.tokens
    texts = [token.text for token in rest if token.text not in "()"]
    if first.text in ("run", "source") and len(texts) == 1:
        return texts[0].strip("'\" ").removesuffix(".m").rpartition("/")[2]
    return "" if rest else first.text


def _replaced(piece: Piece) -> set[str]:
    """The variable of `x = ...`, if its earlier value plays no part."""
    first, *rest = piece.tokens
    is_plain = rest and rest[0].text == "=" and all(token.text != first.text for token in rest)
    return {first.text} if is_plain else set()


def _given_a_field(piece: Piece) -> set[str]:
    return {piece.tokens[0].text} if [token.text for token in piece.tokens[1:2]] == ["."] else set()


def _is_blank(piece: Piece) -> bool:
    """Whether it is still the starter's `ALPHA = []`."""
    return [token.text for token in piece.tokens[-3:]] == ["=", "[", "]"]
