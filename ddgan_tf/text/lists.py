"""Text files as editors and spreadsheets save them."""

import codecs
import csv
import re
from pathlib import Path

from ddgan_tf.errors import UserError


def read_text(path: Path) -> str:
    """UTF-8, or the UTF-16 that Notepad and Excel call Unicode. Legacy code pages cannot be told apart."""
    with path.open("rb") as file:
        is_utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    try:
        return path.read_text(encoding="utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeError as error:
        raise UserError(f'{path} is not UTF-8 text. Save it again as UTF-8 (in Excel, "CSV UTF-8").') from error


def read_caption_list(path: Path) -> dict[int, str]:
    """Each caption by its line number, from 0. Blank lines are skipped, and keep their numbers."""
    captions = {}
    for number, line in enumerate(read_text(path).split("\n")):
        # A spreadsheet pads a row with separators, and quotes a cell that holds one.
        line = line.strip().rstrip(",;\t")
        if line.startswith('"') and len(line) < csv.field_size_limit() and len(cells := next(csv.reader([line]))) == 1:
            line = cells[0].strip()
        if line:
            captions[number] = line
    if not captions:
        raise UserError(f"{path} has no captions. Write one on each line.")
    return captions


def to_cell(text: str) -> str:
    """Keep a spreadsheet from running `text` as a formula. `from_cell` undoes it."""
    return f"'{text}" if re.match(r"'*\s*[=+\-@]", text) else text


def from_cell(cell: str) -> str:
    return cell[1:] if re.match(r"'+\s*[=+\-@]", cell) else cell
