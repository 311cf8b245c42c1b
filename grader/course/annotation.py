"""Putting feedback into a student's own script or notebook, and taking earlier feedback out."""

import codecs
import io
import re
import tokenize
from typing import Any

from anyascii import anyascii

from grader.course.late import HEADLINE
from grader.source.notebooks import Notebook, cell_for, notebook_with, parse_notebook, text_cell

HEADING = "Feedback on "
"""How the feedback begins. With the note and the rules, it is how we know our own text again."""
_NOTE = "Your feedback is at the end of this file."
_ANY_NOTE = rf"(?:{HEADLINE} )?{re.escape(_NOTE)}"
_OPENING_RULE = "-" * 76
_CLOSING_RULE = "=" * 76
_FEEDBACK_CELL = re.compile(rf"(`{{3,}})text\n{HEADING}.*\n\1", re.DOTALL)
_TRIPLE_QUOTES = re.compile(rb"'{3}|\"{3}")


def script_with_feedback(script: bytes, text: str, sign: str, late: str = "") -> bytes:
    """The script with a note at the top and `text` at the end, as comments that begin with `sign`.

    No line moves, so a line's number is the same here, in the report and in the student's own copy.
    The note begins with `late`, the headline of any deduction.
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
        _add_note(lines, comment(f"{late} {_NOTE}".strip()), sign.encode())
        lines.append(b"")
    feedback = map(comment, [_OPENING_RULE, *text.splitlines(), _CLOSING_RULE])
    return mark + newline.join([*lines, *feedback]) + newline


def script_for_comparing(script: bytes, sign: str) -> bytes:
    """The same bytes for a script with and without our feedback, wherever the note stands."""
    evened = script_with_feedback(script, HEADING, sign)
    lines = re.sub(f"{re.escape(sign)} {_ANY_NOTE}".encode(), b"", evened).splitlines()
    return b"\n".join(line.rstrip() for line in lines if line.strip())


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


def _own_lines(lines: list[bytes], sign: str) -> list[bytes]:
    """The lines up to the student's last, with those of earlier feedback left blank."""
    opening, closing, heading = (
        f"{sign} {words}".encode() for words in (_OPENING_RULE, _CLOSING_RULE, HEADING)
    )
    own, in_feedback = [], False
    for at, line in enumerate(lines):
        following = lines[at + 1] if at + 1 < len(lines) else b""
        if line == opening and following.startswith(heading):
            in_feedback = True
        elif not line.startswith(sign.encode()):
            in_feedback = False
        own.append(b"" if in_feedback else line)
        if line == closing:
            in_feedback = False
    while own and not own[-1].strip():
        own.pop()
    return own


def _add_note(lines: list[bytes], note: bytes, sign: bytes) -> None:
    """Put the note at the end of the first line where a comment changes nothing."""
    earlier = re.compile(re.escape(sign) + f" {_ANY_NOTE}$".encode())
    for at, line in enumerate(lines):
        match = earlier.search(line)
        if match:
            lines[at] = line[: match.start()] + note
            return
    open_quotes = None
    for at, line in enumerate(lines):
        for quotes in _TRIPLE_QUOTES.findall(line):
            if open_quotes in (None, quotes):
                open_quotes = None if open_quotes else quotes
        # A comment may be a shebang, an encoding, or the start of one of Matlab's blocks.
        is_comment = line.lstrip().startswith((sign, b"#"))
        if not (open_quotes or is_comment or line.rstrip().endswith(b"\\")):
            lines[at] = line + b"  " + note if line.strip() else note
            return


def notebook_with_feedback(content: bytes, text: str, late: str = "") -> bytes:
    """The notebook with a note in its first cell and `text` in its last. Feedback counts only code
    cells, so their numbers stay true. What is no notebook gives one with the feedback alone."""
    notebook = _read_notebook(content)
    own = [cell for cell in notebook["cells"] if not _is_ours(cell)] if notebook else []
    taken = [cell.get("id") for cell in own]

    def cell(id: str, source: str) -> dict[str, Any]:
        return cell_for(notebook, text_cell(source), f"{id}-{len(own)}" if id in taken else id)

    # A fence longer than any in the text keeps it from being read as Markdown or HTML.
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    cells = [*own, cell("feedback", f"{fence}text\n{text}\n{fence}")]
    if own:
        cells.insert(0, cell("feedback-note", f"{late} {_NOTE}".strip()))
    return notebook_with(cells, notebook)


def notebook_without_feedback(content: bytes) -> bytes:
    """The notebook less the cells that we once added. Without any, it keeps its bytes."""
    if HEADING.encode() not in content and _NOTE.encode() not in content:
        return content
    notebook = _read_notebook(content)
    if notebook is None or not any(map(_is_ours, notebook["cells"])):
        return content
    own = [cell for cell in notebook["cells"] if not _is_ours(cell)]
    return notebook_with(own, notebook)


def _read_notebook(content: bytes) -> Notebook | None:
    try:
        return parse_notebook(content.decode("utf-8-sig", errors="replace"))
    except ValueError:
        return None


def _is_ours(cell: dict[str, Any]) -> bool:
    source = cell["source"].strip()
    if cell["cell_type"] != "markdown":
        return False
    return bool(re.fullmatch(_ANY_NOTE, source) or _FEEDBACK_CELL.fullmatch(source))
