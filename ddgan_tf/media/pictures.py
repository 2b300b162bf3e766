"""Footage that Pillow decodes: animations, strips of frames, and numbered pictures."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from PIL import Image, ImageOps, ImageSequence

from ddgan_tf.errors import UserError
from ddgan_tf.media.footage import WHOLE, Footage, Span, check_limits, check_untimed, explaining_failure

Kind = Literal["animation", "strip", "still"]
UNTIMED_FRAME_SECONDS = 0.1
SHORTEST_STRIP = 4  # Frames. A picture that is less wide may be a panorama.
HELD_PIXELS = 2**22  # A smaller animation is decoded only once.
# Pillow knows these by their headers, but does not decode them itself.
_FOREIGN = {"MPEG", "HDF5", "BUFR", "GRIB", "EPS", "WMF"}

# `check_limits` is stricter than Pillow's own warning, and is applied before any pixel is decoded.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def picture_kind(path: Path) -> Kind | None:
    """By its content. None if it is not for Pillow."""
    try:
        with explaining_failure(), Image.open(path) as image:
            if image.format in _FOREIGN:
                return None
            # The later frames of a camera's JPEG are previews and depth maps.
            if getattr(image, "is_animated", False) and image.format != "MPO":
                return "animation"
            length, rest = divmod(max(image.size), min(image.size))
            return "strip" if length >= SHORTEST_STRIP and not rest else "still"
    except UserError as error:
        return None if isinstance(error.__cause__, Image.UnidentifiedImageError) else "animation"  # Reading says why.


@explaining_failure()
def open_animation(path: Path, span: Span = WHOLE) -> Footage:
    durations, held = [], []
    with Image.open(path) as animation:
        check_limits(animation.size)
        check_limits(animation.size, count := getattr(animation, "n_frames", 1))
        for frame in ImageSequence.Iterator(animation):
            check_limits(frame.size)  # A frame can enlarge the canvas.
            frame.load()
            durations.append((frame.info.get("duration") or 0) / 1000)
            if count * frame.width * frame.height <= HELD_PIXELS:
                held.append(frame.copy())
        # Pillow takes the end of the file for the end of the animation.
        if animation.format == "GIF" and not path.read_bytes().rstrip(b"\0\r\n ").endswith(b";"):
            raise UserError("damaged or cut short")
        side = max(animation.size)

    def frames(indices: Sequence[int]) -> Iterator[Image.Image]:
        if len(held) == count:
            yield from (held[index] for index in indices)
            return
        with Image.open(path) as again:
            for index in indices:
                again.seek(index)
                yield again

    return Footage(_as_played(durations), frames, side, span)


def _as_played(durations: list[float]) -> list[float]:
    """Images with no delay play as in a browser. But a lone one before a timed frame is a layer of that frame."""
    neighbours = zip([1, *durations], durations, [*durations[1:], 0], strict=False)
    return [own or (0 if before and after else UNTIMED_FRAME_SECONDS) for before, own, after in neighbours]


@explaining_failure()
def open_strip(path: Path, span: Span = WHOLE) -> Footage:
    """Square frames, side by side or one above the other."""
    check_untimed(span)
    with Image.open(path) as strip:
        side, count = min(strip.size), max(strip.size) // min(strip.size)
        check_limits((side, side), count)
        strip.load()
    across, down = (side, 0) if strip.width > side else (0, side)

    def frames(indices: Sequence[int]) -> Iterator[Image.Image]:
        return (strip.crop((at * across, at * down, at * across + side, at * down + side)) for at in indices)

    return Footage([1] * count, frames, side)


@explaining_failure()
def open_sequence(files: Sequence[Path], span: Span = WHOLE) -> Footage:
    check_untimed(span)
    check_limits((0, 0), len(files))

    def frames(indices: Sequence[int]) -> Iterator[Image.Image]:
        for index in indices:
            with Image.open(files[index]) as image:
                check_limits(image.size)
                yield ImageOps.exif_transpose(image)

    with Image.open(files[0]) as first:
        return Footage([1] * len(files), frames, max(first.size))
