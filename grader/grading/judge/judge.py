"""The verdict on each condition, for a submission as it stands."""

from collections.abc import Callable
from typing import NamedTuple

from grader.checks.base import Verdict
from grader.checks.rules import written_rule
from grader.grading.judge.data_run import DataRun
from grader.grading.judge.layouts import choose_layouts
from grader.grading.judge.tester import Tester, failure
from grader.grading.judge.trial import Trial
from grader.key.reference import Reference
from grader.key.visibility import hides_expected
from grader.model.key import AnswerKey
from grader.model.rubric import Check, Condition
from grader.sandbox.wire import Fault


class Part(NamedTuple):
    """One condition of a check, with the name under which the key holds its cases."""

    check: Check
    name: str
    condition: Condition

    @property
    def function(self) -> str:
        return self.condition.call


class Judge:
    """Makes a condition's calls when it is asked to, so that a waived one costs no time.

    `tester_for` is given the checks that a call serves, and says which worker makes it.
    """

    def __init__(
        self, key: AnswerKey, reference: Reference | None, tester_for: Callable[..., Tester]
    ) -> None:
        self.key, self.reference, self.tester_for = key, reference, tester_for

    def written(self, part: Part) -> Verdict:
        """The verdict on an answer or a constant."""
        return written_rule(part.condition).judge(self.tester_for(part.check), part.check)

    def missing(self, part: Part) -> Verdict | None:
        """The verdict if there is nothing to call."""
        found = self.tester_for(part.check).found(part.function)
        if isinstance(found, Fault):
            return failure(found, found.message)
        return None

    def prepare(self, part: Part, order: list[int] | None) -> None:
        """Settle how the function is called, and in which order its results are taken."""
        tester = self.tester_for(part.check)
        if order:
            tester.orders[part.function] = order
        choose_layouts(tester, self.reference, part.check, part.condition)

    def trial(self, part: Part) -> Trial:
        """An exact condition, tried on all of its cases."""
        return Trial(self.tester_for(part.check), self.reference, part.name, part.condition)

    def run(self, part: Part) -> Verdict:
        """The verdict on where a run on the data set ends up."""
        run = DataRun(self.tester_for(part.check), part.condition)
        return run.verdict(hide_expected=hides_expected(part.check))
