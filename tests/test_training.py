import errno
import json
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from helpers import (
    ENVIRONMENT,
    ROOT,
    TINY,
    TINY_LAYERED,
    gif_frames,
    running,
    same_arrays,
    sliding_square,
    stats,
    stored_arrays,
)
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from ddgan_tf.inference.catalog import find_model
from ddgan_tf.inference.model_file import read_model
from ddgan_tf.media.gif import encode_gif
from ddgan_tf.training.run_folder import RunFolder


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
    assert ddgan(*flags, f"--run_dir={tmp_path}", "--stop_after=20").out.endswith("step 20\n")
    with (tmp_path / "stats.jsonl").open("a") as lines:
        lines.write("\n")  # As an editor may leave it.
    assert ddgan(*flags, f"--run_dir={tmp_path}").out.endswith("step 40\n")
    assert same_arrays(newest(tmp_path), newest(whole)) and same_arrays(tmp_path / "latest.npz", whole / "latest.npz")
    assert [line["step"] for line in stats(tmp_path)] == [10, 20, 30, 40]


def test_a_truncated_checkpoint_falls_back_to_the_one_before(ddgan, tiny_run, run_copy):
    flags, folder = run_copy
    newest(folder).write_bytes(newest(folder).read_bytes()[:5000])
    outcome = ddgan(*flags)
    assert outcome.status == 0 and "step-000000040.npz is damaged" in outcome.err
    assert same_arrays(folder / "latest.npz", tiny_run[1] / "latest.npz")
    assert newest(folder).stat().st_size > 5000
    assert [line["step"] for line in stats(folder)] == [10, 20, 30, 40]


def test_a_changed_architecture_or_data_set_is_refused_by_name(ddgan, run_copy, tmp_path):
    flags, folder = run_copy
    before = (folder / "run.json").read_bytes()
    assert "--code_width was 16, now 32" in ddgan(*flags, "--code_width=32").err
    assert "--clip_weight was above 0, now 0" in ddgan(*flags, "--clip_weight=0").err
    assert "--slots was 1, now 2" in ddgan(*flags, "--preset=tbmg_deconv").err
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
        ("--preset=sbmg --reconstruction_weight=0 --clip_weight=0", "nothing else would teach the motion"),
        ("--preset=sbmg --memory_stages=5", "the last two have no memory"),
        ("--preset=sbmg --clip_size=32", "must equal --clip_size"),
        ("--preset=sbmg --generator=layered", "is a setting of the deconv generator"),
        ("--preset=sbmg --motion_width=8", "--motion_width is a setting of the layered generator"),
        ("--preset=sbmg_layered --memory_stages=2", "--memory_stages is a setting of the deconv generator"),
        ("--preset=tbmg_deconv", "holds sbmg clips, not --dataset=tbmg"),
        ("--preset=custom --size=128", "was made with size=64, not --size=128"),
    ],
)
def test_no_setting_is_silently_ignored(ddgan, sbmg_data, tmp_path, flags, message):
    outcome = ddgan("train", f"--data_dir={sbmg_data}", f"--run_dir={tmp_path}", *flags.split())
    assert outcome.status == 2 and message in outcome.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--preset=sbmg_layered", "--generator=layered needs glyph tracks"),
        ("--preset=custom --size=128", "not --size=128"),
        ("--preset=custom --clips=50", "was imported, so it takes no --clips"),
        ("--preset=custom --dataset=sbmg", "holds imported clips"),
    ],
)
def test_what_an_imported_set_cannot_do_is_named(ddgan, own_run, tmp_path, flags, message):
    outcome = ddgan("train", f"--data_dir={own_run[0]}", f"--run_dir={tmp_path}", *flags.split())
    assert outcome.status == 2 and message in outcome.err


def test_a_folder_with_a_model_and_no_checkpoint_is_left_alone(ddgan, run_copy):
    flags, folder = run_copy
    shutil.rmtree(folder / "checkpoints")
    before = {name: (folder / name).read_bytes() for name in ("latest.npz", "stats.jsonl", "run.json")}
    outcome = ddgan(*flags)
    assert outcome.status == 2 and "--init_from" in outcome.err
    assert before == {name: (folder / name).read_bytes() for name in before}


def test_a_copied_config_means_what_it_says_and_has_a_run_of_its_own(ddgan, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = (ROOT / "configs" / "sbmg_layered.cfg").read_text()
    (tmp_path / "mine.cfg").write_text(config.replace("--match_warmup=2000\n", ""))
    assert (
        ddgan("train", "--flagfile", "mine.cfg", *TINY_LAYERED, "--clips=20", "--steps=1", "--penalty_weight=0").status
        == 0
    )
    (run,) = (tmp_path / "runs").iterdir()
    assert run.name == "mine" and "--match_warmup=2000" in config
    assert json.loads((run / "run.json").read_text())["losses"]["match_warmup"] == 1


def test_the_record_says_what_was_trained_and_the_latest_weights_are_used(ddgan, run_copy, tmp_path):
    flags, folder = run_copy
    before = (folder / "run.json").read_bytes()
    assert "is complete" in ddgan(*flags, "--seed=1", "--loss=wasserstein").err
    assert (folder / "run.json").read_bytes() == before
    shutil.copy(folder / "latest.npz", folder / "best.npz")
    assert ddgan(*flags, "--seed=1", "--steps=42", "--validation_clips=0").status == 0
    record = json.loads((folder / "run.json").read_text())
    assert record["training"]["seed"] == 1
    assert record["history"] == [{"until_step": 40, "steps": 40, "seed": 0, "validation_clips": 10}]
    assert "from step 42" in ddgan("generate", "3", f"--model={folder}", f"--out={tmp_path / 'a.gif'}").err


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
        [*TINY, "--preset=sbmg", "--loss=wasserstein", "--precision=mixed_bfloat16", "--critic_start=0"],
        [
            *TINY_LAYERED,
            "--preset=tbmg",
            "--dataset=math",
            "--size=64",
            "--frames=8",
            "--widths=8",
            "--precision=mixed_bfloat16",
        ],
        pytest.param(
            [*TINY, "--preset=sbmg", "--frame_widths=", "--memory_stages=0", "--text_encoder=mean", "--critic_start=0"],
            marks=pytest.mark.slow,
        ),
    ],
)
def test_each_way_of_training_moves_the_generator(ddgan, tmp_path, flags):
    folders = f"--data_dir={tmp_path / 'set'}", f"--run_dir={tmp_path / 'run'}"
    assert ddgan("train", *flags, *folders, "--clips=20", "--steps=4", "--checkpoint_every=2").status == 0
    later, earlier = map(stored_arrays, RunFolder(tmp_path / "run").checkpoints())
    (paint,) = (name for name in later if name.startswith("generator/") and name.endswith("paint/kernel"))
    assert not np.array_equal(earlier[paint], later[paint]) and stats(tmp_path / "run")[0]["critic/penalty"] > 0


@pytest.mark.parametrize(
    "name", ["math_deconv", *(pytest.param(name, marks=pytest.mark.slow) for name in ("sbmg", "tbmg_deconv"))]
)
def test_a_deconv_config_trains_on_an_imported_set_with_its_clip_critic(ddgan, own_run, tmp_path, name):
    flags = f"--flagfile={ROOT / 'configs' / name}.cfg", f"--data_dir={own_run[0]}", f"--run_dir={tmp_path}"
    assert ddgan("train", *flags, "--steps=2", "--batch_size=2", "--critic_start=0", "--penalty_weight=0").status == 0
    assert stats(tmp_path)[0]["generator/clip"] > 0
    assert ddgan("generate", "a red square", f"--model={tmp_path}", f"--out={tmp_path / 'a.gif'}").status == 0


def test_a_run_starts_from_a_model_of_other_words_and_is_timed_in_minutes(ddgan, own_run, tmp_path):
    (tmp_path / "source").mkdir()
    for index, caption in enumerate(["blue blue ball rolls, a big one", "red square"]):
        (tmp_path / "source" / f"{index}.gif").write_bytes(encode_gif(sliding_square()))
        (tmp_path / "source" / f"{index}.txt").write_text(caption)
    ddgan("dataset", "import", tmp_path / "source", f"--out={tmp_path / 'set'}", "--frames=8")
    flags = "--preset=custom", f"--data_dir={tmp_path / 'set'}", f"--run_dir={tmp_path / 'run'}", "--batch_size=2"
    outcome = ddgan("train", *flags, f"--init_from={own_run[1]}", "--learning_rate=0", "--max_minutes=0.0001")
    assert outcome.status == 0 and "4 new words" in outcome.err and stats(tmp_path / "run")[-1]["step"] < 5
    old, new = (read_model(find_model(folder)) for folder in (own_run[1], tmp_path / "run"))
    np.testing.assert_allclose(new.weights["paint/kernel"], old.weights["paint/kernel"], atol=1e-6)
    for word in "blue", "red", "square":
        rows = (
            model.weights["text/words/embedding/embeddings"][model.config.vocabulary.index(word)]
            for model in (old, new)
        )
        np.testing.assert_allclose(*rows, atol=1e-6)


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


def test_two_replicas_match_one_for_each_objective(sbmg_data):
    script = [sys.executable, ROOT / "tests" / "two_replicas.py", sbmg_data]
    result = subprocess.run(script, capture_output=True, text=True, env=ENVIRONMENT)
    assert result.returncode == 0, result.stderr[-2000:]
