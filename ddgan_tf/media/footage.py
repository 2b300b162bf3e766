"""Frames of any number, size and timing, and how clips of one shape are cut from them."""

import re
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from ddgan_tf.errors import UserError
from ddgan_tf.settings import Settings, setting

MAX_SIDE, MAX_FRAMES = 4096, 20_000


@dataclass(frozen=True)
class ClipFormat(Settings):
    frames: int = setting(16, "frames in each clip", low=2, high=256)
    size: int = setting(64, "frame height and width", choices=(32, 64, 128))
    channels: int = setting(3, "1 for grey, 3 for colour", choices=(1, 3))
    background: str = setting("black", "what shows in margins and through transparency", ("black", "white"))
    crop: bool = setting(False, "fill the frame from the middle of the picture, in place of adding margins")
    frame_step: int = setting(0, "cut a video into clips of every Nth frame; 0 spreads one clip over all of it")
    window_step: int = setting(0, "start a clip at every Nth frame; 0 starts each where the last one ends")

    @property
    def is_cut(self) -> bool:
        return bool(self.frame_step or self.window_step)


class Span(NamedTuple):
    """In seconds."""

    start: float = 0
    end: float | None = None


WHOLE = Span()


class Footage(NamedTuple):
    durations: Sequence[float]  # Of each frame.
    frames: Callable[[Sequence[int]], Iterable[Image.Image]]  # From indices that only rise.
    side: int  # The longer one, in pixels.
    span: Span = WHOLE  # The part that is wanted.


@contextmanager
def explaining_failure() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise UserError(f"larger than {MAX_SIDE}×{MAX_SIDE} pixels") from error
    except (OSError, ValueError, EOFError, IndexError, SyntaxError, struct.error) as error:
        raise UserError(f"damaged, or not a clip ({error})") from error


def check_limits(size: Sequence[int], frames: int = 1) -> None:
    if max(size) > MAX_SIDE:
        raise UserError(f"{size[0]}×{size[1]} is larger than {MAX_SIDE}×{MAX_SIDE} pixels")
    if frames > MAX_FRAMES:
        raise UserError(f"more than {MAX_FRAMES} frames; cut it with start and end times")


def check_untimed(span: Span) -> None:
    if span != WHOLE:
        raise UserError("its frames have no timing, so start and end cannot apply")


def natural_order(file: Path) -> str:
    """The order in which people number files: 2 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name)


def cut_clips(footage: Footage, form: ClipFormat) -> Iterator[np.ndarray]:
    """Each is uint8 `[frames,size,size,channels]`."""
    windows = choose_frames(footage, form)
    needed = np.unique(windows)
    with explaining_failure():
        fitted = np.stack([_fit(image, form) for image in footage.frames(needed.tolist())])
    return (fitted[window] for window in np.searchsorted(needed, windows))


def choose_frames(footage: Footage, form: ClipFormat) -> np.ndarray:
    """`[clips,frames]` indices. They are even in time, however long each frame is held."""
    ends, (start, end) = np.cumsum(footage.durations), footage.span
    length = min(end or ends[-1], ends[-1]) - start
    if length <= 0:
        raise UserError(f"its start, {start:g} s, is past the end of the clip")
    count = form.frames
    if form.is_cut:
        count = min(round(length / np.median([held for held in footage.durations if held])), MAX_FRAMES)
    shown = np.searchsorted(ends, start + (np.arange(count) + 0.5) / max(count, 1) * length, "right")
    step = form.frame_step or 1
    if count < (reach := (form.frames - 1) * step + 1):
        raise UserError(f"it has {count} frames, and a clip needs {reach} at --frame_step={step}")
    return np.lib.stride_tricks.sliding_window_view(shown, reach)[:: form.window_step or form.frames * step, ::step]


def _fit(image: Image.Image, form: ClipFormat) -> np.ndarray:
    if image.mode.startswith("I;16"):  # Pillow would clip these values, not scale them.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, form.background), image.convert("RGBA"))
    image, size = image.convert("RGB" if form.channels == 3 else "L"), form.size
    if image.size == (size, size):
        square = image
    elif form.crop or image.width == image.height:
        square = ImageOps.fit(image, (size, size))
    else:
        width, height = (max(1, round(side * size / max(image.size))) for side in image.size)
        square = Image.new(image.mode, (size, size), form.background)
        square.paste(image.resize((width, height)), ((size - width) // 2, (size - height) // 2))
    return np.asarray(square).reshape(size, size, form.channels)
