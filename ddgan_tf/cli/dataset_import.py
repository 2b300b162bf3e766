"""Usage: ddgan dataset import SOURCE --out=DIR

SOURCE is a folder of videos, animations or frames. Their captions are in a metadata.csv, .tsv or .jsonl, in a .txt
beside each, or in their folders' names. It may also be such a sheet, a .npy or .npz, or a Sync-DRAW .h5 file."""

from pathlib import Path

from absl import flags

from ddgan_tf.cli.options import define, define_settings, expect_arguments, read_settings, required_path
from ddgan_tf.media.footage import ClipFormat


def define_flags(values: flags.FlagValues) -> None:
    define(values, "out", "", "the folder to write")
    define_settings(values, ClipFormat)
    define(values, "mirror", False, "also import each clip's mirror image")


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    (source,) = expect_arguments(arguments, "SOURCE")
    out, form = required_path(values, "out"), read_settings(values, ClipFormat)
    from ddgan_tf.data.importing.importer import import_dataset

    print(import_dataset(Path(source).expanduser(), out, form, values.mirror))
    print(f"Look at {out / 'preview.png'}, then: ddgan train --preset=custom --data_dir={out}")
