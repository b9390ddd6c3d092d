"""The run that a command is about."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from layerloom.cli.main import say
from layerloom.project.file import open_project
from layerloom.project.model import Run
from layerloom.project.wording import caution


def add_project(parser: ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT.loom", type=Path)
    parser.add_argument("--run", metavar="NAME", default="", help="which of its runs to use")


def open_run(arguments: Namespace) -> Run:
    """The user is told which run it is if there is a choice, and if it did not train to the end."""
    project = open_project(arguments.project)
    run = project.named(arguments.run) if arguments.run else project.chosen
    if len(project.runs) > 1 and not arguments.run:
        say(f"Using {run.name}. To use another run, name it with --run.")
    if warning := caution(run):
        say(warning)
    return run
