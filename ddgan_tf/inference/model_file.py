"""A trained generator as one `.npz` file: its config, its averaged weights and notes on its training."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ddgan_tf.archive import read_archive, save_archive
from ddgan_tf.errors import UserError
from ddgan_tf.migration import migrate_config, migrate_model
from ddgan_tf.networks.model_config import ModelConfig


class ModelFile(NamedTuple):
    path: Path
    config: ModelConfig
    notes: dict[str, Any]
    weights: dict[str, np.ndarray]


def save_model(path: Path, config: ModelConfig, weights: Mapping[str, Any], notes: dict[str, Any]) -> None:
    save_archive(path, {"config": asdict(config), "notes": notes}, weights)


def read_model(path: Path) -> ModelFile:
    version, description, weights = read_archive(path)
    try:
        if version == 1:
            config, weights = migrate_config(description["blueprint"]), migrate_model(description["blueprint"], weights)
        else:
            config = description["config"]
        return ModelFile(path, ModelConfig.from_json(config), description["notes"], weights)
    except KeyError as error:
        raise UserError(f"{path} is not a model. Give a run folder, or its latest.npz or best.npz.") from error
    except TypeError as error:
        raise UserError(f"{path} has a setting that this release lacks ({error}). Upgrade ddgan-tf.") from error
