"""A linear skip connection round the memory, with a few values for each frame.

Where a movement is in its cycle depends on the code times the time. A ConvLSTM adds the two, and takes thousands of
steps to learn their product; until then, people stand still.
"""

import math

from keras import layers, ops

from ddgan_tf.networks.blocks import Network, Tensor


class Poses(Network):
    def __init__(self, frames: int, width: int, map_shape: tuple[int, ...]) -> None:
        super().__init__()
        self.frames, self.width, self.map_shape = frames, width, map_shape
        self.per_frame = layers.Dense(frames * width)
        self.to_map = layers.Dense(math.prod(map_shape), use_bias=False)

    def call(self, code: Tensor) -> Tensor:
        """`[B,D]` to `[B,T,*map_shape]`."""
        maps = self.to_map(ops.reshape(self.per_frame(code), (-1, self.width)))
        return ops.reshape(maps, (-1, self.frames, *self.map_shape))
