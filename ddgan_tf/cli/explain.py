"""Usage: ddgan explain "CAPTION", or ddgan explain --captions_file=FILE

Prints each caption's canonical form, or why it is refused."""

from absl import flags

from ddgan_tf.cli.captions import define_caption_flags, read_captions
from ddgan_tf.cli.options import define
from ddgan_tf.cli.sources import load_and_say
from ddgan_tf.errors import UserError
from ddgan_tf.runtime import start_tensorflow


def define_flags(values: flags.FlagValues) -> None:
    define_caption_flags(values)
    define(values, "model", "", "read the captions as this model does: a shipped model's name or a run folder")


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    captions = read_captions(values, arguments)
    start_tensorflow()
    from ddgan_tf.assembly.router import explain

    readings = explain(captions.texts, load_and_say(values.model) if values.model else None)
    for understood, error in readings:
        print(f"refused: {error}" if error else understood)
    if refused := sum(bool(error) for _, error in readings):
        raise UserError(f"{refused} of {len(readings)} refused.")
