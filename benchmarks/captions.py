"""Captions for each shipped model to draw."""

import numpy as np

from ddgan_tf.data.store import IMPORTED
from ddgan_tf.digits.scenes.make import scene_for
from ddgan_tf.digits.scenes.settings import SCENES
from ddgan_tf.inference.catalog import find_model
from ddgan_tf.inference.model_file import read_model


def captions_for(model: str, count: int) -> list[str]:
    config, rng = read_model(find_model(model)).config, np.random.default_rng(0)
    if config.data.kind in SCENES:
        scene = scene_for(config.data)
        return [scene.script("test", rng).caption for _ in range(count)]
    if config.data.kind == IMPORTED:
        return [" ".join(words) for words in rng.choice(config.vocabulary[1:], (count, config.max_tokens))]
    return [f"{left} + ? = {left + right}" for left, right in rng.integers(50, size=(count, 2))]
