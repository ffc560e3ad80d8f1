"""Loads users' files so that each has its own folder, import path and local modules, and notes what each reads."""

from __future__ import annotations

import importlib.util
import os
import random
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

_OURS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_INSTALLED = [sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"), site.getusersitepackages()]
_FOREIGN = tuple(folder + os.sep for folder in [*_INSTALLED, *site.getsitepackages(), _OURS, "/dev", "/proc", "/sys"])


def is_local(path: str) -> bool:
    return not path.startswith(("<", *_FOREIGN))


def seed(value: int) -> None:
    random.seed(value)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(value)


class Script:
    running: Script | None = None

    def __init__(self, path: str) -> None:
        self.path = path
        #: The files whose contents its results may depend on.
        self.files = {path}
        self._search_path = [os.path.dirname(path), *sys.path]
        self._modules: dict[str, ModuleType] = {}
        self._names: dict[str, Any] | None = None

    @contextmanager
    def entered(self) -> Iterator[None]:
        outer, outer_path, known = Script.running, sys.path, set(sys.modules)
        hidden = {name: sys.modules.pop(name) for name in (outer._modules if outer else ()) if name in sys.modules}
        sys.modules.update(self._modules)
        sys.path, Script.running = self._search_path, self
        os.chdir(os.path.dirname(self.path))
        try:
            yield
        finally:
            self._keep_local(sys.modules.keys() - (known - hidden.keys()))
            sys.modules.update(hidden)
            sys.path, Script.running = outer_path, outer

    def _keep_local(self, names: set[str]) -> None:
        """Another folder may have a module of the same name."""
        for name in names:
            own = vars(sys.modules[name]) if isinstance(sys.modules[name], ModuleType) else {}
            file = own.get("__file__") or ""
            if any(is_local(place) for place in ([file] if file else own.get("__path__") or [])):
                self._modules[name] = sys.modules.pop(name)
                self.files.update([os.path.abspath(file)] if file else [])

    def names(self) -> dict[str, Any]:
        """Runs the file once. Its random numbers are the same in every worker, and leave the case's alone."""
        if self._names is None:
            with open(self.path, "rb") as file:
                source = file.read()
            code = compile(source, self.path, "exec", dont_inherit=True)
            # Importing numpy takes a tenth of a second, and most testset.cfg files do without.
            generators: list[Any] = [random]
            if b"numpy" in source and importlib.util.find_spec("numpy"):
                generators.append(importlib.import_module("numpy.random"))
            states = [one.getstate() if one is random else one.get_state() for one in generators]
            names = {"__name__": "testset", "__file__": self.path}
            seed(0)
            exec(code, names)
            for one, state in zip(generators, states):
                (one.setstate if one is random else one.set_state)(state)
            self._names = names
        return self._names

    def dependencies(self) -> list[str]:
        """An installed package counts by the files in which it keeps its version."""
        packages = [vars(module).get("__file__") for name, module in list(sys.modules.items()) if "." not in name]
        folders = [os.path.dirname(file) for file in packages if file and "-packages" in file and "__init__" in file]
        stamps = [os.path.join(folder, name) for folder in folders for name in ("version.py", "_version.py")]
        local = [vars(module).get("__file__") for module in self._modules.values()]
        return sorted({*self.files, *filter(os.path.exists, stamps), *filter(None, local)})


_SCRIPTS: dict[str, Script] = {}


def script(path: str) -> Script:
    if path not in _SCRIPTS:
        _SCRIPTS[path] = Script(path)
    return _SCRIPTS[path]


def note_reads(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook: a table that a reference reads from a file is part of it."""
    if event == "open" and Script.running and isinstance(arguments[0], (str, os.PathLike)):
        path, is_read = os.path.abspath(arguments[0]), arguments[2] & os.O_ACCMODE == os.O_RDONLY
        if is_read and is_local(path) and "__pycache__" not in path:
            Script.running.files.add(path)
