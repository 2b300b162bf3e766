"""An evaluation as a table of text, and as one self-contained HTML page."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from ddgan_tf.evaluation.glossary import CONTROLS, FIGURES, RECORD
from ddgan_tf.evaluation.metrics import Evaluation, Sample
from ddgan_tf.media.gif import encode_gif


def _cell(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.1%}" if name.endswith("accuracy") or name == "overlap" else f"{value:.3f}"


def _real(figures: dict[str, Any]) -> dict[str, Any]:
    """The first control: held-out real clips, if there are any."""
    return next(iter(figures["controls"].values()))


def _remarks(figures: dict[str, Any]) -> list[str]:
    return figures.get("notes", []) + figures.get("skipped", [])


def rows(figures: dict[str, Any]) -> list[list[str]]:
    """A header, then a row for each figure."""
    columns = {"measured": figures, **figures["controls"]}
    names = _real(figures)
    return [["", *columns], *([name, *(_cell(name, column[name]) for column in columns.values())] for name in names)]


def record(figures: dict[str, Any]) -> dict[str, str]:
    def plain(value: Any) -> str:
        return ", ".join(map(" ".join, value.items())) if isinstance(value, dict) else str(value)

    return {title: plain(figures[key]) for key, title in RECORD.items() if figures.get(key, {}) != {}}


def verdict(figures: dict[str, Any]) -> str:
    """A few sentences that a reader can stop at."""
    real, accuracy, variety = _real(figures), figures["caption_accuracy"], figures["variety"]
    sentences = []
    if accuracy is not None:
        comparison = (
            "about as many as"
            if figures["intervals"]["caption_accuracy"][1] >= real["caption_accuracy"]
            else "fewer than"
        )
        sentences.append(
            f"{accuracy:.1%} of {figures['samples']:,} clips show what their caption says: {comparison} "
            f"real clips ({real['caption_accuracy']:.1%})."
        )
    if variety is not None:
        degree = (
            "about as varied as" if variety >= 0.9 else "less varied than" if variety >= 0.5 else "far less varied than"
        )
        sentences.append(f"They are {degree} real clips ({variety:.2f} of their variety).")
    if figures.get("motion") is not None:
        sentences.append(f"They move {figures['motion']:.2f} times as much as real clips.")
    # Only a control of as many clips as were scored has a comparable FID.
    if (floor := figures["controls"].get("training", real)["fid"]) and floor > 1e-6:
        times = figures["fid"] / floor
        sentences.append(f"Their frames are {times:.1f} times as far from real ones as other real frames are (FID).")
    return " ".join(sentences)


def as_text(figures: dict[str, Any]) -> str:
    table = rows(figures)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for name, *cells in table]
    noted = [f"{title}: {value}" for title, value in record(figures).items()]
    return "\n".join([verdict(figures), "", *lines, "", *noted, *_remarks(figures)])


def as_html(title: str, evaluation: Evaluation) -> str:
    figures = evaluation.figures
    (_, _, *controls), *table = rows(figures)
    cells = {name: row for name, *row in table}
    intervals = {
        name: " to ".join(_cell(name, end) for end in ends)
        for name, ends in figures.get("intervals", {}).items()
        if ends
    }

    def embed(samples: list[Sample]) -> list[tuple[str, str, bool | None]]:
        return [(caption, base64.b64encode(encode_gif(clip)).decode(), is_right) for caption, clip, is_right in samples]

    template = jinja2.Template((Path(__file__).parent / "report.html").read_text(encoding="utf-8"), autoescape=True)
    return template.render(
        title=title,
        verdict=verdict(figures),
        rows=[
            (FIGURES[name], intervals.get(name), cells[name]) for name in FIGURES if set(cells.get(name, "-")) != {"-"}
        ],
        controls=[CONTROLS[name] for name in controls],
        sheets={"The first clips scored": embed(evaluation.samples), "Real clips": embed(evaluation.real_samples)},
        confusion=figures.get("confusion"),
        record=record(figures),
        skipped=_remarks(figures),
    )
