"""Calls compute_result for each checked result of a case."""

from __future__ import annotations

from typing import Any

import numpy

import pulp_dsp_test as dsl

from .errors import Mistake, place_of
from .scripts import Script, seed
from .values import to_bytes, unpack_env

_CLASSES: dict[str, type[dsl.Argument]] = {
    "scalar": dsl.Argument,
    "fix_point": dsl.FixPointArgument,
    "parallel": dsl.ParallelArgument,
    "input": dsl.ArrayArgument,
    "output": dsl.OutputArgument,
    "inplace": dsl.InplaceArgument,
    "return": dsl.ReturnValue,
    "custom": dsl.CustomArgument,
}


def _arguments(described: list[dict[str, Any]], data: bytes) -> list[dsl.Argument]:
    """Fresh objects each time, since a reference may change its inputs."""
    arguments, at = [], 0
    for one in described:
        argument = object.__new__(_CLASSES[one["kind"]])
        argument.name, argument.ctype, argument.length = one["name"], one["ctype"], one["length"]
        argument.in_function, argument.use_l1, argument.value = one["passed"], None, one["code"]
        if one["bytes"] is not None:
            values = numpy.frombuffer(data[at : at + one["bytes"]], "<" + dsl.DTYPES[one["ctype"]])
            argument.value = values.item() if one["length"] is None else values.copy()
            at += one["bytes"]
        arguments.append(argument)
    return arguments


def compute(reference: Script, case: dict[str, Any], data: bytes) -> bytes:
    function = reference.names().get("compute_result")
    if not callable(function):
        raise Mistake("this file has no function `compute_result`", (reference.path, 1))
    seed(case["seed"])
    results = []
    for index, length in case["results"]:
        arguments = _arguments(case["args"], data)
        inputs = {one.name: one for one in arguments if one.kind not in ("output", "return")}
        fix_point = next((one.value for one in arguments if one.kind == "fix_point"), None)
        wanted = arguments[index]
        result = function(wanted, inputs=inputs, env=unpack_env(case["env"]), fix_point=fix_point)
        place = place_of(function, reference.path)
        results.append(to_bytes(result, wanted.ctype, length, f"the result for `{wanted.name}`", place))
    return b"".join(results)
