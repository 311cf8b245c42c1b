"""Whose fault it is when a run on the data set misses, and whether one that gets there counts."""

from collections.abc import Mapping

from msgspec.structs import replace

from grader.checks.base import Verdict
from grader.grading.attribute.blame import Blame
from grader.grading.attribute.rulings import (
    Charged,
    Excused,
    Finding,
    PastACrash,
    Pointer,
    Ruling,
    Upheld,
    is_lost,
    rulings_on,
)
from grader.grading.attribute.state import States
from grader.grading.judge.data_run import DataRun
from grader.grading.judge.judge import Judge, Part
from grader.grading.judge.tester import Tester
from grader.model.rubric import Check, Condition
from grader.report.scoring import mistake_about


class Runs:
    """Rules on `close` and `monotone` conditions. `rulings` must hold all exact ones by then."""

    def __init__(
        self, judge: Judge, states: States, blame: Blame, rulings: Mapping[str, Ruling]
    ) -> None:
        self._judge, self._states, self._blame, self._rulings = judge, states, blame, rulings
        self._rubric = judge.key.rubric
        self._badly_tuned: dict[str, Check] = {}
        """For a function that was run with a badly chosen constant, the check that says so."""

    def rule_on(self, part: Part) -> Ruling:
        verdict = self._judge.run(part)
        if not verdict.lost:
            unbacked = self._unbacked(part)
            if unbacked:
                return Charged(part=part, verdict=unbacked, cause=self._likely_cause(part))
            return Upheld(part, verdict)
        if part.check.partial != "results":
            verdict = replace(verdict, kept=0.0)
        tester, are_steps_right = self._judge.tester_for(part.check), self._are_steps_right(part)
        self._states[part.function].is_wrong = True
        tuned = self._badly_tuned.get(part.function)
        finding = _badly_chosen(tester, part.condition) if are_steps_right or tuned else None
        if finding and tuned:
            return Charged(part=part, verdict=verdict, cause=tuned.id, follows=Pointer(tuned))
        if finding:
            self._badly_tuned[part.function] = part.check
            return Charged(part=part, verdict=verdict, cause=part.check.id, finding=finding)
        return self._miss(tester, part, verdict)

    def _are_steps_right(self, part: Part) -> bool:
        """Only then can the student's constant be what is wrong."""
        backing = part.check.backed_by
        if backing and part.function not in self._badly_tuned:
            steps = rulings_on(self._rubric.check(backing.steps), self._rulings)
            return bool(steps) and not is_lost(steps)
        return not self._states[part.function].is_wrong

    def _miss(self, tester: Tester, part: Part, verdict: Verdict) -> Ruling:
        """The ruling on a run that missed, with the earlier loss that it was seen to come from."""
        fixes = self._blame.fixes
        culprits = fixes.behind_a_miss(tester, part) if fixes else []
        if not culprits:
            related = self._blame.related_loss(tester, part)
            cause = self._likely_cause(part)
            return Charged(part=part, verdict=verdict, cause=cause, related=related)
        if all(self._states[name].is_only_misordered for name in culprits):
            return self._blame.excused_by(part, culprits)
        others = [name for name in culprits if name != part.function]
        source = self._states.pointer_to(others or culprits)
        follows = source if others else Pointer(source.check)
        cause = self._states[(others or culprits)[0]].cause or source.check.id
        return Charged(part=part, verdict=verdict, cause=cause, follows=follows)

    def _likely_cause(self, part: Part) -> str:
        """A miss belongs to an earlier slip, unless that was mended and the run still missed."""
        state = self._states[part.function]
        bases = self._states.faulty_bases(self._judge.tester_for(part.check), part.function)
        for suspect in (state, *(self._states[base] for base in bases)):
            if suspect.cause and not (suspect.is_mended or suspect.is_only_misordered):
                return suspect.cause
        state.cause, state.has_missed = part.check.id, True
        return part.check.id

    def _unbacked(self, part: Part) -> Verdict | None:
        """The verdict on an outcome that is reached on the data set and not on a second one."""
        key, backing = self._judge.key, part.check.backed_by
        if not backing:
            return None
        goal = self._rubric.check(backing.or_second_data)
        steps = rulings_on(self._rubric.check(backing.steps), self._rulings)
        were_excused = any(isinstance(step, (Excused, PastACrash)) for step in steps)
        constants: dict[str, float] | None
        if not steps or is_lost(steps) or were_excused:
            constants, doubt = None, "its steps are wrong and it"
        elif goal.id in key.expected.met_on_second_data and not self._is_proven_on_data(
            part.function
        ):
            # The student's constants were chosen for the first data set alone.
            constants, doubt = {}, "it"
        else:
            return None
        tester = self._judge.tester_for(part.check, goal)
        if not DataRun(tester, goal, key.inputs.second_data, constants).verdict().lost:
            return None
        return Verdict(
            "failed",
            f"{tester.subject(part.function)} gets there on the data set, but {doubt} misses on a "
            "second data set. The result must be computed from the arguments.",
        )

    def _is_proven_on_data(self, function: str) -> bool:
        """Whether its exact checks reach the data set, and all hold."""
        exact = []
        for ruling in self._rulings.values():
            if ruling.part.function == function and ruling.part.condition.has_cases:
                exact.append(ruling)
        held = [each for each in exact if isinstance(each, (Upheld, Excused, PastACrash))]
        return any(each.part.condition.on_data for each in held) and not is_lost(exact)


def _badly_chosen(tester: Tester, condition: Condition) -> Finding | None:
    """The student's constant is at fault if the same code succeeds with the reference's."""
    for name in condition.settings.values():
        if not isinstance(name, str) or name not in tester.constants:
            continue
        theirs, ours = tester.constants[name], tester.key.inputs.constants[name]
        with_ours = DataRun(tester, condition, None, tester.constants | {name: ours})
        if theirs != ours and not with_ours.verdict().lost:
            return Finding(*mistake_about(name, "small" if theirs < ours else "large"))
    return None
