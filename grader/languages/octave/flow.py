"""Which lines of a function lead to which of its results, as far as its text shows."""

from collections.abc import Iterable

from grader.languages.octave.expressions import Node
from grader.languages.octave.scope import COUNTS, Scope
from grader.model.edits import Span

# A starter makes room for its results with these.
BLANKS = ("zeros", "NaN", "nan")
MAX_SPANS = 64


class Flow:
    """The assignments of one function. Their order, and the blocks around them, are ignored."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._steps = [s.root for s in scope.sites if s.root.kind == "assignment" and not s.keyword]

    @property
    def is_template(self) -> bool:
        """Whether it does no more than a starter: take sizes, and make room for the results."""
        is_straight = all(block.first.keyword == "for" for block in self._scope.blocks)
        has_only_steps = all(s.keyword or s.root in self._steps for s in self._scope.sites)
        return is_straight and has_only_steps and all(map(_is_idle, self._steps))

    def never_set(self, places: list[int]) -> list[Span]:
        """The lines that make these results blank, if no other line changes them."""
        results = self._results(places)
        steps = [step for step in self._steps if _written(step) & results]
        return self._spans(steps) if all(map(_is_idle, steps)) else []

    def only_feeding(self, wrong: list[int], right: list[int]) -> list[Span]:
        """The lines that work towards the wrong results, and towards none of the right ones."""
        if not right:
            return []
        innocent = self._behind(right)
        return self._spans(s for s in self._behind(wrong) if s not in innocent and not _is_idle(s))

    def using(self, parameter: str, places: list[int]) -> list[Span]:
        """The lines that bring a parameter into these results."""
        return self._spans(step for step in self._behind(places) if parameter in _read(step))

    def _results(self, places: list[int]) -> set[str]:
        return {name for place, name in enumerate(self._scope.outputs) if place in places}

    def _behind(self, places: list[int]) -> list[Node]:
        needed = self._results(places)
        while True:
            steps = [step for step in self._steps if _written(step) & needed]
            read = needed.union(*map(_read, steps))
            if read == needed:
                return steps
            needed = read

    def _spans(self, steps: Iterable[Node]) -> list[Span]:
        file = self._scope.function.file
        return [file.span(step.first, step.start, step.end) for step in list(steps)[:MAX_SPANS]]


def _written(step: Node) -> set[str]:
    target = step.parts[0]
    return {each.first.text for each in (target.parts if target.kind == "list" else [target])}


def _read(step: Node) -> set[str]:
    return {node.name for node in step.walk() if node.name} - _written(step)


def _is_idle(step: Node) -> bool:
    target, value = step.parts
    is_blank = value.token.text == "0" or (value.kind == "list" and not value.parts)
    is_whole = target.kind in ("name", "list") and step.token.text == "="
    return is_whole and (is_blank or value.callee in (*BLANKS, *COUNTS))
