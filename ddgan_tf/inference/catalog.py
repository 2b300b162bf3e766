"""Find a model by name or path."""

import os
from pathlib import Path

from ddgan_tf.archive import ASSETS
from ddgan_tf.errors import UserError

SHIPPED = ASSETS / "models"
BEST, LATEST = "best.npz", "latest.npz"


def shipped_models() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.npz"))


def find_model(model: str | os.PathLike[str]) -> Path:
    """A shipped model's name, a model file, or a run folder, which stands for its latest weights."""
    if isinstance(model, str) and model in shipped_models():
        return SHIPPED / f"{model}.npz"
    path = Path(model).expanduser()
    for candidate in path, path / LATEST, path / BEST:
        if candidate.is_file():
            return candidate
    if path.is_dir():
        raise UserError(f"{path} holds no model. A run has one after its first checkpoint.")
    raise UserError(f"{model} is neither a run folder nor a shipped model ({', '.join(shipped_models())}).")
