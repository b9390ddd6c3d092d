import threading

from layerloom.engine.cpu.matmul import BLAS
from layerloom.engine.cpu.threads import on_lanes


def blas_threads(lane=0):
    return max((library.get_num_threads() for library in BLAS), default=1)


def test_blas_keeps_to_one_thread_whichever_thread_trains():
    before, seen = blas_threads(), []

    def train():
        seen.append(on_lanes(blas_threads, 1))

    train()
    other = threading.Thread(target=train)
    other.start()
    other.join()
    assert seen == [1, 1]
    assert blas_threads() == before
