"""Where each glyph of a made set is, and `tracks.npz`, which stores that."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ddgan_tf.archive import open_arrays
from ddgan_tf.data.store import Dataset
from ddgan_tf.errors import UserError

FILE = "tracks.npz"


class Tracks(NamedTuple):
    """Where each glyph is, for one clip or with a leading clip axis. Glyphs are in caption order."""

    symbol: np.ndarray  # int8 [L]: an index into SYMBOLS, or -1 for no glyph.
    position: np.ndarray  # int16 [L,T,2]: row and column of the glyph's top left corner.
    visible: np.ndarray  # bool [L,T]


def save_tracks(folder: Path, clips: Sequence[Tracks]) -> None:
    symbol, position, visible = map(np.stack, zip(*clips, strict=True))
    np.savez_compressed(folder / FILE, symbol=symbol, position=position, visible=visible)


def load_tracks(dataset: Dataset) -> Tracks:
    """For each row of the data set. A clip's file name is its number in the file, however the rows are sorted."""
    path = dataset.folder / FILE
    if not path.is_file():
        raise UserError(f"--generator=layered needs glyph tracks, and {dataset.folder} has none. Use a deconv preset.")
    with open_arrays(path) as arrays:
        tracks = Tracks(*(arrays[name] for name in Tracks._fields))
    numbers = {f"{number:06d}": number for number in range(len(tracks.symbol))}
    order = [numbers.get(Path(row.file_name).stem, -1) for row in dataset.rows]
    if -1 in order or dataset.digest != dataset.written_digest:
        raise UserError(
            f"The clips in {dataset.folder} have changed, so {FILE} no longer fits them. Make the set again."
        )
    return Tracks(*(part[order] for part in tracks))


def ink_columns(glyph_size: int, glyph_width: int) -> np.ndarray:
    """`[glyph_size,1]`: 1 in the columns where a glyph may have ink."""
    from_middle = np.abs(np.arange(glyph_size) - (glyph_size - 1) / 2)
    return (from_middle < glyph_width / 2)[:, None].astype(np.float32)
