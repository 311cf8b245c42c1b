"""A student bundle: a key with other cases, no reference, and no hidden or secret answer."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from grader.assignment import build_key, load_key
from grader.authoring.starter import check_command
from grader.formats.bundle import encode_fingerprints, encode_key
from grader.key.archive import KEY_FILE, write_zip
from grader.key.handout import for_bundle, is_for_later
from grader.key.oracle import LiveOracle
from grader.key.reference import Reference
from grader.key.secrets import Secrets
from grader.key.visibility import hides_expected
from grader.model.key import AnswerKey, Fingerprint, MadeMistake, Model
from grader.model.submission import code_name
from grader.model.text import points
from grader.rubric.builtin import find_rubric

# A fitted mistake is recorded at these strengths, between which a bundle interpolates.
STRENGTHS = [0.0, 0.001, 0.01, 0.1, 0.5, 1.0, 2.0]


def write_bundle(rubric: str, data: Path | None, out: Path) -> str:
    """Write the zip to hand to students, and return what to tell the instructor."""
    whole, reference = build_key(find_rubric(rubric), data, audience="student")
    secrets = Secrets(whole, reference)
    if any(map(hides_expected, whole.rubric.checks)):
        # Which cases are drawn for a secret check shows only in the key that grades.
        secrets = Secrets(load_key(rubric, data), reference)
    key = _with_mistakes(for_bundle(whole, secrets), whole, reference, secrets)
    write_zip(out, {KEY_FILE: encode_key(key)})
    later = sum(c.points for c in key.rubric.checks if c.manual or c.id in key.bundled.pending)
    lines = [
        f"Wrote {out}. It leaves {points(later)} of {points(key.rubric.max_score)} points for you "
        "to check. Students run:",
        f"  grade start {shlex.quote(out.name)}",
        f"  {check_command(key, out.name)}",
    ]
    return "\n".join([*_remarks(whole, key, secrets), *lines])


def _with_mistakes(
    key: AnswerKey, whole: AnswerKey, reference: Reference, secrets: Secrets
) -> AnswerKey:
    """The bundle's key with what it needs to name mistakes, since it cannot run them."""
    on_open_cases = replace(whole, expected=replace(whole.expected, cases=key.expected.cases))
    mistakes, fingerprints = [], {}
    found = _fingerprints(on_open_cases, reference, secrets)
    for place, (index, by_condition) in enumerate(found.items()):
        known = whole.mistakes[index]
        mistakes.append(replace(known, hint=secrets.blanked(known.hint)))
        for name, packed in by_condition.items():
            fingerprints[f"{name} {place}"] = packed
    bundled = replace(key.bundled, fingerprints=fingerprints, strengths=STRENGTHS)
    return replace(key, mistakes=mistakes, bundled=bundled)


def _remarks(whole: AnswerKey, key: AnswerKey, secrets: Secrets) -> Iterator[str]:
    """What the instructor would not expect."""
    for check in whole.rubric.checks:
        if check.id in key.bundled.pending and not is_for_later(check):
            yield f"The check {check.id} is left for later, as it would give a secret answer away."
    # These are the author's own, to be handed out as they are, as with a test that students see.
    for name, content in (key.handout.files | key.handout.starter).items():
        text = content.decode(errors="replace") if code_name(name) else ""
        if secrets.blanked(text, words=False) != text:
            yield f"{name} shows students a number that a secret check or a question asks for."


def _fingerprints(
    key: AnswerKey, reference: Reference, secrets: Secrets
) -> dict[int, dict[str, bytes]]:
    """For each mistake that shows in an open check, what it returns there."""
    oracle, found = LiveOracle(key, reference), dict[int, dict[str, bytes]]()

    def fingerprint(name: str, case: int, model: Model) -> Fingerprint:
        expected = oracle.expect(name, case, model)
        if expected and secrets.are_in(value for accepted in expected for value in accepted):
            expected = None
        return Fingerprint(expected, oracle.in_range(name, case, model))

    for _, name, condition in key.rubric.conditions():
        if name not in key.expected.cases or condition.edge is True:
            continue
        if condition.unless_lost or not condition.has_expected_values:
            continue
        for index, known in enumerate(key.mistakes):
            if known.probed or known.replaces not in key.reach[condition.call]:
                continue
            # The data set's long results are only kept to spare a mistake a second charge.
            inherited = any(known.replaces in key.reach[base] for base in key.bases(condition.call))
            if condition.on_data and (known.fitted or not inherited):
                continue
            table = [
                [fingerprint(name, case, model) for case in range(len(key.expected.cases[name]))]
                for strength in (STRENGTHS if known.fitted else [None])
                for model in [Model((MadeMistake(index, strength),))]
            ]
            if [each.expected for each in table[-1]] != [
                c.expected for c in key.expected.cases[name]
            ]:
                found.setdefault(index, {})[name] = encode_fingerprints(table)
    return dict(sorted(found.items()))
