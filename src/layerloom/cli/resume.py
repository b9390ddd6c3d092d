"""`layerloom resume`: finish a run that was cut short."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from layerloom.cli.choosing import add_project
from layerloom.cli.main import say, terminal_progress
from layerloom.cli.saving import ProjectOnDisk, score_and_report, train_into
from layerloom.engine.device import DEVICES
from layerloom.errors import Refusal
from layerloom.project.model import Project, Run, epoch_text
from layerloom.project.places import missing_file
from layerloom.project.runs import dataset_of
from layerloom.project.starts import Start


def add_arguments(parser: ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument("--data", default="", help="where the data is now, if it has moved")
    parser.add_argument("--device", choices=DEVICES, help="if not the one that it began on")


def run(arguments: Namespace) -> None:
    disk = ProjectOnDisk(arguments.project, must_exist=True)
    last = _to_finish(disk.project, arguments.run)
    if last.snapshot.status == "diverged":
        raise Refusal(last.snapshot.message)
    if not last.state and (last.scores or not last.split):
        say(f"{last.name} has finished already, so there is nothing to resume.")
        return
    if not arguments.data and (missing := missing_file(last.design.recipe)):
        raise Refusal(f"The data is no longer at {missing}. Say where it is with --data.")
    dataset = dataset_of(last, terminal_progress(), arguments.data)
    settings = last.design.settings.changed(device=arguments.device or last.design.settings.device)
    last = replace(last, design=last.design.changed(recipe=dataset.recipe, settings=settings))
    if last.state:
        say(f"Resuming {last.name} from epoch {epoch_text(last.snapshot)}.")
        train_into(disk, last.design, dataset, Start("resume", parent=last))
    else:  # It was cut short while it was being scored.
        score_and_report(disk, last, dataset)


def _to_finish(project: Project, name: str) -> Run:
    if name:
        return project.named(name)
    return project.chosen if project.chosen.state else project.latest
