"""Usage: ddgan export --model=MODEL --export_dir=BASE

Writes BASE/<next version>/ for TF-Serving, and prints that folder."""

from absl import flags

from ddgan_tf.cli.options import define, expect_arguments, required_path
from ddgan_tf.cli.sources import load_and_say


def define_flags(values: flags.FlagValues) -> None:
    define(values, "model", "", "a shipped model's name or a run folder")
    define(values, "export_dir", "", "the folder that holds the model's versions")


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    expect_arguments(arguments)
    required_path(values, "model")
    base = required_path(values, "export_dir")
    sampler = load_and_say(values.model)
    from ddgan_tf.serving.export import export

    print(export(sampler, base))
