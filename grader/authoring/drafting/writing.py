"""A draft as the text of a rubric, laid out as a person would write it."""

import re
import textwrap
from dataclasses import dataclass, field
from typing import Any

import yaml

from grader.model.rubric import Cases, Input

WIDTH = 100
YamlKeys = dict[str, Any]


@dataclass
class DraftCheck:
    """A check in the making. Its first condition is its own, and the rest go under `also`."""

    id: str
    title: str
    points: float | None = None
    hidden: bool = False
    conditions: list[YamlKeys] = field(default_factory=list)
    secret: bool = False
    as_written: bool = False
    question: str | None = None
    """The question whose points it shares with other checks."""
    drawn: list[YamlKeys] = field(default_factory=list)
    """Those of its conditions that were added to the course's own test."""
    unconfirmed: list[YamlKeys] = field(default_factory=list)
    """Further conditions, on cases beyond the evidence."""

    @property
    def is_secret(self) -> bool:
        """A failed check would otherwise show the very value that is asked for."""
        return self.secret or any("variable" in condition for condition in self.conditions)


@dataclass
class DraftRubric:
    """A rubric in the making. `heading` holds the top-level keys that need no layout."""

    heading: YamlKeys
    functions: dict[str, YamlKeys] = field(default_factory=dict)
    cases: dict[str, Cases] = field(default_factory=dict)
    scenarios: dict[str, str] = field(default_factory=dict)
    checks: list[DraftCheck] = field(default_factory=list)

    def conditions(self, *, hidden: bool = True) -> list[YamlKeys]:
        checks = (check for check in self.checks if hidden or not check.hidden)
        return [condition for check in checks for condition in check.conditions + check.unconfirmed]

    @property
    def called(self) -> list[str]:
        used = {c.get("call") for c in self.conditions()}
        used |= {c["gradient_of"]["function"] for c in self.conditions() if "gradient_of" in c}
        return [name for name in self.functions if name in used]

    def text(self, source: str, notes: list[str]) -> str:
        lines = _comment(f"Drafted from {source}. Prove it after each change with `grade verify`.")
        if notes:
            lines += ["#", "# Left for you:"]
            lines += [line for note in notes for line in _comment(f"- {note}", "#   ")]
        lines += [f"{key}: {_flow(value)}" for key, value in self.heading.items() if value]
        if self.called:
            lines += [
                "",
                "# What is called: a student's function, or a scenario that uses their code.",
            ]
            lines += ["functions:", *_entries({n: self.functions[n] for n in self.called}, 1)]
        lines += self._drawing()
        lines += ["", "# A check earns its points if all of its conditions hold.", "checks:"]
        for check in self.checks:
            first, *more = check.conditions + check.unconfirmed
            keys = {"id": check.id, "title": check.title, "points": check.points}
            keys |= {"hidden": True} if check.hidden else {}
            if check.is_secret:
                keys["secret"] = True
            if check.as_written:
                keys["as_written"] = True
            own = _entries(keys | first, 2)
            lines += [f"  - {own[0].lstrip()}", *own[1:], *(["    also:"] if more else [])]
            lines += [f"      - {_flow(condition)}" for condition in more]
        return "\n".join(lines) + "\n"

    def _drawing(self) -> list[str]:
        """What several groups can share stands at the top. Nothing of a hidden check's does."""
        used = {n: self.cases[n] for c in self.conditions() for n in c.get("cases", ())}
        shown = [self.cases[n] for c in self.conditions(hidden=False) for n in c.get("cases", ())]
        dotted = {n.partition(".")[0] for group in used.values() for n in group.inputs if "." in n}
        own = dotted.union(*(group.sizes for group in used.values()))
        sizes, inputs = dict[str, tuple[int, int]](), dict[str, Input]()
        for group in shown:
            sizes = {**sizes, **{n: size for n, size in group.sizes.items() if n not in sizes}}
            for name, spec in group.inputs.items():
                if name.partition(".")[0] not in own:
                    inputs.setdefault(name, spec)
        lines = ["", "# How arguments are drawn: the least and most of each size, and each range."]
        lines += [f"sizes: {_flow(sizes)}"] if sizes else []
        lines += ["inputs:", *_entries(inputs, 1)] if inputs else []
        lines += ["# `skip_errors` leaves out any case on which the reference raises.", "cases:"]
        first_with: dict[str, str] = {}
        for name, group in used.items():
            its_sizes = {n: size for n, size in group.sizes.items() if sizes.get(n) != size}
            its_inputs = {n: spec for n, spec in group.inputs.items() if inputs.get(n) != spec}
            keys: YamlKeys = {"count": group.count, "skip_errors": True}
            keys |= {"where": group.where} if group.where else {}
            keys |= {"cap": group.cap} if group.cap else {}
            keys |= {"sizes": its_sizes} if its_sizes else {}
            anchor = first_with.setdefault(repr(its_inputs), f"inputs{len(first_with)}")
            if not its_inputs:
                lines += _entries({name: keys}, 1)
            elif f"    inputs: &{anchor}" in lines:
                lines.append(f"{_entries({name: keys}, 1)[0][:-1]}, inputs: *{anchor}}}")
            else:
                lines += [f"  {_flow(name)}:", *_entries(keys, 2), f"    inputs: &{anchor}"]
                lines += _entries(its_inputs, 3)
        return lines if used else []


def as_id(name: str) -> str:
    """The name with only such characters as a check's id may have."""
    return re.sub(r"^\W|[^\w.-]", "_", name)


def _comment(text: str, further: str = "# ") -> list[str]:
    return textwrap.wrap(
        " ".join(text.split()), WIDTH, initial_indent="# ", subsequent_indent=further
    )


def _entries(mapping: YamlKeys, depth: int) -> list[str]:
    return [f"{'  ' * depth}{_flow(key)}: {_flow(value)}" for key, value in mapping.items()]


def _plain(value: Any) -> Any:
    if isinstance(value, Input):
        keys = {name: getattr(value, name) for name in value.__struct_fields__}
        if value.between:
            keys["between"] = [
                int(end) if end % 1 == 0 and abs(end) < 1e9 else end for end in value.between
            ]
        value = {name: given for name, given in keys.items() if given}
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    return list(map(_plain, value)) if isinstance(value, (list, tuple)) else value


def _flow(value: Any) -> str:
    """On one line, and quoted wherever YAML needs that."""
    options: YamlKeys = {"default_flow_style": True, "sort_keys": False, "allow_unicode": True}
    is_lines = "\\n" in repr(value)
    text = yaml.safe_dump(
        [_plain(value)], width=10**9, default_style='"' if is_lines else None, **options
    )
    return str(text).strip()[1:-1]
