"""Usage: ddgan dataset make sbmg|tbmg|many|math|numerals --out=DIR"""

from absl import flags

from ddgan_tf.cli.options import (
    define,
    define_settings,
    expect_arguments,
    read_settings,
    required_path,
)
from ddgan_tf.digits.scenes.settings import MADE_SETS, SceneSettings
from ddgan_tf.errors import UserError
from ddgan_tf.runtime import start_tensorflow


def define_flags(values: flags.FlagValues) -> None:
    define(values, "out", "", "the folder to write")
    define(values, "seed", 0, "the same seed gives the same clips", lower_bound=0)
    define_settings(values, SceneSettings)


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    (kind,) = expect_arguments(arguments, "The data set's name")
    if kind not in MADE_SETS:
        raise UserError(f"unknown data set {kind!r}. Choose one of: {', '.join(MADE_SETS)}.")
    out, settings = required_path(values, "out"), read_settings(values, SceneSettings)
    if settings.mnist == "download":
        start_tensorflow()
    from ddgan_tf.digits.scenes.make import make_dataset

    make_dataset(kind, out, settings, values.seed)
    print(out)
