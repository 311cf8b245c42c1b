"""What one student's work is compared by: hashes of its pieces, and where each of them stands."""

import re
from collections.abc import Iterable
from enum import IntEnum

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from grader.report.listing import ShownDocument
from grader.review.computations import Program, idle_statements, text_hash
from grader.review.statements import Place, Remark, Statement, Token, split

PHRASE_WORDS = 4
MIN_TYPED_TOKENS = 5
MIN_SHAPE_TOKENS = 9
# Chinese and Japanese have no spaces, and two characters are about a word.
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d_\u3040-\u9fff]{2,}")
_KIND_BITS = 3
Numbers = NDArray[np.int64]


class Kind(IntEnum):
    """What a trait is a hash of."""

    COMPUTATION = 0
    TYPING = 1
    """A statement with its names and spaces."""
    IDLE = 2
    """A statement that does nothing."""
    PHRASE = 3
    """A few words in a row, of a comment or of text."""
    DOCSTRING = 4
    """A phrase of a function's docstring, which often comes from the course's own material."""
    OUTPUT = 5
    """A wrong output that no known mistake explains."""
    SHAPE = 6
    """A statement with its brackets and order, but without its names."""


class Traits(Struct):
    """All the traits of one student's work."""

    hashes: Numbers
    """Distinct and sorted. The lowest bits of each are its `Kind`."""
    functions: Numbers
    """For each, the number of the function that it first occurs in."""


def kinds_of(hashes: Numbers) -> Numbers:
    """The `Kind` of each trait."""
    return np.asarray(hashes & (2**_KIND_BITS - 1))


def _trait(kind: Kind, *hashes: int) -> int:
    return hash(hashes) >> _KIND_BITS << _KIND_BITS | kind


def traits_of(documents: Iterable[ShownDocument], wrong_outputs: Iterable[str] = ()) -> Traits:
    """The traits of these files, and of the signatures of their wrong outputs."""
    located, function_of = _scan(documents)
    hashes = [trait for trait, _ in located]
    functions = [function_of.get(place, 0) for _, place in located]
    for output in wrong_outputs:
        hashes.append(_trait(Kind.OUTPUT, text_hash(output)))
        functions.append(0)
    distinct, firsts = np.unique(np.array(hashes, np.int64), return_index=True)
    return Traits(distinct, np.array(functions, np.int64)[firsts])


def located_traits(documents: Iterable[ShownDocument]) -> list[tuple[int, Place]]:
    """Each trait of these files, once for each line that it is on."""
    return _scan(documents)[0]


def _scan(documents: Iterable[ShownDocument]) -> tuple[list[tuple[int, Place]], dict[Place, int]]:
    statements: list[Statement] = []
    found = []
    for document in documents:
        for index, cell in enumerate(document.cells):
            if cell.kind == "text":
                found += _phrases([Remark(cell.source, (document.name, text_cell(index), 1))])
                continue
            code, remarks = split(document.name, cell.number, cell.source)
            statements += code
            found += _phrases(remarks)
    idle, function_of = idle_statements(statements), _function_numbers(statements)
    # Useless lines must not hide a copy. In a script, what is never used may be the result.
    padding = {id(each) for each in idle if function_of[each.tokens[0].place]}
    for piece, place in Program([each for each in statements if id(each) not in padding]).pieces:
        found.append((_trait(Kind.COMPUTATION, piece), place))
    for tokens, typed in statements:
        if len(tokens) >= MIN_TYPED_TOKENS:
            found.append((_trait(Kind.TYPING, text_hash(typed)), tokens[0].place))
        if len(tokens) >= MIN_SHAPE_TOKENS:
            found.append((_trait(Kind.SHAPE, *_shape(tokens)), tokens[0].place))
    for tokens, _ in idle:
        found.append((_trait(Kind.IDLE, *_shape(tokens)), tokens[0].place))
    return found, function_of


def _shape(tokens: list[Token]) -> list[int]:
    return [0 if token.kind == "name" else text_hash(token.text) for token in tokens]


def _function_numbers(statements: list[Statement]) -> dict[Place, int]:
    """For each line up to a cell's last statement, how many functions have begun by then."""
    numbers: dict[Place, int] = {}
    count = 0
    for tokens, _ in statements:
        file, cell, line = tokens[0].place
        above = line - 1
        while above and (file, cell, above) not in numbers:
            numbers[file, cell, above] = count
            above -= 1
        count += tokens[0].text in ("def", "function")
        for own in range(line, tokens[-1].place[2] + 1):
            numbers[file, cell, own] = count
    return numbers


def text_cell(index: int) -> int:
    """A text cell has no number, so a `Place` has this for it, from its index among all cells."""
    return -1 - index


def _phrases(remarks: list[Remark]) -> list[tuple[int, Place]]:
    """A phrase may run over the end of a line, since text is easily wrapped anew."""
    found = []
    words: list[tuple[int, Place]] = []
    last_line = 0
    for text, (file, cell, first_line), is_docstring in remarks:
        kind = Kind.DOCSTRING if is_docstring else Kind.PHRASE
        if is_docstring or first_line > last_line + 1:
            words = []
        for last_line, line in enumerate(text.casefold().split("\n"), first_line):
            for word in _WORD.findall(line):
                words = [*words[1 - PHRASE_WORDS :], (text_hash(word), (file, cell, last_line))]
                if len(words) == PHRASE_WORDS:
                    phrase = _trait(kind, *[hashed for hashed, _ in words])
                    found += [(phrase, place) for place in {words[0][1], words[-1][1]}]
    return found
