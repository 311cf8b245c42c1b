"""The parts of diagnosis, each alone. The student is a function in this process."""

import numpy as np
import pytest

from grader.assignment import load_key
from grader.grading.attribute.attribution import attribute
from grader.grading.attribute.lending import Lender
from grader.grading.attribute.order import order_returned
from grader.grading.attribute.rulings import Excused
from grader.grading.explain.explanation import explain
from grader.grading.judge.judge import Judge
from grader.grading.judge.tester import Runner
from grader.grading.judge.tester import Tester as StudentTester
from grader.grading.judge.trial import Trial
from grader.key.oracle import LiveOracle
from grader.key.reference import Reference
from grader.languages.python.editor import Editor
from grader.languages.python.results import make_call
from grader.languages.python.steps import StepLimit, TooManySteps
from grader.model.values.convert import as_argument, to_python
from grader.sandbox.patches import Loan
from grader.sandbox.wire import Found, Loaded


@pytest.fixture(scope="module")
def key():
    return load_key("logistic-regression")


@pytest.fixture(scope="module")
def reference(key):
    return Reference(key.reference, key.rubric, key.scenarios)


class Student(Runner):
    """`uses` says which other graded functions each one calls."""

    def __init__(self, key, functions, uses):
        self._functions, self._entries = functions, key.rubric.functions
        found = {name: Found(name, [], uses.get(name, [])) for name in functions}
        self.loaded = Loaded(found, {}, {})

    def call(self, request):
        def function(given):
            return self._functions[request.function](**given)

        returns = self._entries[request.function].returns
        return [make_call(function, a, returns, False, request, ()) for a in request.arguments]


@pytest.fixture
def attributed(key, reference):
    def attributed(only, uses=None, **functions):
        tester = StudentTester(key, Student(key, functions, uses or {}))
        judge = Judge(key, reference, lambda *checks: tester)
        return attribute(judge, LiveOracle(key, reference), only=only)

    return attributed


@pytest.fixture
def explained(key):
    def explained(attribution):
        return {result.id: result for result in explain(attribution, key.rubric, None).results}

    return explained


@pytest.fixture
def right(reference):
    return reference.globals


def test_a_known_mistake_is_named_once_and_excuses_a_caller(attributed, explained, right):
    attribution = attributed(
        ["sigmoid", "sigmoid/2", "cost"],
        {"cost": ["sigmoid"]},
        sigmoid=lambda z: right["sigmoid"](-z),
        cost=lambda w, b, X, y: right["cost"](-w, -b, X, y),
    )
    names = [result.mistake for result in explained(attribution).values() if result.mistake]
    assert names == ["sigmoid-sign"]
    caller = attribution.rulings["cost"]
    assert isinstance(caller, Excused) and caller.culprits.functions == ("sigmoid",)


@pytest.mark.parametrize(("uses", "name"), [(["sigmoid"], None), ([], "sigmoid-sign")])
def test_a_mistake_is_not_put_in_a_function_that_passed(attributed, explained, right, uses, name):
    attribution = attributed(
        ["sigmoid", "cost"],
        {"cost": uses},
        sigmoid=right["sigmoid"],
        cost=lambda w, b, X, y: right["cost"](w, b, X, 1 - y),
    )
    assert explained(attribution)["cost"].mistake == name


def test_an_unknown_fault_gets_no_name_and_bars_looser_matches(attributed, explained, right):
    def shifted(**given):
        w, b, history = right["batch_gd"](**given)
        return w + 0.5, b, np.add(history, 0.5)

    attribution = attributed(["batch-steps", "batch-history"], batch_gd=shifted)
    assert [each.failure.can_be_matched for each in attribution.rulings.values()] == [True, False]
    assert not any(result.mistake for result in explained(attribution).values())


def test_an_ignored_argument_is_found_by_probing_without_edits(attributed, explained, right):
    def fixed_rate(X, y, alpha, num_iters):
        return right["batch_gd"](X, y, 0.7, num_iters)

    result = explained(attributed(["batch-steps"], batch_gd=fixed_rate))["batch-steps"]
    assert "does not change with alpha," in result.hint


def test_a_listed_mistake_goes_before_an_ignored_argument(
    attributed, explained, right, monkeypatch
):
    monkeypatch.setattr("grader.grading.explain.naming.ignored_arguments", lambda *a, **k: ["z"])
    known = attributed(["sigmoid"], sigmoid=lambda z: right["sigmoid"](-z))
    unknown = attributed(["sigmoid"], sigmoid=lambda z: np.cos(z))
    names = [explained(each)["sigmoid"].mistake for each in (known, unknown)]
    assert names == ["sigmoid-sign", "ignored-argument"]


def test_the_order_of_results_is_taken_from_all_of_a_functions_checks(key, reference, right):
    def trial(check_id, function):
        check = key.rubric.check(check_id)
        tester = StudentTester(key, Student(key, {check.call: function}, {}))
        return Trial(tester, reference, check_id, check)

    def reordered(**given):
        w, b, b_history, estimates = right["sgd"](**given)
        return estimates, b_history, w, b

    assert order_returned(trial("sgd-steps", reordered), []) == [2, 3, 1, 0]
    assert order_returned(trial("gradient", lambda w, b, X, y: (b, w)), []) is None


@pytest.fixture
def borrow(key, reference):
    lender = Lender(key, reference, [Loan("gradient"), Loan("batch_gd")], [], max_calls=3)

    def borrow(function, **given):
        results = lender(function, {name: as_argument(value) for name, value in given.items()})
        return results and list(map(to_python, results))

    return borrow


def test_a_lent_function_takes_columns_and_single_examples(borrow):
    dw, db = borrow("gradient", w=np.zeros((2, 1)), b=[0], X=[[1, 2]], y=[[1]])
    assert (dw.tolist(), db) == ([[-0.5], [-1.0]], -0.5)
    assert borrow("gradient", w=[0, 0], b=0, X=[1, 2], y=1)[0].tolist() == [-0.5, -1.0]


@pytest.mark.parametrize(
    "change",
    [
        {"num_iters": 10**12},
        {"num_iters": 1e12},
        {"X": np.ones((50_000, 1)), "y": np.ones(50_000)},
        {"X": np.ones((2, 2, 2, 2))},
        {"y": [1, 0, 1]},
        {"alpha": print},
    ],
    ids=["count", "count as a float", "size", "axes", "mismatch", "no value"],
)
def test_the_judge_lends_nothing_for_outsized_or_odd_arguments(borrow, change):
    given = {"X": np.ones((2, 2)), "y": [1, 0], "alpha": 0.5, "num_iters": 2}
    assert borrow("batch_gd", **given)
    assert borrow("batch_gd", **given | change) is None


def test_only_what_was_lent_is_answered_and_only_so_often(borrow):
    assert borrow("sigmoid", z=0.0) is None
    answers = [borrow("gradient", w=[0], b=0, X=[[1]], y=[1]) for _ in range(3)]
    assert list(map(bool, answers)) == [True, True, False]


CLASSES = """\
class Base:
    def value(self):
        return 5

class Child(Base):
    __step = 1

    @property
    def more(self):
        return super().value() - self.__step

def endless():
    while True:
        try:
            pass
        except Exception:
            pass
"""


@pytest.fixture
def loaded():
    names = {}
    exec(compile(CLASSES, "hw.py", "exec"), names)
    return names


def test_an_edit_changes_live_objects_and_is_taken_back(loaded):
    editor, child = Editor({"hw.py": CLASSES}), loaded["Child"]()
    with StepLimit({"hw.py"}, 100, record=True) as limit:
        assert child.more == 4
    first = editor.candidates(limit.lines, [loaded["Base"].value])[0]
    with editor.applied([first.id]):
        assert (first.line, child.more) == (10, 6)
    assert child.more == 4


def test_a_loop_is_stopped_by_its_steps(loaded):
    with pytest.raises(TooManySteps), StepLimit({"hw.py"}, 50) as limit:
        loaded["endless"]()
    assert limit.steps == 51
