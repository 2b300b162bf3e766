"""The trained networks that read digits and sums. `digits/fit.py` makes them."""

from typing import TypeVar

import keras

from ddgan_tf.archive import ASSETS, assign, read_archive
from ddgan_tf.digits.captions.canonical import MOTIONS, SYMBOLS
from ddgan_tf.files import content_hash
from ddgan_tf.networks.weights import named_weights

# What the video classifier says of a clip: which motions are in it, whether it is shuffled, and which symbols.
VIDEO_LABELS = (*MOTIONS, "shuffled", *SYMBOLS)
N = TypeVar("N", bound=keras.Model)


def load_frozen(network: N, name: str) -> N:
    path = ASSETS / f"{name}.npz"
    assign(named_weights(network), read_archive(path).arrays, path)
    return network


def frozen_hash(name: str) -> str:
    return content_hash((ASSETS / f"{name}.npz").read_bytes())
