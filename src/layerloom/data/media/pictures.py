"""A folder of pictures as a source of samples."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from layerloom.data.encoding import ArrayInputs
from layerloom.data.findings import Finding, counted
from layerloom.data.media import decoding
from layerloom.data.media.folders import Listing, list_folder, places
from layerloom.data.media.labels import Labels, labels_from, labels_within
from layerloom.data.media.limits import MOST_SIDE
from layerloom.data.media.pixels import SIXTEEN_BITS, TWELVE_BITS, Picture, Rule, is_full_range
from layerloom.data.media.sources import CLASS, FILE, ArraySource, Skipped, word_column
from layerloom.data.recipe import Recipe
from layerloom.data.table import Column
from layerloom.errors import Refusal
from layerloom.progress import Progress


def read_pictures(root: Path, recipe: Recipe, progress: Progress) -> ArraySource:
    listing = list_folder(root, progress)
    found = places(listing.pictures)
    labels = None
    if recipe.labels_path:
        labels = labels_from(Path(recipe.labels_path), listing.pictures, progress)
    elif len({name for name, _ in found} - {""}) < 2 or set(recipe.targets) - {CLASS}:
        labels = labels_within(listing, progress)
    if labels:
        found = [("", part) for part in labels.parts.tolist()]
        wanted, reason = labels.rows >= 0, f"is not named in {labels.path.name}"
    else:
        wanted, reason = np.array([bool(name) for name, _ in found]), "is in no class folder"
        if not wanted.any():
            wanted[:] = True  # They can still train an autoencoder, or be given a table.
    skipped = listing.skipped + [
        Skipped(listing.pictures[at], reason) for at in np.flatnonzero(~wanted)
    ]
    chosen = np.flatnonzero(wanted)
    names = [listing.pictures[at] for at in chosen]

    sizes = decoding.survey(root, names)
    size = recipe.picture_size or decoding.suitable_size(sizes)
    if max(size) > MOST_SIDE:
        raise Refusal(f"A picture's side may be at most {MOST_SIDE:,} pixels. {decoding.SMALLER}")
    decoded = decoding.decode(root, names, Rule(size, recipe.resize, recipe.background), progress)
    chosen, pictures = chosen[decoded.kept], decoded.pictures
    names = [listing.pictures[at] for at in chosen]
    pages, channels = _pages_and_channels(pictures, names, recipe)
    white = decoding.white_level(pictures)
    findings = _about_depth(pictures, white) + list(labels.findings if labels else ())
    columns = _columns(names, [found[at][0] for at in chosen], labels, chosen)
    return ArraySource(
        decoding.stacked(pictures, channels, white),
        np.array([found[at][1] for at in chosen], np.int8),
        columns,
        () if labels or CLASS not in columns else (CLASS,),
        white,
        tuple(findings),
        tuple(skipped + decoded.skipped),
        tuple(size for size, _ in sizes.most_common()) or (size,),
        pages,
        str(labels.path) if labels else "",
    )


def read_pictures_like(
    path: Path, inputs: ArrayInputs, targets: Sequence[str], progress: Progress
) -> ArraySource:
    """Every picture at `path`, labelled or not, read by the rules that training used."""
    listing = list_folder(path, progress) if path.is_dir() else Listing(path.parent, [path.name])
    height, width, channels = inputs.shape
    rule = Rule((height, width), inputs.resize, inputs.background)
    decoded = decoding.decode(listing.root, listing.pictures, rule, progress)
    chosen = np.array(decoded.kept)
    names = [listing.pictures[at] for at in chosen]
    for name, (pixels, pages) in zip(names, decoded.pictures, strict=True):
        if pixels.shape[-1] != channels and (pages > 1 or channels not in (1, 3)):
            raise Refusal(
                f"{name} has {counted(pixels.shape[-1], 'channel')} in {counted(pages, 'page')}, "
                f"but training's pictures have {channels}. Save it as they were saved."
            )
    labels = labels_within(listing, progress)
    if labels and not any(target in labels.table for target in targets):
        labels = None
    classes = [name for name, _ in places(names)]
    if path.is_dir() and not any(classes):
        classes = [path.resolve().name] * len(names)  # It may be one class's folder.
    return ArraySource(
        decoding.stacked(decoded.pictures, channels, inputs.white),
        np.zeros(len(names), np.int8),
        columns := _columns(names, classes, labels, chosen),
        () if labels or CLASS not in columns else (CLASS,),
        inputs.white,
        skipped=tuple(listing.skipped + decoded.skipped),
    )


def _columns(
    names: list[str], classes: list[str], labels: Labels | None, chosen: np.ndarray
) -> dict[str, Column]:
    columns = {FILE: word_column(FILE, names, "text")}
    if labels:
        return columns | labels.columns(chosen)
    return columns | ({CLASS: word_column(CLASS, classes)} if any(classes) else {})


def _pages_and_channels(
    pictures: Sequence[Picture], names: Sequence[str], recipe: Recipe
) -> tuple[int, int]:
    kinds = [(pages, pixels.shape[-1] if pages > 1 else 0) for pixels, pages in pictures]
    (usual, _), *others = Counter(kinds).most_common()
    if others:
        one, other = (
            f"{names[kinds.index(kind)]} has {counted(kind[0], 'page')}"
            + (f" ({kind[1]} channels)" if kind[1] > kind[0] else "")
            for kind in (usual, others[-1][0])
        )
        raise Refusal(
            f"{one}, but {other}. A stack's pages become channels, so give every file as many."
        )
    if usual[0] > 1:
        return usual
    is_colour = any(picture.pixels.shape[-1] == 3 for picture in pictures)
    return 1, 3 if recipe.colour == "colour" or (is_colour and not recipe.colour) else 1


def _about_depth(pictures: Sequence[Picture], white: float) -> list[Finding]:
    findings = []
    shallow = sum(picture.pixels.dtype == np.uint8 for picture in pictures)
    if 0 < shallow < len(pictures):
        message = (
            f"{shallow:,} of the pictures have 8 bits and the others more, so those were scaled "
            f"to make white {white:,.0f}."
        )
        findings.append(Finding("mixed_depth", (), message))
    if white == TWELVE_BITS and (full := sum(is_full_range(one.pixels) for one in pictures)):
        message = (
            f"{full:,} of the pictures use 16 bits and the others 12, as if from two cameras, "
            "so all were brought to one scale."
        )
        findings.append(Finding("mixed_range", (), message))
    elif white == SIXTEEN_BITS:
        deep = [one.pixels for one in pictures if one.pixels.dtype == np.uint16]
        if dim := sum(pixels.max() <= TWELVE_BITS for pixels in deep):
            message = (
                f"{dim:,} of the pictures stay below 4,096 of 65,535, and were taken to be dim. "
                "If they come from another camera, the network may learn the camera."
            )
            findings.append(Finding("mixed_range", (), message, serious=True))
    return findings
