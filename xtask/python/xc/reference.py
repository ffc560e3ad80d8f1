"""Calls compute_result for each checked result of a case."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy

import pulp_dsp_test as dsl

from .errors import Mistake, place_of
from .scripts import Script, seed
from .values import from_bytes, to_bytes, unpack_env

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


class _Inputs(dict[Any, dsl.Argument]):
    """The arguments by name, and also by position."""

    def __missing__(self, key: Any) -> Any:
        if isinstance(key, int):
            return list(self.values())[key]
        raise KeyError(key)


@functools.cache
def _parameters(function: Callable[..., Any]) -> tuple[list[str], list[str]]:
    """What `function` takes by position, and what by keyword.

    A parameter with one of the usual names gets that value. The others get the remaining values in their order.
    """
    usual = ["result_parameter", "inputs", "env", "fix_point"]
    parameters = list(inspect.signature(function).parameters.values())
    unclaimed = [name for name in usual if all(parameter.name != name for parameter in parameters)]
    by_position: list[str] = []
    by_keyword: list[str] = []
    for parameter in parameters:
        if parameter.kind is parameter.VAR_KEYWORD:
            by_keyword += unclaimed
        elif parameter.kind is parameter.KEYWORD_ONLY:
            by_keyword += [parameter.name] if parameter.name in usual else []
        elif parameter.kind is parameter.VAR_POSITIONAL:
            takes_keywords = parameters[-1].kind is parameter.VAR_KEYWORD
            taken = [name for name in unclaimed if name == usual[0] or not takes_keywords]
            by_position += taken
            unclaimed = unclaimed[len(taken) :]
        elif parameter.name in usual:
            (by_position if len(by_position) == parameters.index(parameter) else by_keyword).append(parameter.name)
        elif unclaimed:
            by_position.append(unclaimed.pop(0))
    return by_position, by_keyword


def _arguments(described: list[dict[str, Any]], data: bytes) -> list[dsl.Argument]:
    """Fresh objects each time, since a reference may change its inputs."""
    arguments, at = [], 0
    for one in described:
        argument = object.__new__(_CLASSES[one["kind"]])
        argument.name, argument.ctype, argument.length = one["name"], one["ctype"], one["length"]
        argument.in_function, argument.use_l1, argument.value = one["passed"], None, one["code"]
        if one["bytes"] is not None:
            values = from_bytes(data[at : at + one["bytes"]], one["ctype"])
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
        inputs = _Inputs({one.name: one for one in arguments if one.kind not in ("output", "return")})
        fix_point = next((one.value for one in arguments if one.kind == "fix_point"), None)
        wanted = arguments[index]
        given = {"result_parameter": wanted, "inputs": inputs, "env": unpack_env(case["env"]), "fix_point": fix_point}
        by_position, by_keyword = _parameters(function)
        result = function(*(given[name] for name in by_position), **{name: given[name] for name in by_keyword})
        place = place_of(function, reference.path)
        if case["args"][index]["may_be_short"] and result is not None and numpy.size(result) < length:
            result = numpy.pad(numpy.ravel(result), (0, length - numpy.size(result)))
        results.append(to_bytes(result, wanted.ctype, length, f"the result for `{wanted.name}`", place))
    return b"".join(results)
