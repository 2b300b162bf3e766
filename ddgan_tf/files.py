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


def _partial_path(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    # The suffix stays last because encoders choose their format by it.
    return path.with_name(f"{PARTIAL_PREFIX}{secrets.token_hex(4)}{path.suffix}")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds."""
    partial = _partial_path(path)
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `path` if the block succeeds. It never replaces anything."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"{path} already exists. Choose another folder, or remove it first.")
    path = path.resolve()
    partial = _partial_path(path)
    partial.mkdir()
    try:
        yield partial
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def content_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def write_json(path: Path, content: Any) -> None:
    with atomic_file(path) as partial:
        partial.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def parse_versioned(text: str | bytes, source: Path, newest_format: int) -> dict[str, Any]:
    """Parse a JSON object and remove its `format`, which must not be newer than this release."""
    try:
        content: dict[str, Any] = json.loads(text)
        version = int(content.pop("format"))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{source} is damaged or was not written by ddgan-tf ({error}).") from error
    if version > newest_format:
        raise UserError(
            f"{source} has format {version}, and this release reads up to {newest_format}. Upgrade ddgan-tf."
        )
    return content
