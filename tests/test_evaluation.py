import json
import shutil

import numpy as np
import pytest

from ddgan_tf.assembly.evaluation import evaluate_model
from ddgan_tf.assembly.gam import judge
from ddgan_tf.digits.captions.canonical import DIRECTIONS, STILL, MovingDigit, parse_canonical
from ddgan_tf.digits.scenes.make import describe, scene_for
from ddgan_tf.digits.scenes.mnist import load_digits
from ddgan_tf.digits.scenes.settings import SceneSettings
from ddgan_tf.digits.scoring.observation import observe
from ddgan_tf.digits.scoring.scores import caption_figures
from ddgan_tf.evaluation.glossary import FIGURES
from ddgan_tf.evaluation.metrics import frechet_distance, inception_score, interval
from ddgan_tf.evaluation.settings import EvaluationSettings
from ddgan_tf.inference.catalog import find_model


def real_clips(kind, count, **settings):
    info, rng = describe(kind, SceneSettings(**settings), 0), np.random.default_rng(7)
    scene = scene_for(info)
    pool = scene.glyph_pool(load_digits("sample")["test"], rng)
    return info, [
        (caption, scene.film(tracks, pool, rng))
        for caption, tracks in (scene.script("test", rng) for _ in range(count))
    ]


def test_the_detector_passes_real_clips_and_fails_frozen_reversed_and_wrong_ones():
    info, clips = real_clips("sbmg", 600)
    assert np.mean(observe(clips, info).right) >= 0.97
    moving = [(parse_canonical(caption)[0], clip) for caption, clip in clips[:200] if not caption.endswith(STILL)]
    opposite = {
        motion: next(other for other in DIRECTIONS if not np.add(DIRECTIONS[other], step).any())
        for motion, step in DIRECTIONS.items()
    }
    spoilt = {
        "frozen": [(str(meant), clip[[0] * 16]) for meant, clip in moving],
        "reversed": [(str(MovingDigit(meant.digit, opposite[meant.motion])), clip) for meant, clip in moving],
        "wrong digit": [(str(MovingDigit((meant.digit + 1) % 10, meant.motion)), clip) for meant, clip in moving],
        "no bounce": [(str(meant), clip[[0, 1] + [2] * 14]) for meant, clip in moving],
        "blank": [(str(meant), 0 * clip) for meant, clip in moving],
    }
    assert {name: np.mean(observe(pairs, info).right) < 0.02 for name, pairs in spoilt.items()} == dict.fromkeys(
        spoilt, True
    )


@pytest.mark.parametrize("size", [128, 64])
def test_the_detector_reads_real_sums_whole_and_notices_a_missing_glyph(size):
    info, clips = real_clips("math", 60, size=size)
    assert np.mean(observe(clips, info).right) >= 0.95
    for _, clip in clips:
        clip[:, : size // 3, size // 2 :] = 0
    assert not any(observe(clips, info).right)


def test_a_clip_that_fades_scores_lower_in_its_last_frames_than_in_its_first():
    info, clips = real_clips("sbmg", 40)
    for _, clip in clips:
        clip[14:] = 0
    seen = observe(clips, info)
    assert np.mean(seen.early) > 0.9 and 0.45 < np.mean(seen.late) <= 0.5


def test_one_clip_for_each_caption_has_no_variety_or_spread():
    info, clips = real_clips("sbmg", 200)
    only = dict(clips)
    figures = caption_figures(observe([(caption, only[caption]) for caption, _ in clips], info), observe(clips, info))
    assert figures["caption_accuracy"] > 0.9 and figures["variety"] < 0.1 and figures["spread"] < 0.3


def test_frechet_distance_and_inception_score_have_their_closed_forms():
    raw = np.random.default_rng(0).normal(size=(500, 3))
    white = np.linalg.qr(raw - raw.mean(0))[0] * np.sqrt(499)
    assert frechet_distance(white, white) == pytest.approx(0, abs=1e-9)
    assert frechet_distance(white, white * [1, 2, 4] + [3, 0, 4]) == pytest.approx(25 + 0 + 1 + 9)
    assert inception_score(np.eye(7)) == pytest.approx(7) and inception_score(np.full((9, 4), 0.25)) == pytest.approx(1)


@pytest.fixture(scope="module")
def figures():
    return evaluate_model(find_model("sbmg_layered"), EvaluationSettings(samples=400)).figures


def test_each_control_moves_the_figure_that_it_should(figures):
    real, frozen, shuffled, wrong, one_glyph = figures["controls"].values()
    assert shuffled["fid2vid"] > 5 * real["fid2vid"] and shuffled["fid"] == pytest.approx(real["fid"])
    assert frozen["fid2vid"] > 5 * real["fid2vid"] and max(frozen["motion_accuracy"], shuffled["motion_accuracy"]) < 0.3
    assert wrong["caption_accuracy"] < 0.02 and (wrong["fid"], wrong["fid2vid"]) == (real["fid"], real["fid2vid"])
    assert one_glyph["variety"] < 0.1 < 0.9 < real["variety"] and one_glyph["glyph_fid"] > 3 * real["glyph_fid"]
    assert real["drift"] < 0.1 and real["inception_score"] > 8
    assert (
        figures["held_out_accuracy"] > 0.95 and figures["nearest_training_glyph"] > 0.8 * real["nearest_training_glyph"]
    )


def test_the_command_repeats_its_figures_and_writes_a_report(ddgan, figures, tmp_path):
    outcome = ddgan(
        "evaluate", "--model=sbmg_layered", "--samples=400", "--json", f"--report={tmp_path / 'report.html'}"
    )
    assert json.loads(outcome.out) == figures and set(figures["networks"]) == {"reader", "watcher"}
    html = (tmp_path / "report.html").read_text()
    assert html.count("data:image/gif") == 24 == html.count("✓ Right") + html.count("✗ Wrong")
    assert f"{figures['caption_accuracy']:.1%} of 400 clips show what their caption says" in html and "{'" not in html
    low, high = figures["intervals"]["caption_accuracy"]
    assert low < figures["caption_accuracy"] < high <= 1 and f"{low:.1%} to {high:.1%}" in html
    assert all(FIGURES[name].title in html for name in figures["controls"]["real"])
    assert sum(sum(row.values()) for wanted, row in figures["confusion"].items() if wanted != "none") == 400


def test_failed_clips_count_in_the_confusion_matrix():
    info, clips = real_clips("sbmg", 5)
    seen = observe([(caption, 0 * clip) for caption, clip in clips], info)
    assert seen.confusions == [(caption.split()[1], "none") for caption, _ in clips]


def test_intervals_have_their_known_values():
    assert interval([True] * 8 + [False] * 2) == pytest.approx([0.490, 0.943], abs=1e-3)
    assert interval([1.0, 3.0]) == pytest.approx([0.04, 3.96]) and interval([1.0]) is None


def test_small_sums_are_scored_against_small_sums(ddgan, tmp_path):
    ddgan("dataset", "make", "math", "--size=64", "--clips=6", f"--out={tmp_path / 'set'}")
    chosen, told = (
        ddgan("evaluate", f"--clips={tmp_path / 'set'}", "--json", *flags).out for flags in ([], ["--size=64"])
    )
    assert json.loads(chosen) == json.loads(told)


@pytest.mark.parametrize(
    ("name", "least"),
    {
        "sbmg": 0.96,
        "sbmg_layered": 0.97,
        "tbmg": 0.9,
        "tbmg_deconv": 0.89,
        "many": 0.82,
        "math_deconv": 0.97,
    }.items(),
)
def test_shipped_models_follow_their_captions_and_vary(model, name, least):
    data = model(name).config.data
    info, real = real_clips(data.kind, 100 if data.frames > 16 else 300, size=data.size)
    captions = [caption for caption, _ in real]
    clips = [clip for batch in model(name).batches(captions, range(len(captions))) for clip in batch.video]
    scores = caption_figures(observe(zip(captions, clips, strict=True), info), observe(real, info))
    assert name != "sbmg" or (scores["drift"] < 2.7 and scores["variety"] > 0.85)
    assert scores["caption_accuracy"] >= least and scores["variety"] > 0.7


def test_anyones_clips_are_scored_and_copying_shows(ddgan, sbmg_data):
    figures = json.loads(ddgan("evaluate", f"--clips={sbmg_data}", "--samples=60", "--json").out)
    assert figures["caption_accuracy"] > 0.9 and figures["samples"] == 60
    assert figures["nearest_training_glyph"] < 0.4 * figures["controls"]["real"]["nearest_training_glyph"]


def test_other_clips_are_never_scored_with_the_digit_networks(ddgan, own_run):
    outcome = ddgan("evaluate", f"--clips={own_run[0]}")
    assert outcome.status == 2 and "--data_dir" in outcome.err


def test_gam_names_a_winner_only_when_the_critics_are_comparable(ddgan, tiny_run, tmp_path):
    assert judge([0.2, 0.21], [0.1, 0.3], "AB")["verdict"].startswith("A wins")
    assert judge([0.2, 0.21], [0.3, 0.1], "AB")["verdict"].startswith("B wins")
    assert judge([0.1, 0.4], [0.1, 0.3], "AB")["verdict"].startswith("Not valid")
    twin = shutil.copytree(tiny_run[1], tmp_path / "twin")
    result = json.loads(ddgan("gam", tiny_run[1], twin, "--json").out)
    assert result["samples"] == 10 and "wins" not in result["verdict"]
    assert len(set(result["test_errors"])) == len(set(result["sample_errors"])) == 1


@pytest.mark.parametrize(
    ("name", "asset"), [("reader", "glyph_detector"), ("judge", "legibility_classifier"), ("watcher", "video_features")]
)
def test_the_frozen_networks_can_be_fitted_again(ddgan, tmp_path, name, asset):
    assert ddgan("fit", name, "--mnist=sample", "--steps=2", f"--out={tmp_path / 'new.npz'}").status == 0
    new, shipped = np.load(tmp_path / "new.npz"), np.load(find_model("math").parents[1] / f"{asset}.npz")
    assert [new[key].shape for key in new if key != "description"] == [
        shipped[key].shape for key in shipped if key != "description"
    ]
