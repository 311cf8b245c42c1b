"""A reference's files and a student's import each other as they do in plain Python."""

import subprocess
import sys

import pytest
from test_set_up import project_of

from grader.key.modules import Finder, Modules
from grader.model.key import MAIN, ReferenceFiles
from grader.model.trail import Trail
from grader.source.plan import Role

MODULES = {
    "lib/__init__": "__all__ = ['rates']\n",
    "lib/rates": "RATE = 3\n",
    "lib/deep/sums": "from .. import rates\nfrom ..rates import RATE\nSUM = RATE + rates.RATE\n",
    "broken": "EARLY = 1\nraise ImportError\n",
}
IN_BOTH = [
    "import lib.deep.sums\nresult = lib.deep.sums.SUM",
    "import lib.rates as rates\nresult = rates.RATE",
    "from lib.deep import sums\nresult = sums.SUM",
    "import os.path\nresult = os.path.basename('a/b')",
]
# Of a student's module, only what is asked for is run.
IN_A_REFERENCE = [
    "from lib import *\nresult = rates.RATE",
    "for _ in 0, 1:\n    try: from broken import EARLY as result\n    except: result = 0",
]


@pytest.mark.parametrize("source", IN_BOTH + IN_A_REFERENCE)
def test_an_import_gives_what_it_gives_in_python(source, tmp_path):
    for name, text in {**MODULES, "main": source}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / f"{name}.py").write_text(text)
    command = [sys.executable, "-S", "-c", "import main; print(main.result, end='')"]
    expected = subprocess.check_output(command, cwd=tmp_path, text=True)

    files = ReferenceFiles(str(tmp_path), {MAIN: "main.py"}, {"main.py": source})
    assert str(Modules(Finder(files, Trail())).globals["result"]) == expected
    if source in IN_BOTH:
        with project_of(source, **MODULES) as project:
            assert str(project.main.load(["result"], Role.VARIABLE).globals["result"]) == expected
