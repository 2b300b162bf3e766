import errno
import json
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from helpers import ENVIRONMENT, ROOT, TINY, gif_frames, running, same_arrays, stored_arrays
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from ddgan_tf.training.run_folder import RunFolder


def stats(folder):
    return [json.loads(line) for line in (folder / "stats.jsonl").read_text().splitlines()]


def newest(folder):
    return RunFolder(folder).checkpoints()[0]


@pytest.fixture
def run_copy(tiny_run, tmp_path):
    flags, folder = tiny_run
    copy = shutil.copytree(folder, tmp_path / "run")
    return [*flags, f"--run_dir={copy}"], copy


def test_a_run_folder_explains_itself(tiny_run):
    _, folder = tiny_run
    assert json.loads((folder / "run.json").read_text())["training"]["steps"] == 40
    assert [line["step"] for line in stats(folder)] == [10, 20, 30, 40]
    assert len(RunFolder(folder).checkpoints()) == 2 and len(list((folder / "samples").iterdir())) == 4
    assert not (folder / "best.npz").exists(), "a model without variety cannot be the best"
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    wanted = "loss/generator loss/critic accuracy/clip_critic accuracy/generator_on_clip "
    wanted += "speed/clips_per_second validation/caption_accuracy"
    assert set(wanted.split()) <= set(events.PluginTagToContent("scalars"))
    assert list(events.PluginTagToContent("images")) == ["samples"]
    assert len(gif_frames(events.Tensors("samples")[-1].tensor_proto.string_val[2])) == 16


def test_pausing_and_resuming_equals_one_run(ddgan, tiny_run, tmp_path):
    flags, whole = tiny_run
    # Rarely, two runs differ in the last bit of a sum even without a pause. A real fault fails every attempt.
    for attempt in range(3):
        paused = tmp_path / f"paused-{attempt}"
        assert ddgan(*flags, f"--run_dir={paused}", "--stop_after=20").out.endswith("step 20\n")
        assert ddgan(*flags, f"--run_dir={paused}").out.endswith("step 40\n")
        if same_arrays(newest(paused), newest(whole)) and same_arrays(paused / "latest.npz", whole / "latest.npz"):
            return
        whole = tmp_path / f"whole-{attempt}"
        ddgan(*flags, f"--run_dir={whole}")
    pytest.fail("the resumed run never equalled the uninterrupted one")


def test_a_truncated_checkpoint_falls_back_to_the_one_before(ddgan, tiny_run, run_copy):
    flags, folder = run_copy
    newest(folder).write_bytes(newest(folder).read_bytes()[:5000])
    outcome = ddgan(*flags)
    assert outcome.status == 0 and "step-000000040.npz is damaged" in outcome.err
    assert same_arrays(folder / "latest.npz", tiny_run[1] / "latest.npz", within=1e-3)
    assert newest(folder).stat().st_size > 5000
    assert [line["step"] for line in stats(folder)] == [10, 20, 30, 40]


def test_a_changed_architecture_or_data_set_is_refused_by_name(ddgan, run_copy, tmp_path):
    flags, folder = run_copy
    before = (folder / "run.json").read_bytes()
    assert "--code_width was 16, now 32" in ddgan(*flags, "--code_width=32").err
    assert "is not the one it had" in ddgan(*flags, f"--data_dir={tmp_path / 'other'}", "--clips=20").err
    assert "was made with clips=200" in ddgan(*flags, "--clips=20").err
    assert (folder / "run.json").read_bytes() == before


def test_a_second_run_on_one_folder_is_refused(ddgan, run_copy):
    flags, folder = run_copy
    with RunFolder(folder).claim():
        outcome = ddgan(*flags)
    assert outcome.status == 2 and "Another run" in outcome.err


def test_a_folder_of_other_files_is_not_taken_over(ddgan, tiny_run, tmp_path):
    (tmp_path / "README.txt").write_text("mine")
    assert "is not a run" in ddgan(*tiny_run[0], f"--run_dir={tmp_path}").err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_non_finite_loss_stops_the_run_and_keeps_the_last_checkpoint(ddgan, tiny_run, run_copy):
    flags, folder = run_copy
    outcome = ddgan(*flags, "--steps=100", "--learning_rate=1e30")
    assert outcome.status == 2 and "not finite" in outcome.err
    assert same_arrays(newest(folder), newest(tiny_run[1])) and same_arrays(
        folder / "latest.npz", tiny_run[1] / "latest.npz"
    )


def test_a_full_disk_loses_nothing(ddgan, tiny_run, run_copy, monkeypatch):
    def fill_disk(path, *_, **__):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    flags, folder = run_copy
    monkeypatch.setattr(np, "savez", fill_disk)
    outcome = ddgan(*flags, "--steps=50")
    assert outcome.status == 2 and "No space left" in outcome.err
    assert same_arrays(folder / "latest.npz", tiny_run[1] / "latest.npz") and not list(folder.rglob(".partial*"))


def test_a_damaged_clip_is_named(ddgan, own_run, tmp_path):
    data = shutil.copytree(own_run[0], tmp_path / "set")
    (data / "clips" / "000001.gif").write_bytes(b"not a gif")
    outcome = ddgan("train", "--preset=custom", f"--data_dir={data}", f"--run_dir={tmp_path / 'run'}", *TINY)
    assert outcome.status == 2 and "000001.gif" in outcome.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--word_width=0", "--use_tracks needs a --word_width"),
        ("--clip_widths=", "--clip_widths with --sketch_size"),
        ("--clip_widths= --nouse_tracks", "nothing else would teach the motion"),
        ("--memory_stages=3", "the last two have no memory"),
    ],
)
def test_settings_that_do_not_go_together_are_named(ddgan, sbmg_data, tmp_path, flags, message):
    outcome = ddgan("train", "--preset=sbmg", f"--data_dir={sbmg_data}", f"--run_dir={tmp_path}", *flags.split())
    assert outcome.status == 2 and message in outcome.err


def test_tracks_are_refused_by_name_on_a_set_without_them(ddgan, own_run, tmp_path):
    outcome = ddgan("train", "--preset=custom", f"--data_dir={own_run[0]}", f"--run_dir={tmp_path}", "--use_tracks")
    assert outcome.status == 2 and "--use_tracks needs glyph tracks" in outcome.err


@pytest.mark.parametrize("number", [signal.SIGTERM, pytest.param(signal.SIGINT, marks=pytest.mark.slow)])
def test_a_stop_signal_saves_first(run_copy, number):
    flags, folder = run_copy
    with running(*flags, "--steps=100000", "--checkpoint_every=100000", stderr=subprocess.PIPE) as process:
        process.stderr.read(1)  # The progress bar has started.
        time.sleep(1)
        process.send_signal(number)
        out, _ = process.communicate(timeout=120)
    step = int(out.split()[-1])
    assert process.returncode == 0 and step > 40 and newest(folder).name == f"step-{step:09d}.npz"


@pytest.mark.parametrize(
    "flags",
    [
        "--preset=sbmg --loss=wasserstein --penalty_weight=1 --precision=mixed_bfloat16",
        "--preset=sbmg --generator=layered --nouse_tracks",
        "--preset=math_deconv --frames=8 --clip_widths= --word_width=8",
        pytest.param("--preset=tbmg_deconv --nouse_tracks --word_width=8", marks=pytest.mark.slow),
        pytest.param("--preset=sbmg --frame_widths= --memory_stages=0 --text_encoder=mean", marks=pytest.mark.slow),
        "--preset=math --size=64 --frames=8 --widths=8 --precision=mixed_bfloat16",
    ],
)
def test_each_way_of_training_moves_the_generator(ddgan, tmp_path, flags):
    flags = [
        "train",
        *TINY,
        *flags.split(),
        "--clips=20",
        f"--data_dir={tmp_path / 'set'}",
        f"--run_dir={tmp_path / 'run'}",
    ]
    assert ddgan(*flags, "--steps=4", "--checkpoint_every=2").status == 0
    later, earlier = (stored_arrays(path)[0] for path in RunFolder(tmp_path / "run").checkpoints())
    assert not np.array_equal(earlier, later)
    assert all(line["critic/penalty"] > 0 for line in stats(tmp_path / "run")[:1])


def test_a_run_can_start_from_a_model_and_be_timed_in_minutes(ddgan, tiny_run, tmp_path):
    flags, source = tiny_run
    outcome = ddgan(
        *flags,
        f"--run_dir={tmp_path}",
        f"--init_from={source}",
        "--learning_rate=0",
        "--seed=5",
        "--max_minutes=0.0001",
    )
    assert outcome.status == 0 and stats(tmp_path)[-1]["step"] < 40
    np.testing.assert_allclose(
        stored_arrays(tmp_path / "latest.npz")[0], stored_arrays(source / "latest.npz")[0], atol=1e-6
    )


@pytest.mark.parametrize(
    "name", ["paper_sbmg", *(pytest.param(name, marks=pytest.mark.slow) for name in ("paper_tbmg", "paper_math"))]
)
def test_the_papers_own_sizes_train(ddgan, tmp_path, name):
    flags = [
        f"--flagfile={ROOT / 'configs' / name}.cfg",
        "--batch_size=2",
        "--steps=2",
        "--clips=10",
        "--validation_clips=0",
    ]
    assert ddgan("train", *flags, f"--data_dir={tmp_path / 'set'}", f"--run_dir={tmp_path / 'run'}").status == 0
    assert 0 < stats(tmp_path / "run")[0]["critic/clip"] < 10


def test_two_replicas_match_one_on_fixed_inputs_and_draw_different_noise(sbmg_data):
    result = subprocess.run(
        [sys.executable, ROOT / "tests" / "two_replicas.py", sbmg_data], capture_output=True, text=True, env=ENVIRONMENT
    )
    assert result.returncode == 0, result.stderr[-2000:]


def test_training_really_learns(ddgan, tmp_path):
    flags = ["--preset=sbmg_layered", "--stop_after=1500", f"--data_dir={tmp_path / 'set'}"]
    assert ddgan("train", *flags, f"--run_dir={tmp_path / 'run'}").status == 0
    last = stats(tmp_path / "run")[-1]
    assert last["caption_accuracy"] > 0.85 and last["variety"] > 0.7 and last["spread"] > 0.8
    assert (tmp_path / "run" / "best.npz").exists()
    assert (
        ddgan("generate", "3 up and down", f"--model={tmp_path / 'run'}", f"--out={tmp_path / 'clip.gif'}").status == 0
    )
