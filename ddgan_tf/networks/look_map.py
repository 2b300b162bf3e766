"""A warped skip connection: features that a slot draws once from its look, and carries as it moves.

Without it, the stages must learn each look anew at each offset from their grid, and it wobbles as it moves.
"""

from typing import NamedTuple

from keras import layers, ops

from ddgan_tf.networks.blocks import (
    Network,
    Tensor,
    depth_to_space,
    flatten,
    merge_leading,
    pick_frames,
    space_to_depth,
    split_leading,
)
from ddgan_tf.networks.resampling import place

WIDTH = 32
GAIN = 3  # The maps start out quiet beside the batch-normalised stages.


class Path(NamedTuple):
    centre: Tensor  # [B,K,T,2]: row and column, in pixels.
    gain: Tensor  # [B,K,T]: how strongly the slot's map shows, from 0 to 2.

    def at(self, times: Tensor) -> "Path":
        return Path(*(pick_frames(part, times) for part in self))


class Guide(NamedTuple):
    """Centres that some clips of a batch take in place of their own."""

    centres: Tensor  # [B,K,F,2]
    is_followed: Tensor  # [B]

    def apply(self, own: Tensor) -> Tensor:
        return ops.where(self.is_followed[:, None, None, None], self.centres, own)


class LookMap(Network):
    def __init__(self, side: int, frame_size: int, channels: int, stage_width: int, has_sketch: bool) -> None:
        super().__init__(autocast=False)
        self.side, self.frame_size = side, frame_size
        self.to_path = layers.Dense(3, kernel_initializer="zeros", dtype="float32")
        self.seed_map = layers.Dense((side // 8) ** 2 * WIDTH, "relu")
        self.deconvs = [
            layers.Conv2DTranspose(WIDTH, 4, 2, "same", activation="relu", kernel_initializer="he_normal"),
            layers.Conv2DTranspose(4 * (channels + 1), 4, 2, "same"),
        ]
        self.to_stage = layers.Conv2D(stage_width, 1, use_bias=False)
        self.to_sketch = layers.Dense(channels, use_bias=False, dtype="float32") if has_sketch else None

    def follow(self, memory: Tensor, present: Tensor) -> Path:
        """From the slots' memories `[B*K,T,h,w,C]`, and `[B,K]`."""
        values = split_leading(self.to_path(flatten(memory, 2)), present.shape[1]) / memory.shape[2]
        return Path(self.frame_size * (0.5 + values[..., :2]), 2 * ops.sigmoid(8 * values[..., 2]) * present[..., None])

    def call(self, look: Tensor) -> Tensor:
        """`[B,K,D]` to `[B,K,side,side,C]`."""
        maps = ops.reshape(self.seed_map(look), (-1, self.side // 8, self.side // 8, WIDTH))
        for deconv in self.deconvs:
            maps = deconv(maps)
        return GAIN * split_leading(depth_to_space(ops.cast(maps, "float32")), look.shape[1])

    def _place(self, maps: Tensor, path: Path, size: int) -> Tensor:
        return place(maps, path.centre - self.side / 2, path.gain, size, self.frame_size / size)

    def for_sketch(self, maps: Tensor, path: Path, size: int) -> Tensor:
        """Logits `[B,T,size,size,channels]`."""
        assert self.to_sketch is not None
        return self._place(self.to_sketch(maps), path, size)

    def for_last_stage(self, maps: Tensor, path: Path) -> Tensor:
        """`[B,T,H/2,W/2,stage_width]`."""
        placed = self._place(maps, path, self.frame_size)
        return split_leading(self.to_stage(space_to_depth(merge_leading(placed), 2)), placed.shape[1])
