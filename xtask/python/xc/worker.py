"""Answers the runner's requests. The other side is xtask/src/python/worker.rs.

A message is two little-endian lengths, JSON and raw bytes. They travel on the socket that the process is given as its
standard input, so nothing that a script prints or reads can disturb them.
"""

from __future__ import annotations

import importlib.util
import json
import os
import signal
import socket
import struct
import sys
import warnings
from typing import Any

import pulp_dsp_test

from . import errors, inputs, scripts, testset

Reply = tuple[Any, bytes]


class Worker:
    def __init__(self) -> None:
        self.tests: dict[tuple[str, str, str], testset.Test] = {}

    def greet(self, request: dict[str, Any], _data: bytes) -> Reply:
        pulp_dsp_test.DTYPES.update(request["dtypes"])
        has_numpy = importlib.util.find_spec("numpy") is not None
        return {"has_numpy": has_numpy, "installation": [sys.version, *sys.path]}, b""

    def describe(self, request: dict[str, Any], _data: bytes) -> Reply:
        script = scripts.script(request["path"])
        with script.entered():
            return testset.describe(script), b""

    def resolve(self, request: dict[str, Any], _data: bytes) -> Reply:
        script, key = scripts.script(request["path"]), (request["path"], request["device"], request["version"])
        cases = []
        with script.entered():
            if key not in self.tests:
                self.tests[key] = testset.Test(script, *key[1:])
            for point, seed in request["points"]:
                signal.setitimer(signal.ITIMER_REAL, request["seconds"])
                try:
                    cases.append({"ok": self.tests[key].resolve(point, seed)})
                except Exception as error:
                    cases.append(errors.describe(error, script.path))
        return cases, b""

    def compute(self, request: dict[str, Any], data: bytes) -> Reply:
        """Gives the results, and what they depend on."""
        from . import reference

        script = scripts.script(request["path"])
        with script.entered():
            script.names()
            signal.setitimer(signal.ITIMER_REAL, request["case_seconds"])
            results = reference.compute(script, request["case"], data)
        return script.inputs.describe(), results

    def answer(self, request: dict[str, Any], data: bytes) -> Reply:
        def give_up(*_: object) -> None:
            raise errors.Overdue("no result within the time limit; it was here")

        signal.signal(signal.SIGALRM, give_up)
        try:
            try:
                signal.setitimer(signal.ITIMER_REAL, request["seconds"])
                reply, data = getattr(self, request["call"])(request, data)
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
            return {"ok": reply}, data
        except BaseException as error:
            return errors.describe(error, request.get("path", "")), b""


def main() -> None:
    channel = socket.socket(fileno=os.dup(0)).makefile("rwb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    inputs.watch()
    # Models of wrapping arithmetic overflow on purpose, and formatting each warning is slow.
    warnings.simplefilter("ignore")
    worker = Worker()
    while header := channel.read(8):
        text, data = (channel.read(length) for length in struct.unpack("<II", header))
        reply, data = worker.answer(json.loads(text), data)
        text = json.dumps(reply).encode()
        channel.write(struct.pack("<II", len(text), len(data)) + text + data)
        channel.flush()
