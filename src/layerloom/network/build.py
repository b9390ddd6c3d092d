"""From the user's drawing to a graph of ops, with each node's shape, size and fault."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from layerloom.engine.graph import Graph, Tensor
from layerloom.engine.ops import Array, Shape, Weight
from layerloom.errors import Refusal
from layerloom.layers import Fault, Input, Output, Scope
from layerloom.network.model import Block, BlockInput, BlockOutput, Network, Node

MOST_OPS = 20_000
UNWIRED = "Nothing is wired to its input. Drag a wire to it from a layer."


@dataclass
class Report:
    """What became of one node. A block's report covers everything inside it."""

    name: str
    """Its dotted name, such as `block_1.dense_1`; inside a repeated block, the first copy's."""
    output: Tensor | None = None
    """None if this node or one before it has a fault."""
    tensors: list[Tensor] = field(default_factory=list)
    """The results of its ops in order, through every repeat."""
    fault: Fault | None = None
    copies: int = 0
    """How many times it is built: more than once inside a repeated block."""
    weight_count: int = 0
    """Like the name and the output, this is the first copy's."""

    @property
    def shape(self) -> Shape | None:
        return self.output.shape if self.output else None

    @property
    def weights(self) -> list[Weight]:
        return [weight for tensor in self.tensors for weight in tensor.op.weights]

    @property
    def operations(self) -> int:
        return sum(tensor.operations for tensor in self.tensors)


class Built:
    """A checked network. Building never raises: faults are found in `reports`, by node id."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.reports: dict[str, Report] = {}
        self._ops_left = MOST_OPS
        self._output = self._build(network, "", None, trainable=True)

    @property
    def problem(self) -> str:
        """Why the network cannot run, or "" if it can. Nodes off the path do not matter."""
        if self._output:
            return ""
        end = self.network.find(Output)
        if not end or not self.network.find(Input):
            return "The network needs an input and an output. Load data, or choose a template."
        report = self._first_fault(self.network, end)
        return f"{report.name}: {report.fault}"

    @property
    def graph(self) -> Graph:
        if not self._output:
            raise Refusal(self.problem)
        return Graph(self._output)

    def _first_fault(self, network: Network, node: Node) -> Report:
        """Follow the wires back from a node that has no output to the fault that caused it."""
        while not self.reports[node.id].fault:
            source = next(s for s in node.inputs if s and not self.reports[s].output)
            node = network.node(source)
        return self.reports[node.id]

    def _build(
        self, network: Network, prefix: str, entry: Tensor | None, trainable: bool
    ) -> Tensor | None:
        """Build one level. This is the one place where blocks are flattened."""
        nodes = {node.id: node for node in network.nodes}
        for node in network.nodes:
            self.reports.setdefault(node.id, Report(prefix + node.name))
        results: dict[str | None, Tensor | None] = {}
        for node_id in self._in_order(network):
            node, report = nodes[node_id], self.reports[node_id]
            inputs = [tensor for source in node.inputs if (tensor := results.get(source))]
            try:
                if None in node.inputs:
                    raise Fault(UNWIRED)
                if isinstance(node.layer, BlockInput):
                    results[node_id] = entry
                elif len(inputs) == len(node.inputs):
                    results[node_id] = self._build_node(node, prefix, inputs, trainable)
                    report.copies += 1
                    if report.copies == 1:
                        report.weight_count = sum(weight.size for weight in report.weights)
                report.output = report.output or results.get(node_id)
            except Fault as fault:
                report.output, report.fault = None, fault
        end = network.find(BlockOutput if prefix else Output)
        return results.get(end.id) if end else None

    def _in_order(self, network: Network) -> list[str]:
        sorter = TopologicalSorter({node.id: filter(None, node.inputs) for node in network.nodes})
        try:
            return list(sorter.static_order())
        except CycleError:
            for node in network.nodes:
                self.reports[node.id].fault = Fault("The wires form a loop. Remove one of them.")
            return []

    def _build_node(self, node: Node, prefix: str, inputs: list[Tensor], trainable: bool) -> Tensor:
        layer, report = node.layer, self.reports[node.id]
        trainable = trainable and not getattr(layer, "frozen", False)
        self._ops_left -= 1
        if self._ops_left < 0:
            raise Fault(f"The network has over {MOST_OPS:,} layers. Lower a block's repeat count.")
        if isinstance(layer, BlockOutput):
            return inputs[0]
        if isinstance(layer, Block):
            return self._build_block(layer, report, prefix + node.name, inputs[0], trainable)
        scope = Scope(prefix + node.name, trainable)
        output = layer.build(scope, *inputs)
        report.tensors += scope.tensors
        return output

    def _build_block(
        self, block: Block, report: Report, name: str, x: Tensor, trainable: bool
    ) -> Tensor:
        end = block.network.find(BlockOutput)
        if not end or not block.network.find(BlockInput):
            raise Fault("The block has lost its input or its output. Delete it.")
        for copy in range(1, block.repeat + 1):
            prefix = f"{name}.{copy}." if block.repeat > 1 else f"{name}."
            output = self._build(block.network, prefix, x, trainable)
            if not output:
                inner = [self.reports[node.id] for node in block.network.nodes]
                culprit = next((each for each in inner if each.fault), report)
                raise Fault(f"Inside, at {culprit.name.rpartition('.')[2]}: {culprit.fault}")
            x = output
        inside = [t for node in block.network.nodes for t in self.reports[node.id].tensors]
        report.tensors = sorted(inside, key=lambda tensor: tensor.serial)
        return x


def weights_that_fit(old: Built, values: Mapping[str, Array], new: Built) -> dict[str, Array]:
    """The weights of an earlier network that its edited form can use, under their new names."""
    kept: dict[str, Array] = {}
    for node_id, report in new.reports.items():
        if node_id not in old.reports:
            continue
        before, after = _by_role(old.reports[node_id]), _by_role(report)
        roles = [role for role in after if role in before and before[role].name in values]
        # A layer is kept whole or not at all: an old bias is no use beside a new matrix.
        if all(before[role].shape == after[role].shape for role in roles):
            kept |= {after[role].name: values[before[role].name] for role in roles}
    return kept


def _by_role(report: Report) -> dict[tuple[str, int], Weight]:
    """A layer's own weights by their last name and the repeat they belong to."""
    if any(tensor.owner.startswith(f"{report.name}.") for tensor in report.tensors):
        return {}  # A block: the nodes inside have reports of their own.
    copies = {owner: n for n, owner in enumerate(dict.fromkeys(t.owner for t in report.tensors))}
    roles = {}
    for weight in report.weights:
        owner, _, role = weight.name.rpartition(".")
        roles[role, copies[owner]] = weight
    return roles
