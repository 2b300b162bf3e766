"""The sampler that a model needs."""

from pathlib import Path

from ddgan_tf.assembly.generators import build_generator
from ddgan_tf.digits.board.hand_generator import HandGenerator
from ddgan_tf.digits.board.sampler import BoardSampler
from ddgan_tf.digits.captions.scope import PREFERRED
from ddgan_tf.digits.sampler import DigitSampler
from ddgan_tf.digits.scenes.settings import SCENES
from ddgan_tf.inference.catalog import find_model
from ddgan_tf.inference.model_file import read_model
from ddgan_tf.inference.sampler import Sampler


def open_sampler(path: Path, select_sums: bool = True, select_digits: bool = True) -> Sampler:
    """Legible glyphs are selected for any model of sums. Of digits, only for the models that a caption picks."""
    model = read_model(path)
    generator, kind = build_generator(model.config, for_sampling=True), model.config.data.kind
    if isinstance(generator, HandGenerator):
        return BoardSampler(model, generator, select_sums)
    if kind not in SCENES:
        return Sampler(model, generator)
    is_default = path in map(find_model, PREFERRED)
    return DigitSampler(model, generator, select_sums if kind == "math" else select_digits and is_default)
