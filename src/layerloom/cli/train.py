"""`layerloom train`: from a data file to a saved, scored project."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from layerloom.cli.data_options import add_data_options, finding_line, recipe_from
from layerloom.cli.main import say, terminal_progress
from layerloom.cli.saving import ProjectOnDisk, train_into
from layerloom.data import load
from layerloom.data.dataset import Dataset
from layerloom.engine.device import DEVICES, open_device
from layerloom.errors import Refusal
from layerloom.network.build import Built
from layerloom.network.layout import tidy
from layerloom.network.model import Network
from layerloom.network.templates import TEMPLATES, fitted
from layerloom.project.file import SUFFIX, open_project
from layerloom.project.model import Design, Project
from layerloom.project.places import absolute
from layerloom.project.starts import Start, choose_start, encoding_to_keep
from layerloom.project.wording import task_text
from layerloom.training.defaults import suggest
from layerloom.training.settings import Settings


def add_arguments(parser: ArgumentParser) -> None:
    add_data_options(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="PROJECT.loom",
        help="the project to write, or to add a run to")  # fmt: skip
    add("--network", default="", metavar="TEMPLATE|PROJECT.loom",
        help=f"{', '.join(TEMPLATES)}, or a project whose network and settings to use")  # fmt: skip
    add("--freeze", action="append", default=[], metavar="LAYER",
        help="keep this layer's weights from the --network project")  # fmt: skip
    add("--epochs", type=int, metavar="N", help="run exactly this many")
    add("--batch-size", type=int, metavar="N", help="how many rows make one step")
    add("--learning-rate", type=float, metavar="X", help="how far each step moves the weights")
    add("--seed", type=int, metavar="N", help="for the split and the weights")
    add("--device", choices=DEVICES, default="cpu", help="cuda trains on an NVIDIA GPU")


def run(arguments: Namespace) -> None:
    """Whatever can be refused without reading the data is refused first."""
    if arguments.device == "cuda":
        open_device("cuda")
    changes = _given_settings(arguments)
    disk = _output(arguments.output)
    donor = _donor(arguments.network, arguments.freeze)
    recipe, progress = absolute(recipe_from(arguments)), terminal_progress()
    source = load.read(recipe, progress)
    dataset, start = load.prepare(source, recipe, progress), Start()
    if donor:
        network, settings = donor.design.network, donor.design.settings
        parent = donor.chosen if donor.runs else None
        if encoding := encoding_to_keep(_built(network, dataset), dataset, parent):
            dataset = load.prepare(source, recipe.changed(encoding=encoding), progress)
        built = _built(network, dataset)
        network = built.network
        start = choose_start(Design(network=network), built, dataset, parent, afresh=True)
    else:
        network, settings = suggest(dataset, arguments.network.lower())
        network = tidy(network)
    design = Design(network=network, settings=settings.changed(**changes), recipe=dataset.recipe)
    count = sum(weight.size for weight in Built(network).graph.weights.values())
    for note in dataset.table.notes if dataset.table else ():
        say(note)
    for finding in dataset.findings:
        say(finding_line(finding, dataset.recipe))
    say(f"Training {count:,} weights to {task_text(dataset)}.")
    if start.weights:
        say(f"{start.description}.")
    train_into(disk, design, dataset, start)


def _built(network: Network, dataset: Dataset) -> Built:
    return Built(fitted(network, dataset.encoder.signature))


def _given_settings(arguments: Namespace) -> dict[str, object]:
    names = ("epochs", "batch_size", "learning_rate", "seed", "device")
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    try:
        Settings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        option = str(first["loc"][0]).replace("_", "-")
        raise Refusal(f"--{option} {first['msg'].removeprefix('Input ')}.") from error
    return given | {"patience": 0} if "epochs" in given else given


def _output(path: Path) -> ProjectOnDisk:
    if path.suffix.lower() != SUFFIX:
        raise Refusal(f"A project's name ends in {SUFFIX}, and {path.name} does not. Add it.")
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}. Make it first, or choose another.")
    return ProjectOnDisk(path)


def _donor(name: str, freeze: list[str]) -> Project | None:
    """The project that --network names, with the chosen layers frozen."""
    if not name or name.lower() in TEMPLATES:
        if freeze:
            raise Refusal("--freeze keeps trained weights, so it needs --network PROJECT.loom.")
        return None
    if Path(name).suffix.lower() != SUFFIX:
        raise Refusal(f"There is no template {name}. Use {', '.join(TEMPLATES)}, or a project.")
    project = open_project(name)
    nodes = project.design.network.nodes
    can_freeze = [node.name for node in nodes if hasattr(node.layer, "frozen")]
    if unknown := [layer for layer in freeze if layer not in can_freeze]:
        raise Refusal(f"There is no {unknown[0]} to freeze. Choose from {', '.join(can_freeze)}.")
    if freeze and not project.runs:
        raise Refusal(f"{name} has no trained weights to freeze. Train it first.")
    frozen = tuple(
        node.changed(layer=node.layer.changed(frozen=True)) if node.name in freeze else node
        for node in nodes
    )
    return replace(project, design=project.design.changed(network=Network(nodes=frozen)))
