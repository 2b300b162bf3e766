"""Starting a new run's generator from a trained model."""

import sys

from ddgan_tf.archive import assign
from ddgan_tf.inference.model_file import ModelFile
from ddgan_tf.networks.model_config import ModelConfig
from ddgan_tf.networks.weights import named_weights
from ddgan_tf.training.gan import GAN


def start_from(model: ModelFile, config: ModelConfig, gan: GAN) -> None:
    """Words are carried over by name. New words, and a prior that the model lacks, start fresh."""
    variables, arrays = named_weights(gan.generator), dict(model.weights)
    known = {word: row for row, word in enumerate(model.config.vocabulary)}
    rows = [row for row, word in enumerate(config.vocabulary) if word in known]
    for name, variable in variables.items():
        if name.startswith("prior/") and not model.config.has_prior:
            arrays[name] = variable.numpy()
        elif name.endswith("/embeddings") and name in arrays and arrays[name].shape[1] == variable.shape[1]:
            arrays[name] = variable.numpy()
            arrays[name][rows] = model.weights[name][[known[config.vocabulary[row]] for row in rows]]
    for copy in variables, gan.averaged:
        assign(copy, arrays, model.path)
    new_words = len(config.vocabulary) - len(rows)
    print(f"Starting from {model.path} at step {model.notes['step']}, with {new_words} new words.", file=sys.stderr)
