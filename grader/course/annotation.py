"""Putting feedback into a student's own script or notebook, and taking earlier feedback out."""

import codecs
import io
import json
import re
import tokenize
from typing import Any

from anyascii import anyascii

from grader.source.notebooks import parse_notebook

HEADING = "Feedback on "
"""How the feedback begins. With the note and the rules, it is how we know our own text again."""
_NOTE = "Your feedback is at the end of this file."
_OPENING_RULE = "-" * 76
_CLOSING_RULE = "=" * 76
_FEEDBACK_CELL = re.compile(rf"(`{{3,}})text\n{HEADING}.*\n\1", re.DOTALL)
# These mean something only on the first two lines of a script.
_SHEBANG_OR_ENCODING = re.compile(rb"#!|[ \t\f]*#.*coding[:=]")

Notebook = dict[str, Any]


def script_with_feedback(script: bytes, text: str, name: str, sign: str) -> bytes:
    """The script with a note at the top and `text` at the end, as comments that begin with `sign`.

    The student's own lines keep their bytes. Where `text` cites a line of the file `name`, the
    number is changed to where that line now is.
    """
    if script.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # which nothing can run
        script = script.decode("utf-16", errors="replace").encode()
    mark = codecs.BOM_UTF8 if script.startswith(codecs.BOM_UTF8) else b""
    script = script.removeprefix(mark)
    encoding = _encoding_of(script)
    newline = b"\r\n" if b"\r\n" in script else b"\n"

    def comment(words: str) -> bytes:
        return _encoded(f"{sign} {words}".rstrip(), encoding)

    lines = _own_lines(script.splitlines(), sign)
    if lines:
        top = 0
        for at, (_, line) in enumerate(lines[:2]):
            if _SHEBANG_OR_ENCODING.match(line):
                top = at + 1
        lines.insert(top, (0, comment(_NOTE)))
        moved = {old: new for new, (old, _) in enumerate(lines, 1)}
        text = _renumbered(text, name, moved)
        lines.append((0, b""))
    feedback = map(comment, [_OPENING_RULE, *text.splitlines(), _CLOSING_RULE])
    return mark + newline.join([*(line for _, line in lines), *feedback]) + newline


def _encoding_of(script: bytes) -> str:
    """What the script declares, or else UTF-8. If it is not in that, only ASCII is safe to add."""
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(script).readline)
        script.decode(encoding)
    except (SyntaxError, UnicodeError, LookupError):
        return "ascii"
    return encoding


def _encoded(text: str, encoding: str) -> bytes:
    """A character that the encoding lacks is spelled in plain letters."""
    pieces = []
    for character in text:
        try:
            pieces.append(character.encode("ascii" if character.isascii() else encoding))
        except UnicodeError:
            pieces.append((anyascii(character) or "?").encode())
    return b"".join(pieces)


def _own_lines(lines: list[bytes], sign: str) -> list[tuple[int, bytes]]:
    """The lines that the student wrote, each with its number, up to the last that is not blank."""
    note, opening, closing, heading = (
        f"{sign} {words}".encode() for words in (_NOTE, _OPENING_RULE, _CLOSING_RULE, HEADING)
    )
    own, in_feedback = [], False
    for at, line in enumerate(lines):
        following = lines[at + 1] if at + 1 < len(lines) else b""
        if line == opening and following.startswith(heading):
            in_feedback = True
        elif in_feedback and line.startswith(sign.encode()):
            in_feedback = line != closing
        elif line != note:
            in_feedback = False
            own.append((at + 1, line))
    while own and not own[-1][1].strip():
        own.pop()
    return own


def _renumbered(text: str, name: str, moved: dict[int, int]) -> str:
    def now(match: re.Match[str]) -> str:
        return f"{match[1]}{moved.get(int(match[2]), match[2])}"

    return re.sub(rf"((?<![\w.-]){re.escape(name)}, line )(\d{{1,9}})", now, text)


def notebook_with_feedback(content: bytes, text: str) -> bytes:
    """The notebook with a note in its first cell and `text` in its last. Feedback counts only code
    cells, so their numbers stay true. What is no notebook gives one with the feedback alone."""
    empty: Notebook = {"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    notebook = _read_notebook(content) or empty
    own = [cell for cell in notebook["cells"] if not _is_ours(cell)]
    minor = notebook.get("nbformat_minor")
    taken = [cell.get("id") for cell in own]

    def cell(id: str, source: str) -> dict[str, object]:
        made: dict[str, object] = {"cell_type": "markdown", "metadata": {}, "source": source}
        # Cells must have an id from version 4.5 on, and must not before.
        if isinstance(minor, int) and minor >= 5:
            made["id"] = f"{id}-{len(own)}" if id in taken else id
        return made

    # A fence longer than any in the text keeps it from being read as Markdown or HTML.
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    cells = [*own, cell("feedback", f"{fence}text\n{text}\n{fence}")]
    if own:
        cells.insert(0, cell("feedback-note", _NOTE))
    return json.dumps(notebook | {"cells": cells}).encode()


def notebook_without_feedback(content: bytes) -> bytes:
    """The notebook less the cells that we once added. Without any, it keeps its bytes."""
    if HEADING.encode() not in content and _NOTE.encode() not in content:
        return content
    notebook = _read_notebook(content)
    if notebook is None or not any(map(_is_ours, notebook["cells"])):
        return content
    own = [cell for cell in notebook["cells"] if not _is_ours(cell)]
    return json.dumps(notebook | {"cells": own}).encode()


def _read_notebook(content: bytes) -> Notebook | None:
    try:
        return parse_notebook(content.decode("utf-8-sig", errors="replace"))
    except ValueError:
        return None


def _is_ours(cell: dict[str, Any]) -> bool:
    source = cell["source"].strip()
    if cell["cell_type"] != "markdown":
        return False
    return source == _NOTE or bool(_FEEDBACK_CELL.fullmatch(source))
