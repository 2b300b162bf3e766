"""Usage: ddgan generate "CAPTION" --out=clip.gif (or .mp4, or .png for a strip of frames)
       ddgan generate --captions_file=FILE --out=DIR (or clips.npz, for the model's own pixels)

Prints each caption as understood."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from absl import flags

from ddgan_tf.cli.captions import read_captions
from ddgan_tf.cli.drawing import define_drawing_flags, draw, name_lines, write_folder
from ddgan_tf.cli.options import define, read_settings, required_path
from ddgan_tf.cli.sources import chosen_source
from ddgan_tf.digits.board.settings import BoardSettings
from ddgan_tf.errors import RefusedCaption, UserError
from ddgan_tf.files import atomic_file
from ddgan_tf.inference.source import ClipSource, consecutive_seeds
from ddgan_tf.media.encoding import FORMATS
from ddgan_tf.media.presentation import Presentation

if TYPE_CHECKING:
    from ddgan_tf.assembly.films import Drawn


def define_flags(values: flags.FlagValues) -> None:
    define(values, "out", "", "the file to write, or a new folder for a list of captions")
    define(values, "seed", 0, "the same caption and seed give the same clip; line i of a list uses seed + i")
    define_drawing_flags(values, "gif")


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    captions, out = read_captions(values, arguments), required_path(values, "out")
    style, board = read_settings(values, Presentation), read_settings(values, BoardSettings)
    suffix = out.suffix.lower().removeprefix(".")
    if captions.file and suffix in FORMATS:
        raise UserError("With --captions_file, --out is a folder (see --format) or a .npz file.")
    if not captions.file and suffix not in (*FORMATS, "npz"):
        raise UserError(f"--out={out} must end in .gif, .mp4, .png or .npz.")
    if suffix == "npz" and board != BoardSettings():
        raise UserError("A .npz holds the model's own frames, so --think, --hide_answer and --counters cannot apply.")
    by_line, source = consecutive_seeds(values.seed, captions.lines[-1] + 1), chosen_source(values)
    from ddgan_tf.assembly.films import Films
    from ddgan_tf.assembly.router import route

    try:
        sources = [source] * len(captions.texts) if source else route(captions.texts, board.counters)
        if board.hide_answer and not any(each.layers for each in sources):
            raise UserError("Only the classroom model, `math`, can hide an answer. Leave --hide_answer or --model out.")
        seeds = [by_line[line] for line in captions.lines]
        clips = draw(sources, captions.texts, seeds, board.counters, layers=suffix != "npz")
        if suffix == "npz":
            understood = _write_arrays(out, sources, clips)
        elif captions.file:
            understood = write_folder(out, clips, captions.lines, Films(style, board), values.format)
        else:
            ((_, drawn),) = clips
            with atomic_file(out) as partial:
                partial.write_bytes(Films(style, board).of([drawn], suffix))
            understood = {0: drawn.understood}
    except RefusedCaption as refusal:
        raise name_lines(refusal, captions) from None
    print("\n".join(understood[index] for index in sorted(understood)))


def _write_arrays(out: Path, sources: Sequence[ClipSource], clips: Iterator[tuple[int, "Drawn"]]) -> dict[int, str]:
    if len(set(sources)) > 1:
        raise UserError("A .npz holds the clips of one model, and these captions need several. Write to a folder.")
    understood = {}
    header = {"descr": "|u1", "fortran_order": False, "shape": (len(sources), *sources[0].clip_shape)}
    with atomic_file(out) as partial, zipfile.ZipFile(partial, "w") as archive:
        # Clip by clip, as np.savez would hold them all in memory.
        with archive.open("video.npy", "w", force_zip64=True) as file:
            np.lib.format.write_array_header_1_0(file, header)
            for index, (text, clip, _) in clips:
                file.write(clip.tobytes())
                understood[index] = text
        with archive.open("caption.npy", "w", force_zip64=True) as file:
            np.save(file, list(understood.values()))
    return understood
