"""Reading YAML into typed records, remembering the line of everything for messages."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, NoReturn, TypeVar, Union, get_args, get_origin

import msgspec
import yaml

from grader.model.errors import GradeError
from grader.model.files import MIB, read_limited
from grader.model.text import shorten, suggest

MAX_RUBRIC_BYTES = MIB
T = TypeVar("T")

# YAML 1.1 wants a dot and a signed exponent, and so reads 1e-5 as a string.
EXPONENT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+")
TYPE_WORDS = {
    "float": "a number",
    "int": "a whole number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "keys with values",
    "null": "nothing",
}


class RubricFile:
    """One YAML file. A place in it is written like `checks[2].equal.within`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[str, int] = {}
        self._expanded_size = 0

    def fail(self, place: str, problem: str) -> NoReturn:
        """Raise GradeError with the file, the line of `place`, and the problem."""
        known = max((p for p in self._lines if place.startswith(p)), key=len, default=None)
        line = "" if known is None else f", line {self._lines[known]}"
        raise GradeError(f"{self.path}{line}{f' ({place})' if place else ''}: {problem}")

    def read(self, record: type[T]) -> T:
        """The file as a record of this type. Any fault in it is raised with its line."""
        self.content = read_limited(self.path, MAX_RUBRIC_BYTES, "a rubric")
        try:
            root = yaml.compose(self.content, yaml.SafeLoader)
            if root is None:
                self.fail("", "the rubric is empty.")
            result: T = self._convert(root, record, "")
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            message = f"{self.path}, line {line}: not YAML: {error.problem}."
            if "flow" in (error.context or "") or "not allowed here" in (error.problem or ""):
                message += " If a text there has a mark such as ? : or [, put it in quotes."
            raise GradeError(message) from None
        except yaml.YAMLError:
            raise GradeError(f"{self.path} is not a YAML file in UTF-8.") from None
        except RecursionError:
            raise GradeError(f"{self.path} is nested too deeply, or contains itself.") from None
        return result

    def _convert(self, node: yaml.Node, wanted: Any, place: str) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        self._count(node)
        if wanted is Any:
            return self._anything(node, place)
        options = _options(wanted)
        value: Any
        if shorthand := next(filter(None, (getattr(o, "shorthand", "") for o in options)), ""):
            value = {shorthand: self._convert(node, str, place)}
        elif isinstance(node, yaml.MappingNode):
            value = self._mapping(node, options, place)
        elif isinstance(node, yaml.SequenceNode):
            item = next((get_args(o)[0] for o in options if get_origin(o) in (list, tuple)), None)
            value = [
                self._convert(child, item, f"{place}[{index}]")
                for index, child in enumerate(node.value if item else [])
            ]
        elif get_origin(options[0]) is list and node.value:
            value = [self._convert(node, get_args(options[0])[0], place)]
        else:
            value = self._scalar(node, options, place)
        try:
            return msgspec.convert(value, wanted)
        except msgspec.ValidationError as error:
            words = re.sub(r"`(.*?)`", _type_in_words, str(error))
            found = f" (`{shorten(node.value, 40)}`)" if isinstance(node.value, str) else ""
            valid = [str(w) for o in options for w in get_args(o) if isinstance(w, (str, int))]
            offer = f" {suggest(str(value), valid)}" if valid else ""
            self.fail(place, f"{words}{found}.{offer}")

    def _anything(self, node: yaml.Node, place: str) -> Any:
        if isinstance(node, yaml.MappingNode):
            entries = self._mapping(node, [dict[str, Any]], place)
            return {int(key) if key.isdecimal() else key: entry for key, entry in entries.items()}
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, Any, f"{place}[{i}]") for i, item in enumerate(node.value)]
        value = self._scalar(node, [], place)
        if isinstance(value, int) and abs(value) >= 2**63:
            self.fail(place, f"`{shorten(node.value, 40)}` is too large a whole number.")
        # A date stays text, since it could not be handed over as anything else.
        return value if isinstance(value, (int, float, NoneType)) else node.value

    def _count(self, node: yaml.Node) -> None:
        self._expanded_size += 2 + (len(node.value) if isinstance(node.value, str) else 0)
        if self._expanded_size > MAX_RUBRIC_BYTES:
            self.fail("", "with its aliases expanded it is over 1 MiB, the limit for a rubric.")

    def _mapping(self, node: yaml.MappingNode, options: list[Any], place: str) -> dict[str, Any]:
        record = next((o for o in options if hasattr(o, "__struct_fields__")), None)
        item = next((get_args(o)[1] for o in options if get_origin(o) is dict), None)
        if record is None and item is None:
            return {}
        fields = {f.encode_name: f.type for f in msgspec.structs.fields(record)} if record else {}
        for derived in getattr(record, "derived", ()):
            del fields[derived]
        result = {}
        for key, value in dict(self._pairs(node, place)).items():
            inner = f"{place}.{key}".lstrip(".")
            if record and key not in fields:
                self.fail(inner, f"unknown key `{key}`. {suggest(key, fields)}")
            result[key] = self._convert(value, fields.get(key, item), inner)
        return result

    def _pairs(self, node: yaml.Node, place: str) -> Iterator[tuple[str, yaml.Node]]:
        if not isinstance(node, yaml.MappingNode):
            self.fail(place, "only keys with values can be merged in with `<<`.")
        own: dict[str, yaml.Node] = {}
        for key, value in node.value:
            self._count(key)
            if not isinstance(key, yaml.ScalarNode):
                self.fail(place, "a key must be a plain word.")
            inner = f"{place}.{key.value}".lstrip(".")
            self._lines[inner] = key.start_mark.line + 1
            if key.value in own:
                self.fail(inner, f"the key `{key.value}` is repeated.")
            if key.value == "<<":
                for merged in value.value[::-1] if value.id == "sequence" else [value]:
                    self._count(merged)
                    yield from self._pairs(merged, place)
            else:
                own[key.value] = value
        yield from own.items()

    def _scalar(self, node: Any, options: list[Any], place: str) -> Any:
        kind = node.tag.rpartition(":")[2]
        if kind == "null":
            return None
        if options == [str]:
            return node.value
        try:
            if kind == "str" and not node.style and EXPONENT.fullmatch(node.value):
                value = float(node.value)
            else:
                value = yaml.constructor.SafeConstructor().construct_object(node)
        except (ValueError, KeyError):
            return node.value
        if isinstance(value, float) and not math.isfinite(value):
            self.fail(place, f"`{node.value}` is not a finite number.")
        return value


def _options(wanted: Any) -> list[Any]:
    """The types that `wanted` allows, without None and without their constraints."""
    if get_origin(wanted) is Annotated:
        return _options(get_args(wanted)[0])
    if get_origin(wanted) in (Union, UnionType):
        return [option for member in get_args(wanted) for option in _options(member)]
    return [] if wanted is NoneType else [wanted]


def _type_in_words(match: re.Match[str]) -> str:
    names = match[1].split(" | ")
    if not all(name in TYPE_WORDS for name in names):
        return match[0]
    return " or ".join(TYPE_WORDS[name] for name in names if name != "null" or len(names) == 1)
