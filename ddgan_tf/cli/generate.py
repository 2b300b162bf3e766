"""Usage: ddgan generate "CAPTION" --out=clip.gif (or .mp4, or .png for a strip of frames)
       ddgan generate --captions_file=FILE --out=DIR (or clips.npz, for the model's own pixels)

Prints each caption as understood."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from absl import flags

from ddgan_tf.cli.captions import Captions, define_caption_flags, read_captions
from ddgan_tf.cli.options import define, define_settings, read_settings, required_path
from ddgan_tf.cli.sources import chosen_source, define_source_flags
from ddgan_tf.errors import RefusedCaption, UserError
from ddgan_tf.files import atomic_file, atomic_folder
from ddgan_tf.inference.source import ClipSource, consecutive_seeds
from ddgan_tf.media.presentation import FORMATS, Presentation, file_stem, present

NAMED_LINES = 20


def define_flags(values: flags.FlagValues) -> None:
    define_caption_flags(values)
    define(values, "out", "", "the file to write, or a new folder for a list of captions")
    define(values, "seed", 0, "the same caption and seed give the same clip; line i of a list uses seed + i")
    define(values, "format", "gif", f"<{'|'.join(FORMATS)}> of the files in a folder")
    define_settings(values, Presentation)
    define_source_flags(values)


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    captions, out, style = (
        read_captions(values, arguments),
        required_path(values, "out"),
        read_settings(values, Presentation),
    )
    suffix = out.suffix.lower().removeprefix(".")
    if values.format not in FORMATS:
        raise UserError(f"--format must be one of: {', '.join(FORMATS)}.")
    if captions.file and suffix in FORMATS:
        raise UserError("With --captions_file, --out is a folder (see --format) or a .npz file.")
    if not captions.file and suffix not in (*FORMATS, "npz"):
        raise UserError(f"--out={out} must end in .gif, .mp4, .png or .npz.")
    by_line = consecutive_seeds(values.seed, captions.lines[-1] + 1)
    try:
        sources = _sources(values, captions)
        clips = _draw(sources, captions.texts, [by_line[line] for line in captions.lines])
        if suffix == "npz":
            understood = _write_arrays(out, sources, clips)
        elif captions.file:
            understood = {}
            with atomic_folder(out) as folder:
                for index, text, clip in clips:
                    name = file_stem(text)
                    (folder / f"{captions.lines[index]:04d}-{name}.{values.format}").write_bytes(
                        present(clip, values.format, style)
                    )
                    understood[index] = text
        else:
            ((_, text, clip),) = clips
            with atomic_file(out) as partial:
                partial.write_bytes(present(clip, suffix, style))
            understood = {0: text}
    except RefusedCaption as refusal:
        if not captions.file:
            raise
        lines = [f"{captions.file}, line {captions.lines[index] + 1}: {reason}" for index, reason in refusal.all]
        others = [f"and {len(lines) - NAMED_LINES} more: `ddgan explain` lists them all."] * (len(lines) > NAMED_LINES)
        raise UserError("\n".join(lines[:NAMED_LINES] + others)) from refusal
    print("\n".join(understood[index] for index in sorted(understood)))


def _sources(values: flags.FlagValues, captions: Captions) -> Sequence[ClipSource]:
    if source := chosen_source(values):
        return [source] * len(captions.texts)
    from ddgan_tf.assembly.router import route

    return route(captions.texts)


def _draw(sources: Sequence[ClipSource], texts: list[str], seeds: list[int]) -> Iterator[tuple[int, str, np.ndarray]]:
    """Each caption's index, reading and clip, one model at a time."""
    refused = []
    for source in dict.fromkeys(sources):
        indices = [index for index, other in enumerate(sources) if other is source]
        try:
            clips = source.clips([texts[index] for index in indices], [seeds[index] for index in indices])
            yield from ((index, *clip) for index, clip in zip(indices, clips, strict=True))
        except RefusedCaption as refusal:
            refused += [(indices[index], reason) for index, reason in refusal.all]
    RefusedCaption.raise_any(refused)


def _write_arrays(
    out: Path, sources: Sequence[ClipSource], clips: Iterator[tuple[int, str, np.ndarray]]
) -> dict[int, str]:
    if len(set(sources)) > 1:
        raise UserError("A .npz holds the clips of one model, and these captions need several. Write to a folder.")
    understood = {}
    header = {"descr": "|u1", "fortran_order": False, "shape": (len(sources), *sources[0].clip_shape)}
    with atomic_file(out) as partial, zipfile.ZipFile(partial, "w") as archive:
        # Clip by clip, as np.savez would hold them all in memory.
        with archive.open("video.npy", "w", force_zip64=True) as file:
            np.lib.format.write_array_header_1_0(file, header)
            for index, text, clip in clips:
                file.write(clip.tobytes())
                understood[index] = text
        with archive.open("caption.npy", "w", force_zip64=True) as file:
            np.save(file, list(understood.values()))
    return understood
