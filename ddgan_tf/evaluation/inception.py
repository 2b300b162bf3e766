"""InceptionV3's features, for FID."""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from ddgan_tf.errors import UserError
from ddgan_tf.files import content_hash

SIDE = 299
REPOSITORY = "timm/inception_v3.tv_in1k"


class Inception:
    def __init__(self, weights: str) -> None:
        """`weights` is `download`, a copy of that repository's `.safetensors`, or a Keras `.h5`."""
        try:
            path = Path(hf_hub_download(REPOSITORY, "model.safetensors") if weights == "download" else weights)
            network = keras.applications.InceptionV3(weights=str(path) if path.suffix == ".h5" else None)
            if path.suffix != ".h5":
                _assign(network, load_file(path))
        except Exception as error:  # The hub, its HTTP client and each file format have errors of their own.
            raise UserError(f"InceptionV3's weights could not be loaded ({type(error).__name__})") from error
        self.hash = content_hash(path.read_bytes())
        pooled = keras.Model(network.input, network.get_layer("avg_pool").output)
        self._features = tf.function(
            lambda frames: pooled(tf.image.resize(frames, (SIDE, SIDE)) * tf.ones(3) / 127.5 - 1),
            reduce_retracing=True,
            autograph=False,
        )

    def features(self, frames: np.ndarray) -> np.ndarray:
        """uint8 `[N,H,W,C]` to `[N,2048]`."""
        return np.concatenate([self._features(frames[start : start + 8]) for start in range(0, len(frames), 8)])


def _assign(network: keras.Model, arrays: dict[str, np.ndarray]) -> None:
    def in_order_made(kind: type) -> list[keras.Layer]:
        found = [layer for layer in network.layers if isinstance(layer, kind)]
        return sorted(found, key=lambda layer: (len(layer.name), layer.name))

    # Keras makes the branches in the order of their names, but for 5×5 before 3×3.
    kernels = sorted((name for name in arrays if ".conv." in name and "Aux" not in name), key=_branch_order)
    layers = in_order_made(keras.layers.Conv2D), in_order_made(keras.layers.BatchNormalization)
    for name, convolution, norm in zip(kernels, *layers, strict=True):
        scale, shift, mean, variance = (
            arrays[name.replace("conv.weight", f"bn.{part}")]
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        # Keras's batch norms have no scale here, so it goes into the kernel.
        convolution.set_weights([arrays[name].transpose(2, 3, 1, 0) * scale])
        norm.set_weights([shift, mean * scale, variance])


def _branch_order(name: str) -> str:
    return name.replace("5x5", "2x2")
