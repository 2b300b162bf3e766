"""Sync-DRAW's bouncing-digit HDF5 files."""

from functools import partial
from pathlib import Path

import h5py
import numpy as np

from ddgan_tf.data.importing.arrays import open_array
from ddgan_tf.data.importing.entry import Entry, Listing
from ddgan_tf.errors import UserError
from ddgan_tf.media.footage import ClipFormat, Footage

SUFFIXES = (".h5", ".hdf5")
SPLITS = {"train": "train", "val": "validation"}
# The words from id 10 on, by the number of digits in a caption. Ids 0-9 are the digits.
WORDS = {
    1: "the digits and is bouncing moving here there around jumping up down . left right".split(),
    2: "the digit and are bouncing moving here there around jumping up down . is left right".split(),
}
OTHER_AXIS = {"up": "left", "down": "right", "left": "up", "right": "down"}
CLIPS_CHECKED = 200


def list_sync_draw(path: Path) -> Listing:
    listing = Listing([], [], [])
    captioned = []
    try:
        file = h5py.File(path)
        for key, split in SPLITS.items():
            clips, captions = file[f"mnist_gif_{key}"], file[f"mnist_captions_{key}"][:].astype(int)
            if clips.ndim != 5 or len(clips) != len(captions):
                raise ValueError(f"mnist_gif_{key} is not one [T,1,H,W] clip for each caption")
            # The two-digit script stops after ten clips, and leaves the rest as zeros.
            filled = np.flatnonzero(captions.any(1))
            if len(filled) < len(captions):
                listing.skipped.append((f"mnist_gif_{key}", f"{len(captions) - len(filled)} rows were never filled in"))
            captioned += [
                (f"mnist_gif_{key}[{index}]", _words(captions[index]), clips, index, split) for index in filled.tolist()
            ]
    except (OSError, KeyError, IndexError, ValueError) as error:
        raise UserError(f"{path} is not in Sync-DRAW's layout ({error}).") from error

    is_swapped = _axes_are_swapped(
        [(words, clips[index]) for _, words, clips, index, _ in captioned[:CLIPS_CHECKED]], path
    )
    if is_swapped:
        listing.notes.append("The captions named the wrong axis, so up/down and left/right were exchanged in them.")
    for name, words, clips, index, split in captioned:
        text = " ".join(OTHER_AXIS.get(word, word) if is_swapped else word for word in words)
        listing.entries.append(Entry(name, text, partial(_open, path, clips.name, index), split))
    return listing


def _words(ids: np.ndarray) -> list[str]:
    words = WORDS[int((ids < 10).sum())]
    return [str(word) if word < 10 else words[word - 10] for word in ids]


def _axes_are_swapped(examples: list[tuple[list[str], np.ndarray]], path: Path) -> bool:
    """The pixels decide, because the original scripts swap the axes and corrected copies do not."""
    wrong = []
    for words, clip in examples:
        if ("up" in words) != ("left" in words):
            # Vertical motion changes the ink in each row, and leaves each column's the same.
            rows, columns = (clip[:, 0].sum(axis).std(0).sum() for axis in (2, 1))
            wrong.append((rows > columns) != ("up" in words))
    if examples and (not wrong or 0.2 < np.mean(wrong) < 0.8):
        raise UserError(f"In {path}, the clips' motion neither matches the captions nor is their exact swap.")
    return bool(wrong) and bool(np.mean(wrong) > 0.5)


def _open(path: Path, key: str, index: int, form: ClipFormat) -> Footage:
    with h5py.File(path) as file:
        clip = file[key][index]
    if not clip.any():
        raise UserError("every frame is blank")
    return open_array(clip, 0, 1 if clip.max() <= 2 else 255, form)
