"""How a network is trained."""

from typing import Literal

from pydantic import Field

from layerloom.engine.device import DeviceName
from layerloom.frozen import Frozen
from layerloom.layers.base import zero_means


class Settings(Frozen):
    epochs: int = Field(
        100, ge=1, le=100_000_000, description="How many times to go through the training rows."
    )
    batch_size: int = Field(32, ge=1, le=1_000_000, description="How many rows make one step.")
    learning_rate: float = Field(
        0.001, gt=0, le=1e6, description="How far each step moves the weights."
    )
    optimiser: Literal["adam", "adamw", "sgd"] = Field(
        "adam", description="The rule that turns gradients into steps."
    )
    schedule: Literal["constant", "cosine", "linear", "step"] = Field(
        "constant", description="How the rate falls. With a warm-up, cosine is one cycle."
    )
    warm_up: float = Field(
        0.0, ge=0, le=0.9, description="The share of training in which the rate climbs from zero."
    )
    final_rate: float = Field(
        0.01, ge=0, le=1, description="Where a falling rate ends, as a share of the learning rate."
    )
    loss: Literal["automatic", "cross_entropy", "squared_error", "absolute_error"] = Field(
        "automatic", description="Automatic is cross-entropy for classes, squared error otherwise."
    )
    momentum: float = Field(
        0.9, ge=0, lt=1, description="How much of the earlier gradients each step keeps."
    )
    beta2: float = Field(
        0.999, ge=0, lt=1, description="How long Adam remembers the size of the gradients."
    )
    weight_decay: float = Field(
        0.01, ge=0, le=100, description="How hard AdamW shrinks weights at each step."
    )
    l1: float = Field(
        0.0, ge=0, le=100, title="L1", description="Adds this times Σ|w| to what is minimised."
    )
    l2: float = Field(
        0.0, ge=0, le=100, title="L2", description="Adds this times ½Σw² to what is minimised."
    )
    clip: float = Field(
        0.0,
        ge=0,
        le=1e6,
        description="Shorten gradients that are longer than this; 0 never does.",
        json_schema_extra=zero_means("never"),
    )
    averaging: float = Field(
        0.0,
        ge=0,
        le=1,
        description="Use a running average of the weights over this share of training; 0 is none.",
        json_schema_extra=zero_means("none"),
    )
    balance_classes: bool = Field(
        False, description="Weigh each class equally, however few rows it has."
    )
    keep_best: bool = Field(
        True, description="End with the weights of the epoch that did best on validation rows."
    )
    patience: int = Field(
        0,
        ge=0,
        le=1_000_000,
        description="Stop after this many epochs with no gain; 0 never does.",
        json_schema_extra=zero_means("never"),
    )
    flip: bool = Field(False, description="Mirror half of the pictures left to right.")
    shift: int = Field(0, ge=0, le=255, description="Move pictures by up to this many pixels.")
    steps_per_epoch: int = Field(
        0,
        ge=0,
        le=100_000_000,
        description="End each epoch after this many steps; 0 is all rows.",
        json_schema_extra=zero_means("all rows"),
    )
    seed: int = Field(0, ge=0, lt=2**32, description="The same seed gives the same weights.")
    device: DeviceName = Field("cpu", description="What trains it. A GPU pays for larger networks.")
