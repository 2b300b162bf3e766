"""Find a model by name or path."""

import os
import re
from pathlib import Path

from ddgan_tf.archive import ASSETS
from ddgan_tf.errors import UserError
from ddgan_tf.text.canonical import DIGIT_COUNTS

SHIPPED = ASSETS / "models"
BEST, LATEST = "best.npz", "latest.npz"
# The shipped models that a caption may pick, best first, each with the data set that it learnt.
PREFERRED = {"sbmg_layered": "sbmg", "tbmg": "tbmg", "many": "many", "math": "math"}


def shipped_models() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.npz"))


def find_model(model: str | os.PathLike[str]) -> Path:
    """A shipped model's name, a model file, or a run folder (its best model, or else its latest)."""
    if isinstance(model, str) and model in shipped_models():
        return SHIPPED / f"{model}.npz"
    path = Path(model).expanduser()
    for candidate in path, path / BEST, path / LATEST:
        if candidate.is_file():
            return candidate
    if path.is_dir():
        raise UserError(f"{path} holds no model. A run has one after its first checkpoint.")
    raise UserError(f"{model} is neither a run folder nor a shipped model ({', '.join(shipped_models())}).")


def scope_pattern(kind: str) -> str:
    """Matches the canonical captions of the made data set `kind`."""
    if kind == "math":
        return r"\d.*"
    counts = DIGIT_COUNTS[kind]
    return rf"(?:digit \d\D*){{{counts[0]},{counts[-1]}}}"


def describe_scope(kind: str) -> str:
    return {"sbmg": "one digit", "tbmg": "two digits", "many": "one to four digits", "math": "sums"}[kind]


def best_model_for(canonical: str) -> str:
    return next(name for name, kind in PREFERRED.items() if re.fullmatch(scope_pattern(kind), canonical))
