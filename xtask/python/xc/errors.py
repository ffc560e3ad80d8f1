"""Exceptions, as the runner reports them."""

from __future__ import annotations

import os
import sys
import traceback
from typing import Any

from pulp_dsp_test import Place

from .inputs import is_local


class Mistake(Exception):
    """Something that the user's code gave or left out, as opposed to something it raised."""

    def __init__(self, message: str, place: Place) -> None:
        super().__init__(message)
        self.place = place


class Overdue(BaseException):
    """Not an Exception, so that the user's handlers let it through."""


def place_of(function: Any, otherwise: str) -> Place:
    code = getattr(function, "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else (otherwise, 1)


def describe(error: BaseException, script: str) -> dict[str, Any]:
    """Blames the innermost line of the user's own."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_local(frame.filename)]
    place: Place = (frames[-1].filename, frames[-1].lineno or 1) if frames else (script, 1)
    message, hint = f"{type(error).__name__}: {error}", None
    if isinstance(error, Mistake):
        message, place = str(error), error.place
    elif isinstance(error, Overdue):
        message = str(error)
    elif isinstance(error, SyntaxError) and error.filename and is_local(error.filename):
        message, place = f"{type(error).__name__}: {error.msg}", (error.filename, error.lineno or 1)
    elif isinstance(error, ModuleNotFoundError) and error.name:
        package = {"pywt": "PyWavelets"}.get(error.name, error.name.split(".")[0])
        hint = f"if it is a package, run: {sys.executable} -m pip install {package}"
    elif getattr(sys.modules.get("numpy"), "__version__", "1").startswith("2") and isinstance(
        error, (OverflowError, AttributeError)
    ):
        hint = "this is numpy 2, and code written for numpy 1 can fail so; `init --install-tools` makes a fit venv"
    return {"error": {"message": message[:2000], "file": os.path.abspath(place[0]), "line": place[1], "hint": hint}}
