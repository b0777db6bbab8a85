"""Keeps released modules and names importable after they move. `names.toml` is the table of them.

An old name gives the very same object as its new one, so `isinstance` and `mock.patch` work across the two.
"""

import sys
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

MOVED: dict[str, str] = tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))
_MODULES = {old: new for old, new in MOVED.items() if ":" not in old}
_OLD_PACKAGES = {old.rpartition(".")[0] for old in _MODULES} - {"annotator", "mlbackend"}

# For each of today's modules, the old names that it must answer to, and where each leads.
_OLD_NAMES: dict[str, dict[str, str]] = defaultdict(dict)
for _old, _new in MOVED.items():
    _module, _, _name = _old.partition(":")
    if _name:
        _OLD_NAMES[_MODULES.get(_module, _module)][_name] = _new


class _Forward:
    """An attribute that reads and writes `name` on `owner`, a dotted path, or else on the object that was asked."""

    def __init__(self, owner: str, name: str) -> None:
        self.owner, self.name = owner, name

    def __get__(self, instance: Any, cls: type) -> Any:
        return getattr(self._target(cls if instance is None else instance), self.name)

    def __set__(self, instance: Any, value: Any) -> None:
        setattr(self._target(instance), self.name, value)

    def _target(self, asked: Any) -> Any:
        return resolve_name(self.owner) if self.owner else asked


class _AliasLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(_MODULES[module.__name__])


class _LoaderWithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        names = _OLD_NAMES[module.__name__]
        forwards = {old: _Forward(*new.split(":")) for old, new in names.items() if "." not in old}
        # Descriptors work only on a class, so the module gets one of its own.
        module.__class__ = type("module", (ModuleType,), forwards)
        for old in names.keys() - forwards.keys():
            cls, attribute = old.split(".")
            setattr(getattr(module, cls), attribute, _Forward("", names[old].rpartition(".")[2]))


class _Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in _MODULES:
            return ModuleSpec(name, _AliasLoader())
        if name not in _OLD_NAMES and name not in _OLD_PACKAGES:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and name in _OLD_NAMES:
            spec.loader = _LoaderWithOldNames(name, spec.origin)
        return spec or ModuleSpec(name, None, is_package=True)


def install() -> None:
    sys.meta_path.insert(0, _Finder())
