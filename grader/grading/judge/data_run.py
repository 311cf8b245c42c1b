"""One run on the data set, for a condition on where it ends up."""

import numpy as np
from msgspec.structs import replace

from grader.checks.base import Verdict
from grader.checks.comparison import Comparison
from grader.checks.rules import run_rule
from grader.grading.judge.failure_digest import failure_digest
from grader.grading.judge.tester import Tester, failure
from grader.model.key import Dataset
from grader.model.rubric import Condition
from grader.model.values.tree import Arguments, Array
from grader.sandbox.wire import Outcome


class DataRun:
    """A call on a whole data set: by default the rubric's, with the student's constants."""

    def __init__(
        self,
        tester: Tester,
        condition: Condition,
        data: Dataset | None = None,
        constants: dict[str, float] | None = None,
        *,
        probe: bool = False,
    ) -> None:
        self._tester, self._probe, self.condition = tester, probe, condition
        self.data = data or tester.key.inputs.data
        self._constants = tester.constants if constants is None else constants
        self.comparison = Comparison(tester.key.rubric, condition)

    def attempt(self, run: int = 0) -> tuple[Arguments, Outcome]:
        """The arguments and the outcome of one try. Each `run` has other random numbers."""
        tester, data, retry = self._tester, self.data, self.condition.retry
        if run and retry and retry.permute_within:
            data = _permuted(data, retry.permute_within, tester.seed + run)
        given = tester.key.arguments(self.condition, self._constants, data)
        [outcome] = tester.call(
            self.condition.call, [given], on_data=True, run=run, probe=self._probe
        )
        return given, outcome

    def verdict(self, *, hide_expected: bool = False) -> Verdict:
        """Judge the run. If it fails, `kept` is the share of its results that are right."""
        tester, rule = self._tester, run_rule(self.condition)
        arguments, outcome = self.attempt()
        if results := self.comparison.values(outcome):
            problem = rule.problem(self, results, hide_expected=hide_expected)
        else:
            problem = self.comparison.write_outcome(outcome), 0.0
        if problem is None:
            return Verdict()
        lines = [tester.write_call(self.condition, arguments), problem[0]]
        lines += tester.lines_that_counted(self.condition.settings.values())
        verdict = failure(outcome, "\n".join(lines).strip())
        digest = failure_digest(self.comparison, [outcome])
        return replace(verdict, kept=problem[1], failure=digest)


def _permuted(data: Dataset, within: str, seed: int) -> Dataset:
    """The rows shuffled within each class, so that code with a fixed seed gets a new draw too."""
    labels = data.arrays[within].numpy()
    classes = np.unique(labels.reshape(len(labels), -1), axis=0, return_inverse=True)[1].ravel()
    order, generator = np.arange(len(labels)), np.random.default_rng(seed)
    for label in np.unique(classes):
        order[classes == label] = generator.permutation(order[classes == label])
    permuted = {
        name: Array.of(array.numpy()[order], array.entries)
        for name, array in data.arrays.items()
        if array.shape[0] == len(order)
    }
    return replace(data, arrays=data.arrays | permuted)
