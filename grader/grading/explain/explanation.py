"""Putting an attribution into words: for each check a message, a hint, a name and a line."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from grader.checks.base import Verdict
from grader.grading.attribute.attribution import Attribution
from grader.grading.attribute.patch_runner import RunnerFor
from grader.grading.attribute.results import deciding
from grader.grading.attribute.rulings import (
    Change,
    Charged,
    Excused,
    Finding,
    PastACrash,
    Pointer,
    Ruling,
    Upheld,
    Waiting,
)
from grader.grading.explain import evidence
from grader.grading.explain.guard import costing_only_words
from grader.grading.explain.location import printable_span
from grader.grading.explain.naming import Namer
from grader.grading.explain.shrink import smallest_failure
from grader.grading.explain.whereabouts import Whereabouts, faults_built_on, whereabouts
from grader.key.visibility import hides_expected
from grader.model.edits import Span
from grader.model.evidence import Evidence
from grader.model.rubric import Check, Rubric
from grader.model.text import joined_names, printable
from grader.report.record import CheckResult, Location, TitledHint
from grader.report.scoring import with_hint

WHY_MINOR = {
    "edge": "It fails only on edge cases such as this one, so only a part of the points is lost.",
    "order": "Only the order is wrong, so only a part of the points is lost.",
}
PAST_A_CRASH = "You keep these points: the error is on a line that this result does not need."
COLLAPSES_TOO = "It goes wrong on a matrix of one row through the habit that was charged in {}."
TEMPLATE = "This function is not written yet: it works nothing out."
NOT_RIGHT = "The results are not right."


class Words(Struct, frozen=True):
    """All that explaining can add to a result. There is no field here for a point."""

    message: str = ""
    error: str | None = None
    unwritten: bool = False
    mistake: str | None = None
    hint: str | TitledHint | None = None
    follows: str | None = None
    clues: tuple[str, ...] = ()
    location: Location | None = None
    edit: str | None = None
    raised_at: Span | None = None
    evidence: Evidence | None = None


class Explanation(NamedTuple):
    """The results with their words, and a note if explaining itself went wrong."""

    results: list[CheckResult]
    notes: list[str]


def explain(attribution: Attribution, rubric: Rubric, runner_for: RunnerFor | None) -> Explanation:
    """Explain each ruling. A fault in doing so costs only that ruling's words."""
    namer = Namer(rubric, attribution.oracle, runner_for)
    words: dict[str, Words] = {}
    notes: list[str] = []
    for name, ruling in attribution.rulings.items():
        words[name] = Words(NOT_RIGHT if isinstance(ruling, Charged) else "")
        with costing_only_words(notes):
            words[name] = _words_for(ruling, attribution, namer, rubric, bool(runner_for))
    _spread_unwritten(words, attribution)
    results = []
    for check, result in zip(rubric.checks, attribution.results, strict=True):
        decisive = deciding(check, attribution.rulings)
        if decisive:
            with costing_only_words(notes):
                shown = max(decisive, key=lambda ruling: _helpfulness(words[ruling.part.name]))
                result = _with_words(result, shown, words[shown.part.name], check, rubric)
        results.append(result)
    return Explanation(results, notes)


def _spread_unwritten(words: dict[str, Words], attribution: Attribution) -> None:
    """A template is seen to be one on a small case, and is then one on the data set too."""
    charged = {n: r.part for n, r in attribution.rulings.items() if isinstance(r, Charged)}
    blank = set()
    for name, part in charged.items():
        if words[name].unwritten and not words[name].error:
            blank.add(part.function)
    for name, part in charged.items():
        if part.function in blank:
            words[name] = replace(words[name], unwritten=True, mistake=None, clues=())


def _helpfulness(words: Words) -> tuple[bool, ...]:
    return tuple(map(bool, (words.mistake, words.edit, words.location, words.message)))


def _with_words(
    result: CheckResult, ruling: Ruling, words: Words, check: Check, rubric: Rubric
) -> CheckResult:
    is_wrong_value = isinstance(ruling, Charged) and ruling.verdict.status == "failed"
    is_at_edge = isinstance(ruling, Charged) and ruling.minor == "edge"
    result = replace(
        result,
        function=ruling.part.function or None,
        message=printable(words.message),
        error=words.error and printable(words.error),
        unwritten=words.unwritten,
        mistake=words.mistake,
        hint=words.hint if isinstance(words.hint, str) else None,
        titled_hint=words.hint if isinstance(words.hint, TitledHint) else None,
        takes_hint=is_wrong_value and not (is_at_edge or words.hint or words.unwritten),
        follows=words.follows,
        clues=tuple(map(printable, words.clues)),
        location=words.location,
        edit=words.edit,
        raised_at=words.raised_at and printable_span(words.raised_at),
        evidence=words.evidence or evidence.about(ruling.part, rubric, words.mistake),
    )
    return with_hint(result, check, rubric)


def _words_for(
    ruling: Ruling, attribution: Attribution, namer: Namer, rubric: Rubric, is_submission: bool
) -> Words:
    match ruling:
        case Upheld(collapses_like=str(function)):
            return Words(COLLAPSES_TOO.format(function))
        case Upheld(verdict=verdict):
            return Words(verdict.message)
        case Excused(culprits=culprits, are_unwritten=are_unwritten):
            message = f"Right, given the mistake in {_named(culprits)}."
            if are_unwritten:
                message = f"This will work once you have written {_named(culprits)}."
            return Words(message, follows=culprits.check.id)
        case PastACrash():
            return Words(PAST_A_CRASH)
        case Waiting(culprits=culprits):
            message = f"This waits for {_named(culprits)}, which it uses: fix that first."
            return Words(message, follows=culprits.check.id)
        case Charged():
            words = _what_happened(ruling)
            # Proving a rubric needs only the names.
            found = whereabouts(ruling, attribution) if is_submission else Whereabouts()
            if found.is_template:
                return replace(words, message=f"{words.message}\n{TEMPLATE}", unwritten=True)
            clues = found.narrowed.clues
            words = replace(words, clues=clues, location=found.location, edit=found.edit)
            if words.unwritten:
                return words
            words = _with_caveat(words, faults_built_on(ruling, attribution), rubric)
            return _with_hint(words, ruling, namer.name(ruling, found.narrowed), rubric)
        case _:
            return Words()


def _what_happened(ruling: Charged) -> Words:
    """The call that shows the loss, as small as it can be made."""
    verdict: Verdict = ruling.verdict
    if ruling.change:
        return Words(_change_message(ruling.change))
    if not ruling.failure:
        return Words(verdict.message, verdict.error, verdict.unwritten, raised_at=verdict.raised_at)
    trial = ruling.failure.trial
    case, outcome = smallest_failure(trial)
    verdict = trial.describe(case, outcome, hide_expected=hides_expected(ruling.part.check))
    leniency = WHY_MINOR.get(ruling.minor or "", "")
    shown = evidence.of_case(ruling.part, trial, case, outcome)
    return Words(
        f"{verdict.message}\n{leniency}".strip(),
        verdict.error,
        verdict.unwritten,
        raised_at=verdict.raised_at,
        evidence=replace(shown, leniency=leniency),
    )


def _with_caveat(words: Words, faults: list[Charged], rubric: Rubric) -> Words:
    """The clues and lines take other slips as mended, but the example is of the code as it is."""
    if not (faults and words.evidence):
        return words
    names = dict.fromkeys(f"`{evidence.about(fault.part, rubric).subject}`" for fault in faults)
    caveat = f"What is wrong in your {joined_names(names)} may show in this call too."
    return replace(words, evidence=replace(words.evidence, caveat=caveat))


def _change_message(change: Change) -> str:
    trial = change.trial
    call = trial.tester.write_call(trial.condition, trial.arguments[change.case])
    return (
        f"{call}\nThe results are right, but the call changes {change.argument}, "
        "so a part of the points is lost."
    )


def _with_hint(words: Words, ruling: Charged, finding: Finding | None, rubric: Rubric) -> Words:
    """The mistake's name and hint, or else a pointer to the loss to start with."""
    if finding:
        return replace(words, mistake=finding.id, hint=finding.hint)
    follows, related = ruling.follows, ruling.related
    hint: str | TitledHint | None = None
    if follows and follows.functions:
        hint = f"This follows from {_named(follows)}: fix that first."
    elif follows:
        hint = TitledHint("This follows from ", follows.check.id, ": fix that first.")
    elif ruling.fails_despite:
        others = joined_names(ruling.fails_despite)
        hint = f"It has a mistake of its own, so fixing {others} will not be enough."
    elif related and related.functions:
        hint = f"It uses {_named(related)}, which is not right yet: start there."
    elif related:
        subject = rubric.subject(ruling.part.function)
        hint = TitledHint(f"{subject} also fails ", related.check.id, ": start there.")
    return replace(words, hint=hint, follows=follows.check.id if follows else None)


def _named(pointer: Pointer) -> str:
    return joined_names(pointer.functions)
