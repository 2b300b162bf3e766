"""GIFs that keep every frame."""

from collections.abc import Iterator

import numpy as np
from PIL import GifImagePlugin, Image

DEFAULT_FPS = 10
_KEEP_PREVIOUS_FRAME = 1


def encode_gif(clip: np.ndarray, fps: float = DEFAULT_FPS, lengths: np.ndarray | int = 1) -> bytes:
    """Encode uint8 `[T,H,W,C]` as a looping GIF of exactly T frames. Grey clips are lossless.

    Each frame is held for its entry of `lengths`.

    Pillow's own writer merges identical frames, which would shorten a still clip. Each frame here
    holds only the rectangle that changed, which both Pillow and `tf.io.decode_gif` read correctly.
    """
    frames, height, width, channels = clip.shape
    if all(np.array_equal(clip[..., 0], clip[..., other]) for other in range(1, channels)):
        indices = clip[..., 0]
        first = Image.fromarray(indices[0])
    else:
        # One palette for the whole clip, so that colours do not flicker. Median cut keeps up to 256 of them exactly.
        stacked = Image.fromarray(clip.reshape(-1, width, 3)).quantize(method=Image.Quantize.MEDIANCUT)
        indices = np.asarray(stacked).reshape(frames, height, width)
        first = stacked.crop((0, 0, width, height))
    parts, _ = GifImagePlugin.getheader(first, info={"loop": 0, "optimize": False})

    # GIF time is in hundredths of a second: rounding each frame's end keeps the clip's length.
    durations = np.diff(np.round(np.cumsum(np.r_[0, np.broadcast_to(lengths, frames)]) * 100 / fps)).astype(int) * 10
    for frame, (rows, columns), duration in zip(indices, changed_boxes(indices), durations.tolist(), strict=True):
        parts += GifImagePlugin.getdata(
            Image.fromarray(frame[rows, columns]),
            offset=(columns.start, rows.start),
            duration=duration,
            disposal=_KEEP_PREVIOUS_FRAME,
        )
    return b"".join([*parts, b";"])


def changed_boxes(clip: np.ndarray) -> Iterator[tuple[slice, slice]]:
    """For each frame of `[T,H,W,...]`, the rows and columns that hold all that differs from the frame before."""
    changed = np.ones((*clip.shape[:3], clip[0, 0, 0].size), bool)
    np.not_equal(clip[1:], clip[:-1], out=changed[1:].reshape(clip[1:].shape))
    return zip(_spans(changed.max((2, 3))), _spans(changed.max(1).max(2)), strict=True)


def _spans(changed: np.ndarray) -> list[slice]:
    """For each row of bool `[T,N]`, the slice that covers its true values: one pixel if there are none."""
    starts = changed.argmax(1)
    stops = np.where(changed.any(1), changed.shape[1] - changed[:, ::-1].argmax(1), 1)
    return [slice(start, stop) for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]
