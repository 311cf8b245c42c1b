"""Finding the part of a notebook that answers one question."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from grader.model.text import fold
from grader.report.listing import ShownCell, ShownDocument

_HEADING = re.compile(r" {0,3}(?:(?P<hashes>#{1,6})|<h(?P<tag>[1-6])\b|\*\*|__|<b>|<strong>)", re.I)
_DECORATION = re.compile(r"<[^<>]{0,200}>|[#*_`]")
# The level of bold text as a heading, which is below <h6>.
_BOLD = 7


def section(document: ShownDocument, heading: str, others: list[str]) -> list[ShownCell]:
    """A notebook's cells from each line that begins with `heading`, up to the next question.

    Students add headings of their own, such as "Answer". So a section ends only at one of `others`,
    at a higher heading, or at one that begins with the same word, as "Question 3" does.
    """
    found: list[ShownCell] = []
    level = None
    for cell in document.cells:
        if cell.kind == "code":
            found += [cell] if level else []
            continue
        kept = []
        for line, own_level in _lines(cell.source):
            title = fold(_DECORATION.sub("", line[:300])) if own_level else ""
            if any(_begins(title, other) for other in others if not _begins(fold(heading), other)):
                level = None
            elif _begins(title, heading):
                level = min(level or own_level, own_level)
            elif level and own_level:
                is_sibling = own_level == level and _first_word(title) == _first_word(fold(heading))
                level = None if is_sibling or own_level < level < _BOLD else level
            kept += [line] if level else []
        if kept:
            found.append(replace(cell, source="\n".join(kept)))
    return found


def _lines(source: str) -> Iterator[tuple[str, int]]:
    """Each line with its level as a heading, or 0. Bold text and a cell's first line may be one."""
    lines, fenced = source.strip().split("\n"), False
    for index, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if fenced:
            yield line, 0
        elif match := _HEADING.match(line):
            yield line, len(match["hashes"] or "") or int(match["tag"] or _BOLD)
        elif line.strip() and re.fullmatch(r"={2,}|-{2,}", below.strip()):
            yield line, 1 if "=" in below else 2
        else:
            yield line, 0 if index else _BOLD + 1


def _begins(title: str, heading: str) -> bool:
    """`Question 2` begins `Question 2: why` and `Question 2a`, but not `Question 20`."""
    wanted = fold(_DECORATION.sub("", heading))
    more = r"(?!\d)" if wanted[-1:].isdigit() else r"(?!\w)" if wanted[-1:].isalnum() else ""
    return bool(re.match(re.escape(wanted).replace("\\ ", " ?") + more, title))


def _first_word(title: str) -> str:
    return re.split(r"[\W\d]", title)[0]
