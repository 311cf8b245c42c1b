"""What a student is shown: their report with the instructor's decisions, as a page and as JSON."""

from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from grader.course.account import Account
from grader.course.decisions import Amount, CheckPoints, Comment, Decision, Extension, Pick, Total
from grader.course.records import digest
from grader.course.views.comments import comments_among, in_words, with_comments
from grader.course.views.marks import Mark, mark
from grader.model.rubric import Rubric, Status
from grader.model.submission import Submission
from grader.model.text import points
from grader.report.page import render_page, templates
from grader.report.record import CheckResult, PlotChoice, Report


def page_inputs(rubric: Rubric, account: Account, setup: str) -> str:
    """A digest of all that the student's files show. `setup` stands for the rubric and --plots."""
    found, result = mark(rubric, account), account.result
    given = found.from_groups | found.given
    decided = [(d.check, d.points, d.comment) for d in given.values()], _comments(found)
    comments = comments_among(found.decisions)
    return digest(setup, result, found.status, found.reason, found.score, decided, comments)


def render_files(
    rubric: Rubric,
    account: Account,
    name: str,
    report: Report | None,
    work: Submission | None,
    plots: PlotChoice,
) -> tuple[bytes, bytes]:
    """The page and the JSON. `report` is that of the hand-in that counts, which is `work`."""
    found = mark(rubric, account)
    if found.score is not None:
        report = _with_plots(adjusted(rubric, account, found, report), plots)
        return render_page(report, work, name).encode(), report.for_student().to_json().encode()
    # These reasons are for the instructor. A failure's may quote the reference or a hidden check.
    reason = "" if found.status in ("needs a decision", "grader failed") else found.reason
    comments = [d.comment for d in _on_the_whole(found) if d.comment]
    comments += [in_words(comment, rubric) for comment in comments_among(found.decisions)]
    template = templates("grader.course").get_template("ungraded.html")
    page = template.render(
        title=rubric.title, name=name, reason=reason, comments=comments, marking=found.unmarked
    )
    fields = {"format": 1, "rubric": rubric.name, "submission": found.file, "score": None}
    more = {"max_score": rubric.max_score, "checks": [], "status": found.status, "problem": reason}
    return page.encode(), msgspec.json.format(msgspec.json.encode(fields | more))


def adjusted(rubric: Rubric, account: Account, found: Mark, report: Report | None) -> Report:
    """The report as the student gets it, with each decision and comment."""
    return with_comments(with_points(rubric, account, found, report), found.decisions, rubric)


def with_points(
    rubric: Rubric,
    account: Account,
    found: Mark,
    report: Report | None,
    who: Callable[[CheckPoints], str] = lambda _: "your instructor",
) -> Report:
    """The report with the points that were decided, each explained. `who` names their giver."""
    report = report or _empty_report(rubric, account, found)
    given = found.from_groups | found.given
    checks, still_open = [], rubric.questions()
    for check in report.checks:
        if check.unconfirmed:
            asked = tuple(each for each in check.unconfirmed if each.question in still_open)
            check = replace(check, unconfirmed=asked)
        if check.id in given:
            checks.append(_decided(check, given[check.id], who(given[check.id])))
        elif check.status != "skipped" or found.total is None:  # a total leaves nothing to mark
            checks.append(check)
    checks = _without_needless_reasons(checks, found)
    return replace(report, score=found.score or 0, checks=checks, adjustments=_comments(found))


def _on_the_whole(found: Mark) -> list[Decision]:
    return [d for d in found.decisions if not isinstance(d, CheckPoints | Comment)]


def _comments(found: Mark) -> list[str]:
    """What the student is told of the decisions on their work as a whole."""
    texts = [_comment(d) for d in _on_the_whole(found)]
    return [text for text in (found.late_explanation, *texts) if text]


def _comment(decision: Decision) -> str:
    done = "From your instructor:" if decision.comment else ""
    if isinstance(decision, Pick):
        chosen = decision.file or f"your hand-in {decision.handin}"
        done = f"Your instructor chose {chosen} to be graded."
    elif isinstance(decision, Extension):
        done = f"Your instructor gave you until {decision.date}."
    elif isinstance(decision, Total):
        done = f"Your instructor gave {points(decision.points)} points for the whole work."
    elif isinstance(decision, Amount):
        done = f"Your instructor changed the total by {decision.points:+g}."
    return f"{done} {decision.comment}".strip()


def _decided(check: CheckResult, decision: CheckPoints, who: str) -> CheckResult:
    score, done = decision.points, f"Marked by {who}."
    subject = who[:1].upper() + who[1:]
    if check.status != "skipped" and score == check.score:
        done = f"{subject} left the points as they are."
    elif check.status != "skipped":
        change = f"from {points(check.score)} to {points(score)}"
        done = f"{subject} changed the points {change}."
    check = replace(check, score=score, adjustment=f"{done} {decision.comment}".strip())
    return check if check.lost else _without_reason(check)


def _without_needless_reasons(checks: list[CheckResult], found: Mark) -> list[CheckResult]:
    """A failure that was given full points is no longer explained, unless it may be the reason
    for points that another check still loses."""
    failed = {check.id: check for check in checks if check.lost}
    given = found.from_groups | found.given
    forgiven = {id for id, c in failed.items() if id in given and c.score >= c.max_score}
    costly = [check for check in failed.values() if check.id not in forgiven]
    while costly:
        check = costly.pop()
        causes = {id for id in forgiven if id == check.follows}
        if (
            check.function
            and check.message
            and not (check.follows or check.mistake or check.location)
        ):
            causes = set(forgiven)  # Its own cause was not found, and may be any of them.
        costly += [failed[id] for id in causes]
        forgiven -= causes
    shown = []
    for check in checks:
        if check.id in forgiven:
            check = _without_reason(check)
        elif check.follows in forgiven and not check.lost:
            check = replace(check, hint=None, follows=None, message="")
        shown.append(check)
    return shown


def _without_reason(check: CheckResult) -> CheckResult:
    status: Status = "failed" if check.score < check.max_score else "passed"
    reasons = ("mistake", "hint", "follows", "error", "raised_at", "evidence", "location", "edit")
    unsaid = dict.fromkeys(reasons)
    return replace(check, status=status, message="", clues=(), unwritten=False, **unsaid)


def _empty_report(rubric: Rubric, account: Account, found: Mark) -> Report:
    """For work that was graded by hand. It lists only the checks that were given points."""
    checks = [
        CheckResult(
            id=c.id,
            title=c.title,
            function=c.call or None,
            status="skipped",
            score=0,
            max_score=c.points,
        )
        for c in rubric.checks
        if c.id in found.given
    ]
    return Report(
        rubric=rubric.name,
        title=rubric.title,
        submission=found.file,
        score=0,
        max_score=rubric.max_score,
        checks=checks,
        notes=[account.result.reason if account.result else "No submission was in the download."],
    )


def _with_plots(report: Report, choice: PlotChoice) -> Report:
    """The report with the plots that --plots asks for."""
    if choice == "all":
        return report
    lost = {check.id for check in report.lost if not check.hidden}
    if choice == "none" or not lost:
        return replace(report, plots=[])
    # A plot that names no check goes with any loss.
    return replace(report, plots=[p for p in report.plots if not p.checks or lost & {*p.checks}])
