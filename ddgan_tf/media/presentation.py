"""Clips for slides and pages: enlarged, dark on white, as GIF, MP4 or a strip of frames."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ddgan_tf.errors import UserError
from ddgan_tf.media.encoding import Shot, encode
from ddgan_tf.media.gif import DEFAULT_FPS, changed_boxes
from ddgan_tf.media.sheets import as_image, spaced_frames
from ddgan_tf.settings import Settings, setting

USUAL_SIZE, STRIP_FRAMES = 384, 8
_SIGNS = {"+": "plus", "-": "minus", "×": "times", "÷": "divided by", "=": "is", "?": "what"}
_SPELT = str.maketrans(_SIGNS | {"<": "is less than", ">": "is more than"})


@dataclass(frozen=True)
class Presentation(Settings):
    size: int = setting(-1, "height in pixels; 0 for the model's own, -1 for the usual", low=-1, high=2160)
    # Browsers slow a GIF down if its frames are shorter than 2 hundredths of a second.
    fps: float = setting(0.0, "frames a second; 0 for the usual", high=50)
    dark_on_white: bool = setting(False, "dark glyphs on a white page")

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.fps < 1:
            raise UserError(f"--fps must be from 1 to 50, not {self.fps}.")

    def height(self, file_format: str, own: int, usual: int = USUAL_SIZE) -> int:
        height = usual if self.size < 0 else self.size or own
        return height + height % 2 * (file_format == "mp4")  # H.264's usual pixel format needs even sides.

    def coloured(self, shots: Iterable[Shot]) -> Iterable[Shot]:
        return (Shot(~frame, length) for frame, length in shots) if self.dark_on_white else shots


def file_stem(caption: str) -> str:
    """A name that is safe on any file system and in any shell."""
    return re.sub(r"[^a-z0-9]+", "-", caption.translate(_SPELT))[:80].strip("-") or "clip"


def present(clip: np.ndarray, file_format: str, style: Presentation) -> bytes:
    """uint8 `[T,H,W,C]` as the bytes of a file."""
    clip = spaced_frames(clip, STRIP_FRAMES) if file_format == "png" else clip
    shots = _enlarged(clip, style.height(file_format, clip.shape[1]))
    return encode(style.coloured(shots), file_format, style.fps or DEFAULT_FPS)


def _enlarged(clip: np.ndarray, size: int) -> Iterator[Shot]:
    """Only the part of a frame that has changed is enlarged again."""
    large, side = np.zeros((size, size, clip.shape[3]), np.uint8), clip.shape[1]
    reach = 2 * max(1, side / size)  # Of the bicubic filter, in the clip's pixels.
    for frame, (rows, columns) in zip(clip, changed_boxes(clip), strict=True):
        box = np.array([columns.start - reach, rows.start - reach, columns.stop + reach, rows.stop + reach])
        left, top, right, bottom = corners = np.round(box.clip(0, side) * size / side).astype(int)
        part = as_image(frame).resize((right - left, bottom - top), Image.Resampling.BICUBIC, (*corners * side / size,))
        large = large.copy()
        large[top:bottom, left:right] = np.atleast_3d(np.asarray(part))
        yield Shot(large)
