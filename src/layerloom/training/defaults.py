"""The network and settings that are offered for some data."""

from layerloom.data.dataset import Dataset
from layerloom.data.encoding import Reconstruction
from layerloom.engine.ops import Shape
from layerloom.network.model import Network
from layerloom.network.templates import TEMPLATES
from layerloom.training.settings import Settings


def default_template(dataset: Dataset) -> str:
    signature = dataset.encoder.signature
    if signature.vocabulary:
        return "gpt" if signature.is_text else "lstm"
    if isinstance(dataset.encoder.target, Reconstruction):
        return "autoencoder"
    return {1: "mlp", 2: "lstm", 3: "cnn"}.get(len(signature.input_shape), "mlp")


def suggest(dataset: Dataset, template: str = "") -> tuple[Network, Settings]:
    """A template, by default the one that suits the data best, with settings that train it well."""
    template = template or default_template(dataset)
    signature, rows = dataset.encoder.signature, len(dataset.samples.train)
    network = TEMPLATES[template].network(signature, rows)
    if signature.is_text:
        return network, _text_settings(template)
    if signature.vocabulary:
        epochs = max(4, min(40, 100_000 // rows))
        return network, _one_cycle(epochs=epochs, learning_rate=0.01, clip=1.0)
    if len(signature.input_shape) == 3:
        return network, _picture_settings(rows)
    return network, _table_settings(rows, template, signature.input_shape)


def _one_cycle(**settings: object) -> Settings:
    return Settings(optimiser="adamw", schedule="cosine", warm_up=0.1).changed(**settings)


def _text_settings(template: str) -> Settings:
    return _one_cycle(
        epochs=8,
        steps_per_epoch=250,
        batch_size=12,
        learning_rate=1e-3 if template == "gpt" else 1e-2,
        warm_up=0.05,
        final_rate=0.1,
        beta2=0.99,
        weight_decay=0.1,
        clip=1.0,
    )


def _picture_settings(rows: int) -> Settings:
    epochs = max(8, min(40, 150_000 // rows))
    return _one_cycle(
        epochs=epochs,
        batch_size=128 if rows > 10_000 else 32,
        learning_rate=3e-3,
        warm_up=0.2,
        weight_decay=0.05,
        # On pictures, accuracy goes on rising after overconfidence has turned the loss upwards.
        keep_best=False,
    )


def _table_settings(rows: int, template: str, shape: Shape) -> Settings:
    settings = _one_cycle(
        epochs=100 if rows < 2000 else max(5, min(40, 4_000_000 // rows)),
        batch_size=32 if rows < 2000 else 128 if rows < 50_000 else 512,
        learning_rate=0.03 if template in ("linear", "rbf") else 3e-3,
        averaging=0.1,
    )
    if len(shape) == 2:  # Windows over a series.
        return settings.changed(
            epochs=2 * settings.epochs, learning_rate=0.01, clip=1.0, l1=min(1e-3, 1 / rows)
        )
    if shape[0] <= 2:  # Curves and boundaries in the plane take longer strides to bend.
        return settings.changed(epochs=2 * settings.epochs, learning_rate=0.02)
    if rows < 2000:  # A very small table has few steps to an epoch, so it needs more epochs.
        settings = settings.changed(epochs=100 * max(1, min(5, 640 // rows)))
    # L1 lets the network ignore the many columns and bins of a real table that tell it nothing.
    return settings if template == "autoencoder" else settings.changed(l1=min(2e-4, 1 / rows))
