"""A script's set-up counts, though it does not name the variable that it changes."""

import pytest
from examples import edit
from octave import FILES, SETTINGS, graded, losses, needs_octave, write_assignment

pytestmark = needs_octave
HELPERS = {
    "set_up.m": "function set_up()\n global G\n G = 3;\nend",
    "rate.m": "function r = rate()\n global G\n r = G;\nend",
    "tick.m": "function r = tick()\n persistent n\n if isempty(n), n = 0; end\n n++; r = n;\nend",
    "base.m": "k = 3;",
}
SET_UPS = {
    "eval": "k = 1; j = 2;\neval('k = k + j;');\nALPHA = k",
    "a function that sets a global": "set_up();\nALPHA = rate()",
    "a global that a function reads": "global G\nG = 3;\nALPHA = rate()",
    "a persistent variable": "tick(); tick();\nALPHA = tick()",
    "a map under two names": "m = containers.Map();\nn = m;\nn('k') = 3;\nALPHA = m('k')",
    "run": "run('base.m')\nALPHA = k",
    "a saved file": "k = 3;\nsave k.mat k\nk = 1;\nif true, load k.mat; end\nALPHA = k",
    "an earlier draw": "rand('state', 1);\na = rand(1, 2);\nrand('state', 1);\nunused = rand();\n"
    "ALPHA = 3 * (rand() == a(2))",
}


@pytest.fixture(scope="module")
def rubric(tmp_path_factory):
    return write_assignment(tmp_path_factory.mktemp("octave"))


@pytest.mark.parametrize("case", SET_UPS)
def test_set_up_of_any_kind_counts(rubric, tmp_path, case):
    files = FILES | HELPERS | {"settings.m": edit(SETTINGS, "ALPHA = 3", SET_UPS[case])}
    assert losses(graded(files, rubric, tmp_path)) == {}
