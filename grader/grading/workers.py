"""The workers of one grading: which of them makes which call, and what each is told."""

from contextlib import ExitStack

from msgspec.structs import replace

from grader.grading.attribute.patch_runner import PatchRunner
from grader.grading.judge.tester import Tester
from grader.key.reference import Reference
from grader.key.visibility import is_hidden, runs_apart, scenarios_for
from grader.languages import language_of
from grader.model.key import AnswerKey
from grader.model.rubric import Check
from grader.model.submission import Submission, with_course_modules
from grader.sandbox.connection import Budget
from grader.sandbox.isolation import Isolation
from grader.sandbox.session import Session
from grader.sandbox.wire import Load, Wanted

UNSEEN_DOUBT = (
    "In a hidden check, or past another error, it fails in a way in which it may not in {}."
)


class Workers:
    """Starts each worker when it is first needed, and leaves ending it to `stack`.

    `shown` is the one whose output and errors a student may see. Hidden checks get one apart, and
    edited code gets workers of its own.
    """

    def __init__(
        self,
        key: AnswerKey,
        reference: Reference | None,
        submission: Submission,
        isolation: Isolation,
        stack: ExitStack,
    ) -> None:
        self._key, self._reference, self._submission = key, reference, submission
        self._isolation, self._stack = isolation, stack
        self._budget = Budget(key.rubric.limits.total_seconds)
        self._patch_runners: dict[bool, PatchRunner] = {}
        self._sessions: list[Session] = []
        self._apart: Tester | None = None
        self._language = language_of(submission.name)
        self.session = self._start(load_request(key, submission), self._budget)
        self.shown = Tester(key, self.session, language=self._language)

    def _start(self, load: Load, budget: Budget) -> Session:
        self._sessions.append(Session(load, self._language, self._isolation, budget))
        return self._stack.enter_context(self._sessions[-1])

    def tester_for(self, *checks: Check) -> Tester:
        """The one that may make a call that serves all of these checks."""
        return self.hidden_tester() if any(map(runs_apart, checks)) else self.shown

    def hidden_tester(self, *checks: Check) -> Tester:
        """The one for hidden checks, which may serve any."""
        if not self._apart:
            load = load_request(self._key, self._submission, apart=True)
            session = self._start(load, self._budget)
            self._apart = Tester(self._key, session, language=self._language)
            self._apart.layouts = self.shown.layouts
        return self._apart

    def runner_for(self, *checks: Check) -> PatchRunner:
        """The one that may run patched code that serves, or has learned from, these checks."""
        return self._patch_runner(apart=is_hidden(*checks))

    def hidden_runner(self, *checks: Check) -> PatchRunner:
        """The one for hidden checks, which may serve any."""
        return self._patch_runner(apart=True)

    def _patch_runner(self, *, apart: bool) -> PatchRunner:
        if apart not in self._patch_runners:
            load = replace(load_request(self._key, self._submission, apart=apart), output_limit=0)

            def start(budget: Budget) -> Session:
                return self._start(load, budget)

            tester = self.hidden_tester() if apart else self.shown
            self._patch_runners[apart] = PatchRunner(tester, self._reference, start)
        return self._patch_runners[apart]

    @property
    def doubt(self) -> str | None:
        """Why lost points may be the fault of the interpreter that stands in for the student's."""
        if not self._language.stands_in_for or not any(each.doubt for each in self._sessions):
            return None
        # The words of any other worker could spell out a hidden case, or what it was lent.
        return self.session.doubt or UNSEEN_DOUBT.format(self._language.stands_in_for)

    @property
    def missing_packages(self) -> set[str]:
        if self.shown.missing_packages or not (self._apart and self._apart.missing_packages):
            return self.shown.missing_packages
        # A name chosen by the hidden worker could spell out a hidden case.
        return {"a package in a hidden check"}


def load_request(key: AnswerKey, submission: Submission, *, apart: bool = False) -> Load:
    """What a worker is told first. Only the one `apart` gets the scenarios of hidden checks."""
    rubric, limits = key.rubric, key.rubric.limits
    wanted = {
        name: Wanted([name, *f.aliases], f.takes, f.returns, f.file, f.in_place, f.uses)
        for name, f in rubric.functions.items()
    }
    scenarios, source = scenarios_for(key, apart=apart)
    asked = [entry.file for entry in rubric.functions.values() if entry.file]
    return Load(
        submission=with_course_modules(submission, key.handout.files, asked),
        files=key.handout.files,
        functions=[wanted[name] for name in rubric.with_role("function")],
        constants=list(key.inputs.constants),
        forbid=rubric.forbid,
        allow=rubric.allow,
        output_limit=limits.output_kib << 10,
        timeouts=(limits.small_call_seconds, limits.data_call_seconds),
        names=list(dict.fromkeys(used for entry in wanted.values() for used in entry.uses)),
        variables=list(rubric.with_role("variable")),
        scenarios=[wanted[name] for name in scenarios],
        scenario_source=source,
        scenario_file=rubric.scenarios or "",
    )
