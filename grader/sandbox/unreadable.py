"""A library that is on the machine, but that a worker may not read, counts as not installed.

Python finds one on PYTHONPATH or through an editable install. Its PermissionError would pass for
the submission's own, and no such folder can be opened up, since a solution may lie in it.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


class UnreadableLibraries:
    """The first finder of modules. It asks the others, and steps in where reading is refused."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] == "grader":  # Installing it would not help.
            return None
        try:
            spec = self._found_by_others(name, path, target)
            if not (spec and spec.has_location and spec.origin and _is_refused(spec.origin)):
                return spec
        except PermissionError:  # A zip is read in order to be searched.
            pass
        # It may hide a copy that is properly installed.
        folders = [folder for folder in path or sys.path if not _is_refused(folder)]
        spec = PathFinder.find_spec(name, folders)
        if spec and spec.origin and not _is_refused(spec.origin):
            return spec
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def _found_by_others(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None
    ) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                return spec
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        raise ModuleNotFoundError(
            f"{module.__name__} is on this machine, but in a folder that graded code may not read,"
            " such as one on PYTHONPATH. Install it with pip, without --target or --editable.",
            name=module.__name__,
        )


def _is_refused(path: str) -> bool:
    """Only opening tells: `os.access` knows nothing of a sandbox."""
    try:
        os.close(os.open(path, os.O_RDONLY))
    except OSError as error:
        return isinstance(error, PermissionError)
    return False
