"""The made data sets, by name."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ddgan_tf.data.store import SPLITS, DatasetInfo, write_dataset
from ddgan_tf.digits.captions.canonical import DIGIT_COUNTS
from ddgan_tf.digits.scenes import sums
from ddgan_tf.digits.scenes.bouncing import BouncingDigits
from ddgan_tf.digits.scenes.handwriting import INK_WIDTH
from ddgan_tf.digits.scenes.mnist import GLYPH_SIZE, load_digits
from ddgan_tf.digits.scenes.scene import Scene
from ddgan_tf.digits.scenes.settings import SceneSettings
from ddgan_tf.digits.scenes.tracks import save_tracks
from ddgan_tf.media.gif import encode_gif

_USUAL_FRAMES_AND_SIZE = {"sbmg": (16, 64), "tbmg": (16, 64), "many": (64, 128), "math": (sums.FRAMES, sums.SIZE)}


def describe(kind: str, settings: SceneSettings, seed: int) -> DatasetInfo:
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
    info = describe(kind, settings, seed)
    scene, digits = scene_for(info), load_digits(settings.mnist)
    spare = max(1, settings.clips // 20)
    counts = (settings.clips - 2 * spare, spare, spare)
    all_tracks = []
    with (
        write_dataset(folder, info) as writer,
        tqdm(total=settings.clips, desc=f"making {kind}", unit="clip", disable=None) as progress,
    ):
        for index, (split, count) in enumerate(zip(SPLITS, counts, strict=True)):
            rng = np.random.default_rng([seed, index])
            pool = scene.glyph_pool(digits[split], rng)
            for _ in range(count):
                caption, tracks = scene.script(split, rng)
                writer.add(encode_gif(scene.film(tracks, pool, rng)), caption, split, scene.is_held_out(caption))
                all_tracks.append(tracks)
                progress.update()
        save_tracks(writer.folder, all_tracks)
