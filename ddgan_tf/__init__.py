"""Type a sentence, get a video: `ddgan_tf.load("math").generate(["3 + 4"])`."""

import os
from typing import TYPE_CHECKING

from ddgan_tf.errors import RefusedCaption, UserError
from ddgan_tf.runtime import import_tensorflow

if TYPE_CHECKING:
    from ddgan_tf.inference.sampler import Sampler

# TensorFlow reads this once, on import. It leaves oneDNN off on AMD CPUs, where Conv3D is then far slower.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
# Otherwise it takes all of a GPU's memory at once.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")

__all__ = ["RefusedCaption", "UserError", "load"]


def load(model: str | os.PathLike[str]) -> "Sampler":
    """Open a shipped model by name, a run folder, or a model file."""
    from ddgan_tf.inference.catalog import find_model

    path = find_model(model)
    import_tensorflow()
    from ddgan_tf.assembly.models import open_sampler

    return open_sampler(path)
