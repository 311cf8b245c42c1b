"""Our comment and page, among whatever a person has written or attached.

An attempt has one comment and one set of files, and saving replaces the whole of either.
"""

import html
import re

from grader.course.link.interface import OUR_PAGE, Parcel
from grader.course.link.moodle.replies import Assignment, Plugin, StoredFile
from grader.course.link.moodle.service import Service
from grader.course.link.session import MAX_REPLY
from grader.course.records import digest

_HTML = 1
_EDITOR = "assignfeedbackcomments_editor"
_OUR_COMMENT = re.compile(r'<p class="grader-(\w+)"[^<>]*>((?:(?!<p[ >]).)*?)</p>', re.DOTALL)


def files_beside_page(assignment: Assignment, plugins: list[Plugin]) -> list[StoredFile]:
    """The files in the place where the page goes, oldest first.

    Feedback files are off unless a teacher turns them on. Then the comment holds the page.
    """
    place = "file" if assignment.takes_feedback("file") else "comments"
    files = [file for plugin in plugins if plugin.type == place for file in plugin.files]
    return sorted(files, key=lambda file: file.timemodified)


def form_fields(
    service: Service, assignment: Assignment, plugins: list[Plugin], parcel: Parcel
) -> dict[str, str | int]:
    """Upload the page, and return the fields of the grading form that save it and the comment."""
    draft = 0
    for file in files_beside_page(assignment, plugins):
        if not OUR_PAGE.fullmatch(file.filename):
            content = service.download(file.fileurl, file.size, MAX_REPLY)
            draft = service.upload(draft, file.filepath, file.filename, content)
    draft = service.upload(draft, "/", parcel.page_name, parcel.page)

    fields: dict[str, str | int] = {}
    words = _as_html(parcel.comment)
    if assignment.takes_feedback("file"):
        fields[f"files_{parcel.member}_filemanager"] = draft
    else:
        fields[f"{_EDITOR}[itemid]"] = draft
        words += f'<br><a href="@@PLUGINFILE@@/{parcel.page_name}">{parcel.page_name}</a>'
    if assignment.takes_feedback("comments"):
        fields |= {f"{_EDITOR}[text]": _with_ours(plugins, words), f"{_EDITOR}[format]": _HTML}
    return fields


def _with_ours(plugins: list[Plugin], words: str) -> str:
    """The comment, with these words in place of our earlier ones, unless a person edited those."""
    theirs = "".join(f.text for p in plugins if p.type == "comments" for f in p.editorfields)
    # Some versions give every comment's format as 0, so go by the text. The editors write HTML.
    if not re.search(r"</\w+>|<(br|img)\b", theirs):
        theirs = _as_html(html.unescape(theirs))
    for match in _OUR_COMMENT.finditer(theirs):
        if match[1] == _fingerprint(match[2]):
            theirs = theirs.replace(match[0], "")
    # `nolink` keeps Moodle's filters from making links, smileys and formulas out of code.
    ours = f'<p class="grader-{_fingerprint(words)}"><span class="nolink">{words}</span></p>'
    return f"{theirs.strip()}\n{ours}".strip()


def _as_html(text: str) -> str:
    return html.escape(text.strip()).replace("\n", "<br>")


def _fingerprint(markup: str) -> str:
    """A digest of the words alone, since Moodle's editors rewrite the markup on every save."""
    return digest("".join(html.unescape(re.sub(r"<[^<>]*>", "", markup)).split()))[:10]
