"""A small Conv3D classifier. Its features are sensitive to motion, so FID2vid uses them."""

from functools import reduce

import numpy as np
from keras import layers, ops

from ddgan_tf.networks.blocks import Network, Tensor

FRAMES, SIZE = 16, 32


def thumbnails(clips: np.ndarray, size: int = SIZE) -> np.ndarray:
    """uint8 `[N,T,H,W,C]` of any length to `[N,16,size,size,C]`."""
    frames, step = clips[:, np.arange(FRAMES) * clips.shape[1] // FRAMES], clips.shape[2] // size
    # Adding strided slices is several times faster than NumPy's mean over short axes.
    rows = reduce(np.add, (frames[:, :, offset::step].astype(np.uint16) for offset in range(step)))
    return (reduce(np.add, (rows[:, :, :, offset::step] for offset in range(step))) // step**2).astype(np.uint8)


class VideoClassifier(Network):
    def __init__(self, labels: int, channels: int = 1) -> None:
        super().__init__()
        self.trunk = [
            layers.Conv3D(16, (3, 4, 4), 2, "same", activation="relu"),
            layers.Conv3D(32, 3, (1, 2, 2), "same", activation="relu"),
            layers.Conv3D(48, 3, 2, "same", activation="relu"),
            layers.Conv3D(64, (4, 1, 1), activation="relu"),
            layers.GlobalMaxPooling3D(),
        ]
        self.head = layers.Dense(labels)
        self(ops.zeros((1, FRAMES, SIZE, SIZE, channels)))

    def features(self, clips: Tensor) -> Tensor:
        """`[N,16,32,32,C]` of about unit range to `[N,64]`."""
        maps = clips * 3
        for layer in self.trunk:
            maps = layer(maps)
        return maps

    def call(self, clips: Tensor) -> Tensor:
        """A logit for each label."""
        return self.head(self.features(clips))
