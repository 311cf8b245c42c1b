"""The reference in a submission's place, for proving a rubric. It runs in this process."""

from collections.abc import Container

from grader.grading.attribute.attribution import attribute
from grader.grading.explain.explanation import explain
from grader.grading.judge.judge import Judge
from grader.grading.judge.tester import Runner, Tester
from grader.key.oracle import LiveOracle
from grader.key.reference import Reference
from grader.model.chance import seeded
from grader.model.key import RIGHT, AnswerKey, Model
from grader.report.record import CheckResult
from grader.sandbox.wire import Calls, Found, Loaded, Outcome


class ReferenceRunner(Runner):
    """Answers calls as a worker would, with the model's mistakes put in."""

    def __init__(self, key: AnswerKey, reference: Reference, model: Model = RIGHT) -> None:
        self._reference, self._model = reference, model
        answers = {c.answer_key: key.expected.answers[c.id] for c in key.rubric.checks if c.answer}
        self.loaded = Loaded(
            functions={
                name: Found(name, [(taken, taken) for taken in function.takes], key.bases(name))
                for name, function in key.rubric.functions.items()
            },
            constants={name: float(value) for name, value in key.inputs.constants.items()},
            answers={**answers},
        )

    def call(self, request: Calls) -> list[Outcome]:
        with seeded(request.seed):
            return [
                self._reference.outcome(request.function, arguments, self._model, request)
                for arguments in request.arguments
            ]


def tester_of(key: AnswerKey, reference: Reference, model: Model = RIGHT, seed: int = 0) -> Tester:
    """Puts calls to the reference, with the model's mistakes, as if it were handed in."""
    tester = Tester(key, ReferenceRunner(key, reference, model), seed)
    # It is called in the shapes that the rubric gives, whatever students may choose.
    tester.layouts = {name: {} for name in key.rubric.functions}
    return tester


def lost_by(
    tester: Tester, reference: Reference, only: Container[str] | None = None
) -> list[CheckResult]:
    """The checks that such a tester's code loses. With `only`, just those conditions are tried."""
    key = tester.key
    judge = Judge(key, reference, lambda *checks: tester)
    attribution = attribute(judge, LiveOracle(key, reference), only=only)
    return [result for result in explain(attribution, key.rubric, None).results if result.lost]
