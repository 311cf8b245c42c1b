"""Which faulty functions the reference may answer for, so that their callers can be judged.

A loan is there to reach work of the student's own, and must never do that work.
"""

from grader.grading.attribute.helper_loans import HelperLoans
from grader.grading.attribute.patch_runner import PatchRunner, RunnerFor
from grader.grading.attribute.state import States
from grader.grading.attribute.subjects import subjects_of
from grader.grading.judge.tester import Tester
from grader.grading.judge.trial import Trial
from grader.key.visibility import may_inform
from grader.model.key import AnswerKey
from grader.sandbox.patches import Loan, Patch


class Loans:
    """The rules of lending, for one submission."""

    def __init__(self, key: AnswerKey, states: States, runner_for: RunnerFor | None) -> None:
        self._key, self._states = key, states
        self._helper_loans = HelperLoans(key, states, runner_for) if runner_for else None
        self._subjects: dict[str, frozenset[str]] = {}

    def lendable(self, tester: Tester, function: str) -> list[str]:
        """The faulty functions that a check of this one may borrow, where there is a reference."""
        bases = self._states.faulty_bases(tester, function)
        return [base for base in bases if self._may_lend(base, function)]

    def _may_lend(self, base: str, function: str) -> bool:
        key = self._key
        if key.rubric.functions[base].role != "function" or self._does_its_work(base, function):
            return False
        return base in key.reach[function] or not self._states[base].is_blank

    def _does_its_work(self, other: str, function: str) -> bool:
        """Whether the reference's version of the other might do what this one is tested for."""
        if function not in self._subjects:
            self._subjects[function] = subjects_of(self._key, function)
        subjects = self._subjects[function]
        # What a function reaches includes itself, so no subject is lent either.
        return not subjects or not subjects.isdisjoint(self._key.reach[other])

    def unmended(self, function: str) -> list[str]:
        """The faulty others that no edit mends, and whose helpers this one may borrow."""
        others = []
        for name, state in self._states.items():
            if name != function and state.failed and not state.is_mended:
                others.append(name)
        return [name for name in others if not self._does_its_work(name, function)]

    def scenarios_beneath(self, function: str) -> list[str]:
        """Those of them that are scenarios, and test only what the reference builds this one on."""
        scenarios, reach = self._key.rubric.with_role("scenario"), set(self._key.reach[function])
        others = [name for name in self.unmended(function) if name in scenarios]
        return [name for name in others if reach.issuperset(scenarios[name].uses)]

    def available(self, tester: Tester, function: str) -> dict[str, Loan]:
        """The loans that can be made to a check of this function. A student bundle has none."""
        if not self._key.reference:
            return {}
        loans = {}
        for name in self.lendable(tester, function):
            state = self._states[name]
            runs = state.runs and not state.is_unwritten
            loans[name] = Loan(name, self._key.rubric.compared_places(name), runs)
        for name in self.unmended(function):
            loan = self._helper_loans and self._helper_loans.loan_for(name, function)
            if loan:
                loans[name] = loan
        return loans

    def is_earned(self, runner: PatchRunner, passed: Trial, patch: Patch) -> bool:
        """Whether a trial that passed under the patch did so by work of its own.

        Handing a call on is work only where the reference does so, and to a real attempt.
        """
        reach = self._key.reach[passed.condition.call]
        lent = [loan.function for loan in patch.loans]
        may_forward = all(name in reach and not self._states[name].is_blank for name in lent)
        if may_forward or not runner.only_forwards(passed):
            return True
        return self._works_elsewhere(runner, passed, patch)

    def _works_elsewhere(self, runner: PatchRunner, passed: Trial, patch: Patch) -> bool:
        """Whether it adds work to the same results on other cases, as a penalty that is not 0."""
        rubric = self._key.rubric
        compared = rubric.results_compared(passed.condition)
        for check, name, condition in rubric.conditions():
            is_other = condition.call == passed.condition.call and name != passed.name
            is_quick = condition.has_expected_values and not condition.on_data
            if not (is_other and is_quick and may_inform(check, passed.check)):
                continue
            if compared & rubric.results_compared(condition):
                other = runner.passed(name, condition, patch)
                if other and not runner.only_forwards(other):
                    return True
        return False
