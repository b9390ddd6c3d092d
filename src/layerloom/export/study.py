"""Gathering what the Results page, the report and `layerloom evaluate` show about a run."""

from dataclasses import dataclass
from pathlib import Path

from layerloom.analysis.cases import Answers, answer, held_back, share_of
from layerloom.analysis.wording import Scores
from layerloom.data.dataset import Dataset
from layerloom.data.new_rows import NewRows, read_new
from layerloom.data.reading import Reading
from layerloom.errors import Refusal
from layerloom.progress import Progress
from layerloom.project.model import Run
from layerloom.project.runs import dataset_of


@dataclass(frozen=True, eq=False)
class Study:
    run: Run
    scores: Scores
    dataset: Dataset | None
    answers: Answers | None
    problem: str = ""
    """Why the training data could not be had."""


def study(
    run: Run,
    loaded: Dataset | None,
    other: Path | None,
    progress: Progress,
    reading: Reading | None = None,
) -> Study:
    """Judge a run on its test rows, or on the `other` file."""
    from layerloom.analysis.evaluation import answers_and_scores, judge
    from layerloom.analysis.new_cases import new_cases

    try:
        dataset = loaded or dataset_of(run, share_of(progress, 0, 0.3))
    except Refusal as refusal:
        if not other and not run.scores:
            raise
        if not other:
            return Study(run, run.scores, None, None, str(refusal))
        dataset = None
    rest = share_of(progress, 0.3, 1)
    if other:
        new = read_new(other, run.encoder, share_of(rest, 0, 0.2), reading)
        doubts = _doubts(run, dataset, new, other)
        recipe = (dataset and dataset.settled) or run.design.recipe
        cases = new_cases(new, other, run.encoder, doubts, recipe)
        answers = answer(run.model, cases, share_of(rest, 0.2, 0.5))
        scores = judge(run.model, answers, dataset, share_of(rest, 0.5, 1))
        return Study(run, scores, dataset, answers)
    assert dataset
    if run.scores:
        return Study(run, run.scores, dataset, answer(run.model, held_back(dataset), rest))
    answers, scores = answers_and_scores(run.model, dataset, rest)
    return Study(run, scores, dataset, answers)


def _doubts(run: Run, trained_on: Dataset | None, new: NewRows, path: Path) -> list[str]:
    """A leak is as much a leak in another file. Faults of the old split are not."""
    findings, recipe = trained_on.findings if trained_on else (), run.design.recipe
    doubts = [one.message for one in findings if one.serious and one.kind == "leak"]
    is_the_file = trained_on and recipe and Path(recipe.path).resolve() == path.resolve()
    if is_the_file or new.table.fingerprint == run.fingerprint:
        doubts.insert(0, f"The network was trained on {path.name}, so these scores flatter it.")
    return doubts
