"""How TF-Serving finds a model: by an address, a name and numbered version folders."""

from pathlib import Path

LAYERS = "layers"  # The signature of a model that has them.
DEFAULT_NAME = "ddgan"
WARM_UP_FILE = Path("assets.extra", "tf_serving_warmup_requests")


def versions(base: Path) -> list[int]:
    return sorted(int(entry.name) for entry in base.glob("*") if entry.name.isascii() and entry.name.isdigit())


def with_port(host: str, port: int) -> str:
    """HOST:PORT, with an IPv6 address in brackets."""
    host = host.strip("[]")
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
