"""One `.npz` file of arrays with a JSON description: the format of models and checkpoints."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ddgan_tf.errors import UserError
from ddgan_tf.files import atomic_file, parse_versioned

FORMAT = 1
ASSETS = Path(__file__).parent / "assets"


class DamagedArchive(UserError):
    pass


def save_archive(path: Path, description: dict[str, Any], variables: Sequence[Any]) -> None:
    arrays = [np.asarray(variable) for variable in variables]
    text = json.dumps({"format": FORMAT, **description}, ensure_ascii=False).encode()
    with atomic_file(path) as partial:
        np.savez(partial, *arrays, description=np.frombuffer(text, np.uint8))


def read_description(path: Path) -> dict[str, Any]:
    with _open(path) as archive:
        return parse_versioned(archive["description"].tobytes(), path, FORMAT)


def load_variables(path: Path, variables: Sequence[Any]) -> None:
    """Assign the stored arrays to `variables`, in order: all of them, or none."""
    with _open(path) as archive:
        arrays = [archive[f"arr_{index}"] for index in range(len(archive) - 1)]
    if [array.shape for array in arrays] != [tuple(variable.shape) for variable in variables]:
        raise UserError(f"The weights in {path} belong to another architecture.")
    for variable, array in zip(variables, arrays, strict=True):
        variable.assign(array.astype(variable.dtype))


@contextmanager
def _open(path: Path) -> Iterator[np.lib.npyio.NpzFile]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise DamagedArchive(f"{path} is damaged or was not written by ddgan-tf ({error}).") from error
