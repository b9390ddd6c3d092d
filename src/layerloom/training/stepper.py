"""The planned step: fetch a batch, go forward, measure the loss, go back, move the weights."""

from dataclasses import replace

import numpy as np

from layerloom.data.dataset import Samples
from layerloom.engine import ops
from layerloom.engine.cpu import losses, optimisers
from layerloom.engine.cpu.batches import Order, Store, augment, fetch
from layerloom.engine.cpu.lanes import SEED
from layerloom.engine.cpu.plan import Plan, State, lanes_for
from layerloom.engine.cpu.runner import Program
from layerloom.engine.graph import Graph
from layerloom.engine.ops import Array
from layerloom.engine.weights import Layout, aligned_zeros
from layerloom.errors import Refusal
from layerloom.training.settings import Settings


class Pass:
    """One trip through some rows in batches, of which the last may be short."""

    def __init__(self, rows: Array, batch_size: int, lanes: int) -> None:
        self.order = Order(np.array(rows, np.int64), batch_size)
        self.lanes = lanes
        self.full_steps, self.left_over = divmod(len(rows), batch_size)
        self.steps = self.full_steps + bool(self.left_over)
        self.tallies = np.zeros((lanes, self.steps, 2))
        self.programs: dict[int, Program] = {}

    @property
    def batch_sizes(self) -> list[int]:
        return [self.order.batch_size] * bool(self.full_steps) + [self.left_over] * bool(
            self.left_over
        )

    def run(self, first: int, last: int) -> int:
        """Run these steps and return the first that was not completed."""
        if first < self.full_steps:
            first = self.programs[self.order.batch_size].run(first, min(last, self.full_steps))
        if self.full_steps == first < last:
            first = self.programs[self.left_over].run(first, last)
        return first

    def means(self, first: int, last: int) -> Array:
        """The loss and the score's tally, per sample, over these steps."""
        size = self.order.batch_size
        count = min(last * size, len(self.order.rows)) - first * size
        return np.asarray(self.tallies[:, first:last].sum(axis=(0, 1)) / count)


class Stepper:
    """Owns the weights in training, and the plans that train and validate them."""

    def __init__(self, graph: Graph, samples: Samples, settings: Settings, values: Array) -> None:
        self._graph, self._settings = graph, settings
        self.layout = Layout(graph)
        self.gradients = aligned_zeros(self.layout.trained, values.dtype)
        self.state = State(self.layout, values, self.gradients)
        self.state.clock[SEED] = settings.seed
        self.arrays = {"values": values, "means": aligned_zeros(self.layout.trained, values.dtype)}
        """Everything that a step carries to the next."""
        if settings.optimiser != "sgd":
            self.arrays["squares"] = aligned_zeros(self.layout.trained, values.dtype)
        if settings.averaging:
            self.arrays["averaged"] = aligned_zeros(self.layout.size, values.dtype)
            self.arrays["averaged"][:] = values
        self.current = self.arrays.get("averaged", values)
        """The weights to validate and predict with."""

        self._x = Store(samples.x, samples.centre, samples.spread)
        self._y = None if samples.y is None else Store(samples.y)
        self.classifies = samples.y is not None and samples.y.dtype == np.int32
        self._class_weights = self._weigh_classes(samples).astype(values.dtype)

        batch = min(settings.batch_size, len(samples.train))
        lanes = min(batch, lanes_for(batch * graph.operations))
        rows = samples.train[: settings.steps_per_epoch * batch or None]
        self.training = Pass(rows, batch, lanes)
        self.rates = np.zeros(self.training.steps)
        self.total_steps = settings.epochs * self.training.steps
        for size in self.training.batch_sizes:
            self.training.programs[size] = self._plan_training(size)

        widest = max(tensor.size for tensor in graph.tensors)
        batch = max(1, min(len(samples.validation), max(batch, 100_000 // widest)))
        self.validation = Pass(samples.validation, batch, lanes_for(batch * graph.operations // 10))
        for size in self.validation.batch_sizes:
            state = replace(self.state, values=self.current, gradients=None)
            plan = Plan(state, size, self.validation.lanes)
            self._plan_loss(plan, self.validation)
            self.validation.programs[size] = plan.program

    def _weigh_classes(self, samples: Samples) -> Array:
        classes = self._graph.output.shape[-1]
        if samples.y is None or not (self.classifies and self._settings.balance_classes):
            return np.ones(classes)
        counts = np.bincount(samples.y[samples.train].ravel(), minlength=classes)
        return np.asarray(counts.sum() / (np.count_nonzero(counts) * np.maximum(counts, 1)))

    def _plan_loss(self, plan: Plan, trip: Pass) -> None:
        graph, settings = self._graph, self._settings
        x = fetch(plan, self._x, trip.order)
        if plan.training and x.ndim == 4 and (settings.flip or settings.shift):
            x = augment(plan, x, settings.flip, settings.shift)
        y = x if self._y is None else fetch(plan, self._y, trip.order, self.classifies)
        by_entropy = settings.loss == "cross_entropy" or (
            settings.loss == "automatic" and self.classifies
        )
        if by_entropy and not isinstance(graph.output.op, ops.Softmax):
            raise Refusal("Cross-entropy needs classes to predict. Set the loss to automatic.")
        end = graph.output.inputs[0] if by_entropy else graph.output
        (outputs,) = plan.forward(x, graph.source, [end])
        if by_entropy:
            gradient = losses.cross_entropy(plan, outputs, y, self._class_weights, trip.tallies)
        else:
            absolute = settings.loss == "absolute_error"
            gradient = losses.error(plan, outputs, y, absolute, self._class_weights, trip.tallies)
        plan.backward(end, gradient)

    def _plan_training(self, batch: int) -> Program:
        plan = Plan(self.state, batch, self.training.lanes)
        self._plan_loss(plan, self.training)
        settings, arrays, clock = self._settings, self.arrays, self.state.clock
        values, decayed, lengths = arrays["values"], self.layout.decayed, np.zeros(plan.lanes)
        if settings.l1 or settings.l2:
            strengths = plan.constants(settings.l1, settings.l2)
            plan.call(optimisers.penalise, values[:decayed], strengths, self.gradients)
        if settings.clip:
            plan.call(optimisers.measure, self.gradients, lengths)
        plan.program.commit()
        for update in plan.updates:
            plan.call(*update)
        plan.updates.clear()
        decay = settings.weight_decay if settings.optimiser == "adamw" else 0.0
        numbers = np.array([settings.clip, settings.momentum, settings.beta2, decay])
        given = (self.gradients, lengths, self.rates, numbers)
        if settings.optimiser == "sgd":
            plan.call(optimisers.descend, *given, arrays["means"], values)
        else:
            moments = (arrays["means"], arrays["squares"])
            plan.call(optimisers.adam, *given, clock, decayed, *moments, values)
        if settings.averaging:
            horizon = max(1, round(settings.averaging * self.total_steps))
            plan.call(optimisers.average, values, clock, horizon, arrays["averaged"])
        return plan.program
