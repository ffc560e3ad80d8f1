"""Loads users' files so that each has its own folder, import path and local modules."""

from __future__ import annotations

import importlib.util
import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from .inputs import Inputs, is_local


def seed(value: int) -> None:
    random.seed(value)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(value)


class Script:
    running: Script | None = None

    def __init__(self, path: str) -> None:
        self.path = path
        self.inputs = Inputs()
        self.inputs.files.add(path)
        self._search_path = [os.path.dirname(path), *sys.path]
        self._modules: dict[str, ModuleType] = {}
        self._names: dict[str, Any] | None = None

    @contextmanager
    def entered(self) -> Iterator[None]:
        outer, outer_path, known = Script.running, sys.path, set(sys.modules)
        hidden = {name: sys.modules.pop(name) for name in (outer._modules if outer else ()) if name in sys.modules}
        sys.modules.update(self._modules)
        sys.path, Script.running = self._search_path, self
        Inputs.current = self.inputs
        os.chdir(os.path.dirname(self.path))
        try:
            yield
        finally:
            self._keep_local(sys.modules.keys() - (known - hidden.keys()))
            sys.modules.update(hidden)
            sys.path, Script.running = outer_path, outer
            Inputs.current = outer.inputs if outer else None

    def _keep_local(self, names: set[str]) -> None:
        """Another folder may have a module of the same name."""
        for name in names:
            own = vars(sys.modules[name]) if isinstance(sys.modules[name], ModuleType) else {}
            file = own.get("__file__") or ""
            if any(is_local(place) for place in ([file] if file else own.get("__path__") or [])):
                self._modules[name] = sys.modules.pop(name)
                self.inputs.files.update([os.path.abspath(file)] if file else [])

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


_SCRIPTS: dict[str, Script] = {}


def script(path: str) -> Script:
    if path not in _SCRIPTS:
        _SCRIPTS[path] = Script(path)
    return _SCRIPTS[path]
