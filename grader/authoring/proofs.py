"""What `grade verify` finds out with no help from the author: fairness, and strength."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from grader.authoring.rivals import InFloat32, fails, fresh, other_signs
from grader.authoring.strength import Survivor, measure_strength
from grader.grading.reference_runner import tester_of
from grader.key.fairness import is_steady
from grader.key.reference import Reference
from grader.model.key import AnswerKey
from grader.model.kinds import ValueKind
from grader.model.rubric import Condition
from grader.model.submission import Submission
from grader.model.text import shorten

MAX_EDITS_SHOWN = 4
MARGINS = [10.0**power for power in range(-8, 0)]


class Proof(NamedTuple):
    """One line of the report. A warning is for the author to weigh, and fails nothing."""

    outcome: Literal["holds", "fails", "warns", "asks"]
    text: str

    @classmethod
    def that(cls, holds: bool, text: str) -> "Proof":
        return cls("holds" if holds else "fails", text)


def fairness(key: AnswerKey, reference: Reference) -> Iterator[Proof]:
    """Whether code that is as right as the reference could lose points."""
    conditions = {name: c for _, name, c in key.rubric.conditions() if c.call}
    in_matlab = reference.files.in_matlab
    if not in_matlab:
        signs = list(_signs(key, reference, conditions))
    elif any(each.equal and each.equal.up_to == "sign" for each in conditions.values()):
        signs = []
    else:
        signs = list(_untried_signs(in_matlab))
    found = [*signs, *_unsteady(key, reference, conditions)]
    yield from found
    if not found:
        counts = [f"{count} of {name}" for name, count in key.expected.left_out.items() if count]
        left_out = f" Such cases were left out: {', '.join(counts)}." if counts else ""
        yield Proof("holds", f"No case hangs on a kink, a tie, a sign or rounding.{left_out}")
    if not in_matlab:
        yield from _single_precision(key, reference, conditions)


def _untried_signs(solution: Submission) -> Iterator[Proof]:
    code = b" ".join([solution.content, *solution.helpers.values()])
    if re.search(rb"\b(eigs?|svds?|qr) *\(", code):
        problem = "The reference calls eig, svd or qr, whose other signs cannot be tried in Matlab."
        yield Proof("warns", f"{problem} Add `up_to: sign` to each check that depends on them.")


def _signs(
    key: AnswerKey, reference: Reference, conditions: dict[str, Condition]
) -> Iterator[Proof]:
    with other_signs():
        tester = tester_of(key, fresh(key))
        for name, condition in conditions.items():
            # The judge would meet the other signs too, so only stored values can be compared.
            if condition.passes or not fails(tester, reference, name, condition):
                continue
            cure = "In a scenario, make its vectors columns for `up_to: sign`, or cancel the signs."
            if condition.equal:
                cured = replace(condition, equal=replace(condition.equal, up_to="sign"))
                if not fails(tester, reference, name, cured):
                    cure = "Add `up_to: sign` to its `equal`."
            problem = "depends on the signs that eig, eigh, svd or qr happen to choose"
            yield Proof("fails", f"{name} {problem}, so right code can lose it. {cure}")


def _unsteady(
    key: AnswerKey, reference: Reference, conditions: dict[str, Condition]
) -> Iterator[Proof]:
    for name, condition in conditions.items():
        if not condition.equal or condition.on_data:
            continue
        groups = key.rubric.groups(condition)
        unfair = [
            case
            for case in key.expected.cases[name]
            if not is_steady(reference, condition, groups[case.group], case)
        ]
        if not unfair:
            continue
        count = len(key.expected.cases[name])
        cure = "Narrow its inputs, or rule such cases out with `where`."
        for up_to in ("relabelling", "permutation", "sign"):
            cured = replace(condition, equal=replace(condition.equal, up_to=up_to))
            if all(is_steady(reference, cured, groups[case.group], case) for case in unfair):
                cure = f"Add `up_to: {up_to}` to its `equal`."
        yield Proof(
            "warns",
            f"{name}: on {len(unfair)} of {count} cases, a tiny change to the "
            f"arguments changes the results, so right code can differ there. {cure}",
        )


def _single_precision(
    key: AnswerKey, reference: Reference, conditions: dict[str, Condition]
) -> Iterator[Proof]:
    tester = tester_of(key, fresh(key, InFloat32))
    lost = {name: c for name, c in conditions.items() if fails(tester, reference, name, c)}
    for name, condition in lost.items():
        cure = "Narrow its inputs, or tell students to use float64."
        keys = condition.kind
        if isinstance(keys, ValueKind):
            [kind] = condition.kinds
            for margin in MARGINS[::-1]:
                wider = replace(keys, within=max(keys.within, margin), relative=margin)
                if fails(tester, reference, name, replace(condition, **{kind: wider})):
                    break
                cure = f"`within: {wider.within:g}, relative: {margin:g}` would let it pass."
        yield Proof("warns", f"The reference in float32 loses {name}. {cure}")
    if not lost:
        yield Proof("holds", "The reference in float32 gets full marks.")


def strength(key: AnswerKey) -> Iterator[Proof]:
    """Whether a small edit can make the reference wrong, and leave it its marks."""
    if key.reference and key.reference.in_matlab:
        return
    # An edit that fails on an open question shows no gap but that question.
    tried, survivors, untried, unwidened = measure_strength(
        replace(key, rubric=key.rubric.confirming())
    )
    by_line: dict[tuple[str, int], list[Survivor]] = defaultdict(list)
    unchecked = Counter(survivor.unchecked for survivor in survivors if survivor.unchecked)
    for results, count in unchecked.items():
        edits = f"{count} edits that are" if count > 1 else "an edit that is"
        text = f"No check compares {results}, so nothing is lost by {edits} wrong only there."
        yield Proof("warns", f"{text} Add it to `results`, unless right code can differ in it.")
    for survivor in survivors:
        if not survivor.unchecked:
            by_line[survivor.file, survivor.line].append(survivor)
    for (file, line), (first, *others) in sorted(by_line.items()):
        changes = [other.diff.splitlines()[-1] for other in others if other.diff]
        more = "".join(f"\n{change}" for change in changes[: MAX_EDITS_SHOWN - 1])
        call = "\n".join(shorten(each, 200) for each in first.call.splitlines())
        details = f"{first.diff}{more}\nAdd cases like this one, where the first is wrong:\n{call}"
        edits = f"{len(others) + 1} wrong edits get" if others else "a wrong edit gets"
        text = f"{file}, line {line}: {edits} full marks.\n{textwrap.indent(details, '    ')}"
        yield Proof("warns", text)
    if tried and not survivors:
        text = f"Of {tried:,} small edits of the reference, none is wrong and gets full marks."
        if key.rubric.questions():
            text = f"{text[:-1]}, unless it is wrong only where a question is open."
        yield Proof("holds", text)
    if untried:
        yield Proof("warns", f"{untried:,} edits were not tried, as too many before them hung.")
    if unwidened:
        text = "Edits could not be tried on wider inputs for"
        yield Proof("warns", f"{text} {', '.join(unwidened)}: add an `equal` on drawn cases.")
