"""How scores are put into words, in the window, the report and the terminal alike."""

from collections.abc import Mapping, Sequence
from math import floor, log10
from typing import Any

from layerloom.data.findings import counted

Scores = Mapping[str, Any]
"""What `layerloom evaluate --json` prints."""

SCORE_NAMES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
}
LOWER_IS_BETTER = ("rmse", "mae")
SLIGHT_GAIN = 0.03
"""With many rows even a trifling lead is sure. This share of the rival's error is a trifle."""


def guesser_name(guesser: str, kind: str) -> str:
    linear = {"text": "Letter pairs", "reconstruction": "Linear (PCA)"}.get(kind, "Linear model")
    names = {"constant": "Constant guess", "linear": linear, "last_value": "Last value again"}
    return names.get(guesser, "Network")


def number(value: float | None, digits: int = 4) -> str:
    """About so many significant digits, without an exponent unless the size calls for one."""
    if value is None or value != value:
        return "–"
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(0, digits - 1 - floor(log10(abs(value))))}f}"


def score_text(key: str, value: float | None) -> str:
    if value is None or key in LOWER_IS_BETTER:
        return number(value)
    if key == "accuracy":
        return f"{min(value, 0.999) if value < 1 else value:.1%}"  # 100% means every row.
    return f"{value:z.3f}" if abs(value) < 100 else number(value, 3)


def rows_judged(scores: Scores) -> str:
    """Such as "69 test rows"."""
    noun = "character" if scores["kind"] == "text" else "row"
    return counted(scores["rows"], f"{scores['origin']} {noun}")


def verdict(scores: Scores, rival: str, gain: Sequence[float]) -> tuple[str, str]:
    """A word and a sentence, from the interval of the network's gain over its best rival."""
    key = scores["headline"]
    what = "accuracy" if key == "accuracy" else SCORE_NAMES[key].replace("Macro", "macro")
    ours, theirs = score_text(key, scores[key]), score_text(key, scores["baselines"][rival][key])
    linear = "guessing from the letter before" if scores["kind"] == "text" else "a linear model"
    other = {"constant": "a constant guess", "last_value": "repeating the last value"}.get(
        rival, linear
    )
    both = f"the network's {what} is {ours}, against {theirs} for {other}"
    if gain[0] > 0:
        perfect = 0 if key in LOWER_IS_BETTER else 1
        errors = [abs(perfect - each[key]) for each in (scores, scores["baselines"][rival])]
        slight = errors[0] > (1 - SLIGHT_GAIN) * errors[1]
        return "better", f"{'Barely worth' if slight else 'Worth'} it: {both}."
    if gain[1] < 0:
        return "worse", f"Not worth it: {both}."
    if ours == theirs:
        return "same", f"No clear gain: the network's {what} is {ours}, and so is that of {other}."
    return "same", f"No clear gain: {both}, a gap that chance could explain."
