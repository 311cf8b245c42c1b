"""A student's PDF, shown as pictures of its pages.

Only a confined worker opens the file, and only pixels come back. So neither this process nor the
browser parses it, and its scripts, links and attachments do nothing.
"""

import io
import time
from collections import Counter
from contextlib import suppress

from flask import Blueprint, abort, request, send_file
from msgspec import Struct
from werkzeug import Response

from grader.course.records import HandIn, StoredFile
from grader.review.context import row_of, shared_class
from grader.sandbox.connection import TICK, start_worker
from grader.sandbox.isolation import Isolation
from grader.sandbox.process import InProcess, MachineFault, Process, Start

MAX_PAGES = 200
MAX_CPU_SECONDS = 5
MAX_SECONDS = 30
MAX_REPLY_BYTES = 20 << 20
MAX_SLOW_PAGES = 2
MEMORY_MIB = 1024
blueprint = Blueprint("pdfs", __name__)
_page_counts: dict[str, int] = {}
"""By the digest of the file, like the next."""
_slow_pages: Counter[str] = Counter()


class Unreadable(Exception):
    """The file is damaged or locked, or passed a limit."""


class ShownPdf(Struct):
    """One PDF of a hand-in, as a page has it."""

    index: int
    """Among the hand-in's files."""
    name: str
    pages: int | None
    """None if it was not opened, and 0 if it could not be."""


def is_pdf(file: StoredFile) -> bool:
    """Whether it is named as one, and was kept."""
    return bool(file.blob and file.path) and file.path[-1].lower().endswith(".pdf")


def pdfs_in(handin: HandIn | None) -> list[ShownPdf]:
    """The hand-in's PDFs. One is opened: that which the address names, or else the largest, since
    the others are often figures."""
    files = {at: file for at, file in enumerate(handin.files if handin else []) if is_pdf(file)}
    chosen = request.args.get("pdf", -1, int)
    if chosen not in files:
        chosen = max(files, key=lambda at: (not files[at].replaced, files[at].size), default=-1)
    return [
        ShownPdf(at, "/".join(file.path), _count_pages(file) if at == chosen else None)
        for at, file in files.items()
    ]


@blueprint.get("/students/<id>/files/<int:number>/<int:index>/pages/<int:page>")
def picture(id: str, number: int, index: int, page: int) -> Response:
    """One page of a PDF, as a PNG that we make from its pixels."""
    from PIL import Image

    handin = row_of(id).account.handin(number)
    files = handin.files[index : index + 1] if handin else []
    if not (files and is_pdf(files[0]) and 1 <= page <= min(_count_pages(files[0]), MAX_PAGES)):
        abort(404, "There is no such page.")
    content = io.BytesIO()
    try:
        _, size, pixels = _read(files[0], page)
        Image.frombytes("RGB", size, pixels).save(content, "PNG", compress_level=1)
    except (Unreadable, MachineFault, ValueError):
        abort(422, "That page cannot be drawn.")
    content.seek(0)
    return send_file(content, "image/png")


def _count_pages(file: StoredFile) -> int:
    if file.blob not in _page_counts:
        try:
            _page_counts[file.blob] = _read(file, 0)[0]
        except Unreadable:
            _page_counts[file.blob] = 0
        except MachineFault:
            return 0
    return _page_counts[file.blob]


def _read(file: StoredFile, page: int) -> tuple[int, tuple[int, int], bytes]:
    """The number of pages, and this page's size and pixels."""
    # A file must not hold the app up once for each of its pages.
    if _slow_pages[file.blob] >= MAX_SLOW_PAGES:
        raise Unreadable
    classroom = shared_class().classroom
    content = classroom.ledger.blob(file.blob)
    isolation = Isolation(
        confine=classroom.setup.confine,
        private=tuple(classroom.setup.key.stamp.sources),
        memory_mib=MEMORY_MIB,
        nobody_without_landlock=False,
    )
    process = start_worker(Start(isolation, InProcess("grader.review.pdf_worker")))
    try:
        reply = _exchange(process, f"{page} {len(content)}\n".encode() + content)
        header, _, pixels = reply.partition(b"\n")
        count, width, height = map(int, header[:100].split())
    except TimeoutError:
        _slow_pages[file.blob] += 1
        raise Unreadable from None
    except (OSError, ValueError):
        raise Unreadable from None
    finally:
        process.end()
    if min(count, width, height) < 0 or len(pixels) != 3 * width * height:
        raise Unreadable
    return count, (width, height), pixels


def _exchange(process: Process, order: bytes) -> bytes:
    """All that the worker writes before it ends. Raises TimeoutError at a limit of time."""
    deadline, reply = time.monotonic() + MAX_SECONDS, bytearray()
    process.channel.settimeout(MAX_SECONDS)
    process.channel.sendall(order)
    process.channel.settimeout(TICK)
    while len(reply) <= MAX_REPLY_BYTES:
        with suppress(TimeoutError):
            piece = process.channel.recv(1 << 20)
            if not piece:
                return bytes(reply)
            reply += piece
        sample = process.sample()
        if sample.over_memory_limit:
            break
        if sample.cpu_seconds > MAX_CPU_SECONDS or time.monotonic() > deadline:
            raise TimeoutError
    raise Unreadable
