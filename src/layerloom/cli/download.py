"""Fetch MNIST or Fashion-MNIST, and print where it lies."""

from argparse import ArgumentParser, Namespace

from layerloom.cli.main import terminal_progress
from layerloom.data.media.downloads import DOWNLOADS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", choices=list(DOWNLOADS), help="the data set to fetch")


def run(arguments: Namespace) -> None:
    print(DOWNLOADS[arguments.name].fetch(terminal_progress()))
