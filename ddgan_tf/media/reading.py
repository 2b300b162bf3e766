"""Read anyone's clip (a GIF, a video or a folder of frames) as a fixed number of square frames."""

import re
import struct
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe
from PIL import Image, ImageOps, ImageSequence

from ddgan_tf.errors import UserError
from ddgan_tf.settings import Settings, setting

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi"}
CLIP_SUFFIXES = {".gif", *VIDEO_SUFFIXES}
FRAME_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff"}
MAX_SIDE, MAX_FRAMES = 4096, 20_000
UNTIMED_FRAME_SECONDS = 0.1

# `_check_limits` is stricter than Pillow's own warning, and is applied before any pixel is decoded.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@dataclass(frozen=True)
class ClipFormat(Settings):
    frames: int = setting(16, "frames in each clip, spread evenly over its time", low=2, high=256)
    size: int = setting(64, "frame height and width; another shape gets margins", choices=(32, 64, 128))
    channels: int = setting(3, "1 for grey, 3 for colour", choices=(1, 3))
    background: str = setting("black", "what shows in margins and through transparency", ("black", "white"))


class Span(NamedTuple):
    """In seconds."""

    start: float = 0
    end: float | None = None


WHOLE = Span()


@contextmanager
def _explaining_failure() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise UserError(f"larger than {MAX_SIDE}×{MAX_SIDE} pixels") from error
    except (OSError, ValueError, EOFError, IndexError, SyntaxError, struct.error) as error:
        raise UserError(f"damaged, or not a clip ({error})") from error


@_explaining_failure()
def read_clip(path: Path, form: ClipFormat, span: Span = WHOLE) -> np.ndarray:
    """uint8 `[frames,size,size,channels]`. A clip that cannot be read raises `UserError` with the reason."""
    if path.is_dir():
        images = _read_folder(path, form.frames, span)
    elif path.suffix.lower() in VIDEO_SUFFIXES:
        images = _read_video(path, form, span)
    else:
        images = read_animation(path, form.frames, span)
    return np.stack([fit_frame(image, form) for image in images])


@_explaining_failure()
def frame_side(path: Path) -> int:
    """The longer side of a clip's frames, without decoding any."""
    if path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir():
        return max(_probe(_ffmpeg(path, WHOLE)))
    with Image.open(frame_files(path)[0] if path.is_dir() else path) as image:
        return max(image.size)


def fit_frame(image: Image.Image, form: ClipFormat) -> np.ndarray:
    if image.mode.startswith("I;16"):  # Pillow would clip these values, not scale them.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    page = Image.new("RGBA", image.size, form.background)
    page.alpha_composite(image.convert("RGBA"))
    scale = form.size / max(image.size)
    width, height = (max(1, round(side * scale)) for side in image.size)
    square = Image.new("RGB" if form.channels == 3 else "L", (form.size, form.size), form.background)
    square.paste(
        page.convert(square.mode).resize((width, height)), ((form.size - width) // 2, (form.size - height) // 2)
    )
    return np.asarray(square).reshape(form.size, form.size, form.channels)


def frames_at_even_times(durations: Sequence[float], count: int, span: Span = WHOLE) -> list[int]:
    """Which frame shows in the middle of each of `count` equal parts of the span."""
    ends = np.cumsum(durations)
    end = ends[-1] if span.end is None else min(span.end, ends[-1])
    if span.start >= end:
        raise UserError(f"its start, {span.start:g} s, is past the end of the clip")
    return np.searchsorted(ends, span.start + (np.arange(count) + 0.5) / count * (end - span.start), "right").tolist()


def _check_limits(size: Sequence[int], frames: int = 1) -> None:
    if max(size) > MAX_SIDE:
        raise UserError(f"{size[0]}×{size[1]} is larger than {MAX_SIDE}×{MAX_SIDE} pixels")
    if frames > MAX_FRAMES:
        raise UserError(f"more than {MAX_FRAMES} frames; cut it with start and end times")


def read_animation(path: Path, count: int, span: Span = WHOLE) -> Iterator[Image.Image]:
    """`count` RGBA frames at full size. A first pass reads the timing, so only one frame is ever held."""
    with Image.open(path) as animation:
        _check_limits(animation.size)
        _check_limits(animation.size, getattr(animation, "n_frames", 1))
        durations = []
        for frame in ImageSequence.Iterator(animation):
            _check_limits(frame.size)  # A frame can enlarge the canvas.
            frame.load()
            durations.append(frame.info.get("duration", 0) / 1000)
    # An image with no delay is part of the next timed frame, unless no image has a delay.
    timing = durations if any(durations) else [UNTIMED_FRAME_SECONDS] * len(durations)
    with Image.open(path) as animation:
        for index in frames_at_even_times(timing, count, span):
            animation.seek(index)
            yield animation.convert("RGBA")


def frame_files(folder: Path) -> list[Path]:
    """In the order that people number them: 2 before 10."""
    files = [
        file for file in folder.iterdir() if file.suffix.lower() in FRAME_SUFFIXES and not file.name.startswith(".")
    ]
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name))


def _read_folder(folder: Path, count: int, span: Span) -> Iterator[Image.Image]:
    files = frame_files(folder)
    if not files:
        raise UserError("a folder with no frames in it")
    if span != WHOLE:
        raise UserError("a folder of frames has no timing, so start and end cannot apply")
    _check_limits((0, 0), len(files))
    for index in frames_at_even_times([1] * len(files), count):
        with Image.open(files[index]) as image:
            _check_limits(image.size)
            yield ImageOps.exif_transpose(image)


def _ffmpeg(path: Path, span: Span) -> list[str]:
    # A playlist named like a video could otherwise make ffmpeg open other files or addresses.
    command = [get_ffmpeg_exe(), "-v", "error", "-nostdin", "-protocol_whitelist", "file"]
    command += ["-format_whitelist", "mov,matroska,avi", "-max_pixels", str((MAX_SIDE + 64) ** 2), "-threads", "1"]
    command += ["-ss", f"{span.start:f}"] if span.start else []
    command += [] if span.end is None else ["-t", f"{span.end - span.start:f}"]
    return [*command, "-i", f"file:{path}", "-map", "0:v:0"]


def _probe(command: list[str]) -> list[int]:
    """A video's sides. Listing packets needs no decoding, so a clip past the limits is refused at once."""
    listing = subprocess.run(
        [*command, "-c", "copy", "-frames:v", str(MAX_FRAMES + 1), "-f", "framecrc", "-"], capture_output=True
    )
    sides = re.search(rb"#dimensions 0: (\d+)x(\d+)|Picture size (\d+)x(\d+)", listing.stdout + listing.stderr)
    size = [int(side) for side in sides.groups() if side] if sides else [0, 0]
    _check_limits(size, listing.stdout.count(b"\n0,"))
    return size


def _read_video(path: Path, form: ClipFormat, span: Span) -> Iterator[Image.Image]:
    command, size = _ffmpeg(path, span), form.size
    _probe(command)
    fit = f"scale='max(1,{size}*min(1,dar))':'max(1,{size}/max(1,dar))':flags=bicubic+accurate_rnd+full_chroma_int"
    # A constant rate repeats frames as needed, so that counting frames measures time.
    command += ["-vf", f"{fit},format=rgba,pad={size}:{size}:-1:-1:black@0", "-fps_mode", "cfr", "-fpsmax", "120"]
    kept: list[bytes] = []
    stride, count = 1, 0
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen([*command, "-f", "rawvideo", "-"], stdout=subprocess.PIPE, stderr=log) as decoder,
    ):
        assert decoder.stdout
        while frame := decoder.stdout.read(size * size * 4):
            if count % stride == 0:
                kept.append(frame)
            count += 1
            if len(kept) == 32 * form.frames:  # The length is not known in advance: thin out to bound the memory.
                kept, stride = kept[::2], stride * 2
        status = decoder.wait()
        log.seek(0)
        complaints = log.read().decode(errors="replace")
    if status or re.search("prematurely|partial file|Invalid data", complaints):
        raise UserError("damaged, cut short, or not a video")
    if not kept:
        raise UserError(f"no frames from {span.start:g} s on")
    for index in frames_at_even_times([1] * count, form.frames):
        yield Image.frombytes("RGBA", (size, size), kept[index // stride])
