"""What students must write: what a template, a list, the markers, the tests or the examples name.

Before the solution runs, `mark_work` notes what may be students' work, so that its calls are
recorded. Afterwards `drop_helpers` takes out what turned out to serve only the author.
"""

import ast
import re
from collections.abc import Collection

from grader.authoring.drafting.blocks import PAIRED, SOLUTION
from grader.authoring.drafting.solution import (
    DEFINITIONS,
    IMPORTS,
    TEST_NAME,
    Solution,
    SolutionFile,
    SourceStatement,
)
from grader.authoring.drafting.template import Template
from grader.model.errors import GradeError

SHOWS = re.compile(r"\b(print|display)\(|\b(plt|pyplot|sns|ax\w*|fig)\.|\.save|^\s*assert ", re.M)
TOOLBOX = re.compile(r"help|util|tool|plot|common")
READS_A_FILE = re.compile(r"\b(open|load|loadtxt|loadmat|genfromtxt|read_\w+)\(")


def mark_work(solution: Solution, template: Template | None, only: Collection[str]) -> None:
    """Set `is_solution` on each statement that students may have to write."""
    solution.is_stated = bool(template or only)
    for file in solution.files:
        if template:
            _mark_differences(file, template)
        elif not (solution.is_marked or TEST_NAME.search(file.path.stem)):
            _mark_definitions(file, only)
    if template:
        solution.handout_words = template.words()
        # A function that the handout has no place for is the author's own.
        solution.helpers = set(solution.written) - template.names
        if not any(statement.is_solution for statement in solution.statements):
            raise GradeError("The template leaves nothing to do: its code is the solution's.")
    if only:
        _keep_only(solution, only)
    for file in solution.files:
        file.add_doctests()
        file.trace_secrets()


def _mark_differences(file: SolutionFile, template: Template) -> None:
    for statement in file.statements:
        node = statement.node
        if statement.test or statement.defines_a_test or isinstance(node, IMPORTS):
            continue
        if template.gives(node):
            _refuse_answer_left_in(statement, template)
            statement.is_solution = statement.is_removed = False
        elif statement.defines:
            is_work = statement.defines in template.names or not _serves_examples(statement)
            if is_work and not TEST_NAME.search(file.path.stem):
                statement.is_solution = statement.is_removed = True
        elif statement.names.binds & template.names and isinstance(node, ast.Assign):
            statement.is_solution = statement.is_removed = True


def _refuse_answer_left_in(statement: SourceStatement, template: Template) -> None:
    """What the handout has just as the solution does is given, unless something says otherwise."""
    name = statement.defines
    is_marked = bool(PAIRED[SOLUTION].search(statement.text))
    code = ast.unparse(statement.node)
    is_done = not re.search(r"NotImplementedError|^\s*(pass|\.\.\.)$", code, re.M)
    if name and is_done and (is_marked or template.has_placeholder_for(name)):
        raise GradeError(
            f"Nothing was written, because the template holds the solution of `{name}`. Take that "
            "out of the template."
        )


def _mark_definitions(file: SolutionFile, only: Collection[str]) -> None:
    """Without markers, any function or class that is not the examples' own may be assigned."""
    calls = {name for s in file.statements for name in s.names.calls | s.names.calls_when_called}
    handed = {name for s in file.statements for _, name in s.names.hands_over}
    for statement in file.statements:
        name, node = statement.defines, statement.node
        if name in only:
            statement.is_solution = True
        elif name and not (statement.test or statement.defines_a_test):
            # Such as the `f` in `bisect(f, 0, 1)`: one bare line that is only ever handed over.
            is_bare = not isinstance(node, DEFINITIONS) or (
                isinstance(node, ast.FunctionDef) and len(node.body) == 1
            )
            is_argument = is_bare and name in handed and (len(name) <= 2 or name not in calls)
            statement.is_solution = not (is_argument or _serves_examples(statement))


def _serves_examples(statement: SourceStatement) -> bool:
    """Whether a function only runs the examples, shows their results or loads their data."""
    node = statement.node
    if not isinstance(node, ast.FunctionDef):
        return False
    if any("fixture" in ast.unparse(decorator) for decorator in node.decorator_list):
        return True
    source = ast.unparse(node)
    gives_a_value = re.search(r"^\s*(return (?!None$|fig|ax)|yield)", source, re.M)
    if gives_a_value:
        return node.name.startswith("load") and bool(READS_A_FILE.search(source))
    if statement.names.changes_its_arguments and "plt." not in source:
        return False
    return not node.args.args or bool(SHOWS.search(source))


def _keep_only(solution: Solution, only: Collection[str]) -> None:
    defined = {statement.defines for statement in solution.statements if statement.defines}
    for name in only:
        if name not in defined:
            there = ", ".join(sorted(defined)) or "nothing"
            raise GradeError(f"--only names `{name}`, but the solution defines {there}.")
        if name not in solution.written:
            raise GradeError(
                f"--only names `{name}`, which students would get whole. Put a marker around "
                "its solution, or take that out of the template."
            )
    solution.helpers = set(solution.written).difference(only)
    solution.only = set(only)


def drop_helpers(solution: Solution, called: Collection[str]) -> None:
    """Leave unassigned what only other code of the solution uses, and no example `called`."""
    if solution.is_stated:
        return
    work = [s for s in solution.statements if s.is_solution]
    rest = [s for s in solution.statements if not (s.is_solution or s.is_removed)]
    called_files = {s.file for name, s in solution.definitions.items() if name in called}
    for name, statement in solution.definitions.items():
        if solution.is_marked:
            # With its heading outside the markers, students are shown a place for it.
            heading = re.search(rf"^(def|class) {name}\b", statement.cell.given_code, re.M)
            texts = (c.text for c in statement.file.cells if not c.is_code and c.is_shown)
            is_named = bool(heading) or any(re.search(rf"`{name}\b", text) for text in texts)
        else:
            is_named = name in called
        is_named |= any(_mentions(other, name) for other in rest)
        is_used = any(_mentions(other, name) for other in work if other is not statement)
        is_toolbox = bool(called_files) and statement.file not in called_files
        is_toolbox &= bool(TOOLBOX.search(statement.file.path.stem)) and not solution.is_marked
        if (is_used or is_toolbox) and not is_named:
            solution.helpers.add(name)


def _mentions(statement: SourceStatement, name: str) -> bool:
    names = statement.names
    return name in names.reads or name in names.reads_when_called or name in names.attributes
