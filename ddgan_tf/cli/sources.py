"""The flags that say who draws the clips: a model here, or a server."""

import sys
from typing import TYPE_CHECKING

from absl import flags

import ddgan_tf
from ddgan_tf.cli.options import define
from ddgan_tf.errors import UserError
from ddgan_tf.inference.catalog import find_model, shipped_models
from ddgan_tf.inference.source import ClipSource
from ddgan_tf.runtime import start_tensorflow
from ddgan_tf.serving.layout import DEFAULT_NAME

if TYPE_CHECKING:
    from ddgan_tf.inference.sampler import Sampler


def define_source_flags(values: flags.FlagValues) -> None:
    define(values, "model", "", "a shipped model's name or a run folder; without it, the caption picks one")
    define(values, "server", "", "HOST:PORT of a gRPC server to draw the clips")
    define(values, "model_name", DEFAULT_NAME, "the served model's name")
    define(values, "timeout", 30.0, "seconds to wait for the server", lower_bound=0.001)


def chosen_source(values: flags.FlagValues) -> ClipSource | None:
    """None leaves the choice to each caption."""
    if values.server and values.model:
        raise UserError("Give --model or --server, not both. A served model is chosen with --model_name.")
    if values.model:
        return load_and_say(values.model)
    start_tensorflow()
    if values.server:
        from ddgan_tf.serving.client import Client

        return Client(values.server, values.model_name, values.timeout)
    return None


def load_and_say(model: str) -> "Sampler":
    """A run's weights change as it trains, so say which these are."""
    path = find_model(model)
    start_tensorflow()
    sampler = ddgan_tf.load(path)
    if model not in shipped_models():
        print(f"Loaded {path}, from step {sampler.notes['step']}.", file=sys.stderr)
    return sampler
