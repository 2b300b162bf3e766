"""MNIST digits (LeCun, Cortes and Burges; CC BY-SA 3.0), split so that no two splits share a glyph."""

import gzip
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ddgan_tf.archive import ASSETS
from ddgan_tf.errors import UserError

GLYPH_SIZE = 28
GlyphPool = list[np.ndarray]  # For each symbol id, its uint8 glyphs `[N,28,28]`.


class Digits(NamedTuple):
    images: np.ndarray  # uint8 [N,28,28]
    labels: np.ndarray  # [N]

    def take(self, which: np.ndarray | slice) -> "Digits":
        return Digits(self.images[which], self.labels[which])

    def pool(self) -> GlyphPool:
        return [self.images[self.labels == digit] for digit in range(10)]


def load_sample() -> Digits:
    with np.load(ASSETS / "mnist_sample.npz") as arrays:
        return Digits(**arrays)


def load_digits(source: str) -> dict[str, Digits]:
    """The train, validation and test digits of `sample`, `download` or a folder of IDX files."""
    if source == "sample":
        sample = load_sample()
        tenth = np.arange(len(sample.labels)) % 10
        return {
            "train": sample.take(tenth >= 2),
            "validation": sample.take(tenth == 1),
            "test": sample.take(tenth == 0),
        }
    train, test = _download() if source == "download" else _read_folder(Path(source).expanduser())
    cut = len(train.labels) * 11 // 12
    return {"train": train.take(slice(cut)), "validation": train.take(slice(cut, None)), "test": test}


def _download() -> list[Digits]:
    import keras

    try:
        return [Digits(*split) for split in keras.datasets.mnist.load_data()]
    except Exception as error:  # Keras raises a bare Exception when a fetch fails.
        raise UserError(f"MNIST could not be downloaded ({error}). Use --mnist=DIR or --mnist=sample.") from error


def _read_folder(folder: Path) -> list[Digits]:
    splits = [
        Digits(_read_idx(folder, f"{split}-images?idx3-ubyte"), _read_idx(folder, f"{split}-labels?idx1-ubyte"))
        for split in ("train", "t10k")
    ]
    if any(images.shape != (len(labels), GLYPH_SIZE, GLYPH_SIZE) for images, labels in splits):
        raise UserError(f"The files in {folder} do not hold one label for each 28×28 image.")
    return splits


def _read_idx(folder: Path, pattern: str) -> np.ndarray:
    path = next((path for path in sorted(folder.glob(f"{pattern}*")) if path.is_file()), None)
    if path is None:
        name = pattern.replace("?", "-")
        raise UserError(f"--mnist={folder} has no {name}[.gz]. Give a folder of IDX files, `sample` or `download`.")
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
        return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)
    except (gzip.BadGzipFile, zlib.error, EOFError, IndexError, ValueError) as error:
        raise UserError(f"{path} is not a whole IDX file ({error}).") from error
