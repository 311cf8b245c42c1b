"""Class folders of format 3, in which a written answer could have one saved comment.

A comment held the answer's whole points, so it becomes a rubric item that adds them to 0. Any other
`batch` held the points that a group was given for one check.
"""

from collections.abc import Iterable, Iterator

from grader.formats.class_folder_2 import Record


def upgraded(records: Iterable[Record]) -> Iterator[Record]:
    """The records that are different in format 4."""
    comments, marks = None, []
    for key, kind, number, fields in records:
        if fields and kind == "comments":
            comments = fields.get("comments", [])
        elif fields and kind == "decision" and fields.get("batch", "").startswith("comment "):
            marks.append((key, number, fields))
        elif fields and kind == "decision" and fields.pop("batch", ""):
            yield key, kind, number, fields | {"for_group": True}
    # The marks from a comment that was deleted stayed as they were.
    kept = {f"comment {c['number']}": c for c in comments or [] if not c.get("deleted")}
    for key, number, fields in marks:
        comment = kept.get(fields.pop("batch"))
        if comment:
            fields["items"] = [comment["number"]]
        yield key, "decision", number, fields
    if comments is not None:
        yield "", "comments", 0, {"items": comments}
