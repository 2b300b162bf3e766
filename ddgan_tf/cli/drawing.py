"""What `generate` and `lesson` share: their flags, drawing a list, and writing a folder."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING

from absl import flags

from ddgan_tf.cli.captions import Captions, define_caption_flags
from ddgan_tf.cli.options import define, define_settings
from ddgan_tf.cli.sources import define_source_flags
from ddgan_tf.digits.board.settings import BoardSettings
from ddgan_tf.errors import RefusedCaption, UserError
from ddgan_tf.files import atomic_folder
from ddgan_tf.inference.source import ClipSource
from ddgan_tf.media.encoding import FORMATS
from ddgan_tf.media.presentation import Presentation

if TYPE_CHECKING:
    from ddgan_tf.assembly.films import Drawn, Films

NAMED_LINES = 20


def define_drawing_flags(values: flags.FlagValues, file_format: str) -> None:
    define_caption_flags(values)
    define(values, "format", file_format, f"<{'|'.join(FORMATS)}> of the files in a folder")
    flags.register_validator("format", FORMATS.__contains__, f"--format must be one of: {', '.join(FORMATS)}.", values)
    define_settings(values, Presentation)
    define_settings(values, BoardSettings)
    define_source_flags(values)


def name_lines(refusal: RefusedCaption, captions: Captions) -> UserError:
    if not captions.file:
        return refusal
    lines = [f"{captions.file}, line {captions.lines[index] + 1}: {reason}" for index, reason in refusal.all]
    others = [f"and {len(lines) - NAMED_LINES} more: `ddgan explain` lists them all."] * (len(lines) > NAMED_LINES)
    return UserError("\n".join(lines[:NAMED_LINES] + others))


def draw(
    sources: Sequence[ClipSource], texts: list[str], seeds: list[int], counters: bool, layers: bool = True
) -> Iterator[tuple[int, "Drawn"]]:
    """Each caption's index and drawing, one model at a time."""
    from ddgan_tf.assembly.films import Drawn

    refused, plain = [], []
    for source in dict.fromkeys(sources):
        indices = [index for index, other in enumerate(sources) if other is source]
        own = source.layers if layers and source.layers else source
        try:
            clips = own.clips([texts[index] for index in indices], [seeds[index] for index in indices])
            for index, clip in zip(indices, clips, strict=True):
                yield index, (drawn := Drawn(*clip, is_board=own is not source))
                plain += [drawn.understood] * (counters and not drawn.has_counters)
        except RefusedCaption as refusal:
            refused += [(indices[index], reason) for index, reason in refusal.all]
    RefusedCaption.raise_any(refused)
    if plain:
        print(
            f"{len(plain)} of {len(texts)} have no counters, such as {plain[0]}. "
            "Counters are for sums up to 20 and products up to 30, whose answer stays still.",
            file=sys.stderr,
        )


def write_folder(
    out: Path, clips: Iterable[tuple[int, "Drawn"]], numbers: Sequence[int], films: "Films", file_format: str
) -> dict[int, str]:
    """Returns each caption as understood, by its index."""
    (named, encoded), understood = tee(clips), {}
    with atomic_folder(out) as folder:
        contents = films.each((drawn for _, drawn in encoded), file_format)
        for content, (index, drawn) in zip(contents, named, strict=True):
            (folder / f"{numbers[index]:04d}-{drawn.stem}.{file_format}").write_bytes(content)
            understood[index] = drawn.understood
    return understood
