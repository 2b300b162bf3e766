"""The sampler that a model needs."""

from pathlib import Path

from ddgan_tf.assembly.generators import build_generator
from ddgan_tf.data.store import IMPORTED
from ddgan_tf.digits.sampler import DigitSampler
from ddgan_tf.inference.model_file import read_model
from ddgan_tf.inference.sampler import Sampler


def open_sampler(path: Path, select_legible: bool = True) -> Sampler:
    model = read_model(path)
    generator = build_generator(model.config, for_sampling=True)
    if model.config.data.kind == IMPORTED:
        return Sampler(model, generator)
    return DigitSampler(model, generator, select_legible)
