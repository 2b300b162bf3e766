"""Clips in NumPy's `.npy` and `.npz` files."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from ddgan_tf.archive import DamagedArchive, open_arrays
from ddgan_tf.data.importing.entry import Entry
from ddgan_tf.errors import UserError
from ddgan_tf.media.footage import ClipFormat, Footage, check_limits, explaining_failure

SUFFIXES = (".npy", ".npz")
MAX_PACKED_BYTES = 2**33
_CHANNELS = 1, 3, 4


def list_arrays(path: Path, name: str, text: str, split: str = "") -> list[Entry]:
    """`text` has a line for each clip, or one for all. Without it, a `.npz` may hold its own captions."""
    array, captions = _read(path)
    captions = [line for line in text.splitlines() if line.strip()] or captions or [""]
    if array.ndim == 3 or (array.ndim == 4 and (array.shape[1] in (1, 3) or array.shape[3] in _CHANNELS)):
        array, captions = array[None], [" ".join(captions)]
    if len(captions) == array.shape[1] != len(array) and len(captions) > 1:
        array = array.swapaxes(0, 1)  # Time comes first, as in Moving MNIST.
    if len(captions) not in (1, len(array)):
        raise UserError(f"it has {len(array)} clips, but {len(captions)} captions")
    is_pixels = array.dtype == np.uint8 and array[0].max() > 1
    low, high = (0, 255) if is_pixels else (float(array.min()), float(array.max()))
    black, white = (0, 255) if high > 1.5 else (-1, 1) if low < -0.5 else (0, 1)
    if not black - 0.5 <= low <= high <= white + 0.5:
        raise UserError(f"its values run from {low:g} to {high:g}; scale them to 0-255, 0-1, or -1 to 1")
    return [
        Entry(
            f"{name}[{at}]", captions[at % len(captions)], partial(open_array, clip, black, white), split, clip.nbytes
        )
        for at, clip in enumerate(array)
    ]


@explaining_failure()
def _read(path: Path) -> tuple[np.ndarray, list[str]]:
    arrays: dict[str, np.ndarray]
    if path.suffix.lower() == ".npy":
        arrays = {"": np.lib.format.open_memmap(path, "r")}
    else:
        try:
            with open_arrays(path) as archive:
                if archive.zip and sum(member.file_size for member in archive.zip.filelist) > MAX_PACKED_BYTES:
                    raise UserError(f"it unpacks to over {MAX_PACKED_BYTES >> 30} GB; save its clips as a .npy")
                arrays = {key: np.asarray(archive[key]) for key in archive}
        except DamagedArchive as error:
            raise ValueError(error.__cause__) from error
    clips = {key: array for key, array in arrays.items() if 3 <= array.ndim <= 5 and array.dtype.kind in "buif"}
    texts = [array for array in arrays.values() if array.ndim <= 1 and array.dtype.kind in "US"]
    if len(clips) != 1 or len(texts) > 1 or not (array := clips.popitem()[1]).size:
        found = ", ".join(f"{key} {list(array.shape)}".strip() for key, array in arrays.items())
        raise UserError(f"it needs one array of clips [N,T,H,W,C], and at most one of captions, but has {found}")
    return array, [
        text.decode() if isinstance(text, bytes) else text for part in texts for text in part.ravel().tolist()
    ]


def open_array(clip: np.ndarray, black: float, white: float, form: ClipFormat) -> Footage:
    """`[T,H,W]`, or the same with channels first, second or last."""
    clip = clip if clip.ndim == 4 else clip[..., None]
    axis = next((axis for axis in (3, 1, 0) if clip.shape[axis] in _CHANNELS), None)
    if axis is None:
        raise UserError(f"no axis of its shape, {list(clip.shape)}, has 1, 3 or 4 channels")
    clip = np.moveaxis(clip, axis, 3)
    check_limits(clip.shape[1:3], len(clip))

    def frames(indices: Sequence[int]) -> Iterator[Image.Image]:
        for at in indices:
            pixels = ((clip[at].astype(np.float32) - black) * (255 / (white - black))).round().clip(0, 255)
            yield Image.fromarray(pixels.astype(np.uint8).squeeze(2) if clip.shape[3] == 1 else pixels.astype(np.uint8))

    return Footage([1] * len(clip), frames, max(clip.shape[1:3]))
