"""Mixed precision against float32, on JAX: KERAS_BACKEND=jax python benchmarks/precision.py [PRESET ...]

The networks are written in `keras.ops`, so this needs no TensorFlow. A shipped generator has its trained weights.
"""

import re
import sys
from dataclasses import replace
from typing import Any

import jax
import keras
import numpy as np
from absl import flags
from jax.flatten_util import ravel_pytree

from ddgan_tf.archive import assign
from ddgan_tf.assembly.generators import build_generator
from ddgan_tf.cli.main import parse_flags
from ddgan_tf.cli.options import read_settings
from ddgan_tf.cli.train import PRESETS, define_flags
from ddgan_tf.digits.scenes.make import scene_for
from ddgan_tf.digits.scenes.settings import SCENES
from ddgan_tf.inference.catalog import find_model, shipped_models
from ddgan_tf.inference.model_file import read_model
from ddgan_tf.networks.critics import ClipCritic, FrameCritic, PaperCritic
from ddgan_tf.networks.model_config import ModelConfig
from ddgan_tf.networks.weights import named_weights
from ddgan_tf.settings import CriticSettings, GeneratorSettings

BATCH, CODE_WIDTH = 64, 64


def networks(preset: str) -> tuple[ModelConfig, keras.Model, keras.Model]:
    values = flags.FlagValues()
    define_flags(values)
    parse_flags(values, [f"--flagfile={PRESETS / preset}.cfg"])
    is_shipped = preset in shipped_models()
    stored = read_model(find_model(preset if is_shipped else values.dataset))
    config = stored.config
    if not is_shipped:
        settings = read_settings(values, GeneratorSettings)
        config = replace(config, settings=settings, slots=1, has_prior=False, drawn_words=())
    keras.utils.set_random_seed(0)
    generator, critics = build_generator(config), read_settings(values, CriticSettings)
    if is_shipped:
        assign(named_weights(generator), stored.weights, stored.path)
    if critics.critic_style == "paper":
        return config, generator, PaperCritic(critics.clip_widths)
    if config.settings.generator == "deconv":
        return config, generator, ClipCritic(critics.clip_widths, CODE_WIDTH)
    return config, generator, FrameCritic(critics.frame_widths, CODE_WIDTH, anywhere=False)


def inputs(config: ModelConfig, noise_size: int) -> list[np.ndarray]:
    scene, rng = scene_for(config.data), np.random.default_rng(0)
    tokens = np.zeros((BATCH, config.max_tokens), np.int32)
    for row in tokens:
        words = re.findall(r"\d|\S+", scene.script("test", rng).caption)
        row[: len(words)] = list(map(config.vocabulary.index, words))
    noise, code = (rng.standard_normal((BATCH, width), np.float32) for width in (noise_size, CODE_WIDTH))
    return [tokens, noise, code / CODE_WIDTH**0.5]


def forward_and_back(preset: str, policy: str) -> tuple[np.ndarray, list[np.ndarray]]:
    """The frames or glyphs, and the generator's and the critic's gradients."""
    keras.config.set_dtype_policy(policy)
    config, generator, critic = networks(preset)
    tokens, noise, code = inputs(config, generator.noise_size)
    critic(jax.numpy.zeros((1, *jax.eval_shape(generator, tokens, noise)[0].shape[1:])), code[:1])

    def apply(network: keras.Model, weights: Any, *arguments: Any, **options: Any) -> Any:
        fixed = [variable.value for variable in network.non_trainable_variables]
        return network.stateless_call(weights, fixed, *arguments, **options)[0]

    def loss(weights: list[Any], tokens: Any, noise: Any) -> tuple[Any, Any]:
        pictures = apply(generator, weights[0], tokens, noise)[0]
        return jax.nn.softplus(-apply(critic, weights[1], pictures, code).realism).mean(), pictures

    weights = [[variable.value for variable in part.trainable_variables] for part in (generator, critic)]
    gradients, pictures = jax.jit(jax.grad(loss, has_aux=True))(weights, tokens, noise)
    return np.asarray(pictures), [np.asarray(ravel_pytree(part)[0], float) for part in gradients]


if __name__ == "__main__":
    print(f"{jax.devices()[0].device_kind}, batch {BATCH}\n")
    print("| Preset | Grey levels apart: mean, 99.9th percentile | Gradient cosine: generator, critic |")
    print("|---|---|---|")
    of_digits = [name for name in shipped_models() if read_model(find_model(name)).config.data.kind in SCENES]
    for name in sys.argv[1:] or [*of_digits, "paper_sbmg"]:
        (exact, wanted), (mixed, got) = (forward_and_back(name, p) for p in ("float32", "mixed_bfloat16"))
        apart = 255 * np.abs(exact - mixed)
        cosines = [a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in zip(wanted, got, strict=True)]
        cells = f"{apart.mean():.2f}, {np.percentile(apart, 99.9):.1f}", "{:.4f}, {:.4f}".format(*cosines)
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
