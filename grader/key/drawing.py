"""Drawing arguments with Hypothesis. No other module imports it."""

import tempfile
from collections.abc import Callable
from contextlib import suppress

from hypothesis import HealthCheck, Phase, Verbosity, assume, given, reject, settings
from hypothesis import seed as seeded
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Unsatisfiable

from grader.key.arguments import NoValueAllowed, choose_arguments
from grader.model.rubric import Cases
from grader.model.values.tree import Arguments

# Hypothesis mixes in the integers from 100 up that it finds in any imported module, so that a
# choice among more than this would depend on what was imported.
MAX_OPTIONS = 100


@st.composite
def cases(take: st.DrawFn, group: Cases, names: list[str], examples: str | None) -> Arguments:
    """A strategy for the arguments of one case."""

    def choose(options: range) -> int:
        while len(options) > MAX_OPTIONS:
            last_digit = take(st.integers(0, 9))
            options = options[last_digit::10]
        return options[take(st.integers(0, len(options) - 1))]

    try:
        return choose_arguments(group, names, choose, examples=examples)
    except NoValueAllowed:
        reject()


def draw(
    group: Cases,
    names: list[str],
    count: int,
    *,
    examples: str | None,
    seed: int,
    keep: Callable[[Arguments], bool],
) -> None:
    """Offer cases to `keep` until it has taken `count`.

    With `examples`, the name of that size, they are small and round enough to do by hand.
    """

    @seeded(seed)
    @settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(cases(group, names, examples))
    def offer(arguments: Arguments) -> None:
        assume(keep(arguments))

    # Hypothesis would otherwise leave a .hypothesis folder wherever the command was run.
    with tempfile.TemporaryDirectory() as home, suppress(Unsatisfiable):
        set_hypothesis_home_dir(home)
        try:
            offer()
        finally:
            set_hypothesis_home_dir(None)
