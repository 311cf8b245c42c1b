"""What a function's docstring and type hints say about its arguments and results."""

import ast
import re
from typing import NamedTuple

_AXIS = r"(?:\d+|[A-Za-z_]\w*(?:\s*[+-]\s*\d+)?)"
_AXES = rf"{_AXIS}(?:(?:\s*,\s*|\s+(?:x|by)\s+|\s*\N{{MULTIPLICATION SIGN}}\s*){_AXIS})"
# `(m, n)`, `(n,)` and `(m x n+1)`, or `shape (n)`, `an m x n matrix` and `of length n`.
SHAPE = re.compile(
    rf"[(\[]\s*({_AXES}+\s*,?|{_AXIS}\s*,)\s*[)\]]|(?:shape|size)\W{{0,3}}\(({_AXIS})\)"
    rf"|\b({_AXIS}(?: x |-by-){_AXIS})\s+(?:\w+\s+){{0,2}}(?:matrix|array)"
    rf"|(?:vector|array) of length ({_AXIS})"
)
RESULTS = re.compile(r"^\s*(?::returns?:|(?:Returns?|Outputs?)\b[^\n.]*(?::|\n\s*---+))", re.M)
BINARY = r"\{ ?((?:0|-1), ?1) ?\}"
WHOLE = re.compile(r"\b(u?int\d*|integers?)\b|number of", re.I)
CHOICE = re.compile(
    r"\b(us(e|ing)|with|by|as) either\b|of your (choice|choosing)|up to you"
    r"|you (may|can|are free to) (choose|pick)",
    re.I,
)
REAL = re.compile(r"\b(float\d*|scalar|real|number)\b", re.I)


class Described(NamedTuple):
    """One argument. Each axis of `shape` is a length, or a size as the docstring spells it."""

    words: str = ""
    shape: tuple[int | str, ...] = ()
    kind: type | None = None
    """`int` or `float`, for a single number that is said to be one."""


def described(definition: ast.AST) -> dict[str, Described]:
    """Each parameter of a function, with what is said of it."""
    if not isinstance(definition, ast.FunctionDef):
        return {}
    parameters = [*definition.args.posonlyargs, *definition.args.args, *definition.args.kwonlyargs]
    docstring = RESULTS.split(ast.get_docstring(definition) or "")[0]
    entries = _entries(docstring, [parameter.arg for parameter in parameters])
    found = {}
    for parameter in parameters:
        hint = ast.unparse(parameter.annotation) if parameter.annotation else ""
        words = entries.get(parameter.arg, "")
        # Its values may be given elsewhere, as in "y in {0, 1}".
        if pair := re.search(rf"\b{parameter.arg} ?(?:\N{{ELEMENT OF}}|in) ?{BINARY}", docstring):
            words += f" binary {pair[1]} "
        # Methods for eigenvalues need not converge on just any matrix.
        if "eigen" in docstring.lower() and "matrix" in words:
            words += " positive definite"
        found[parameter.arg] = _described(words, hint)
    return found


def _entries(docstring: str, names: list[str]) -> dict[str, str]:
    """The words from where each name heads an entry, up to the next entry or paragraph."""
    name = "|".join(map(re.escape, names))
    heading = (
        rf"(?:^[ \t]*(?:[-*] |:param |:type |@param )?|(?<=[.;] ))`?({name})`?"
        r"(?=\s*(?::|--|- |\(|is an? |has shape))"
    )
    parts = re.split(heading, docstring, flags=re.M) if names else []
    entries: dict[str, str] = {}
    for word, text in zip(parts[1::2], parts[2::2], strict=True):
        # An entry may be followed by one for an argument that the function no longer has.
        paragraph = " ".join(re.split(r"\n\s*\n|\n[ \t-]*\w+: ", text)[0].split())
        entries[word] = f"{entries.get(word, '')} {paragraph}".strip()
    return entries


def _described(words: str, hint: str) -> Described:
    if hint in ("int", "float"):
        return Described(words, kind=int if hint == "int" else float)
    is_array = re.search(r"array|matri|vector|list|tensor|shape", f"{words} {hint}", re.I)
    for match in SHAPE.finditer(words):
        # Elsewhere in a sentence, `(0, 1)` is an interval and `(x, y)` a pair.
        if is_array or not words[: match.start()].strip(" :(-"):
            text = next(group for group in match.groups() if group)
            axes = re.split(r",|\s(?:x|by)\s|-by-|\N{MULTIPLICATION SIGN}", text)
            sizes = [axis.replace(" ", "") for axis in axes if axis.strip()]
            if "0" not in sizes:
                return Described(words, tuple(int(s) if s.isdigit() else s for s in sizes))
    if is_array:
        return Described(words)
    if WHOLE.search(words):
        return Described(words, kind=int)
    return Described(words, kind=float if REAL.search(words) else None)


def is_documented(definition: ast.AST) -> bool:
    """Whether the shape of some argument is given."""
    return any(argument.shape for argument in described(definition).values())


def leaves_a_choice(definition: ast.AST) -> bool:
    """Whether its summary lets students choose a method, and no argument is there to name one."""
    if not isinstance(definition, ast.FunctionDef):
        return False
    summary = " ".join((ast.get_docstring(definition) or "").partition("\n\n")[0].split())
    has_switch = re.search(r"(==|in) [(\[]?'|\bif (not )?\w+:", ast.unparse(definition))
    return bool(CHOICE.search(summary)) and not has_switch


def said_of(name: str, docstring: str) -> str:
    """The sentences that mention an argument, in lower case."""
    sentences = re.split(r"[.;](?:\s|$)|\n\s*\n|\n(?=[ \t*-]*\w+ ?[:(])", docstring)
    # `a` is mostly the article.
    pattern = r"`a`|\ba ?[<>=:]" if name == "a" else rf"\b{re.escape(name)}\b"
    return " ".join(" ".join(s.split()) + "." for s in sentences if re.search(pattern, s)).lower()


def spelled_names(text: str) -> set[str]:
    """The words that are written as code: after a dot, or in quotes."""
    return set(re.findall(r"[.`'\"](\w+)", text))


def promises_one_result(definition: ast.AST, others: list[str]) -> bool:
    """Whether the docstring describes a single result, and none of the `others`."""
    docstring = ast.get_docstring(definition) if isinstance(definition, ast.FunctionDef) else None
    parts = RESULTS.split(docstring or "")
    if len(parts) != 2 or re.search("tuple", docstring or "", re.I):
        return False
    text = parts[1].strip()
    is_one_sentence = re.fullmatch(r"(An?|The) [^\n:]*", text, re.I)
    words = set(re.findall(r"\w+", text.lower()))
    return bool(is_one_sentence) and words.isdisjoint(["and", "pair", "two", *others])
