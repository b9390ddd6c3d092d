"""Where a project's data lies, and following it when it moves."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from layerloom.data.recipe import Recipe
from layerloom.data.samples import PREFIX
from layerloom.project.model import Design, Project


def files_in(recipe: Recipe | None) -> dict[str, str]:
    """The recipe's fields that name a file or a folder."""
    return {
        name: path
        for name in ("path", "test_path", "labels_path")
        if (path := getattr(recipe, name, "")) and not path.startswith(PREFIX)
    }


def missing_file(recipe: Recipe | None) -> str:
    return next((path for path in files_in(recipe).values() if not _exists(path)), "")


def absolute(recipe: Recipe) -> Recipe:
    """The recipe, meaning the same from any working folder."""
    return recipe.changed(**{name: str(Path(p).absolute()) for name, p in files_in(recipe).items()})


def routes(project: Project, folder: Path) -> dict[str, str]:
    """For each file that the project names, the way to it from the project's own folder."""
    found = {}
    for design in (project.design, *(run.design for run in project.runs)):
        for path in files_in(design.recipe).values():
            with suppress(ValueError):  # On Windows there is no way to another drive.
                found[path] = Path(os.path.relpath(path, folder)).as_posix()
    return found


def followed(project: Project, folder: Path, saved_routes: Mapping[str, str]) -> Project:
    """The project with the data that was moved along with it found again."""
    moves = {
        old: new
        for old, route in saved_routes.items()
        if not _exists(old) and _exists(new := os.path.normpath(folder / route))
    }
    return moved(project, moves) if moves else project


def moved(project: Project, moves: Mapping[str, str]) -> Project:
    def follow(design: Design) -> Design:
        new = {name: moves[old] for name, old in files_in(design.recipe).items() if old in moves}
        return design.changed(recipe=design.recipe.changed(**new)) if design.recipe else design

    runs = tuple(replace(run, design=follow(run.design)) for run in project.runs)
    return replace(project, design=follow(project.design), runs=runs)


def _exists(path: str) -> bool:
    """`Path.exists` raises on a name that is too long, or in a folder that is not ours to read."""
    return os.path.exists(path)  # noqa: PTH110
