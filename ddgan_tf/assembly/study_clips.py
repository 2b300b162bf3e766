"""The clips of a new study: each model, and real data, on the same captions."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from ddgan_tf.data.pipeline import read_stored_clip
from ddgan_tf.data.store import Dataset, DatasetInfo
from ddgan_tf.digits.legibility.selection import ILLEGIBLE_ERROR
from ddgan_tf.digits.scenes.make import scene_for
from ddgan_tf.digits.scenes.mnist import load_digits
from ddgan_tf.digits.scenes.settings import SCENES
from ddgan_tf.errors import RefusedCaption, UserError
from ddgan_tf.inference.sampler import Sampler
from ddgan_tf.media.presentation import Presentation, present


def study_clips(models: Mapping[str, Sampler], count: int, data_dir: str) -> Iterator[tuple[str, str, bytes]]:
    """Each clip's source, caption and GIF. Models of one data set share captions, and one set of real clips."""
    real: dict[str, list[tuple[str, np.ndarray]]] = {}
    for name, model in models.items():
        data = model.config.data
        if model.layers:
            raise UserError(f"{name} draws boards, and there are no real boards to rate it against. Leave it out.")
        is_made = data.kind in SCENES
        source = f"real {data.kind} {data.size}px" if is_made else "real imported"
        clips = []
        if source not in real:
            real[source] = _filmed(data, count, len(real)) if is_made else _stored(data_dir, count)
            clips = [(source, caption, clip) for caption, clip in real[source]]
        captions = [caption for caption, _ in real[source]]
        for seed, caption in enumerate(captions):
            try:
                clips.append((name, caption, model.generate(caption, seed)[0]))
            except RefusedCaption as refusal:
                # A user would not be shown that sum either.
                if refusal.reason != ILLEGIBLE_ERROR:
                    raise
        yield from ((source, caption, present(clip, "gif", Presentation(size=256))) for source, caption, clip in clips)


def _filmed(data: DatasetInfo, count: int, seed: int) -> list[tuple[str, np.ndarray]]:
    """Each set needs a seed of its own: a clip that came twice in the same hand would be known to be real."""
    scene, rng = scene_for(data), np.random.default_rng(seed)
    pool = scene.glyph_pool(load_digits("sample")["test"], rng)
    return [
        (caption, scene.film(tracks, pool, rng))
        for caption, tracks in (scene.script("test", rng) for _ in range(count))
    ]


def _stored(data_dir: str, count: int) -> list[tuple[str, np.ndarray]]:
    if not data_dir:
        raise UserError("A model of imported clips needs --data_dir, for the real clips and their captions.")
    dataset = Dataset.open(Path(data_dir))
    indices = np.random.default_rng(0).permutation(dataset.indices("train"))[:count]
    return [(dataset.rows[index].text, read_stored_clip(dataset, index)) for index in indices]
