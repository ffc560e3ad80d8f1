"""Python values on their way to and from the runner."""

from __future__ import annotations

import functools
import inspect
import math
import pickle
from collections.abc import Callable
from typing import Any

from pulp_dsp_test import DTYPES, Place

from .errors import Mistake, place_of

# numpy has no such type. Its values are the `float32` whose lower 16 bits are 0.
_BRAIN_FLOAT = "__bf16"

_SPELLINGS = {
    "env": "e env environ environment",
    "version": "v ver version",
    "device": "d dev device t tar target",
    "var_types": "var vars var_type var_types",
    "use_l1": "l1 use_l1",
    "arg_name": "a arg name arg_name",
    "argument": "a arg argument",
}


@functools.cache
def _wishes(function: Callable[..., Any], offered: tuple[str, ...]) -> dict[str, str]:
    meanings = {spelling: key for key in offered for spelling in _SPELLINGS[key].split()}
    wishes = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if name in meanings:
            wishes[name] = meanings[name]
        elif parameter.default is parameter.empty and parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            message = f"no value is known for the parameter `{name}`; it may be one of: {', '.join(meanings)}"
            raise Mistake(message, place_of(function, ""))
    return wishes


def evaluate(value: Any, offers: dict[str, Any]) -> Any:
    """Calls a function with those of `offers` that its parameters name."""
    if not callable(value):
        return value
    return value(**{name: offers[key] for name, key in _wishes(value, tuple(offers)).items()})


def plain(value: Any) -> Any:
    """A sweep's value as a case id can spell it."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, (int, str)) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return getattr(value, "__name__", None) or str(value)


def pack_env(env: dict[str, Any]) -> dict[str, Any]:
    """What JSON would change travels pickled. What cannot be pickled is left out."""
    packed: dict[str, Any] = {}
    for name, value in env.items():
        if value is None or type(value) in (int, str, bool) or (type(value) is float and math.isfinite(value)):
            packed[name] = value
        else:
            try:
                packed[name] = {"$pickle": pickle.dumps(value).hex()}
            except (pickle.PicklingError, AttributeError, TypeError):
                continue
    return packed


def unpack_env(packed: dict[str, Any]) -> dict[str, Any]:
    def unpack(value: Any) -> Any:
        is_pickled = isinstance(value, dict) and "$pickle" in value
        return pickle.loads(bytes.fromhex(value["$pickle"])) if is_pickled else value

    return {name: unpack(value) for name, value in packed.items()}


def to_bytes(values: Any, ctype: str, length: int, what: str, place: Place) -> bytes:
    """Converts as C does: towards zero, then modulo the type's range."""
    import numpy

    array, dtype = numpy.ravel(values), numpy.dtype("<" + DTYPES[ctype])
    is_huge = array.dtype.kind == "O" and all(isinstance(item, (int, float, numpy.number)) for item in array)
    if array.dtype.kind not in "biuf" and not is_huge:
        raise Mistake(f"{what} is {'None' if values is None else f'of type {array.dtype}'}, not real numbers", place)
    if array.size != length:
        raise Mistake(f"{what} has {array.size} elements, and {length} are needed", place)
    if dtype.kind != "f" and array.dtype.kind in "fO":
        if not numpy.isfinite(array.astype(float)).all():
            raise Mistake(f"{what} holds a NaN or an infinity, which {ctype} cannot", place)
        array = numpy.array([int(item) % (1 << 64) for item in array.tolist()], dtype=numpy.uint64)
    if ctype == _BRAIN_FLOAT:
        return _to_brain_floats(array.astype(float))
    return bytes(array.astype(dtype).tobytes())


def from_bytes(data: bytes, ctype: str) -> Any:
    """The array that the bytes of some C values hold."""
    import numpy

    if ctype == _BRAIN_FLOAT:
        return (numpy.frombuffer(data, "<u2").astype("<u4") << 16).view("<f4")
    return numpy.frombuffer(data, "<" + DTYPES[ctype])


def _to_brain_floats(values: Any) -> bytes:
    """Rounds each double once, with ties to even. A detour through `float32` would round twice."""
    import numpy

    precision, least_exponent = 8, -133
    with numpy.errstate(all="ignore"):
        step = numpy.ldexp(1.0, numpy.maximum(numpy.frexp(values)[1] - precision, least_exponent))
        rounded = numpy.where(numpy.isnan(values), numpy.nan, numpy.rint(values / step) * step).astype("<f4")
    return bytes((rounded.view("<u4") >> 16).astype("<u2").tobytes())
