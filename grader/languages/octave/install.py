"""Finding Octave on this machine, and the job of running it."""

import os
import shutil
import sys
from functools import lru_cache
from pathlib import Path

from grader.languages.octave.standins import on_the_path
from grader.model.errors import GradeError, NotInstalled
from grader.sandbox.launch import uses_seatbelt
from grader.sandbox.process import Interpreted
from grader.sandbox.wire import Load

# With OpenBLAS, which takes 128 MiB at the first product, Octave starts at about this size.
BASE_MIB = 400
SERVER = "server__files"
OPTIONS = ("--quiet", "--norc", "--no-history", "--no-line-editing", "--no-window-system")
HOW_TO_INSTALL = (
    "GNU Octave is needed to grade Matlab and Octave files, and is not installed. Install it with "
    "`sudo apt install octave`, `brew install octave` or `conda install -c conda-forge octave`, "
    "so that the command `octave-cli` works."
)


def job_for(load: Load) -> Interpreted:
    """Raises NotInstalled without Octave, and GradeError on a system that cannot run it for us."""
    if sys.platform == "win32":
        raise GradeError(
            "On Windows, grade Matlab and Octave files in WSL2 (`wsl --install` sets it up)."
        )
    if uses_seatbelt():
        raise GradeError(
            "Octave cannot be confined on macOS. Grade on Linux, or pass --no-sandbox to run the "
            "code with your rights."
        )
    if not (program := _find(os.environ.get("PATH", os.defpath))):
        _find.cache_clear()
        raise NotInstalled(HOW_TO_INSTALL, "GNU Octave")
    home = program.parent.parent
    sources = on_the_path(load.forbid, load.allow) | {"server__": _server()}
    return Interpreted(
        server="grader.languages.octave.worker",
        command=(str(program), *OPTIONS, "--path", SERVER, "--eval", "server__"),
        environment={"OCTAVE_HOME": str(home)} if (home / "conda-meta").is_dir() else {},
        readable=tuple(str(home / folder) for folder in ("lib", "lib64", "share/octave")),
        files={f"{SERVER}/{name}.m": source.encode() for name, source in sources.items()},
        base_mib=BASE_MIB,
    )


@lru_cache(1)
def _find(path: str) -> Path | None:
    """On the search path, or else beside Python, in a Conda environment that is not active."""
    found = shutil.which("octave-cli", path=f"{path}{os.pathsep}{Path(sys.executable).parent}")
    return Path(found).resolve() if found else None


@lru_cache(1)
def _server() -> str:
    return Path(__file__).with_name("server__.m").read_text("utf-8")
