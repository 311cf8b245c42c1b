"""The `import` statement, for code whose own modules are kept apart from this process's."""

import builtins
from collections.abc import Sequence
from types import ModuleType
from typing import Any

Address = tuple[str, ...]
"""A module's packages and its name, from the top of its folder."""


def address_of(file: str) -> Address:
    """`("lib", "maths")` for `lib/maths.py`, and `("lib",)` for `lib/__init__.py`."""
    return tuple(file.removesuffix(".py").removesuffix("/__init__").split("/"))


def split_name(name: str) -> tuple[int, Address]:
    """How many dots a module's name begins with, and its parts: `(2, ("a", "b"))` for `..a.b`."""
    level = len(name) - len(name.lstrip("."))
    return level, tuple(part for part in name.split(".") if part)


def relative_to(package: Address, name: str) -> Address:
    """What a name like `..maths` means inside a package. It cannot lead above the top folder."""
    level, parts = split_name(name)
    depth = max(len(package) - level + 1, 0)
    return package[:depth] + parts


class Importer:
    """Stands in for `__import__`. The folder's own modules come before the libraries.

    This class has Python's rules for what an import gives. A subclass finds and makes the modules.
    """

    def find(self, name: str, members: Sequence[str], importer: dict[str, Any]) -> Address | None:
        """The folder's module that a name means, which may begin with dots. None is a library.

        `members` are what is taken from the module, and `importer` the globals of the asking code.
        """
        raise NotImplementedError

    def load(self, address: Address) -> ModuleType:
        """The module, which is the same object each time."""
        raise NotImplementedError

    def load_members(self, address: Address, members: Sequence[str]) -> None:
        """Load those of a package's members that are modules, if it does not do so itself."""

    def load_library(self, name: str, members: Sequence[str]) -> ModuleType:
        return builtins.__import__(name, fromlist=members)

    def package_of(self, address: Address, depth: int) -> ModuleType:
        """The package that is so many steps above a module."""
        return self.load(address[: len(address) - depth])

    def __call__(
        self,
        name: str,
        globals: dict[str, Any] | None = None,
        locals: dict[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        path, members = "." * level + name, fromlist or ()
        address = self.find(path, members, globals or {})
        if address is None and level:
            raise ModuleNotFoundError(f"No module named {path!r}", name=name or None)
        if address is None:
            return self.load_library(name, members)
        module = self.load(address)
        if members:
            self.load_members(address, members)
            return module
        return self._top_package(module, address, tuple(name.split(".")))

    def _top_package(self, module: ModuleType, address: Address, parts: Address) -> ModuleType:
        """`import a.b` binds `a`."""
        if address[-len(parts) :] == parts:
            return self.package_of(address, len(parts) - 1)
        # The module was found outside the packages that its name has, so it is put into them.
        for depth in range(len(parts) - 1, 0, -1):
            package = self.package_of(parts, len(parts) - depth)
            setattr(package, parts[depth], module)
            module = package
        return module
