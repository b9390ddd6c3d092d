"""`layerloom export`: a project's last run as weights, an ONNX model or source code."""

import argparse
from pathlib import Path

from layerloom.cli.main import say, terminal_progress
from layerloom.errors import Refusal
from layerloom.export.formats import FORMATS, format_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", type=Path, metavar="PROJECT.loom")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help="the file to write: .onnx, .py, .npz or .safetensors",
    )
    parser.add_argument(
        "--format",
        choices=FORMATS,
        help="pytorch makes a .py an nn.Module; otherwise the file's name decides",
    )


def run(arguments: argparse.Namespace) -> None:
    from layerloom.cli.latest import open_latest
    from layerloom.export.saving import export
    from layerloom.project.runs import dataset_of

    kind = format_for(arguments.output, arguments.format)
    latest = open_latest(arguments.project)
    progress, dataset = terminal_progress(), None
    if FORMATS[kind].is_run:
        try:
            dataset = dataset_of(latest, progress)
        except Refusal:
            say("The data has moved or changed, so the check uses the project's probe rows.")
    say(export(latest, arguments.output, kind, dataset, progress).report)
