"""Charts as inline SVG for the report. Colours come from its style sheet, by class."""

from collections.abc import Callable, Iterator, Sequence
from html import escape
from math import ceil, floor, log10

import numpy as np

from layerloom.analysis.figures import Bars, Chart, Series
from layerloom.engine.ops import Array

WIDTH, HEIGHT = 440, 300
COLOURS = 8
Scale = Callable[[Array], Array]
Ticks = list[tuple[float, str]]


def chart_svg(chart: Chart) -> str:
    xs, ys = ([getattr(one, axis) for one in chart.series] for axis in "xy")
    ys.append(np.array(chart.y_range or (), float))
    for one in chart.series:
        if one.style == "columns":
            xs.append(np.concatenate([one.x - _gap(one) / 2, one.x + _gap(one) / 2]))
            ys.append(np.zeros(1))
    x_ends, y_ends = (-0.5, len(chart.ticks) - 0.5) if chart.ticks else _ends(xs), _ends(ys)
    if chart.ticks:
        x_ticks: Ticks = [(place, _cut(name, 14)) for place, name in enumerate(chart.ticks)]
    else:
        x_ticks = (_date_ticks if chart.dates else _ticks)(*x_ends)
    y_ticks, slanted = _ticks(*y_ends), len(chart.ticks) > 4
    left, right = 32 + 7 * max(len(text) for _, text in y_ticks), WIDTH - 14
    top, bottom = 8, HEIGHT - (84 if slanted else 42)
    across, up = _scale(x_ends, left, right), _scale(y_ends, bottom, top)
    parts = list(_x_axis(x_ticks, across, top, bottom, slanted))
    for value, text in y_ticks:
        y = float(up(np.array(value)))
        parts += [_line(left, y, right, y, "grid"), _text(left - 6, y + 4, text, "end")]
    parts.append(_text((left + right) / 2, HEIGHT - 6, _cut(chart.x_label, 60)))
    parts.append(_text(12, (top + bottom) / 2, _cut(chart.y_label, 36), turn=-90))
    parts += [_series(one, across, up) for one in chart.series]
    return _svg(chart.title, HEIGHT, parts)


def bars_svg(bars: Bars) -> str:
    names = [_cut(name, 24) for name in bars.names]
    left, step = 16 + 6.6 * max(map(len, names)), 30 if len(names) < 8 else 20
    bottom = 4 + step * len(names)
    ends = _ends([bars.values, bars.lows, bars.highs, np.zeros(1)])
    across = _scale(ends, left, WIDTH - 14)
    parts = list(_x_axis(_ticks(*ends), across, 4, bottom))
    zero = float(across(np.array(0)))
    spans = across(np.stack([bars.values, bars.lows, bars.highs], axis=1))
    for place, (name, (end, low, high)) in enumerate(zip(names, spans, strict=True)):
        y = 4 + step * (place + 0.5)
        colour = "quiet" if 0 < bars.lead <= place else "c0"
        parts.append(_text(left - 6, y + 4, name, "end"))
        parts.append(_box(min(zero, end), y - 0.3 * step, abs(end - zero), 0.6 * step, colour))
        if high > low:
            parts.append(_line(low, y, high, y, "whisker"))
            parts += [_line(x, y - 4, x, y + 4, "whisker") for x in (low, high)]
    parts.append(_text((left + WIDTH) / 2, bottom + 36, bars.label))
    return _svg(bars.title, bottom + 42, parts)


def _series(series: Series, across: Scale, up: Scale) -> str:
    known = np.isfinite(series.x) & np.isfinite(series.y)
    x, y, colour = across(series.x[known]), up(series.y[known]), f"c{series.colour % COLOURS}"
    if series.style == "columns":
        width, zero = abs(np.diff(across(np.array([0, _gap(series)])))[0]), float(up(np.array(0)))
        return "".join(
            _box(middle - 0.45 * width, top, 0.9 * width, zero - top, colour)
            for middle, top in zip(x, y, strict=True)
        )
    places = [f"{a:.1f} {b:.1f}" for a, b in zip(x, y, strict=True)]
    if not places:
        return ""
    line = f'<path class="{"guide" if series.style == "guide" else "line " + colour}" d="M'
    line += "L".join(places) + '"/>'
    size = "few" if len(places) < 200 else "many"
    dots = f'<path class="dots {size} {colour}" d="M{"h0M".join(places)}h0"/>'
    return {"points": dots, "marked": line + dots}.get(series.style, line)


def _x_axis(
    ticks: Ticks, across: Scale, top: float, bottom: float, slanted: bool = False
) -> Iterator[str]:
    for value, text in ticks:
        x = float(across(np.array(value)))
        yield _line(x, top, x, bottom, "grid")
        yield _text(x, bottom + 16, text, "end" if slanted else "middle", -35 * slanted)


def _gap(series: Series) -> float:
    return float(series.x[1] - series.x[0])


def _ends(arrays: Sequence[Array]) -> tuple[float, float]:
    values = np.concatenate([np.zeros(0), *arrays])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    margin = 0.03 * (high - low) if high - low > 1e-9 * abs(high) else 0.1 * abs(high) or 1
    return low - margin, high + margin


def _scale(ends: tuple[float, float], start: float, stop: float) -> Scale:
    return lambda values: start + (values - ends[0]) / (ends[1] - ends[0]) * (stop - start)


def _ticks(low: float, high: float) -> Ticks:
    """Round numbers, about five of them."""
    power = floor(log10((high - low) / 6))
    step = next(n * 10.0**power for n in (1, 2, 5, 10) if n * 10.0**power >= (high - low) / 6)
    values = [n * step for n in range(ceil(low / step), floor(high / step) + 1)]
    form = f",.{max(0, -floor(log10(step)))}f" if 1e-5 <= step < 1e7 else ".4g"
    return [(value, format(value, form)) for value in values]


def _date_ticks(low: float, high: float) -> Ticks:
    unit = "M" if high - low > 150 else "D" if high - low > 5 else "m"
    moments = (np.linspace(low, high, 9)[1::2] * 86_400).astype("M8[s]").astype(f"M8[{unit}]")
    days = moments.astype("M8[s]").astype(float) / 86_400
    return [(day, str(when).replace("T", " ")) for day, when in zip(days, moments, strict=True)]


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _text(x: float, y: float, text: str, anchor: str = "middle", turn: int = 0) -> str:
    place = f"translate({x:.1f} {y:.1f})" + f" rotate({turn})" * bool(turn)
    return f'<text transform="{place}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, kind: str) -> str:
    return f'<path class="{kind}" d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}"/>'


def _box(x: float, y: float, width: float, height: float, kind: str) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect class="{kind}" x="{x:.1f}" y="{y:.1f}" {size}/>'


def _svg(title: str, height: float, parts: Sequence[str]) -> str:
    opening = f'<svg viewBox="0 0 {WIDTH} {height}" role="img" aria-label="{escape(title)}">'
    return f"{opening}{''.join(parts)}</svg>"
