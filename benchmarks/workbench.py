"""The two environments, ours and the peers', and a scratch folder to run them in."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import venv
from functools import cached_property
from pathlib import Path

from benchmarks.drivers.cases import KEY_VARIABLE, build_key
from benchmarks.process import Environment

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "rubrics" / "data"
PEERS = (
    "pytest",
    "hypothesis",
    "nbgrader==0.9.6",
    "otter-grader==7.0.0",
    "ipykernel",
    "scipy",
    "matplotlib",
)
RELEASES = {"0.1.1": "1d03538", "0.2.0": "2ceadfe"}
_INSTALL = ("python", "-m", "pip", "install", "--quiet")
_VERSIONS = "import sys, importlib.metadata as m; print(*map(m.version, sys.argv[1:]))"


class Workbench:
    """With a `release`, our grader is that one, and not the work tree."""

    def __init__(self, scratch: Path, release: str = "") -> None:
        self.scratch, self._release = scratch, release
        self._earlier: dict[str, Workbench] = {}

    def with_release(self, release: str) -> "Workbench":
        return self._earlier.setdefault(release, Workbench(self.scratch, release))

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @cached_property
    def ours(self) -> Environment:
        """Our grader, installed as a user would. It is built from a copy, to stay clean."""
        ours, project = self._environment(self._release or "ours"), self.new_folder() / "project"
        if self._release:
            project = project.with_suffix(".tar")
            git = "git", "archive", "--prefix=project/", "-o", str(project)
            subprocess.run([*git, RELEASES[self._release]], cwd=ROOT, check=True)
        else:
            litter = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
            shutil.copytree(ROOT, project, ignore=litter)
        # pip reinstalls a folder even if its version is the same.
        ours.run(*_INSTALL, project, "scipy")
        return ours.with_variables(GRADER_CACHE_DIR=self.new_folder())

    @cached_property
    def peers(self) -> Environment:
        peers = self._environment("peers")
        numpy = f"numpy=={versions(self.ours, 'numpy')['numpy']}"
        wanted, installed = " ".join([*PEERS, numpy]), peers.root / "installed.txt"
        if not installed.exists() or installed.read_text() != wanted:
            peers.run(*_INSTALL, *PEERS, numpy)
            # Optional, and it adds seconds to every import of the notebook format.
            peers.run("python", "-m", "pip", "uninstall", "--yes", "rfc3987-syntax")
            installed.write_text(wanted)
        key = self.new_folder() / "key.pickle"
        key.write_bytes(pickle.dumps(build_key(DATA)))
        settings = self.new_folder()
        return peers.with_variables(
            **{KEY_VARIABLE: key},
            PYTHONPATH=ROOT,
            OPENBLAS_NUM_THREADS="1",
            MPLBACKEND="Agg",
            PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
            IPYTHONDIR=settings,
            JUPYTER_CONFIG_DIR=settings,
            JUPYTER_DATA_DIR=settings,
        )

    def _environment(self, name: str) -> Environment:
        root = ROOT / ".venv-benchmarks" / name
        print(f"Preparing {root.relative_to(ROOT)}…", file=sys.stderr)
        if not (root / "bin" / "pip").exists():
            venv.create(root, with_pip=True, symlinks=True)
        # PYTHONDONTWRITEBYTECODE and its kin would change what is measured.
        variables = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "GRADER"))}
        variables["PATH"] = os.pathsep.join([str(root / "bin"), *os.get_exec_path()])
        return Environment(root, variables, self.new_folder())


def versions(environment: Environment, *packages: str) -> dict[str, str]:
    numbers = environment.run("python", "-c", _VERSIONS, *packages).output.split()
    return dict(zip(packages, numbers, strict=True))
