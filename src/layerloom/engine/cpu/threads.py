"""The threads that lanes run on."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import psutil

from layerloom.engine.cpu.matmul import BLAS


@cache
def cores() -> int:
    """Whoever caps BLAS's threads, as joblib does in its workers, caps the lanes too."""
    physical = psutil.cpu_count(logical=False) or 1
    return int(min([physical, *(library.get_num_threads() for library in BLAS)]))


def _thread_controls(library: Any) -> tuple[Callable[[], int], Callable[[int], object]]:
    """OpenBLAS is called directly, because threadpoolctl obeys only the first thread that asks."""
    for name in ("openblas_{}", "scipy_openblas_{}", "scipy_openblas_{}64_"):
        if hasattr(library.dynlib, name.format("set_num_threads")):
            getter, setter = (name.format(f"{verb}_num_threads") for verb in ("get", "set"))
            return library.dynlib[getter], library.dynlib[setter]
    return library.get_num_threads, library.set_num_threads


class _OneBlasThread:
    """The lanes already fill the cores, so while any run, BLAS must start no threads of its own."""

    def __init__(self) -> None:
        self._controls = [_thread_controls(library) for library in BLAS]
        self._before: list[tuple[Callable[[int], object], int]] = []
        self.forget_users()

    def forget_users(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._before = [(limit, threads()) for threads, limit in self._controls]
                for limit, _ in self._before:
                    limit(1)
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                for limit, threads in self._before:
                    limit(threads)


one_blas_thread = _OneBlasThread()

_pool = ThreadPoolExecutor(4 * cores(), thread_name_prefix="layerloom-lane")


def _start_afresh() -> None:
    """A forked process inherits the pool and the lock, but none of the threads that use them."""
    global _pool
    _pool = ThreadPoolExecutor(4 * cores(), thread_name_prefix="layerloom-lane")
    one_blas_thread.forget_users()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_start_afresh)


def on_lanes(work: Callable[[int], int], lanes: int) -> int:
    """Run `work(number)` on this and other threads at once, and return this thread's result.

    Any one thread must be able to do all of the work, since the others may come late or never.
    """
    with one_blas_thread:
        others = [_pool.submit(work, number) for number in range(1, lanes)]
        try:
            return work(0)
        finally:
            for other in others:
                if not other.cancel():
                    other.result()
