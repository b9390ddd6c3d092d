"""Training speed on a GPU, beside PyTorch eager and PyTorch with CUDA graphs, in one run.

    python -m tests.benchmarks.gpu [NETWORK ...]

All three use true float32, with no TF32, and keep the data on the GPU. PyTorch has fused Adam, lets
cuDNN pick its quickest convolutions, and is timed in whichever memory layout suits it better.
"""

import sys
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional

from layerloom.data.dataset import Samples
from layerloom.training.settings import Settings
from layerloom.training.trainer import Trainer
from tests.benchmarks.speed import in_torch, ours
from tests.benchmarks.speed.work import WORK, Work, best_seconds

GPU_WORK = {name: replace(work, steps=100) for name, work in WORK.items()} | {
    # Large enough that arithmetic takes the time, and not the launching of kernels.
    "big-mlp": Work("dense", (2048,), (4096, 4096), 100, 1024, 20),
    "big-cnn": Work("cnn", (96, 96, 3), (64, 128, 256), 10, 128, 10),
    "big-gpt": Work("gpt", (256,), (128,) * 4, 65, 64, 10),
}


def in_layerloom(work):
    x, y = work.data()
    samples = Samples(x, y, np.arange(len(x)), np.arange(0))
    settings = Settings(epochs=10**6, batch_size=work.batch, device="cuda")
    trainer = Trainer(ours.network(work), samples, settings)
    seconds = best_seconds(lambda: list(trainer.run(work.steps)), 0.4) / work.steps
    assert trainer.status == "unfinished"
    return seconds


def in_pytorch(work, layout, as_graph):
    x, y = (torch.from_numpy(each).cuda() for each in work.data())
    x = x.permute(0, 3, 1, 2).contiguous(memory_format=layout) if x.ndim == 4 else x
    y, model = y.long(), in_torch.module(work).cuda().to(memory_format=layout)
    optimiser = torch.optim.Adam(model.parameters(), fused=True, capturable=as_graph)

    def step(rows):
        optimiser.zero_grad()
        functional.cross_entropy(model(x[rows]).flatten(0, -2), y[rows].flatten()).backward()
        optimiser.step()

    run = captured(step, work.batch) if as_graph else step

    def epoch():
        for rows in torch.randperm(len(x), device="cuda").split(work.batch):
            run(rows)
        torch.cuda.synchronize()

    return best_seconds(epoch, 0.4) / work.steps


def captured(step, batch):
    fixed, graph = torch.arange(batch, device="cuda"), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step(fixed)
    with torch.cuda.graph(graph):
        step(fixed)

    def replay(rows):
        fixed.copy_(rows)
        graph.replay()

    return replay


def main(names):
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    print(
        f"Microseconds per Adam step: {torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
    )
    print(
        f"{'':10}", *(f"{h:>10}" for h in ("layerloom", "eager", "graphs", "vs eager", "vs graphs"))
    )
    for name in names:
        work = GPU_WORK[name]
        layouts = [torch.contiguous_format, torch.channels_last][: 2 if len(work.shape) == 3 else 1]
        own = in_layerloom(work)
        peers = [min(in_pytorch(work, each, graph) for each in layouts) for graph in (False, True)]
        cells = [f"{seconds * 1e6:10,.0f}" for seconds in (own, *peers)]
        print(f"{name:10}", *cells, *(f"{peer / own:9.2f}x" for peer in peers), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(GPU_WORK))
