"""Wrote this folder. Run it here, with commit 8af2a73 (release 0.1.0) on PYTHONPATH."""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

import ddgan_tf
from ddgan_tf.cli import main
from ddgan_tf.media.gif import encode_gif
from ddgan_tf.web.ratings import Study

# These rates give the clips enough contrast for a misplaced weight to show.
TINY = "--text_width=4 --code_width=8 --noise_width=4 --condition_width=2 --frame_widths=2,2 --batch_size=4 "
TINY += "--validation_clips=0 --learning_rate=0.03 --steps=42"
RUNS = {
    "sentence": "--preset=custom --data_dir=squares --widths=4,4,4 --clip_widths=2,2",
    "paper": "--preset=paper_tbmg --data_dir=digits --widths=2,2,2,2,2 --clip_widths=2,2",
    "wordwise": "--preset=sbmg --data_dir=digits --widths=4,4,4,4 --word_width=6 --clip_widths=2,2 "
    "--learning_rate=0.001",
    "layered": "--preset=tbmg --data_dir=digits --widths=4,4 --motion_width=4",
}


def run(*argv):
    assert main.run(list(map(str, argv))) == 0


run("dataset", "make", "tbmg", "--out=digits", "--clips=20", "--frames=8", "--holdout")
with tempfile.TemporaryDirectory() as source:
    for name, colour in {"red": (255, 0, 0), "grün": (0, 255, 0), "blue": (0, 0, 255)}.items():
        clip = np.zeros((8, 32, 32, 3), np.uint8)
        for time in range(8):
            clip[time, 8:16, 3 * time : 3 * time + 8] = colour
        Path(source, f"{name}.gif").write_bytes(encode_gif(clip))
        Path(source, f"{name}.txt").write_text(f"A {name} square slides.", encoding="utf-8")
    run("dataset", "import", source, "--out=squares", "--frames=8", "--size=32")

records, clips = {}, {}
for name, flags in RUNS.items():
    command = f"train {TINY} {flags} --run_dir={name}"
    caption = "a grün square slides" if name == "sentence" else "3 up and down while 4 is still"
    run(*command.split(), "--stop_after=40")
    for extra in "samples", "tensorboard":
        shutil.rmtree(Path(name, extra))
    Path(name, ".lock").unlink(missing_ok=True)
    records[name] = {"command": command, "caption": caption}
    clips[name] = ddgan_tf.load(name).generate(caption, seed=3)[0, ::3]
Path("runs.json").write_text(json.dumps(records, indent=2) + "\n")
np.savez_compressed("clips.npz", **clips)

run("study", "--study=study.sqlite", "--models=layered", "--clips=1", "--results")
study = Study(Path("study.sqlite"))
study.rate("first rater", 1, [3, 4, 5], "=1+1")
study.rate("first rater", 2, [6, 7, 8], "")
study.rate("second rater", 1, [5, 6, 7], "")
