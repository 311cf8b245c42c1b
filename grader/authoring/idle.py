"""Submissions that hold no work, for `grade verify`: the starter, placeholders and forwarders."""

import re
from collections import defaultdict
from collections.abc import Iterator

from grader.authoring.proofs import Proof
from grader.checks.comparison import Comparison
from grader.grading.pipeline import MayNeedMatlab, grade_submission
from grader.key.outline import NOT_WRITTEN
from grader.key.reference import Reference
from grader.languages.python.starter import MAIN_FILE, starter_code
from grader.languages.python.steps import StepLimit, TooManySteps
from grader.model.key import AnswerKey
from grader.model.submission import Submission
from grader.model.text import points
from grader.model.values.convert import nested
from grader.report.record import CheckResult, Report

MAX_STEPS_FORWARDED = 200_000
CASES_TRIED = 4


def idle_submissions(key: AnswerKey, reference: Reference) -> Iterator[Proof]:
    """Whether code that does nothing of its own can earn points."""
    yield _earnings(key, "The starter", [_starter(key)])
    yield _earnings(key, "A file of placeholders that return 0", [_placeholders(key, {})])
    forwarders = [_placeholders(key, bodies) for bodies in _forwarding_bodies(key, reference)]
    if forwarders:
        yield _earnings(key, "A function that only forwards to a placeholder", forwarders)


def _earnings(key: AnswerKey, who: str, submissions: list[Submission]) -> Proof:
    reports = [_report_on(key, submission) for submission in submissions]
    report = max(reports, key=lambda report: report.score)
    earned = [check for check in report.checks if check.score]
    if not earned:
        return Proof("holds", f"{who} gets 0.")
    text = f"{who} gets {points(report.score)}, for {', '.join(check.id for check in earned)}."
    if any(_is_unearned(key, check) for check in earned):
        cure = "Make those checks ask for what only the student's own work can give."
        return Proof("fails", f"{text} {cure}")
    return Proof("warns", text)


def _report_on(key: AnswerKey, submission: Submission) -> Report:
    """What it would earn counts here, even where a student's score would be held back."""
    try:
        return grade_submission(key, submission)
    except MayNeedMatlab as held:
        return held.report


def _is_unearned(key: AnswerKey, result: CheckResult) -> bool:
    """A fixed call may expect 0, and a starter may suggest a constant. Varied cases need work."""
    expected = {repr(case.expected) for case in key.expected.cases.get(result.id, [])}
    return bool(result.follows) or len(expected) > 1


def _submission(files: dict[str, bytes]) -> Submission:
    main, *others = files
    return Submission(main, files[main], {name: files[name] for name in others}, parts=others)


def _starter(key: AnswerKey) -> Submission:
    files = key.handout.starter.items()
    own = {name: code for name, code in files if name.endswith((".py", ".ipynb"))}
    own = own or {name: code for name, code in files if name.endswith(".m")}
    return _submission(own or {name: code.encode() for name, code in starter_code(key).items()})


def _placeholders(key: AnswerKey, bodies: dict[str, str]) -> Submission:
    """The generated starter, in which all returns zeros but the functions that have a body here."""
    files = defaultdict(str, starter_code(key))
    for name, entry in key.rubric.with_role("function").items():
        zeros = ", ".join("0" for _ in entry.returns)
        body = bodies.get(name, f"return {zeros}")
        files[entry.file or MAIN_FILE] += f"\ndef {name}({', '.join(entry.takes)}):\n    {body}\n"
    return _submission({file: _with_zeros(code).encode() for file, code in files.items()})


def _with_zeros(starter: str) -> str:
    """A starter's classes and helpers, made to return 0. A constructor cannot."""
    empty_constructors = re.sub(rf"(def __init__\(.*\n +){NOT_WRITTEN}", r"\1pass", starter)
    return empty_constructors.replace(NOT_WRITTEN, "return 0")


def _forwarding_bodies(key: AnswerKey, reference: Reference) -> Iterator[dict[str, str]]:
    """For each function, the others that would pass a check by forwarding to a right version."""
    functions = key.rubric.with_role("function")
    for target, entry in functions.items():
        bodies = {}
        for name, other in functions.items():
            can_call = name != target and other.file == entry.file
            if can_call and _gains_by_forwarding(key, reference, name, target):
                passed = [taken if taken in other.takes else "0" for taken in entry.takes]
                bodies[name] = f"return {target}({', '.join(passed)})"
        if bodies:
            yield bodies


def _gains_by_forwarding(key: AnswerKey, reference: Reference, name: str, target: str) -> bool:
    rubric = key.rubric
    takes = rubric.functions[target].takes
    if set(takes).isdisjoint(rubric.functions[name].takes):
        return False
    for _, condition_name, condition in rubric.conditions():
        is_ordinary = condition.has_expected_values and not (condition.on_data or condition.edge)
        if condition.call != name or not is_ordinary:
            continue
        comparison = Comparison(rubric, condition)
        for case in key.expected.cases[condition_name][-CASES_TRIED:]:
            own = nested(case.arguments)
            passed = {taken: own.get(taken, 0) for taken in takes}
            try:
                # With 0 for its step or its tolerance, a loop may never end.
                with StepLimit(reference.files.code, MAX_STEPS_FORWARDED):
                    outcome = reference.outcome(target, passed)
            except TooManySteps:
                break
            if not comparison.holds(outcome, case.expected):
                break
        else:
            return True
    return False
