"""`distributed`: over many runs, the results are distributed as the reference's are."""

from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

import numpy as np

from grader.checks.base import CaseRule
from grader.checks.context import Reference, Trial, Validator
from grader.checks.frequencies import (
    NO_NUMBER,
    Band,
    Summaries,
    bands_of,
    chance_of,
    column,
    count_outside,
    summaries_of,
)
from grader.checks.repeating import Repeated
from grader.model.errors import GradeError
from grader.model.key import Case, Expected
from grader.model.kinds import Distributed
from grader.model.rubric import Condition, Rubric
from grader.model.values.show import number
from grader.model.values.tree import Arguments, Array, Fields, Value, is_finite, leaves
from grader.sandbox.wire import Outcome, Returned

# The chance that right code loses a check, shared out among all the comparisons that it makes.
RISK = 1e-4
MAX_CASES = 4
# The reference's runs that fix the bands, and how many more it makes for each of a student's.
FIRST_RUNS, REFERENCE_FACTOR = 100, 4
# A single draw may lie beyond all of the reference's runs by this many times their range.
SINGLE_DRAW_REACH = 2


class Norm(NamedTuple):
    """What the reference's runs showed of one summary of one result."""

    place: int
    what: str
    least: float
    greatest: float
    bands: list[Band]


class DistributedRule(CaseRule[Distributed]):
    """Compares how often summaries of the results fall in bands. See `frequencies.py`."""

    def validate(self, validator: Validator, place: str, condition: Condition) -> None:
        if condition.variable:
            validator.fail(place, "a variable is set once, so judge it with `passes` or `close`.")

    def select(self, rubric: Rubric, condition: Condition, drawn: list[Case]) -> list[Case]:
        # The very smallest cases leave little to chance, so they are passed over.
        ends = [len(drawn) * share // MAX_CASES for share in range(1, MAX_CASES + 1)]
        return [drawn[end - 1] for end in dict.fromkeys(ends) if end]

    def expected(
        self, reference: Reference, condition: Condition, given: Arguments
    ) -> Expected | None:
        from grader.model.chance import seeded

        runs: list[list[Summaries]] = []
        # Seeded by the case, and not as students' runs are, of which these must be independent.
        with seeded(crc32(ascii(given).encode())):
            for _ in range(FIRST_RUNS + REFERENCE_FACTOR * self.keys.runs):
                results = reference.results(condition, given)
                reference.require_comparable(condition, results)
                if not all(map(is_finite, results)):
                    return None
                runs.append([summaries_of(result) for result in results])
        return [[self._stored(list(of_result))] for of_result in zip(*runs, strict=True)]

    def _stored(self, runs: list[Summaries]) -> Value:
        """For each summary, a row with the range of all runs, and then a row for each band."""
        first, further = runs[:FIRST_RUNS], runs[FIRST_RUNS:]
        tables = {}
        for what in dict.fromkeys(what for run in first for what in run):
            bands = bands_of(column(first, what), column(further, what), self.keys.within)
            numbers = column(runs, what)
            tables[what] = Array.of([(numbers.min(), numbers.max(), 0, len(runs)), *bands])
        return Fields(tuple(tables), tuple(tables.values()))

    def require_telling(self, name: str, cases: list[Case]) -> None:
        if all(norm.least == norm.greatest for case in cases for norm in _norms(case)):
            raise GradeError(
                f"The reference gives the same on every run of the check `{name}`, so there is "
                "no distribution to compare. Use `equal`, or take out the seed that it fixes."
            )

    def credit(self, trial: Trial, case: Case, given: Arguments, outcome: Outcome) -> float:
        return float(self._problem(trial, case, outcome) is None)

    def describe(
        self, trial: Trial, case: Case, given: Arguments, outcome: Outcome, *, hide_expected: bool
    ) -> str:
        problem = self._problem(trial, case, outcome)
        lines = [trial.comparison.write_outcome(_shown(trial, outcome))]
        if problem:
            lines += problem[: 1 if hide_expected else None]
        return "\n".join(lines)

    def _problem(self, trial: Trial, case: Case, outcome: Outcome) -> list[str] | None:
        """None if it holds. Otherwise any lines on it, of which the first gives nothing away."""
        if not isinstance(outcome, Returned):
            return []
        returned = outcome.runs if isinstance(outcome, Repeated) else (outcome,)
        runs = []
        for each in returned:
            results = trial.comparison.values(each)
            if results is None:
                return []
            runs.append([summaries_of(result) for result in results])
        never_varies = all(run == runs[0] for run in runs)
        if never_varies and not outcome.is_fresh:
            return self._beyond_reach(trial, case, runs[0])
        problem = self._least_likely(trial, case, runs)
        if problem and _holds_words(trial, outcome):  # Their summaries mean nothing to a reader.
            problem = [f"Over {len(runs)} runs, the results are not distributed as they should be."]
        if problem and never_varies:
            problem[0] = f"It returns the same in all {len(runs)} runs, whatever the seed."
        return problem

    def _least_likely(
        self, trial: Trial, case: Case, runs: list[list[Summaries]]
    ) -> list[str] | None:
        norms = list(_norms(case))
        conditions = sum(1 for each in trial.check.all_conditions.values() if each.distributed)
        comparisons = conditions * MAX_CASES * sum(len(norm.bands) for norm in norms)
        least, problem = RISK / comparisons, None
        for norm in norms:
            numbers = column([run[norm.place] for run in runs], norm.what)
            for band in norm.bands:
                outside = count_outside(numbers, band.low, band.high)
                chance = chance_of(outside, len(runs), band)
                # A plainer summary comes earlier, and is shown unless another is far clearer.
                if chance < least:
                    least = chance**2
                    problem = _in_words(_subject(trial, norm), band, numbers)
        return problem

    def _beyond_reach(self, trial: Trial, case: Case, run: list[Summaries]) -> list[str] | None:
        """Code with a seed that could not be varied has made one draw, which must be plausible."""
        for norm in _norms(case):
            got = run[norm.place].get(norm.what, NO_NUMBER)
            rounding = self.keys.within * (1 + max(abs(norm.least), abs(norm.greatest)))
            reach = SINGLE_DRAW_REACH * (norm.greatest - norm.least) + rounding
            if not norm.least - reach <= got <= norm.greatest + reach:
                subject = _subject(trial, norm)
                return [
                    f"It returns the same in every run, and {subject} is not plausible.",
                    f"For right code, {subject} is from {number(norm.least)} to "
                    f"{number(norm.greatest)}.",
                ]
        return None


def _norms(case: Case) -> Iterator[Norm]:
    for place, [tables] in enumerate(case.expected):
        assert isinstance(tables, Fields)
        for what, table in tables.as_dict().items():
            assert isinstance(table, Array)
            (least, greatest, _, _), *rows = table.numpy().tolist()
            bands = [Band(low, high, int(outside), int(runs)) for low, high, outside, runs in rows]
            yield Norm(place, str(what), least, greatest, bands)


def _subject(trial: Trial, norm: Norm) -> str:
    return norm.what.replace("@", trial.comparison.names[norm.place], 1)


def _holds_words(trial: Trial, returned: Returned) -> bool:
    results = trial.comparison.pick(returned)
    return any(isinstance(leaf, str) for result in results for leaf in leaves(result))


def _shown(trial: Trial, outcome: Outcome) -> Outcome:
    """A run that gave nothing to compare, or else the first."""
    runs = outcome.runs if isinstance(outcome, Repeated) else ()
    return next((run for run in runs if not trial.comparison.values(run)), outcome)


def _in_words(subject: str, band: Band, numbers: np.ndarray) -> list[str]:
    if band.low < -NO_NUMBER:
        where = f"above {band.high:.4g}"
    elif band.high > NO_NUMBER:
        where = f"below {band.low:.4g}"
    else:
        where = f"outside {band.low:.4g} to {band.high:.4g}"
    share = count_outside(numbers, band.low, band.high) / len(numbers)
    return [
        f"Over {len(numbers)} runs, {subject} is not distributed as it should be.",
        f"In {share:.0%} of them {subject} is {where}. For right code, that is so in about "
        f"{band.outside / band.runs:.0%}.",
    ]
