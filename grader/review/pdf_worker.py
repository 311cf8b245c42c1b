"""Inside a confined worker: open a student's PDF, and draw one page of it.

The request is a line with the page's number and the file's size, and then the file. The reply is a
line with the number of pages and the picture's width and height, and then its RGB pixels.
"""

from typing import BinaryIO

import pypdfium2  # type: ignore[import-untyped]

WIDTH, MAX_HEIGHT = 1400, 4000


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """For page 0, only count the pages. A file that cannot be read gets no reply."""
    number, size = map(int, requests.readline().split())
    document = pypdfium2.PdfDocument(requests.read(size))
    width, height, pixels = 0, 0, b""
    if number:
        document.init_forms()  # or what was typed into a form's fields is not drawn
        page = document[number - 1]
        scale = min((WIDTH - 1) / page.get_width(), (MAX_HEIGHT - 1) / page.get_height())
        bitmap = page.render(scale, rev_byteorder=True, maybe_alpha=False)
        width, height = bitmap.width, bitmap.height
        pixels = bytes(bitmap.buffer)
    replies.write(f"{len(document)} {width} {height}\n".encode() + pixels)
    replies.flush()
