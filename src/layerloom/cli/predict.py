"""`layerloom predict`: answers for new rows, a forecast, or a prompt's continuation."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from layerloom.analysis import writing
from layerloom.cli.choosing import add_project, open_run
from layerloom.cli.data_options import add_reading_options, reading_from
from layerloom.cli.main import say, terminal_progress
from layerloom.data.encoding import TextInputs
from layerloom.data.new_rows import read_new
from layerloom.errors import Refusal
from layerloom.export import forecasts, spreadsheet
from layerloom.export.predictions import FAR_COLUMN, predict
from layerloom.files import replacing
from layerloom.project.model import Run

ROWS_NAMED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    add = parser.add_argument
    add(
        "data",
        metavar="DATA",
        type=Path,
        nargs="?",
        help="rows or pictures; the target may be absent",
    )
    add("-o", "--output", metavar="OUT.csv", type=Path, help="a .csv or .xlsx file to write")
    add("--mark-outside", action="store_true", help=f"add a last column, {FAR_COLUMN}")
    add = parser.add_argument_group("a series").add_argument
    add("--forecast", metavar="N", type=int, help="go N steps beyond DATA, or the training data")
    add = parser.add_argument_group("a language model (DATA may hold the prompt)").add_argument
    add("--prompt", metavar="TEXT", help="the words to go on from")
    add("--length", metavar="N", type=int, default=writing.LENGTH, help="default: %(default)s")
    add(
        "--temperature",
        metavar="X",
        type=float,
        default=writing.TEMPERATURE,
        help="default: %(default)s",
    )
    add("--seed", metavar="N", type=int, default=0, help="another seed writes another text")
    add_reading_options(parser)


def run(arguments: argparse.Namespace) -> None:
    output, data = arguments.output, arguments.data
    for given in filter(None, (arguments.project, data)):
        if output and output.exists() and given.exists() and output.samefile(given):
            raise Refusal(f"Writing to {output} would replace an input. Name another file.")
    trained, progress = open_run(arguments), terminal_progress()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    if arguments.forecast is not None:
        past = forecasts.past_of(trained, None, data, progress)
        found = forecasts.look_ahead(trained.model, past, arguments.forecast, progress)
        columns = forecasts.forecast_columns(trained.encoder, past, found)
        say(forecasts.forecast_note(trained.encoder))
        _write(output, list(columns), list(columns.values()))
    elif isinstance(trained.encoder.inputs, TextInputs):
        _continue_text(trained, arguments)
    elif arguments.prompt is not None:
        raise Refusal(f"{trained.name} is not a language model. Give it DATA, not a prompt.")
    elif not data:
        ahead = ", or add --forecast N" * forecasts.can_forecast(trained.encoder)
        raise Refusal(f"There is nothing to predict. Name the DATA after the project{ahead}.")
    else:
        new = read_new(data, trained.encoder, progress, reading_from(arguments))
        predictions = predict(trained.model, new, progress)
        for note in predictions.notes:
            say(note)
        if len(far := np.flatnonzero(predictions.far != "")) and not arguments.mark_outside:
            rows = ", ".join(map(str, far[:ROWS_NAMED] + 1)) + ", …" * (len(far) > ROWS_NAMED)
            say(f"Outside the range: row{'s' * (len(far) > 1)} {rows}. --mark-outside marks them.")
        _write(output, *predictions.table(arguments.mark_outside))


def _write(path: Path | None, names: list[str], columns: Sequence[spreadsheet.Column]) -> None:
    if path:
        spreadsheet.save_columns(path, names, columns, terminal_progress())
    else:
        spreadsheet.write_csv(sys.stdout, names, columns)


def _text_in(path: Path, arguments: argparse.Namespace) -> str:
    from layerloom.data.media.text import read_characters

    if not path.is_file():
        raise Refusal(f"There is no file {path}. To type a prompt, use --prompt.")
    return "".join(map(chr, read_characters(path, reading_from(arguments))[0].tolist()))


def _continue_text(trained: Run, arguments: argparse.Namespace) -> None:
    if arguments.data and arguments.prompt is not None:
        raise Refusal("There are two prompts. Give DATA or --prompt, not both.")
    if arguments.seed < 0:
        raise Refusal("--seed must be 0 or more.")
    prompt = _text_in(arguments.data, arguments) if arguments.data else arguments.prompt or ""
    if note := writing.prompt_note(trained.model, prompt):
        say(note)
    letters = writing.continuation(
        trained.model, prompt, arguments.length, arguments.temperature, arguments.seed
    )
    text = f"{prompt}{''.join(letters)}\n"
    if arguments.output:
        with replacing(arguments.output) as draft:
            draft.write_text(text, encoding="utf-8")
    else:
        sys.stdout.write(text)
