"""Hiding students' names, for marking without bias.

A name can stand in any sentence of any page, in a file's name, and in the work itself. So it is
replaced in the finished page, where no template can forget it. What a form sends is left alone.
"""

import html
import re
from collections import Counter
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

from grader.course.account import Account
from grader.review.shared_class import SharedClass, public_id

MIN_NAME_LENGTH = 3
MIN_ID_DIGITS = 5
# A file name that this many students use is the assignment's, and tells nothing.
COMMON_FILE_NAME = 3
_PIECE = re.compile(r"(<textarea\b[^<]*</textarea>|<[^<>]*>)")
_SHOWN_ATTRIBUTE = re.compile(r'( (?:title|alt|aria-label|id)="| href="#)([^"]*)')
_WORD = re.compile(r"[^\W_]+")


def alias(key: str) -> str:
    """What a student is called while names are hidden. It is the same on every page."""
    return f"Student {public_id(key)[:5].upper()}"


def file_alias(name: str) -> str:
    """Likewise for a file, whose ending is kept."""
    return f"file-{public_id(name)[:4]}{PurePosixPath(name).suffix[:8]}"


def _aliases(shared_class: SharedClass) -> dict[str, str]:
    """For each name, login, id and telling file name in the class, what stands in its place."""
    found: dict[str, str] = {}
    files: Counter[str] = Counter()
    for account in list(shared_class.classroom.accounts.values()):
        row = shared_class.rows.get(account.student.key)
        people = (
            [account.student, *(seat.student for seat in row.seats)] if row else [account.student]
        )
        names = [row.name] if row else []
        for who in people:
            last, _, first = who.name.partition(", ")
            names += [who.name, f"{first} {last}".strip(), who.label, who.id, *who.other_ids]
        found |= dict.fromkeys(filter(None, names), alias(account.student.key))
        files.update(_file_names(account))
    for name, users in files.items():
        if users < COMMON_FILE_NAME and PurePosixPath(name).suffix:
            found[name] = file_alias(name)
        elif users < COMMON_FILE_NAME:
            found[f"{name}/"] = "folder/"
    return found


def _file_names(account: Account) -> set[str]:
    names: set[str] = set()
    for handin in account.handins:
        for file in handin.files:
            names.update(file.path, file.origin.replace("\\", "/").split("/"))
    return names - {""}


def without_names(page: str, shared_class: SharedClass) -> str:
    """The page, with each of the class's names replaced in its text and its tooltips."""
    aliases = _aliases(shared_class)
    words = set(_WORD.findall(html.unescape(page).casefold()))
    present = [name for name in aliases if words.issuperset(_WORD.findall(name.casefold()))]
    present.sort(key=len, reverse=True)
    # A short name, such as 12, is known only where a page sets it apart as a name.
    in_text = [name for name in present if len(name) >= _shortest(name)]
    # In code, one word may be a variable that a student's file happens to be named after.
    in_code = [name for name in in_text if not name.isalpha()]
    patterns = {False: _any_of(in_text), True: _any_of(in_code)}

    def replaced(text: str, is_code: bool = False) -> str:
        return patterns[is_code].sub(lambda found: aliases[found[0]], text)

    def in_attribute(found: re.Match[str]) -> str:
        if found[1].endswith("#"):
            return found[1] + quote(replaced(unquote(found[2])))
        return found[1] + html.escape(replaced(html.unescape(found[2])))

    pieces, tag, is_code = [], "", False
    for piece in _PIECE.split(page):
        if piece.startswith("<"):
            tag = piece
            is_code = tag.startswith("<code") or (is_code and tag != "</code>")
            pieces.append(_SHOWN_ATTRIBUTE.sub(in_attribute, tag))
            continue
        text = html.unescape(piece)
        if tag.startswith("<bdi") and text in aliases:
            text = aliases[text]
        else:
            text = replaced(text, is_code)
        pieces.append(html.escape(text, quote=False))
    return "".join(pieces)


def _shortest(name: str) -> int:
    return MIN_ID_DIGITS if name.isdecimal() else MIN_NAME_LENGTH


def _any_of(names: list[str]) -> re.Pattern[str]:
    """Matches any of them that is not the middle of a word."""
    choices = [re.escape(name) + r"(?![^\W_])" * name[-1].isalnum() for name in names]
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(choices) or '(?!)'})")
