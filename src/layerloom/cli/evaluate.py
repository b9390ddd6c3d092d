"""`layerloom evaluate`: a run's scores beside the baselines', and whether it was worth training."""

import argparse
import json
from pathlib import Path
from typing import Any

from layerloom.analysis.figures import Listing
from layerloom.analysis.score_figures import breakdown, score_listing
from layerloom.analysis.wording import Scores, rows_judged
from layerloom.cli.choosing import add_project, open_run
from layerloom.cli.data_options import add_reading_options, reading_from
from layerloom.cli.main import say, terminal_progress
from layerloom.errors import Refusal
from layerloom.export.study import study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_project(parser)
    parser.add_argument(
        "data", metavar="DATA", type=Path, nargs="?",
        help="data with the right answers; without it, the held-back test rows",
    )  # fmt: skip
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    parser.add_argument(
        "--report", metavar="OUT.html", type=Path, help="also write a report with every chart"
    )
    parser.add_argument(
        "--folds", metavar="N", type=int, help="also cross-validate, training the design N times"
    )
    add_reading_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.report and arguments.report.suffix.lower() not in (".html", ".htm"):
        raise Refusal(f"The report is a web page, so end {arguments.report} in .html.")
    if arguments.folds is not None and not 2 <= arguments.folds <= 100:
        raise Refusal("--folds must be from 2 to 100. Try 5.")
    trained, progress = open_run(arguments), terminal_progress()
    scores: dict[str, Any] = dict(trained.scores)
    if arguments.data or arguments.report or arguments.folds or not scores:
        found = study(trained, None, arguments.data, progress, reading_from(arguments))
        scores = dict(found.scores)
        if found.problem and not arguments.data:
            say(f"{found.problem} These are the stored scores.")
        if arguments.folds:
            from layerloom.analysis.cross_validation import cross_validate

            if not found.dataset:
                raise Refusal("Cross-validation needs the training data. Put it back first.")
            design = trained.design
            scores["cross_validation"] = cross_validate(
                design.network, design.settings, found.dataset, arguments.folds, progress
            )
        if arguments.report:
            from layerloom.export.report import save_report

            folds = scores.get("cross_validation")
            save_report(arguments.report, trained, scores, found.answers, folds, progress)
            say(f"Wrote {arguments.report}.")
    for message in (*scores["warnings"] * arguments.json, *scores["notes"]):
        say(message)
    if arguments.json:
        print(json.dumps(scores, indent=2))
        return
    print(_described(f"{trained.name}, on {rows_judged(scores)}", scores))
    if folds := scores.get("cross_validation"):
        print("\n" + _described(f"On {rows_judged(folds)}", folds))
    elif scores["few_rows"] and not arguments.data and scores["kind"] in ("classes", "numbers"):
        say("These are too few rows to trust. Add --folds 5 to cross-validate.")


def _described(heading: str, scores: Scores) -> str:
    listings = filter(None, [score_listing(scores, intervals=True), breakdown(scores)])
    doubts = [f"Beware: {warning}" for warning in scores.get("warnings", ())]
    return "\n\n".join(["\n".join([heading, scores["verdict"], *doubts]), *map(_aligned, listings)])


def _aligned(listing: Listing) -> str:
    rows = [listing.header, *listing.rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = [
        "   ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
    ]
    return "\n".join([*lines, listing.caption]).rstrip()
