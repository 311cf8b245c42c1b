"""A worker's side of edits and loans: running the submission other than as it was written."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from msgspec.structs import replace

from grader.languages.python import surroundings
from grader.languages.python.borrowing import Ask, Borrowed, borrowed_helper
from grader.languages.python.callables import Callables
from grader.languages.python.editor import Editor, unwrapped
from grader.languages.python.edits import EditableFunction
from grader.languages.python.flow import Flow
from grader.languages.python.loops import Path
from grader.languages.python.observing import Observer
from grader.languages.python.results import make_call, with_exception
from grader.languages.python.statements import header_of
from grader.languages.python.steps import StepLimit, TooManySteps
from grader.languages.python.tracing import Tracer
from grader.model.values.tree import Arguments
from grader.sandbox import wire
from grader.sandbox.patches import LentHelper, Loan, Patch
from grader.sandbox.randomness import reseed
from grader.source.scenarios import forwarded_call

ENDLESS = wire.Fault("", endless=True)
# So many nodes to compile, or calls inside libraries, take about as long as one plain try.
NODES_PER_TRY, CALLS_PER_TRY = 1000, 400
# A first call may import what it needs, which later ones do not.
MAX_CALLS_UNCHECKED = 1000
MAX_STEPS_WATCHED = 20_000


class Patcher:
    """Serves the requests that carry a patch. `ask` puts a borrowed call to the judge."""

    def __init__(self, callables: Callables, ask: Ask) -> None:
        self._callables, self._ask = callables, ask
        self._files = callables.inventory.project.sources
        self.editor = Editor(self._files)

    def outcomes(self, request: wire.Calls) -> Iterator[wire.Outcome]:
        patch = request.patch or Patch()
        with self._borrowing(patch):
            for edits, arguments in zip(request.tried, request.arguments, strict=False):
                reseed(request.seed)
                with ExitStack() as stack:
                    try:
                        stack.enter_context(self.editor.applied(patch.edits + edits))
                    except Exception:
                        yield wire.Fault("")
                    else:
                        yield self._outcome(request, arguments)
            if not request.tried:
                yield from self._all_cases(request, patch)

    def _all_cases(self, request: wire.Calls, patch: Patch) -> Iterator[wire.Outcome]:
        reseed(request.seed)
        with ExitStack() as stack:
            stopped = None
            try:
                stack.enter_context(self.editor.applied(patch.edits, patch.skips_errors))
            except Exception:
                stopped = wire.Fault("")
            for arguments in request.arguments:
                yield (outcome := stopped or self._outcome(request, arguments))
                if outcome == ENDLESS:
                    stopped = ENDLESS

    def _outcome(
        self, request: wire.Calls, arguments: Arguments, limit: StepLimit | None = None
    ) -> wire.Outcome:
        callables, name = self._callables, request.function
        wanted = callables.wanted[name]
        call = partial(
            make_call, callables.by_name[name], arguments, wanted.returns, wanted.in_place
        )
        try:
            if request.count_steps or not request.max_steps:
                return call(request, self._files)
            with limit or StepLimit(self._files, request.max_steps) as counter:
                returned = call(request, self._files)
            return replace(returned, steps=counter.steps)
        except TooManySteps:
            return ENDLESS
        except BaseException as error:
            # What an edit took of the memory is free again once its frames are gone.
            error.__traceback__ = None
            return with_exception(wire.Fault(""), error)
        finally:
            surroundings.close_figures()

    def survey(self, request: wire.Survey) -> wire.Surveyed:
        calls, bindings = request.calls, self._callables.inventory.bindings
        patch = calls.patch or Patch()
        limit = StepLimit(self._files, calls.max_steps, record=True)
        reseed(calls.seed)
        with self._borrowing(patch), self.editor.applied(patch.edits):
            self._outcome(calls, calls.arguments[0], limit)
            other_calls = limit.other_calls
            if other_calls > MAX_CALLS_UNCHECKED:
                again = StepLimit(self._files, calls.max_steps)
                self._outcome(calls, calls.arguments[0], again)
                other_calls = again.other_calls
        spared = [unwrapped(bindings[name].function) for name in request.spared if name in bindings]
        edits, unread = self.editor.candidates(limit.lines, spared), []
        if binding := bindings.get(calls.function):
            never = self.editor.unread_parameters(unwrapped(binding.function))
            takes = self._callables.wanted[calls.function].takes
            unread = [takes.index(name) for name, own in binding.parameters if own in never]
        weight = self.editor.mean_size(edits) / NODES_PER_TRY + other_calls / CALLS_PER_TRY
        return wire.Surveyed(edits, limit.steps, unread, min(weight, 10**6))

    def watch(self, request: wire.Watch) -> wire.Seen:
        calls, observer = replace(request.calls, max_steps=MAX_STEPS_WATCHED), Observer()
        path = Path(self._files, MAX_STEPS_WATCHED)
        reseed(calls.seed)
        if request.ran_out_of_time:
            is_endless = self._outcome(calls, calls.arguments[0], path) == ENDLESS
            loop = path.endless_loop(self.editor.functions()) if is_endless else None
            return wire.Seen(endless=loop)
        with self.editor.observed(observer):
            has_returned = isinstance(self._outcome(calls, calls.arguments[0], path), wire.Returned)
        seen = wire.Seen(
            not_finite=observer.not_finite, square=observer.square, column=observer.column
        )
        bindings, helpers = self._callables.inventory.bindings, self.editor.by_name()
        binding, wanted = bindings.get(calls.function), self._callables.wanted[calls.function]
        graded = {getattr(each.function, "__name__", "") for each in bindings.values()}
        if binding:
            written = self.editor.written(unwrapped(binding.function))
            parameters = dict(binding.parameters)
        else:  # It is a scenario, which is there to test what has no checks of its own.
            tested = [helpers.get(name) for name in wanted.uses if name not in graded]
            are_templates = [each and Flow(each, 1, helpers).is_template for each in tested]
            seen = replace(seen, is_template=bool(tested) and all(are_templates))
            written, parameters = self._forwarded_to(calls.function)
        if not written or wanted.in_place:
            return seen
        flow = Flow(written, len(wanted.returns), helpers)
        parameter = parameters.get(request.argument or "")
        loops = flow.loops_behind(request.wrong) if has_returned else []
        idle = [loop for loop in loops if path.is_idle(written, loop)]
        return replace(
            seen,
            not_finite=None if flow.is_aside(seen.not_finite, request.wrong) else seen.not_finite,
            square=None if flow.is_aside(seen.square, request.wrong) else seen.square,
            is_template=flow.is_template,
            returns=flow.returns()[:64],
            miscounted_returns=flow.miscounted_returns()[:64],
            never_set={place: flow.never_set(place)[:64] for place in request.wrong},
            idle_loop=written.span(header_of(idle[0])) if idle else None,
            drawing=flow.drawing(request.wrong)[:64],
            last_set=flow.last_set(request.wrong)[:64],
            using_argument=flow.using(parameter, request.wrong)[:64] if parameter else [],
        )

    def trace(self, request: wire.Trace) -> wire.Traced:
        calls = replace(request.calls, max_steps=MAX_STEPS_WATCHED)
        bindings = self._callables.inventory.bindings
        # Other graded functions answer for their own lines.
        others = [each for name, each in bindings.items() if name != calls.function]
        spared = {self.editor.written(unwrapped(each.function)) for each in others}
        if calls.function not in bindings:
            spared -= {self._forwarded_to(calls.function)[0]}
        followed = [each for each in self.editor.functions() if each not in spared]
        tracer = Tracer(self._files, followed, calls.max_steps)
        reseed(calls.seed)
        outcome = self._outcome(calls, calls.arguments[0], tracer)
        if outcome == ENDLESS:
            return wire.Traced()
        return wire.Traced(tracer.places, tracer.taken, isinstance(outcome, wire.Fault))

    def _forwarded_to(self, scenario: str) -> tuple[EditableFunction | None, dict[str, str | None]]:
        """The one function that a scenario calls and returns, and its names for the arguments."""
        inventory = self._callables.inventory
        call = forwarded_call(inventory.request.scenario_source, scenario)
        if not call or call[0] not in inventory.homes:
            return None, {}
        name, arguments = call
        run, own_name = inventory.homes[name]
        function = run.globals.get(own_name)
        written = self.editor.written(unwrapped(function)) if callable(function) else None
        if not written or written.owner:
            return None, {}
        parameters = [parameter.arg for parameter in written.node.args.args]
        return written, dict(zip(arguments, parameters, strict=False))

    def describe(self, request: wire.Describe) -> wire.Described:
        return wire.Described(list(map(self.editor.describe, request.edits)))

    @contextmanager
    def _borrowing(self, patch: Patch) -> Iterator[None]:
        with ExitStack() as undo:
            # Helpers come last, as they may replace a graded function whose cache they need.
            for loan in patch.loans:
                if not loan.helpers:
                    self._lend_function(loan, undo)
            for loan in patch.loans:
                for helper in loan.helpers:
                    self._lend_helper(helper, undo)
            yield

    def _lend_function(self, loan: Loan, undo: ExitStack) -> None:
        callables, name = self._callables, loan.function
        own, wanted = callables.inventory.bindings.get(name), callables.wanted[name]
        borrowed = Borrowed(loan, wanted, own, self._files, self._ask)
        _set(callables.stand_ins, name, borrowed.as_assigned, undo)
        self._stand_in(borrowed, own and own.function, wanted.names, undo)

    def _lend_helper(self, helper: LentHelper, undo: ExitStack) -> None:
        namespaces = (run.globals for run in self._callables.inventory.project.runs())
        own = next((names[helper.own] for names in namespaces if helper.own in names), None)
        borrowed = borrowed_helper(helper, own, self._ask)
        _set(self._callables.stand_ins, helper.own, borrowed, undo)
        self._stand_in(borrowed, None, [helper.own], undo)

    def _stand_in(self, borrowed: object, own: object, names: list[str], undo: ExitStack) -> None:
        """Put it wherever the student's own function is known, or else under these names."""
        for run in self._callables.inventory.project.runs():
            spellings = names
            if own is not None:
                spellings = [name for name, value in run.globals.items() if value is own]
            for spelling in spellings:
                _set(run.globals, spelling, borrowed, undo)


def _set(namespace: dict[str, Any], name: str, value: object, undo: ExitStack) -> None:
    if name in namespace:
        undo.callback(namespace.__setitem__, name, namespace[name])
    else:
        undo.callback(namespace.pop, name, None)
    namespace[name] = value
