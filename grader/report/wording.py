"""The sentences that all renderers share. Code in them stands between backticks."""

from grader.model.edits import Span
from grader.model.text import points
from grader.report.record import CheckResult, LineComment, Location, Report, Unconfirmed
from grader.report.steps import Item, Step, steps_of

MARKS = {"passed": "✓", "failed": "✗", "error": "✗", "skipped": "–"}
GATHERED_HEADINGS = {
    "unwritten": "Not written yet",
    "unanswered": "Not filled in yet",
    "hidden": "Hidden checks, whose details are not shown",
}


def counted(count: float, noun: str) -> str:
    """As in `1 point` and `7.5 points`."""
    return f"{points(count)} {noun}{'' if points(count) == '1' else 's'}"


def line_of(span: Span | LineComment) -> str:
    """As in `line 18`, or `cell 3, line 2`."""
    cell = "" if span.cell is None else f"cell {span.cell}, "
    return f"{cell}line {span.line}"


def place_of(span: Span | LineComment) -> str:
    """The file, cell and line in words, as in `hw.py, line 18`."""
    return f"{span.file}, {line_of(span)}"


def where(location: Location) -> str:
    """A sentence on what a change to the quoted lines does, and what to look at in them."""
    if not location.mends:
        return location.look_at
    several = "any one of these lines" if location.either else "these lines"
    lines = several if location.others else "this line"
    return f"A small change to {lines} gives the right results. {location.look_at}"


def heading(step: Step) -> str:
    """The function and its line, or the question."""
    if step.is_gathered:
        return GATHERED_HEADINGS[step.kind]
    [item] = step.items
    name = item.subject or item.first.title
    span = item.location or item.raised_at
    if span is None:
        return name
    # A line that raises may itself be right.
    lines = _lines_of(item.location) if item.location else f"error at {line_of(span)}"
    others = item.location.others if item.location else ()
    is_in_one = span.inside and all(other.inside == span.inside for other in others)
    if not (is_in_one and item.first.function):
        return f"{name}, {lines}"
    if span.inside.partition(".")[0] in name.split(" and "):
        return f"{span.inside}, {lines}"
    return f"{name}, {lines} in {span.inside}"


def _lines_of(location: Location) -> str:
    """As in `line 9 or 4`, with the likeliest first, or `lines 4, 5 and 9`."""
    others = location.others
    if not others or any((s.file, s.cell) != (location.file, location.cell) for s in others):
        return line_of(location)
    *listed, last = [str(span.line) for span in others]
    opening = ", ".join([line_of(location), *listed])
    if location.either:
        return f"{opening} or {last}"
    return f"{opening.replace('line', 'lines')} and {last}"


def remark_on(item: Item) -> str:
    """What an item of a gathered step needs beside its name, which is usually nothing."""
    if item.stopped_by:
        return f"It can be tried once `{item.stopped_by}` is written."
    if item.first.function and (item.evidence.call or item.raised_at):
        subjects = [check.evidence.subject for check in item.checks if check.evidence]
        others = [f"`{name}`" for name in dict.fromkeys(subjects) if name != item.subject]
        return f"The points include those of {' and '.join(others)}." if others else ""
    return "" if item.first.hidden and not item.first.evidence else item.first.message


def what_is_wrong(item: Item) -> str:
    """A plain opening for a slip in code that neither a hint nor a clue describes."""
    if item.hinting or item.clues or not item.first.function or item.stopped_by:
        return ""
    if item.first.error:
        if not item.evidence.call:
            return "It could not be run."
        return "It stops with an error." if item.first.raised_at else "It gives no result."
    return "It returns wrong numbers." if item.evidence.differences else ""


def stopped(item: Item) -> str:
    """Said in place of an error that belongs to an earlier step."""
    if not item.first.function:
        return f"This needs `{item.stopped_by}`, so fix that first."
    if item.first.unwritten:
        return f"Write `{item.stopped_by}` first, since this needs it to run."
    return f"Fix `{item.stopped_by}` first, since its error stops this too."


def adjustment_in(item: Item, check: CheckResult) -> str:
    """The instructor's decision, with its check's title if the slip costs several."""
    return f"{check.title}: {check.adjustment}" if len(item.checks) > 1 else check.adjustment


def unconfirmed(check: CheckResult, case: Unconfirmed) -> str:
    """What is said before the failing call of a condition that the instructor has not confirmed."""
    name = check.evidence.subject if check.evidence else check.function
    return (
        f"This costs nothing so far, as it may not be a part of the assignment: `{name}` is not "
        f"right {case.asks or 'on a wider case'}."
    )


def praise(report: Report, steps: list[Step]) -> str:
    """For work that loses points only for its answers, a sentence that the code is right."""
    on_code = [check for check in report.checks if check.function]
    is_right = bool(on_code) and all(check.status == "passed" for check in on_code)
    if is_right and steps and not any(check.hidden for check in report.lost):
        return "Your code passes its checks."
    return ""


def tally(report: Report) -> str:
    """As in `13 of 16 checks passed`."""
    passed = sum(check.status == "passed" for check in report.checks)
    return f"{passed} of {counted(len(report.checks), 'check')} passed"


def guards(report: Report) -> str:
    """For instructors, a sentence that lists the sandbox's guards, if there were any."""
    return f"Guards in force: {', '.join(report.confinement)}." if report.confinement else ""


def summary(report: Report) -> str:
    """The score in one line, with the points that are still to come."""
    text = f"Score {points(report.score)} / {points(report.max_score)}"
    still_open = []
    if report.waiting:
        functions = dict.fromkeys(name for check in report.waiting for name in check.waiting_for)
        waiting = sum(check.max_score for check in report.waiting)
        still_open.append(f"{points(waiting)} points wait for {' and '.join(functions)}")
    if report.pending:
        still_open.append(f"{points(report.pending)} points are checked later")
    return f"{text} ({', and '.join(still_open)})" if still_open else text


def first_step(report: Report) -> str | None:
    """Where to begin, if any code is to be written or mended."""
    for step in steps_of(report):
        if step.kind == "unwritten":
            return f"Start by writing {step.items[0].subject}."
        if step.kind == "code":
            return f"Start with {heading(step)}."
    return None


def needs_telling(check: CheckResult) -> bool:
    """Whether a check that is in no step has something of its own to say."""
    has_remark = check.unconfirmed or (check.message and not check.follows)
    return not check.lost and bool(has_remark or check.status == "skipped" or check.adjustment)
