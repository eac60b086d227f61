import multiprocessing
import os
import sys

import numba
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from rulegen.learning.threads import forking, in_parallel, in_processes, one_blas_thread


def blas_threads():
    return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def test_blas_gets_its_threads_back_when_the_last_learner_ends():
    with threadpool_limits(2, "blas"):
        with one_blas_thread:
            with one_blas_thread:
                assert blas_threads() == 1
            assert blas_threads() == 1
        assert blas_threads() == 2


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_has_workers_of_its_own():
    assert in_parallel(abs, [-1, -2]) == [1, 2]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(in_parallel, (abs, [-3, -4])).get(timeout=60) == [3, 4]


def shared(work, items):
    done = []
    with forking():
        return in_processes(work, items, lambda: done.append(None)), len(done)


@pytest.mark.skipif(
    sys.platform != "linux" or numba.config.NUMBA_NUM_THREADS < 2, reason="it takes Linux and two cores"
)
@pytest.mark.filterwarnings("ignore:.*fork")
class TestProcesses:
    def test_results_come_in_order_from_several_processes_which_then_end(self):
        results, done = shared(lambda item: (item, os.getpid(), bytes(200_000)), range(5))
        items, processes, _ = zip(*results, strict=True)
        assert (items, done, processes[0]) == ((0, 1, 2, 3, 4), 5, os.getpid())
        with pytest.raises(ProcessLookupError):
            os.kill(processes[1], 0)

    def test_the_work_of_a_child_that_dies_is_still_done(self):
        parent = os.getpid()
        assert shared(lambda item: item if os.getpid() == parent else os._exit(1), range(4)) == ([0, 1, 2, 3], 4)

    def test_an_error_in_a_child_is_raised_in_the_parent(self):
        with pytest.raises(ZeroDivisionError):
            shared(lambda item: 1 / item, [1, 0])

    def test_a_library_call_never_forks(self):
        assert in_processes(lambda _: os.getpid(), range(4), lambda: None) == [os.getpid()] * 4
