"""Version 1 of a student bundle's key, and its upgrade to version 2.

Its arrays were [shape, float64 bytes], its cases were lists by position, and its rubric left out
the defaults, which are therefore recorded here.
"""

from typing import Any

import msgspec

from grader.formats.bundle_3 import Bundle

STRENGTHS = [0.0, 0.001, 0.01, 0.1, 0.5, 1.0, 2.0]
LIMITS = {"small_call_seconds": 2, "data_call_seconds": 30, "total_seconds": 120, "output_kib": 64}
RULES: dict[str, dict[str, Any]] = {
    "equal": {"within": 1e-5},
    "gradient_of": {"within": 1e-5},
    "monotone": {"rise": 1e-6},
    "loop_free": {"within": 1e-5, "times": 50},
}
KEPT = ("assignment", "files", "constants", "answers", "reach", "mistakes", "curves", "pending")


def upgrade(old: dict[str, Any]) -> Bundle:
    """The bundle in version 2. Raises KeyError, TypeError or ValueError if it is not version 1."""
    if old["reference"] is not None:
        raise ValueError("a student bundle holds no reference")
    new = {name: old[name] for name in KEPT} | {
        "format": 2,
        "rubric": _rubric(old["rubric"]),
        "data": _data(old["data"]),
        "second_data": _data(old["second_data"]),
        "met_on_second_data": [],
        "values": _values(old["values"]),
        "whole_lists": {},
        "cases": {name: [_case(*case) for case in cases] for name, cases in old["cases"].items()},
        "scenarios": "",
        "stubs": {},
        "starter": {},
        "fingerprints": {name: _fingerprints(each) for name, each in old["fingerprints"].items()},
        "strengths": STRENGTHS,
    }
    return msgspec.convert(new, Bundle)


def _value(old: Any) -> Any:
    if not isinstance(old, list):
        return old
    shape, data = old
    return {"array": {"shape": shape, "data": data, "entries": "float"}}


def _values(old: dict[str, Any]) -> dict[str, Any]:
    return {name: _value(value) for name, value in old.items()}


def _expected(old: list[list[Any]] | None) -> list[list[Any]] | None:
    return old and [list(map(_value, accepted)) for accepted in old]


def _data(old: dict[str, Any]) -> dict[str, Any]:
    targets = {name: list(map(_value, values)) for name, values in old["targets"].items()}
    return {"arrays": _values(old["arrays"]), "targets": targets}


def _case(arguments: dict[str, Any], expected: Any, group: int, simple: bool) -> dict[str, Any]:
    values = {"arguments": _values(arguments), "expected": _expected(expected)}
    return values | {"group": group, "simple": simple}


def _fingerprints(content: bytes) -> bytes:
    rows = [
        [{"expected": _expected(expected), "in_range": in_range} for expected, in_range in row]
        for row in msgspec.msgpack.decode(content)
    ]
    return msgspec.msgpack.encode(rows)


def _rubric(old: dict[str, Any]) -> dict[str, Any]:
    return old | {
        "examples": old.get("examples", "m"),
        "limits": LIMITS | old.get("limits", {}),
        "checks": list(map(_condition, old["checks"])),
    }


def _condition(old: dict[str, Any]) -> dict[str, Any]:
    new = old | {kind: defaults | old[kind] for kind, defaults in RULES.items() if kind in old}
    if "also" in old:
        new["also"] = list(map(_condition, old["also"]))
    if "unless_lost" in old:
        new["unless_lost"] = [old["unless_lost"]]
    if "positive" in old:
        new["positive"] = {"constant": old["positive"]}
    return new
