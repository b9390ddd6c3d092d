"""The GPU, as the trainer sees it."""

import cupy
from cuda.pathfinder import DynamicLibNotFoundError

from layerloom.engine.device import USE_THE_CPU, Device

# Each of the files that go unused here adds its ops to `Plan.rules`.
from layerloom.engine.gpu import (  # noqa: F401
    attention,
    batches,
    convolution,
    dense,
    elementwise,
    losses,
    memory,
    normalising,
    optimisers,
    pooling,
    rearranging,
    recurrence,
)
from layerloom.engine.gpu.matmul import blas
from layerloom.engine.gpu.plan import planning
from layerloom.errors import Refusal


def device() -> Device:
    try:
        cupy.cuda.runtime.getDeviceCount()
        with memory.failures_explained():
            blas()
    except cupy.cuda.runtime.CUDARuntimeError as error:
        raise Refusal(
            f"GPU training is not available: CUDA finds no GPU that it can use ({error}). "
            f"Install or update NVIDIA's driver, {USE_THE_CPU}."
        ) from error
    except DynamicLibNotFoundError as error:
        raise Refusal(
            "GPU training is not available, because CUDA's libraries are missing. "
            f"Install Layerloom with its [cuda] extra, {USE_THE_CPU}."
        ) from error
    return Device(
        put=memory.put,
        get=memory.get,
        write=memory.write,
        workspace=memory.GpuWorkspace,
        lanes_for=lambda operations: 1,
        numbers_at_once=8_000_000,
        planning=planning,
        fetch=batches.fetch,
        augment=batches.augment,
        cross_entropy=losses.cross_entropy,
        error=losses.error,
        update=optimisers.update,
    )
