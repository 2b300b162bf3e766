"""Many clips in one picture."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

RULE = 96  # The grey between tiles.
CAPTION_HEIGHT = 20


def tile(images: np.ndarray) -> np.ndarray:
    """uint8 `[...,rows,columns,H,W,C]` to `[...,height,width,C]`, with a line between neighbours."""
    ruled = np.pad(images, [(0, 0)] * (images.ndim - 3) + [(0, 1), (0, 1), (0, 0)], constant_values=RULE)
    *leading, rows, columns, height, width, channels = ruled.shape
    return ruled.swapaxes(-4, -3).reshape(*leading, rows * height, columns * width, channels)[..., :-1, :-1, :]


def as_image(pixels: np.ndarray) -> Image.Image:
    """From uint8 `[H,W,C]`, grey or colour."""
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def spaced_frames(clips: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` frames of `[...,T,H,W,C]`, evenly spaced from the first to the last."""
    frames = clips.shape[-4]
    return clips[..., np.linspace(0, frames - 1, min(count, frames)).round().astype(int), :, :, :]


def captioned_sheet(clips: Sequence[tuple[str, np.ndarray]], frames: int = 8) -> Image.Image:
    """A row of frames for each clip `[T,H,W,C]`, under its caption."""
    strips = [as_image(tile(spaced_frames(clip, frames)[None])) for _, clip in clips]
    pitch = strips[0].height + CAPTION_HEIGHT
    sheet = Image.new("RGB", (strips[0].width, pitch * len(strips)), "white")
    for row, ((caption, _), strip) in enumerate(zip(clips, strips, strict=True)):
        # Pillow's built-in font has no × or ÷.
        ImageDraw.Draw(sheet).text(
            (2, row * pitch + 3), caption.replace("×", "x").replace("÷", "/"), "black", font_size=12
        )
        sheet.paste(strip, (0, row * pitch + CAPTION_HEIGHT))
    return sheet
