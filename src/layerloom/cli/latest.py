"""The run that a command is about."""

from pathlib import Path

from layerloom.cli.main import say
from layerloom.project.file import open_project
from layerloom.project.model import Run
from layerloom.project.wording import caution


def open_latest(path: Path) -> Run:
    """The project's latest run. The user is told if it did not train to the end."""
    run = open_project(path).latest
    if warning := caution(run):
        say(warning)
    return run
