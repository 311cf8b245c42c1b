"""Grades a Matlab file, saves the calls that this made in calls.mat, and prints their number."""

import sys
from importlib import import_module
from typing import Any
from unittest.mock import patch

import numpy as np

import grader
from grader.assignment import load_key
from grader.model.values.convert import unpack
from grader.rubric.builtin import DEFAULT
from grader.sandbox.session import Session


def cells(items: list[Any]) -> Any:
    array = np.empty(len(items), dtype=object)
    for index, item in enumerate(items):
        array[index] = item
    return array


if __name__ == "__main__":
    with patch.object(Session, "call", autospec=True, side_effect=Session.call) as spy:
        grader.grade(sys.argv[1])
    calls = []
    for request in (call.args[1] for call in spy.call_args_list):
        function = load_key(DEFAULT).rubric.functions[request.function]
        for given in map(unpack, request.arguments):
            arguments = cells([np.asarray(given[name], float) for name in function.takes])
            calls.append(cells([request.function, float(len(function.returns)), arguments]))
    import_module("scipy.io").savemat("calls.mat", {"calls": np.stack(calls)}, oned_as="column")
    print(len(calls))
