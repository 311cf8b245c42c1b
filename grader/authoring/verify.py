"""Proving a rubric: it passes right code, catches wrong code, and leaves little to luck."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path, PurePosixPath

from grader.assignment import build_key
from grader.authoring.child import begun_now
from grader.authoring.idle import idle_submissions
from grader.authoring.luck import luck
from grader.authoring.proofs import Proof, fairness, strength
from grader.authoring.questions import open_questions
from grader.grading.pipeline import grade_submission
from grader.grading.reference_runner import lost_by, tester_of
from grader.key.reference import Reference
from grader.model.key import MAIN, AnswerKey, MadeMistake, Model
from grader.model.submission import Submission
from grader.model.text import points
from grader.model.values.show import brief
from grader.report.text import details
from grader.rubric.builtin import find_rubric

MARKS = {"holds": "✓", "fails": "✗", "warns": "!", "asks": "?"}
NOT_NAMED = "is caught but not named, which takes finite results that differ in an `equal` check"
TRIAL_STRENGTH = 0.05


def verify_rubric(
    rubric: str,
    data: Path | None,
    say: Callable[[str], None],
    *,
    strict: bool = False,
    from_handins: Iterable[tuple[str, bool]] = (),
) -> bool:
    """Run `grade verify`: `say` each proof's outcome, and return whether all of them hold.

    With `strict`, a warning fails too. `from_handins` gives what real hand-ins ask of the
    rubric, and for each whether it casts doubt on a check.
    """
    key, reference = build_key(find_rubric(rubric), data)
    say(f"{key.rubric.title}, {points(key.rubric.max_score)} points.")
    for index, line in enumerate(_values(key)):
        say(f"  {line}" if index else f"The reference gives:\n  {line}")
    counts = Counter[str]()
    # The two slowest proofs run in other processes, beside the rest.
    of_strength = begun_now(strength(key))
    of_luck = luck(key, reference)
    for outcome, text in chain(
        _as_submissions(key),
        idle_submissions(key, reference),
        _mistakes(key, reference),
        of_luck,
        fairness(key, reference),
        of_strength,
        (Proof("asks", text) for text in open_questions(key, rubric)),
        (Proof("warns" if doubts else "asks", text) for text, doubts in from_handins),
    ):
        outcome = "fails" if strict and outcome == "warns" else outcome
        counts[outcome] += 1
        say(f"{MARKS[outcome]} {text}")
    say("These tests take the reference to be right. --against FOLDER tries real hand-ins too.")
    if counts["fails"]:
        say(f"Not verified: {counts['fails']} of these failed.")
    elif counts["warns"]:
        say(f"Verified, but for the {counts['warns']} marked with ! above.")
    else:
        say("Verified.")
    return not counts["fails"]


def _values(key: AnswerKey) -> Iterator[str]:
    aims = {c.close.to: key.rubric.compared(c) for *_, c in key.rubric.conditions() if c.close}
    for target, names in aims.items():
        values = [brief(value, 1000) for value in key.inputs.data.targets[target]]
        named = ", ".join(map(" = ".join, zip(names, values, strict=True)))
        yield f"{target}: {named}" if len(names) > 1 else f"{target} = {values[0]}"
    yield from (f"{name} = {value}" for name, value in key.inputs.constants.items())
    yield from (f"{check}: {answer!r}" for check, answer in key.expected.answers.items())


def as_submission(key: AnswerKey) -> Submission:
    """The reference and its modules, as a student would hand them in."""
    assert key.reference
    if key.reference.in_matlab:
        return key.reference.in_matlab
    main = PurePosixPath(key.reference.modules[MAIN])
    files = {
        str(PurePosixPath(file).relative_to(main.parent)): source.encode()
        for file, source in key.reference.code.items()
    }
    return Submission(main.name, files.pop(main.name), files, parts=list(files))


def _as_submissions(key: AnswerKey) -> Iterator[Proof]:
    report = grade_submission(key, as_submission(key))
    lost = "".join(f"\n  {check.id}: {details(check)}" for check in report.lost[:1])
    later = f", and {points(report.pending)} more are marked by hand" if report.pending else ""
    score = f"{points(report.score)}{later}"
    text = f"The reference, handed in as a submission, gets {score}."
    outside = _files_outside(key)
    if lost and outside:
        cure = "If students need it too, move it beside the rubric and list it under `files`."
        yield Proof("warns", f"{text} It reads {outside[0]}, which no submission can. {cure}")
    else:
        yield Proof.that(not lost, text + lost)
    empty = grade_submission(key, Submission("empty.py", b""))
    yield Proof.that(empty.score == 0, f"An empty submission gets {points(empty.score)}.")


def _files_outside(key: AnswerKey) -> list[Path]:
    """The author's files that the reference reads from outside its own folder."""
    assert key.reference
    # The first is the rubric, which may lie apart from its reference.
    rubric, *others = (Path(os.fsdecode(source)) for source in key.stamp.sources)
    folders = (rubric.parent, Path(key.reference.folder))
    return [path for path in others if not any(map(path.is_relative_to, folders))]


def _mistakes(key: AnswerKey, reference: Reference) -> Iterator[Proof]:
    quick = {name for _, name, condition in key.rubric.conditions() if not condition.on_data}
    problems: dict[str, list[str]] = defaultdict(list)
    catchers: dict[str, dict[str, None]] = defaultdict(dict)
    for index, (known, override, form, _) in enumerate(reference.mistakes):
        if known.general:
            continue
        model = Model((MadeMistake(index, TRIAL_STRENGTH if known.fitted else None),))
        # Runs on the data set are slow, so they are made only if the small cases catch nothing.
        mistaken = tester_of(key, reference, model)
        lost = lost_by(mistaken, reference, quick) or lost_by(mistaken, reference)
        catchers[known.id].update({result.id: None for result in lost if result.mistake})
        named = {result.mistake for result in lost if result.mistake}
        if named != {known.id}:
            verdict = f"is named {' and '.join(sorted(named))}" if named else NOT_NAMED
            problems[known.id].append(
                f"{override}{form or ''} {verdict if lost else 'loses no points'}"
            )
    for id, checks in catchers.items():
        text = "; ".join(problems[id]) or f"caught and named by {', '.join(checks)}"
        yield Proof.that(not problems[id], f"{id}: {text}.")
