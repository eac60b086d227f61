"""Sharing work among cores. Results come back in order, so they never depend on how many there are."""

import logging
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from io import BufferedReader
from typing import TypeVar

import numba
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKER = "rulegen"
_may_fork = ContextVar("may_fork", default=False)
_is_shared = ContextVar("is_shared", default=False)  # among processes, which then need no threads


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item], worth_it: bool = True) -> list[Result]:
    """The result for each item, from as many threads as NUMBA_NUM_THREADS allows, unless called from one of them."""
    if not worth_it or _cores() == 1:
        return list(map(work, items))
    return list(_workers(_cores(), os.getpid()).map(work, items))


def in_processes(
    work: Callable[[Item], Result], items: Sequence[Item], on_done: Callable[[], None], worth_it: bool = True
) -> list[Result]:
    """The same from forked processes, where `forking` allows, as they have no GIL to share. `work` may use no polars.

    The first item is done in this process, so its result need not be pickled.
    """

    def result_of(item: Item, pipe: BufferedReader | None = None) -> Result:
        # What a child failed to do is done here, so that any error is raised as usual.
        result = pickle.load(pipe) if pipe and pipe.peek() else work(item)
        on_done()
        return result

    count = min(_cores(), len(items)) if worth_it else 1
    if count < 2 or not _may_fork.get():
        return in_parallel(result_of, items, worth_it=count > 1)
    with ExitStack() as stack:
        stack.callback(_is_shared.reset, _is_shared.set(True))
        pipes = [None, *(stack.enter_context(_forked(work, items[first::count])) for first in range(1, count))]
        return [result_of(item, pipes[place % count]) for place, item in enumerate(items)]


@contextmanager
def forking() -> Iterator[None]:
    """Allow processes. That is safe only on Linux, and only for a program that knows all of its threads."""
    token = _may_fork.set(sys.platform == "linux")
    try:
        yield
    finally:
        _may_fork.reset(token)


@contextmanager
def _forked(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[BufferedReader]:
    """A pipe that gives the pickled result for each item in turn, or ends early if the child fails or cannot start."""
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as pipe, ExitStack() as stack:
        with os.fdopen(writing, "wb") as results, suppress(OSError):
            if not (child := os.fork()):
                try:
                    pipe.close()
                    logging.disable()  # the parent says it all
                    for item in items:
                        results.write(pickle.dumps(work(item)))
                        results.flush()
                finally:
                    os._exit(0)
            stack.callback(os.waitpid, child, 0)
            stack.callback(os.kill, child, signal.SIGKILL)
        yield pipe


def _cores() -> int:
    is_worker = _is_shared.get() or threading.current_thread().name.startswith(_WORKER)
    return 1 if is_worker else int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


@cache
def _workers(threads: int, _process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, so it needs its own."""
    return ThreadPoolExecutor(threads, _WORKER)


class _OneBlasThread:
    """BLAS's own threads spin as they wait, which on a busy machine makes small products ten times as slow.

    The limit is the whole process's, so of several threads that learn at once, the last to finish lifts it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._learning = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._learning:
                self._limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self._learning += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._learning -= 1
            if not self._learning:
                self._limit.close()


_thread_pools = cache(ThreadpoolController)
one_blas_thread = _OneBlasThread()
