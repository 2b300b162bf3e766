"""The learnt prior: flow matching from normal noise to the latent values that real clips of a caption have."""

import numpy as np
from keras import layers, ops

from ddgan_tf.networks.blocks import Network, Tensor

MIDPOINT_STEPS = 6
SETTLING_STEPS, SETTLING_TIME = 4, 0.7
_FREQUENCIES = np.pi * np.array([0.5, 1, 2, 4], np.float32)


class FlowPrior(Network):
    """With `settles`, each sample is then denoised a few times, which pulls it towards values that real clips have.

    That suits whole scenes, where a value between two real ones draws a blend.
    """

    def __init__(self, latent_width: int, settles: bool = False, width: int = 192, depth: int = 3) -> None:
        super().__init__(dtype="float32")
        self.settling_times = np.full((SETTLING_STEPS * settles, 1, 1), SETTLING_TIME, np.float32)
        self.from_text = layers.Dense(width, dtype="float32")
        self.from_latent = layers.Dense(width, use_bias=False, dtype="float32")
        self.from_time = layers.Dense(width, use_bias=False, dtype="float32")
        self.blocks = [layers.Dense(width, dtype="float32") for _ in range(depth)]
        self.to_velocity = layers.Dense(latent_width, kernel_initializer="zeros", dtype="float32")

    def _velocity(self, latent: Tensor, time: Tensor, drive: Tensor) -> Tensor:
        angles = time * _FREQUENCIES
        hidden = drive + self.from_latent(latent)
        hidden += self.from_time(ops.concatenate([ops.sin(angles), ops.cos(angles)], axis=-1))
        for block in self.blocks:
            hidden += block(hidden * ops.sigmoid(hidden))
        return self.to_velocity(hidden * ops.sigmoid(hidden))

    def error(self, text: Tensor, latent: Tensor, noise: Tensor, time: Tensor) -> Tensor:
        """The loss `[B,K]`, for text and latent `[B,K,D]`, with several draws of noise `[B,K,N,D]` and time."""
        target = latent[:, :, None] - noise
        velocity = self._velocity(noise + time * target, time, self.from_text(text)[:, :, None])
        return ops.mean(ops.square(velocity - target), axis=(2, 3))

    def call(self, text: Tensor, noise: Tensor) -> Tensor:
        """Text `[N,D]` and normal noise `[N,latent_width]` to latent values."""
        latent, drive, stride = noise, self.from_text(text), 1 / MIDPOINT_STEPS
        for time in np.arange(MIDPOINT_STEPS, dtype=np.float32)[:, None, None] * np.float32(stride):
            halfway = latent + stride / 2 * self._velocity(latent, time, drive)
            latent += stride * self._velocity(halfway, time + stride / 2, drive)
        for time in self.settling_times:
            latent = latent * time + self._velocity(latent * time, time, drive) * (1 - time)
        return latent
