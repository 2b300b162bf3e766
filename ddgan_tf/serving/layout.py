"""How TF-Serving finds a model: by a name, and by numbered version folders."""

from pathlib import Path

DEFAULT_NAME = "ddgan"
WARM_UP_FILE = Path("assets.extra", "tf_serving_warmup_requests")


def versions(base: Path) -> list[int]:
    return sorted(int(entry.name) for entry in base.glob("*") if entry.name.isascii() and entry.name.isdigit())
