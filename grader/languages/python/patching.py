"""A worker's side of edits and loans: running the submission other than as it was written."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from msgspec.structs import replace

from grader.languages.python import surroundings
from grader.languages.python.borrowing import Ask, Borrowed
from grader.languages.python.callables import Callables
from grader.languages.python.editor import Editor, unwrapped
from grader.languages.python.flow import Flow
from grader.languages.python.observing import Observer
from grader.languages.python.results import make_call, with_exception
from grader.languages.python.steps import StepLimit, TooManySteps
from grader.model.values.tree import Arguments
from grader.sandbox import wire
from grader.sandbox.patches import Loan, Patch
from grader.sandbox.randomness import reseed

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
        reseed(calls.seed)
        with self.editor.observed(observer):
            self._outcome(calls, calls.arguments[0])
        seen = wire.Seen(not_finite=observer.not_finite, square=observer.square)
        binding = self._callables.inventory.bindings.get(calls.function)
        written = binding and self.editor.written(unwrapped(binding.function))
        wanted = self._callables.wanted[calls.function]
        if not (binding and written) or wanted.in_place:
            return seen
        flow = Flow(written, len(wanted.returns), self.editor.by_name())
        parameter = dict(binding.parameters).get(request.argument or "")
        return replace(
            seen,
            is_template=flow.is_template,
            returns=flow.returns()[:64],
            miscounted_returns=flow.miscounted_returns()[:64],
            never_set={place: flow.never_set(place)[:64] for place in request.wrong},
            using_argument=flow.using(parameter, request.wrong)[:64] if parameter else [],
            only_feeding=flow.only_feeding(request.wrong, request.right)[:64],
        )

    def describe(self, request: wire.Describe) -> wire.Described:
        return wire.Described(list(map(self.editor.describe, request.edits)))

    @contextmanager
    def _borrowing(self, patch: Patch) -> Iterator[None]:
        with ExitStack() as undo:
            for loan in patch.loans:
                self._stand_in(loan, undo.callback)
            yield

    def _stand_in(self, loan: Loan, later: Callable[..., Any]) -> None:
        """Put the borrowed function wherever the student's is known, or would have been."""
        callables, name = self._callables, loan.function
        own, wanted = callables.inventory.bindings.get(name), callables.wanted[name]
        borrowed = Borrowed(loan, wanted, own, self._files, self._ask)
        callables.stand_ins[name] = borrowed.as_assigned
        later(callables.stand_ins.pop, name)
        for run in callables.inventory.project.runs():
            names = run.globals
            known = (
                [n for n, value in names.items() if value is own.function] if own else wanted.names
            )
            for spelling in known:
                if spelling in names:
                    later(names.__setitem__, spelling, names[spelling])
                else:
                    later(names.pop, spelling, None)
                names[spelling] = borrowed
