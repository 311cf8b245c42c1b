"""Which lines of a function lead to which of its results, as far as its source shows."""

import ast
from collections.abc import Iterable, Iterator, Mapping

from grader.languages.python.edits import EditableFunction
from grader.languages.python.edits.scope import called_name, is_inert, is_length
from grader.model.edits import Span

# A starter makes room for its results with these, and hands on or tidies its arguments with those.
BLANKS = {"zeros", "zeros_like", "empty", "empty_like"}
TIDYING = {"copy", "array", "asarray", "flatten", "ravel", "reshape", "astype"}
STEPS = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr)
MAX_HELPERS_DEEP = 3


class Flow:
    """The steps of one function, which returns `count` results. `helpers` are the file's others."""

    def __init__(
        self, function: EditableFunction, count: int, helpers: Mapping[str, EditableFunction]
    ) -> None:
        self._function, self._count, self._helpers = function, count, helpers
        body = function.node.body
        self._statements = list(_statements_in(body)) if isinstance(body, list) else []
        self._steps = [s for s in self._statements if isinstance(s, STEPS) and not is_inert(s)]
        self._writes = {step: _changed_by(step) for step in self._steps}
        self._returned = [
            s.value for s in self._statements if isinstance(s, ast.Return) and s.value
        ]
        if isinstance(body, ast.expr):
            self._returned = [body]

    @property
    def is_template(self) -> bool:
        """Whether it does no more than a starter: take sizes, make room, and return that."""
        for statement in self._statements:
            match statement:
                case _ if self._only_records(statement):
                    pass
                case ast.Assign(targets, value):
                    sets_entries = any(isinstance(target, ast.Subscript) for target in targets)
                    if sets_entries or not _is_idle(value):
                        return False
                case ast.If(test) if "dtype" in ast.unparse(test):
                    pass
                case ast.For() | ast.Pass() | ast.Return() | ast.Import() | ast.ImportFrom():
                    pass
                case _ if not is_inert(statement):
                    return False
        return all(map(_is_idle, self._returned))

    def _only_records(self, statement: ast.stmt) -> bool:
        """A starter's loop may note the cost of an argument, and hand that back as it is."""
        match statement:
            case ast.Expr(
                ast.Call(ast.Attribute(attr="append"), [ast.Call(ast.Name(), arguments)])
            ) | ast.Assign([ast.Subscript()], ast.Call(ast.Name(), arguments)) if all(
                isinstance(each, ast.Name) for each in arguments
            ):
                parameters = {each.arg for each in self._function.node.args.args}
                returned = {name for each in self._returned for name in _names(each)}
                return bool(parameters & returned & _names(statement) - _changed_by(statement))
        return False

    def returns(self) -> list[Span]:
        return self._spans(self._returned)

    def miscounted_returns(self) -> list[Span]:
        """What it returns, wherever that is not spelt out as the right number of results."""
        miscounted = []
        for returned in self._returned:
            count = len(returned.elts) if isinstance(returned, ast.Tuple) else 1
            if count != self._count:
                miscounted.append(returned)
        return self._spans(miscounted)

    def never_set(self, place: int) -> list[Span]:
        """The lines that make a result blank, or return an argument, if no line changes it."""
        results = self._results([place]) or []
        if not results or not all(isinstance(each, ast.Name) for each in results):
            return []
        steps = self._behind(results, stop_at_blanks=True)
        names = {name for result in results for name in _names(result)}
        parameters = {each.arg for each in self._function.node.args.args}
        if not steps and names <= parameters:
            return [] if self._may_be_filled_in(names, steps) else self._spans(results)
        if all(map(_makes_blank, steps)) and not self._may_be_filled_in(names, steps):
            return self._spans(steps)
        return []

    def _may_be_filled_in(self, names: set[str], starts: set[ast.stmt]) -> bool:
        """A helper may change an array that it is given, and so may a second name for it."""
        for step in self._steps:
            if step in starts or self._only_records(step):
                continue
            for node in ast.walk(step):
                if called_name(node) in self._helpers and names & _names(node):
                    return True
            if isinstance(step, ast.Assign) and _is_idle(step.value) and names & _names(step.value):
                return True
        return False

    def only_feeding(self, wrong: list[int], right: list[int]) -> list[Span]:
        """The lines that work towards the wrong results, and towards none of the right ones."""
        wrong_results, right_results = self._results(wrong), self._results(right)
        if not (wrong_results and right_results):
            return []
        steps = self._behind(wrong_results) - self._behind(right_results)
        worked_out = [each for each in wrong_results if not isinstance(each, ast.Name)]
        working = [step for step in steps if _does_work(step)]
        return self._spans([*working, *worked_out])

    def using(self, parameter: str, places: list[int], depth: int = 0) -> list[Span]:
        """The lines that bring a parameter into these results, and those that serve only them."""
        results = self._results(places) or self._returned
        behind: list[ast.stmt | ast.expr] = [*self._behind(results), *results]
        factors = self._multiples_of(parameter)
        users = [node for node in behind if factors & _reads(node)]
        serving = self._serving(users, behind)
        spans = self._spans(step for step in serving if _does_work(step))
        for user in users:
            inside = self._inside_helpers(user, factors, depth)
            spans += inside or self._spans([user])
        return sorted(dict.fromkeys(spans), key=lambda span: (span.cell or 0, span.line))

    def _multiples_of(self, parameter: str) -> set[str]:
        """The parameter, and the variables that are zero when it is."""
        factors = {parameter}
        for step in sorted(self._steps, key=lambda step: step.lineno):
            if isinstance(step, ast.Assign) and _has_factor(step.value, factors):
                factors |= self._writes[step]
        return factors

    def _serving(
        self, users: list[ast.stmt | ast.expr], behind: list[ast.stmt | ast.expr]
    ) -> list[ast.stmt]:
        """The steps that set only variables which nothing else reads."""
        others = [node for node in behind if node not in users]
        shared = {name for node in others for name in _reads(node)}
        for step in self._steps:
            if step in users:
                shared |= self._writes[step]
        return [s for s in self._steps if s in others and self._writes[s].isdisjoint(shared)]

    def _inside_helpers(self, user: ast.AST, factors: set[str], depth: int) -> list[Span]:
        spans = []
        for node in ast.walk(user) if depth < MAX_HELPERS_DEEP else ():
            if isinstance(node, ast.Call) and called_name(node) in self._helpers:
                helper = self._helpers[called_name(node)]
                parameters = [each.arg for each in helper.node.args.args]
                passed = list(zip(parameters, node.args, strict=False))
                passed += [(each.arg, each.value) for each in node.keywords if each.arg]
                for name, value in passed:
                    if isinstance(value, ast.Name) and value.id in factors:
                        spans += Flow(helper, 1, self._helpers).using(name, [0], depth + 1)
        return spans

    def _results(self, places: list[int]) -> list[ast.expr] | None:
        """The expressions that are returned in these places, or None if that cannot be told."""
        if self._count == 1:
            return self._returned if places else []
        results = []
        for returned in self._returned:
            if not isinstance(returned, (ast.Tuple, ast.List)) or len(returned.elts) < self._count:
                return None
            results += [returned.elts[place] for place in places]
        return results

    def _behind(self, results: list[ast.expr], *, stop_at_blanks: bool = False) -> set[ast.stmt]:
        """The steps on which these expressions depend, in whatever order they run."""
        found: set[ast.stmt] = set()
        waiting = [name for result in results for name in _names(result)]
        while waiting:
            name = waiting.pop()
            for step in self._steps:
                if step not in found and name in self._writes[step]:
                    found.add(step)
                    if not (stop_at_blanks and _makes_blank(step)):
                        waiting += _names(step)
        return found

    def _spans(self, nodes: Iterable[ast.stmt | ast.expr]) -> list[Span]:
        by_line = {node.lineno: node for node in nodes}
        return [self._function.span(by_line[line]) for line in sorted(by_line)]


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _changed_by(step: ast.stmt) -> set[str]:
    """The variables that a step assigns, or may change through a call."""
    targets: list[ast.AST] = []
    match step:
        case ast.Expr(ast.Call(ast.Attribute(holder, "append" | "extend"))):
            targets = [holder]
        case ast.Expr(ast.Call(function, arguments)):
            targets = [function, *arguments[:1]]
        case _:
            targets = [n for n in ast.walk(step) if isinstance(getattr(n, "ctx", None), ast.Store)]
    names = set()
    for target in targets:
        while isinstance(target, (ast.Attribute, ast.Subscript)):
            target = target.value
        if isinstance(target, ast.Name):
            names.add(target.id)
    return names - {"np", "numpy"}


def _statements_in(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Each statement, and those in its blocks. A nested definition counts as one."""
    waiting: list[ast.AST] = list(body)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.stmt):
            yield node
        if not isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.expr)):
            waiting.extend(ast.iter_child_nodes(node))


def _reads(tree: ast.AST) -> set[str]:
    """The variables whose values it uses. Setting an entry does not read the array."""
    return _names(tree.value if isinstance(tree, (ast.Assign, ast.AugAssign)) else tree)


def _is_blank(value: ast.expr) -> bool:
    match value:
        case ast.Constant(number):
            return not number or number is Ellipsis
        case ast.BinOp(ast.List() as items_repeated, ast.Mult()):
            return _is_blank(items_repeated)
        case ast.List(items) | ast.Tuple(items) | ast.Dict(values=items):
            return all(map(_is_blank, items))
    return called_name(value) in BLANKS


def _is_idle(value: ast.expr) -> bool:
    """Whether it is a blank, a size, or something that was there before."""
    match value:
        case ast.Name() | ast.Attribute(attr="shape"):
            return True
        case ast.Tuple(items) | ast.List(items):
            return all(map(_is_idle, items))
        case ast.Call(ast.Attribute(owner, name), arguments) if name in TIDYING:
            return _is_idle(owner) and (name == "reshape" or all(map(_is_idle, arguments)))
    return _is_blank(value) or is_length(value)


def _makes_blank(step: ast.stmt) -> bool:
    return isinstance(step, ast.Assign) and _is_blank(step.value)


def _does_work(step: ast.stmt) -> bool:
    if not isinstance(step, ast.Assign) or isinstance(step.targets[0], ast.Subscript):
        return True
    return not _is_idle(step.value)


def _has_factor(value: ast.expr, factors: set[str]) -> bool:
    match value:
        case ast.Name(name):
            return name in factors
        case ast.BinOp(left, ast.Mult() | ast.MatMult(), right):
            return _has_factor(left, factors) or _has_factor(right, factors)
        case ast.BinOp(inner, ast.Div()) | ast.UnaryOp(ast.USub(), inner):
            return _has_factor(inner, factors)
    return False
