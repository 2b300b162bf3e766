"""The choice of generator."""

from ddgan_tf.networks.blueprint import Blueprint
from ddgan_tf.networks.deconv_generator import DeconvGenerator
from ddgan_tf.networks.layered_generator import LayeredGenerator
from ddgan_tf.networks.wordwise_generator import WordwiseGenerator

Generator = DeconvGenerator | WordwiseGenerator | LayeredGenerator


def build_generator(blueprint: Blueprint, for_sampling: bool = False) -> Generator:
    if blueprint.settings.generator == "deconv":
        return WordwiseGenerator(blueprint) if blueprint.settings.word_width else DeconvGenerator(blueprint)
    # Positions are rounded to pixels. float32 sums differ with the batch size by enough to flip a rounding.
    return LayeredGenerator(blueprint, "float64" if for_sampling else "float32")
