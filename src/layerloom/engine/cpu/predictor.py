"""Running a graph forward on any number of samples."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from layerloom.engine.cpu.compiler import kernel
from layerloom.engine.cpu.lanes import Lane
from layerloom.engine.cpu.plan import Plan, lanes_for
from layerloom.engine.cpu.runner import Program
from layerloom.engine.cpu.threads import cores, on_lanes
from layerloom.engine.graph import Graph, Tensor, needed_for
from layerloom.engine.ops import FLOAT, Array
from layerloom.engine.planning import State
from layerloom.engine.weights import Layout
from layerloom.errors import Refusal

CHUNK_NUMBERS = 400_000
"""A chunk's widest result holds about this many numbers, so that it stays in cache."""
LARGEST_CHUNK = 2048


@dataclass
class _Planned:
    program: Program
    x: Array
    results: list[Array]


class Predictor:
    """Computes the output, or any other tensors. It may be called from several threads."""

    def __init__(
        self,
        graph: Graph,
        weights: Mapping[str, Array],
        results: Sequence[Tensor] = (),
        dtype: DTypeLike = FLOAT,
        lanes: int = 0,
    ) -> None:
        """`lanes` caps the threads that it uses; 0 allows one for each core."""
        self._most_lanes = lanes or cores()
        self.graph, self._source = graph, graph.source
        self._results = list(results or [graph.output])
        tensors = needed_for(self._results)
        self._operations = sum(tensor.operations for tensor in tensors)
        widest = max(tensor.size for tensor in tensors)
        self._chunk = max(1, min(LARGEST_CHUNK, CHUNK_NUMBERS // widest))
        layout = Layout(graph)
        self._state = State(layout, layout.pack(weights, dtype))
        self._plans: dict[tuple[int, int, int], _Planned] = {}
        self._lock = threading.Lock()

    def load(self, weights: Mapping[str, Array]) -> None:
        """Use other values of the same weights. This is much quicker than planning again."""
        with self._lock:
            self._state.layout.fill(self._state.values, weights)

    def __call__(self, x: Array) -> list[Array]:
        if x.shape[1:] != self._source.shape:
            raise Refusal(f"The network takes samples of {self._source.shape}, not {x.shape[1:]}.")
        dtype = self._state.values.dtype
        outputs = [np.empty((len(x), *tensor.shape), dtype) for tensor in self._results]
        with self._lock:
            if len(x) > self._chunk:
                self._run_chunks(x, outputs)
            elif len(x):
                # Sizes are rounded up so that a few plans serve every number of rows.
                batch = min(self._chunk, 1 << (len(x) - 1).bit_length())
                lanes = min(batch, self._most_lanes, lanes_for(batch * self._operations // 50))
                self._run(self._planned(batch, lanes, 0), x, outputs, 0)
        return outputs

    def _run_chunks(self, x: Array, outputs: list[Array]) -> None:
        """Samples are independent here, so each thread takes whole chunks and waits for nobody."""
        threads = min(self._most_lanes, lanes_for(len(x) * self._operations // 10))
        plans = [self._planned(self._chunk, 1, number) for number in range(threads)]
        starts = iter(range(0, len(x), self._chunk))

        def work(number: int) -> int:
            try:
                for start in starts:
                    self._run(plans[number], x, outputs, start)
            finally:
                list(starts)  # After a refusal or Ctrl-C, the other threads find nothing left.
            return 0

        on_lanes(work, threads)

    def _run(self, planned: _Planned, x: Array, outputs: list[Array], start: int) -> None:
        count = min(len(planned.x), len(x) - start)
        planned.x[:count] = x[start : start + count]
        if not planned.program.run():
            planned.x[:], planned.program.halt[0] = 0, 0
            raise Refusal("The input contains NaN or infinity. Fill in or remove those values.")
        for output, result in zip(outputs, planned.results, strict=True):
            output[start : start + count] = result[:count]

    def _planned(self, batch: int, lanes: int, thread: int) -> _Planned:
        if (batch, lanes, thread) not in self._plans:
            plan = Plan(State(self._state.layout, self._state.values), batch, lanes)
            x = plan.array(batch, *self._source.shape)
            plan.call(_halt_unless_finite, x.ravel(), plan.state.halt)
            results = plan.forward(x, self._source, self._results)
            self._plans[batch, lanes, thread] = _Planned(plan.program, x, results)
        return self._plans[batch, lanes, thread]


@kernel
def _halt_unless_finite(lane: Lane, x: Array, halt: Array) -> None:
    zero = x.dtype.type(0)
    for i in range(len(x) if lane.number == 0 else 0):
        zero += x[i] * x.dtype.type(0)  # NaN, if the number is NaN or infinite.
    if np.isnan(zero):
        halt[0] = 1


def input_gradient(
    graph: Graph, weights: Mapping[str, Array], x: Array, result: Tensor, gradient: Array
) -> Array:
    """How `Σ result · gradient` changes with each number of the samples, as in prediction."""
    layout = Layout(graph)
    plan = Plan(State(layout, layout.pack(weights, FLOAT)), len(x), 1)
    plan.forward(np.ascontiguousarray(x, FLOAT), graph.source, [result], trace_source=True)
    found = plan.backward(result, np.ascontiguousarray(gradient, FLOAT))[graph.source]
    plan.program.run()
    return found.copy()
