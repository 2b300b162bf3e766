"""One `.npz` file of named arrays with a JSON description: the format of models and checkpoints."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np

from ddgan_tf.errors import UserError
from ddgan_tf.files import atomic_file, parse_versioned

FORMAT = 2
ASSETS = Path(__file__).parent / "assets"


class DamagedArchive(UserError):
    pass


class Archive(NamedTuple):
    format: int
    description: dict[str, Any]
    arrays: dict[str, np.ndarray]


def save_archive(path: Path, description: dict[str, Any], variables: Mapping[str, Any]) -> None:
    arrays: dict[str, Any] = {name: np.asarray(variable) for name, variable in variables.items()}
    text = json.dumps({"format": FORMAT, **description}, ensure_ascii=False).encode()
    with atomic_file(path) as partial:
        np.savez(partial, **arrays, description=np.frombuffer(text, np.uint8))


def read_archive(path: Path) -> Archive:
    with open_arrays(path) as archive:
        version, description = parse_versioned(archive["description"].tobytes(), path, FORMAT)
        arrays = {name: archive[name] for name in archive if name != "description"}
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("some of its weights are not finite numbers")
    return Archive(version, description, arrays)


def assign(variables: Mapping[str, Any], arrays: Mapping[str, np.ndarray], source: Path) -> None:
    """Give each variable the array of its name: all of them, or none."""
    for name, variable in variables.items():
        if name not in arrays or arrays[name].shape != tuple(variable.shape):
            raise UserError(f"The weights in {source} belong to another architecture: {name} does not fit.")
    for name, variable in variables.items():
        variable.assign(arrays[name].astype(variable.dtype))


@contextmanager
def open_arrays(path: Path) -> Iterator[np.lib.npyio.NpzFile]:
    # A changed byte can make a header ask for a password, another compression, or a place outside the file.
    damage = zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError
    with path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                yield archive
        except (*damage, TypeError, SyntaxError, TokenError) as error:
            raise DamagedArchive(f"{path} is damaged or was not written by ddgan-tf ({error}).") from error
