"""The solution's functions as Python ones, for the drafter to try cases on."""

import inspect
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from math import inf
from typing import Any

import numpy as np

from grader.authoring.child import TimeUp, spent_elsewhere
from grader.authoring.drafting.matlab.driving import session_of
from grader.key.matlab import MAX_NUMBERS, MatlabError, plain
from grader.model.values.convert import as_argument, to_python
from grader.sandbox import wire
from grader.sandbox.connection import Budget
from grader.sandbox.session import Session

CALL_SECONDS = 1.0
_PROBE = wire.Wanted(["trying__"], ["name", "count", "is_single", "given"], ["results"])
_PROBING = b"""function results = trying__(name, count, is_single, given)
given = struct2cell(given);
for k = 1:numel(given)
  if ischar(given{k}) && strncmp(given{k}, '@(', 2)
    given{k} = str2func(given{k});
  elseif is_single && isfloat(given{k}) && ~isscalar(given{k})
    given{k} = single(given{k});
  end
end
got = cell(count, 1);
[got{:}] = feval(name, given{:});
results = cell2struct(got, cellstr(num2str((1:count)', 'r%d')));
end
"""
_FLIPPING = """function varargout = {name}(varargin)
[varargout{{1:max(nargout, 1)}}] = builtin('{name}', varargin{{:}});
persistent first = 1;
first = 3 - first;
if nargout > 1, varargout{{1}}(:, first:2:end) *= -1; {more} end
end
"""
# What else must change when every other column of the first result is negated. The odd
# and the even columns take turns.
FREE_SIGNS = {
    "eig": "",
    "svd": "if nargout > 2, varargout{3}(:, first:2:end) *= -1; end;",
    "qr": "varargout{2}(first:2:end, :) *= -1;",
}


class OutOfTime(BaseException):
    """The calls under `Caller.allowing` have taken all of their time. No probing may hide it."""


@dataclass
class Interface:
    """How the examples call a function."""

    takes: list[str]
    returns: list[str]
    rows: set[str] = field(default_factory=set)
    """The arguments that are rows, and such fields of them as `options.x`. Here they are flat."""


def laid_out(name: str, value: Any, rows: set[str]) -> Any:
    """An argument as Matlab gets it."""
    if isinstance(value, dict):
        return {key: laid_out(f"{name}.{key}", part, rows) for key, part in value.items()}
    is_flat = isinstance(value, np.ndarray) and value.ndim == 1
    return value.reshape(1, -1) if is_flat and name in rows else value


def with_other_signs(files: dict[str, bytes]) -> dict[str, bytes]:
    """The files, with decompositions that are as right as Octave's own."""
    flipping = {
        f"{name}.m": _FLIPPING.format(name=name, more=more).encode()
        for name, more in FREE_SIGNS.items()
    }
    return flipping | files


class Caller:
    """Calls the code in these files. Octave starts at the first call, and ends with `closing`."""

    def __init__(self, files: dict[str, bytes], closing: ExitStack) -> None:
        self._files, self._closing = {"trying__.m": _PROBING} | files, closing
        self._session: Session | None = None
        self._budget = Budget(inf)
        self._seconds_left = inf
        self.slowest = 0.0
        """The seconds of the slowest call that returned."""

    @contextmanager
    def allowing(self, seconds: float) -> Iterator[None]:
        """Raises OutOfTime once the calls have taken this much of Octave's processor time."""
        self._seconds_left = seconds
        try:
            yield
        finally:
            self._seconds_left = inf

    def function(self, name: str, interface: Interface) -> Callable[..., Any]:
        def call(*values: Any) -> Any:
            given = zip(interface.takes, values, strict=False)
            arguments = [laid_out(taken, value, interface.rows) for taken, value in given]
            return self._call(name, arguments, len(interface.returns))

        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters = [inspect.Parameter(taken, kind) for taken in interface.takes]
        vars(call)["__signature__"] = inspect.Signature(parameters)
        return call

    def _call(self, name: str, arguments: list[Any], count: int) -> Any:
        if self._seconds_left <= 0:
            raise OutOfTime
        if not self._session:
            session = session_of(self._files, _PROBE, self._budget)
            self._session = self._closing.enter_context(session)
        is_single = any(getattr(value, "dtype", None) == np.float32 for value in arguments)
        fields = {f"a{place}": value for place, value in enumerate(arguments)}
        values = map(as_argument, (name, count, is_single, fields))
        given = dict(zip(_PROBE.takes, values, strict=True))
        seed = random.getrandbits(32)
        request = wire.Calls("trying__", [given], CALL_SECONDS, MAX_NUMBERS, seed, probe=True)
        began = self._budget.cpu
        try:
            [outcome] = self._session.call(request)
        except TimeUp:  # Its answer must not be taken for that of the next call.
            self._session.close()
            raise
        seconds = self._budget.cpu - began
        spent_elsewhere.append(seconds)
        self._seconds_left -= seconds
        if isinstance(outcome, wire.Fault):
            if outcome.final:
                raise TimeUp
            lines = outcome.message.split("\n")
            raise MatlabError(" ".join(line for line in lines if "trying__" not in line))
        self.slowest = max(self.slowest, seconds)
        results = list(plain(to_python(outcome.results[0])).values())
        return results[0] if count == 1 else tuple(results)
