"""Caption sheets: CSV, TSV or JSON Lines, with the column names that people use."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ddgan_tf.errors import UserError
from ddgan_tf.media.reading import Span
from ddgan_tf.text.lists import read_text

SUFFIXES = (".csv", ".tsv", ".jsonl")
# For each column, its names in order of preference, in lower case with only the letters kept.
COLUMNS = {
    "file": ("filename", "file", "filepath", "path", "videopath", "video", "clip", "gif"),
    "text": ("text", "caption", "description", "prompt", "sentence", "label"),
    "start": ("start", "starttime", "startseconds", "startsec", "starts"),
    "end": ("end", "endtime", "endseconds", "endsec", "ends", "stop"),
    "split": ("split",),
}
SPLIT_NAMES = {"": "", "train": "train", "training": "train", "test": "test"}
SPLIT_NAMES |= dict.fromkeys(("validation", "valid", "val", "dev"), "validation")


class SheetRow(NamedTuple):
    line: int
    file: str
    text: str
    span: Span
    split: str


def read_sheet(path: Path) -> list[SheetRow]:
    rows = []
    for line, cells in (_json_records if path.suffix.lower() == ".jsonl" else _table_records)(path):
        try:
            start, end = (_seconds(cells.get(name, "")) for name in ("start", "end"))
            if end is not None and end <= (start or 0):
                raise ValueError(f"the end, {cells['end']}, is not after the start")
            split = SPLIT_NAMES.get(cells.get("split", "").lower())
            if split is None:
                raise ValueError(f"the split {cells['split']!r} is not train, validation or test")
        except ValueError as error:
            raise UserError(f"{path}, line {line}: {error}.") from error
        rows.append(SheetRow(line, cells.get("file", ""), cells.get("text", ""), Span(start or 0, end), split))
    return rows


def _find_columns(header: list[str]) -> dict[str, int]:
    names = [re.sub("[^a-z]", "", name.lower()) for name in header]
    return {
        column: names.index(found[0])
        for column, known in COLUMNS.items()
        if (found := [name for name in known if name in names])
    }


def _table_records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    text = read_text(path)
    # The header shows which separator is in use. Anything above it is a title.
    for first, line in enumerate(text.split("\n")[:50]):
        for separator in ",;\t|":
            header = [name.strip('" ') for name in line.split(separator)]
            columns = _find_columns(header)
            if {"file", "text"} <= set(columns):
                body = io.StringIO("\n".join(text.split("\n")[first + 1 :]))
                rows = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=separator != "\t")
                width = max(index for index, name in enumerate(header) if name) + 1
                try:
                    for row in rows:
                        cells = [cell.strip() for cell in row] + [""] * width
                        if any(cells[len(header) :]):
                            raise csv.Error(
                                f"more cells than the header has; put quotes round text that holds {separator!r}"
                            )
                        if any(cells) and _find_columns(row) != columns:
                            yield (first + 1 + rows.line_num, {name: cells[index] for name, index in columns.items()})
                except csv.Error as error:
                    raise UserError(f"{path}, line {first + 1 + rows.line_num}: {error}.") from error
                return
    raise UserError(f"{path} needs a header row with the columns file_name and text.")


def _json_records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if not text.strip():
            continue
        try:
            record = json.loads(text)
            values = list(record.values())
        except (ValueError, AttributeError, RecursionError) as error:
            raise UserError(f"{path}, line {line}: not a JSON object.") from error
        cells = {
            name: values[index] for name, index in _find_columns(list(record)).items() if values[index] is not None
        }
        if any(isinstance(value, list | dict) for value in cells.values()):
            raise UserError(
                f"{path}, line {line}: a value is a list or an object. Give each caption a line of its own."
            )
        yield line, {name: str(value).strip() for name, value in cells.items()}


def _seconds(cell: str) -> float | None:
    """From `12.5`, `12,5`, `1:02.5` or `0:01:02`."""
    if not cell:
        return None
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise ValueError(f"the time {cell} could be thousands or a fraction; write it with a point, or no separator")
    if not re.fullmatch(r"(\d+:){0,2}(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d\d?)?( ?s)?", cell):
        raise ValueError(f"the time {cell!r} is not seconds or h:mm:ss")
    parts = cell.rstrip(" s").replace(",", ".").split(":")
    return sum(float(part) * 60**power for power, part in enumerate(reversed(parts)))
