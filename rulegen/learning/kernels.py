"""The decorators of the learner's inner loops.

Kernels hold only loops and allocate nothing: that keeps the first compilation short, and lets them run
without reference counting. They release the GIL, so plain threads use every core.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, is_jitted
from numpy.typing import NDArray

from rulegen.learning.compiler import Cache, compiled

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

MISSING = 0  # the bin of a missing value
BINS = 256  # of a categorical column, and of any column that the default learner sees
TINY = 1e-9  # differences below this are rounding


def kernel(function: Function) -> Function:
    """A compiled function that Python calls. It is cached on disk."""
    # numba names the cache's files after the function, and notices edits to the function's own file only.
    function.__qualname__ = f"{function.__name__}-{_digest(function)}"
    dispatcher = compiled(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache folder can be written
        dispatcher._cache = Cache(function)  # type: ignore[no-untyped-call]
    return cast(Function, dispatcher)


def step(function: Function) -> Function:
    """A compiled function that only kernels call."""
    return cast(Function, compiled(function, no_cpython_wrapper=True))


def inlined(function: Function) -> Function:
    """A step so small, and called so often, that passing its arrays would cost more than its work."""
    return cast(Function, compiled(function, no_cpython_wrapper=True, forceinline=True))


def whole(number: int) -> int:
    """A constant to pass to a step. Given a plain one, numba would compile the step again for that very value."""
    return cast(int, np.int64(number))


def _lowest_bit(_typing: Any, word: Any) -> Any:
    """The place of the lowest set bit of a word, or 64 if it has none, in one instruction."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return numba.int64(word), emit


def _count_bits(_typing: Any, word: Any) -> Any:
    """The number of set bits of a word, likewise."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(word), emit


def _add_pair(_typing: Any, pairs: Any, place: Any, first: Any, second: Any) -> Any:
    """Add two floats to one row of a contiguous array [place, 2], likewise."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pair = ir.VectorType(ir.DoubleType(), 2)
        start = builder.bitcast(context.make_array(pairs)(context, builder, arguments[0]).data, pair.as_pointer())
        address = builder.gep(start, [arguments[1]])
        added = pair(None)
        for lane in 0, 1:
            added = builder.insert_element(added, arguments[2 + lane], ir.IntType(32)(lane))
        builder.store(builder.fadd(builder.load(address, align=8), added), address, align=8)

    return (numba.void(pairs, numba.int64, first, second), emit) if pairs.layout == "C" else None


add_pair = cast(Callable[[Array, int, float, float], None], intrinsic(_add_pair))
lowest_bit = cast(Callable[[int], int], intrinsic(_lowest_bit))
count_bits = cast(Callable[[int], int], intrinsic(_count_bits))
unsigned = cast(Callable[[float], int], np.uint32)  # an index that numba need not check for being negative


def _digest(function: Callable[..., Any]) -> str:
    sources = [_source(__file__), _source(inspect.getfile(compiled)), *_ingredients(function)]
    return sha256("\n".join(sources).encode()).hexdigest()[:12]


def _ingredients(function: Callable[..., Any]) -> Iterator[str]:
    """What may be compiled into a function from other files: constants, and the source of steps."""
    names = function.__globals__
    yield from (f"{name}={value!r}" for name, value in names.items() if name.isupper() and np.isscalar(value))
    steps = (value.py_func for value in names.values() if is_jitted(value))
    for path, imported in {inspect.getfile(each): each for each in steps if each.__globals__ is not names}.items():
        yield _source(path)
        yield from _ingredients(imported)


@cache
def _source(path: str) -> str:
    return Path(path).read_text(encoding="utf-8")
