"""Following a call step by step: what each statement works out, and from which earlier steps."""

from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass, field
from math import isclose
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from grader.languages.python.accesses import Access, Action, Path, actions_by_line
from grader.languages.python.edits import EditableFunction
from grader.languages.python.steps import StepLimit, TooManySteps
from grader.model.values.fingerprints import fingerprint, numbers_of
from grader.sandbox.traces import MAX_NEW_NUMBERS, MAX_STEPS_TRACED, Step, TracedLine

MISSING = object()
# Python shares these between unrelated variables, so their identity says nothing.
SHARED = (int, str, type(None), np.bool_)
COMPREHENSIONS = ("<listcomp>", "<genexpr>", "<dictcomp>", "<setcomp>")
MIN_ENTRIES_TELLING, MAX_COUNT_BY_CHANCE = 3, 32


@dataclass(eq=False)
class _Call:
    """One of the student's functions, while it runs."""

    frame: FrameType
    action: Action | None = None
    """The statement that has begun and not yet ended."""
    needs: list[set[int]] = field(default_factory=list)
    """For each access of that statement, the steps that it has read from."""
    returned: list[tuple[Any, int]] = field(default_factory=list)
    """What the functions that it called gave back, each with its step."""
    headers: dict[Action, int] = field(default_factory=dict)
    """The latest step of each block's header."""
    has_called: bool = False
    """Whether that statement has called a function whose steps are followed."""
    is_raising: bool = False
    caught: set[int] = field(default_factory=set)
    """The last step that raised, which decides all that the function does afterwards."""


class Tracer(StepLimit):
    """While it is entered, records the steps of these functions. Any others are passed over."""

    def __init__(
        self, files: Container[str], functions: Iterable[EditableFunction], max_steps: int
    ) -> None:
        super().__init__(files, max_steps)
        self.places: list[TracedLine] = []
        self.taken: list[Step] = []
        self._actions = actions_by_line(functions)
        self._place_of: dict[Access, int] = {}
        self._last_steps: dict[Access, Step] = {}
        self._calls: list[_Call] = []
        self._writers: dict[Hashable, set[int]] = {}
        """By variable, field or object, the steps that made it what it is."""
        self._makers: dict[int, int] = {}
        """By an object's identity, the step that first held it."""
        self._kept: list[object] = []  # An identity is only unique while its object lives.
        self._filled: set[int] = set()
        """The statements' steps whose values are more than a blank."""
        self._numbers_seen: set[float] = set()
        self._arguments: set[int] = set()
        """The fingerprints of what came from outside. To hold one of those shows nothing."""

    def _enter_frame(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        if code.co_filename not in self._files:
            return None
        is_followed = (code.co_filename, code.co_firstlineno, code.co_name) in self._actions
        if not is_followed or code.co_name in COMPREHENSIONS:
            return self._step
        call = _Call(frame)
        if self._calls:
            self._calls[-1].has_called = True
        for name, value in frame.f_locals.items():
            self._pass_argument(call, name, value)
        self._calls.append(call)
        self._kept.append(call)
        return self._follow

    def _pass_argument(self, call: _Call, name: str, value: Any) -> None:
        """One that no step has held was worked out in the caller's brackets."""
        caller = self._calls[-1] if self._calls else None
        if caller and caller.action:
            # A call that stands alone has no later step by which it could come into doubt.
            if id(value) not in self._makers or caller.action.only_calls:
                needs = set[int]().union(*caller.needs)
                self._writers[call, name] = {
                    self._take_step(caller.action.accesses[0], needs, value)
                }
        elif id(value) not in self._makers and (numbers := numbers_of(value)) is not None:
            self._numbers_seen.update(numbers.ravel().tolist())
            self._arguments.add(fingerprint(numbers))

    def _follow(self, frame: FrameType, event: str, argument: Any) -> Any:
        self._step(frame, event, argument)
        call, code = self._calls[-1], frame.f_code
        if event == "exception":
            # A loop hears of its iterator's end in this way.
            call.is_raising = not issubclass(argument[0], StopIteration)
        elif event == "line":
            lines = self._actions[code.co_filename, code.co_firstlineno, code.co_name]
            action = lines.get(frame.f_lineno)
            if action is not call.action:
                self._finish(call, MISSING)
                self._begin(call, action)
            call.is_raising = False
        elif event == "return":
            self._finish(call, argument)
            self._calls.pop()
        return self._follow

    def _begin(self, call: _Call, action: Action | None) -> None:
        call.action, call.needs, call.returned, call.has_called = action, [], [], False
        if not action:
            return
        steering = {call.headers[each] for each in action.inside if each in call.headers}
        steering |= call.caught
        if action.returns:
            steering |= {step for header, step in call.headers.items() if header.may_return}
        for access in action.accesses:
            needs = set(steering)
            for path in access.reads:
                needs |= self._sources(call, path)
            call.needs.append(needs)

    def _sources(self, call: _Call, path: Path) -> set[int]:
        """The steps behind a variable or a field, and behind what that holds."""
        key, value = _look_up(call, path)
        sources = set(self._writers.get(key, ()))
        # The steps of one of the student's methods say which fields it reads.
        is_method = isinstance(getattr(type(value), path[-1], None), FunctionType)
        for each in [value] if is_method and len(path) > 1 else [value, *_fields(value)]:
            if not sources or each is not value:
                sources.update([self._makers[id(each)]] if id(each) in self._makers else [])
            if not isinstance(each, SHARED):
                sources |= self._writers.get(_storage(each), set())
        return sources

    def _finish(self, call: _Call, returned: Any) -> None:
        action = call.action
        if not action:
            return
        if call.is_raising:
            needs = _behind(call, MISSING).union(*call.needs)
            step = self._take_step(action.accesses[0], needs, MISSING)
            self.taken[step].raises, call.caught = True, {step}
            if len(self._calls) > 1:
                self._calls[-2].returned.append((MISSING, step))
            return
        if action.returns:
            self._finish_return(call, action, returned)
            return
        if action.only_calls and call.has_called and not call.returned:
            return  # What it changed has been seen.
        for access, needs in zip(action.accesses, call.needs, strict=True):
            value = _look_up(call, access.writes[0])[1] if access.writes else MISSING
            step = self._take_step(access, needs | _behind(call, value), value)
            for path in access.writes:
                self._write(call, access, path, step)
        if action.is_header:
            self._note_header(call, action, len(self.taken) - 1)

    def _finish_return(self, call: _Call, action: Action, returned: Any) -> None:
        values = [returned] * len(action.accesses)
        if len(action.accesses) > 1 and isinstance(returned, (tuple, list, dict)):
            values = list(returned.values() if isinstance(returned, dict) else returned)
        for access, needs, value in zip(action.accesses, call.needs, values, strict=False):
            step = self._take_step(access, needs | _behind(call, value), value)
            self.taken[step].escapes = len(self._calls) == 1
            if len(self._calls) > 1:
                self._calls[-2].returned.append((value, step))

    def _note_header(self, call: _Call, action: Action, step: int) -> None:
        """A block that is skipped has still decided what its variables hold."""
        earlier = call.headers.get(action, step)
        call.headers[action] = step
        for path in action.may_write:
            writers = self._writers.setdefault(_look_up(call, path)[0], set())
            writers.discard(earlier)  # Each round would otherwise need all the rounds before it.
            writers.add(step)

    def _write(self, call: _Call, access: Access, path: Path, step: int) -> None:
        key, value = _look_up(call, path)
        self.taken[step].escapes = len(path) > 1 or access.sets_entries
        if access.changes_in_place and not isinstance(value, (*SHARED, float)):
            # The step has read the earlier ones, and so stands for them.
            self._writers[_storage(value)] = {step}
        if not access.changes_in_place and key in self._writers:
            earlier = self._writers[key] & self._filled
            self.taken[step].replaces = max(earlier, default=None)
        self._writers[key] = {step}

    def _take_step(self, access: Access, needs: set[int], value: Any) -> int:
        if len(self.taken) == MAX_STEPS_TRACED:
            raise TooManySteps
        if access not in self._place_of:
            self._place_of[access] = len(self.places)
            self.places.append(access.traced())
        step = Step(self._place_of[access], sorted(needs), sets_entries=access.sets_entries)
        # A function that is defined inside the first is a part of that.
        outermost = self._calls[0].action
        step.is_in_a_helper = bool(outermost and outermost.accesses[0].function != access.function)
        numbers = numbers_of(value)
        if numbers is not None:
            distinct = set(numbers.ravel().tolist())
            new = [each for each in distinct - self._numbers_seen if each % 1]
            self._numbers_seen |= distinct
            step.fingerprint, step.new_numbers = fingerprint(numbers), sorted(new)[:MAX_NEW_NUMBERS]
            step.is_whole, step.numbers = not any(each % 1 for each in distinct), numbers.tobytes()
            if access in self._last_steps:
                self._last_steps[access].numbers = b""
            self._last_steps[access] = step
            if access.role == "statement" and numbers.any():
                self._filled.add(len(self.taken))
            is_own = step.fingerprint not in self._arguments
            step.is_telling = is_own and _is_telling(distinct, numbers.size)
        if not isinstance(value, SHARED) and value is not MISSING:
            self._makers.setdefault(id(value), len(self.taken))
            self._kept.append(value)
        self.taken.append(step)
        return len(self.taken) - 1


def _is_telling(distinct: set[float], size: int) -> bool:
    if size >= MIN_ENTRIES_TELLING and len(distinct) > 1:
        return True
    return not all(map(_is_round, distinct))


def _is_round(number: float) -> bool:
    """A short decimal, or a share of a few examples."""
    for count in (*range(1, MAX_COUNT_BY_CHANCE), 1000):
        multiple = number * count
        if isclose(multiple, round(multiple, 0), rel_tol=1e-7, abs_tol=1e-6):
            return True
    return False


def _behind(call: _Call, value: Any) -> set[int]:
    """The step of a called function that returned this very value, or else all of them."""
    own = {step for each, step in call.returned if each is value and each is not MISSING}
    return own or {step for _, step in call.returned}


def _look_up(call: _Call, path: Path) -> tuple[Hashable, Any]:
    """What a variable or a field goes by, and its value. No code of the student's runs for this."""
    key: Hashable = (call, path[0])
    value = call.frame.f_locals.get(path[0], MISSING)
    for name in path[1:]:
        fields = value if type(value) is dict else getattr(value, "__dict__", None)
        if not isinstance(fields, dict) or (name not in fields and fields is not value):
            break
        key, value = (id(value), name), fields.get(name, MISSING)
    return key, value


def _fields(value: Any) -> list[Any]:
    fields = value if type(value) is dict else getattr(value, "__dict__", None)
    return list(fields.values())[:100] if type(fields) is dict else []


def _storage(value: Any) -> int:
    """A slice shares its numbers with the array that it was taken from."""
    return id(value.base if isinstance(value, np.ndarray) and value.base is not None else value)
