"""Telling whether code that gives the same on every run may have a generator of its own.

A generator must scramble numbers, keep a table of them, or come from a library. Only the functions
that a call runs are looked at. A sign that is seen wrongly only makes a check milder.
"""

import ast
import re
import sys
from collections.abc import Mapping, Sized
from functools import lru_cache
from types import CodeType, FrameType, ModuleType

OUT_OF_REACH = {"hashlib", "hmac", "zlib", "binascii", "uuid", "ctypes", "concurrent", "threading"}
# The libraries whose seeds `other_seeds` reaches, or that draw nothing.
IN_REACH = {"numpy", "matplotlib", "tqdm", "grader", *sys.stdlib_module_names} - OUT_OF_REACH
SCRAMBLES = re.compile(
    r"f?modf?|divmod|remainder|bitwise_\w+|\w+_shift|hash|pow|u?int(32|64)|str"
    r"|SeedSequence|Philox|[sg]et_?state|state"  # These get past the seeds that are varied.
)
BITWISE = (ast.BitXor, ast.LShift, ast.RShift)
MIN_TABLE, LARGE_FACTOR = 16, 100


class ChanceSeeker:
    """While it is entered, sets `has_found` if code that runs could make random numbers."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self.has_found = False
        self._files = files
        self._seen: set[CodeType] = set()

    def __enter__(self) -> "ChanceSeeker":
        self._previous = sys.gettrace()
        sys.settrace(self._enter_frame)
        return self

    def __exit__(self, *exception: object) -> None:
        sys.settrace(self._previous)

    def _enter_frame(self, frame: FrameType, event: str, argument: object) -> None:
        code = frame.f_code
        if code in self._seen or code.co_filename not in self._files:
            return
        self._seen.add(code)
        source = self._files[code.co_filename]
        used = [frame.f_globals[name] for name in code.co_names if name in frame.f_globals]
        for name, value in frame.f_locals.items():
            # What it has closed over, or keeps as an object.
            if name in code.co_freevars:
                used.append(value)
            elif name == "self":
                used += getattr(value, "__dict__", {}).values()
        if _scrambles(source, code.co_firstlineno) or any(map(self._holds_chance, used)):
            self.has_found = True

    def _holds_chance(self, value: object) -> bool:
        """Whether it is a library that is out of reach, or may hold numbers drawn beforehand."""
        if isinstance(value, ModuleType):
            is_own = getattr(value, "__file__", None) in self._files
            return not is_own and value.__name__.partition(".")[0] not in IN_REACH
        code = getattr(value, "__code__", None)
        if code and code.co_filename in self._files:
            return any(map(self._is_table, getattr(value, "__defaults__", None) or ()))
        if callable(value):
            home = str(getattr(value, "__module__", None) or "numpy").partition(".")[0]
            return home not in IN_REACH and not isinstance(value, type)
        return self._is_table(value)

    def _is_table(self, value: object) -> bool:
        size = getattr(value, "size", None)
        if not isinstance(size, int):
            size = len(value) if isinstance(value, Sized) else 0
        return size >= MIN_TABLE


@lru_cache(256)
def _scrambles(source: str, line: int) -> bool:
    """Whether the function that begins on this line does any arithmetic that a generator needs."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return True
    for function in ast.walk(tree):
        if isinstance(function, (ast.FunctionDef, ast.Lambda)):
            starts = [each.lineno for each in (function, *getattr(function, "decorator_list", ()))]
            if line in starts and any(map(_is_scrambling, ast.walk(function))):
                return True
    return False


def _is_scrambling(node: ast.AST) -> bool:
    match node:
        case ast.Import() | ast.ImportFrom():
            homes = [getattr(node, "module", None) or alias.name for alias in node.names]
            return any(home.partition(".")[0] not in IN_REACH for home in homes)
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return bool(SCRAMBLES.fullmatch(name))
        case ast.BinOp(op=op) | ast.AugAssign(op=op) if isinstance(op, BITWISE):
            return True
        case ast.AugAssign(op=ast.Mod() | ast.BitAnd()):
            return True
        case ast.BinOp(left=left, op=ast.Mod() | ast.BitAnd(), right=right):
            # A counter, as in `step % 10` or `step % len(rows)`, scrambles nothing.
            is_fraction = isinstance(right, ast.Constant) and right.value == 1
            return is_fraction or not isinstance(left, (ast.Name, ast.Constant, ast.Compare))
        case ast.BinOp(left=left, op=ast.Mult(), right=right):
            return _is_large(left) or _is_large(right)
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            # A chaotic map, such as `x = 4 * x * (1 - x)`, or a state that is folded back.
            text = ast.unparse(value)
            return bool(re.search(rf"\(1(\.0)? - {name}\)|^{name} [%&] ", text))
        case ast.List(elts=entries) | ast.Tuple(elts=entries):
            return len(entries) >= MIN_TABLE
    return False


def _is_large(node: ast.expr) -> bool:
    """As the factor in `sin(x) * 43758.5453` is, whose fraction is then taken."""
    value = getattr(node, "value", None)
    return isinstance(value, (int, float)) and abs(value) > LARGE_FACTOR
