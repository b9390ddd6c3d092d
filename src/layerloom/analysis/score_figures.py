"""Figures that need only the stored scores, so a run shows them without its data."""

import numpy as np

from layerloom.analysis.figures import Bars, Listing
from layerloom.analysis.wording import (
    LOWER_IS_BETTER,
    SCORE_NAMES,
    Scores,
    guesser_name,
    number,
    score_text,
)


def _guessers(scores: Scores) -> dict[str, Scores]:
    """The network, then its rivals from the best down."""
    key = scores["headline"]
    sign = 1 if key in LOWER_IS_BETTER else -1
    rivals = sorted(scores["baselines"].items(), key=lambda item: sign * (item[1][key] or 0))
    return {"network": scores, **dict(rivals)}


def comparison(scores: Scores) -> Bars:
    key, guessers = scores["headline"], _guessers(scores)
    values = np.array([each[key] for each in guessers.values()], float)
    ends = [
        scores["intervals"].get(name, {}).get(key, (value, value))
        for name, value in zip(guessers, values, strict=True)
    ]
    lows, highs = np.array(ends).T
    unit, label = (100, "Accuracy (%)") if key == "accuracy" else (1, SCORE_NAMES[key])
    return Bars(
        "Against simpler guesses",
        "The whiskers are 95% bootstrap intervals.",
        label + ", lower is better" * (key in LOWER_IS_BETTER),
        [guesser_name(name, scores["kind"]) for name in guessers],
        unit * values,
        unit * lows,
        unit * highs,
        lead=1,
    )


def score_listing(scores: Scores, intervals: bool = False) -> Listing:
    keys = [key for key in SCORE_NAMES if key in scores]

    def cell(name: str, figures: Scores, key: str) -> str:
        text, ends = score_text(key, figures[key]), scores["intervals"].get(name, {}).get(key)
        if intervals and ends:
            text += f" ({score_text(key, ends[0])} to {score_text(key, ends[1])})"
        return text

    rows = [
        [guesser_name(name, scores["kind"]), *(cell(name, figures, key) for key in keys)]
        for name, figures in _guessers(scores).items()
    ]
    caption = "In brackets, 95% bootstrap intervals." * bool(intervals and scores["intervals"])
    return Listing("Scores", caption, ["", *(SCORE_NAMES[key] for key in keys)], rows)


def breakdown(scores: Scores) -> Listing | None:
    """The scores class by class or target by target, or a language model's own measures."""
    if "classes" in scores:
        keys: tuple[str, ...] = ("precision", "recall", "f1")
        return Listing(
            "Class by class",
            "Precision is the share of a class's predictions that are right. "
            "Recall is the share of its rows that are found.",
            ["Class", "Precision", "Recall", "F1", "Rows"],
            [
                [name, *(score_text(key, each[key]) for key in keys), f"{each['rows']:,}"]
                for name, each in scores["classes"].items()
            ],
        )
    if "folds" in scores:
        keys = tuple(key for key in SCORE_NAMES if key in scores)
        return Listing(
            "Fold by fold",
            "Each fold trains the same design from fresh weights, without the rows that it tests.",
            ["Fold", *(SCORE_NAMES[key] for key in keys), "Rows"],
            [
                [str(place), *(score_text(key, each[key]) for key in keys), f"{each['rows']:,}"]
                for place, each in enumerate(scores["folds"], start=1)
            ],
        )
    if "targets" in scores:
        keys = ("rmse", "mae", "r2")
        return Listing(
            "Target by target",
            "RMSE and MAE are in each target's own units.",
            ["Target", *(SCORE_NAMES[key] for key in keys)],
            [
                [name, *(score_text(key, each[key]) for key in keys)]
                for name, each in scores["targets"].items()
            ],
        )
    if "perplexity" in scores:
        loss = scores["log_loss"]
        return Listing(
            "As a language model",
            "Perplexity is how many characters the network is torn between, on average.",
            ["", "Loss (nats)", "Bits per character", "Perplexity"],
            [["Network", number(loss), number(loss / np.log(2)), number(scores["perplexity"])]],
        )
    return None
