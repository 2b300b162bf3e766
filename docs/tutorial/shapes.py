"""The tutorial's clips: coloured shapes that slide, as MP4 files with free captions.

python docs/tutorial/shapes.py make FOLDER    write 1,200 clips and their metadata.csv
python docs/tutorial/shapes.py check MODEL    score a trained model from its pixels
"""

import csv
import itertools
import random
import sys
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from PIL import Image, ImageDraw

import ddgan_tf

COLOURS = {"red": (255, 40, 40), "green": (40, 230, 40), "blue": (60, 90, 255), "yellow": (255, 235, 40)}
CORNERS = {"circle": 32, "square": 4, "triangle": 3}
DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
WORDINGS = ("A {} {} slides {}.", "the {} {} is moving {}", "{} {}, going {}")
KINDS = list(itertools.product(COLOURS, CORNERS, DIRECTIONS))
SIZE, FRAMES, TRAVEL = 128, 24, 56


def film(colour: str, shape: str, direction: str, rng: random.Random) -> np.ndarray:
    step, radius = np.array(DIRECTIONS[direction]), rng.uniform(22, 28)
    middle = [rng.uniform(radius + abs(axis) * TRAVEL / 2, SIZE - radius - abs(axis) * TRAVEL / 2) for axis in step]
    frames = []
    for offset in np.linspace(-TRAVEL / 2, TRAVEL / 2, FRAMES):
        frame = Image.new("RGB", (SIZE, SIZE))
        ImageDraw.Draw(frame).regular_polygon(
            (*(middle + offset * step).tolist(), radius), CORNERS[shape], fill=COLOURS[colour]
        )
        frames.append(np.asarray(frame))
    return np.stack(frames)


def make(folder: Path, count: int = 1200) -> None:
    folder.mkdir(parents=True)
    rng, rows = random.Random(0), [("file_name", "text")]
    for index, kind in enumerate(itertools.islice(itertools.cycle(KINDS), count)):
        rows.append((f"{index:04d}.mp4", rng.choice(WORDINGS).format(*kind)))
        writer = imageio_ffmpeg.write_frames(folder / rows[-1][0], (SIZE, SIZE), fps=12, quality=8)
        for frame in None, *film(*kind, rng):
            writer.send(frame)
        writer.close()
    with (folder / "metadata.csv").open("w", encoding="utf-8", newline="") as sheet:
        csv.writer(sheet).writerows(rows)


def describe(clip: np.ndarray) -> tuple[str, str, str] | None:
    """The colour, shape and direction of uint8 `[T,H,W,3]`, by geometry alone: no network is involved."""
    masks = clip.max(-1) > 128
    if masks.sum((1, 2)).min() < 20:
        return None
    paint = np.median(clip[masks], axis=0)
    colour = min(COLOURS, key=lambda name: np.linalg.norm(paint - COLOURS[name]))
    centres = np.array([np.argwhere(mask).mean(0)[::-1] for mask in masks])
    travel = (centres[-1] - centres[0]) / clip.shape[1] * SIZE
    direction = max(DIRECTIONS, key=lambda name: travel @ DIRECTIONS[name])
    shapes = [_shape(mask) for mask in masks]
    shape = max(CORNERS, key=shapes.count)
    is_clear = (
        shapes.count(shape) >= 0.75 * len(shapes) and np.linalg.norm(travel / TRAVEL - DIRECTIONS[direction]) < 0.5
    )
    return (colour, shape, direction) if is_clear else None


def _shape(mask: np.ndarray) -> str | None:
    """The shape of the same area and centre that overlaps the mask best, if it overlaps well."""
    y, x = np.indices(mask.shape) - np.argwhere(mask).mean(0)[:, None, None]
    reaches = {
        "circle": np.hypot(x, y),
        "square": np.maximum(abs(x), abs(y)),
        "triangle": np.maximum(y, abs(x) * 0.866 - y / 2),
    }
    overlaps = {name: mask.ravel()[np.argsort(reach, None)[: mask.sum()]].mean() for name, reach in reaches.items()}
    best = max(overlaps, key=overlaps.__getitem__)
    return best if overlaps[best] > 0.85 else None


def spread(clips: np.ndarray, directions: list[str]) -> float:
    """The standard deviation of the starting position across the way of travel, as a share of the frame."""
    starts = np.array([np.argwhere(clip[0].max(-1) > 128).mean(0) for clip in clips]) / clips.shape[2]
    return float(np.mean([starts[np.array(directions) == name].std(0).max() for name in DIRECTIONS]))


def check(model: str, repeats: int = 7) -> tuple[float, float]:
    cases, rng = list(itertools.product(KINDS, WORDINGS)) * repeats, random.Random(1)
    clips = ddgan_tf.load(model).generate([wording.format(*kind) for kind, wording in cases])
    right = float(np.mean([describe(clip) == kind for clip, (kind, _) in zip(clips, cases, strict=True)]))
    real, directions = np.stack([film(*kind, rng)[:1].copy() for kind, _ in cases]), [kind[2] for kind, _ in cases]
    share = spread(clips, directions) / spread(real, directions)
    print(f"{right:.1%} of {len(cases)} clips are right in colour, shape and direction")
    print(f"Their starting positions are {share:.2f} times as spread as real clips'")
    return right, share


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["make", folder]:
            make(Path(folder))
        case ["check", model]:
            check(model)
        case _:
            sys.exit(__doc__)
