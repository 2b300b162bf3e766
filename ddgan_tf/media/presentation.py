"""Clips for slides and worksheets: enlarged, dark on white, as GIF, MP4 or a strip of frames."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import imageio.v2 as imageio
import numpy as np
from PIL import Image

from ddgan_tf.media.gif import DEFAULT_FPS, encode_gif
from ddgan_tf.media.sheets import as_image, spaced_frames, tile
from ddgan_tf.settings import Settings, setting

FORMATS = ("gif", "mp4", "png")
STRIP_FRAMES = 8
_SPELT = str.maketrans({"+": "plus", "-": "minus", "×": "times", "÷": "divided by", "=": "is"})


@dataclass(frozen=True)
class Presentation(Settings):
    size: int = setting(384, "height and width in pixels; 0 keeps the model's own", high=1024)
    # Browsers slow a GIF down if its frames are shorter than 2 hundredths of a second.
    fps: float = setting(float(DEFAULT_FPS), "frames a second", low=1, high=50)
    dark_on_white: bool = setting(False, "dark glyphs on a white page")


def file_stem(caption: str) -> str:
    """A name that is safe on any file system and in any shell."""
    return re.sub(r"[^a-z0-9]+", "-", caption.translate(_SPELT))[:80].strip("-") or "clip"


def present(clip: np.ndarray, file_format: str, style: Presentation) -> bytes:
    """uint8 `[T,H,W,C]` as the bytes of a file in one of FORMATS."""
    size = style.size or clip.shape[1]
    if file_format == "png":
        clip = spaced_frames(clip, STRIP_FRAMES)
    elif file_format == "mp4":
        size += size % 2  # H.264's usual pixel format needs even sides.
    frames = _resize(clip, size)
    if style.dark_on_white:
        frames = 255 - frames
    if file_format == "gif":
        return encode_gif(frames, style.fps)
    if file_format == "png":
        return imageio.imwrite("<bytes>", np.asarray(as_image(tile(frames[None]))), format="png")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "clip.mp4")
        options = ["-crf", "18", "-preset", "veryfast", "-movflags", "+faststart"]
        with imageio.get_writer(
            path,
            fps=style.fps,
            codec="libx264",
            quality=None,
            macro_block_size=1,
            output_params=options,
            ffmpeg_log_level="error",
        ) as writer:
            for frame in frames:
                writer.append_data(frame)
        return path.read_bytes()


def _resize(clip: np.ndarray, size: int) -> np.ndarray:
    if size == clip.shape[1]:
        return clip
    frames: list[np.ndarray] = []
    for index, frame in enumerate(clip):
        if index and np.array_equal(frame, clip[index - 1]):
            frames.append(frames[-1])
        else:
            frames.append(np.asarray(as_image(frame).resize((size, size), Image.Resampling.BICUBIC)))
    return np.stack(frames).reshape(len(clip), size, size, -1)
