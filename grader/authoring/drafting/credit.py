"""Keeping a course's rule for partial credit, although drawn cases are added to its tests.

Drawn cases fail for nearly any slip. On every test of a question they would turn partial credit
into none. So they cost points only when the course's own tests have found nothing.
"""

from grader.authoring.drafting.plans import unused
from grader.authoring.drafting.writing import DraftCheck, YamlKeys, as_id


def keep_partial_credit(checks: list[DraftCheck]) -> None:
    """Rearrange the conditions of the checks that score themselves or share a question."""
    questions: dict[str, list[DraftCheck]] = {}
    for check in checks:
        own = _own(check)
        if any("passes" in condition for condition in own):
            check.as_written = True
            waived = {"edge": True, "unless_lost": [check.id]}
            check.conditions = [*own, *(condition | waived for condition in _drawn(check))]
        elif check.question and check.points:
            questions.setdefault(check.question, []).append(check)
    for question in questions.values():
        shown = [c for check in question if not check.hidden for c in _drawn(check)]
        _draw_once(question)
        kept = [c for check in question if not check.hidden for c in check.conditions]
        moved = [c for c in shown if not any(c.items() <= other.items() for other in kept)]
        if moved:
            # Students still learn of a failing call, although a hidden check has the points.
            name = unused(as_id(f"{question[0].question}-cases"), [check.id for check in checks])
            conditions = [c for index, c in enumerate(moved) if c not in moved[:index]]
            check = DraftCheck(name, f"{name}: drawn cases", 0, conditions=conditions)
            checks.insert(checks.index(question[-1]) + 1, check)


def _draw_once(question: list[DraftCheck]) -> None:
    """Leave each drawn condition with the last check that has it. Hidden checks come last."""
    ordered = sorted(question, key=lambda check: (check.hidden, check.is_secret))
    for index, check in enumerate(ordered):
        own, earlier, later = _own(check), ordered[:index], ordered[index + 1 :]
        if not own or len(question) == 1:
            continue
        check.as_written = True
        left = [c for c in _drawn(check) if not any(c in _drawn(other) for other in later)]
        waived = {"unless_lost": [other.id for other in earlier]} if earlier else {}
        check.conditions = [*own, *(condition | waived for condition in left)]


def _drawn(check: DraftCheck) -> list[YamlKeys]:
    return [condition for condition in check.conditions if condition in check.drawn]


def _own(check: DraftCheck) -> list[YamlKeys]:
    return [condition for condition in check.conditions if condition not in check.drawn]
