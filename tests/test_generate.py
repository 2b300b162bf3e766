import json
import re
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
import tensorflow as tf
from helpers import ENVIRONMENT, ROOT, gif_frames, grey_levels_apart, run_process
from PIL import Image, ImageSequence

import ddgan_tf
from ddgan_tf.assembly.models import open_sampler
from ddgan_tf.cli.main import COMMANDS
from ddgan_tf.digits.captions.canonical import MOTIONS, SYMBOLS, all_sums
from ddgan_tf.digits.layered.glyph_generator import GlyphGenerator
from ddgan_tf.digits.layered.motion_network import Motion
from ddgan_tf.digits.legibility import glyph_selection, selection
from ddgan_tf.digits.scenes.make import describe, scene_for
from ddgan_tf.digits.scenes.mnist import load_digits
from ddgan_tf.digits.scenes.settings import SceneSettings
from ddgan_tf.digits.scoring.observation import observe
from ddgan_tf.inference.catalog import find_model, shipped_models
from ddgan_tf.inference.model_file import read_model, save_model
from ddgan_tf.media.gif import encode_gif
from ddgan_tf.media.presentation import Presentation, present

CAPTIONS = {
    "sbmg": ["digit 3 up and down", "a 7"],
    "sbmg_layered": ["digit 3 up and down", "a 7"],
    "tbmg": ["3 left and right while 4 is still", "1 and 1 up and down"],
    "tbmg_deconv": ["3 left and right while 4 is still", "1 and 1 up and down"],
    "many": ["1, 2 and 3 go up and down", "a 7"],
    "math_deconv": ["3 + 4", "10 × 1 going left and right"],
    "math": ["3 + ? = 7", "count to 20"],
    "sprites": ["red hair, walks facing left", "casts"],
}


@pytest.mark.parametrize("name", CAPTIONS)
def test_a_clip_depends_only_on_its_caption_and_seed(model, name):
    batch = model(name).generate(CAPTIONS[name] * 10, seed=5)
    assert batch.dtype == np.uint8 and batch.shape == (20, *model(name).clip_shape)
    for index in 0, 1, 19:
        assert (
            grey_levels_apart(model(name).generate([CAPTIONS[name][index % 2]], seed=5 + index)[0], batch[index]) <= 1
        )
    assert grey_levels_apart(batch[0], batch[2]) > (100 if name in ("math", "sprites") else 200)


@pytest.mark.parametrize("size", [1, 20, 64, 101, 384])
def test_enlarging_only_what_changed_gives_whole_frames(size):
    rng = np.random.default_rng(size)
    clip = rng.integers(256, size=(1, 64, 64, 1), dtype=np.uint8).repeat(12, 0)
    for time, (top, left) in enumerate([(0, 0), (61, 61), *rng.integers(62, size=(8, 2))], 1):
        clip[time:, top : top + 3, left : left + 3] = 255 * (time % 2)
    whole = np.stack([Image.fromarray(frame[..., 0]).resize((size, size), Image.Resampling.BICUBIC) for frame in clip])
    assert grey_levels_apart(gif_frames(present(clip, "gif", Presentation(size))), whole) <= 1


def test_the_shipped_models_are_small():
    assert max(find_model(name).stat().st_size for name in shipped_models()) < 5e6


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_was_trained_by_its_config(name):
    stored = read_model(find_model(name))
    settings = dict(vars(stored.config.settings))
    for group in "critics", "losses", "training":
        settings |= stored.notes.get(group, {})
    config = (ROOT / "configs" / f"{'custom' if name == 'sprites' else name}.cfg").read_text(encoding="utf-8")
    flags = dict(re.findall(r"^--(\w+)=(.*)$", config, re.MULTILINE))
    if name == "sprites":
        manual = (ROOT / "docs" / "own-clips.md").read_text(encoding="utf-8")
        flags |= re.findall(r"--(\w+)=(\S+)", re.search(r"--run_dir=runs/sprites \\\n(.*)", manual)[1])
    # A shipped model may have trained for longer.
    assert settings["steps"] >= int(flags.pop("steps"))
    shared = flags.keys() & settings.keys() - {"checkpoint_every"}
    assert len(shared) > 5
    assert {key: str(settings[key]).strip("[]()").replace(" ", "") for key in shared} == {
        key: flags[key] for key in shared
    }


def test_a_refused_caption_raises_and_leaves_other_rows_alone(model):
    with pytest.raises(ddgan_tf.RefusedCaption, match="wrong-answer") as refusal:
        model("math").generate(["3 + 4", "2 + 2 = 5"])
    assert refusal.value.index == 1
    video, understood, error = model("math").draw(["3 and 4", "3+4", "\udcff"], [0, 1, 2])
    assert understood == ["", "3 + 4 = 7", ""] and error[0].startswith("wrong-model") and "UTF-8" in error[2]
    assert video.any((1, 2, 3, 4)).tolist() == [False, True, False]
    assert model("math").generate([]).shape == (0, 42, 108, 192, 1)


def test_a_clip_with_no_legible_drawing_is_an_error_not_a_clip(monkeypatch):
    sampler, paint = ddgan_tf.load("tbmg"), GlyphGenerator.call
    seven = sampler.config.vocabulary.index("7")

    def smudge_sevens(self, words, noise, training=False):
        return tf.where((words == seven)[:, None, None, None], 0.3, paint(self, words, noise))

    monkeypatch.setattr(GlyphGenerator, "call", smudge_sevens)
    video, _, error = sampler.draw(["3 and 7", "3 and 8"], [0, 0])
    assert error == [selection.ILLEGIBLE_ERROR, ""] and not video[0].any() and video[1].any()


@pytest.mark.parametrize("size", [128, 64])
def test_the_legibility_classifier_reads_real_glyphs_of_either_size(size):
    scene = scene_for(describe("math", SceneSettings(size=size), 0))
    pool = scene.glyph_pool(load_digits("sample")["test"], np.random.default_rng(0))
    symbols = np.repeat(range(len(SYMBOLS)), list(map(len, pool)))
    glyphs, classifier = np.concatenate(pool)[..., None] / np.float32(255), selection.load_classifier()
    assert np.mean(classifier.log_odds(glyphs, symbols) > selection.LEGIBLE) > 0.9
    assert np.mean(classifier.log_odds(glyphs, np.roll(symbols, len(symbols) // 2)) > selection.LEGIBLE) < 0.01


def test_default_digits_are_selected_and_still_ones_stand_apart_in_order(model):
    captions, sampler = (
        [f"digit {first} is still while digit 1 is still" for first in (0, 2, 5, 7, 8)] * 20,
        model("tbmg"),
    )
    plain = open_sampler(find_model("tbmg"), select_digits=False)
    chosen, unchosen = (
        observe(zip(captions, each.generate(captions), strict=True), sampler.config.data) for each in (sampler, plain)
    )
    assert all(chosen.right) and not any(chosen.overlapping) and np.mean(unchosen.overlapping) > 0.2
    assert {(role[0] == 1, bool(start[1] > 32)) for role, starts in chosen.starts.items() for start in starts} == {
        (True, True),
        (False, False),
    }


@pytest.mark.parametrize("flaw", ["a gap in one frame", "stray ink", "another answer"])
def test_a_flawed_deconv_sum_is_an_error_not_a_clip(monkeypatch, flaw):
    sampler = ddgan_tf.load("math_deconv")
    draw, (seven, one) = sampler.generator.draw, map(sampler.config.vocabulary.index, "71")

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
    assert error == [selection.ILLEGIBLE_ERROR, ""] and not video[0].any() and video[1].any()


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
            ddgan("generate", "3 and 4", f"--out={tmp_path / name}", "--size=255", "--dark_on_white", "--fps=12").status
            == 0
        )
    meta, *frames = imageio_ffmpeg.read_frames(tmp_path / "a.mp4")
    assert (meta["codec"], meta["size"], meta["fps"], len(frames)) == ("h264", (256, 256), 12, 16)
    assert meta["pix_fmt"].startswith("yuv420p")
    last = Image.frombytes("RGB", (256, 256), frames[-1]).convert("L").resize((64, 64))
    assert np.abs(255 - np.asarray(last, int) - model("tbmg").generate("3 and 4")[0, -1, ..., 0]).mean() < 2
    with Image.open(tmp_path / "a.png") as strip:
        assert strip.size == (8 * 256 - 1, 255) and strip.getpixel((0, 0)) == 255


def test_a_list_gives_each_line_its_seed_and_its_own_model(ddgan, tmp_path, model):
    (tmp_path / "list.txt").write_text('3+4\r\n\r\n"digit 2, moving up and down",\r\n1 and 2\r\n', encoding="utf-16")
    outcome = ddgan(
        "generate", f"--captions_file={tmp_path / 'list.txt'}", f"--out={tmp_path / 'out'}", "--seed=7", "--size=0"
    )
    assert outcome.out.splitlines()[:2] == ["3 + 4 = 7", "digit 2 is moving up then down"]
    first, second, _ = sorted((tmp_path / "out").iterdir())
    assert (first.name, second.name) == ("0000-3-plus-4-is-what.gif", "0002-digit-2-is-moving-up-then-down.gif")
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
    assert (outcome.status, outcome.out) == (
        2,
        "3 + 4 = 7\nrefused: wrong-answer: 2 + 2 is 4, not 5. Correct it, or type ? there.\n",
    )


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
        (["generate", "3+4", "--out=a.gif", "--size=3000"], "--size must be from -1 to 2160"),
        (["generate", "3+4", "--out=a.gif", "--seed=-1"], "Seeds run from 0"),
        (["generate", "3+4", "--out=a.gif", "--model=missing"], "neither a run folder nor a shipped model"),
        (["generate", "3+4", "--out=a.gif", "--model=sbmg"], "draws only one digit"),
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
    assert (bad.returncode, bad.stderr) == (
        2,
        'error: unknown-word: The word "dwon" is not known. Did you mean "down"?\n',
    )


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
def test_a_layered_sum_that_is_badly_laid_out_is_caught(flaw):
    data = describe("math", SceneSettings(), 0)
    symbol, position, visible = scene_for(data).tracks(all_sums()[0])
    shown, position = np.where(visible, 1.0, -1.0)[None], position[None].astype(np.float32)
    shown[:, 1] -= 2 * (flaw == "hidden")
    position = position[:, [1, 0, *range(2, 9)]] if flaw == "swapped" else position + 40 * (flaw == "outside")
    motion = Motion(0 * position[:, :, 0], None, position, shown, None)
    assert glyph_selection.is_laid_out(symbol[None] + 1, motion, data)[0] == (flaw is None)


@pytest.mark.slow
def test_the_deconv_model_draws_every_sum_of_its_range(model):
    captions = [str(replace(equation, motion=MOTIONS[index % 5])) for index, equation in enumerate(all_sums())]
    errors = model("math_deconv").draw(captions, range(len(captions))).error
    hard = [caption for caption, error in zip(captions, errors, strict=True) if error]
    assert len(hard) < 0.02 * len(captions)
    drawn = {caption: model("math_deconv").draw([caption] * 6, range(6)).error.count("") for caption in hard}
    assert all(drawn.values()), drawn


def test_a_string_is_one_caption_and_bad_lists_are_named(model):
    sampler = model("sbmg_layered")
    assert sampler.draw("3", [1]).understood == ["digit 3 is still"]
    empty = sampler.draw([], [])
    assert (empty.video.shape, empty.understood, empty.error) == ((0, 16, 64, 64, 1), [], [])
    for captions, seeds in ("35", [1, 2]), (["3"], []), (["3"], 1), (["3"], [0.5]), (["3"], [2**63]), ([3], [1]):
        with pytest.raises(ddgan_tf.UserError, match=r"[Ss]eed|strings"):
            sampler.draw(captions, seeds)


def test_the_library_prints_no_tensorflow_noise():
    script = "import ddgan_tf; print(ddgan_tf.load('sbmg').generate(['3', '３'] * 35).shape)"
    quiet = {name: value for name, value in ENVIRONMENT.items() if not name.startswith("TF_")}
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=quiet)
    assert (result.stdout, result.stderr) == ("(70, 16, 64, 64, 1)\n", "")


def test_a_model_with_a_weight_that_is_not_a_number_is_refused(ddgan, tmp_path):
    stored = read_model(find_model("sbmg"))
    stored.weights["paint/bias"][0] = np.nan
    save_model(tmp_path / "nan.npz", stored.config, stored.weights, stored.notes)
    outcome = ddgan("generate", "3", f"--model={tmp_path / 'nan.npz'}", f"--out={tmp_path / 'a.gif'}")
    assert outcome.status == 2 and "not finite" in outcome.err and not (tmp_path / "a.gif").exists()


def test_a_changed_byte_in_a_model_is_harmless_or_named(tmp_path):
    stored, path = read_model(find_model("sbmg")), tmp_path / "model.npz"
    save_model(path, stored.config, {"weight": np.ones(3)}, {})
    whole, refused = path.read_bytes(), 0
    for place in [*range(260), *range(len(whole) - 200, len(whole))]:
        for change in 1, 0xFF:
            path.write_bytes(whole[:place] + bytes([whole[place] ^ change]) + whole[place + 1 :])
            try:
                assert all(np.array_equal(array, [1, 1, 1]) for array in read_model(path).weights.values())
            except ddgan_tf.UserError:
                refused += 1
    assert refused > 400


@pytest.mark.parametrize("flags", [[], ["--model=math"]])
def test_every_bad_line_of_a_list_is_named(ddgan, tmp_path, flags):
    (tmp_path / "list.txt").write_text("2+2=5\n" + "3+4\n" * 20 + '"' + "x" * 200_000 + "\n")
    outcome = ddgan("generate", f"--captions_file={tmp_path / 'list.txt'}", f"--out={tmp_path / 'out'}", *flags)
    first, second = outcome.err.splitlines()
    assert outcome.status == 2 and "line 1: wrong-answer" in first and "line 22: too-long" in second


def test_the_current_folder_is_filled_and_not_replaced(ddgan, tmp_path, monkeypatch):
    (tmp_path / "list.txt").write_text("3\n")
    (tmp_path / "here").mkdir(0o700)
    monkeypatch.chdir(tmp_path / "here")
    assert ddgan("generate", "--captions_file=../list.txt", "--out=.", "--size=0").status == 0
    assert [path.name for path in Path().iterdir()] == ["0000-digit-3-is-still.gif"]
    assert Path().stat().st_mode & 0o777 == 0o700


def test_out_writes_through_a_link_and_keeps_a_files_mode(ddgan, tmp_path):
    (tmp_path / "private.png").touch(0o600)
    (tmp_path / "link.png").symlink_to("private.png")
    assert ddgan("generate", "3", f"--out={tmp_path / 'link.png'}", "--size=1").status == 0
    assert (tmp_path / "link.png").is_symlink() and (tmp_path / "private.png").stat().st_mode & 0o777 == 0o600
    with Image.open(tmp_path / "private.png") as strip:
        assert strip.size == (15, 1)


def test_an_npz_is_written_without_holding_its_clips(ddgan, tmp_path):
    (tmp_path / "list.txt").write_text("3\n" * 1500)
    flags = ["generate", f"--captions_file={tmp_path / 'list.txt'}", f"--out={tmp_path / 'a.npz'}"]
    assert ddgan(*flags).status == 0  # Tracing the model takes memory too.
    tracemalloc.start()
    ddgan(*flags)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 0.4 * np.load(tmp_path / "a.npz")["video"].nbytes


def test_the_deconv_generator_moves_in_every_frame(model):
    clips = model("sbmg").generate(["3 up and down"] * 32).astype(int)
    change = np.abs(np.diff(clips, axis=1)).mean((0, 2, 3, 4))
    assert change.min() > 0.5 * change.max()
