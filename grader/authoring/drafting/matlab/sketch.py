"""Each Matlab function as a Python definition, which is read for evidence and never run.

The drafter asks of a function's code what its help text says, which sizes it asks for, how its
loops end, what it calls and what it calls its results. A sketch has the answers, and nothing else.
"""

import re
from collections.abc import Iterator

from grader.authoring.drafting.matlab.course import Course
from grader.authoring.drafting.plans import LIBRARIES, unused
from grader.key.matlab import in_python
from grader.languages.octave.source import FunctionPiece, clauses
from grader.languages.octave.tokens import Token


def python_names(names: list[str]) -> list[str]:
    """Parameters or results, under names that a rubric and a probe can use."""
    found: list[str] = []
    for name in names:
        name = "unused" if name == "~" else in_python(name)
        found.append(unused(f"{name}_" if name in ("student", *LIBRARIES) else name, found))
    return found


def sketch(course: Course, name: str, takes: list[str], returns: list[str]) -> str:
    """The definition of an assigned function, with these parameters and results."""
    function = course.assigned[name]
    fences = course.fences[function.file]
    body = function.body
    if course.is_marked:
        # That the solution asks for a size does not tell students to expect another one.
        body = [token for token in body if token.line not in fences.removed]
    lines = [repr(_as_docstring(fences.help_text(function), function.parameters, takes))]
    for theirs, ours in zip(function.parameters, takes, strict=False):
        lines += _sizes_asked(squeezed(body), theirs, ours)
        lines += _uses(function, theirs, ours)
    for reached in (function, *course.program.reached_from(function).values()):
        lines += sorted(f"{in_python(called)}()" for called in reached.names - reached.variables)
        if any(token.keyword in ("while", "until", "break") for token in reached.body):
            lines.append("while _: pass")
    lines.append(f"return {', '.join(returns)}")
    return f"def {name}({', '.join(takes)}):\n" + "".join(f"    {line}\n" for line in lines)


def _as_docstring(help_text: str, parameters: list[str], takes: list[str]) -> str:
    """Help text lists its arguments in columns, as in `a,b    the ends`, with no colon."""
    ours = dict(zip(parameters, takes, strict=False))
    lines = []
    for line in help_text.split("\n"):
        entry = re.fullmatch(r"\s*(\w+(?:, ?\w+)*)(?: {2,}|\t)\s*(\w.*)", line)
        names = re.findall(r"\w+", entry[1]) if entry else []
        if entry and ours.keys() >= set(names):
            words = re.sub(r"\b(\d+)-vector", r"vector of length \1", entry[2])
            lines += [f"{ours[name]}: {words}" for name in names]
        else:
            lines.append(line)
    return "\n".join(lines)


def is_taken_in_order(function: FunctionPiece, parameter: str) -> bool:
    """Whether the function subtracts one entry from another, as it does with a grid or a span."""
    name, code = re.escape(parameter), squeezed(function.body)
    if re.search(rf"(diff|interp1|trapz)\({name}[,)]|\b{name}\([^()]*\)-{name}\(", code):
        return True
    first, last = (re.search(rf"(\w+)={name}\({end}\);", code) for end in ("1", "(?:2|end)"))
    start = rf"(?:{name}\(1\)|{first[1]}\b)" if first else rf"{name}\(1\)"
    end = rf"(?:{name}\((?:2|end)\)|{last[1]}\b)" if last else rf"{name}\((?:2|end)\)"
    return bool(re.search(rf"\b{end}-{start}|\b{start}(?::\w+:|,){end}|\b{start}\+{end}\)/2", code))


def squeezed(tokens: list[Token]) -> str:
    """Code without its spaces, and with a `;` between statements."""
    return "".join(";" if token.kind == "break" else token.text for token in tokens)


def _sizes_asked(code: str, theirs: str, ours: str) -> Iterator[str]:
    name = re.escape(theirs)
    if re.search(rf"(length|rows|height)\({name}\)|size\({name},1\)|\b{name}\([^(),]*end", code):
        yield f"len({ours})"
    if re.search(rf"(columns|width)\({name}\)|size\({name},2\)", code):
        yield f"{ours}.shape[1]"
    if re.search(rf"numel\({name}\)|\]=size\({name}\)", code):
        yield f"{ours}.size"


def _uses(function: FunctionPiece, theirs: str, ours: str) -> Iterator[str]:
    """Whether it takes the argument to be in order, or counts a loop's rounds or steps by it."""
    name = re.escape(theirs)
    if is_taken_in_order(function, theirs):
        yield f"diff({ours})"
    stops = any(token.keyword in ("break", "return") for token in function.body)
    for clause in clauses(function.body):
        if clause[0].keyword != "for":
            continue
        bounds = squeezed(clause[1:]).partition("=")[2].split(":")
        if bounds[1:-1] == [theirs]:
            yield f"range(_, _, {ours})"
        elif re.search(rf"\b{name}\b", bounds[-1]) and len(bounds) > 1:
            yield f"for _ in range({ours}): {'break' if stops else 'pass'}"
