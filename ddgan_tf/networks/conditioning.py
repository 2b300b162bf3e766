"""Conditioning augmentation: a Gaussian round each text code, which smooths the space of captions."""

from keras import layers, ops

from ddgan_tf.networks.blocks import Network, Tensor


class ConditioningAugmentation(Network):
    def __init__(self, width: int, dtype: str = "float32") -> None:
        super().__init__(dtype=dtype)
        self.moments = layers.Dense(2 * width, dtype=dtype) if width else None

    def call(self, code: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """`[...,D]` and normal `[...,width]` to the code joined with its sample, and the KL to N(0, I)."""
        if self.moments is None:
            return code, ops.zeros_like(code[..., 0])
        mean, log_deviation = ops.split(self.moments(code), 2, axis=-1)
        sample, divergence = sample_gaussian(mean, log_deviation, noise)
        return ops.concatenate([code, sample], axis=-1), divergence


def to_uniform(noise: Tensor) -> Tensor:
    """Normal noise, spread evenly from -1 to 1."""
    return ops.erf(noise * 0.5**0.5)


def sample_gaussian(mean: Tensor, log_deviation: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """All `[...,D]`. Gives the sample, and the Gaussian's KL to N(0, I), `[...]`."""
    deviation = ops.exp(log_deviation)
    divergence = ops.sum((ops.square(mean) + ops.square(deviation) - 1) / 2 - log_deviation, axis=-1)
    return mean + deviation * noise, divergence
