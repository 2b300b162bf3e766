"""Pair the clips under a folder with their captions, and account for every other file."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ddgan_tf.data.importing import arrays, caption_sheet
from ddgan_tf.data.importing.entry import Entry, Listing
from ddgan_tf.data.importing.sequences import find_sequences
from ddgan_tf.errors import UserError
from ddgan_tf.media.footage import WHOLE, ClipFormat, Footage, Span, natural_order
from ddgan_tf.media.pictures import open_animation, open_sequence, open_strip, picture_kind
from ddgan_tf.media.video import open_video
from ddgan_tf.text.lists import from_cell, read_text

OUTSIDE = "outside the source folder"
_ANY_SHEET = (*caption_sheet.SUFFIXES, ".xlsx", ".xls", ".ods")
_SHEET_NAMES = [f"metadata{suffix}" for suffix in caption_sheet.SUFFIXES]


def open_file(path: Path, form: ClipFormat, span: Span = WHOLE) -> Footage:
    match picture_kind(path):
        case None:
            return open_video(path, form, span)
        case "strip":
            return open_strip(path, span)
        case "still":
            return open_sequence([path], span)
    return open_animation(path, span)


def _open_frames(files: list[Path], span: Span, form: ClipFormat) -> Footage:
    return open_sequence(files, span)


class Folder:
    """A clip's path is that of its file, of its folder of frames, or of what the names of its frames share."""

    def __init__(self, source: Path) -> None:
        """`source` is a folder, or a caption sheet in one."""
        self.root = (source if source.is_dir() else source.parent).resolve()
        self.listing = Listing([], [], [])
        self.unused = dict.fromkeys(self._walk())
        self.texts = {_key(file): file for file in self.unused if file.suffix.lower() == ".txt"}
        self.rows: dict[str, list[tuple[Path, caption_sheet.SheetRow]]] = defaultdict(list)
        sheets = [file for file in self.unused if file.name.lower() in _SHEET_NAMES]
        self._read_sheets(sheets if source.is_dir() else [self.root / source.name])
        self.clips = self._find_clips()
        # Only if there are no other folders: `train` could be a class of vehicle.
        tops = {self._parts(clip)[0].lower() for clip in self.clips if len(self._parts(clip)) > 1}
        self.is_split = tops <= set(caption_sheet.SPLIT_NAMES)

    def _parts(self, path: Path) -> tuple[str, ...]:
        return Path(os.path.relpath(path, self.root)).parts or (".",)

    def _skip(self, path: Path, reason: str) -> None:
        self.listing.skipped.append(("/".join(self._parts(path)), reason))

    def _walk(self) -> Iterator[Path]:
        def unreadable(error: OSError) -> None:
            self._skip(Path(error.filename), str(error.strerror))

        for folder, subfolders, files in os.walk(self.root, onerror=unreadable):
            subfolders.sort()
            for name in [*subfolders, *sorted(files)]:
                path, is_folder = Path(folder, name), name in subfolders
                if name.startswith((".", "__MACOSX")):
                    self._skip(path, "hidden")
                    if is_folder:
                        subfolders.remove(name)
                elif path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(self.root):
                    self._skip(path, OUTSIDE)
                elif path.is_file():
                    yield path
                elif path.is_symlink() or not is_folder:
                    self._skip(path, "a link to a folder" if is_folder else "not a file")

    def _read_sheets(self, sheets: list[Path]) -> None:
        for sheet in sheets:
            if len(rivals := [other.name for other in sheets if other.parent == sheet.parent]) > 1:
                raise UserError(f"{sheet.parent} has several caption sheets ({', '.join(rivals)}). Give one as SOURCE.")
            self.unused.pop(sheet, None)
            for row in caption_sheet.read_sheet(sheet):
                if row.file:
                    path = Path(os.path.normpath(sheet.parent / row.file.replace("\\", "/").replace("\0", "")))
                    self.rows[_key(path)].append((path, row))
                else:
                    self._skip(sheet, f"line {row.line} names no file")

    def _text_beside(self, clip: Path, is_file: bool) -> Path | None:
        # A dot in a folder's name starts no ending.
        names = [f"{clip}.txt", *([str(clip.with_suffix(".txt"))] if is_file else [])]
        return next((self.texts[_key(name)] for name in names if _key(name) in self.texts), None)

    def _is_captioned(self, clip: Path, is_file: bool) -> bool:
        return _key(clip) in self.rows or self._text_beside(clip, is_file) is not None

    def _find_clips(self) -> dict[Path, list[Path] | None]:
        """Each with its frames, or with None if it is a file."""
        clips: dict[Path, list[Path] | None] = {}
        pictures: dict[Path, list[Path]] = defaultdict(list)
        for file in self.unused:
            if file.suffix.lower() in (".txt", *_ANY_SHEET):
                continue
            kind = None if _key(file) in self.rows else picture_kind(file)
            if kind == "still" or (kind == "strip" and self._is_captioned(file.parent, False)):
                pictures[file.parent].append(file)
            else:
                clips[file] = None
        stems = {clip.with_suffix("") for clip in clips}
        for folder, files in pictures.items():
            is_whole = self._is_captioned(folder, False)
            files = [file for file in files if is_whole or file.with_suffix("") not in stems]  # Not thumbnails.
            stills = [] if is_whole else [file for file in files if self._is_captioned(file, True)]
            clips |= dict.fromkeys(stills)
            for name, frames in find_sequences([file for file in files if file not in clips]).items():
                if is_whole or (len(frames) > 1 and folder / name != self.root):
                    clips[folder / name] = frames
        return dict(sorted(clips.items(), key=lambda clip: (clip[0].parent, natural_order(clip[0]))))

    def list_clips(self) -> Listing:
        sheets = [file for file in self.unused if file.suffix.lower() in _ANY_SHEET]
        owners = {clip: self._owner(clip) for clip in self.clips}
        by_folder = not sheets and not self.rows and not any(owners.values())
        unmatched = dict(self.rows)
        for clip, frames in self.clips.items():
            for file in frames or [clip]:
                self.unused.pop(file, None)
            owner = owners[clip] or clip
            try:
                if rows := self.rows.get(_key(owner)):
                    unmatched.pop(_key(owner), None)
                    # A sheet may differ from the disk in case. Where two files differ only so, it means the exact one.
                    for _, row in (pair for pair in rows if pair[0] == owner or pair[0] not in self.clips):
                        self._add(clip, from_cell(row.text), row.span, row.split)
                elif text := self._text_beside(owner, frames is None):
                    self.unused.pop(text, None)
                    self._add(clip, read_text(text))
                else:
                    self._add(clip, self._folder_name(clip) if by_folder else "")
            except UserError as error:
                self._skip(clip, str(error))
        if by_folder and any(entry.text for entry in self.listing.entries):
            self.listing.notes.append("No captions were found, so each clip has its folder's name for one.")

        named = {name for name, _ in self.listing.skipped}
        for (path, row), *_ in unmatched.values():
            if not path.is_relative_to(self.root):
                self.listing.skipped.append((row.file, OUTSIDE))
            elif "/".join(self._parts(path)) not in named and path not in self.unused:
                self._skip(path, "it holds no clip" if os.path.lexists(path) else "no such file")
        for file in self.unused:
            if file in sheets:
                self._skip(file, "a caption sheet that was not read; give it as SOURCE, in CSV, TSV or JSON Lines")
            elif picture_kind(file):
                self._skip(file, "a picture that is no frame of a clip, and has no caption of its own")
            else:
                self._skip(file, "neither a clip nor the caption of one")
        return self.listing

    def _owner(self, clip: Path) -> Path | None:
        """What the clip's caption is filed under. Several sequences may share their folder's."""
        is_file = self.clips[clip] is None
        names = [clip] if is_file or clip.is_dir() else [clip, clip.parent]
        return next((name for name in names if self._is_captioned(name, is_file)), None)

    def _folder_name(self, clip: Path) -> str:
        *folders, own = self._parts(clip)
        names = folders[self.is_split :] or [own] * clip.is_dir()
        return names[-1].replace("_", " ") if names else ""

    def _add(self, clip: Path, text: str, span: Span = WHOLE, split: str = "") -> None:
        parts, frames = self._parts(clip), self.clips[clip]
        if self.is_split and len(parts) > 1:
            split = split or caption_sheet.SPLIT_NAMES[parts[0].lower()]
        if frames is None and clip.suffix.lower() in arrays.SUFFIXES:
            self.listing.entries.extend(arrays.list_arrays(clip, "/".join(parts), text, split))
            return
        open_clip = partial(open_file, clip, span=span) if frames is None else partial(_open_frames, frames, span)
        self.listing.entries.append(Entry("/".join(parts), text, open_clip, split))


def _key(path: Path | str) -> str:
    """A sheet written on Windows or macOS may differ from the disk in case, or in how accents are stored."""
    return unicodedata.normalize("NFC", str(path)).casefold()
