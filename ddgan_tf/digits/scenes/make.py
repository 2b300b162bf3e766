"""The made data sets, by name."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ddgan_tf.data.store import SPLITS, DatasetInfo, DatasetWriter, write_dataset
from ddgan_tf.digits.board import numerals
from ddgan_tf.digits.captions.canonical import DIGIT_COUNTS
from ddgan_tf.digits.scenes import sums
from ddgan_tf.digits.scenes.bouncing import BouncingDigits
from ddgan_tf.digits.scenes.handwriting import INK_WIDTH
from ddgan_tf.digits.scenes.mnist import GLYPH_SIZE, Digits, load_digits
from ddgan_tf.digits.scenes.scene import Scene
from ddgan_tf.digits.scenes.settings import NUMERALS, SceneSettings
from ddgan_tf.digits.scenes.tracks import save_tracks
from ddgan_tf.errors import UserError
from ddgan_tf.media.gif import encode_gif

_USUAL_FRAMES_AND_SIZE = {"sbmg": (16, 64), "tbmg": (16, 64), "many": (64, 128), "math": (sums.FRAMES, sums.SIZE)}


def describe(kind: str, settings: SceneSettings, seed: int) -> DatasetInfo:
    if kind == NUMERALS:
        if settings != SceneSettings(settings.clips):
            raise UserError(f"The {NUMERALS} set has its own shape and no MNIST digits: only --clips applies to it.")
        recipe = asdict(settings) | {"seed": seed}
        return DatasetInfo(kind, len(numerals.ALPHABET), numerals.SIDE, 1, numerals.SIDE, numerals.SIDE, recipe)
    usual_frames, usual_size = _USUAL_FRAMES_AND_SIZE[kind]
    frames, size = settings.frames or usual_frames, settings.size or usual_size
    glyph = (GLYPH_SIZE, GLYPH_SIZE)
    if kind == "math":
        glyph = (GLYPH_SIZE * size // sums.SIZE, INK_WIDTH * size // sums.SIZE)
    # Where all of MNIST came from makes no difference to the clips, so no path is recorded.
    digits = "sample" if settings.mnist == "sample" else "full"
    recipe = asdict(settings) | {"mnist": digits, "frames": frames, "size": size, "seed": seed}
    return DatasetInfo(kind, frames, size, 1, *glyph, recipe)


def scene_for(info: DatasetInfo) -> Scene:
    return sums.Sums(info) if info.kind == "math" else BouncingDigits(info, DIGIT_COUNTS[info.kind])


def make_dataset(kind: str, folder: Path, settings: SceneSettings, seed: int = 0) -> None:
    info, spare = describe(kind, settings, seed), max(1, settings.clips // 20)
    counts = dict(zip(SPLITS, (settings.clips - 2 * spare, spare, spare), strict=True))
    digits = load_digits(settings.mnist)
    with write_dataset(folder, info) as writer:
        steps = _write_hands(writer, counts, seed) if kind == NUMERALS else _film(writer, counts, seed, info, digits)
        for _ in tqdm(steps, total=settings.clips, desc=f"making {kind}", unit="clip", disable=None):
            pass


def _write_hands(writer: DatasetWriter, counts: dict[str, int], seed: int) -> Iterator[None]:
    rng = np.random.default_rng(seed)
    for split, count in counts.items():
        for _ in range(count):
            writer.add(encode_gif(numerals.write_alphabet(rng)), numerals.CAPTION, split)
            yield


def _film(
    writer: DatasetWriter, counts: dict[str, int], seed: int, info: DatasetInfo, digits: dict[str, Digits]
) -> Iterator[None]:
    scene, all_tracks = scene_for(info), []
    for index, (split, count) in enumerate(counts.items()):
        rng = np.random.default_rng([seed, index])
        pool = scene.glyph_pool(digits[split], rng)
        for _ in range(count):
            caption, tracks = scene.script(split, rng)
            writer.add(encode_gif(scene.film(tracks, pool, rng)), caption, split, scene.is_held_out(caption))
            all_tracks.append(tracks)
            yield
    save_tracks(writer.folder, all_tracks)
