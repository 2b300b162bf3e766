"""Pair the clips in a folder with their captions: from a sheet, or from a `.txt` beside each clip."""

import os
import unicodedata
from functools import partial
from pathlib import Path

from ddgan_tf.data.importing.caption_sheet import SUFFIXES, read_sheet
from ddgan_tf.data.importing.entry import Entry, Listing
from ddgan_tf.errors import UserError
from ddgan_tf.media.reading import CLIP_SUFFIXES, WHOLE, Span, frame_files, frame_side, read_clip
from ddgan_tf.text.lists import from_cell, read_text

OUTSIDE = "outside the source folder"


def list_folder(source: Path) -> Listing:
    """`source` is a folder, or a caption sheet in one."""
    root = (source if source.is_dir() else source.parent).resolve()
    sheets = (
        [file for file in root.iterdir() if file.name.lower() in [f"metadata{end}" for end in SUFFIXES]]
        if source.is_dir()
        else [source]
    )
    if len(sheets) > 1:
        raise UserError(
            f"{source} has several caption sheets ({', '.join(sorted(s.name for s in sheets))}). Give one as SOURCE."
        )
    listing, clips = Listing([], [], []), _find_clips(root)
    by_key = {_key(name): name for name in clips}

    def add(name: str, text: str, span: Span = WHOLE, split: str = "") -> None:
        path = root / name
        if _reaches_outside(path, root):
            listing.skipped.append((name, OUTSIDE))
        elif not path.exists():
            listing.skipped.append((name, "no such file"))
        else:
            listing.entries.append(
                Entry(name, text, partial(read_clip, path, span=span), partial(frame_side, path), split)
            )

    uncaptioned = dict.fromkeys(clips)
    for row in read_sheet(sheets[0]) if sheets else []:
        name = os.path.normpath(row.file.replace("\\", "/").replace("\0", ""))
        name = name if name in clips else by_key.get(_key(name), name)
        uncaptioned.pop(name, None)
        if row.file:
            add(name, from_cell(row.text), row.span, row.split)
        else:
            listing.skipped.append((f"{sheets[0].name}, line {row.line}", "names no file"))
    for name in uncaptioned:
        beside = [path for path in (root / f"{name}.txt", (root / name).with_suffix(".txt")) if path.is_file()]
        try:
            if beside and _reaches_outside(beside[0], root):
                raise UserError(f"its caption is {OUTSIDE}")
            add(name, read_text(beside[0]) if beside else "")
        except UserError as error:
            listing.skipped.append((name, str(error)))
    return listing


def _find_clips(root: Path) -> dict[str, None]:
    """Relative names, in order. Hidden files, such as those that macOS adds, are not clips."""
    clips = []
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__MACOSX"))]
        here = Path(folder)
        found = [here / name for name in files if Path(name).suffix.lower() in CLIP_SUFFIXES and name[0] != "."]
        # Pictures beside videos are thumbnails, not frames.
        clips += found or ([here] if here != root and frame_files(here) else [])
    return dict.fromkeys(sorted(clip.relative_to(root).as_posix() for clip in clips))


def _key(name: str) -> str:
    """A sheet written on Windows or macOS may differ from the disk in case, or in how accents are stored."""
    return unicodedata.normalize("NFC", name).casefold()


def _reaches_outside(path: Path, root: Path) -> bool:
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(root):
        return True
    return real.is_dir() and any(not Path(os.path.realpath(file)).is_relative_to(root) for file in frame_files(real))
