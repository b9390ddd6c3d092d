import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest

from layerloom.data import load
from layerloom.data.media.load import describe
from layerloom.data.new_rows import read_new
from layerloom.data.recipe import Recipe
from layerloom.errors import Refusal
from tests.media.picture_files import noise, save, write_idx, write_pair

MNIST = Path(__file__).parents[3] / "shared/data/t10k-images-idx3-ubyte.gz"


def opened(path, **choices):
    return load.load(Recipe(path=str(path), **choices))


def archive(tmp_path, **arrays):
    np.savez(tmp_path / "data.npz", **arrays)
    return tmp_path / "data.npz"


@pytest.mark.parametrize("ending", ["-idx{}-ubyte.gz", "-idx{}-ubyte", ".idx{}-ubyte"])
def test_idx_opens_by_its_images_its_labels_or_its_folder(tmp_path, ending):
    images, x, y = write_pair(tmp_path, "train", 30, ending)
    for path in (images, tmp_path / f"train-labels{ending.format(1)}", tmp_path):
        dataset = opened(path)
        assert np.array_equal(dataset.samples.x[..., 0], x)
        assert dataset.encoder.target.names == ("0", "5", "10")
        assert dataset.truth(np.arange(30)).tolist() == [str(label) for label in y]


def test_the_official_test_file_beside_it_is_the_test(tmp_path):
    images, _, _ = write_pair(tmp_path, "train", 30)
    _, official, _ = write_pair(tmp_path, "t10k", 9)
    other, chosen, _ = write_pair(tmp_path, "other", 6)
    dataset = opened(images)
    assert np.array_equal(dataset.raw(dataset.test)[..., 0], official)
    assert describe(dataset.source)["rows"] == 30
    dataset = opened(images, test_path=str(other))
    assert len(dataset.samples.x) == 36
    assert np.array_equal(dataset.raw(dataset.test)[..., 0], chosen)
    new = read_new(other, dataset.encoder)
    assert np.array_equal(new.raw[..., 0], chosen) and new.truth[:2].tolist() == ["0", "5"]


def test_idx_of_wider_numbers_is_big_endian(tmp_path):
    images, x, _ = write_pair(tmp_path, "train", 30)
    write_idx(images, (x / 8).astype(">f4"), 0x0D)
    assert np.array_equal(opened(images).samples.x[..., 0], x / 8)


def test_faulty_idx_files_are_refused(tmp_path):
    images, x, _ = write_pair(tmp_path, "train", 30)
    whole = images.read_bytes()
    for data, reason in (
        (whole[:-20], "cut short"),
        (whole[:-8] + bytes(4) + whole[-4:], "damaged"),
        (b"", "cut short"),
        (b"hello, this is text", "is not one"),
        (struct.pack(">HBB3I", 0, 8, 3, 2**31, 2**31, 28), "the limit here"),
    ):
        images.write_bytes(data)
        with pytest.raises(Refusal, match=reason):
            opened(images)
    with pytest.raises(Refusal, match="29 samples but 30 answers"):
        opened(write_idx(images, x[1:]))
    (tmp_path / "train-labels-idx1-ubyte.gz").unlink()
    with pytest.raises(Refusal, match="labels file beside"):
        opened(images)


@pytest.mark.skipif(not MNIST.exists(), reason="needs MNIST's test set")
def test_mnist():
    found = describe(load.read(Recipe(path=str(MNIST))))
    assert (found["rows"], found["classes"], found["shape"]) == (
        10_000,
        [*"0123456789"],
        [28, 28, 1],
    )


@pytest.mark.parametrize(
    ("x", "choices", "shape"),
    [
        (noise(0, (30, 6, 8)), {}, (6, 8, 1)),
        (noise(0, (30, 6, 8)), {"read_as": "sequences"}, (6, 8)),
        (noise(0, (30, 6, 8), dtype=np.int64), {}, (6, 8, 1)),
        (noise(0, (30, 12, 3)) / 7, {}, (12, 3)),
        (noise(0, (30, 6, 8, 3)), {}, (6, 8, 3)),
        (noise(0, (30, 3, 6, 8)), {}, (6, 8, 3)),
        (noise(0, (30, 784)), {}, (784,)),
    ],
)
def test_npz_shapes(tmp_path, x, choices, shape):
    path = archive(tmp_path, x=x, y=np.arange(30) % 2)
    dataset = opened(path, **choices)
    assert dataset.encoder.inputs.shape == shape
    assert np.array_equal(read_new(path, dataset.encoder).raw, dataset.samples.x)


@pytest.mark.parametrize(
    ("y", "truth"),
    [
        (np.arange(30) % 3, ["0", "1"]),
        (np.arange(30) % 3.0, ["0", "1"]),
        (np.eye(3)[np.arange(30) % 3], ["0", "1"]),
        (np.array([b"no", b"yes"] * 15), ["no", "yes"]),
        (np.arange(30) % 2 == 0, ["True", "False"]),
        (np.arange(30) / 4, [[0], [0.25]]),
        (np.arange(60).reshape(30, 2) % 3, [[0, 1], [2, 0]]),
    ],
)
def test_npz_answers(tmp_path, y, truth):
    path = archive(tmp_path, X=noise(0, (30, 6, 6)), Y=y)
    dataset = opened(path)
    assert dataset.truth(np.arange(2)).tolist() == truth
    assert read_new(path, dataset.encoder).truth[:2].tolist() == truth


@pytest.mark.parametrize("shape", [(40, 6, 6), (40, 3)])
def test_npz_keeps_its_own_split(tmp_path, shape):
    x, y = noise(0, shape), np.arange(40) % 2
    dataset = opened(
        archive(tmp_path, x_train=x[:30], y_train=y[:30], x_test=x[30:], y_test=y[30:])
    )
    assert dataset.test.tolist() == list(range(30, 40))


def test_a_flat_npz_is_a_table_with_a_scale_for_each_column(tmp_path):
    x = np.random.default_rng(0).normal(size=(60, 2)) * [1e-3, 1e6]
    path = archive(tmp_path, x=x, y=np.arange(60) % 2)
    dataset = opened(path)
    assert dataset.roles == {"x_1": "input", "x_2": "input", "y": "target"}
    assert np.array_equal(read_new(path, dataset.encoder).raw["x_2"], x[:, 1])


def test_a_picture_file_joins_a_model_of_arrays_on_their_scale(tmp_path):
    encoder = opened(archive(tmp_path, x=noise(0, (30, 6, 6)) / 255, y=np.arange(30) % 2)).encoder
    white = save(tmp_path / "white.png", np.full((40, 40, 3), 255, np.uint8))
    assert np.allclose(read_new(white, encoder).raw, np.ones((1, 6, 6, 1)))


def test_faulty_npz_files_are_refused(tmp_path):
    x, y = noise(0, (30, 6, 6)).astype(float), np.arange(30) % 2
    encoder = opened(archive(tmp_path, x=x, y=y)).encoder
    with pytest.raises(Refusal, match="5 × 6, but training's are 6 × 6 × 1"):
        read_new(archive(tmp_path, x=x[:, 1:]), encoder)
    holed = x.copy()
    holed[7, 0, 0] = np.nan
    for arrays, reason in (
        ({"data": x}, '"data", but no array called x'),
        ({"x": x, "y": y.astype(object)}, "Python objects"),
        ({"x": x, "y": y[1:]}, "30 samples but 29 answers"),
        ({"x": x[:0], "y": y[:0]}, "no samples"),
        ({"x": holed, "y": y}, "Sample 8 "),
        ({"x": x.astype(str), "y": y}, "not real numbers"),
        ({"x": x[..., None, None], "y": y}, "three axes"),
    ):
        with pytest.raises(Refusal, match=reason):
            opened(archive(tmp_path, **arrays))
    (tmp_path / "data.npz").write_text("hello")
    with pytest.raises(Refusal, match="damaged"):
        opened(tmp_path / "data.npz")


def test_an_npz_that_inflates_hugely_is_refused_from_its_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.npz", "w") as zipped, zipped.open("x.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 28, 28)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(Refusal, match="the limit here"):
        opened(tmp_path / "data.npz")
