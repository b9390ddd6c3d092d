import shutil

import numpy as np
import pytest
from PIL import Image

from layerloom.data import load
from layerloom.data.media import limits
from layerloom.data.media.folders import places
from layerloom.data.media.load import describe
from layerloom.data.media.sources import TEST, TRAIN, VALIDATION
from layerloom.data.new_rows import read_new
from layerloom.data.recipe import Recipe
from layerloom.errors import Cancelled, Refusal
from tests.media.picture_files import class_folders, noise, save


def opened(path, **choices):
    return load.load(Recipe(path=str(path), **choices))


def kinds(dataset):
    return {finding.kind: finding for finding in dataset.findings}


def test_classes_are_in_natural_order_and_test_labels_match_by_name(tmp_path):
    class_folders(
        tmp_path / "train", ["1", "10", "2", ".ipynb_checkpoints", "1/.ipynb_checkpoints"]
    )
    class_folders(tmp_path / "test", ["10", "2"], each=1)
    dataset = opened(tmp_path)
    assert dataset.encoder.target.names == ("1", "2", "10")
    assert dataset.cells(dataset.test)["file"] == ["test/2/0.png", "test/10/0.png"]
    assert dataset.truth(dataset.test).tolist() == ["2", "10"]
    assert describe(dataset.source) == {
        "rows": 14, "classes": ["1", "2", "10"], "shape": [6, 6, 1], "skipped": [],
    }  # fmt: skip


@pytest.mark.parametrize(
    "expected",
    [
        {"cat/a": ("cat", TRAIN), "dog/x/b": ("dog", TRAIN), "c": ("", TRAIN)},
        {"zip/data/cat/a": ("cat", TRAIN), "zip/data/dog/a": ("dog", TRAIN)},
        {"bus/a": ("bus", TRAIN), "train/a": ("train", TRAIN)},
        {"bus/x/a": ("bus", TRAIN), "train/x/a": ("train", TRAIN)},
        {"Train/cat/a": ("cat", TRAIN), "val/cat/a": ("cat", VALIDATION), "TEST/a": ("", TEST)},
        {"seg_train/seg_train/sea/a": ("sea", TRAIN), "seg_test/seg_test/sea/a": ("sea", TEST)},
        {"train/cat/a": ("cat", TRAIN), "train/dog/a": ("dog", TRAIN), "new/a": ("", TRAIN)},
        {"train/a": ("", TRAIN), "test/a": ("", TEST)},
        {"cafe\u0301/a": ("café", TRAIN), "tea/a": ("tea", TRAIN)},
    ],
)
def test_what_a_layout_means(expected):
    assert places(list(expected)) == list(expected.values())


def test_a_mixed_folder_loads_and_lists_what_it_skips(tmp_path):
    class_folders(tmp_path, ["NA", "None"], shape=(10, 10))
    save(tmp_path / "NA/photo.JPG", noise(0, (30, 50, 3)))
    (tmp_path / "NA/broken.png").write_bytes(b"not a picture")
    (tmp_path / "NA/notes.docx").touch()
    (tmp_path / "NA/Thumbs.db").touch()
    save(tmp_path / "loose.png", noise(1))
    dataset = opened(tmp_path)
    assert dataset.samples.x.shape == (9, 10, 10, 3) and dataset.samples.x.dtype == np.uint8
    assert dataset.encoder.target.names == ("NA", "None")
    assert {one.name for one in dataset.source.skipped} == {
        "NA/broken.png",
        "NA/notes.docx",
        "loose.png",
    }
    assert "3 files were skipped" in kinds(dataset)["skipped"].message
    assert load.load(kinds(dataset)["stretched"].fix).encoder.inputs.resize == "pad"


def test_a_link_back_up_ends_the_walk(tmp_path):
    class_folders(tmp_path, "ab")
    try:
        (tmp_path / "a/up").symlink_to(tmp_path)
    except OSError:
        pytest.skip("This system does not allow links.")
    assert len(opened(tmp_path).samples.x) == 8


@pytest.mark.parametrize("top", [4096, 65536])
def test_deep_pictures_are_scaled_by_the_training_rows(tmp_path, top):
    class_folders(tmp_path / "train", "ab", 10, top=top, dtype=np.uint16)
    save(tmp_path / "test/a/bright.png", np.full((6, 6), min(2 * top, 65535), np.uint16))
    samples = opened(tmp_path).samples
    seen = samples.inputs(samples.train)
    assert samples.x.dtype == np.uint16
    assert abs(seen.mean()) < 1e-4 and seen.std() == pytest.approx(1, abs=1e-4)
    assert len(np.unique(seen)) == len(np.unique(samples.x[samples.train]))


def test_eight_bit_pictures_join_twelve_bit_ones_on_their_scale(tmp_path):
    class_folders(tmp_path, "ab", top=4096, dtype=np.uint16)
    white = save(tmp_path / "b/white.png", np.full((6, 6), 255, np.uint8))
    dataset = opened(tmp_path)
    assert (dataset.samples.x[-1] == 4095).all() and "mixed_depth" in kinds(dataset)
    assert (read_new(white, dataset.encoder).raw == 4095).all()


def test_twelve_bit_and_full_range_pictures_share_a_scale_and_lose_no_level(tmp_path):
    class_folders(tmp_path, "ab", top=4096, dtype=np.uint16)
    levels = np.append(np.arange(18), 65535 - np.arange(18)).astype(np.uint16).reshape(6, 6)
    full = save(tmp_path / "b/full.png", levels)
    dataset = opened(tmp_path)
    x = dataset.samples.x
    assert x.max(axis=(1, 2, 3)) == pytest.approx(4095, rel=0.2)
    assert len(np.unique(x[-1])) == 36 and not kinds(dataset)["mixed_range"].serious
    assert np.array_equal(read_new(full, dataset.encoder).raw[0], x[-1])
    assert np.array_equal(read_new(tmp_path / "a", dataset.encoder).raw, x[:4])

    save(tmp_path / "b/between.png", levels // 8)  # So it is one camera, and some scenes are dim.
    assert np.array_equal(opened(tmp_path).samples.x[-1, ..., 0], levels)


def test_stacks_must_agree_on_their_pages(tmp_path):
    for number, name in enumerate(["a/0", "a/1", "b/0", "b/1"]):
        more = [Image.fromarray(noise(9))]
        save(tmp_path / f"{name}.tif", noise(number), save_all=True, append_images=more)
    dataset = opened(tmp_path)
    assert dataset.encoder.inputs.shape == (6, 6, 2)
    single = save(tmp_path / "b/single.tif", noise(5))
    with pytest.raises(Refusal, match=r"has 2 pages, but b/single\.tif has 1 page"):
        opened(tmp_path)
    with pytest.raises(Refusal, match="1 channel"):
        read_new(single, dataset.encoder)


@pytest.mark.parametrize("resize", ["stretch", "crop", "pad"])
def test_new_pictures_are_read_by_the_stored_rule(tmp_path, resize):
    class_folders(tmp_path, "ab", shape=(12, 20, 4))
    dataset = opened(
        tmp_path, picture_size=(5, 6), resize=resize, colour="grey", background="black"
    )
    encoder = type(dataset.encoder).model_validate_json(dataset.encoder.model_dump_json())
    new = read_new(tmp_path, encoder)
    assert new.raw.shape == (8, 5, 6, 1) and np.array_equal(new.raw, dataset.samples.x)
    assert new.table["file"].texts()[:2] == ["a/0.png", "a/1.png"]
    assert new.truth.tolist() == [*"aaaabbbb"]
    alone = read_new(tmp_path / "b/2.png", encoder)
    assert np.array_equal(alone.raw[0], new.raw[6]) and alone.truth is None


def test_a_folder_of_one_class_is_labelled_by_its_own_name(tmp_path):
    encoder = opened(class_folders(tmp_path, "ab")).encoder
    assert read_new(tmp_path / "b", encoder).truth.tolist() == [*"bbbb"]


def test_large_photos_are_shrunk_and_keep_their_shape(tmp_path):
    class_folders(tmp_path, "ab", 2, shape=(120, 160))
    assert opened(tmp_path).encoder.inputs.shape == (55, 74, 1)


def test_a_separate_test_folder_reports_unknown_classes(tmp_path):
    test = class_folders(tmp_path / "later", "bz", 2, shape=(9, 9, 3))
    dataset = opened(class_folders(tmp_path / "first", "ab"), test_path=str(test))
    assert dataset.truth(dataset.test).tolist() == ["b", "b"]
    assert '"z"' in kinds(dataset)["unknown_labels"].message


def test_copies_stay_on_one_side_of_the_split(tmp_path):
    for picture in list(class_folders(tmp_path, "ab", 10).glob("*/*")):
        shutil.copy(picture, picture.with_stem(f"{picture.stem} copy"))
    dataset = opened(tmp_path)
    x, parts = dataset.samples.x, (dataset.samples.train, dataset.samples.validation, dataset.test)
    assert sum(len({x[row].tobytes() for row in rows}) for rows in parts) == 20
    assert all(map(len, parts))
    assert len(load.load(kinds(dataset)["duplicates"].fix).samples.x) == 20


def test_test_pictures_that_were_trained_on_are_reported(tmp_path):
    shutil.copytree(class_folders(tmp_path / "train", "ab"), tmp_path / "test")
    assert kinds(opened(tmp_path))["duplicates"].serious


def test_a_rare_class_can_be_left_out(tmp_path):
    class_folders(class_folders(tmp_path, "ab", 12), "c", 1)
    fixed = load.load(kinds(opened(tmp_path))["rare_class"].fix)
    assert fixed.encoder.target.names == ("a", "b")


def test_folders_named_by_numbers_can_be_a_measurement(tmp_path):
    dataset = opened(class_folders(tmp_path, ["1.5", "20"]), task="regression")
    assert dataset.truth(np.array([0, 7])).tolist() == [[1.5], [20]]


@pytest.mark.parametrize("name", ["{}.png", "images/{}.PNG", "{}", "C:\\study\\images\\{}.png"])
def test_measurements_come_from_a_table_of_file_names(tmp_path, name):
    class_folders(tmp_path, ["images"], 21)
    rows = [f"{name.format(n)};p{n % 5};{n},5" for n in reversed(range(1, 22))]
    (tmp_path / "labels.csv").write_text("\n".join(["image;patient;weight", *rows]))
    dataset = opened(tmp_path, split="group", split_column="patient")
    assert dataset.encoder.target.columns == ("weight",)
    assert dataset.truth(np.arange(20))[:, 0].tolist() == [n + 0.5 for n in range(1, 21)]
    assert [one.name for one in dataset.source.skipped] == ["images/0.png"]
    assert "21" in kinds(dataset)["absent_files"].message
    trained, tested = (
        set(dataset.cells(r)["patient"]) for r in (dataset.samples.train, dataset.test)
    )
    assert tested and not trained & tested
    truth = read_new(tmp_path, dataset.encoder).truth[:, 0]
    assert np.isnan(truth[0]) and truth[1] == 1.5
    assert opened(tmp_path, targets=("patient",)).encoder.target.names[0] == "p0"


def test_a_patients_pictures_stay_on_one_side_of_the_split(tmp_path):
    for number in range(24):
        save(tmp_path / f"{number}.png", np.full((4, 4), number, np.uint8))
    rows = [f"{number}.png,p{number // 3},{'ab'[number % 2]}" for number in range(24)]
    (tmp_path / "labels.csv").write_text("\n".join(["image,patient,label", *rows]))
    data = opened(tmp_path)
    tested, trained = (set(data.cells(r)["patient"]) for r in (data.test, data.samples.train))
    assert tested and not tested & trained and "subjects" in kinds(data)


def test_a_labels_table_in_doubt_is_refused(tmp_path):
    table, root = tmp_path / "labels.csv", class_folders(tmp_path / "pictures", "ab")
    for rows, reason in (
        ("0.png,x\n1.png,y", "Several pictures are called 0.png"),
        ("a/0.png,x\na/0.png,y", "two different rows"),
        ("p,x\nq,y", "needs a column that names the pictures"),
    ):
        table.write_text(f"file,label\n{rows}\n")
        with pytest.raises(Refusal, match=reason):
            opened(root, labels_path=str(table))


def test_pictures_without_labels_can_train_an_autoencoder(tmp_path):
    folder = class_folders(tmp_path, "a", 8) / "a"
    with pytest.raises(Refusal, match="no labels"):
        opened(folder)
    with pytest.raises(Refusal, match="only one class"):
        opened(tmp_path)
    assert opened(folder, task="reconstruction").samples.y is None


def test_what_cannot_be_opened_says_why(tmp_path, monkeypatch):
    with pytest.raises(Refusal, match="Unpack it"):
        opened(shutil.make_archive(tmp_path / "pets", "zip", tmp_path))
    with pytest.raises(Refusal, match="no pictures in"):
        opened(tmp_path)
    class_folders(tmp_path, "ab")
    with pytest.raises(Refusal, match="single picture"):
        opened(tmp_path / "a/0.png")
    with pytest.raises(Refusal, match="at most 4,096"):
        opened(tmp_path, picture_size=(5000, 5))
    monkeypatch.setattr(limits, "MOST_BYTES", 100)
    with pytest.raises(Refusal, match="smaller picture size"):
        opened(tmp_path)


def test_reading_can_be_cancelled(tmp_path):
    def give_up(fraction, doing):
        if fraction > 0:
            raise Cancelled

    with pytest.raises(Cancelled):
        load.read(Recipe(path=str(class_folders(tmp_path, "ab", 10))), give_up)


def test_the_fingerprint_follows_the_contents_and_not_the_place(tmp_path):
    first = opened(class_folders(tmp_path / "here", "ab")).fingerprint
    moved = (tmp_path / "here").rename(tmp_path / "there")
    assert opened(moved, seed=3).fingerprint == first
    save(moved / "a/0.png", noise(99))
    assert opened(moved).fingerprint != first


def test_row_numbers_are_not_taken_for_the_pictures_names(tmp_path):
    class_folders(tmp_path, ["images"], 6)
    rows = [f"{row},{5 - row},{(5 - row) / 4}" for row in range(6)]
    (tmp_path / "labels.csv").write_text("\n".join([",sample,weight", *rows]))
    assert opened(tmp_path).truth(np.arange(6))[:, 0].tolist() == [n / 4 for n in range(6)]


def test_a_lost_picture_does_not_pass_its_label_to_a_namesake(tmp_path):
    class_folders(tmp_path, "ab", 2)
    (tmp_path / "a/1.png").unlink()
    (tmp_path / "list.csv").write_text("file,label\na/0.png,x\na/1.png,x\nb/0.png,y\n")
    assert opened(tmp_path, targets=("label",)).source.columns["file"].texts() == [
        "a/0.png",
        "b/0.png",
    ]


def test_train_and_test_tables_each_speak_of_their_own_folder(tmp_path):
    class_folders(tmp_path, ["train", "test"], 8)
    for name, labels in (("train", "xyxyxyxy"), ("test", "yyyyxxxx"), ("submission", "x" * 8)):
        folder = "test/" * (name == "submission")
        rows = [f"{folder}{n}.png,{label}" for n, label in enumerate(labels)]
        (tmp_path / f"{name}.csv").write_text("\n".join(["image,label", *rows]))
    dataset = opened(tmp_path)
    assert dataset.cells(dataset.test)["file"] == [f"test/{n}.png" for n in range(8)]
    assert "".join(dataset.truth(dataset.test)) == "yyyyxxxx"
