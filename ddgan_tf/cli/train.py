"""Usage: ddgan train --preset=NAME, or python train.py --flagfile=configs/NAME.cfg

Makes the data set if it is missing, then trains. The same command again resumes."""

import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from absl import flags

from ddgan_tf.cli.main import parse_flags
from ddgan_tf.cli.options import define, define_settings, expect_arguments, read_settings
from ddgan_tf.cli.training_data import provide_data
from ddgan_tf.digits.scenes.settings import MADE_SETS, SceneSettings
from ddgan_tf.errors import UserError
from ddgan_tf.inference.catalog import find_model
from ddgan_tf.inference.model_file import read_model
from ddgan_tf.runtime import start_tensorflow
from ddgan_tf.settings import RECIPE_GROUPS, GeneratorSettings, Recipe, unused_settings
from ddgan_tf.training.run_folder import RunFolder

PRESETS = Path(__file__).parents[1] / "presets"


def define_flags(values: flags.FlagValues) -> None:
    presets = ", ".join(sorted(path.stem for path in PRESETS.glob("*.cfg")))
    define(values, "preset", "", f"settings to start from: {presets}")
    define(values, "flagfile_name", "", "")  # Set by `rewrite_arguments`.
    define(values, "run_dir", "", "the run's folder; if not given, runs/ and the name of the preset or flagfile")
    define(values, "dataset", "", f"the data set to make if --data_dir is missing: {', '.join(MADE_SETS)}")
    define(values, "data_dir", "", "the data set's folder; under data/ if not given")
    define(values, "stop_after", 0, "pause after this many more steps", lower_bound=0)
    define(values, "init_from", "", "a model whose architecture and weights a new run's generator starts from")
    define(values, "cpu_replicas", 1, "split the CPU into this many replicas, to try distribution", lower_bound=1)
    define_settings(values, SceneSettings)
    for group in RECIPE_GROUPS:
        define_settings(values, group)


def rewrite_arguments(argv: list[str]) -> list[str]:
    """A flagfile names the run. A shipped one stands for its preset, and any other means just what it says."""
    rewritten, arguments = [], iter(argv)
    for argument in arguments:
        flag, has_value, value = argument.partition("=")
        if flag in ("--flagfile", "-flagfile"):
            file = Path(value if has_value else next(arguments, "")).expanduser()
            shipped = PRESETS / file.name
            if file.is_file() and shipped.is_file() and file.read_bytes() == shipped.read_bytes():
                argument = f"--preset={file.stem}"
            else:
                argument = f"--flagfile={file}"
                rewritten.append(f"--flagfile_name={file.stem}")
        rewritten.append(argument)
    return rewritten


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    expect_arguments(arguments)
    given = {name for name in values if values[name].present}
    from_preset = _apply_preset(values)
    if not (values.run_dir or values.preset or values.flagfile_name):
        raise UserError("Give --preset=NAME or --flagfile=FILE, or at least --run_dir and --data_dir.")
    folder = RunFolder(Path(values.run_dir or f"runs/{values.preset or values.flagfile_name}").expanduser())
    recipe = Recipe(*(read_settings(values, group) for group in RECIPE_GROUPS))  # type: ignore[arg-type]
    is_resumed, model = bool(folder.checkpoints()), None
    if is_resumed:
        record = folder.description()
        recorded = Recipe.from_json(record)
        # Its own preset may have changed since. Another preset is another run, which `train` refuses.
        is_own = (
            record.get("preset", values.preset) == values.preset and recorded.generator.generator == values.generator
        )
        if is_own and recorded.architecture() != recipe.architecture():
            recipe = _inherit(recipe, recorded.flat(), given, f"{folder.path} keeps the recipe that it recorded")
    else:
        if values.init_from:
            model = read_model(find_model(values.init_from))
            recipe = _inherit(recipe, asdict(model.config.settings), given, f"The generator is that of {model.path}")
        _refuse_unused(recipe.generator, given | from_preset)
    dataset = provide_data(values, given, folder if is_resumed else None)
    start_tensorflow(for_training=True)
    from ddgan_tf.training.strategy import make_strategy

    strategy = make_strategy(values.cpu_replicas)
    from ddgan_tf.assembly.planning import make_plan
    from ddgan_tf.training.loop import train

    progress = train(
        replace(make_plan(dataset, recipe), preset=values.preset), folder.path, strategy, values.stop_after, model
    )
    print(f"{folder.path}: step {progress.step}")


def _apply_preset(values: flags.FlagValues) -> set[str]:
    """The preset fills in the flags that were not given. Returns their names."""
    if not values.preset:
        return set()
    file = PRESETS / f"{values.preset}.cfg"
    if not file.is_file():
        raise UserError(f"unknown preset {values.preset!r}. The {values['preset'].help}.")
    preset = flags.FlagValues()
    define_flags(preset)
    parse_flags(preset, [f"--flagfile={file}"])
    filled = {name for name in preset if preset[name].present and not values[name].present}
    for name in filled:
        values[name].value = preset[name].value
    return filled


def _inherit(recipe: Recipe, stored: dict[str, Any], given: set[str], notice: str) -> Recipe:
    """Stored settings take the place of a preset's and the defaults, which change from one release to the next."""
    inherited = Recipe.from_flat(recipe.flat() | {name: value for name, value in stored.items() if name not in given})
    before, unused = recipe.flat(), unused_settings(inherited.generator)
    if changed := [
        f"--{name}" for name, value in inherited.flat().items() if value != before[name] and name not in unused
    ]:
        print(f"{notice}, which differs in {', '.join(changed)}.", file=sys.stderr)
    return inherited


def _refuse_unused(settings: GeneratorSettings, names: set[str]) -> None:
    for name, owner in unused_settings(settings).items():
        if name in names:
            raise UserError(
                f"--{name} is a setting of the {owner} generator, and would do nothing here.\n"
                f"Leave it out, and start from a preset of the {settings.generator} generator."
            )
