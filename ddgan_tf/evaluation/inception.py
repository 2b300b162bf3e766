"""Inception Score and FID from Keras's InceptionV3, for clips that are not digits."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from ddgan_tf.data.pipeline import read_stored_clip
from ddgan_tf.data.store import Dataset
from ddgan_tf.errors import UserError
from ddgan_tf.evaluation.metrics import SHOWN, Evaluation, Figures, Sample, frechet_distance, inception_score
from ddgan_tf.files import content_hash

SIDE = 299


class InceptionBench:
    """Compares one random frame of each clip with a data set's own."""

    def __init__(self, weights: str, dataset: Dataset, samples: int, seed: int) -> None:
        if weights != "download" and not (Path(weights).is_file() and weights.endswith(".h5")):
            raise UserError(f"--inception={weights} must be `download` or a Keras .h5 file of InceptionV3's weights.")
        try:
            full = keras.applications.InceptionV3(weights="imagenet" if weights == "download" else weights)
        except Exception as error:  # Keras raises a bare Exception when a fetch fails.
            raise UserError(f"InceptionV3's weights could not be loaded: {str(error).splitlines()[0]}") from error
        self.network = keras.Model(full.input, [full.get_layer("avg_pool").output, full.output])
        self.dataset, self.seed, self.rng = dataset, seed, np.random.default_rng(seed)
        # Half of the data set is the reference, and the other half scores real against real at the same count.
        self.count = min(samples, len(dataset.rows) // 2)
        if self.count < 2:
            raise UserError(f"{dataset.folder} has too few clips to measure a distribution.")
        self.reference, self.real = self.rng.permutation(len(dataset.rows))[: 2 * self.count].reshape(2, -1)

    def _see(self, clips: Iterable[np.ndarray]) -> list[np.ndarray]:
        frames = np.stack([clip[self.rng.integers(len(clip))] for clip in clips])
        pictures = tf.data.Dataset.from_tensor_slices(frames).batch(16)
        pictures = pictures.map(lambda batch: tf.image.resize(batch, (SIDE, SIDE)) * tf.ones(3) / 127.5 - 1)
        return [np.concatenate(parts) for parts in zip(*map(self.network, pictures), strict=True)]

    def evaluate(self, clips: Iterable[tuple[str, np.ndarray]]) -> Evaluation:
        kept = list(islice(clips, self.count))
        reference, real = (
            self._see(read_stored_clip(self.dataset, index) for index in half[: len(kept)])
            for half in (self.reference, self.real)
        )

        def figures(features: np.ndarray, odds: np.ndarray) -> Figures:
            # These need networks that know the clips' content.
            unmeasured = dict.fromkeys(("fid2vid", "caption_accuracy", "variety"))
            return {
                "inception_score": inception_score(odds),
                "fid": frechet_distance(features, reference[0]),
                **unmeasured,
            }

        weights = b"".join(weight.tobytes() for weight in self.network.get_weights())
        record = {"samples": len(kept), "seed": self.seed, "networks": {"inception_v3": content_hash(weights)}}
        measured = figures(*self._see(clip for _, clip in kept))
        samples = [Sample(*pair) for pair in kept[:SHOWN]]
        real_samples = [
            Sample(self.dataset.rows[index].text, read_stored_clip(self.dataset, index)) for index in self.real[:SHOWN]
        ]
        return Evaluation({**measured, "controls": {"real": figures(*real)}, **record}, samples, real_samples)
