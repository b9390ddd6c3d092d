"""The planned step: fetch a batch, go forward, measure the loss, go back, move the weights."""

from dataclasses import replace
from typing import Any

import numpy as np

from layerloom.data.dataset import Samples
from layerloom.engine import ops
from layerloom.engine.device import Device, Order, Program, Store, Update
from layerloom.engine.graph import Graph
from layerloom.engine.ops import Array
from layerloom.engine.planning import SEED, STEPS_BEFORE_EPOCH, State
from layerloom.engine.weights import Layout, aligned_zeros
from layerloom.errors import Refusal
from layerloom.training.settings import Settings


class Pass:
    """One trip through some rows in batches, of which the last may be short."""

    def __init__(self, device: Device, rows: Array, batch_size: int, lanes: int) -> None:
        self._device = device
        self.order = Order(device.put(np.array(rows, np.int64)), batch_size)
        self.lanes = lanes
        self.full_steps, self.left_over = divmod(len(rows), batch_size)
        self.steps = self.full_steps + bool(self.left_over)
        self.tallies = np.zeros((lanes, self.steps, 2))
        self.tallies_on_device = device.put(self.tallies)
        self.programs: dict[int, Program] = {}

    @property
    def batch_sizes(self) -> list[int]:
        return [self.order.batch_size] * bool(self.full_steps) + [self.left_over] * bool(
            self.left_over
        )

    def run(self, first: int, last: int) -> int:
        """Run these steps and return the first that was not completed."""
        reached = first
        if reached < self.full_steps:
            reached = self.programs[self.order.batch_size].run(reached, min(last, self.full_steps))
        if self.full_steps == reached < last:
            reached = self.programs[self.left_over].run(reached, last)
        self.tallies[:, first:last] = self._device.get(self.tallies_on_device[:, first:last])
        # A step whose loss is not finite does not count. A GPU runs on past it.
        sound = np.isfinite(self.tallies[:, first:reached, 0]).all(axis=0)
        return reached if sound.all() else first + int(sound.argmin())

    def means(self, first: int, last: int) -> Array:
        """The loss and the score's tally, per sample, over these steps."""
        size = self.order.batch_size
        count = min(last * size, len(self.order.rows)) - first * size
        return np.asarray(self.tallies[:, first:last].sum(axis=(0, 1)) / count)


class Stepper:
    """Owns the weights in training, and the plans that train and validate them."""

    def __init__(
        self, device: Device, graph: Graph, samples: Samples, settings: Settings, values: Array
    ) -> None:
        self._device, self._graph, self._settings = device, graph, settings
        self.layout = layout = Layout(graph)

        def zeros(size: int) -> Array:
            return device.put(aligned_zeros(size, values.dtype))

        self.gradients = zeros(layout.trained)
        self.arrays = {"values": device.put(values), "means": zeros(layout.trained)}
        """Everything that a step carries to the next. Like `gradients`, they are on the device."""
        if settings.optimiser != "sgd":
            self.arrays["squares"] = zeros(layout.trained)
        if settings.averaging:
            self.arrays["averaged"] = zeros(layout.size)
            device.write(self.arrays["averaged"], values)
        self.current = self.arrays.get("averaged", self.arrays["values"])
        """The weights to validate and predict with."""
        clock = device.put(np.zeros(2, np.int64))
        self.state = State(layout, self.arrays["values"], self.gradients, device.workspace(), clock)

        self._x = Store(device, samples.x, samples.centre, samples.spread)
        self._y = None if samples.y is None else Store(device, samples.y)
        self.classifies = samples.y is not None and samples.y.dtype == np.int32
        self._class_weights = device.put(self._weigh_classes(samples).astype(values.dtype))

        batch = min(settings.batch_size, len(samples.train))
        lanes = min(batch, device.lanes_for(batch * graph.operations))
        rows = samples.train[: settings.steps_per_epoch * batch or None]
        self.training = Pass(device, rows, batch, lanes)
        self._rates = device.put(np.zeros(self.training.steps))
        self.total_steps = settings.epochs * self.training.steps
        self._plan(self.training, self.state)

        widest = max(tensor.size for tensor in graph.tensors)
        batch = max(1, min(len(samples.validation), max(batch, device.numbers_at_once // widest)))
        lanes = device.lanes_for(batch * graph.operations // 10)
        self.validation = Pass(device, samples.validation, batch, lanes)
        self._plan(self.validation, replace(self.state, values=self.current, gradients=None))

    def set_epoch(self, steps_before: int, rows: Array, rates: Array) -> None:
        """Give the order of the rows, and the learning rate of each step."""
        order, clock = self.training.order, np.zeros(2, np.int64)
        clock[SEED], clock[STEPS_BEFORE_EPOCH] = self._settings.seed, steps_before
        self._device.write(self.state.clock, clock)
        self._device.write(order.rows, rows[: len(order.rows)])
        self._device.write(self._rates, rates)

    def _weigh_classes(self, samples: Samples) -> Array:
        classes = self._graph.output.shape[-1]
        if samples.y is None or not (self.classifies and self._settings.balance_classes):
            return np.ones(classes)
        counts = np.bincount(samples.y[samples.train].ravel(), minlength=classes)
        return np.asarray(counts.sum() / (np.count_nonzero(counts) * np.maximum(counts, 1)))

    def _plan(self, trip: Pass, state: State) -> None:
        for size in trip.batch_sizes:
            with self._device.planning(state, size, trip.lanes) as plan:
                self._plan_loss(plan, trip)
                if plan.training:
                    self._device.update(plan, self._update())
            trip.programs[size] = plan.program

    def _plan_loss(self, plan: Any, trip: Pass) -> None:
        device, graph, settings = self._device, self._graph, self._settings
        x = device.fetch(plan, self._x, trip.order)
        if plan.training and x.ndim == 4 and (settings.flip or settings.shift):
            x = device.augment(plan, x, settings.flip, settings.shift)
        y = x if self._y is None else device.fetch(plan, self._y, trip.order, self.classifies)
        by_entropy = settings.loss == "cross_entropy" or (
            settings.loss == "automatic" and self.classifies
        )
        if by_entropy and not isinstance(graph.output.op, ops.Softmax):
            raise Refusal("Cross-entropy needs classes to predict. Set the loss to automatic.")
        end = graph.output.inputs[0] if by_entropy else graph.output
        (outputs,) = plan.forward(x, graph.source, [end])
        weights, tallies = self._class_weights, trip.tallies_on_device
        if by_entropy:
            gradient = device.cross_entropy(plan, outputs, y, weights, tallies)
        else:
            absolute = settings.loss == "absolute_error"
            gradient = device.error(plan, outputs, y, absolute, weights, tallies)
        plan.backward(end, gradient)

    def _update(self) -> Update:
        settings = self._settings
        return Update(
            self._rates,
            l1=settings.l1,
            l2=settings.l2,
            clip=settings.clip,
            momentum=settings.momentum,
            means=self.arrays["means"],
            beta2=settings.beta2,
            squares=self.arrays.get("squares"),
            decay=settings.weight_decay if settings.optimiser == "adamw" else 0.0,
            horizon=max(1, round(settings.averaging * self.total_steps)),
            averaged=self.arrays.get("averaged"),
        )
