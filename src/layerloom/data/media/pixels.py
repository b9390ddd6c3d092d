"""One picture file to one array: upright, blended over its background, resized, at full depth."""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from layerloom.data.reading import Background, ResizeRule
from layerloom.engine.ops import Array
from layerloom.errors import Refusal

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP", "PPM", "AVIF", "JPEG2000")
MOST_PIXELS = 80_000_000
MOST_PAGES = 64
LARGE_PIXELS = 16_000_000
TWELVE_BITS, FOURTEEN_BITS, SIXTEEN_BITS = 4095, 16383, 65535
LUMA = np.array([0.299, 0.587, 0.114], np.float32)

# Pillow warns of large pictures, which are limited here, and of faults in tags that we never use.
warnings.filterwarnings("ignore", module=r"PIL\.")
_room_for_large = threading.Semaphore(2)


@dataclass(frozen=True)
class Rule:
    size: tuple[int, int]
    """Height and width."""
    resize: ResizeRule
    background: Background


class Picture(NamedTuple):
    pixels: Array
    """(height, width, channels) of uint8, uint16 or float32."""
    pages: int


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    """A Refusal's message here is a short reason, to stand beside the file's name in a list."""
    try:
        # Given a name, Pillow maps a plain TIFF into memory, and scrambles one that is turned.
        with path.open("rb") as file, Image.open(file, formats=FORMATS) as image:
            yield image
    except Refusal:
        raise
    except Image.DecompressionBombError as error:
        raise Refusal(f"has more than {MOST_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise Refusal("is not a picture of a known kind; save it as PNG, JPEG or TIFF") from error
    except Exception as error:  # Pillow's decoders raise many kinds on a damaged file.
        reason = error.strerror if isinstance(error, OSError) and error.errno else "it is damaged"
        raise Refusal(f"cannot be read: {reason}") from error


def upright_size(path: Path) -> tuple[int, int]:
    """Height and width, from the file's header alone."""
    with _opened(path) as image:
        width, height = image.size
        # Pillow turns a TIFF by itself. Asking other files for tags they lack would decode them.
        tagged = image.format != "TIFF" and "exif" in image.info
        turned = tagged and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return (width, height) if turned else (height, width)


def read_picture(path: Path, rule: Rule) -> Picture:
    with _opened(path) as image:
        image.draft(None, (max(rule.size),) * 2)  # A JPEG can be decoded at an eighth of its size.
        pages = _pages(image)
        area = image.width * image.height
        if area * len(pages) > MOST_PIXELS:
            raise Refusal(f"has more than {MOST_PIXELS:,} pixels")
        with _room_for_large if area > LARGE_PIXELS else nullcontext():
            layers = [_read_page(path, image, page, rule) for page in pages]
    return Picture(np.concatenate(layers, axis=-1), len(pages))


def _pages(image: ImageFile.ImageFile) -> list[int]:
    """A TIFF's pages become channels. Previews kept in a TIFF or a camera's JPEG do not."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return [0]
    if image.format != "TIFF":
        raise Refusal("is an animation; save the frame that you want as a picture")
    sizes = {}
    for page in range(2 * MOST_PAGES + 2):
        try:
            image.seek(page)
        except EOFError:
            break
        if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1:
            sizes[page] = image.size
    if len(sizes) > MOST_PAGES:
        raise Refusal(f"is a stack of more than {MOST_PAGES} pages")
    if len(set(sizes.values())) != 1:
        raise Refusal("is a stack whose pages differ in size")
    image.seek(min(sizes))
    return list(sizes)


def _read_page(path: Path, image: ImageFile.ImageFile, page: int, rule: Rule) -> Array:
    image.seek(page)
    if ";16" in _raw_mode(image) and image.mode in ("RGB", "RGBA") and image.format != "BMP":
        return _fit_deep(_deep_colour(path, image, page), rule)
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode[0] in "IF":
        pixels = np.asarray(image)[..., None]
        if image.format == "PPM" and image.mode == "I":
            pixels = pixels.astype(np.uint16)  # Pillow holds a 16-bit PGM in 32 bits.
        if (clear := image.info.get("transparency")) is not None:
            pixels = np.dstack([pixels, np.where(pixels == clear, 0, 65535).astype(np.uint16)])
        return _fit_deep(pixels, rule)
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    flat: Image.Image = image
    if image.has_transparency_data:
        clear = image.convert("RGBA")
        flat = Image.new("RGB", image.size, rule.background)
        flat.paste(clear, mask=clear)
    if flat.mode != mode:
        flat = flat.convert(mode)
    return np.asarray(_fit(flat, rule, rule.background)).reshape(*rule.size, -1)


def _raw_mode(image: ImageFile.ImageFile) -> str:
    """How the file lays out its pixels, such as `RGB;16B`."""
    details = image.tile[0].args if image.tile else ""
    return str(details[0] if isinstance(details, tuple) and details else details)


def _deep_colour(path: Path, image: ImageFile.ImageFile, page: int) -> Array:
    """Pillow keeps the high byte of 16-bit colour. Told the other byte order, it keeps the low."""
    layout, order = _raw_mode(image).split(";16")
    if layout == "LA":
        grey_and_alpha = _decoded_as(path, page, "RGBA")
        return grey_and_alpha.view(">u2").astype(np.uint16)
    other = "B" if order == "L" or (order == "N" and sys.byteorder == "little") else "L"
    high, low = (_decoded_as(path, page, f"{layout};16{end}") for end in (order, other))
    return np.asarray(high.astype(np.uint16) << 8 | low)


def _decoded_as(path: Path, page: int, raw_mode: str) -> Array:
    with _opened(path) as image:
        image.seek(page)
        image.tile = [
            tile._replace(args=(raw_mode, *old[1:]) if isinstance(old, tuple) else raw_mode)
            for tile in image.tile
            for old in [tile.args]
        ]
        return np.asarray(ImageOps.exif_transpose(image))


def _fit_deep(pixels: Array, rule: Rule) -> Array:
    """Deep pictures rarely use their whole range, so their background is their own extreme."""
    is_whole = pixels.dtype.kind == "u" and pixels.itemsize == 2
    levels: Array = pixels.astype(np.float32)
    if not np.isfinite(levels).all():
        raise Refusal("has pixels that are not numbers")
    alpha = None
    if levels.shape[-1] in (2, 4):
        levels, alpha = levels[..., :-1], levels[..., -1:] / 65535
    seen = levels if alpha is None else levels[alpha[..., 0] > 0]
    background = float(seen.max(initial=0) if rule.background == "white" else seen.min(initial=0))
    if alpha is not None:
        levels = alpha * levels + (1 - alpha) * background
    channels = [_fit(Image.fromarray(one), rule, background) for one in np.moveaxis(levels, -1, 0)]
    fitted = np.dstack([np.asarray(channel) for channel in channels])
    return fitted.round().astype(np.uint16) if is_whole else fitted


def _fit(image: Image.Image, rule: Rule, background: str | float) -> Image.Image:
    height, width = rule.size
    if image.size == (width, height):
        return image
    ratios = (width / image.width, height / image.height)
    box, size = (0.0, 0.0, float(image.width), float(image.height)), (width, height)
    if rule.resize == "crop":
        left = max(0.0, image.width - width / max(ratios)) / 2
        top = max(0.0, image.height - height / max(ratios)) / 2
        box = (left, top, image.width - left, image.height - top)
    elif rule.resize == "pad":
        size = (max(1, round(image.width * min(ratios))), max(1, round(image.height * min(ratios))))
    resized = image.resize(size, Image.Resampling.BILINEAR, box, reducing_gap=2.0)
    if size == (width, height):
        return resized
    padded = Image.new(image.mode, (width, height), background)
    padded.paste(resized, ((width - size[0]) // 2, (height - size[1]) // 2))
    return padded


def is_full_range(pixels: Array) -> bool:
    return pixels.dtype == np.uint16 and int(pixels.max()) > FOURTEEN_BITS


def converted(pixels: Array, channels: int, white: float, dtype: np.dtype) -> Array:
    """A picture with no more than these channels, on the scale whose top is `white`."""
    result = pixels
    if pixels.dtype == np.uint8 and white != 255:
        result = pixels * np.float32(white / 255)
    elif pixels.dtype == np.uint16 and white <= 255:
        top = TWELVE_BITS if pixels.max() <= TWELVE_BITS else SIXTEEN_BITS
        result = pixels * np.float32(white / top)
    elif white == TWELVE_BITS and is_full_range(pixels):
        result = pixels * np.float32(white / SIXTEEN_BITS)
    if result.shape[-1] == 3 and channels == 1:
        result = (result @ LUMA)[..., None]
    if result.dtype.kind == "f" and dtype.kind != "f":
        result = result.round()
    return result
