"""`layerloom export`: a project's run as weights, an ONNX model or source code."""

import argparse
from pathlib import Path

from layerloom.cli.choosing import add_project, open_run
from layerloom.cli.main import say, terminal_progress
from layerloom.errors import Refusal
from layerloom.export.formats import FORMATS, format_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help="the file to write: .onnx, .py, .npz, .safetensors, or .csv with --layer",
    )
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--layer", metavar="NAME", help="write this layer's weights as a table")
    what.add_argument(
        "--format",
        choices=FORMATS,
        help="pytorch makes a .py an nn.Module; otherwise the file's name decides",
    )


def run(arguments: argparse.Namespace) -> None:
    from layerloom.export.saving import export, export_layer
    from layerloom.project.runs import dataset_of

    if arguments.layer:
        say(export_layer(open_run(arguments), arguments.layer, arguments.output))
        return
    if arguments.output.suffix.lower() == ".csv":
        raise Refusal("A .csv file holds one layer's weights. Name the layer with --layer.")
    kind = format_for(arguments.output, arguments.format)
    trained = open_run(arguments)
    progress, dataset = terminal_progress(), None
    if FORMATS[kind].is_run:
        try:
            dataset = dataset_of(trained, progress)
        except Refusal:
            say("The data has moved or changed, so the check uses the project's probe rows.")
    say(export(trained, arguments.output, kind, dataset, progress).report)
