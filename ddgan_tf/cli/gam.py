"""Usage: ddgan gam RUN_A RUN_B

Each run's critics judge the other's samples. Both runs must have trained on one data set."""

import json
from pathlib import Path

from absl import flags

from ddgan_tf.cli.options import define, expect_arguments
from ddgan_tf.runtime import start_tensorflow


def define_flags(values: flags.FlagValues) -> None:
    define(values, "data_dir", "", "the runs' data set, if it has moved")
    define(values, "samples", 600, "test clips to use, at most", lower_bound=1)
    define(values, "json", False, "print JSON")


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    first, second = map(Path, expect_arguments(arguments, "RUN_A", "RUN_B"))
    start_tensorflow()
    from ddgan_tf.assembly.gam import compare

    result = compare(first, second, values.data_dir, values.samples)
    print(
        json.dumps(result, indent=2) if values.json else "\n".join(f"{name}: {value}" for name, value in result.items())
    )
