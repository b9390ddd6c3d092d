"""The processor, as the trainer sees it."""

from contextlib import nullcontext

import numpy as np

from layerloom.engine.cpu import batches, losses, optimisers
from layerloom.engine.cpu.plan import Plan, lanes_for
from layerloom.engine.device import Device
from layerloom.engine.workspace import Workspace


def device() -> Device:
    return Device(
        put=np.asarray,
        get=np.asarray,
        write=np.copyto,
        workspace=Workspace,
        lanes_for=lanes_for,
        numbers_at_once=100_000,
        planning=lambda state, batch, lanes: nullcontext(Plan(state, batch, lanes)),
        fetch=batches.fetch,
        augment=batches.augment,
        cross_entropy=losses.cross_entropy,
        error=losses.error,
        update=optimisers.update,
    )
