"""Footage that ffmpeg decodes."""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from imageio_ffmpeg import get_ffmpeg_exe
from PIL import Image

from ddgan_tf.errors import UserError
from ddgan_tf.media.footage import MAX_FRAMES, MAX_SIDE, WHOLE, ClipFormat, Footage, Span, check_limits

DAMAGED = "damaged, cut short, or not a video"
# Playlists and scripts, which name other files or addresses, and text, which ffmpeg would draw.
_NOT_VIDEOS = "concat|hls|dash|webm_dash_manifest|imf|image2|avisynth|vapoursynth|vobsub|sdp|tty|bin|xbin|adf|idf"
_SIGNS_OF_DAMAGE = "prematurely|partial file|invalid (data|as first byte)|corrupt|truncat|damaged|error while decod"
_PACKET_SIZES = 188, 192, 204  # Of transport streams.


@cache
def _formats() -> str:
    listing = subprocess.run([get_ffmpeg_exe(), "-v", "error", "-demuxers"], capture_output=True, text=True).stdout
    names = re.findall(r"^ D  +(\w[\w,]*) ", listing, re.MULTILINE)
    return ",".join(name for name in names if not re.fullmatch(_NOT_VIDEOS, name))


def _command(path: Path, *options: str) -> list[str]:
    command = [get_ffmpeg_exe(), "-hide_banner", "-nostats", "-nostdin", "-protocol_whitelist", "file"]
    command += ["-format_whitelist", _formats(), "-max_pixels", str((MAX_SIDE + 64) ** 2), "-threads", "1"]
    return [*command, *options, "-i", f"file:{path}", "-map", "0:V:0"]


def _probe(path: Path, span: Span) -> tuple[str, str, int]:
    """The container, ffmpeg's account of the video, and its longer side.

    Listing packets needs no decoding, so a clip past the limits is refused at once.
    """
    limits = ["-ss", f"{span.start:f}"] if span.start else []
    limits += [] if span.end is None else ["-t", f"{span.end - span.start:f}"]
    command = [*_command(path, *limits), "-c", "copy", "-frames:v", str(MAX_FRAMES + 1), "-f", "framecrc", "-"]
    listing = subprocess.run(command, capture_output=True, text=True, errors="replace")
    sides = re.search(r"#dimensions 0: (\d+)x(\d+)|Picture size (\d+)x(\d+)", listing.stdout + listing.stderr)
    size = [int(side) for side in sides.groups() if side] if sides else [0, 0]
    check_limits(size, listing.stdout.count("\n0,"))
    container = re.search(r"Input #0, (\w+)", listing.stderr)
    if container is None or not all(size) or (span == WHOLE and _is_cut_short(path, container[1])):
        raise UserError(DAMAGED)
    return container[1], listing.stderr, max(size)


def _is_cut_short(path: Path, container: str) -> bool:
    """For the containers whose missing end ffmpeg passes over in silence."""
    length = path.stat().st_size
    with path.open("rb") as file:
        declared = int.from_bytes(file.read(8)[4:], "little") + 8
        file.seek(max(length - 1024, 0))
        # A download that was interrupted may have its full length, with zeros for what never came.
        is_unfilled = not any(file.read())
    if container == "avi":
        return length < declared < 2**32  # A recording that was streamed declares no length.
    return container == "mpegts" and (is_unfilled or all(length % size for size in _PACKET_SIZES))


def open_video(path: Path, form: ClipFormat, span: Span = WHOLE) -> Footage:
    container, account, side = _probe(path, span)
    options, size, lead = ["-v", "warning", "-xerror"], form.size, span.start
    if span.start and container in ("mov", "matroska", "avi"):  # These have an index.
        # From the key frame before the start, as the frame that shows at the start may have begun earlier.
        options, lead = [*options, "-noaccurate_seek", "-ss", f"{span.start:f}"], 0
    if codec := re.search(r"Video: (vp8|vp9)\b.*?alpha_mode +: 1", account, re.DOTALL | re.IGNORECASE):
        options += ["-c:v", {"vp8": "libvpx", "vp9": "libvpx-vp9"}[codec[1]]]  # ffmpeg's own decoders drop alpha.
    wide, tall = ("max", "min") if form.crop else ("min", "max")
    width, height = f"max(1,{size}*{wide}(1,dar))", f"max(1,{size}/{tall}(1,dar))"
    filters = [
        # A constant rate repeats frames as needed, so that counting frames measures time.
        "fps='min(source_fps,120)'" + (f":start_time={lead:f},setpts=PTS-STARTPTS" if span.start else ""),
        f"scale='{width}':'{height}':flags=bicubic+accurate_rnd+full_chroma_int,format=rgba",
        f"crop={size}:{size}" if form.crop else f"pad={size}:{size}:-1:-1:black@0",
    ]
    command = [*_command(path, *options), "-vf", ",".join(filters), "-fps_mode", "passthrough"]
    command += [] if span.end is None else ["-t", f"{span.end - span.start:f}"]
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
            check_limits((0, 0), len(kept))
            if len(kept) == 32 * form.frames and not form.is_cut:  # Only a few will be used: bound the memory.
                kept, stride = kept[::2], stride * 2
        status = decoder.wait()
        log.seek(0)
        complaints = log.read().decode(errors="replace").replace(str(path), "")
    if status or re.search(_SIGNS_OF_DAMAGE, complaints, re.IGNORECASE):
        raise UserError(DAMAGED)
    if not kept:
        raise UserError(f"no frames from {span.start:g} s on")

    def frames(indices: Sequence[int]) -> Iterator[Image.Image]:
        return (Image.frombytes("RGBA", (size, size), kept[index // stride]) for index in indices)

    return Footage([1] * count, frames, side)
