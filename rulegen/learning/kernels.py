"""How the learner's inner loops are compiled.

Kernels hold only loops and allocate nothing: that keeps the first compilation short, and lets them run
without reference counting. They release the GIL, so plain threads use every core.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.extending import intrinsic
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

MISSING = 0  # the bin of a missing value
BINS = 256  # of a categorical column, and of any column that the tuned learner sees
TINY = 1e-9  # differences below this are rounding


def whole(number: int) -> int:
    """A constant to pass to a step. Given a plain one, numba would compile the step again for that very value."""
    return cast(int, np.int64(number))


@cache
def _say_why_waiting() -> None:
    logging.getLogger("rulegen").warning("Compiling the learner for this machine: some seconds, once only.")


class _KernelCache(FunctionCache):
    """numba's own cache sets up its whole compiler before it loads anything, which takes longer than most fits."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            if (compiled := self._load_overload(sig, target_context)) is not None:  # type: ignore[no-untyped-call]
                return compiled
        _say_why_waiting()
        return None


def _compiled(function: Function, **options: Any) -> Any:
    options |= {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(**options)(function)


def kernel(function: Function) -> Function:
    """A compiled function that Python calls. Its cache notices edits to its own file, but not to steps elsewhere."""
    compiled = _compiled(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache folder can be written
        compiled._cache = _KernelCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """A compiled function that only kernels call."""
    return cast(Function, _compiled(function, no_cpython_wrapper=True))


def inlined(function: Function) -> Function:
    """A step so small, and called so often, that passing its arrays would cost more than its work."""
    return cast(Function, _compiled(function, no_cpython_wrapper=True, forceinline=True))


def _lowest_bit(_typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, True))

    return numba.int64(word), emit


lowest_bit = cast(Callable[[int], int], intrinsic(_lowest_bit))
