"""Which answers to a question are the same or nearly so, and the words in which they differ.

Only case, spacing and the stops between words are taken to mean nothing. Whether any other
difference matters is for the marker to say, who is shown each one.
"""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

from msgspec import Struct

from grader.course.records import AnswerText, digest
from grader.course.views.rows import Row
from grader.model.rubric import Check

MAX_VARIANTS = 12
MAX_CHANGED_WORDS = 6
_WORDS_PER_CHANGE = 4
_CONTEXT = 12
# A line of code's indentation counts as a word, and so does a Chinese or Japanese character.
_WORD = re.compile(r"\n[ \t]*|^[ \t]+|\d+(?:[.,]\d+)*|[^\W\u3040-\u9fff]+(?:['’]\w+)?|\S")
_STOP = re.compile(r"[.,](?=\s|$)")
_WEIGHTY = re.compile(
    r"\d|n['’]t$|^(no|not|never|none|neither|nor|cannot|without|yes|true|false|[-+−<>=≠])$", re.I
)


class Variant(Struct):
    """The students who wrote one text, which is like that of the answer that is open."""

    id: str
    text: str
    rows: list[Row]
    has_same_words: bool
    """It differs at most in case, spacing and stops."""


class Piece(Struct, frozen=True):
    """A stretch of a variant's text. `kind` is "same", "added" or "removed"."""

    kind: str
    text: str


def text_of(row: Row, check: str) -> AnswerText | None:
    return row.result.texts.get(check) if row.result else None


def variant_id(row: Row, check: str) -> str:
    """The same for students whose answers read the same. Empty if no answer was found."""
    found = text_of(row, check)
    if not (found and row.result and row.result.answers):
        return ""
    return _digest(found.text) if found.is_whole else row.result.answers[check]


@lru_cache(20_000)
def _digest(text: str) -> str:
    return digest(text)


def prompt_of(rows: list[Row], question: Check) -> str:
    """The sentences with which nearly all of a notebook's answers begin, being the starter's."""
    if not (question.manual and question.manual.after):
        return ""
    texts = sorted(found.text for row in rows if (found := text_of(row, question.id)))
    spare = len(texts) // 10
    # What the first and the last of sorted texts begin with, all between them do.
    first, last = (texts[spare], texts[-1 - spare]) if texts else ("", "")
    shared = first[: next((at for at, c in enumerate(first) if c != last[at]), len(first))]
    sentences = re.match(r"(?s).*(\n|[.?:][}$*_\s]+)", shared)
    return sentences[0] if sentences else ""


def variants(row: Row, check: str, others: Iterable[Row], prompt: str = "") -> list[Variant]:
    """The answers among `others` that are like this student's, the closest first. Sharing the
    `prompt` does not make two answers alike."""
    own, own_id = text_of(row, check), variant_id(row, check)
    if not (own and own_id):
        return []
    found: dict[str, Variant] = {}
    distances: dict[str, int | None] = {own_id: -1}
    for other in others:
        id, theirs = variant_id(other, check), text_of(other, check)
        if not (id and theirs):
            continue
        if id not in distances:
            are_whole = own.is_whole and theirs.is_whole
            distances[id] = _distance(own.text, theirs.text, prompt) if are_whole else None
        distance = distances[id]
        if distance is not None:
            found.setdefault(id, Variant(id, theirs.text, [], distance <= 0)).rows.append(other)
    return sorted(found.values(), key=lambda variant: distances[variant.id] or 0)[:MAX_VARIANTS]


@lru_cache(20_000)
def _words(text: str) -> tuple[tuple[str, ...], frozenset[str]]:
    """The words in order, and as a set. A lone letter keeps its case, since X is not x."""
    words = [w.lower() if len(w) > 1 else w for w in _WORD.findall(_STOP.sub("", text))]
    return tuple(words), frozenset(words)


def _distance(own: str, other: str, prompt: str) -> int | None:
    """About how many words differ, or None if that is too many to call the texts alike."""
    (first, first_set), (second, second_set) = _words(own), _words(other)
    if first == second:
        return 0
    written = len(first) - len(_words(prompt)[0])
    most = min(MAX_CHANGED_WORDS, written // _WORDS_PER_CHANGE)
    if len(first_set - second_set) > most or len(second_set - first_set) > most:
        return None
    # Counting is far quicker than aligning, and the marker is shown any change of order.
    ours, theirs = Counter(first), Counter(second)
    changed = max((ours - theirs).total(), (theirs - ours).total(), 1)
    return changed if changed <= most else None


def differences(own: str, other: str) -> list[Piece]:
    """The other text, with each word that it adds or lacks. Long stretches that agree are cut."""
    ours, theirs = own.split("\n"), other.split("\n")
    # A notebook's answer begins with the question, which need not be read again.
    while len(ours) > 1 and len(theirs) > 1 and ours[0] == theirs[0]:
        del ours[0], theirs[0]
    first, second = _spaced_words("\n".join(ours)), _spaced_words("\n".join(theirs))
    bare = [[word.rstrip(" ") if word.strip() else word for word in w] for w in (first, second)]
    pieces = []
    for change, i, j, k, m in SequenceMatcher(None, bare[0], bare[1], False).get_opcodes():
        if change == "delete" and i and first[i - 1].endswith(" ") and second[k - 1][-1] != " ":
            pieces.append(Piece("removed", " " + "".join(first[i:j])))
        elif change != "equal":
            pieces += [Piece("removed", "".join(first[i:j])), Piece("added", "".join(second[k:m]))]
        elif m - k > 3 * _CONTEXT:
            kept = [*second[k : k + _CONTEXT], "… ", *second[m - _CONTEXT : m]]
            pieces.append(Piece("same", "".join(kept)))
        else:
            pieces.append(Piece("same", "".join(second[k:m])))
    return [piece for piece in pieces if piece.text]


def _spaced_words(text: str) -> list[str]:
    return re.findall(f"(?:{_WORD.pattern}) *", text)


def is_weighty(pieces: list[Piece]) -> bool:
    """Whether a number, a sign or a negation is among the differences. It only adds a warning."""
    changed = " ".join(piece.text for piece in pieces if piece.kind != "same")
    return any(_WEIGHTY.search(word) for word in _WORD.findall(changed))
