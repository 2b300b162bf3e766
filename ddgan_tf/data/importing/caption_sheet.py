"""Caption sheets: CSV, TSV or JSON Lines, with the column names that people use."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ddgan_tf.errors import UserError
from ddgan_tf.media.footage import Span
from ddgan_tf.text.lists import read_text

SUFFIXES = (".csv", ".tsv", ".jsonl")
# For each column, its names in order of preference, in lower case with only the letters kept.
COLUMNS = {
    "file": ("filename", "file", "filepath", "path", "videopath", "video", "clip", "gif"),
    "text": ("text", "caption", "description", "prompt", "sentence", "label"),
    "start": ("start", "starttime", "startseconds", "startsec", "starts", "timestart", "begin", "from"),
    "end": ("end", "endtime", "endseconds", "endsec", "ends", "stop", "timeend", "to"),
    "duration": ("duration",),
    "split": ("split",),
}
# A column that may cut a video, in units that its name does not make plain.
_MAY_CUT = r"(?i)(?:^|[^a-z])(?:start|begin|end|stop|onset|offset)|(?:start|begin|stop)$"
_TIME = r"[\d:.,]*\d ?m?s?"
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
            if start is not None and end is None and (duration := _seconds(cells.get("duration", ""))):
                end = start + duration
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


def _cells(path: Path, line: int, header: list[str], values: list[str]) -> dict[str, str]:
    columns = _find_columns(header)
    unread = [
        name
        for index, (name, value) in enumerate(zip(header, values, strict=False))
        if index not in columns.values() and re.search(_MAY_CUT, name) and re.fullmatch(_TIME, value)
    ]
    if unread and not {"start", "end"} <= set(columns):
        raise UserError(
            f"{path}, line {line}: the columns {', '.join(unread)} seem to cut the video. "
            "Give start and end in seconds, or rename them."
        )
    return {name: values[index] for name, index in columns.items()}


def _table_records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    lines = read_text(path).split("\n")
    # The header shows which separator is in use. Anything above it is a title.
    for first, line in enumerate(lines[:50], 1):
        for separator in ",;\t|":
            header = [name.strip('" ') for name in line.split(separator)]
            if {"file", "text"} <= set(_find_columns(header)):
                yield from _table_body(path, lines[first:], first, header, separator)
                return
    raise UserError(f"{path} needs a header row with the columns file_name and text.")


def _table_body(
    path: Path, lines: list[str], header_line: int, header: list[str], separator: str
) -> Iterator[tuple[int, dict[str, str]]]:
    # Plain TSV has no quoting, so a caption in it may open with a quoted word.
    body = (f"{text}\n" for text in lines)
    rows = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=separator != "\t")
    line, either = header_line + 1, re.escape(separator)
    swallowed_row = rf"\n[^\n]*(?:\w\.\w{{2,4}}{either}|{either}[^\n]*\w\.\w{{2,4}}(?:\n|$))"
    try:
        for row in rows:
            cells = [cell.strip() for cell in row] + [""] * len(header)
            if any(cells[len(header) :]):
                raise csv.Error(f"more cells than the header has; put quotes round text that holds {separator!r}")
            # A row that runs over several lines has its closing quote on the last of them.
            is_unclosed = header_line + rows.line_num > line and '"' not in lines[rows.line_num - 1]
            if is_unclosed or any(re.search(swallowed_row, cell) for cell in cells):
                raise csv.Error("a quote that opens here is not closed before the next row")
            if any(cells) and _find_columns(row) != _find_columns(header):
                yield line, _cells(path, line, header, cells)
            line = header_line + 1 + rows.line_num
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: {error}.") from error


def _json_records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if not text.strip():
            continue
        try:
            record = json.loads(text)
            values = list(record.values())
        except (ValueError, AttributeError, RecursionError) as error:
            raise UserError(f"{path}, line {line}: not a JSON object.") from error
        if any(isinstance(values[index], list | dict) for index in _find_columns(list(record)).values()):
            raise UserError(
                f"{path}, line {line}: a value is a list or an object. Give each caption a line of its own."
            )
        yield line, _cells(path, line, list(record), ["" if value is None else str(value).strip() for value in values])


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
