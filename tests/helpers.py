"""What several test files need."""

import io
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

ROOT = Path(__file__).parents[1]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT)}
# Networks small enough to trace and step quickly.
_SMALL = "--text_width=8 --code_width=16 --noise_width=8 --frame_widths=4,4 --batch_size=4 --validation_clips=0".split()
TINY = [*_SMALL, "--widths=8,8,8,8", "--clip_widths=4,4"]
TINY_LAYERED = [*_SMALL, "--widths=8,8"]


def command(*argv):
    return [sys.executable, "-m", "ddgan_tf", *map(str, argv)]


def run_process(*argv, **options):
    return subprocess.run(command(*argv), capture_output=True, text=True, **{"env": ENVIRONMENT, **options})


@contextmanager
def running(*argv, **options):
    """A `ddgan` process, which is killed at the end if it still runs."""
    with subprocess.Popen(
        command(*argv), stdout=subprocess.PIPE, text=True, **{"env": ENVIRONMENT, **options}
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()


def announced(process):
    """The address at the end of a server's first line."""
    line = process.stdout.readline()
    assert line, "the server ended before it listened"
    return line.split()[-1]


def gif_frames(gif, mode="L"):
    with Image.open(io.BytesIO(gif) if isinstance(gif, bytes) else gif) as image:
        return np.stack([np.asarray(frame.convert(mode)) for frame in ImageSequence.Iterator(image)])


def stored_arrays(path):
    with np.load(path) as archive:
        return {name: archive[name] for name in archive if name != "description"}


def same_arrays(first, second):
    """Bit for bit."""
    first, second = stored_arrays(first), stored_arrays(second)
    return first.keys() == second.keys() and all(np.array_equal(first[name], second[name]) for name in first)


def stats(folder):
    return [json.loads(line) for line in (folder / "stats.jsonl").read_text().splitlines()]


def grey_levels_apart(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).max()


def resident_megabytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def sliding_square(frames=16, size=64, colour=(255, 255, 255)):
    """uint8 [T,H,W,3]: a square that goes right and comes back."""
    clip = np.zeros((frames, size, size, 3), np.uint8)
    for time, frame in enumerate(clip):
        left = round((1 - abs(2 * time / max(frames - 1, 1) - 1)) * size * 0.75)
        frame[size // 4 : size // 2, left : left + size // 4] = colour
    return clip
