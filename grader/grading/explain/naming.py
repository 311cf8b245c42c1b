"""The name of the mistake behind a loss. The first way that finds one decides."""

from collections import defaultdict
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

from grader.grading.attribute.matching import NEW_MISTAKE, explains
from grader.grading.attribute.patch_runner import RunnerFor
from grader.grading.attribute.rulings import Change, Charged, FailedTrial, Finding
from grader.grading.explain.combining import two_mistakes
from grader.grading.explain.ignored import ignored_arguments
from grader.grading.explain.narrowing import Narrowed
from grader.grading.judge.tester import Tester
from grader.grading.judge.trial import Trial
from grader.key.mistakes import general_hint
from grader.key.oracle import Oracle
from grader.key.visibility import hides_expected
from grader.model.edits import EditKind
from grader.model.errors import ReferenceFailed
from grader.model.key import MadeMistake, Model
from grader.model.rubric import Rubric
from grader.model.values.convert import as_argument, to_python
from grader.model.values.tree import opaque_part

IGNORED = "ignored-argument"
COLLAPSED_ROW = Finding(
    "collapsed-row",
    "When a matrix has only one row, sum and mean go along that row, and not down the columns. "
    "Give the direction, as in sum(M, 1).",
)
NAMED_EDITS: dict[EditKind | None, Finding] = {
    "global": Finding(
        "global-variable",
        "This uses a variable of your script, which only fits your own data. Work from the "
        "function's arguments.",
    ),
    "average": Finding(
        "missing-mean",
        "A division by a count, such as the number of examples, is missing in one part of the "
        "result. Look for a sum that should be a mean.",
    ),
}


class Namer:
    """Names the losses of one submission, each mistake once in each function."""

    def __init__(self, rubric: Rubric, oracle: Oracle, runner_for: RunnerFor | None) -> None:
        self._rubric, self._oracle, self._runner_for = rubric, oracle, runner_for
        self._named: dict[str, set[str]] = defaultdict(set)
        self._probes_run: set[tuple[str, object]] = set()

    def name(self, ruling: Charged, narrowed: Narrowed) -> Finding | None:
        if ruling.change:
            return _changed_argument(ruling.change)
        failure = ruling.failure
        if failure is None:
            return ruling.finding
        # To name a sign or a factor would give a secret value away.
        if hides_expected(ruling.part.check):
            return None
        if ruling.minor == "order":
            return self._misorder(failure.trial)
        if ruling.collapses_a_row:
            return COLLAPSED_ROW
        named = self._named[ruling.part.function]
        if not failure.is_new or (ruling.follows and named):
            return None
        finding = self._first_found(ruling.finding, failure) or _missing_term(narrowed)
        if finding is None or finding.id in named:
            return None
        named.add(finding.id)
        return finding

    def _misorder(self, trial: Trial) -> Finding:
        """The rubric may have words of its own for this very order."""
        key = trial.tester.key
        for index, known in enumerate(key.mistakes):
            is_listed = not (known.general or known.fitted or known.probed)
            if not is_listed or known.replaces not in key.reach[trial.condition.call]:
                continue
            if explains(Model((MadeMistake(index),)), trial, self._oracle, NEW_MISTAKE):
                return Finding(known.id, known.hint)
        return Finding("swapped-results", general_hint("swapped-results", self._rubric))

    def _first_found(self, known: Finding | None, failure: FailedTrial) -> Finding | None:
        """The surest evidence goes first."""
        if known and not failure.is_fitted:
            return known
        kind_of_edit = failure.search.kind if failure.search else None
        if failure.search and kind_of_edit == "global":
            # A constant of the file may be meant, and only have the wrong value.
            kinds = {part.kind for mend in failure.search.mends for part in mend.parts}
            kind_of_edit = None if "constant" in kinds else kind_of_edit
        return (
            self._ignored_argument(failure)
            or known
            or self._probed_mistake(failure)
            or (two_mistakes(failure.trial, self._oracle) if failure.can_be_matched else None)
            or NAMED_EDITS.get(kind_of_edit)
        )

    def _ignored_argument(self, failure: FailedTrial) -> Finding | None:
        """An argument makes no difference, and should."""
        trial = failure.trial
        if not failure.can_be_matched or IGNORED in self._named[trial.condition.call]:
            return None
        ignored = ignored_arguments(trial, failure.search, can_edit=bool(self._runner_for))
        if not ignored:
            return None
        names = " or ".join(ignored)
        if failure.search and failure.search.kind in ("global", "variable"):
            return Finding(IGNORED, general_hint(IGNORED, self._rubric, names))
        # Nothing was seen to stand in the argument's place: its whole term may be left out.
        hint = f"The result does not change with {names}, and it should. Where does it belong?"
        return Finding(IGNORED, hint)

    def _probed_mistake(self, failure: FailedTrial) -> Finding | None:
        """A probe of the reference's recognises a mistake that involves chance."""
        trial, function = failure.trial, failure.trial.condition.call
        returns, reference = self._rubric.functions[function].returns, trial.reference

        def student(tester: Tester, run: int = 0, /, **arguments: Any) -> SimpleNamespace:
            packed = {name: as_argument(value) for name, value in arguments.items()}
            [outcome] = tester.call(function, [packed], run=run, probe=True)
            results = zip(returns, getattr(outcome, "results", ()), strict=False)
            return SimpleNamespace(**{n: to_python(r) for n, r in results if not opaque_part(r)})

        if not reference or not trial.has_results:
            return None
        for form in reference.mistakes:
            probe = form.probes.get(function)
            is_named = form.known.id in self._named[function]
            if probe is None or is_named or (function, probe) in self._probes_run:
                continue
            self._probes_run.add((function, probe))
            # A probe fails on results that are missing or misshapen, and has then seen nothing.
            with suppress(ReferenceFailed), reference.blamed("in a probe"):
                if not probe(partial(student, trial.tester)):
                    continue
                search = failure.search
                if not (search and search.mends and probe(partial(student, search.mended()))):
                    return Finding(form.known.id, form.known.hint)
                # It outlasts the edit that mends this failure, so it belongs to another.
                self._probes_run.remove((function, probe))
        return None


def _missing_term(narrowed: Narrowed) -> Finding | None:
    if not narrowed.is_factor_ignored:
        return None
    return Finding(
        IGNORED,
        f"`{narrowed.factor}` makes no difference to your {narrowed.wrong_names}, and it should. "
        "Look for a term or a factor that is missing.",
    )


def _changed_argument(change: Change) -> Finding:
    return Finding(
        "argument-changed",
        f"The caller's {change.argument} is changed, so whatever uses it next goes wrong. "
        f"A second name or a slice is still the same array: work on {change.argument}.copy().",
    )
