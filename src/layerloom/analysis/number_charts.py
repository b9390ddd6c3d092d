"""How predicted numbers, and an autoencoder's copies, differ from the real ones."""

import numpy as np

from layerloom.analysis.cases import Answers, spread_over
from layerloom.analysis.figures import (
    Bars,
    Chart,
    Figure,
    Gallery,
    Series,
    as_pictures,
    guide,
    histogram,
    side_by_side,
)
from layerloom.analysis.metrics import row_errors
from layerloom.analysis.wording import number
from layerloom.data.encoding import Numbers, TableInputs

MOST_POINTS = 3000
MOST_BARS = 20
PICTURES = 12


def number_charts(answers: Answers, place: int = 0) -> list[Chart]:
    """For the target at that place among several."""
    cases = answers.cases
    assert isinstance(cases.encoder.target, Numbers)
    name = cases.encoder.target.columns[place]
    observed, predicted = cases.truth[:, place], answers.guesses[:, place]
    residuals = observed - predicted
    # The worst rows are always drawn, since they are what one looks for.
    worst = np.argsort(np.abs(residuals))[-50:]
    some = np.union1d(spread_over(np.arange(len(observed)), MOST_POINTS), worst)
    ends = [min(observed.min(), predicted.min()), max(observed.max(), predicted.max())]
    of = f" It shows {len(some):,} of {len(observed):,} rows." * (len(some) < len(observed))
    charts = [
        Chart(
            "Predicted against observed",
            f"Perfect predictions lie on the dashed line.{of}",
            f"Observed {name}",
            f"Predicted {name}",
            [Series(name, observed[some], predicted[some], "points"), guide(ends, ends, "Perfect")],
        ),
        Chart(
            "Residuals",
            f"A bend or a funnel is a pattern that the network has missed.{of}",
            f"Predicted {name}",
            "Observed − predicted",
            [
                Series(name, predicted[some], residuals[some], "points"),
                guide([predicted.min(), predicted.max()], [0, 0], "Perfect"),
            ],
        ),
        Chart(
            "Spread of the residuals",
            "A heap that is not centred on zero means that predictions run high or low.",
            "Observed − predicted",
            "Rows",
            [histogram("Rows", residuals)],
        ),
    ]
    inputs = cases.encoder.inputs
    if not (isinstance(inputs, TableInputs) and inputs.window):
        return charts
    times = np.arange(1, len(observed) + 1) if cases.times is None else cases.times
    order = np.argsort(times, kind="stable")[-MOST_POINTS:]
    over_time = Chart(
        "One step ahead",
        "Each forecast is made from the real values before it.",
        "Step" if cases.times is None else inputs.time_column or "date",
        name,
        [
            Series("Observed", times[order], observed[order]),
            Series("Forecast", times[order], predicted[order], colour=1),
        ],
        dates=cases.dated,
    )
    return [over_time, *charts]


def reconstruction_figures(answers: Answers) -> list[Figure]:
    inputs, truth = answers.cases.encoder.inputs, answers.cases.truth
    errors = row_errors(truth, answers.guesses)
    figures: list[Figure] = [
        Chart(
            "Error per sample",
            "Samples far to the right are unlike those that the network learnt from.",
            "RMSE of the copy",
            "Samples",
            [histogram("Samples", errors)],
        )
    ]
    if isinstance(inputs, TableInputs):
        squares = ((truth - answers.guesses) ** 2).reshape(-1, inputs.shape[-1]).mean(axis=0)
        each = np.sqrt([squares[block].mean() for block in inputs.blocks.values()])
        order = np.argsort(-each)[:MOST_BARS]
        names, values = [inputs.columns[place].name for place in order], each[order]
        caption = "Columns with long bars are those that the narrow middle loses."
        figures.append(
            Bars(
                "Error per column", caption, "RMSE, in scaled units", names, values, values, values
            )
        )
    elif len(inputs.shape) == 3:
        order = np.argsort(errors)
        typical = order[
            np.linspace(0, 0.9 * (len(order) - 1), min(PICTURES, len(order)), dtype=int)
        ]
        for title, places in (
            ("Typical copies", typical),
            ("Worst copies", order[::-1][:PICTURES]),
        ):
            real, copy = (x[places].reshape(-1, *inputs.shape) for x in (truth, answers.guesses))
            pairs = side_by_side(as_pictures(real), as_pictures(copy, like=real))
            labels = [f"RMSE {number(error, 3)}" for error in errors[places]]
            figures.append(Gallery(title, "Each picture, then the network's copy.", pairs, labels))
    return figures
