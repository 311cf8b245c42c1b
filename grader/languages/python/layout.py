"""Which of a submission's files an import means, however the hand-in was packed."""

import sys
from collections.abc import Iterable
from importlib.machinery import PathFinder

from grader.source.importer import Address, address_of, relative_to, split_name
from grader.source.known import DISTRIBUTIONS, is_library


def folder_of(file: str) -> Address:
    return tuple(file.split("/")[:-1])


class ModuleMap:
    """The modules and the folders among a submission's files, by their addresses."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = {address_of(file): file for file in files if file.endswith(".py")}
        folders = {address[:n] for address in self.files for n in range(len(address))}
        self._known = folders | self.files.keys()
        self._by_name: dict[str, list[Address]] = {}
        for address in sorted(self._known - {()}, key=lambda a: (a not in self.files, len(a), a)):
            self._by_name.setdefault(address[-1], []).append(address)

    def __contains__(self, address: Address) -> bool:
        return address in self._known

    def find(self, name: str, importer: str) -> Address | None:
        """The module that the file `importer` means by a name, which may begin with dots."""
        level, parts = split_name(name)
        folder = folder_of(importer)
        if level:
            address = relative_to(folder, name)
            if address in self._known:
                return address
            return self._moved(parts, importer)
        if not parts or parts[0] in DISTRIBUTIONS:
            return None
        is_standard = parts[0] in sys.stdlib_module_names
        # The file's own folder comes first, then those that the program may be run from.
        for depth in [len(folder)] if is_standard else range(len(folder), -1, -1):
            address = folder[:depth] + parts
            if address not in self._known or self.files.get(address) == importer:
                continue
            if address in self.files or not (is_standard or _is_installed(parts[0])):
                return address
        return None if is_library(name) else self._moved(parts, importer, absolute=True)

    def _moved(self, parts: Address, importer: str, *, absolute: bool = False) -> Address | None:
        """Files are handed in without their folders, or reached by a change to sys.path."""
        alike = self._by_name.get(parts[-1], []) if parts else []
        alike = [address for address in alike if self.files.get(address) != importer]
        if not alike or (absolute and _is_installed(parts[0])):
            return None
        return next((address for address in alike if address[-len(parts) :] == parts), alike[0])

    def find_lost_package(self, name: str, member: str, importer: str) -> Address | None:
        """For `from package import module`, where the module is here and its package is not."""
        if is_library(name) or not (module := self.find(f"{name}.{member}", importer)):
            return None
        return module[:-1]


def _is_installed(name: str) -> bool:
    spec = PathFinder.find_spec(name)
    return bool(spec and spec.origin)
