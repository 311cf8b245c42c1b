"""The code in a Matlab live script, which is a zip with a document in it."""

import encodings.cp437  # noqa: F401 (zipfile needs it, and a confined worker may not find it)
import io
import zipfile
from xml.etree import ElementTree

from grader.model.errors import GradeError
from grader.model.submission import MAX_NOTEBOOK_BYTES

WORD_PROCESSING = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def is_live_script(name: str) -> bool:
    """Whether the name is a live script's."""
    return name.lower().endswith(".mlx")


def live_code(name: str, content: bytes, max_bytes: int = MAX_NOTEBOOK_BYTES) -> str:
    """Its lines are numbered as in Matlab's editor. Raises GradeError if it is damaged."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as live, live.open("matlab/document.xml") as xml:
            document = ElementTree.fromstring(xml.read(max_bytes))
    except Exception:  # A damaged zip raises almost anything.
        raise GradeError(f"{name} is not a Matlab live script, or is damaged.") from None
    is_code = f"{WORD_PROCESSING}pPr/{WORD_PROCESSING}pStyle[@{WORD_PROCESSING}val='code']"
    return "\n".join(
        "".join(text.text or "" for text in paragraph.iter(f"{WORD_PROCESSING}t"))
        for paragraph in document.iter(f"{WORD_PROCESSING}p")
        if paragraph.find(is_code) is not None
    )
