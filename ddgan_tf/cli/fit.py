"""Usage: ddgan fit reader|judge|watcher --mnist=DIR --out=FILE.npz"""

from absl import flags

from ddgan_tf.cli.options import define, expect_arguments, required_path
from ddgan_tf.errors import UserError
from ddgan_tf.runtime import start_tensorflow


def define_flags(values: flags.FlagValues) -> None:
    define(values, "out", "", "the .npz file to write")
    define(values, "mnist", "download", "digits: `sample`, `download`, or a folder of IDX files")
    define(values, "steps", 0, "training steps; 0 for as many as the shipped network had", lower_bound=0)


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    (name,) = expect_arguments(arguments, "The network's name")
    out = required_path(values, "out")
    if out.suffix != ".npz" or out.exists():
        raise UserError(f"--out={out} must be a new file that ends in .npz.")
    start_tensorflow()
    from ddgan_tf.digits.fit import RECIPES, fit

    if name not in RECIPES:
        raise UserError(f"unknown network {name!r}. Choose one of: {', '.join(RECIPES)}.")
    fit(name, values.mnist, values.steps, out)
    print(out)
