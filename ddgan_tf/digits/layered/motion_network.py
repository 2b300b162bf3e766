"""The layered generator's motion: where each drawn word starts, and how the memory moves it from there."""

from typing import NamedTuple

import keras
from keras import layers, ops

from ddgan_tf.networks.blocks import Network, Tensor, merge_leading, split_leading
from ddgan_tf.networks.conditioning import ConditioningAugmentation, to_uniform
from ddgan_tf.networks.conv_lstm import ConvLSTM
from ddgan_tf.networks.text_encoder import WordEncoder


class Motion(NamedTuple):
    start: Tensor  # [B,K,2]: a glyph's top left corner, in pixels.
    quantile: Tensor  # [B,K,2]: where the noise put `start` within the word's range of starts, from 0 to 1.
    shift: Tensor  # [B,K,T,2]: pixels from the start.
    shown: Tensor  # [B,K,T]: above 0 when the glyph is visible.
    divergence: Tensor  # [B,K]

    def corners(self) -> Tensor:
        """int32 `[B,K,T,2]`."""
        # Rounded apart: a still glyph that started at 4.5 would otherwise flicker between 4 and 5.
        return ops.cast(ops.round(self.start)[:, :, None] + ops.round(self.shift), "int32")


class MotionNetwork(Network):
    def __init__(
        self,
        *,
        vocabulary_size: int,
        frames: int,
        room: int,
        text_width: int,
        recurrent: bool,
        condition_width: int,
        code_width: int,
        motion_width: int,
        activation: str,
        dtype: str,
    ) -> None:
        """`room` is how far a glyph can move, in pixels."""
        super().__init__(dtype=dtype)
        self.noise_width = 2 + condition_width
        self.half_room = room / 2
        self.encoder = WordEncoder(vocabulary_size, text_width, recurrent, dtype)
        self.conditioning = ConditioningAugmentation(condition_width, dtype)
        self.join = layers.Dense(code_width, activation, dtype=dtype)
        middle_and_spread = keras.initializers.Constant([0, 0, 0.8, 0.8])
        self.start_range = layers.Dense(4, kernel_initializer="zeros", bias_initializer=middle_and_spread, dtype=dtype)
        self.launch = layers.Dense(motion_width, activation, dtype=dtype)
        self.from_start = layers.Dense(motion_width, use_bias=False, dtype=dtype)
        # A position has no extent, so the memory's map is one cell.
        self.memory = ConvLSTM(motion_width, frames, kernel=1, dtype=dtype)
        self.to_shift = layers.Dense(2, kernel_initializer="zeros", dtype=dtype)
        self.to_shown = layers.Dense(1, kernel_initializer="zeros", bias_initializer="ones", dtype=dtype)

    def call(self, tokens: Tensor, places: Tensor, noise: Tensor, true_start: Tensor | None = None) -> Motion:
        """Tokens `[B,S]`, one-hot `places` `[B,K,S]` and normal noise `[B,K,noise_width]`.

        With `true_start` `[B,K,2]`, the shifts are those of a glyph that started there.
        """
        states = merge_leading(ops.matmul(places, self.encoder(tokens)))
        noise = merge_leading(noise)
        condition, divergence = self.conditioning(states, noise[:, 2:])
        code = self.join(condition)
        uniform = to_uniform(noise[:, :2])
        middle, spread = ops.split(self.start_range(code), 2, axis=-1)
        start = (1 + middle + spread * uniform) * self.half_room
        origin = start if true_start is None else merge_leading(true_start)
        drive = ops.concatenate([self.launch(code), self.from_start(origin / self.half_room - 1)], axis=-1)
        memory = self.memory(drive[:, None, None, None, :])[:, :, 0, 0]
        parts = (
            start,
            (uniform + 1) / 2,
            self.to_shift(memory) * self.half_room,
            4 * self.to_shown(memory)[..., 0],
            divergence,
        )
        return Motion(*(split_leading(part, places.shape[1]) for part in parts))
