"""A student's files, made safe to show: highlighted code, a notebook's text and saved figures.

Nothing here parses or runs a program. Markup that a student wrote comes out as text, and a figure
as the address of an image, in which a browser runs and loads nothing.
"""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import Any, Literal

import msgspec
from markupsafe import Markup, escape
from msgspec import Struct
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from grader.model.errors import GradeError
from grader.model.files import MIB
from grader.model.submission import Submission, code_name, is_notebook
from grader.model.text import printable, shorten
from grader.source.live_scripts import is_live_script, live_code
from grader.source.notebooks import NotebookCell, Output, joined, notebook_cells

MAX_FILES = 20
MAX_CELLS = 1000
MAX_LINES = 5000
MAX_CHARACTERS = 300_000
MAX_OUTPUT_CHARACTERS = 4000
MAX_FIGURE_BYTES = 20 * MIB
MAX_LIVE_SCRIPT_BYTES = 5 * MIB
MAX_FORMULA_SIGNS = 1000
_FORMULA_SIGN = re.compile(r"\$|\\begin|\\[(\[]")
_LEXERS = {"py": "python", "ipynb": "python", "m": "octave", "mlx": "octave"}
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/svg+xml")
_PASTED_IMAGE = re.compile(r"data:(image/(?:png|jpeg|gif));base64,([A-Za-z0-9+/=]+)")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_STYLES = (
    (Comment, "c"),
    (String, "s"),
    (Number, "n"),
    (Keyword, "k"),
    (Operator.Word, "k"),
    (Name.Function, "f"),
    (Name.Class, "f"),
    (Name.Builtin, "b"),
)


class ShownOutput(Struct, frozen=True):
    """What a cell printed or drew. `content` is a figure's `data:` address."""

    kind: Literal["text", "figure"]
    content: str


class ShownCell(Struct, frozen=True):
    """A notebook's cell, or a whole program."""

    kind: Literal["code", "text"]
    source: str
    number: int | None = None
    """Its place among a notebook's code cells, from 1, as messages give it."""
    outputs: list[ShownOutput] = []

    @property
    def digest(self) -> str:
        """The same for cells in which each line's number means the same line."""
        return hashlib.sha256(self.source.encode(errors="replace")).hexdigest()[:16]


class ShownDocument(Struct, frozen=True):
    """One file, within the limits of what a page shows."""

    name: str
    cells: list[ShownCell]
    remark: str = ""


def documents_of(work: Submission, *, outputs: bool = True) -> list[ShownDocument]:
    """The main file, and then the programs that go with it."""
    others = [item for item in work.helpers.items() if language(item[0])][: MAX_FILES - 1]
    files = [(work.main_file, work.content), *others]
    return [read_document(name, content, outputs=outputs) for name, content in files]


def placed(comments: Sequence[Any], document: ShownDocument) -> dict[tuple[int | None, int], Any]:
    """By cell and line, the comments on this document. One that was written on another version of
    its cell has no place."""
    own = [comment for comment in comments if comment.file == document.name]
    sources = {(cell.number, cell.digest) for cell in document.cells} if own else set()
    found: dict[tuple[int | None, int], list[Any]] = {}
    for comment in own:
        if (comment.cell, comment.source) in sources:
            found.setdefault((comment.cell, comment.line), []).append(comment)
    return found


def unplaced(comments: Sequence[Any], documents: list[ShownDocument]) -> list[Any]:
    """The comments that have no place in any of these documents."""
    shown = []
    for document in documents:
        for on_one_line in placed(comments, document).values():
            shown += on_one_line
    return [comment for comment in comments if comment not in shown]


def language(name: str) -> str | None:
    """Pygments' name for the language of a program or notebook."""
    return _LEXERS.get((code_name(name) or "").lower().rpartition(".")[2])


def read_document(name: str, content: bytes, *, outputs: bool = True) -> ShownDocument:
    """A program or notebook, cut to the limits of a page. Without `outputs`, what a notebook
    printed and drew is left out."""
    if is_live_script(name):
        try:
            content = live_code(name, content, MAX_LIVE_SCRIPT_BYTES).encode()
        except GradeError:
            return ShownDocument(name, [], "This is not a readable live script.")
    if b"\0" in content:
        return ShownDocument(name, [], "This file is not text.")
    text = content.decode("utf-8-sig", errors="replace")
    cells, lines, characters = [], MAX_LINES, MAX_CHARACTERS
    try:
        notebook = is_notebook(code_name(name) or name)
        for cell in _shown_cells(text, outputs) if notebook else [ShownCell("code", text)]:
            whole = cell.source.replace("\r\n", "\n").replace("\r", "\n").rstrip()
            kept = "\n".join(whole[:characters].split("\n")[:lines])
            cells.append(msgspec.structs.replace(cell, source=kept))
            lines, characters = lines - kept.count("\n") - 1, characters - len(kept)
            if kept != whole or lines < 0 or len(cells) >= MAX_CELLS:
                return ShownDocument(name, cells, "The rest of this file is too long to show.")
    except ValueError:
        return ShownDocument(name, [], "This is not a readable notebook.")
    return ShownDocument(name, cells)


def _shown_cells(text: str, with_outputs: bool) -> Iterator[ShownCell]:
    number, room = 0, MAX_FIGURE_BYTES
    for cell in notebook_cells(text):
        source, outputs = cell.source, []
        for output in _outputs(cell) if with_outputs else ():
            room -= len(output.content)
            outputs.append(output if room > 0 else ShownOutput("text", "(too much output to show)"))
            if room <= 0:
                break
        if cell.is_code:
            number += 1
            yield ShownCell("code", source, number, outputs)
        else:
            yield ShownCell("text", _PASTED_IMAGE.sub("figure", source), None, outputs)


def _outputs(cell: NotebookCell) -> Iterator[ShownOutput]:
    try:
        saved = msgspec.convert(cell.outputs or [], list[Output])
        attached = msgspec.convert(cell.attachments or {}, dict[str, dict[str, Any]])
    except (msgspec.ValidationError, UnicodeError):
        yield ShownOutput("text", "(its output cannot be read)")
        return
    pasted = [{kind: data} for kind, data in _PASTED_IMAGE.findall(cell.source)]
    for output in saved + [Output(data=data) for data in (*attached.values(), *pasted)]:
        error = output.ename and joined([output.ename, output.evalue], ": ")
        text = joined(output.text) or joined(output.data.get("text/plain")) or error
        if kind := next((kind for kind in _IMAGES if kind in output.data), None):
            data = joined(output.data[kind])
            encoded = b64encode(data.encode()).decode() if "svg" in kind else "".join(data.split())
            yield ShownOutput("figure", f"data:{kind};base64,{encoded}")
        elif text.strip():
            text = shorten(text.replace("\r\n", "\n").rstrip(), MAX_OUTPUT_CHARACTERS)
            yield ShownOutput("text", printable(_COLOUR_CODE.sub("", text).replace("\r", "\n")))


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False)


def tokens(name: str, source: str) -> Iterator[tuple[Any, str]]:
    """Pygments' tokens for a piece of this file."""
    # Its search for docstrings takes quadratic time on lines that hold only spaces.
    source = "\n".join(line.rstrip() for line in source.split("\n"))
    return iter(_lexer(language(name) or "text").get_tokens(source))


@cache
def _style(token: Any) -> str:
    return next((style for kind, style in _STYLES if token in kind), "")


def highlighted(name: str, source: str) -> list[Markup]:
    """Each line as HTML."""
    lines: list[list[str]] = [[]]
    for style, alike in groupby(tokens(name, source), lambda token: _style(token[0])):
        text = str(escape(printable("".join(text for _, text in alike))))
        for index, piece in enumerate(text.split("\n")):
            if index:
                lines.append([])
            if piece:
                lines[-1].append(f'<span class="{style}">{piece}</span>' if style else piece)
    return [Markup("".join(line)) for line in lines[: source.count("\n") + 1]]


@cache
def _markdown(with_formulas: bool) -> Any:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.disable(["link", "image", "autolink", "reference"])
    if with_formulas:
        from grader.report.formulas import add_formulas

        add_formulas(parser)
    return parser


def prose(source: str) -> Markup:
    """Markdown as HTML, with its formulas drawn, and without links or embedded HTML."""
    source = re.sub(r"!\[[^\]\n]{0,200}\]\((?:attachment:[^)\n]{0,200}|figure)\)", "", source)
    return Markup(_markdown(may_have_formulas(source)).render(printable(source)))


def may_have_formulas(text: str) -> bool:
    """Whether to look for any. That needs slow imports, and a search ahead from each sign."""
    return 0 < len(_FORMULA_SIGN.findall(text)) <= MAX_FORMULA_SIGNS
