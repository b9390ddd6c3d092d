import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from layerloom.data.media.pixels import Rule, read_picture, upright_size
from layerloom.errors import Refusal
from tests.media.picture_files import noise, save, save_deep_png, save_deep_tiff


def read(path, size=None, resize="stretch", background="white"):
    return read_picture(path, Rule(size or upright_size(path), resize, background)).pixels


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_exif_orientation_turns_the_picture(tmp_path, suffix):
    pixels = np.zeros((2, 4), np.uint8)
    pixels[:, :2] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    found = read(
        save(tmp_path / f"a.{suffix}", pixels, exif=exif, quality=100 if suffix != "tif" else None)
    )
    assert found.shape[:2] == (4, 2)
    assert found[:2].min() > 200 and found[2:].max() < 50


@pytest.mark.parametrize("size", [(6, 6), (3, 4)])
@pytest.mark.parametrize(("background", "level"), [("white", 255), ("black", 0)])
def test_what_lies_under_clear_pixels_makes_no_difference(tmp_path, size, background, level):
    one, other = noise(0, (6, 6, 4)), noise(0, (6, 6, 4))
    one[:4, :, 3] = other[:4, :, 3] = 0
    other[:4, :, :3] = 77
    first, second = (
        read(save(tmp_path / name, pixels), size, background=background)
        for name, pixels in (("a.png", one), ("b.png", other))
    )
    assert np.array_equal(first, second)
    assert (first[0] == level).all()


def test_a_palette_with_a_clear_colour_is_blended(tmp_path):
    image = Image.new("P", (2, 1))
    image.putpalette([255, 0, 0, 0, 0, 255])
    image.putpixel((1, 0), 1)
    assert read(save(tmp_path / "a.gif", image, transparency=0)).tolist() == [
        [[255] * 3, [0, 0, 255]]
    ]


@pytest.mark.parametrize("top", [4096, 65536])
@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_sixteen_bits_lose_no_grey_level(tmp_path, top, suffix):
    pixels = noise(0, top=top, dtype=np.uint16)
    found = read(save(tmp_path / f"a.{suffix}", pixels))
    assert found.dtype == np.uint16
    assert np.array_equal(found[..., 0], pixels)


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_sixteen_bit_colour_png_keeps_its_low_bytes(tmp_path, channels):
    pixels = noise(0, (5, 7, channels), 4096, np.uint16)
    if channels != 3:
        pixels[..., -1] = 65535
    found = read(save_deep_png(tmp_path / "a.png", pixels))
    assert np.array_equal(found, pixels[..., : 1 if channels == 2 else 3])


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("order", "<>")
def test_sixteen_bit_colour_tiff_keeps_its_low_bytes(tmp_path, order, packed):
    pixels = noise(0, (5, 7, 3), 4096, np.uint16)
    assert np.array_equal(read(save_deep_tiff(tmp_path / "a.tif", pixels, order, packed)), pixels)


def test_deep_pictures_stay_deep_when_resized(tmp_path):
    path = save(tmp_path / "a.png", np.full((20, 30), 3001, np.uint16))
    assert (read(path, (5, 5), "crop") == 3001).all()


def test_a_stack_becomes_channels_and_its_preview_does_not(tmp_path):
    pages = [noise(seed, top=4096, dtype=np.uint16) for seed in range(4)]
    images = list(map(Image.fromarray, pages))
    preview = Image.new("L", (2, 2))
    preview.encoderinfo = {"tiffinfo": {254: 1}}
    path = save(tmp_path / "a.tif", images[0], save_all=True, append_images=[*images[1:], preview])
    assert np.array_equal(read(path), np.dstack(pages))


@pytest.mark.parametrize("suffix", ["gif", "png"])
def test_an_animation_is_never_silently_its_first_frame(tmp_path, suffix):
    more = [Image.fromarray(noise(1))]
    path = save(tmp_path / f"a.{suffix}", noise(0), save_all=True, append_images=more)
    with pytest.raises(Refusal, match="animation"):
        read(path)


def test_the_three_resize_rules(tmp_path):
    pixels = np.full((20, 80), 100, np.uint8)
    pixels[:, :20] = 0
    path = save(tmp_path / "a.png", pixels)
    stretched, cropped, padded = (
        read(path, (8, 8), rule)[..., 0] for rule in ("stretch", "crop", "pad")
    )
    assert (stretched[:, 0] == 0).all() and (stretched[:, -1] == 100).all()
    assert (cropped == 100).all()
    assert (padded[:3] == 255).all() and (padded[5:] == 255).all() and padded[3, -1] == 100


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "CMYK", "LA", "RGBA", "YCbCr", "I", "F"])
def test_every_mode_keeps_light_and_dark(tmp_path, mode):
    image = Image.fromarray(np.array([[0, 255]], np.uint8)).convert(mode)
    dark, light = read(save(tmp_path / "a.tif", image, compression="tiff_lzw"))[0]
    assert dark.max() < 5 and light.min() > 250


@pytest.mark.parametrize("side", [10_000, 60_000])
def test_a_picture_that_inflates_hugely_is_refused_from_its_header(tmp_path, side):
    data = bytearray(save(tmp_path / "a.png", noise(0)).read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(Refusal, match="80,000,000 pixels"):
        read(tmp_path / "a.png", (8, 8))


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "gif", "bmp"])
def test_damage_gives_a_picture_or_a_refusal(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", noise(0, (16, 16, 3)))
    whole, dice, refused = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(30):
        data = bytearray(whole[: dice.integers(len(whole) // 2, 2 * len(whole))])
        data[dice.integers(0, 60)] = dice.integers(256)
        path.write_bytes(data)
        try:
            assert read(path, (4, 4)).shape[:2] == (4, 4)
        except Refusal:
            refused += 1
    assert refused
