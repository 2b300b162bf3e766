"""The data set that `ddgan train` is to use: found, or made, and checked against the flags."""

import sys
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

from absl import flags

from ddgan_tf.cli.options import read_settings
from ddgan_tf.data.store import IMPORTED, Dataset
from ddgan_tf.digits.scenes.make import describe, make_dataset
from ddgan_tf.digits.scenes.settings import MADE_SETS, SCENES, SceneSettings
from ddgan_tf.errors import UserError
from ddgan_tf.files import is_vacant
from ddgan_tf.runtime import start_tensorflow
from ddgan_tf.training.run_folder import RunFolder


def provide_data(values: flags.FlagValues, given: set[str], resumed: RunFolder | None) -> Dataset:
    """`given` names the flags that the user set. A resumed run knows its data by their fingerprint."""
    kind, scene = values.dataset, read_settings(values, SceneSettings)
    if resumed and not given & {"data_dir", "dataset"}:
        with suppress(UserError):  # Its preset may name another set by now. A made set that is gone is made again.
            own = resumed.find_data()
            _check_making(own, scene, given)
            return own
    if kind not in ("", *MADE_SETS):
        raise UserError(f"--dataset={kind} must be one of: {', '.join(MADE_SETS)}.")
    if not values.data_dir and not kind:
        raise UserError("--data_dir is needed: a folder from `ddgan dataset import` or `ddgan dataset make`.")
    folder = Path(values.data_dir).expanduser() if values.data_dir else _usual_folder(kind, scene)
    if kind and is_vacant(folder):
        if scene.mnist == "download":
            start_tensorflow()
        make_dataset(kind, folder, scene)
    dataset = Dataset.open(folder)
    info = dataset.info
    # A preset's data set is only what it makes when it is given none.
    if kind not in ("", info.kind) and (info.kind != IMPORTED or "dataset" in given) and not resumed:
        raise UserError(
            f"{folder} holds {info.kind} clips, not --dataset={kind}. Add --dataset= to train on them all the same."
        )
    sys.stderr.writelines(_check_making(dataset, scene, given))
    return dataset


def _check_making(dataset: Dataset, scene: SceneSettings, given: set[str]) -> list[str]:
    """Refuse a given flag that the set was not made with. Returns a notice for each that came from the preset."""
    folder, info, notices = dataset.folder, dataset.info, []
    found = info.recipe | {"size": info.size, "frames": info.frames}
    wanted = vars(scene) | {"mnist": describe(SCENES[0], scene, 0).recipe["mnist"]}
    for entry in fields(scene):
        name, value = entry.name, getattr(scene, entry.name)
        # A size or a frame count of 0 asks for whatever the set has.
        is_asked = value != entry.default or (name in given and name not in ("size", "frames"))
        if not is_asked or found.get(name) == wanted[name]:
            continue
        made = f"was made with {name}={found[name]}, not" if name in found else "was imported, so it takes no"
        if name in given:
            raise UserError(f"{folder} {made} --{name}={value}. Leave that out, or choose another --data_dir.")
        notices.append(f"{folder} {made} --{name}={value}, and is used as it is.\n")
    return notices


def _usual_folder(kind: str, scene: SceneSettings) -> Path:
    usual = describe(kind, SceneSettings(), 0).recipe
    unusual = [
        f"{name}_{value}".lower() for name, value in describe(kind, scene, 0).recipe.items() if value != usual[name]
    ]
    return Path("data", "-".join([kind, *unusual]))
