"""What a Matlab or Octave file defines and uses, as a search of its text shows.

This runs outside the sandbox, so nothing here parses it.
"""

import re

from grader.languages.octave.syntax import NOT_WRITTEN
from grader.languages.outline import Needs, Outline
from grader.model.rubric import Rubric
from grader.model.submission import ANSWERS
from grader.source.live_scripts import is_live_script

_COMMENT_LINE = re.compile(r"^[ \t]*[%#].*", re.MULTILINE)
_CONTINUATION = re.compile(r"\.\.\..*\n?")
_HEADER = re.compile(r"^[ \t]*function\b(?:[^=(\n]{0,500}=)?[ \t]*(\w+)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"\b(\w{1,100})(?:\.\w{1,100})?[ \t]{0,100}=(?!=)[ \t]*(@|\[\]|)")


def outline(name: str, module: str, content: bytes, rubric: Rubric) -> Outline:
    """The graded names in a file. Two files are copies only if all of their code is the same."""
    if is_live_script(name):
        return Outline(is_packed=True)
    text = _code_in(content)
    code = " ".join(text.split())
    graded = {}
    for function, entry in rubric.with_role("function").items():
        for spelling in (function, *entry.aliases):
            graded[spelling] = function
    # A person must see the file of a function that is marked by hand.
    graded |= {check.id: check.id for check in rubric.checks if check.manual}
    assignments = _ASSIGNMENT.findall(text)
    written = [word for word, value in assignments if value == "@"]
    for header in _HEADER.finditer(text):
        if NOT_WRITTEN not in _first_lines(text, header.end()):
            written.append(header[1])

    found = Outline(answers={graded[word]: code for word in written if word in graded})
    found.essence = code
    if code.startswith("function"):
        found.named_for = graded.get(module)
    if not found.named_for:
        values = {*rubric.constants, *rubric.with_role("variable"), ANSWERS}
        for word, value in assignments:
            if word in values and value != "[]":
                found.constants[word] = ""  # Scripts that try other values are no rivals.
    elif written:  # It is called by the file's name, whatever its header says.
        found.answers[found.named_for] = code
    found.is_starter = NOT_WRITTEN in text and not (written or found.constants)
    return found


def needs(name: str, content: bytes) -> Needs:
    """The words by which a file could call or load others."""
    text = "" if is_live_script(name) else _code_in(content)
    words = set(re.findall(r"\w+", text))
    return Needs(words, reads_data="load" in words or "read" in text)


def _code_in(content: bytes) -> str:
    """The text without its comment lines, and with continued lines joined."""
    text = re.sub(r"\r\n?", "\n", content.decode("utf-8-sig", "replace"))
    return _COMMENT_LINE.sub("", _CONTINUATION.sub(" ", text))


def _first_lines(text: str, start: int) -> str:
    """The rest of a function's header, and its first line of code."""
    return "".join([line for line in text[start : start + 500].split("\n") if line.strip()][:2])
