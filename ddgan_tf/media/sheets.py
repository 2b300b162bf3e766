"""Many clips in one picture."""

import numpy as np

RULE = 96  # The grey between tiles.


def tile(images: np.ndarray) -> np.ndarray:
    """uint8 `[...,rows,columns,H,W,C]` to `[...,height,width,C]`, with a line between neighbours."""
    ruled = np.pad(images, [(0, 0)] * (images.ndim - 3) + [(0, 1), (0, 1), (0, 0)], constant_values=RULE)
    *leading, rows, columns, height, width, channels = ruled.shape
    return ruled.swapaxes(-4, -3).reshape(*leading, rows * height, columns * width, channels)[
        ..., :-1, :-1, :
    ]


def spaced_frames(clips: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` frames of `[...,T,H,W,C]`, evenly spaced from the first to the last."""
    frames = clips.shape[-4]
    return clips[..., np.linspace(0, frames - 1, min(count, frames)).round().astype(int), :, :, :]
