"""Where `generate` and `explain` get their captions."""

from pathlib import Path
from typing import NamedTuple

from absl import flags

from ddgan_tf.cli.options import define
from ddgan_tf.errors import UserError
from ddgan_tf.text.lists import read_caption_list


class Captions(NamedTuple):
    texts: list[str]
    lines: list[int]  # Each one's line in its file, from 0.
    file: Path | None


def define_caption_flags(values: flags.FlagValues) -> None:
    define(values, "captions_file", "", "a text file with one caption a line")


def read_captions(values: flags.FlagValues, arguments: list[str]) -> Captions:
    if bool(arguments) == bool(values.captions_file):
        raise UserError('Give one caption in quotes, such as "3 + 4", or else --captions_file=FILE.')
    if len(arguments) > 1:
        raise UserError(f"The caption came as {len(arguments)} arguments. Put quotes round it.")
    if arguments:
        return Captions(arguments, [0], None)
    file = Path(values.captions_file).expanduser()
    by_line = read_caption_list(file)
    return Captions(list(by_line.values()), list(by_line), file)
