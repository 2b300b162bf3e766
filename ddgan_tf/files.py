"""Atomic writes, and the versioned JSON that describes each stored folder."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ddgan_tf.errors import UserError

PARTIAL_PREFIX = ".partial-"


def _partial_path(folder: Path, suffix: str = "") -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    # The suffix stays last because encoders choose their format by it.
    return folder / f"{PARTIAL_PREFIX}{secrets.token_hex(4)}{suffix}"


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds. A link stays a link, and a mode is kept."""
    path = Path(os.path.realpath(path))
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise UserError(f"{path} is not a file that can be written. Choose another name.")
    partial = _partial_path(path.parent, path.suffix)
    try:
        if path.exists():
            partial.touch(0o600)
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def is_vacant(path: Path) -> bool:
    """Missing, or a folder with nothing in it but what a killed process left."""
    return not path.exists() or (
        path.is_dir() and all(entry.name.startswith(PARTIAL_PREFIX) for entry in path.iterdir())
    )


@contextmanager
def atomic_folder(path: Path, last: str = "") -> Iterator[Path]:
    """Yield a scratch folder that becomes `path` if the block succeeds. It never replaces anything.

    An empty folder may be someone's working directory, so it is filled instead. The entry `last` then comes last.
    """
    if not is_vacant(path):
        raise UserError(f"{path} already exists. Choose another folder, or remove it first.")
    path = Path(os.path.realpath(path))
    partial = _partial_path(path if path.exists() else path.parent)
    partial.mkdir()
    try:
        yield partial
        if partial.parent != path:
            partial.rename(path)
        elif not is_vacant(path):
            raise UserError(f"Something else has written to {path} meanwhile. Choose another folder.")
        else:
            for entry in sorted(partial.iterdir(), key=lambda entry: entry.name == last):
                entry.rename(path / entry.name)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def content_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def write_json(path: Path, content: Any) -> None:
    with atomic_file(path) as partial:
        partial.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def parse_versioned(text: str | bytes, source: Path, newest_format: int) -> tuple[int, dict[str, Any]]:
    """A JSON object's `format`, which must not be newer than this release, and the rest of it."""
    try:
        content: dict[str, Any] = json.loads(text)
        version = int(content.pop("format"))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{source} is damaged or was not written by ddgan-tf ({error}).") from error
    if version > newest_format:
        raise UserError(
            f"{source} has format {version}, and this release reads up to {newest_format}. Upgrade ddgan-tf."
        )
    return version, content
