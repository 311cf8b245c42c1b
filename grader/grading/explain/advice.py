"""Remarks that cost nothing."""

from collections.abc import Iterator

from grader.grading.judge.tester import Tester
from grader.model.text import printable
from grader.model.values.tree import is_finite
from grader.report.record import CheckResult
from grader.rubric.builtin import best_fit
from grader.sandbox.wire import Fault, Returned


def advice_for(tester: Tester, results: list[CheckResult]) -> list[str]:
    """The loader's remarks, a rubric that fits better, and the rubric's own advice."""
    own = map(printable, tester.loaded.advice)
    return list(dict.fromkeys([*own, *_better_rubric(tester), *_at_extremes(tester, results)]))


def _better_rubric(tester: Tester) -> Iterator[str]:
    defined, functions = set(tester.loaded.defined), tester.loaded.functions
    own = sum(not isinstance(found, Fault) or name in defined for name, found in functions.items())
    fits_badly = own < len(tester.key.rubric.functions) and own < len(defined)
    if fits_badly and (better := best_fit(defined, to_beat=own)):
        yield (
            f"This file fits the rubric {better} better: pass --rubric {better}, or in a "
            f"notebook call grader.check({better!r})."
        )


def _at_extremes(tester: Tester, results: list[CheckResult]) -> Iterator[str]:
    """What the rubric has to say to a function that is right, yet overflows."""
    shown = [result for result in results if not result.hidden and result.status != "skipped"]
    sound = {r.function for r in shown} - {r.function for r in shown if r.lost or r.message}
    for advice in tester.key.rubric.advice:
        if advice.call in sound and tester.language.reports_overflow:
            arguments = tester.key.fixed(advice)
            [outcome] = tester.call(advice.call, [arguments], raise_on_overflow=True, probe=True)
            if not isinstance(outcome, Returned) or not all(map(is_finite, outcome.results)):
                yield advice.say
