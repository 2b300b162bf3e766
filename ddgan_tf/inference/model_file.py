"""A trained generator as one `.npz` file: its blueprint, its averaged weights and notes on its training."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ddgan_tf.archive import read_description, save_archive
from ddgan_tf.errors import UserError
from ddgan_tf.networks.blueprint import Blueprint


def save_model(path: Path, blueprint: Blueprint, weights: Sequence[Any], notes: dict[str, Any]) -> None:
    save_archive(path, {"blueprint": asdict(blueprint), "notes": notes}, weights)


def read_model(path: Path) -> tuple[Blueprint, dict[str, Any]]:
    """The blueprint and the notes. The weights load with `load_variables`."""
    description = read_description(path)
    try:
        return Blueprint.from_json(description["blueprint"]), description["notes"]
    except KeyError as error:
        raise UserError(f"{path} is not a model. Give a run folder, or its best.npz or latest.npz.") from error
    except TypeError as error:
        raise UserError(f"{path} has a setting that this release lacks ({error}). Upgrade ddgan-tf.") from error
