"""What a check is about: the student's own work, which a loan must never stand in for."""

import ast

from grader.model.key import AnswerKey
from grader.source.scenarios import defined_in

Names = frozenset[str]
NONE: Names = frozenset()


def subjects_of(key: AnswerKey, function: str) -> Names:
    """The student's names whose work an entry of `functions` tests.

    For a scenario those are the names whose results it returns or looks at itself. One whose
    results it only hands on to other work of the student's is set-up.
    """
    entry, given = key.rubric.functions[function], _handed_out(key)
    if entry.role != "scenario":
        return frozenset([function]) - given
    subjects = _Flow(defined_in(key.scenarios)[function], given).subjects()
    if subjects is None:
        subjects = frozenset(entry.uses)
    # Code that the course wrote tests whatever it calls.
    if subjects & given:
        subjects |= frozenset(key.reach[function])
    return subjects - given


def _handed_out(key: AnswerKey) -> Names:
    """The functions and classes that students get just as the reference has them."""
    if not key.reference:
        return NONE
    files = [
        content
        for name, content in (key.handout.files | key.handout.starter).items()
        if _is_code(name)
    ]
    handed = "".join(content.decode(errors="replace") for content in files)
    if not handed:
        return NONE
    # Without spaces, quotes and escapes, a notebook's JSON holds its code as a script does.
    handed = _bare(handed.replace("\\n", ""))
    names = set()
    for source in key.reference.code.values():
        for node in ast.parse(source).body:
            is_definition = isinstance(node, (ast.FunctionDef, ast.ClassDef))
            if is_definition and _bare(ast.get_source_segment(source, node) or "") in handed:
                names.add(getattr(node, "name", ""))
    return frozenset(names)


def _is_code(file: str) -> bool:
    return file.endswith((".py", ".ipynb"))


def _bare(code: str) -> str:
    return "".join(code.split()).translate(str.maketrans("", "", "\\\"',"))


class _Flow:
    """Follows through a scenario which of the student's names last worked on each value."""

    def __init__(self, scenario: ast.FunctionDef, given: Names) -> None:
        self._scenario, self._given = scenario, given
        self._handle = scenario.args.args[0].arg if scenario.args.args else ""
        self._makers: dict[str, Names] = {}
        self._objects: set[str] = set()
        """The variables that hold something just as the student's code made it."""
        self._subjects = NONE

    def subjects(self) -> Names | None:
        """None if the scenario does more with the student's names than can be followed."""
        nodes = list(ast.walk(self._scenario))
        mentions = sum(self._is_handle(node) for node in nodes)
        lookups = sum(isinstance(n, ast.Attribute) and self._is_handle(n.value) for n in nodes)
        if mentions != lookups or not lookups:
            return None
        for statement in self._scenario.body:
            if isinstance(statement, (ast.Assign, ast.Expr, ast.Return)):
                self._run(statement, is_certain=True)
            else:
                # A loop can carry a value back to its own start.
                for _ in range(3):
                    self._run(statement, is_certain=False)
        return self._subjects

    def _is_handle(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id == self._handle

    def _run(self, node: ast.AST, *, is_certain: bool) -> None:
        if isinstance(node, ast.Assign):
            makers = self._makers_of(node.value)
            for target in node.targets:
                self._assign(target, makers, replaces=is_certain)
                if isinstance(target, ast.Name) and self._callee(node.value):
                    self._objects.add(target.id)
        elif isinstance(node, ast.AugAssign):
            self._assign(node.target, self._makers_of(node.value), replaces=False)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            # A call whose result is dropped is made to change its object, or its arguments.
            call = node.value
            for changed in (call.func, *call.args, *(each.value for each in call.keywords)):
                self._assign(changed, self._makers_of(call), replaces=False)
        elif isinstance(node, ast.expr):  # It is returned, or steers a block.
            self._subjects |= self._makers_of(node)
        else:
            for child in ast.iter_child_nodes(node):
                self._run(child, is_certain=False)

    def _assign(self, target: ast.expr, makers: Names, *, replaces: bool) -> None:
        if isinstance(target, (ast.Tuple, ast.List)):
            for each in target.elts:
                self._assign(each, makers, replaces=replaces)
        elif isinstance(target, (ast.Attribute, ast.Subscript, ast.Starred)):
            self._assign(target.value, makers, replaces=False)
        elif isinstance(target, ast.Name) and not self._is_handle(target):
            before = NONE if replaces else self._makers.get(target.id, NONE)
            self._makers[target.id] = before | makers
            if replaces:
                self._objects.discard(target.id)

    def _callee(self, node: ast.AST) -> Names:
        """For a call to the student's own code, whose code that is."""
        if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
            return NONE
        owner = node.func.value
        if self._is_handle(owner):
            return frozenset([node.func.attr]) - self._given
        if isinstance(owner, ast.Name) and owner.id in self._objects:
            return self._makers[owner.id]
        return self._callee(owner)

    def _makers_of(self, node: ast.AST) -> Names:
        if callee := self._callee(node):
            return callee
        if isinstance(node, ast.Attribute) and self._is_handle(node.value):
            return frozenset([node.attr])
        if isinstance(node, ast.Name):
            return self._makers.get(node.id, NONE)
        return NONE.union(*map(self._makers_of, ast.iter_child_nodes(node)))
