"""A student bundle: a key with other cases, no reference, and nothing of the hidden checks."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.assignment import build_key
from grader.authoring.archive import KEY_FILE, write_zip
from grader.checks.rule import CaseRule
from grader.formats.bundle_3 import encode_fingerprints, from_key
from grader.key.oracle import LiveOracle
from grader.key.record import AnswerKey, Fingerprint
from grader.key.reference import MadeMistake, Model, Reference
from grader.key.visibility import for_bundle
from grader.rubric.builtin import find_rubric
from grader.text import points

# A fitted mistake is recorded at these strengths, between which a bundle interpolates.
STRENGTHS = [0.0, 0.001, 0.01, 0.1, 0.5, 1.0, 2.0]


def write_bundle(rubric: str, data: Path | None, out: Path) -> str:
    """Write the zip to hand to students, and return what to tell the instructor."""
    whole, reference = build_key(find_rubric(rubric), data, audience="student")
    key = for_bundle(whole)
    prints = _fingerprints(replace(whole, cases=key.cases), reference)
    key.mistakes, key.strengths = [whole.mistakes[index] for index in prints], STRENGTHS
    key.fingerprints = {
        f"{name} {place}": packed
        for place, by_condition in enumerate(prints.values())
        for name, packed in by_condition.items()
    }
    write_zip(out, {KEY_FILE: msgspec.msgpack.encode(from_key(key))})
    later = sum(c.points for c in key.rubric.checks if c.manual or c.id in key.pending)
    return (
        f"Wrote {out}. It leaves {points(later)} of {points(key.rubric.max_score)} points for you "
        f"to check. Students run:\n  grade start {out.name}\n"
        f"  grade submission.py --rubric {out.name}"
    )


def _fingerprints(key: AnswerKey, reference: Reference) -> dict[int, dict[str, bytes]]:
    """For each mistake that shows in an open check, what it returns there."""
    oracle, found = LiveOracle(key, reference), dict[int, dict[str, bytes]]()
    for check, name, condition in key.rubric.conditions():
        rule = condition.rule
        if name not in key.cases or check.secret or condition.edge is True:
            continue
        if condition.unless_lost or not (isinstance(rule, CaseRule) and rule.has_expected_values):
            continue
        for index, known in enumerate(key.mistakes):
            if known.probed or known.replaces not in key.reach[condition.call]:
                continue
            # The data set's long results are only kept to spare a mistake a second charge.
            inherited = any(known.replaces in key.reach[base] for base in key.bases(condition.call))
            if condition.on_data and (known.fitted or not inherited):
                continue
            table = [
                [
                    Fingerprint(
                        oracle.expect(name, case, model), oracle.in_range(name, case, model)
                    )
                    for case in range(len(key.cases[name]))
                ]
                for strength in (STRENGTHS if known.fitted else [None])
                for model in [Model((MadeMistake(index, strength),))]
            ]
            if [each.expected for each in table[-1]] != [c.expected for c in key.cases[name]]:
                found.setdefault(index, {})[name] = encode_fingerprints(table)
    return dict(sorted(found.items()))
