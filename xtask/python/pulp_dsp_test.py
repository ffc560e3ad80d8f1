"""The names that a testset.cfg imports. They only record what it says; the package `xc` gives that meaning."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

GENERATE_STIMULI = "gen_stimuli"

#: Each C type's numpy code, such as "i2". The runner fills this in.
DTYPES: dict[str, str] = {}

#: A constant, or a function that takes its arguments by name.
Dynamic = Any

#: A file and a line.
Place = tuple[str, int]


def _caller() -> Place:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename in (__file__, "<string>"):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno


class SweepVariable:
    def __init__(
        self, name: str, values: Iterable[Any], visible: bool = True, active: Callable[[str], bool] | None = None
    ) -> None:
        self.name, self.visible, self.active, self.place = name, visible, active, _caller()
        self.values = values if isinstance(values, range) else list(values)


class DynamicVariable:
    def __init__(self, name: str, fun: Callable[[dict[str, Any]], Any], visible: bool = True) -> None:
        self.name, self.fun, self.visible, self.place = name, fun, visible, _caller()


class Argument:
    """A scalar."""

    kind = "scalar"
    length: Dynamic = None
    tolerance: Dynamic = 0
    skip_check = False

    def __init__(
        self, name: str, ctype: Dynamic, value: Dynamic = None, use_l1: bool | None = None, in_function: bool = True
    ) -> None:
        self.name, self.ctype, self.value, self.use_l1, self.in_function = name, ctype, value, use_l1, in_function
        self.place = _caller()

    def get_dtype(self) -> Any:
        import numpy

        return numpy.dtype(DTYPES[self.ctype]).type


class ArrayArgument(Argument):
    kind = "input"

    def __init__(
        self,
        name: str,
        ctype: Dynamic,
        length: Dynamic,
        value: Dynamic = None,
        use_l1: bool | None = None,
        in_function: bool = True,
    ) -> None:
        super().__init__(name, ctype, value, use_l1, in_function)
        self.length = length


class OutputArgument(ArrayArgument):
    kind = "output"

    def __init__(
        self,
        name: str,
        ctype: Dynamic,
        length: Dynamic,
        use_l1: bool | None = None,
        tolerance: Dynamic = 0,
        in_function: bool = True,
        skip_check: bool = False,
    ) -> None:
        super().__init__(name, ctype, length, 0, use_l1, in_function)
        self.tolerance, self.skip_check = tolerance, skip_check


class InplaceArgument(OutputArgument):
    kind = "inplace"

    def __init__(
        self,
        name: str,
        ctype: Dynamic,
        length: Dynamic,
        value: Dynamic = None,
        use_l1: bool | None = None,
        tolerance: Dynamic = 0,
        in_function: bool = True,
        skip_check: bool = False,
    ) -> None:
        super().__init__(name, ctype, length, use_l1, tolerance, in_function, skip_check)
        self.value = value


class ReturnValue(Argument):
    kind = "return"

    def __init__(self, ctype: Dynamic, use_l1: bool | None = None, tolerance: Dynamic = 0) -> None:
        super().__init__("return_value", ctype, 0, use_l1, in_function=False)
        self.tolerance = tolerance


class FixPointArgument(Argument):
    """Passed to `q` versions only."""

    kind = "fix_point"

    def __init__(self, name: str, value: Dynamic, use_l1: bool | None = None, in_function: bool = True) -> None:
        super().__init__(name, "uint32_t", value, use_l1, in_function)


class ParallelArgument(Argument):
    """Passed to `_parallel` versions only."""

    kind = "parallel"

    def __init__(self, name: str, value: Dynamic, use_l1: bool | None = None, in_function: bool = True) -> None:
        super().__init__(name, "uint32_t", value, use_l1, in_function)


class CustomArgument(Argument):
    """`value` gives C that declares a variable of this name."""

    kind = "custom"

    def __init__(
        self, name: str, value: Dynamic, as_ptr: bool = False, deref: bool = False, in_function: bool = True
    ) -> None:
        if as_ptr and deref:
            raise ValueError("as_ptr and deref exclude each other")
        super().__init__(name, None, value, None, in_function)
        self.as_ptr, self.deref = as_ptr, deref


@dataclass
class Description:
    function_name: str
    arguments: list[Argument]
    variables: list[SweepVariable | DynamicVariable]
    implemented: Mapping[str, Mapping[str, bool]]
    use_l1: bool = False
    extended_output: bool = True
    n_ops: Dynamic = None
    arg_ret_type: Mapping[str, tuple[str, str]] | None = None
    place: Place = field(default_factory=_caller, init=False)


def generate_test(*args: Any, **options: Any) -> dict[str, Any]:
    """Takes the fields of `Description`. The testset assigns the result to `TestConfig`."""
    return {"testsets": [Description(*args, **options)]}
