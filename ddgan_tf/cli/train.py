"""Usage: ddgan train --preset=NAME, or python train.py --flagfile=configs/NAME.cfg

Makes the data set if it is missing, then trains. The same command again resumes."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from absl import flags

from ddgan_tf.cli.main import parse_flags
from ddgan_tf.cli.options import define, define_settings, expect_arguments, read_settings, start_tensorflow
from ddgan_tf.config import SCENES, CriticSettings, GeneratorSettings, SceneSettings, TrainingSettings
from ddgan_tf.errors import UserError

if TYPE_CHECKING:
    from ddgan_tf.data.store import Dataset

PRESETS = Path(__file__).parents[1] / "presets"
GROUPS = SceneSettings, GeneratorSettings, CriticSettings, TrainingSettings


def define_flags(values: flags.FlagValues) -> None:
    presets = ", ".join(sorted(path.stem for path in PRESETS.glob("*.cfg")))
    define(values, "preset", "", f"settings to start from: {presets}")
    define(values, "run_dir", "", "the run's folder; runs/<preset> if not given")
    define(values, "dataset", "", f"the data set to make if --data_dir is missing: {', '.join(SCENES)}")
    define(values, "data_dir", "", "the data set's folder; under data/ if not given")
    define(values, "stop_after", 0, "pause after this many more steps", lower_bound=0)
    define(values, "init_from", "", "a model whose weights a new run's generator starts from")
    define(values, "cpu_replicas", 1, "split the CPU into this many replicas, to try distribution", lower_bound=1)
    for group in GROUPS:
        define_settings(values, group)


def run(values: flags.FlagValues, arguments: list[str]) -> None:
    expect_arguments(arguments)
    _apply_preset(values)
    scene = read_settings(values, SceneSettings)
    settings = (
        read_settings(values, GeneratorSettings),
        read_settings(values, CriticSettings),
        read_settings(values, TrainingSettings),
    )
    if not values.preset and not values.run_dir:
        raise UserError("Give --preset=NAME or --flagfile=FILE, or at least --run_dir and --data_dir.")
    run_dir = Path(values.run_dir or f"runs/{values.preset}").expanduser()
    dataset = _provide_data(values, scene)
    start_tensorflow()
    from ddgan_tf.training.strategy import make_strategy

    strategy = make_strategy(values.cpu_replicas)
    from ddgan_tf.training.loop import train
    from ddgan_tf.training.plan import make_plan

    progress = train(make_plan(dataset, *settings), run_dir, strategy, values.stop_after, values.init_from)
    print(f"{run_dir}: step {progress.step}")


def _apply_preset(values: flags.FlagValues) -> None:
    """The preset fills in the flags that were not given."""
    if not values.preset:
        return
    file = PRESETS / f"{values.preset}.cfg"
    if not file.is_file():
        raise UserError(f"unknown preset {values.preset!r}. The {values['preset'].help}.")
    preset = flags.FlagValues()
    define_flags(preset)
    parse_flags(preset, [f"--flagfile={file}"])
    for name in preset:
        if preset[name].present and not values[name].present:
            values[name].value = preset[name].value


def _provide_data(values: flags.FlagValues, scene: SceneSettings) -> "Dataset":
    from ddgan_tf.data.make import describe, make_dataset
    from ddgan_tf.data.store import Dataset

    if values.dataset not in ("", *SCENES):
        raise UserError(f"--dataset={values.dataset} must be one of: {', '.join(SCENES)}.")
    if not values.data_dir and not values.dataset:
        raise UserError("--data_dir is needed: a folder from `ddgan dataset import` or `ddgan dataset make`.")
    folder = Path(values.data_dir).expanduser()
    if not values.dataset:
        return Dataset.open(folder)
    wanted = describe(values.dataset, scene, 0)
    usual = describe(values.dataset, SceneSettings(), 0).recipe
    unusual = [f"{name}_{value}".lower() for name, value in wanted.recipe.items() if value != usual[name]]
    folder = folder if values.data_dir else Path("data", "-".join([values.dataset, *unusual]))
    if not folder.exists() or not any(folder.iterdir()):
        if scene.mnist == "download":
            start_tensorflow()
        make_dataset(values.dataset, folder, scene)
    dataset = Dataset.open(folder)
    found = dataset.info.recipe
    for entry in fields(scene):
        name = entry.name
        if values[name].present and name in found and found[name] != wanted.recipe[name]:
            raise UserError(
                f"{folder} was made with {name}={found[name]}, not --{name}={values[name].value}. "
                "Choose another --data_dir."
            )
    return dataset
