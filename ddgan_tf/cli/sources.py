"""The flags that say who draws the clips: a model here, or a server."""

from absl import flags

import ddgan_tf
from ddgan_tf.cli.options import define, start_tensorflow
from ddgan_tf.errors import UserError
from ddgan_tf.inference.catalog import find_model
from ddgan_tf.inference.source import ClipSource
from ddgan_tf.serving.layout import DEFAULT_NAME


def define_source_flags(values: flags.FlagValues) -> None:
    define(values, "model", "", "a shipped model's name or a run folder; without it, the caption picks one")
    define(values, "server", "", "HOST:PORT of a gRPC server to draw the clips")
    define(values, "model_name", DEFAULT_NAME, "the served model's name")
    define(values, "timeout", 30.0, "seconds to wait for the server", lower_bound=0.001)


def chosen_source(values: flags.FlagValues) -> ClipSource | None:
    """None leaves the choice to each caption."""
    if values.server and values.model:
        raise UserError("Give --model or --server, not both. A served model is chosen with --model_name.")
    model = find_model(values.model) if values.model else None
    start_tensorflow()
    if values.server:
        from ddgan_tf.serving.client import Client

        return Client(values.server, values.model_name, values.timeout)
    return ddgan_tf.load(model) if model else None
