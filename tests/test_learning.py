"""Runs that must really learn."""

import json
import shutil

import pytest
from helpers import ROOT, stats

from ddgan_tf.cli import main


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    """The default config's run at half its length, and its model after a few steps."""
    root = tmp_path_factory.mktemp("learnt")
    flags = [
        "train",
        f"--flagfile={ROOT / 'configs' / 'sbmg.cfg'}",
        f"--data_dir={root / 'set'}",
        f"--run_dir={root / 'run'}",
    ]
    flags += ["--steps=1400", "--checkpoint_every=1400"]
    assert main.run([*flags, "--stop_after=50"]) == 0
    early = shutil.copy(root / "run" / "latest.npz", root / "early.npz")
    (root / "set" / "tracks.npz").unlink()
    assert main.run(flags) == 0
    return root / "run", early


def test_the_default_config_learns_from_clips_and_captions_alone(learnt):
    last = stats(learnt[0])[-1]
    assert last["caption_accuracy"] > 0.75 and last["variety"] > 0.7 and last["spread"] > 0.8 and last["drift"] < 3
    assert (learnt[0] / "best.npz").exists()


def test_gam_tells_a_good_run_from_a_bad_one(ddgan, learnt, tmp_path):
    good, bad = learnt[0], shutil.copytree(learnt[0], tmp_path / "bad")
    shutil.copy(learnt[1], bad / "latest.npz")
    for runs in (good, bad), (bad, good):
        result = json.loads(ddgan("gam", *runs, "--samples=100", "--json").out)
        assert result["valid"] and result["verdict"].startswith(f"{good} wins")


@pytest.mark.slow
def test_the_default_config_as_it_stands_is_right_and_varied(ddgan, tmp_path):
    assert (
        ddgan("train", "--preset=sbmg", f"--data_dir={tmp_path / 'set'}", f"--run_dir={tmp_path / 'run'}").status == 0
    )
    last = stats(tmp_path / "run")[-1]
    assert last["caption_accuracy"] > 0.93 and last["variety"] > 0.8 and last["spread"] > 0.8


@pytest.mark.slow
def test_the_layered_generator_learns(ddgan, tmp_path):
    flags = ["--preset=sbmg_layered", "--stop_after=1500", f"--data_dir={tmp_path / 'set'}"]
    assert ddgan("train", *flags, f"--run_dir={tmp_path / 'run'}").status == 0
    last = stats(tmp_path / "run")[-1]
    assert last["caption_accuracy"] > 0.85 and last["variety"] > 0.7 and last["spread"] > 0.8
