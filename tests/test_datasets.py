import csv
import gzip
import json
import shutil

import numpy as np
import pytest
import tensorflow as tf
from helpers import gif_frames

from ddgan_tf.assembly.planning import make_plan
from ddgan_tf.data.pipeline import read_stored_clip
from ddgan_tf.data.store import SPLITS, Dataset
from ddgan_tf.digits.captions.canonical import DIRECTIONS, MOTIONS, SYMBOLS, Sum, all_sums, parse_canonical
from ddgan_tf.digits.scenes.make import describe, make_dataset, scene_for
from ddgan_tf.digits.scenes.mnist import load_digits
from ddgan_tf.digits.scenes.settings import SceneSettings
from ddgan_tf.digits.scenes.tracks import load_tracks
from ddgan_tf.errors import UserError
from ddgan_tf.settings import Recipe


def made(folder, kind, seed=0, **settings):
    make_dataset(kind, folder, SceneSettings(**settings), seed)
    return Dataset.open(folder)


def test_captions_agree_with_pixels(sbmg_data):
    dataset, digits = Dataset.open(sbmg_data), load_digits("sample")
    labels = {split: {image.tobytes(): label for image, label in zip(*digits[split], strict=True)} for split in SPLITS}
    motions = set()
    for row, position in zip(dataset.rows, load_tracks(dataset).position, strict=True):
        (meant,) = parse_canonical(row.text)
        frames = gif_frames(sbmg_data / row.file_name)
        for frame, (top, left) in zip(frames, position[0], strict=True):
            assert labels[row.split][frame[top : top + 28, left : left + 28].tobytes()] == meant.digit
        steps = np.sign(np.diff([np.argwhere(frame).min(0) for frame in frames], axis=0))
        assert tuple(steps[0]) == DIRECTIONS[meant.motion]
        assert (steps == -steps[0]).all(1).any(), "it never comes back"
        motions.add(meant.motion)
    assert motions == set(MOTIONS)


def test_splits_share_no_glyph():
    train, validation, test = (
        {image.tobytes() for image in digits.images} for digits in load_digits("sample").values()
    )
    assert len(train | validation | test) == len(train) + len(validation) + len(test) == 5000


@pytest.mark.parametrize(
    ("kind", "size", "shape"),
    [("tbmg", 0, (16, 64)), ("many", 0, (64, 128)), ("math", 0, (32, 128)), ("math", 64, (32, 64))],
)
def test_every_gif_decodes_alike_in_pillow_and_tensorflow(tmp_path, kind, size, shape):
    dataset = made(tmp_path / "set", kind, clips=12, size=size)
    with (dataset.folder / "metadata.csv").open(encoding="utf-8") as sheet:
        assert next(csv.reader(sheet))[:3] == ["file_name", "text", "split"]
    for index, row in enumerate(dataset.rows):
        frames = gif_frames(dataset.folder / row.file_name)
        assert frames.shape == (*shape, shape[1])
        assert np.array_equal(frames, read_stored_clip(dataset, index)[..., 0])


def test_the_seed_decides_the_data_set(tmp_path):
    first, again, other = (
        made(tmp_path / name, "tbmg", seed, clips=20) for name, seed in zip("abc", (1, 1, 2), strict=True)
    )
    assert first.fingerprint == again.fingerprint != other.fingerprint


@pytest.mark.parametrize("kind", ["tbmg", "math"])
def test_held_out_captions_are_only_in_the_test_split(kind):
    scene, rng = scene_for(describe(kind, SceneSettings(holdout=True), 0)), np.random.default_rng(0)
    captions = {split: [scene.script(split, rng).caption for _ in range(1500)] for split in SPLITS}
    assert not any(map(scene.is_held_out, captions["train"] + captions["validation"]))
    assert 0.05 < np.mean(list(map(scene.is_held_out, captions["test"]))) < 0.5


def test_sums_appear_in_order_and_no_glyphs_touch_or_leave_the_frame():
    scene, rng = scene_for(describe("math", SceneSettings(), 0)), np.random.default_rng(0)
    ink = np.concatenate(scene.glyph_pool(load_digits("sample")["train"], rng)).any(0)
    (top, left), (bottom, right) = np.argwhere(ink).min(0), np.argwhere(ink).max(0)
    for plain in all_sums():
        for motion in MOTIONS:
            tracks = scene.tracks(Sum(plain.left, plain.operator, plain.right, plain.answer, motion))
            count = len(plain.symbols)
            assert "".join(SYMBOLS[symbol] for symbol in tracks.symbol[:count]) == plain.symbols
            position, appears = tracks.position[:count], tracks.visible[:count].argmax(1)
            question = plain.symbols.index("=") + 1
            assert list(appears[:question]) == list(range(question))
            assert appears[question] > question + 2 and tracks.visible[:count, -1].all()
            assert (position + np.array([top, left])).min() >= 0 and (position + np.array([bottom, right])).max() < 128
            gaps = np.abs(position[:, None] - position) > (bottom - top + 1, right - left + 1)
            assert (gaps.any(-1) | np.eye(count, dtype=bool)[..., None]).all()


def test_all_of_mnist_loads_zipped_or_not(public_data, tmp_path):
    for file in (public_data / "mnist").glob("*.gz"):
        (tmp_path / file.stem).write_bytes(gzip.decompress(file.read_bytes()))
    zipped, plain = load_digits(str(public_data / "mnist")), load_digits(str(tmp_path))
    assert [len(digits.labels) for digits in zipped.values()] == [55000, 5000, 10000]
    assert np.array_equal(zipped["test"].images, plain["test"].images)
    (tmp_path / "train-images-idx3-ubyte").write_bytes(b"\0\0\x08\x03" + bytes(5))
    with pytest.raises(UserError, match="not a whole IDX file"):
        load_digits(str(tmp_path))


def test_an_existing_folder_is_never_replaced(ddgan, tmp_path):
    (tmp_path / "mine.txt").write_text("precious")
    outcome = ddgan("dataset", "make", "sbmg", f"--out={tmp_path}", "--clips=3")
    assert outcome.status == 2 and "already exists" in outcome.err
    assert [file.name for file in tmp_path.iterdir()] == ["mine.txt"]


def test_a_half_written_or_newer_set_is_refused(sbmg_data, tmp_path):
    copy = shutil.copytree(sbmg_data, tmp_path / "set")
    description, sheet = copy / "dataset.json", copy / "metadata.csv"
    sheet.write_text("\n".join(sheet.read_text().splitlines()[:50]))
    with pytest.raises(UserError, match="lists 49 clips, not 200"):
        Dataset.open(copy)
    description.write_text(json.dumps(json.loads(description.read_text()) | {"format": 99}))
    with pytest.raises(UserError, match="Upgrade"):
        Dataset.open(copy)
    description.unlink()
    with pytest.raises(UserError, match="not a whole data set"):
        Dataset.open(copy)


def test_batches_follow_from_the_step_and_workers_share_them_out(sbmg_data):
    plan = make_plan(Dataset.open(sbmg_data), Recipe.from_flat({"batch_size": 4}))

    def videos(first_step, *worker):
        return [
            batch["video"].numpy() for batch in plan.batches(first_step, tf.distribute.InputContext(*worker)).take(3)
        ]

    whole = videos(0)
    assert np.array_equal(videos(2)[0], whole[2]) and not np.array_equal(whole[0], whole[1])
    assert np.array_equal(np.concatenate([videos(0, 2, worker, 2)[1] for worker in (0, 1)]), whole[1])


def test_cut_glyphs_show_their_own_digit_wherever_they_are_clear(tmp_path):
    dataset = made(tmp_path / "set", "tbmg", clips=40)
    plan = make_plan(dataset, Recipe.from_flat({"generator": "layered"}))
    batch = {name: part.numpy() for name, part in next(iter(plan.batches(0, tf.distribute.InputContext()))).items()}
    pool = load_digits("sample")["train"].pool()
    batch["symbol"] = plan.build_generator().drawn.words(batch["tokens"]).numpy() - 1
    assert 0.5 < batch["clear"].mean() < 1
    for symbols, layers, glyphs, masks in zip(
        *(batch[name] for name in ("symbol", "slot", "glyph", "clear")), strict=True
    ):
        assert sorted(layers) == [0, 1]
        for symbol, glyph, clear in zip(symbols[layers], glyphs[..., 0], masks[..., 0], strict=True):
            assert (pool[symbol][:, clear] == glyph[clear]).all(1).any()


def test_tracks_follow_their_clips_however_the_sheet_is_sorted(sbmg_data, tmp_path):
    copy = shutil.copytree(sbmg_data, tmp_path / "set")
    header, *rows = (copy / "metadata.csv").read_text().splitlines()
    (copy / "metadata.csv").write_text("\n".join([header, *sorted(rows, key=lambda row: row.split(",")[1])]))
    dataset = Dataset.open(copy)
    assert load_tracks(dataset).symbol[:, 0].tolist() == [parse_canonical(row.text)[0].digit for row in dataset.rows]
    assert dataset.rows != Dataset.open(sbmg_data).rows


def test_a_replaced_clip_changes_the_fingerprint_and_spoils_the_tracks(sbmg_data, tmp_path):
    copy = shutil.copytree(sbmg_data, tmp_path / "set")
    assert Dataset.open(copy).fingerprint == Dataset.open(sbmg_data).fingerprint
    shutil.copy(copy / "clips" / "000001.gif", copy / "clips" / "000002.gif")
    assert Dataset.open(copy).fingerprint != Dataset.open(sbmg_data).fingerprint
    with pytest.raises(UserError, match="no longer fits"):
        load_tracks(Dataset.open(copy))


def test_truncated_tracks_are_named(ddgan, sbmg_data, tmp_path):
    copy = shutil.copytree(sbmg_data, tmp_path / "set")
    (copy / "tracks.npz").write_bytes((copy / "tracks.npz").read_bytes()[:200])
    outcome = ddgan("train", "--preset=sbmg_layered", f"--data_dir={copy}", f"--run_dir={tmp_path / 'run'}")
    assert outcome.status == 2 and "tracks.npz is damaged" in outcome.err
