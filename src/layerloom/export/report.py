"""The results as one HTML file that needs nothing else. Users' text stays text in it."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from layerloom.analysis import class_charts, importance, number_charts, response, saliency
from layerloom.analysis.cases import Answers, kind_of, share_of
from layerloom.analysis.figures import Bars, Chart, Confusion, Figure, Gallery, Listing
from layerloom.analysis.score_figures import breakdown, comparison, score_listing
from layerloom.analysis.wording import Scores, rows_judged
from layerloom.data.encoding import Numbers
from layerloom.data.findings import counted
from layerloom.engine.ops import Array
from layerloom.export.svg import COLOURS, bars_svg, chart_svg
from layerloom.files import replacing
from layerloom.progress import Progress, quietly
from layerloom.project.model import Run

MOST_RESPONSES, MOST_TARGETS = 4, 8
Sections = dict[str, Sequence[Figure]]

STYLE = """
:root { color-scheme: light dark; --text: #1c2330; --muted: #5f6b7c; --page: #f3f4f6;
  --card: #fff; --rule: #dfe3e9; --better: #0a7d5c; --same: #9a5b00; --worse: #c2331a; }
@media (prefers-color-scheme: dark) { :root { --text: #e6e9ef; --muted: #9aa4b4; --page: #1b1e24;
  --card: #242830; --rule: #3a404b; --better: #43c9a0; --same: #f0b445; --worse: #ff8068; } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--text); background: var(--page);
  max-width: 1000px; margin: 32px auto; padding: 0 20px; overflow-wrap: anywhere; }
h1 { margin-bottom: 0; } h2 { margin-top: 32px; } h3 { margin: 0 0 8px; font-size: 1em; }
section { display: flex; flex-wrap: wrap; gap: 16px; }
figure, .verdict { background: var(--card); border: 1px solid var(--rule); border-radius: 8px;
  margin: 0; padding: 16px; box-sizing: border-box; break-inside: avoid; }
figure { flex: 1 1 440px; min-width: 0; overflow-x: auto; } figure.wide { flex-basis: 100%; }
.verdict { font-size: 1.2em; margin: 16px 0; border-left: 5px solid var(--edge); }
.better { --edge: var(--better); } .same { --edge: var(--same); } .worse { --edge: var(--worse); }
.muted, figcaption { color: var(--muted); font-size: .9em; } .warning { color: var(--same); }
table { border-collapse: collapse; width: 100%; margin-bottom: 8px; overflow-wrap: normal; }
th, td { padding: 4px 8px; text-align: right; border-bottom: 1px solid var(--rule); }
th { font-weight: 500; } tr > :first-child { text-align: left; }
thead th { color: var(--muted); } .matrix td, .matrix thead th { text-align: center; }
svg { display: block; width: 100%; max-width: 480px; margin: auto; }
text { font-size: 11.5px; fill: var(--muted); } path { fill: none; } rect { fill: currentColor; }
.grid { stroke: var(--rule); } .whisker { stroke: var(--text); } .quiet { color: #9aa4b4; }
.guide { stroke: var(--muted); stroke-dasharray: 5 4; }
.line { stroke: currentColor; stroke-width: 1.8; stroke-linejoin: round; }
.dots { stroke: currentColor; stroke-linecap: round; stroke-width: 6; }
.many { stroke-width: 3; opacity: .6; }
.key { margin-right: 12px; font-size: .9em; display: inline-block; }
.c0 { color: #1f83c4; } .c1 { color: #e69f00; } .c2 { color: #009e73; } .c3 { color: #cc79a7; }
.c4 { color: #56b4e9; } .c5 { color: #d55e00; } .c6 { color: #a08c00; } .c7 { color: #808080; }
.tile { display: inline-block; width: 144px; margin: 0 8px 8px 0; text-align: center;
  vertical-align: top; font-size: .85em; }
img { display: block; width: 100%; image-rendering: pixelated; }
"""


def save_report(
    path: Path,
    run: Run,
    scores: Scores,
    answers: Answers | None,
    folds: Scores | None = None,
    progress: Progress = quietly,
) -> None:
    """Without `answers`, the report holds what the scores alone can show."""
    sections: Sections = {"Scores": _score_figures(scores)}
    if answers:
        sections |= _sections(run, scores, answers, progress)
    notes = [f"<p class='warning'>{escape(text)}</p>" for text in scores["warnings"]]
    notes += [f"<p class='muted'>{escape(text)}</p>" for text in scores["notes"]]
    body = [
        f"<h1>{escape(run.name)}</h1><p class='muted'>{escape(_about(run, scores))}</p>",
        _verdict(scores),
        *notes,
        *(_section(title, figures) for title, figures in sections.items() if figures),
    ]
    if folds:
        body.append(_section("Cross-validation", _score_figures(folds), _verdict(folds)))
    page = (
        "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>"
        "<meta name='viewport' content='width=device-width, initial-scale=1'>"
        f"<title>{escape(run.name)} – Layerloom</title><style>{STYLE}</style></head>\n"
        "<body>\n" + "\n".join(body) + "\n</body></html>\n"
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _about(run: Run, scores: Scores) -> str:
    weights = sum(array.size for array in run.snapshot.weights.values())
    epochs = run.snapshot.step // max(1, run.snapshot.steps_per_epoch)
    source = Path(run.design.recipe.path).name if run.design.recipe else ""
    return (
        f"A network of {counted(weights, 'weight')}, trained for {counted(epochs, 'epoch')}"
        f"{f' on {source}' * bool(source)} and scored on {rows_judged(scores)}."
    )


def _score_figures(scores: Scores) -> list[Figure]:
    parts = breakdown(scores)
    return [score_listing(scores, intervals=True), comparison(scores), *([parts] if parts else [])]


def _sections(run: Run, scores: Scores, answers: Answers, progress: Progress) -> Sections:
    encoder, sections = run.encoder, Sections()
    progress(0, "Drawing the charts")
    if kind_of(encoder) == "classes":
        sections["Mistakes"] = [class_charts.confusion(answers)]
        if classes := class_charts.classes_to_show(answers):
            sections["Curves"] = class_charts.curves(answers, classes)
    elif kind_of(encoder) == "text":
        sections["Guesses"] = class_charts.text_charts(answers)
    elif isinstance(encoder.target, Numbers):
        for place, name in enumerate(encoder.target.columns[:MOST_TARGETS]):
            sections[f"Errors in {name}"] = number_charts.number_charts(answers, place)
    else:
        sections["Copies"] = number_charts.reconstruction_figures(answers)
    rest = share_of(progress, 0.2, 1)
    if importance.has_columns(encoder):
        bars = importance.importance(run.model, answers.cases, scores["headline"], rest)
        top = bars.names[:MOST_RESPONSES] if response.responsive_columns(encoder) else []
        responses = [response.mean_response(run.model, answers.cases, name) for name in top]
        sections["Inputs"] = [bars, *responses]
    elif saliency.has_saliency(encoder):
        sections["Inputs"] = [saliency.saliency(run.model, answers, rest)]
    return sections


def _verdict(scores: Scores) -> str:
    return f"<p class='verdict {escape(scores['outcome'])}'>{escape(scores['verdict'])}</p>"


def _section(title: str, figures: Iterable[Figure], opening: str = "") -> str:
    return f"<h2>{escape(title)}</h2>{opening}<section>{''.join(map(_figure, figures))}</section>"


def _figure(figure: Figure) -> str:
    match figure:
        case Chart():
            body = chart_svg(figure) + "".join(
                f"<span class='key'><b class='c{one.colour % COLOURS}'>●</b> "
                f"{escape(one.name)}</span>"
                for one in figure.series
                if one.style != "guide" and one.name not in figure.y_label
            )
        case Bars():
            body = bars_svg(figure)
        case Confusion():
            body = _matrix(figure)
        case Listing():
            rows = ([f"<td>{escape(cell)}</td>" for cell in row] for row in figure.rows)
            body = _table(figure.header, rows)
        case Gallery():
            body = "".join(map(_tile, figure.pictures, figure.labels))
    wide = isinstance(figure, Gallery | Confusion) or figure.title == "Scores"
    return (
        f"<figure class='{'wide' * wide}'><h3>{escape(figure.title)}</h3>{body}"
        f"<figcaption>{escape(figure.caption)}</figcaption></figure>"
    )


def _matrix(matrix: Confusion) -> str:
    def cell(count: int, total: int) -> str:
        shade = 0.08 + 0.5 * count / total if count else 0
        return f"<td style='background: rgba(31, 131, 196, {shade:.2f})'>{count:,}</td>"

    rows = (
        [f"<th>{escape(name)}</th>", *(cell(count, sum(counts)) for count in counts)]
        for name, counts in zip(matrix.names, matrix.counts.tolist(), strict=True)
    )
    return _table(["True ↓ Predicted →", *matrix.names], rows, "matrix")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], kind: str = "") -> str:
    """`rows` are cells that are HTML already."""
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(cells)}</tr>" for cells in rows)
    return f"<table class='{kind}'><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _tile(picture: Array, label: str) -> str:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(picture).save(file, "PNG")
    source = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
    return f"<span class='tile'><img src='{source}' alt=''>{escape(label)}</span>"
