"""What release 0.1.0 stored still opens. `release_0_1_0/make.py` wrote these files with it."""

import csv
import json
import shutil

import numpy as np
import pytest
import tensorflow as tf
from helpers import ROOT, grey_levels_apart, stats, stored_arrays

import ddgan_tf
from ddgan_tf.assembly.planning import make_plan
from ddgan_tf.data.store import Dataset
from ddgan_tf.inference.model_file import read_model
from ddgan_tf.settings import Recipe
from ddgan_tf.training.gan import GAN
from ddgan_tf.training.run_folder import RunFolder
from ddgan_tf.web.ratings import Study

STORED = ROOT / "tests" / "release_0_1_0"
RUNS = json.loads((STORED / "runs.json").read_text())
CLIPS = stored_arrays(STORED / "clips.npz")


def each_form(*quick):
    return pytest.mark.parametrize(
        "name", [pytest.param(name, marks=[] if name in quick else pytest.mark.slow) for name in RUNS]
    )


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))
    return tmp_path / "stored"


@each_form(*RUNS)
def test_a_model_draws_the_same_clips(name):
    clip = ddgan_tf.load(STORED / name).generate(RUNS[name]["caption"], seed=3)[0, ::3]
    assert grey_levels_apart(clip, CLIPS[name]) <= 1 and np.ptp(clip) > 15


@each_form("wordwise")
def test_a_model_exports(exported, name):
    seeded = tf.saved_model.load(str(exported(STORED / name) / "1")).signatures["seeded"]
    video = seeded(caption=tf.constant([RUNS[name]["caption"]]), seed=tf.constant([3], tf.int64))["video"]
    assert grey_levels_apart(video.numpy()[0, ::3], CLIPS[name]) <= 1


@each_form("sentence")
def test_a_new_run_starts_from_a_model(ddgan, stored, name):
    preset, data = (flag for flag in RUNS[name]["command"].split() if flag.startswith(("--preset", "--data_dir")))
    flags = "--dataset=", "--run_dir=new", "--steps=1", "--batch_size=2", "--learning_rate=0", "--validation_clips=0"
    outcome = ddgan("train", preset, data, f"--init_from={name}", *flags)
    assert outcome.status == 0, outcome.err
    old, new = (read_model(stored / folder / "latest.npz").weights for folder in (name, "new"))
    assert all(np.allclose(new[key], old[key], atol=1e-6) for key in old if "/moving_" not in key)


@each_form("sentence", "wordwise", "layered")
def test_the_command_that_started_a_run_resumes_it(ddgan, stored, name):
    before = read_model(stored / name / "latest.npz")
    outcome = ddgan(*RUNS[name]["command"].split())
    assert outcome.out == f"{name}: step 42\n", outcome.err
    assert ("under the new objective" in outcome.err) == (name == "wordwise")
    assert [line["step"] for line in stats(stored / name)] == [40, 42]
    after = read_model(stored / name / "latest.npz")
    assert after.config.settings == before.config.settings
    moved = max(np.abs(after.weights[key] - before.weights[key]).max() for key in before.weights if "kernel" in key)
    assert 0 < moved < 0.1  # Two steps at a rate of 0.03.
    state = stored_arrays(RunFolder(stored / name).checkpoints()[0])
    assert state["generator_optimizer/iterations"] == (2 if name == "wordwise" else 42)
    assert "is complete at step 42" in ddgan(*RUNS[name]["command"].split()).err


@pytest.mark.parametrize("name", ["sentence", "paper", "layered"])
def test_a_checkpoint_whose_objective_remains_opens_whole(name):
    folder = RunFolder(STORED / name)
    record = folder.description()
    plan = make_plan(Dataset.open(STORED / record["data"]["folder"]), Recipe.from_json(record))
    state = GAN(plan.build_objective(plan.build_generator()), plan.recipe.training).state()
    for variable in state.values():
        variable.assign(np.full(variable.shape, -7))
    assert folder.restore(state).step == 40 and plan.dataset.fingerprint == record["data"]["fingerprint"]
    assert not [key for key, variable in state.items() if np.any(variable.numpy() == -7)]
    assert all(
        variable.numpy().min() >= 0 for key, variable in state.items() if "velocity/" in key or "variance" in key
    )


def test_a_study_opens_and_its_raters_carry_on(ddgan, stored):
    assert "raters: 2, ratings: 2" in ddgan("study", "--results", "--csv=before.csv").out
    study = Study(stored / "study.sqlite")
    assert not study.join("Second Rater") and study.join("Third")
    assert sorted(bool(turn.scores) for turn in study.turns("second rater")) == [False, True]
    ddgan("study", "--csv=after.csv")
    before, after = ((stored / name).read_text(encoding="utf-8-sig") for name in ("before.csv", "after.csv"))
    assert before == after and [row["realism"] for row in csv.DictReader(after.splitlines())] == ["3", "6", "5"]
