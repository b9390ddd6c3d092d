"""A network as the user drew it. It is immutable, and may be half built."""

import uuid
from typing import Any

from pydantic import Field, field_serializer, field_validator, model_validator

from layerloom.frozen import Frozen
from layerloom.layers import LAYERS, Layer


def new_id() -> str:
    return uuid.uuid4().hex[:12]


class Node(Frozen):
    id: str = Field(default_factory=new_id)
    """Never changes, and is unique through all blocks. Views and kept weights go by it."""
    name: str = Field(pattern=r"^[^.]+$", max_length=80)
    """What the user calls it, and the start of its weights' dotted names."""
    layer: Layer
    inputs: tuple[str | None, ...]
    """For each of the layer's ports, the id of the node that is wired to it."""
    x: float = 0.0
    y: float = 0.0

    @field_serializer("layer")
    def _dump_layer(self, layer: Layer) -> dict[str, Any]:
        return {"type": type(layer).__name__, **layer.model_dump(mode="json")}

    @field_validator("layer", mode="before")
    @classmethod
    def _load_layer(cls, saved: Any) -> Any:
        if not isinstance(saved, dict):
            return saved
        settings = dict(saved)
        kind = str(settings.pop("type", None))
        if kind not in LAYERS:
            raise ValueError(f"there is no layer called {kind}")
        return LAYERS[kind].model_validate(settings)

    @model_validator(mode="after")
    def _one_input_per_port(self) -> "Node":
        if len(self.inputs) != self.layer.ports:
            raise ValueError(f"{self.name} takes {self.layer.ports} inputs")
        return self


class Network(Frozen):
    nodes: tuple[Node, ...] = ()

    def node(self, node_id: str) -> Node:
        return {node.id: node for node in self.nodes}[node_id]

    def find(self, kind: type[Layer]) -> Node | None:
        """The first node with a layer of this class, such as `Input`."""
        return next((node for node in self.nodes if isinstance(node.layer, kind)), None)

    @model_validator(mode="after")
    def _wires_and_names_are_sound(self) -> "Network":
        ids = {node.id for node in self.nodes}
        if not len(ids) == len({node.name for node in self.nodes}) == len(self.nodes):
            raise ValueError("two layers have the same name")
        if any(source and source not in ids for node in self.nodes for source in node.inputs):
            raise ValueError("a wire comes from a layer that is not there")
        return self


class BlockInput(Layer):
    """What arrives at the block."""

    title = "Block input"
    family = ""
    ports = 0


class BlockOutput(Layer):
    """What the block passes on."""

    title = "Block output"
    family = ""


class Block(Layer):
    """A network used as a layer. Each repeat has weights of its own."""

    title = "Block"
    family = ""

    network: Network
    repeat: int = Field(1, ge=1, le=1000, description="How many copies run one after another.")
    frozen: bool = Field(False, description="Keep every weight inside as it is in training.")

    def caption(self) -> str:
        layers = len(self.network.nodes) - 2
        return f"{layers} layer{'s' * (layers != 1)}" + f" × {self.repeat}" * (self.repeat > 1)
