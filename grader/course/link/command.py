"""`grade send`: the plan and the outcome on a terminal, and the question between them."""

import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path

from grader.course.classroom import Classroom
from grader.course.link.reading import linked_record
from grader.course.link.sending import Outcome, Plan, Sender
from grader.course.link.systems import connect
from grader.course.link.token import ask_token
from grader.course.options import Request
from grader.course.run import open_class
from grader.course.views.publish import publish
from grader.model.errors import GradeError
from grader.model.text import printable, shorten


def send_class(folder: Path, say: Callable[[str], None], *, yes: bool) -> bool:
    """Send the class's grades. Returns whether all that was to be sent has arrived."""
    with open_class(Request(folder=folder), say) as classroom:
        linked = linked_record(classroom)
        address = linked.address

        def access() -> nullcontext[Classroom]:
            classroom.grading.update(classroom.accounts.values())
            return nullcontext(classroom)

        with connect(address, ask_token(address)) as link:
            sender = Sender(link, address, access)
            plan = sender.plan()
            publish(classroom)
            _show(_plan_lines(plan, f"“{linked.snapshot.title}” at {address.site}", folder))
            if not plan.changes:
                return True
            if not (yes or _agrees(len(plan.changes))):
                _show(["Nothing was sent."])
                return False
            outcome = sender.send(plan)
        publish(classroom)
    _show(_outcome_lines(outcome, address.system))
    return not outcome.missing


def _show(lines: Iterable[str]) -> None:
    print(printable("\n".join(lines)), flush=True)


def _agrees(count: int) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        raise GradeError("Nothing was sent, since there is no terminal to ask on. Add --yes.")
    try:
        return input(f"Send these {count}? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _listed(students: list[tuple[str, str]]) -> list[str]:
    return [f"  {label}: {shorten(words, 400)}" for label, words in students]


def _plan_lines(plan: Plan, where: str, folder: Path) -> list[str]:
    lines = _listed(plan.lines)
    if plan.left_out:
        lines.append(f"Left out until you have looked, with `grade review {folder}`:")
        lines += _listed(plan.left_out)
    counts = f"{len(plan.changes)} to send, {plan.up_to_date} up to date"
    return [*lines, *plan.remarks, f"{where}: {counts}, {len(plan.left_out)} left out."]


def _outcome_lines(outcome: Outcome, system: str) -> list[str]:
    lines = [f"Arrived, and read back from {system}: {outcome.arrived}."]
    if outcome.hidden:
        lines.append(f"Hidden from their students until you release them there: {outcome.hidden}.")
    if outcome.missing:
        lines.append(f"Did not arrive: {len(outcome.missing)}. Send again: nothing goes twice.")
        lines += _listed(outcome.missing)
    return lines
