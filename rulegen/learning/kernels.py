"""How the learner's inner loops are compiled.

Kernels hold only loops and allocate nothing: that keeps the first compilation short, and lets them run
without reference counting. They release the GIL, so plain threads use every core.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import intrinsic
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

MISSING = 0  # the bin of a missing value
BINS = 256  # of a categorical column, and of any column that the tuned learner sees
TINY = 1e-9  # differences below this are rounding

_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """A compiled function that Python calls. Its cache notices edits to its own file, but not to steps elsewhere."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache folder can be written
        return cast(Function, numba.njit(**_OPTIONS)(function))


def step(function: Function) -> Function:
    """A compiled function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A step so small, and called so often, that passing its arrays would cost more than its work."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


class _SayWhyWaiting(event.Listener):
    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.said = True
            logging.getLogger("rulegen").warning("Compiling the learner for this machine: some seconds, once only.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _SayWhyWaiting())  # type: ignore[no-untyped-call]


def _lowest_bit(_typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, True))

    return numba.int64(word), emit


lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)
