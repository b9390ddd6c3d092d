"""The threads that lanes run on."""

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
        self._lock = threading.Lock()
        self._users = 0
        self._before: list[tuple[Callable[[int], object], int]] = []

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

# Threads start only when needed. There is room for several teams, since a lane that had to queue
# would leave its team waiting.
_pool = ThreadPoolExecutor(64 * cores(), thread_name_prefix="layerloom-lane")


def on_lanes(work: Callable[[int], int], lanes: int, abandon: Callable[[], object]) -> int:
    """Run `work(number)` on this and other threads at once, and return this thread's result.

    If this thread fails, as on Ctrl-C, `abandon` must make the others end without it.
    """
    with one_blas_thread:
        try:
            others = [_pool.submit(work, number) for number in range(1, lanes)]
            result = work(0)
        except BaseException:
            abandon()
            raise
        for other in others:
            other.result()
    return result
