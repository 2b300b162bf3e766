"""Training on imported clips, and scoring them."""

import json
import shutil

import numpy as np
import pytest
import tensorflow as tf
from helpers import TINY, sliding_square, stats

from ddgan_tf.data.store import Dataset
from ddgan_tf.evaluation import inception
from ddgan_tf.evaluation.bench import ClipBench
from ddgan_tf.evaluation.pixels import stored_clips
from ddgan_tf.evaluation.settings import EvaluationSettings
from ddgan_tf.training.noise import Noise
from ddgan_tf.training.views import drop_words


def import_squares(ddgan, root, count):
    """Two colours and two directions, at any height, with a word that no picture shows."""
    rng, clips, captions = np.random.default_rng(0), [], []
    for index in range(count):
        colour, way = ["red", "blue"][index % 2], ["across", "down"][index // 2 % 2]
        clip = np.roll(sliding_square(8, 32, (255, 0, 0) if colour == "red" else (0, 0, 255)), rng.integers(16), 1)
        clips.append(clip if way == "across" else clip.swapaxes(1, 2))
        captions.append(f"{rng.choice(['a', 'the'])} {colour} square goes {way}")
    np.savez(root / "clips.npz", video=clips, caption=captions)
    assert (
        ddgan("dataset", "import", root / "clips.npz", f"--out={root / 'set'}", "--frames=8", "--size=32").status == 0
    )
    return root / "set"


def test_each_control_moves_the_figure_that_it_should(ddgan, tmp_path):
    dataset = Dataset.open(import_squares(ddgan, tmp_path, 120))
    bench = ClipBench(dataset, EvaluationSettings(inception="none"))
    figures = bench.evaluate(stored_clips(dataset, dataset.indices("train"))).figures
    real, training, frozen, shuffled, wrong, collapsed = figures["controls"].values()
    assert figures["caption_accuracy"] == real["caption_accuracy"] == 1 and 3.5 < figures["inception_score"] <= 4
    assert wrong["caption_accuracy"] < 0.1 and figures["nearest_training_clip"] == 0
    assert frozen["motion"] == 0 and training["motion"] == pytest.approx(1, abs=0.1) and shuffled["motion"] > 1
    assert min(frozen["fid2vid"], shuffled["fid2vid"]) > 3 * training["fid2vid"]
    assert collapsed["variety"] == 0 and collapsed["coverage"] < 0.7 * training["coverage"]
    visible = next(note for note in figures["notes"] if "terms" in note).partition(": ")[2].strip(".").split(", ")
    assert {"red", "blue", "across", "down"} <= set(visible) and "the" not in visible


def test_a_run_finds_its_data_and_says_what_it_cannot_score(ddgan, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    flags = f"--data_dir={import_squares(ddgan, tmp_path / 'here', 12)}", f"--run_dir={tmp_path / 'here' / 'run'}"
    assert ddgan("train", "--preset=custom", *flags, *TINY, "--steps=1", "--validation_clips=8").status == 0
    assert {"motion", "variety", "coverage", "nearest_training_clip"} < set(stats(tmp_path / "here" / "run")[0])

    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(inception, "hf_hub_download", offline)
    run = (tmp_path / "here").rename(tmp_path / "moved") / "run"
    figures = json.loads(ddgan("evaluate", f"--model={run}", "--json", f"--report={tmp_path / 'a.html'}").out)
    assert figures["fid"] is figures["caption_accuracy"] is None and figures["motion"] >= 0
    said = ddgan("evaluate", f"--model={run}").out
    assert all(part in said for part in ("No FID", "a classifier needs 64 clips", "not comparable"))
    shutil.rmtree(tmp_path / "moved" / "set")
    assert "Give --data_dir" in ddgan("evaluate", f"--model={run}").err


def test_dropped_words_leave_the_others_in_order():
    tokens = np.tile([*range(1, 9), 0, 0], (2000, 1)).astype(np.int32)
    dropped = drop_words(tf.constant(tokens), 0.25, Noise(0, 0, len(tokens))).numpy()
    assert 0.2 < (dropped != tokens).any(1).mean() < 0.27
    for row in dropped:
        words = np.trim_zeros(row, "b")
        assert words.size and (np.diff(words, prepend=0) > 0).all()


@pytest.mark.slow
def test_inception_has_the_published_weights():
    """They are right if its features, through the published last layer, name what a picture shows."""
    arrays = inception.load_file(inception.hf_hub_download(inception.REPOSITORY, "model.safetensors"))
    cbook = pytest.importorskip("matplotlib.cbook")
    with cbook.get_sample_data("grace_hopper.jpg") as file:
        photo = tf.io.decode_jpeg(file.read()).numpy()
    logits = inception.Inception("download").features(photo[None]) @ arrays["fc.weight"].T + arrays["fc.bias"]
    assert logits.argmax() == 652, "ImageNet's military uniform"
