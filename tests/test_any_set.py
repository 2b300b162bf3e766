"""Training on imported clips, and scoring them."""

import itertools
import json
import runpy
import shutil
from collections import Counter

import numpy as np
import pytest
import tensorflow as tf
from helpers import ROOT, TINY, sliding_square, stats

import ddgan_tf
from ddgan_tf.data.store import Dataset
from ddgan_tf.evaluation import inception
from ddgan_tf.evaluation.bench import ClipBench
from ddgan_tf.evaluation.pixels import stored_clips
from ddgan_tf.evaluation.settings import EvaluationSettings
from ddgan_tf.text.tokenizer import phrase_numbers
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


def test_captions_lose_whole_phrases_or_their_end():
    phrases = phrase_numbers(tf.constant(["red hair, 1,5 m; walks left", "a dog runs"]), "signs", 8).numpy()
    assert phrases.tolist() == [[0, 0, 1, 1, 1, 1, 2, 2], list(range(8))]
    batch = {"tokens": tf.constant([list(range(1, 9))] * 400), "phrases": tf.constant(phrases[[0] * 400])}
    kept = Counter("".join(map(str, row)).rstrip("0") for row in drop_words(batch, 0.5, Noise(0, 0, 400)).numpy())
    wholes = {"".join(parts) for parts in itertools.product(("12", ""), ("3456", ""), ("78", ""))} - {""}
    assert wholes < kept.keys() and all(text and any(whole.startswith(text) for whole in wholes) for text in kept)
    assert 0.5 < kept["12345678"] / 400 < 0.75


def test_the_sprites_script_builds_nine_clips_of_each_character(public_data):
    script = runpy.run_path(str(ROOT / "docs" / "examples" / "sprites.py"))
    clips = dict(script["clips"](public_data / "real" / "sprites", [(4, 5, 1, 4), (4, 5, 1, 0)]))
    red, green = (
        clips[f"tan skin, {hair} hair, cyan shirt, green trousers, walks facing front"] for hair in ("red", "green")
    )
    assert len({clip.tobytes() for clip in clips.values()}) == 18 and red.shape == (8, 64, 64, 3)
    assert [clip[:, 16:22, 28:36].mean((0, 1, 2)).argmax() for clip in (red, green)] == [0, 1]


def test_sprites_draws_unseen_characters_and_chooses_what_a_caption_leaves_out(public_data, model):
    script, layers = runpy.run_path(str(ROOT / "docs" / "examples" / "sprites.py")), public_data / "real" / "sprites"
    assert script["psnr"](layers, model("sprites"), script["CHARACTERS"][-8:]) > 33
    followed, distinct = script["short_captions"](layers, model("sprites"), repeats=8)
    assert followed > 0.95 and distinct > 0.9


@pytest.mark.slow
def test_the_preset_takes_larger_and_longer_clips_as_it_is(ddgan, tmp_path):
    np.savez(tmp_path / "clips.npz", video=[sliding_square(32, 128)] * 2, caption=["a square", "one square"])
    ddgan("dataset", "import", tmp_path / "clips.npz", f"--out={tmp_path / 'set'}", "--size=128", "--frames=32")
    flags = f"--data_dir={tmp_path / 'set'}", f"--run_dir={tmp_path / 'run'}", "--steps=150"
    assert ddgan("train", "--preset=custom", *flags).status == 0
    (clip,) = ddgan_tf.load(tmp_path / "run").generate("a square")
    assert np.mean((clip > 127) != (sliding_square(32, 128) > 127)) < 0.02


@pytest.mark.slow
def test_inception_has_the_published_weights():
    """They are right if its features, through the published last layer, name what a picture shows."""
    arrays = inception.load_file(inception.hf_hub_download(inception.REPOSITORY, "model.safetensors"))
    cbook = pytest.importorskip("matplotlib.cbook")
    with cbook.get_sample_data("grace_hopper.jpg") as file:
        photo = tf.io.decode_jpeg(file.read()).numpy()
    logits = inception.Inception("download").features(photo[None]) @ arrays["fc.weight"].T + arrays["fc.bias"]
    assert logits.argmax() == 652, "ImageNet's military uniform"


@pytest.mark.slow
def test_inception_takes_a_keras_file(tmp_path):
    network, frames = tf.keras.applications.InceptionV3(weights=None), sliding_square(2, inception.SIDE)
    network.save_weights(path := str(tmp_path / "inception.weights.h5"))
    expected = tf.keras.Model(network.input, network.get_layer("avg_pool").output)(frames / 127.5 - 1).numpy()
    assert np.abs(inception.Inception(path).features(frames) - expected).max() < 1e-3 * expected.max()
