"""The network and settings that are offered for some data."""

from layerloom.data.dataset import Dataset
from layerloom.data.encoding import Reconstruction
from layerloom.network.model import Network
from layerloom.network.templates import TEMPLATES
from layerloom.training.settings import Settings


def default_template(dataset: Dataset) -> str:
    signature = dataset.encoder.signature
    if signature.vocabulary:
        return "gpt"
    if isinstance(dataset.encoder.target, Reconstruction):
        return "autoencoder"
    return {1: "mlp", 2: "lstm", 3: "cnn"}.get(len(signature.input_shape), "mlp")


def suggest(dataset: Dataset, template: str = "") -> tuple[Network, Settings]:
    """A template, by default the one that suits the data best, with settings that train it well."""
    template = template or default_template(dataset)
    signature, rows = dataset.encoder.signature, len(dataset.samples.train)
    network = TEMPLATES[template].network(signature, rows)
    if signature.vocabulary:
        return network, _text_settings(rows)
    if len(signature.input_shape) == 3:
        return network, _picture_settings(rows)
    return network, _table_settings(rows, template)


def _one_cycle(**settings: object) -> Settings:
    return Settings(optimiser="adamw", schedule="cosine", warm_up=0.1).changed(**settings)


def _text_settings(rows: int) -> Settings:
    return _one_cycle(
        epochs=8, steps_per_epoch=250, batch_size=12, learning_rate=1e-3, warm_up=0.05,
        final_rate=0.1, beta2=0.99, weight_decay=0.1, clip=1.0,
    )  # fmt: skip


def _picture_settings(rows: int) -> Settings:
    epochs = max(12, min(40, 150_000 // rows))
    return _one_cycle(epochs=epochs, batch_size=128 if rows > 10_000 else 32, learning_rate=3e-3)


def _table_settings(rows: int, template: str) -> Settings:
    batch_size = 32 if rows < 2000 else 128 if rows < 50_000 else 512
    rate = 0.03 if template in ("linear", "rbf") else 3e-3
    epochs = max(5, min(100, 4_000_000 // rows))
    return _one_cycle(epochs=epochs, batch_size=batch_size, learning_rate=rate)
