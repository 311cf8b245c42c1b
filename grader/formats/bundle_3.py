"""Version 3 of a student bundle's key, in MessagePack. Frozen: a change needs a version 4.

Every field is written by name, and the rubric with all of its defaults spelled out, so that a later
release's defaults cannot change an old bundle. A key that rubrics gain later is simply absent.

Version 2 has the same fields, and is read as this one. Its tables lack `ranks`: see values_1.py.
"""

from typing import Any

import msgspec
from msgspec import Struct

from grader.formats.values_1 import restore, store
from grader.model.key import (
    AnswerKey,
    Bundled,
    Case,
    Dataset,
    Expectations,
    Expected,
    Fingerprint,
    Handout,
    Inputs,
    KnownMistake,
    Stamp,
)
from grader.model.plots import Line
from grader.model.rubric import Rubric

VERSION = 3
StoredValue = Any
StoredExpected = list[list[StoredValue]]


class StoredCase(Struct):
    """One call, and for each compared result the values that count as right."""

    arguments: dict[str, StoredValue]
    expected: StoredExpected
    group: int
    simple: bool


class StoredData(Struct):
    """A data set, and the targets of `close` checks on it."""

    arrays: dict[str, StoredValue]
    targets: dict[str, list[StoredValue]]


class StoredMistake(Struct):
    """A mistake that has fingerprints."""

    id: str
    hint: str
    replaces: str
    fitted: bool
    general: bool


class StoredLine(Struct):
    """One of the reference's lines in a plot."""

    role: str
    label: str
    x: list[float]
    y: list[float]


class StoredFingerprint(Struct):
    """What a mistake returns on one case."""

    expected: StoredExpected | None
    in_range: bool


class Bundle(Struct, kw_only=True):
    """The whole file. The fields mean what those of AnswerKey meant in this version."""

    format: int
    rubric: dict[str, Any]
    assignment: str
    files: dict[str, bytes]
    starter: dict[str, bytes]
    data: StoredData
    second_data: StoredData
    met_on_second_data: list[str]
    values: dict[str, StoredValue]
    whole_lists: dict[str, Any]
    constants: dict[str, int | float]
    answers: dict[str, bool | int | float | str]
    cases: dict[str, list[StoredCase]]
    scenarios: str
    stubs: dict[str, str]
    reach: dict[str, list[str]]
    mistakes: list[StoredMistake]
    curves: dict[str, list[list[StoredLine]]]
    fingerprints: dict[str, bytes]
    """Under "CONDITION MISTAKE", a StoredFingerprint for each strength and case, still encoded."""
    strengths: list[float]
    pending: list[str]


def from_key(key: AnswerKey) -> Bundle:
    """The stored form of a key that `handout.for_bundle` has cut down."""

    def data(dataset: Dataset) -> StoredData:
        arrays = {name: store(array) for name, array in dataset.arrays.items()}
        return StoredData(arrays, {n: list(map(store, v)) for n, v in dataset.targets.items()})

    def case(case: Case) -> StoredCase:
        arguments = {name: store(value) for name, value in case.arguments.items()}
        return StoredCase(arguments, _store_expected(case.expected), case.group, case.simple)

    return Bundle(
        format=VERSION,
        rubric=msgspec.to_builtins(key.rubric),
        data=data(key.inputs.data),
        second_data=data(key.inputs.second_data),
        values={name: store(value) for name, value in key.inputs.values.items()},
        cases={name: list(map(case, cases)) for name, cases in key.expected.cases.items()},
        mistakes=msgspec.convert(key.mistakes, list[StoredMistake], from_attributes=True),
        curves=msgspec.convert(
            key.expected.curves, dict[str, list[list[StoredLine]]], from_attributes=True
        ),
        scenarios=key.scenarios,
        reach=key.reach,
        assignment=key.handout.assignment,
        files=key.handout.files,
        starter=key.handout.starter,
        stubs=key.handout.stubs,
        whole_lists=key.inputs.whole_lists,
        constants=key.inputs.constants,
        answers=key.expected.answers,
        met_on_second_data=key.expected.met_on_second_data,
        fingerprints=key.bundled.fingerprints,
        strengths=key.bundled.strengths,
        pending=key.bundled.pending,
    )


def to_key(bundle: Bundle, digest: str) -> AnswerKey:
    """The key that is run for a stored bundle."""

    def data(stored: StoredData) -> Dataset:
        arrays = {name: restore(array) for name, array in stored.arrays.items()}
        return Dataset(arrays, {n: list(map(restore, v)) for n, v in stored.targets.items()})

    def case(case: StoredCase) -> Case:
        arguments = {name: restore(value) for name, value in case.arguments.items()}
        return Case(arguments, _restore_expected(case.expected), case.group, case.simple)

    handout = Handout(
        assignment=bundle.assignment, files=bundle.files, starter=bundle.starter, stubs=bundle.stubs
    )
    inputs = Inputs(
        data=data(bundle.data),
        second_data=data(bundle.second_data),
        values={name: restore(value) for name, value in bundle.values.items()},
        constants=bundle.constants,
        whole_lists=bundle.whole_lists,
    )
    expected = Expectations(
        cases={name: list(map(case, cases)) for name, cases in bundle.cases.items()},
        answers=bundle.answers,
        curves=msgspec.convert(bundle.curves, dict[str, list[list[Line]]], from_attributes=True),
        met_on_second_data=bundle.met_on_second_data,
    )
    return AnswerKey(
        rubric=msgspec.convert(bundle.rubric, Rubric),
        scenarios=bundle.scenarios,
        reach=bundle.reach,
        mistakes=msgspec.convert(bundle.mistakes, list[KnownMistake], from_attributes=True),
        stamp=Stamp(digest=digest),
        handout=handout,
        inputs=inputs,
        expected=expected,
        bundled=Bundled(
            fingerprints=bundle.fingerprints, strengths=bundle.strengths, pending=bundle.pending
        ),
    )


def _store_expected(expected: Expected) -> StoredExpected:
    return [list(map(store, accepted)) for accepted in expected]


def _restore_expected(expected: StoredExpected) -> Expected:
    return [list(map(restore, accepted)) for accepted in expected]


def encode_fingerprints(table: list[list[Fingerprint]]) -> bytes:
    """One mistake on one condition: a row for each strength, with an entry for each case."""
    rows = [
        [StoredFingerprint(f.expected and _store_expected(f.expected), f.in_range) for f in row]
        for row in table
    ]
    return msgspec.msgpack.encode(rows)


def decode_fingerprints(content: bytes) -> list[list[Fingerprint]]:
    """The reverse of `encode_fingerprints`."""
    rows = msgspec.msgpack.decode(content, type=list[list[StoredFingerprint]])
    return [
        [Fingerprint(f.expected and _restore_expected(f.expected), f.in_range) for f in row]
        for row in rows
    ]
