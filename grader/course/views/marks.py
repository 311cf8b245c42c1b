"""A student's mark: their result with the decisions that hold. No gradebook enters into it."""

from msgspec import Struct

from grader.course.account import Account
from grader.course.decisions import (
    Accept,
    Amount,
    Checked,
    CheckPoints,
    Comment,
    Decision,
    Extension,
    Identity,
    Noted,
    Pick,
    Points,
    Submitted,
    TakenOut,
    Total,
)
from grader.course.lapses import installed_packages, lapsed
from grader.course.late.deduction import Lateness, lateness_of
from grader.course.late.remarks import about_student
from grader.course.making import based_on, completed, is_mark, located, out_of, with_decision
from grader.course.records import CheckSummary, Result, StudentStatus
from grader.course.slips import Charge, charges
from grader.course.wording import describe, title_of
from grader.model.rubric import Rubric
from grader.model.text import points

_NOT_THERE = Result(status="not in the download", reason="No submission was in the download.")
_NOT_YET = Result(status="grader failed", reason="It has not been graded yet.")


class Mark(Struct, kw_only=True):
    """A score, or the reason why there is none."""

    status: StudentStatus
    reason: str = ""
    score: float | None = None
    file: str = ""
    checks: dict[str, float] = {}
    lost: list[str] = []
    """The checks that were tried and have less than full marks."""
    mistakes: list[CheckSummary] = []
    """The lost checks in which a mistake was named."""
    unmarked: list[str] = []
    """The checks that wait for a person to mark them."""
    so_far: float | None = None
    """The total without those."""
    questions: list[str] = []
    """The ids of the rubric's questions that have to be answered before there can be a score."""
    doubted: Points | None = None
    """The decision that has to be confirmed or taken back before there can be a score."""
    adjusted: bool = False
    """Whether a person changed what the grader gave."""
    by_hand: bool = False
    """Nothing was graded, and the points are the instructor's alone."""
    decisions: list[Decision] = []
    """Those in force."""
    given: dict[str, CheckPoints] = {}
    """Of those, the ones that set a check's points, by check."""
    from_groups: dict[str, CheckPoints] = {}
    """The points for other checks, which follow from what a slip was made to cost the class."""
    doubts_groups: bool = False
    """Those costs have to be confirmed before there can be a score."""
    total: float | None = None
    """The total that a person gave, before any amount is added or taken off."""
    lapsed: list[Decision] = []
    """The decisions that no longer count, and that nobody has looked at since."""
    remarks: list[str] = []
    """What the instructor should look at, score or no score."""
    about_the_past: list[str] = []
    """Those of the remarks that are about lapsed decisions or earlier hand-ins."""
    better_handin: int = 0
    """The number of the earlier hand-in that a remark offers to pick."""
    late: Lateness | None = None
    """None if the class has no due date."""
    deduction: float = 0
    """What was taken off the score for lateness."""
    needs_a_time: bool = False
    """A person has to say when the work was handed in before there can be a score."""

    @property
    def late_headline(self) -> str:
        """The deduction and its cause in a few words for the student, if there is one."""
        return self.late.headline(self.deduction) if self.late and self.deduction else ""

    @property
    def late_explanation(self) -> str:
        """Likewise, with the dates and the policy."""
        return self.late.explanation(self.deduction) if self.late and self.deduction else ""


def mark(rubric: Rubric, account: Account) -> Mark:
    """The student's score, or the reason why there is none. It reads nothing but its arguments."""
    if account.decisions:
        account = completed(account, rubric)
    result = account.result or (_NOT_YET if account.handins else _NOT_THERE)
    decisions = account.in_force
    totals = [decision.points for decision in decisions if isinstance(decision, Total)]
    found = Mark(
        status=result.status,
        reason=result.reason,
        file=result.path[-1] if result.path else "",
        decisions=decisions,
        given={d.check: d for d in decisions if isinstance(d, CheckPoints)},
        total=sum(totals) if totals else None,
        lapsed=lapsed(account),
        remarks=[*result.remarks],
        late=lateness_of(account, account.current, rubric.max_score) if account.terms else None,
    )
    # Marking a written answer is routine. It says nothing about the rest of the student's work.
    routine = (Comment, Noted, Identity, TakenOut, Extension, Submitted)
    rulings = [d for d in decisions if not (isinstance(d, routine) or is_mark(d, rubric))]
    charged = charges(account) if found.total is None else []
    if account.damaged_handins:
        found.status = "grader failed"
        found.reason = "The record of a hand-in is damaged. Grade their downloads again."
    elif result.status != "grader failed":
        doubt = _doubt(rubric, account, result, found)
        if not doubt and found.total is None:
            doubt = _doubt_about_groups(rubric, account, result, charged)
            found.doubts_groups = bool(doubt)
        if doubt:
            found.status, found.reason = "needs a decision", doubt
        elif _is_settled(result, rulings):
            for charge in charged:
                for id, share in charge.points(result, rubric).items():
                    if id not in found.given:
                        found.from_groups[id] = share
            _score(found, rubric, result, rulings)
            _deduct_for_lateness(found, account)
        else:
            found.remarks += _what_settles(rubric, result, rulings)
    if found.lapsed:
        found.about_the_past.append(_about_lapsed(rubric, account, found.lapsed))
    if all(decision.for_group for decision in rulings):  # nobody has looked at this one student
        found.about_the_past += _about_earlier_handins(rubric, account, found)
    found.remarks += found.about_the_past
    if found.unmarked:
        found.status, found.so_far, found.score = "needs marking", found.score, None
    if found.status in ("graded", "needs marking") and not account.accepted:
        _wait_for_answers(found, rubric, result)
    if found.status in ("graded", "needs marking"):
        _wait_for_a_time(found)
    return found


def _deduct_for_lateness(found: Mark, account: Account) -> None:
    """A total is the instructor's last word, so nothing is taken from one."""
    late, has_total = found.late, found.total is not None
    if late is None or late.doubt or found.score is None:
        return
    found.remarks += about_student(account, late, has_total=has_total)
    if not has_total:
        found.deduction = min(late.cost, found.score)
        found.score = round(found.score - found.deduction, 6)


def _wait_for_a_time(found: Mark) -> None:
    if found.late and found.late.doubt and found.total is None:
        found.status, found.reason, found.needs_a_time = "needs a decision", found.late.doubt, True
        if found.score is not None:
            found.so_far, found.score = found.score, None


def _wait_for_answers(found: Mark, rubric: Rubric, result: Result) -> None:
    """Withhold a score that depends on an open question, unless a person gave those points."""
    still_open = rubric.questions() if result.unconfirmed else {}
    places = []
    for question, checks in result.unconfirmed.items():
        if question in still_open and not found.given.keys() >= set(checks):
            condition = still_open[question][0][1]
            found.questions.append(question)
            places.append(f"{condition.asks or 'on wider cases'} ({question})")
    if found.questions:
        found.status = "needs a decision"
        found.reason = f"It is right on cases like yours, and fails only {' and '.join(places)}."
        if found.score is not None:
            found.so_far, found.score = found.score, None


def _about_lapsed(rubric: Rubric, account: Account, decisions: list[Decision]) -> str:
    packages = installed_packages(account, decisions)
    cause = f"{', '.join(packages)} is installed now" if packages else "other work counts now"
    listed = "; ".join(describe(decision, rubric) for decision in decisions)
    return f"Lapsed, since {cause}: {listed}.{_advice(decisions)}"


def _advice(decisions: list[Decision]) -> str:
    if any(decision.sheet_row for decision in decisions):
        return " In adjustments.csv, delete the row or write `confirm`."
    return ""


def _has_unchecked_damage(account: Account) -> bool:
    checked = 0
    for decision in account.decisions:
        if decision.confirmation or (isinstance(decision, Checked) and not decision.withdrawn):
            checked = decision.number
    return max(account.damaged_decisions, default=0) > checked


def _doubt(rubric: Rubric, account: Account, result: Result, found: Mark) -> str:
    """Why no score can be given until a person has looked, if that is so."""
    if _has_unchecked_damage(account):
        return "The record of a decision is damaged. Check their adjustments, and confirm one."
    if (rival := account.rival) and (newest := account.newest):
        cause = "its files have a later date"
        if rival.undated or newest.undated:
            cause = "their dates do not settle it"
        both = (
            f"`hand-in {h.number}` ({h.files[0].origin if h.files else 'empty'})"
            for h in (rival, newest)
        )
        return "{} may be newer than {}, since {}. Pick one.".format(*both, cause)
    for decision in found.decisions:
        if not isinstance(decision, Points) or _is_covered(decision, found, result):
            continue
        doubt = _doubt_about(decision, rubric, result)
        if doubt:
            found.doubted = decision
            return f"You gave {describe(decision, rubric)}{doubt}.{_advice([decision])}"
    return ""


def _doubt_about_groups(
    rubric: Rubric, account: Account, result: Result, charged: list[Charge]
) -> str:
    if account.slip_groups.damaged and result.slips:
        return "The record of what slips cost is damaged. Set the costs again in `grade review`."
    for charge in charged:
        if charge.is_outdated(rubric):
            return (
                f"You made the slip in “{title_of(charge.checks[0], rubric)}” cost"
                f" {points(charge.cost)}, and its checks are now worth other points."
                " Keep that cost, or set another under Groups in `grade review`."
            )
    return ""


def _is_covered(decision: Decision, found: Mark, result: Result) -> bool:
    """A total for graded work stands for all of its checks."""
    return isinstance(decision, CheckPoints) and found.total is not None and bool(result.report)


def _doubt_about(decision: Points, rubric: Rubric, result: Result) -> str:
    """How things have changed since the points were given, as the end of a sentence."""
    worth, finding = out_of(decision, rubric), decision.basis.finding
    if worth is None:
        return ", and the rubric no longer has that check"
    if decision.unconfirmed:
        return f", and the whole assignment is worth {points(worth)}"
    is_amount = isinstance(decision, Amount)
    # An amount, and a zero, mean the same whatever they are out of.
    if decision.points > 0 and not is_amount and worth != decision.basis.out_of:
        return (
            f" when it was out of {points(decision.basis.out_of)}. Now it is out of {points(worth)}"
        )
    if finding is None or decision.points < 0 or is_mark(decision, rubric):
        return ""
    if finding.graded and not result.report:
        return " when the work could be graded, and now it cannot"
    if result.report and not finding.graded:
        return " when the work could not be graded, and now it can"
    if is_amount and decision.points > 0:
        # They may have made up for that check, which would now count twice.
        for id in finding.lost:
            if id in result.checks and not result.checks[id].lost:
                return f" when the work failed “{title_of(id, rubric)}”, and now it passes"
    return ""


def _cost_of_package(result: Result, decisions: list[Decision]) -> list[str]:
    """The checks that a missing package may have cost, and that nobody has given points."""
    given = {decision.check for decision in decisions if isinstance(decision, CheckPoints)}
    errors = [id for id, check in result.checks.items() if check.error]
    suspects = errors or [id for id, check in result.checks.items() if check.lost]
    return [id for id in suspects if id not in given]


def _is_settled(result: Result, decisions: list[Decision]) -> bool:
    """Whether the result, with these decisions, is enough for a score."""
    if result.status == "graded":
        return True
    # A row of adjustments.csv does not say that it is a total, so it may need `accept` as well.
    if any(isinstance(d, Total) and (result.report or not d.sheet_row) for d in decisions):
        return True
    accepted = any(isinstance(decision, Accept) for decision in decisions)
    given = [decision.points for decision in decisions if isinstance(decision, Points)]
    if result.status == "package not installed":
        return accepted or (bool(given) and not _cost_of_package(result, decisions))
    if not (accepted or result.status in ("nothing gradable", "not in the download")):
        return False
    if not given:
        return accepted
    # Points count from 0, so a deduction alone is for work that is still to come.
    return sum(given) >= 0


def _what_settles(rubric: Rubric, result: Result, decisions: list[Decision]) -> list[str]:
    if result.status == "package not installed":
        advice = "Install it with pip (PYTHONPATH is not enough), or accept the result"
        titles = [f"“{title_of(id, rubric)}”" for id in _cost_of_package(result, decisions)]
        return [f"{advice}, or give points for {', '.join(titles)}." if titles else f"{advice}."]
    if any(isinstance(decision, Points) for decision in decisions):
        return ["The points that you gave are not enough to give a score."]
    return []


def _score(found: Mark, rubric: Rubric, result: Result, rulings: list[Decision]) -> None:
    given = {check: d.points for check, d in (found.from_groups | found.given).items()}
    earned = {id: check.score for id, check in result.checks.items()}
    amounts = [decision.points for decision in rulings if isinstance(decision, Amount)]
    found.status, found.reason, found.by_hand = "graded", "", not result.report
    if found.by_hand:
        score = (found.total or 0) + sum(given.values())
    elif found.total is not None:
        score = found.total
    else:
        score = result.score or 0
        score += sum(value - earned.get(id, 0) for id, value in given.items())
    found.score = max(0.0, round(score + sum(amounts), 6))
    found.adjusted = bool(found.from_groups) or any(isinstance(d, Points) for d in rulings)
    # A total covers the written answers too.
    is_whole = found.total is not None or (found.by_hand and bool(amounts))
    found.checks = {c.id: given.get(c.id, earned.get(c.id, 0)) for c in rubric.checks}
    if is_whole and found.by_hand:
        found.checks = given
    for check in rubric.checks:
        own = result.checks.get(check.id)
        if check.manual and check.id not in given and not is_whole:
            found.unmarked.append(check.id)
        is_lost = bool(own and own.lost)
        if check.id in given:
            is_lost = given[check.id] < check.points
        if is_lost:
            found.lost.append(check.id)
            if own and own.mistake:
                found.mistakes.append(own)
    for decision in found.given.values():
        if decision.sheet_row and _is_covered(decision, found, result):
            found.remarks.append(f"Your total takes the place of {describe(decision, rubric)}.")
    if found.score > rubric.max_score:
        found.remarks.append(f"The total is above the maximum of {points(rubric.max_score)}.")
    elif result.score == 0 and found.lost and not rulings:
        found.remarks.append("No check passed. Is this the right file?")


def _about_earlier_handins(rubric: Rubric, account: Account, found: Mark) -> list[str]:
    if len(account.handins) < 2 or found.status == "needs a decision":
        return []
    newest = account.history[-1]
    if newest.remark:
        return [newest.remark]
    if found.deduction:
        found.better_handin, remark = _less_late_and_better(rubric, account, found)
        if remark:
            return [remark]
    earlier = [(account.results.get(h.number), h) for h in account.history[:-1]]
    scores = [(r.score, h.number) for r, h in earlier if r and r.score is not None]
    if scores and max(scores)[0] > ((account.result and account.result.score) or 0):
        score, found.better_handin = max(scores)
        scored = f"Their earlier hand-in {found.better_handin} scored {points(score)}"
        if any(isinstance(decision, Points) for decision in account.standing):
            scored += " without your marks and changes"
        elif any(check.manual for check in rubric.checks):
            scored += " without the written answers"
        return [f"{scored}. You can pick it."]
    if found.score is None and not scores:
        handin = earlier[-1][1]
        names = ", ".join("/".join(file.path) for file in handin.files[:10])
        return [f"Their earlier hand-in {handin.number} had: {names or 'no file'}."]
    return []


def _less_late_and_better(rubric: Rubric, account: Account, found: Mark) -> tuple[int, str]:
    """The number of an earlier hand-in that may score more than the late one, and a remark that
    says so. The number is 0 if there is none."""
    assert found.late
    best, number, remark = _at_most(rubric, found), 0, ""
    for handin in reversed(account.history[:-1]):
        then = lateness_of(account, handin, rubric.max_score)
        if then is None or then.cost >= found.late.cost:
            continue
        was = f"Their earlier hand-in {handin.number} was"
        was += " less late" if then.is_late else " on time"
        if handin.number not in account.results:
            if not number and rubric.max_score - then.cost > best:
                number, remark = handin.number, f"{was}, and has not been graded. You can pick it."
            continue
        # Marks for written answers and the costs of slips count there too.
        pick = based_on(located(Pick(handin=handin.number), account), account, rubric)
        picked = mark(rubric, with_decision(account, pick))
        if _at_most(rubric, picked) > best:
            best, number = _at_most(rubric, picked), handin.number
            up_to = "up to " if picked.unmarked else ""
            remark = f"{was}, and would get {up_to}{points(best)}. You can pick it."
    return number, remark


def _at_most(rubric: Rubric, found: Mark) -> float:
    """The score, if the answers that are still to be marked get full marks."""
    unmarked = sum(check.points for check in rubric.checks if check.id in found.unmarked)
    still_to_deduct = 0.0
    if unmarked and found.late:
        still_to_deduct = found.late.cost - found.deduction
    return (found.score or found.so_far or 0) + max(0, unmarked - still_to_deduct)
