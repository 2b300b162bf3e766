"""An evaluation as a table of text, and as one self-contained HTML page."""

import base64
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ddgan_tf.media.gif import encode_gif

RECORD_KEYS = ("samples", "seed", "dataset", "mnist", "steps", "refused", "model_hash", "networks")


def _cell(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.1%}" if name.endswith("accuracy") or name == "overlap" else f"{value:.3f}"


def rows(figures: dict[str, Any]) -> list[list[str]]:
    """A header, then a row for each figure."""
    columns = {"measured": figures, **figures["controls"]}
    names = figures["controls"]["real"]
    return [["", *columns], *([name, *(_cell(name, column[name]) for column in columns.values())] for name in names)]


def record(figures: dict[str, Any]) -> str:
    return ", ".join(f"{key} {figures[key]}" for key in RECORD_KEYS if key in figures)


def as_text(figures: dict[str, Any]) -> str:
    table = rows(figures)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for name, *cells in table]
    return "\n".join([*lines, "", record(figures), *figures.get("skipped", [])])


def as_html(title: str, figures: dict[str, Any], samples: list[tuple[str, np.ndarray]]) -> str:
    template = jinja2.Template((Path(__file__).parent / "report.html").read_text(encoding="utf-8"), autoescape=True)
    clips = [(caption, base64.b64encode(encode_gif(clip)).decode()) for caption, clip in samples]
    return template.render(
        title=title, rows=rows(figures), record=record(figures), clips=clips, confusion=figures.get("confusion")
    )
