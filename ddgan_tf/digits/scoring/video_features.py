"""A frozen clip network whose features are sensitive to motion. FID2vid uses it."""

from functools import reduce

import numpy as np
from keras import layers, ops

from ddgan_tf.digits.captions.canonical import MOTIONS, SYMBOLS
from ddgan_tf.networks.blocks import Network, Tensor

FRAMES, SIZE = 16, 32
# What it learns to say of a clip: which motions are in it, whether its frames are out of order, and which symbols.
LABELS = (*MOTIONS, "shuffled", *SYMBOLS)


def thumbnails(clips: np.ndarray) -> np.ndarray:
    """uint8 `[N,T,H,W,1]` of any length, 64 or 128 pixels a side, to the video feature network's `[N,16,32,32,1]`."""
    frames, step = clips[:, np.arange(FRAMES) * clips.shape[1] // FRAMES], clips.shape[2] // SIZE
    # Adding strided slices is several times faster than NumPy's mean over short axes.
    rows = reduce(np.add, (frames[:, :, offset::step].astype(np.uint16) for offset in range(step)))
    return (reduce(np.add, (rows[:, :, :, offset::step] for offset in range(step))) // step**2).astype(np.uint8)


class VideoFeatureNetwork(Network):
    def __init__(self) -> None:
        super().__init__()
        self.trunk = [
            layers.Conv3D(16, (3, 4, 4), 2, "same", activation="relu"),
            layers.Conv3D(32, 3, (1, 2, 2), "same", activation="relu"),
            layers.Conv3D(48, 3, 2, "same", activation="relu"),
            layers.Conv3D(64, (4, 1, 1), activation="relu"),
            layers.GlobalMaxPooling3D(),
        ]
        self.head = layers.Dense(len(LABELS))
        self(ops.zeros((1, FRAMES, SIZE, SIZE, 1)))

    def features(self, clips: Tensor) -> Tensor:
        """`[N,16,32,32,1]` in [0, 1] to `[N,64]`."""
        maps = clips * 3
        for layer in self.trunk:
            maps = layer(maps)
        return maps

    def call(self, clips: Tensor) -> Tensor:
        return self.head(self.features(clips))
