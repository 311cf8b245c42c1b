"""From the rulings on a check's conditions to its status, its points and its slip."""

from collections.abc import Mapping

from msgspec.structs import replace

from grader.grading.attribute.rulings import (
    Charged,
    Ruling,
    Upheld,
    Waiting,
    Waived,
    is_lost,
    rulings_on,
)
from grader.grading.judge.failure_digest import short_digest
from grader.key.visibility import is_hidden
from grader.model.rubric import Check, Rubric
from grader.model.text import printable
from grader.report.record import CheckResult, Loss
from grader.report.scoring import MINOR_SHARE, scored

LATER = "This is checked later, by your instructor."


def deciding(check: Check, rulings: Mapping[str, Ruling]) -> list[Ruling]:
    """The rulings that settle the check's points: the costliest, or else those that pass it."""
    made = rulings_on(check, rulings)
    made = [ruling for ruling in made if not isinstance(ruling, Waived)]
    waiting: list[Ruling] = [ruling for ruling in made if isinstance(ruling, Waiting)]
    if waiting and not is_lost(made):
        return waiting
    charged = [ruling for ruling in made if isinstance(ruling, Charged)]
    if not charged:
        return made
    least = min(map(_share_kept, charged))
    return [ruling for ruling in charged if _share_kept(ruling) == least]


def _share_kept(ruling: Charged) -> float:
    return max(ruling.verdict.kept, 1 - MINOR_SHARE) if ruling.minor else ruling.verdict.kept


def result_of(check: Check, rulings: Mapping[str, Ruling], rubric: Rubric) -> CheckResult:
    """The check's result, with no more words than the judge gave."""
    result = CheckResult(
        id=check.id,
        title=check.title,
        function=None,
        status="skipped",
        score=0,
        max_score=check.points,
        hidden=is_hidden(check),
    )
    decisive = deciding(check, rulings)
    if not decisive:
        return replace(result, message=LATER)
    first = decisive[0]
    result = replace(result, function=first.part.function or None, status="passed")
    if isinstance(first, (Upheld, Charged)):
        verdict = first.verdict
        result = replace(
            result,
            status=verdict.status,
            message=printable(verdict.message),
            written=printable(verdict.written.replace("\r\n", "\n")),
        )
    if isinstance(first, Waiting):
        result = replace(result, status="skipped", waiting_for=first.culprits.functions)
    if isinstance(first, Charged):
        charged = [each for each in rulings_on(check, rulings) if isinstance(each, Charged)]
        result = replace(
            result,
            cause=first.cause,
            place=list(rulings).index(first.part.name),
            losses=tuple(Loss(each.verdict.kept, bool(each.minor)) for each in charged),
            failure=first.verdict.failure or short_digest(first.verdict.message),
        )
    return scored(result, check, rubric)
