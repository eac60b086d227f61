"""How the learner's inner loops are compiled.

Kernels hold only loops and allocate nothing: that keeps the first compilation short, and lets them run
without reference counting. They release the GIL, so plain threads use every core.
"""

import inspect
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, is_jitted
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

MISSING = 0  # the bin of a missing value
BINS = 256  # of a categorical column, and of any column that the default learner sees
TINY = 1e-9  # differences below this are rounding

# These options are outside numba's manual, as is `_Cache`. They take seconds off the first compilation.
_LEAN: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}
_CALLED_BY_KERNELS_ONLY = {"no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """A compiled function that Python calls. It is cached on disk."""
    # numba names the cache's files after the function, and notices edits to the function's own file only.
    function.__qualname__ = f"{function.__name__}-{_digest(function)}"
    compiled = _compiled(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache folder can be written
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """A compiled function that only kernels call."""
    return cast(Function, _compiled(function, **_CALLED_BY_KERNELS_ONLY))


def inlined(function: Function) -> Function:
    """A step so small, and called so often, that passing its arrays would cost more than its work."""
    return cast(Function, _compiled(function, forceinline=True, **_CALLED_BY_KERNELS_ONLY))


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


lowest_bit = cast(Callable[[int], int], intrinsic(_lowest_bit))
count_bits = cast(Callable[[int], int], intrinsic(_count_bits))
unsigned = cast(Callable[[float], int], np.uint32)  # an index that numba need not check for being negative


def _compiled(function: Function, **options: Any) -> Any:
    return numba.njit(nogil=True, error_model="numpy", **_LEAN, **options)(function)


def _digest(function: Callable[..., Any]) -> str:
    return sha256("\n".join([_source(__file__), *_ingredients(function)]).encode()).hexdigest()[:12]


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


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Load machine code without setting up the compiler, which numba would spend a quarter of a second on."""
        try:
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except (EOFError, UnpicklingError):  # a file was cut short
            return self.flush()  # type: ignore[no-untyped-call]

    def save_overload(self, sig: Any, data: Any) -> None:
        """Also delete the kernel's files from other versions of the code."""
        function = self._py_func
        for file in Path(self.cache_path).glob(f"{Path(inspect.getfile(function)).stem}.{function.__name__}-*.nb[ic]"):
            if function.__qualname__ not in file.name:
                with suppress(OSError):  # another process may be doing the same
                    file.unlink()
        super().save_overload(sig, data)  # type: ignore[no-untyped-call]


class _CompilationNotice(event.Listener):
    """Tells the user, once, why the first run is slow."""

    given = False

    def on_start(self, event: Any) -> None:
        if not self.given and event.data["dispatcher"].py_func.__module__.startswith("rulegen."):
            self.given = True
            logging.getLogger("rulegen").warning("Compiling the learner for this machine: some seconds, once only.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())  # type: ignore[no-untyped-call]
