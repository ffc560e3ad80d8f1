"""Lists a testset.cfg's tests, and resolves their points into concrete arguments."""

from __future__ import annotations

import copy
import inspect
import os
import random
import re
import sys
from typing import Any

from plptest import Testset
from pulp_dsp_test import DTYPES, GENERATE_STIMULI, Argument, CustomArgument, Description, SweepVariable

from . import custom_code
from .errors import Mistake, place_of
from .scripts import Script, script, seed
from .values import evaluate, pack_env, plain, to_bytes

_TYPES = {f"{kind}{bits}": (f"int{bits}_t", "int32_t") for kind in "iq" for bits in (8, 16, 32)}


def _types(description: Description, version: str) -> tuple[str, ...]:
    """`var_type` and `ret_type`. A version's first word or its first letters decide, and the default is float."""
    own = description.arg_ret_type or {}
    for key in (version.removesuffix("_parallel"), version.split("_")[0]):
        if key in own:
            return tuple(own[key])
    return next((types for start, types in _TYPES.items() if version.startswith(start)), ("float", "float"))


def _entries(testset: Script) -> list[Any]:
    config = testset.names().get("TestConfig")
    if not isinstance(config, dict):
        raise Mistake("this file does not set `TestConfig = generate_test(…)`", (testset.path, 1))
    return list(config.get("testsets", []))


def _is_active(variable: Any, version: str) -> bool:
    return getattr(variable, "active", None) is None or bool(variable.active(version))


def _axes(description: Description, version: str) -> list[dict[str, Any]]:
    axes: list[dict[str, Any]] = []
    for sweep in description.variables:
        if not isinstance(sweep, SweepVariable):
            continue
        if not sweep.values:
            raise Mistake(f"the sweep `{sweep.name}` has no values", sweep.place)
        if not _is_active(sweep, version):
            continue
        if isinstance(sweep.values, range):
            axes.append({"name": sweep.name, "range": [sweep.values[0], sweep.values[-1], sweep.values.step]})
        else:
            axes.append({"name": sweep.name, "values": [plain(value) for value in sweep.values]})
    return axes


def describe(testset: Script) -> dict[str, Any]:
    entries = _entries(testset)
    files = [file for entry in entries if isinstance(entry, Testset) for file in entry.files]
    descriptions = [entry for entry in entries if isinstance(entry, Description)]
    if len(descriptions) > 1:
        raise Mistake("a file holds one generate_test; put this one in a file of its own", descriptions[1].place)
    tests = [
        {"device": device, "version": version, "axes": _axes(description, version)}
        for description in descriptions
        for device, versions in description.implemented.items()
        for version, is_implemented in versions.items()
        if is_implemented
    ]
    fuzz = testset.names().get("fuzz")
    own = [
        {
            "function": one.function_name,
            "place": one.place,
            "brief": not one.extended_output,
            "tests": tests,
            "sweeps": [sweep.name for sweep in one.variables if isinstance(sweep, SweepVariable)],
            "fuzz": fuzz if isinstance(fuzz, dict) else None,
        }
        for one in descriptions
    ]
    return {"files": files, "own": own[0] if own else None}


class Test:
    """One version on one device."""

    def __init__(self, testset: Script, device: str, version: str) -> None:
        self.description = next(entry for entry in _entries(testset) if isinstance(entry, Description))
        self.stimuli = os.path.join(os.path.dirname(testset.path), "gen_stimuli.py")
        self.version = version
        self.offers = {"env": {}, "version": version, "device": device, "var_types": _types(self.description, version)}
        lacking = {"fix_point": not version.startswith("q"), "parallel": not version.endswith("parallel")}
        self.arguments = [argument for argument in self.description.arguments if not lacking.get(argument.kind)]
        variables = self.description.variables
        self.shown = [one.name for one in variables if one.visible and _is_active(one, version)]
        self.by_spelling = {
            one.name: {repr(plain(value)): value for value in one.values}
            for one in variables
            if isinstance(one, SweepVariable) and not isinstance(one.values, range)
        }

    def resolve(self, point: dict[str, Any], case_seed: int) -> dict[str, Any]:
        had_numpy = "numpy" in sys.modules
        seed(case_seed)
        env = self.offers["env"] = self._env(point)
        arguments = [self._argument(argument, env) for argument in self.arguments]
        n_ops = self._operations(env)
        if "numpy" in sys.modules and not had_numpy:
            return self.resolve(point, case_seed)
        return {
            "dimension": "; ".join(f"{name}={env[name]}" for name in self.shown),
            "ops": None if n_ops is None else max(0, round(n_ops)),
            "env": pack_env(env),
            "args": arguments,
            "file_scope": "\n".join(filter(None, (one.get("file_scope") for one in arguments))) or None,
        }

    def _operations(self, env: dict[str, Any]) -> Any:
        """A function of one parameter gets `env`, unless its name asks for another value and that works."""
        n_ops = self.description.n_ops
        try:
            return evaluate(n_ops, self.offers)
        except (Mistake, TypeError, AttributeError):
            if len(inspect.signature(n_ops).parameters) != 1:
                raise
        return n_ops(env)

    def _env(self, point: dict[str, Any]) -> dict[str, Any]:
        env: dict[str, Any] = {}
        for one in self.description.variables:
            if not isinstance(one, SweepVariable):
                env[one.name] = one.fun(env)
            elif one.name in point:
                env[one.name] = self.by_spelling.get(one.name, {}).get(repr(point[one.name]), point[one.name])
            else:
                env[one.name] = one.values[0]
        return env

    def _argument(self, argument: Argument, env: dict[str, Any]) -> dict[str, Any]:
        use_l1 = self.description.use_l1 if argument.use_l1 is None else argument.use_l1
        use_l1 = bool(use_l1) and self.offers["device"] != "ibex"
        common = {"name": argument.name, "kind": argument.kind, "passed": bool(argument.in_function)}
        if isinstance(argument, CustomArgument):
            prefix = "&" if argument.as_ptr else "*" if argument.deref else ""
            names = {other.name for other in self.arguments}
            file_scope, code = custom_code.divide(self._code(argument, use_l1), names)
            return {**common, "place": argument.place, "code": code, "file_scope": file_scope, "prefix": prefix}
        ctype = self._ctype(argument)
        length = None if argument.kind in ("scalar", "fix_point", "parallel", "return") else self._length(argument, env)
        resolved = {**common, "place": argument.place, "ctype": ctype, "length": length, "use_l1": use_l1}
        if argument.kind in ("output", "inplace", "return") and not argument.skip_check:
            resolved["tolerance"] = float(evaluate(argument.tolerance, self.offers))
        if ctype in DTYPES:
            resolved["data"] = self._data(argument, ctype, length, env)
        return resolved

    def _code(self, argument: CustomArgument, use_l1: bool) -> str:
        code = evaluate(argument.value, {**self.offers, "use_l1": use_l1, "arg_name": str})
        if not isinstance(code, str):
            raise Mistake(f"the value of `{argument.name}` must give C, as a string", argument.place)
        # Testsets write `x.f` for a float scalar and `x__int` for a float array's bits. Both are plain variables here.
        for other in self.arguments:
            if other.kind == "scalar" and ".f" in code:
                code = re.sub(rf"\b({re.escape(other.name)})\.f\b", r"\1", code)
            if other.kind in ("input", "output", "inplace") and "__int" in code:
                code = re.sub(rf"\b({re.escape(other.name)})__int\b", r"((uint32_t *)\1)", code)
        return code

    def _ctype(self, argument: Argument) -> str:
        ctype = evaluate(argument.ctype, self.offers)
        if ctype in ("var_type", "ret_type"):
            types: Any = self.offers["var_types"]
            ctype = types[ctype == "ret_type"]
        return str(ctype)

    @staticmethod
    def _looked_up(value: Any, argument: Argument, env: dict[str, Any]) -> Any:
        if isinstance(value, str) and value not in env:
            raise Mistake(f"there is no variable `{value}`; there are: {', '.join(env)}", argument.place)
        return env[value] if isinstance(value, str) else value

    def _length(self, argument: Argument, env: dict[str, Any]) -> int:
        length = self._looked_up(evaluate(argument.length, self.offers), argument, env)
        if isinstance(length, (tuple, list)) and len(length) == 2:
            length = random.randint(*length)
        length = plain(length)
        if not isinstance(length, (int, float)) or length != int(length) or not 0 <= length < 1 << 32:
            raise Mistake(f"{length!r} is not a length", argument.place)
        return int(length)

    def _data(self, argument: Argument, ctype: str, length: int | None, env: dict[str, Any]) -> Any:
        value = evaluate(argument.value, self.offers)
        if isinstance(value, str) and value == GENERATE_STIMULI:
            value = self._generated(argument, ctype, length)
        value = self._looked_up(value, argument, env)
        if value is None:
            return None
        if isinstance(value, tuple) and len(value) == 2:
            return {"range": [repr(plain(end)) for end in value]}
        if isinstance(value, (int, float)) or getattr(value, "ndim", None) == 0:
            return {"number": repr(value.item() if hasattr(value, "item") else value + 0)}
        count = 1 if length is None else length
        return {"hex": to_bytes(value, ctype, count, f"the value of `{argument.name}`", argument.place).hex()}

    def _generated(self, argument: Argument, ctype: str, length: int | None) -> Any:
        concrete = copy.copy(argument)
        concrete.ctype, concrete.length = ctype, length
        stimuli = script(self.stimuli)
        with stimuli.entered():
            generate = stimuli.names().get("generate_stimuli")
            if generate is None:
                raise Mistake("gen_stimuli.py has no function `generate_stimuli`", argument.place)
            value = evaluate(generate, {**self.offers, "argument": concrete})
            if value is None:
                raise Mistake("generate_stimuli gave None", place_of(generate, self.stimuli))
            return value
