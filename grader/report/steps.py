"""A report's slips as the steps of a to-do list, which every renderer leads with."""

from typing import Literal

from msgspec import Struct

from grader.model.edits import Span
from grader.model.evidence import Evidence
from grader.model.submission import ANSWERS
from grader.report.record import CheckResult, Location, Report

StepKind = Literal["code", "answer", "unwritten", "unanswered", "hidden"]
# All the slips of such a kind make one step, since there is little to say of each.
GATHERED: tuple[StepKind, ...] = ("unwritten", "unanswered", "hidden")


class Item(Struct):
    """One slip, with the checks that it cost. The first of them shows it."""

    checks: list[CheckResult]
    stopped_by: str = ""
    """An earlier slip's subject, if its error is all that this one's call showed."""

    @property
    def first(self) -> CheckResult:
        return self.checks[0]

    @property
    def evidence(self) -> Evidence:
        """A report that an earlier version stored has only the message."""
        return self.first.evidence or Evidence(self.first.function or "")

    @property
    def subject(self) -> str:
        if self.first.error and not self.first.function:
            return ANSWERS
        return self.evidence.subject

    @property
    def points(self) -> float:
        return sum(check.max_score - check.score for check in self.checks)

    @property
    def hinting(self) -> list[CheckResult]:
        """The checks whose hints are told: one for each named mistake, or else the first."""
        named = {check.mistake: check for check in reversed(self.checks) if check.mistake}
        chosen = [check for check in self.checks if named.get(check.mistake or "") is check]
        return [check for check in chosen or [self.first] if check.hint]

    @property
    def clues(self) -> tuple[str, ...]:
        """What another call returned says nothing of an example that stops with an error."""
        checks = [self.first] if self.first.error and not self.stopped_by else self.checks
        return next((check.clues for check in checks if check.clues), ())

    @property
    def location(self) -> Location | None:
        return next((check.location for check in self.checks if check.location), None)

    @property
    def raised_at(self) -> Span | None:
        """The line of its own error."""
        return None if self.stopped_by else self.first.raised_at


class Step(Struct):
    """One entry of the list. Only the gathered kinds have more than one item."""

    number: int
    kind: StepKind
    items: list[Item] = []

    @property
    def is_gathered(self) -> bool:
        return self.kind in GATHERED

    @property
    def points(self) -> float:
        return sum(item.points for item in self.items)

    @property
    def checks(self) -> list[CheckResult]:
        return [check for item in self.items for check in item.checks]


def steps_of(report: Report, *, with_hidden: bool = True) -> list[Step]:
    """Each lost point once, in the order in which to win them back."""
    steps: list[Step] = []
    gathered: dict[StepKind, Step] = {}
    for item in [] if report.problem else _items(report, with_hidden):
        kind = _kind_of(item)
        step = gathered.get(kind)
        if step is None:
            step = Step(len(steps) + 1, kind)
            steps.append(step)
        if kind in GATHERED:
            gathered[kind] = step
        step.items.append(item)
    return steps


def _items(report: Report, with_hidden: bool) -> list[Item]:
    by_id = {check.id: check for check in report.checks}
    items: list[Item] = []
    raisers: dict[Span, str] = {}
    for slip in report.slips:
        checks = [by_id[cost.check] for cost in slip.checks]
        checks = [check for check in checks if with_hidden or not check.hidden]
        if not checks:
            continue
        item = Item(sorted(checks, key=_is_veiled))
        alike = [other for other in items if _have_one_error(other.first, item.first)]
        if alike:
            alike[0].checks += item.checks
            continue
        if item.first.raised_at:
            raiser = raisers.setdefault(item.first.raised_at, item.subject)
            item.stopped_by = "" if raiser == item.subject else raiser
        items.append(item)
    return sorted(items, key=lambda item: _is_veiled(item.first))


def _have_one_error(one: CheckResult, other: CheckResult) -> bool:
    """So it is with all the questions, if the answers cannot be read."""
    return not (one.function or other.function) and bool(one.error) and one.error == other.error


def _is_veiled(check: CheckResult) -> bool:
    return check.hidden and not (check.function or check.evidence or check.adjustment)


def _kind_of(item: Item) -> StepKind:
    first = item.first
    if _is_veiled(first):
        return "hidden"
    if not first.function:
        return "unanswered" if first.unwritten else "answer"
    # A function that got as far as calling an unwritten one is written. Of a scenario's second
    # function, nothing is known.
    is_written = item.stopped_by and (item.subject == first.function or item.location)
    return "unwritten" if first.unwritten and not is_written else "code"
