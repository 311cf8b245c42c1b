"""The key of a student bundle. It is built up from what the open checks need, and no more."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from grader.key.secrets import Secrets
from grader.key.visibility import is_hidden, is_secret, open_scenarios, withholds_answers
from grader.model.key import AnswerKey, Bundled, Case, Dataset, Expectations, Handout, Inputs
from grader.model.kinds import WrittenKind
from grader.model.rubric import KINDS, Call, Check, Condition, Constant, PlotPlan, Rubric
from grader.model.values.tree import Array, Value
from grader.source.scenarios import cut_to

# A condition that keeps fewer than one in this many of its cases no longer tests what it did.
KEPT_SHARE = 4


def for_bundle(key: AnswerKey, secrets: Secrets) -> AnswerKey:
    """What students get of the key. A check that would give a secret away is left for later."""
    cases: dict[str, list[Case]] = {}
    pending, checks = [], []
    for check in key.rubric.checks:
        its_cases = _open_cases(key, secrets, check)
        if its_cases is None:
            pending.append(check.id)
        else:
            cases |= its_cases
            check, question_cases = _with_open_questions(key, secrets, check)
            cases |= question_cases
        checks.append(check)
    key = replace(key, rubric=replace(key.rubric, checks=checks))
    rubric = _open_rubric(key, secrets, pending)
    conditions = [condition for *_, condition in rubric.confirming().conditions() if condition.call]
    calls = [*conditions, *(panel for plot in rubric.plots for panel in plot.panels)]
    named = {value for call in calls for value in call.settings.values() if isinstance(value, str)}
    named |= {check.positive.constant for check in rubric.checks if check.positive}
    aims = {condition.close.to for condition in conditions if condition.close}

    def open_part(data: Dataset) -> Dataset:
        return Dataset(data.arrays, {name: v for name, v in data.targets.items() if name in aims})

    backed = any(check.backed_by for check in rubric.checks)
    inputs = Inputs(
        data=open_part(key.inputs.data),
        second_data=open_part(key.inputs.second_data) if backed else Dataset(),
        values={name: value for name, value in key.inputs.values.items() if name in named},
        constants={name: value for name, value in key.inputs.constants.items() if name in named},
        whole_lists={
            place: form
            for place, form in key.inputs.whole_lists.items()
            if place.partition(".")[0] in rubric.functions
        },
    )
    expected = Expectations(
        cases=cases,
        curves={plot.title: key.expected.curves[plot.title] for plot in rubric.plots},
        met_on_second_data=[id for id in key.expected.met_on_second_data if id not in pending],
    )
    return AnswerKey(
        rubric=rubric,
        scenarios=cut_to(key.scenarios, rubric.with_role("scenario")),
        reach=_open_reach(key, rubric),
        handout=_open_handout(key.handout, secrets),
        inputs=inputs,
        expected=expected,
        bundled=Bundled(pending=pending),
    )


def _open_reach(key: AnswerKey, rubric: Rubric) -> dict[str, list[str]]:
    """What each entry is built from. The author's own helpers get numbers for names."""
    known = {*rubric.functions, *(name for each in rubric.functions.values() for name in each.uses)}
    known.update(name for mistake in key.mistakes for name in (mistake.replaces, *mistake.probed))
    numbered: dict[str, str] = {}
    reach: dict[str, list[str]] = {}
    for function in rubric.functions:
        reach[function] = []
        for name in key.reach[function]:
            if name not in known and name.partition(".")[0] not in known:
                name = numbered.setdefault(name, f"helper {len(numbered) + 1}")
            reach[function].append(name)
    return reach


def _open_handout(handout: Handout, secrets: Secrets) -> Handout:
    return Handout(
        assignment=secrets.blanked(handout.assignment, words=False),
        files=handout.files,
        starter=handout.starter,
        stubs={n: secrets.blanked(stub, "None", words=False) for n, stub in handout.stubs.items()},
    )


def is_for_later(check: Check) -> bool:
    """Whether no bundle can hold it, because of its answer or because it runs the author's code."""
    needs_reference = any(c.kind and c.kind.needs_reference for c in check.conditions.values())
    return withholds_answers(check) or is_secret(check) or needs_reference


def _open_cases(key: AnswerKey, secrets: Secrets, check: Check) -> dict[str, list[Case]] | None:
    """The cases of each of its conditions, or None if the check must be left for later."""
    if is_for_later(check):
        return None
    if check.positive and _names_a_secret(key, secrets, check.positive.constant):
        return None
    return _cases_of(key, secrets, check.conditions)


def _with_open_questions(
    key: AnswerKey, secrets: Secrets, check: Check
) -> tuple[Check, dict[str, list[Case]]]:
    """The check and the cases of its questions. Any other that does not count is left empty."""
    conditions, cases = check.all_conditions, dict[str, list[Case]]()
    for name, condition in check.all_conditions.items():
        if not condition.unconfirmed:
            continue
        its_cases = _cases_of(key, secrets, {name: condition}) if name in check.questions else None
        if its_cases is None or (condition.kind and condition.kind.needs_reference):
            conditions[name] = Condition(unconfirmed="declined")
        else:
            conditions[name] = replace(condition, asks=secrets.blanked(condition.asks))
            cases |= its_cases
    return replace(check, also=list(conditions.values())[1:]), cases


def _cases_of(
    key: AnswerKey, secrets: Secrets, conditions: dict[str, Condition]
) -> dict[str, list[Case]] | None:
    found = {}
    for name, condition in conditions.items():
        if condition.call and _gives_away(key, secrets, condition):
            return None
        if name in key.expected.cases:
            found[name] = secrets.open_cases(condition, key.expected.cases[name])
            share = 1 if condition.counts_steps else KEPT_SHARE
            if len(found[name]) * share < len(key.expected.cases[name]):
                return None
    return found


def _gives_away(key: AnswerKey, secrets: Secrets, condition: Condition) -> bool:
    """Whether anything but its cases does: its call, its target, or how its cases are drawn."""
    if secrets.are_asked_by(condition) or _call_gives_away(key, secrets, condition):
        return True
    targets = key.inputs.data.targets[condition.close.to] if condition.close else []
    if secrets.are_in(targets) or any(map(secrets.equal, targets)):
        return True
    groups = [key.rubric.cases[name] for name in condition.cases if name in key.rubric.cases]
    inputs = [key.rubric.inputs.get(name) for name in key.rubric.functions[condition.call].takes]
    return secrets.are_in(_numbers_in(msgspec.to_builtins([condition.kind, groups, inputs])))


def _call_gives_away(key: AnswerKey, secrets: Secrets, call: Call) -> bool:
    words = [value for value in call.settings.values() if isinstance(value, str)]
    if any(_names_a_secret(key, secrets, word) for word in words):
        return True
    is_scenario = key.rubric.functions[call.call].role == "scenario"
    if is_scenario and secrets.are_in_text(cut_to(key.scenarios, [call.call])):
        return True
    return secrets.are_in(key.fixed(call).values())


def _names_a_secret(key: AnswerKey, secrets: Secrets, word: str) -> bool:
    """Whether it stands for a constant or a computed argument whose value is a secret."""
    value = {**key.inputs.values, **key.inputs.constants}.get(word)
    return value is not None and (secrets.are_in([value]) or secrets.equal(value))


def _numbers_in(written: Any) -> Iterator[Value]:
    if isinstance(written, (dict, list, tuple)):
        for inner in written.values() if isinstance(written, dict) else written:
            yield from _numbers_in(inner)
    elif isinstance(written, (int, float)):
        yield written


def _open_rubric(key: AnswerKey, secrets: Secrets, pending: list[str]) -> Rubric:
    rubric = key.rubric
    checks = [_open_check(check, secrets, pending) for check in rubric.checks]
    conditions = [c for check in checks for c in check.all_conditions.values() if c.call]
    called = {condition.call for condition in conditions}
    plots = [plot for plot in rubric.plots if not _plot_gives_away(key, secrets, plot)]
    scenarios = open_scenarios(replace(rubric, plots=plots), checks)
    taken = {name for function in called for name in rubric.functions[function].takes}
    groups = {name for condition in conditions for name in condition.cases}
    return Rubric(
        format=rubric.format,
        title=secrets.blanked(rubric.title, words=False),
        name=rubric.name,
        reference="",
        scenarios=rubric.scenarios,
        checks=checks,
        functions={
            name: replace(entry, about=secrets.blanked(entry.about))
            for name, entry in rubric.functions.items()
            if entry.role != "scenario" or name in scenarios
        },
        constants={name: _open_constant(each, secrets) for name, each in rubric.constants.items()},
        examples=rubric.examples,
        sizes=rubric.sizes,
        inputs={n: spec for n, spec in rubric.inputs.items() if n.partition(".")[0] in taken},
        cases={name: group for name, group in rubric.cases.items() if name in groups},
        forbid=rubric.forbid,
        allow=rubric.allow,
        limits=rubric.limits,
        advice=[
            replace(advice, say=secrets.blanked(advice.say))
            for advice in rubric.advice
            if advice.call in called and not _call_gives_away(key, secrets, advice)
        ],
        plots=plots,
    )


def _open_check(check: Check, secrets: Secrets, pending: list[str]) -> Check:
    # A question may rightly name its answer among others, as in "Is it convex or concave?"
    title = secrets.blanked(check.title, words=not check.answer)
    if check.id in pending:
        bare = Check(id=check.id, title=title, points=check.points, hidden=is_hidden(check))
        # The starter file needs to know that there is a question, and under which key.
        kinds = {kind: getattr(check, kind) for kind in KINDS}
        written = {k: keys.outline() for k, keys in kinds.items() if isinstance(keys, WrittenKind)}
        return replace(bare, **written)
    backing = check.backed_by
    if backing and backing.or_second_data in pending:
        backing = None
    hint = check.hint and secrets.blanked(check.hint)
    return replace(check, title=title, hint=hint, backed_by=backing)


def _open_constant(constant: Constant, secrets: Secrets) -> Constant:
    texts = msgspec.structs.asdict(constant)
    return Constant(**{name: text and secrets.blanked(text) for name, text in texts.items()})


def _plot_gives_away(key: AnswerKey, secrets: Secrets, plot: PlotPlan) -> bool:
    texts = [plot.title, plot.caption, plot.x_label, plot.y_label]
    texts += [panel.title for panel in plot.panels]
    lines = [line for panel in key.expected.curves[plot.title] for line in panel]
    # The numbers along a curve only count its steps.
    drawn = [Array.of(line.y if plot.curve else line.x + line.y) for line in lines]
    if secrets.are_in([*texts, *drawn]):
        return True
    return any(_call_gives_away(key, secrets, panel) for panel in plot.panels)
