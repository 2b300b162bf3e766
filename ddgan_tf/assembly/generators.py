"""The generator that a model config describes."""

import keras

from ddgan_tf.digits.board.hand_generator import HandGenerator
from ddgan_tf.digits.layered.generator import LayeredGenerator
from ddgan_tf.digits.scenes.settings import NUMERALS
from ddgan_tf.networks.deconv_generator import DeconvGenerator
from ddgan_tf.networks.model_config import ModelConfig


def build_generator(config: ModelConfig, for_sampling: bool = False) -> keras.Model:
    if config.settings.generator == "deconv":
        return DeconvGenerator(**config.arguments(DeconvGenerator))
    if config.data.kind == NUMERALS:
        return HandGenerator(**config.arguments(HandGenerator))
    # Positions are rounded to pixels. float32 sums differ with the batch size by enough to flip a rounding.
    return LayeredGenerator(**config.arguments(LayeredGenerator), motion_dtype="float64" if for_sampling else "float32")
