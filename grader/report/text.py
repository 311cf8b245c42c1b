"""Steps and checks as plain lines, for a terminal, a feedback file, pytest or Gradescope."""

from typing import Literal, NamedTuple

from grader.model.evidence import Difference
from grader.model.text import points, printable
from grader.report import wording
from grader.report.record import CheckResult, LineComment, Location
from grader.report.steps import Item, Step

WIDTH = 78
Tone = Literal["plain", "strong", "faint", "hint", "passed", "failed", "error", "skipped"]


class Line(NamedTuple):
    """A line, and how a terminal with colours shows it."""

    text: str
    tone: Tone = "plain"


def lines_of(text: str, tone: Tone = "plain") -> list[Line]:
    """Control characters in a student's text are spelled out."""
    return [Line(printable(line), tone) for line in text.splitlines()]


def indented(lines: list[Line]) -> list[Line]:
    return [Line(f"    {line.text}".rstrip(), line.tone) for line in lines]


def plain(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines)


def spread(left: str, right: str, tone: Tone = "plain", width: int = WIDTH) -> Line:
    """A line with `right` at its right edge."""
    return Line(printable(f"{left} ".ljust(width - len(right)) + right), tone)


def details(check: CheckResult) -> str:
    """All that is said about one check: its message, clues, location and hint."""
    parts = [check.message, *check.clues, quotation(check.location), hint_of(check)]
    for case in check.unconfirmed:
        parts += [wording.unconfirmed(check, case), case.message]
    return "\n".join(filter(None, parts))


def hint_of(check: CheckResult) -> str:
    """The check's hint, followed by the name of the mistake if it has one."""
    return f"{check.hint} [{check.mistake}]" if check.mistake else check.hint or ""


def quotation(location: Location | None) -> str:
    """Each line with its place underlined."""
    if location is None:
        return ""
    lines = []
    for span in (location, *location.others):
        indent = min(span.start, len(span.text) - len(span.text.lstrip()))
        marks = " " * (span.start - indent) + "^" * (span.end - span.start)
        lines += [f"{wording.place_of(span)}:", f"    {span.text[indent:]}"]
        if location.mends or not location.either:  # Of mere suspects, no part stands out.
            lines.append(f"    {marks}")
    return "\n".join([*lines, wording.where(location)])


def comments_lines(comments: list[LineComment]) -> list[Line]:
    """Each comment under the line that it is about, with a blank line after it."""
    lines = []
    for comment in comments:
        lines += lines_of(f"From your instructor, on {wording.place_of(comment)}:")
        lines += [*indented(lines_of(f"> {comment.code}\n{comment.comment}")), Line("")]
    return lines


def check_heading(check: CheckResult) -> Line:
    score = f"{points(check.score)} / {points(check.max_score)}"
    return spread(f"{wording.MARKS[check.status]} {check.title}", score, check.status)


def steps_lines(steps: list[Step]) -> list[Line]:
    """The whole list, with a blank line after each step."""
    lines = []
    for step in steps:
        cost = f"costs {wording.counted(step.points, 'point')}"
        lines.append(spread(f"{step.number}. {wording.heading(step)}", cost, "failed"))
        body = _gathered(step) if step.is_gathered else item_lines(step.items[0])
        lines += [*indented(body), Line("")]
    return lines


def _gathered(step: Step) -> list[Line]:
    lines = []
    for item in step.items:
        name = item.subject or item.first.title
        if item.raised_at:
            name += f", {wording.line_of(item.raised_at)}"
        lines.append(spread(name, points(item.points), width=WIDTH - 4))
        lines += indented(lines_of(wording.remark_on(item), "faint"))
        lines += indented(_adjustments(item))
    return lines


def item_lines(item: Item) -> list[Line]:
    """What is wrong, where, the call that shows it, and the checks that it costs."""
    lines = lines_of(wording.what_is_wrong(item), "hint")
    told = [*map(hint_of, item.hinting), *item.clues]
    advice = lines_of("\n".join(told), "hint")
    if item.first.function:
        lines += advice + lines_of(quotation(item.location), "strong") + _example(item)
    else:
        lines += _example(item) + advice
    if item.subject:
        for check in item.checks:
            cost = points(check.max_score - check.score)
            lines.append(spread(f"✗ {check.title}", cost, "faint", WIDTH - 4))
    return lines + _adjustments(item)


def _adjustments(item: Item) -> list[Line]:
    adjusted = [check for check in item.checks if check.adjustment]
    return lines_of("\n".join(wording.adjustment_in(item, check) for check in adjusted))


def _example(item: Item) -> list[Line]:
    evidence = item.evidence
    if item.stopped_by:
        return lines_of(wording.stopped(item))
    if not evidence.outcome:
        return lines_of(item.first.message)
    outcome = []
    for difference in evidence.differences:
        outcome += _difference(difference)
    lines = [Line("For example:"), *indented(lines_of(evidence.call, "faint"))]
    lines += indented(outcome or lines_of(evidence.outcome))
    return lines + lines_of(evidence.caveat) + lines_of(evidence.leniency)


def _difference(difference: Difference) -> list[Line]:
    name = f"{difference.name} = "
    lines = [
        Line(f"returned  {name}{''.join(piece.text for piece in difference.returned)}"),
        Line(f"expected  {name}{''.join(piece.text for piece in difference.expected)}"),
    ]
    if len(difference.returned) > 1:
        marks = "".join(("^" if p.differs else " ") * len(p.text) for p in difference.returned)
        lines.append(Line(" " * len(f"expected  {name}") + marks, "failed"))
    return lines + lines_of(difference.remark)
