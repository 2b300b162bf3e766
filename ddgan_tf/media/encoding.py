"""Frames to the bytes of a GIF, an MP4 or a PNG."""

import io
import struct
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe

from ddgan_tf.errors import UserError
from ddgan_tf.media.gif import encode_gif
from ddgan_tf.media.sheets import as_image, tile

FORMATS = ("gif", "mp4", "png")


class Shot(NamedTuple):
    frame: np.ndarray  # uint8 [H,W,C]
    length: int = 1  # How many frames it is held for.


def encode(shots: Iterable[Shot], file_format: str, fps: float, constant_rate: bool = True) -> bytes:
    """A PNG has the shots side by side. Without `constant_rate`, an MP4 stores each once, which is quicker."""
    if file_format == "mp4":
        return _encode_mp4(shots, fps, constant_rate)
    frames, lengths = map(np.array, zip(*shots, strict=True))
    if file_format == "gif":
        return encode_gif(frames, fps, lengths)
    as_image(tile(frames[None])).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _encode_mp4(shots: Iterable[Shot], fps: float, constant_rate: bool) -> bytes:
    first = next(shots := iter(shots))
    (height, width, channels), rate = first.frame.shape, Fraction(fps).limit_denominator(1000)
    # IVF is the simplest stream in which a frame has a time, so a held frame crosses the pipe only once.
    pixels = b"Y800" if channels == 1 else b"RGB\x18"
    header = struct.pack("<4s2H4s2H4I", b"DKIF", 0, 32, pixels, width, height, *rate.as_integer_ratio(), 0, 0)
    filters = "scale=out_range=tv,format=yuv420p" + (f",fps={rate}" if constant_rate else "")
    command = [get_ffmpeg_exe(), "-v", "error", "-f", "ivf", "-c:v", "rawvideo", "-fpsprobesize", "0", "-i", "-"]
    command += ["-vf", filters, "-fps_mode", "passthrough", "-c:v", "libx264", "-preset", "ultrafast", "-crf", "18"]
    with tempfile.TemporaryDirectory() as scratch:
        path, time = Path(scratch, "clip.mp4"), 0
        command += ["-colorspace", "smpte170m", "-movflags", "+faststart", str(path)]
        with suppress(BrokenPipeError), subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
            assert encoder.stdin
            encoder.stdin.write(header)
            for frame, length in chain([first], shots):
                # The last frame is taken to last as long as the one before it, so a long shot ends with two short ones.
                for at in sorted({time, *range(time, time + length)[-2:]}):
                    encoder.stdin.write(struct.pack("<IQ", frame.size, at))
                    encoder.stdin.write(np.ascontiguousarray(frame).data)
                time += length
        if encoder.returncode:
            raise UserError(f"ffmpeg could not write an MP4 in {tempfile.gettempdir()}. Is the disk full?")
        return path.read_bytes()
