import json
import re
from dataclasses import replace

import imageio_ffmpeg
import numpy as np
import pytest
import tensorflow as tf
from helpers import ROOT, gif_frames, grey_levels_apart, run_process
from PIL import Image, ImageSequence

import ddgan_tf
from ddgan_tf.archive import read_description
from ddgan_tf.cli.main import COMMANDS
from ddgan_tf.data.make import scene_for
from ddgan_tf.data.mnist import load_digits
from ddgan_tf.inference import legibility
from ddgan_tf.inference.catalog import find_model, shipped_models
from ddgan_tf.media.gif import encode_gif
from ddgan_tf.networks.glyph_painter import GlyphPainter
from ddgan_tf.text.canonical import MOTIONS, SYMBOLS, all_sums

CAPTIONS = {
    "sbmg": ["digit 3 up and down", "a 7"],
    "sbmg_layered": ["digit 3 up and down", "a 7"],
    "tbmg": ["3 left and right while 4 is still", "1 and 1 up and down"],
    "tbmg_deconv": ["3 left and right while 4 is still", "1 and 1 up and down"],
    "many": ["1, 2 and 3 go up and down", "a 7"],
    "math_deconv": ["3 + 4", "10 × 1 going left and right"],
    "math": ["3 + 4", "10 × 10 going up and down"],
}


@pytest.mark.parametrize("name", CAPTIONS)
def test_a_clip_depends_only_on_its_caption_and_seed(model, name):
    batch = model(name).generate(CAPTIONS[name] * 10, seed=5)
    assert batch.dtype == np.uint8 and batch.shape == (20, *model(name).clip_shape)
    for index in 0, 1, 19:
        assert (
            grey_levels_apart(model(name).generate([CAPTIONS[name][index % 2]], seed=5 + index)[0], batch[index]) <= 1
        )
    assert grey_levels_apart(batch[0], batch[2]) > 200


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_is_small_and_was_trained_by_its_config(name):
    assert find_model(name).stat().st_size < 5e6
    stored = read_description(find_model(name))
    settings = stored["blueprint"]["settings"] | stored["notes"]["critics"] | stored["notes"]["training"]
    flags = dict(
        re.findall(r"^--(\w+)=(.*)$", (ROOT / "configs" / f"{name}.cfg").read_text(encoding="utf-8"), re.MULTILINE)
    )
    shared = flags.keys() & settings.keys()
    assert len(shared) > 5
    assert {key: str(settings[key]).strip("[]").replace(" ", "") for key in shared} == {
        key: flags[key] for key in shared
    }


def test_a_refused_caption_raises_and_leaves_other_rows_alone(model):
    with pytest.raises(ddgan_tf.RefusedCaption, match="wrong-answer") as refusal:
        model("math").generate(["3 + 4", "2 + 2 = 5"])
    assert refusal.value.index == 1
    video, understood, error = model("math").draw(["digit 3", "3+4", "\udcff"], [0, 1, 2])
    assert (
        understood == ["", "3 + 4 = 7", ""] and error[0] == "wrong-model: this model draws sums" and "UTF-8" in error[2]
    )
    assert video.any((1, 2, 3, 4)).tolist() == [False, True, False]
    assert model("math").generate([]).shape == (0, 32, 128, 128, 1)


def test_a_sum_with_no_legible_drawing_is_an_error_not_a_clip(monkeypatch):
    sampler, paint = ddgan_tf.load("math"), GlyphPainter.call
    seven = sampler.blueprint.vocabulary.index("7")

    def smudge_sevens(self, words, noise, training=False):
        return tf.where((words == seven)[:, None, None, None], 0.3, paint(self, words, noise))

    monkeypatch.setattr(GlyphPainter, "call", smudge_sevens)
    video, _, error = sampler.draw(["3 + 4", "3 + 5"], [0, 0])
    assert error == [legibility.ILLEGIBLE_ERROR, ""] and not video[0].any() and video[1].any()


@pytest.mark.parametrize("name", ["math", "math_deconv"])
def test_the_judge_reads_real_glyphs_of_either_size(model, name):
    blueprint = model(name).blueprint
    pool = scene_for(blueprint.data).glyph_pool(load_digits("sample")["test"], np.random.default_rng(0))
    words = np.repeat([blueprint.vocabulary.index(symbol) for symbol in SYMBOLS], list(map(len, pool)))
    glyphs, clarity = np.concatenate(pool)[..., None] / np.float32(255), model(name).selector.clarity
    assert np.mean(clarity.log_odds(glyphs, words) > 2) > 0.85
    assert np.mean(clarity.log_odds(glyphs, np.roll(words, len(words) // 2)) > 2) < 0.01


@pytest.mark.parametrize("flaw", ["a gap in one frame", "stray ink", "another answer"])
def test_a_flawed_deconv_sum_is_an_error_not_a_clip(monkeypatch, flaw):
    sampler = ddgan_tf.load("math_deconv")
    draw, (seven, one) = sampler.generator.draw, map(sampler.blueprint.vocabulary.index, "71")

    def spoil_sevens(tokens, noise):
        clips = draw(tf.where(tokens == seven, one, tokens) if flaw == "another answer" else tokens, noise).numpy()
        rows = (tokens == seven).numpy().any(1)
        if flaw == "a gap in one frame":
            clips[rows, 20, 30:] = 0
        if flaw == "stray ink":
            clips[rows, 20, 60:, :3] = 200
        return tf.constant(clips)

    monkeypatch.setattr(sampler.generator, "draw", spoil_sevens)
    video, _, error = sampler.draw(["3 + 4", "3 + 5"], [0, 0])
    assert error == [legibility.ILLEGIBLE_ERROR, ""] and not video[0].any() and video[1].any()


def test_a_users_own_model_refuses_a_word_it_never_saw(model, own_run):
    own = model(own_run[1])
    assert own.generate(["a GRÜN square slides!"]).shape == (1, 8, 64, 64, 3)
    with pytest.raises(ddgan_tf.RefusedCaption, match='"purple"'):
        own.generate(["a purple square"])


def test_a_still_gif_keeps_its_length_and_is_large_enough_to_see(ddgan, tmp_path):
    assert ddgan("generate", "digit 6", f"--out={tmp_path / 'a.gif'}", "--fps=8").out == "digit 6 is still\n"
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.size == (384, 384) and gif.info["loop"] == 0
        durations = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert len(durations) == 16 and sum(durations) == 2000


def test_mp4_strip_and_dark_on_white(ddgan, tmp_path, model):
    for name in "a.mp4", "a.png":
        assert (
            ddgan("generate", "3+4", f"--out={tmp_path / name}", "--size=255", "--dark_on_white", "--fps=12").status
            == 0
        )
    meta, *frames = imageio_ffmpeg.read_frames(tmp_path / "a.mp4")
    assert (meta["codec"], meta["size"], meta["fps"], len(frames)) == ("h264", (256, 256), 12, 32)
    assert meta["pix_fmt"].startswith("yuv420p")
    last = Image.frombytes("RGB", (256, 256), frames[-1]).convert("L").resize((128, 128))
    assert np.abs(255 - np.asarray(last, int) - model("math").generate("3+4")[0, -1, ..., 0]).mean() < 2
    with Image.open(tmp_path / "a.png") as strip:
        assert strip.size == (8 * 256 - 1, 255) and strip.getpixel((0, 0)) == 255


def test_a_list_gives_each_line_its_seed_and_its_own_model(ddgan, tmp_path, model):
    (tmp_path / "list.txt").write_text('3+4\r\n\r\n"digit 2, moving up and down",\r\n1 and 2\r\n', encoding="utf-16")
    outcome = ddgan(
        "generate", f"--captions_file={tmp_path / 'list.txt'}", f"--out={tmp_path / 'out'}", "--seed=7", "--size=0"
    )
    assert outcome.out.splitlines()[:2] == ["3 + 4 = 7", "digit 2 is moving up then down"]
    first, second, _ = sorted((tmp_path / "out").iterdir())
    assert (first.name, second.name) == ("0000-3-plus-4-is-7.gif", "0002-digit-2-is-moving-up-then-down.gif")
    assert np.array_equal(gif_frames(second), model("sbmg_layered").generate("2 up and down", 9)[0, ..., 0])
    assert (
        "one model" in ddgan("generate", f"--captions_file={tmp_path / 'list.txt'}", f"--out={tmp_path / 'a.npz'}").err
    )


def test_npz_holds_the_models_own_pixels(ddgan, tmp_path, model):
    (tmp_path / "list.txt").write_text("3+4\nsix times two\n", encoding="utf-8-sig")
    assert (
        ddgan(
            "generate", f"--captions_file={tmp_path / 'list.txt'}", f"--out={tmp_path / 'a.npz'}", "--dark_on_white"
        ).status
        == 0
    )
    with np.load(tmp_path / "a.npz") as saved:
        assert saved["caption"].tolist() == ["3 + 4 = 7", "6 × 2 = 12"]
        assert np.array_equal(saved["video"], model("math").generate(["3+4", "6x2"]))


def test_a_bad_line_is_named_and_nothing_is_written(ddgan, tmp_path):
    (tmp_path / "list.txt").write_text("3+4\n2+2=5\n")
    outcome = ddgan("generate", f"--captions_file={tmp_path / 'list.txt'}", f"--out={tmp_path / 'out'}")
    assert outcome.status == 2 and "line 2: wrong-answer" in outcome.err and len(list(tmp_path.iterdir())) == 1
    outcome = ddgan("explain", f"--captions_file={tmp_path / 'list.txt'}")
    assert (outcome.status, outcome.out) == (2, "3 + 4 = 7\nrefused: wrong-answer: 2 + 2 is 4, not 5\n")


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["train", "--stesp=3"], "Did you mean --steps?"),
        (["train", "--steps=many"], "--steps"),
        (["train", "--preset=sbmg", "--batch_size=0"], "--batch_size must be at least 1"),
        (["train", "--preset=nope"], "unknown preset"),
        (["train", "--flagfile=missing.cfg"], "missing.cfg"),
        (["train", "--preset=custom"], "--data_dir is needed"),
        (["train", "--preset=custom", "--data_dir=missing"], "missing does not exist"),
        (["dataset", "make", "sbmg", "--out=a", "--mnist=missing"], "--mnist=missing has no"),
        (["generate", "", "--out=a.gif"], "empty"),
        (["generate", "3", "+", "4", "--out=a.gif"], "quotes"),
        (["generate", "3+4"], "--out is needed"),
        (["generate", "3+4", "--out=a.jpg"], "must end in"),
        (["generate", "3+4", "--out=a.gif", "--size=2000"], "--size must be from 0 to 1024"),
        (["generate", "3+4", "--out=a.gif", "--seed=-1"], "Seeds run from 0"),
        (["generate", "3+4", "--out=a.gif", "--model=missing"], "neither a run folder nor a shipped model"),
        (["generate", "3+4", "--out=a.gif", "--model=sbmg"], "draws one digit"),
        (["serve", "--export_dir=missing"], "no version folder"),
        (["genrate"], "unknown command"),
    ],
)
def test_a_mistake_gets_a_plain_message(ddgan, tmp_path, monkeypatch, argv, message):
    monkeypatch.chdir(tmp_path)
    outcome = ddgan(*argv)
    assert outcome.status == 2 and message in outcome.err and len(outcome.err.splitlines()) <= 2
    assert not outcome.out and not list(tmp_path.iterdir())


def test_a_real_process_prints_no_tensorflow_noise(tmp_path):
    good = run_process("generate", "3+4", f"--out={tmp_path / 'a.gif'}")
    assert (good.returncode, good.stdout, good.stderr) == (0, "3 + 4 = 7\n", "")
    bad = run_process("generate", "digit 4 up and dwon", f"--out={tmp_path / 'b.gif'}")
    assert (bad.returncode, bad.stderr) == (2, 'error: unknown-word: "dwon"; did you mean "down"?\n')


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(ddgan, name):
    outcome = ddgan(*name.split(), "--help")
    assert outcome.status == 0 and outcome.out.startswith("Usage:")


def test_a_newer_or_damaged_model_gets_a_plain_message(tmp_path):
    np.savez(tmp_path / "new.npz", description=np.frombuffer(json.dumps({"format": 99}).encode(), np.uint8))
    with pytest.raises(ddgan_tf.UserError, match=r"format 99.*Upgrade"):
        ddgan_tf.load(tmp_path / "new.npz")
    (tmp_path / "cut.npz").write_bytes(find_model("math").read_bytes()[:9999])
    np.savez(tmp_path / "pickled.npz", description=np.array([{}], object))
    for name in "cut.npz", "pickled.npz":
        with pytest.raises(ddgan_tf.UserError, match="damaged"):
            ddgan_tf.load(tmp_path / name)


def test_random_clips_survive_our_gif_writer():
    rng = np.random.default_rng(0)
    for _ in range(60):
        frames, height, width, channels = *rng.integers(1, 9, 3), rng.choice([1, 3])
        changes = rng.integers(0, 5, (frames, height, width, channels)) * (
            rng.random((frames, height, width, 1)) < rng.random() ** 3
        )
        clip = (changes.cumsum(0) % 5 * 60).astype(np.uint8)
        gif = encode_gif(clip)
        assert np.array_equal(gif_frames(gif, "RGB")[..., :channels], clip)
        assert np.array_equal(tf.io.decode_gif(gif)[..., :channels], clip)


@pytest.mark.parametrize("flaw", [None, "hidden", "swapped", "outside"])
def test_a_sum_that_is_badly_laid_out_is_caught(model, flaw):
    sampler = model("math")
    _, tokens, _ = sampler.read(tf.constant(["12 - 3"]))
    motion = sampler.generator.move(tokens, tf.zeros((1, sampler.generator.noise_size)))
    changes = {
        "hidden": {"shown": tf.where(tf.range(9)[:, None] == 1, -tf.abs(motion.shown), motion.shown)},
        "swapped": {"start": tf.gather(motion.start, [1, 0, *range(2, 9)], axis=1)},
        "outside": {"start": motion.start + 40},
    }
    motion = motion._replace(**changes.get(flaw, {}))
    assert legibility.is_laid_out(sampler.generator.drawn.words(tokens), motion, sampler.blueprint.data)[0] == (
        flaw is None
    )


def test_every_sum_in_range_is_drawn(model):
    captions = [str(replace(equation, motion=MOTIONS[index % 5])) for index, equation in enumerate(all_sums())]
    assert not any(error for batch in model("math").batches(captions, range(len(captions))) for error in batch.error)
