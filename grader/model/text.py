"""Small pieces of wording that many messages share."""

import unicodedata
from collections.abc import Iterable


def printable(text: str) -> str:
    """Spell out control characters, so that someone else's text cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def fold(name: str) -> str:
    """A name or id in a form for comparing: without case, extra spaces or leading zeros, which
    change when it is retyped or saved by a spreadsheet."""
    name = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).lstrip("'")
    return (name.lstrip("0") or "0") if name.isdecimal() else name


def shorten(text: str, limit: int) -> str:
    """The text, cut to `limit` characters with an ellipsis if it is longer."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def nearest(word: str, known: Iterable[str], *, cutoff: float = 0.5) -> str | None:
    """The known word that is most like `word`, ignoring case, if any is close."""
    import difflib

    by_lower_case = {name.lower(): name for name in known}
    matches = difflib.get_close_matches(word.lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest valid word, or else all of them."""
    names = list(known)
    if match := nearest(word, names):
        return f"Did you mean `{match}`?"
    return f"Choose from: {', '.join(names)}." if names else "There is none to choose from."


def joined_names(names: Iterable[str]) -> str:
    """As in `a, b and c`."""
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def points(value: float) -> str:
    """A number of points as people write it: `7.5` or `10`."""
    return f"{round(value, 4):g}"
