"""Which lines of a function lead to which of its results, as far as its source shows."""

import ast
from collections.abc import Iterable, Mapping

from grader.languages.python.edits import EditableFunction
from grader.languages.python.edits.scope import called_name, is_inert, is_length
from grader.languages.python.statements import (
    LOOPS,
    Part,
    Statements,
    changed_by,
    header_of,
    names_in,
    needed_by,
)
from grader.model.edits import Span

# A starter makes room for its results with these, and hands on or tidies its arguments with those.
BLANKS = {"zeros", "zeros_like", "empty", "empty_like"}
TIDYING = {"copy", "array", "asarray", "flatten", "ravel", "reshape", "astype"}
DRAWING = ("rand", "rng", "shuffle", "permutation")
MAX_HELPERS_DEEP = 3


class Flow:
    """The steps of one function, which returns `count` results.

    `helpers` are the file's other functions.
    """

    def __init__(
        self, function: EditableFunction, count: int, helpers: Mapping[str, EditableFunction]
    ) -> None:
        self._function, self._count, self._helpers = function, count, helpers
        self._body = body = Statements(function.node.body)
        self._statements, self._steps, self._returned = body.all, body.steps, body.returned
        self._writes = body.writes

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
                returned = {name for each in self._returned for name in names_in(each)}
                return bool(parameters & returned & names_in(statement) - changed_by(statement))
        return False

    def returns(self) -> list[Span]:
        return self._spans(self._returned)

    def miscounted_returns(self) -> list[Span]:
        """What it returns, wherever that is not spelt out as the right number of results."""
        if self._statements and not self._returned:
            return self._spans(self._statements[-1:])
        miscounted = []
        for returned in self._returned:
            count = len(returned.elts) if isinstance(returned, ast.Tuple) else 1
            if count != self._count:
                miscounted.append(returned)
        return self._spans(miscounted)

    def never_set(self, place: int) -> list[Span]:
        """The lines that make a result blank, or hand on an argument, if no line changes it."""
        results = self._results([place]) or []
        names = {result.id for result in results if isinstance(result, ast.Name)}
        if not results or not all(isinstance(each, ast.Name) for each in results):
            return []
        steps = {step for step in self._steps if names & self._writes[step]}
        parameters = {each.arg for each in self._function.node.args.args}
        if self._may_be_filled_in(names, steps):
            return []
        if not steps:
            return self._spans(results) if names <= parameters else []
        untouched = parameters.difference(*self._writes.values())
        return self._spans(steps) if all(_only_starts(s, untouched) for s in steps) else []

    def _may_be_filled_in(self, names: set[str], starts: set[ast.stmt]) -> bool:
        """A helper may change an array that it is given, and so may a second name for it."""
        for step in self._steps:
            if step in starts or self._only_records(step):
                continue
            for node in ast.walk(step):
                if called_name(node) in self._helpers and names & names_in(node):
                    return True
            if (
                isinstance(step, ast.Assign)
                and _is_idle(step.value)
                and names & names_in(step.value)
            ):
                return True
        return False

    def _helpers_behind(self, parts: Iterable[Part]) -> list[EditableFunction]:
        """The functions that these parts mention, and those that they mention in turn."""
        found: list[EditableFunction] = []
        waiting: list[ast.AST] = list(parts)
        while waiting:
            tree = waiting.pop()
            words = names_in(tree) | set(map(called_name, ast.walk(tree)))
            for name in sorted(words & self._helpers.keys()):
                if self._helpers[name] not in found:
                    found.append(self._helpers[name])
                    waiting.append(self._helpers[name].node)
        return found

    def last_set(self, places: list[int]) -> list[Span]:
        """The line on which the work on each of these results ends."""
        last: list[Part] = []
        for result in self._results(places) or []:
            if isinstance(result, ast.Name):
                last += self._body.sources(result.id, result)[-1:]
            else:
                last.append(result)
        return self._spans(last)

    def is_aside(self, span: Span | None, places: list[int]) -> bool:
        """Whether it lies in one of the function's steps on which these results do not depend."""
        results = self._results(places)
        if not (span and results):
            return False
        aside = self._spans(set(self._steps) - self._behind(results))
        return any((each.line, each.text) == (span.line, span.text) for each in aside)

    def loops_behind(self, places: list[int]) -> list[ast.For | ast.While]:
        """The loops that work on these results."""
        behind = self._behind(self._results(places) or self._returned)
        return [s for s in self._statements if isinstance(s, LOOPS) and header_of(s) in behind]

    def drawing(self, places: list[int]) -> list[Span]:
        """The lines that bring random numbers into these results, themselves or by a helper."""
        results = self._results(places) or self._returned
        drawing = []
        for part in self._behind(results).union(results):
            trees = [part, *(helper.node for helper in self._helpers_behind([part]))]
            calls = [n for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Call)]
            if any(word in ast.unparse(call.func) for call in calls for word in DRAWING):
                drawing.append(part)
        return self._spans(drawing)

    def using(self, parameter: str, places: list[int], depth: int = 0) -> list[Span]:
        """The lines that bring a parameter into these results, and those that serve only them."""
        results = self._results(places) or self._returned
        behind: list[Part] = [*self._behind(results), *results]
        factors = self._multiples_of(parameter)
        users = [node for node in behind if factors & _reads(node)]
        serving = self._serving(users, behind)
        spans = self._spans(step for step in serving if does_work(step))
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

    def _serving(self, users: list[Part], behind: list[Part]) -> list[ast.stmt]:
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

    def _behind(self, parts: Iterable[Part]) -> set[Part]:
        """The steps on which these depend, and the headers of the blocks that steer those."""
        found: set[Part] = set()
        waiting = list(parts)
        while waiting:
            part = waiting.pop()
            needed: list[Part] = [header_of(block) for block in self._body.steering(part)]
            for name in needed_by(part):
                needed += self._body.sources(name, part)
            waiting += set(needed) - found
            found.update(needed)
        return found

    def _spans(self, nodes: Iterable[Part]) -> list[Span]:
        by_line = {node.lineno: node for node in nodes}
        return [self._function.span(by_line[line]) for line in sorted(by_line)]


def _reads(tree: ast.AST) -> set[str]:
    """The variables whose values it uses. Setting an entry does not read the array."""
    return names_in(tree.value if isinstance(tree, (ast.Assign, ast.AugAssign)) else tree)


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


def _only_starts(step: ast.stmt, untouched: set[str]) -> bool:
    """Whether it gives a variable a blank, or one of the `untouched` arguments as it is."""
    if not isinstance(step, ast.Assign) or isinstance(step.targets[0], ast.Subscript):
        return False
    hands_on = isinstance(step.value, ast.Name) and step.value.id in untouched
    return hands_on or _is_blank(step.value)


def does_work(part: Part) -> bool:
    """Whether it does more than make room, hand on a value, or count from 0 up to a size."""
    match part:
        case ast.Assign([ast.Subscript()]):
            return True
        case ast.Assign(value=value) | ast.Call(ast.Name("range" | "xrange"), [value]):
            return not _is_idle(value)
    return not (isinstance(part, ast.expr) and _is_idle(part))


def _has_factor(value: ast.expr, factors: set[str]) -> bool:
    match value:
        case ast.Name(name):
            return name in factors
        case ast.BinOp(left, ast.Mult() | ast.MatMult(), right):
            return _has_factor(left, factors) or _has_factor(right, factors)
        case ast.BinOp(inner, ast.Div()) | ast.UnaryOp(ast.USub(), inner):
            return _has_factor(inner, factors)
    return False
