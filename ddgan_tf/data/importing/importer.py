"""Read every clip of a source in parallel, and write the data set with its preview and report."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from ddgan_tf.data.importing import caption_sheet, sync_draw
from ddgan_tf.data.importing.entry import Entry, Listing
from ddgan_tf.data.importing.folder import list_folder
from ddgan_tf.data.store import IMPORTED, SPLITS, DatasetInfo, write_dataset
from ddgan_tf.errors import UserError
from ddgan_tf.media.gif import encode_gif
from ddgan_tf.media.reading import ClipFormat
from ddgan_tf.media.sheets import captioned_sheet
from ddgan_tf.settings import MAX_CAPTION_BYTES

T = TypeVar("T")
WORKERS = min(8, os.cpu_count() or 1)
PREVIEW_CLIPS = 12


def list_source(source: Path) -> Listing:
    """The captioned clips of a folder, a caption sheet or a Sync-DRAW file, and what had to be left out."""
    if not source.exists():
        raise UserError(f"{source} does not exist.")
    if source.is_file() and source.suffix.lower() not in (*caption_sheet.SUFFIXES, *sync_draw.SUFFIXES):
        raise UserError(f"{source} must be a folder, a caption sheet (.csv, .tsv, .jsonl) or Sync-DRAW's .h5.")
    is_sync_draw = source.suffix.lower() in sync_draw.SUFFIXES
    entries, skipped, notes = sync_draw.list_sync_draw(source) if is_sync_draw else list_folder(source)
    usable = []
    for entry in entries:
        text = " ".join(entry.text.split()).encode(errors="replace")
        if not any(character.isalnum() for character in entry.text):
            skipped.append((entry.name, "no caption"))
        elif len(text) > MAX_CAPTION_BYTES:
            skipped.append((entry.name, f"its caption is longer than {MAX_CAPTION_BYTES} bytes"))
        else:
            usable.append(entry._replace(text=text.decode()))
    return Listing(usable, skipped, notes)


def read_entries(listing: Listing, form: ClipFormat, finish: Callable[[np.ndarray], T]) -> Iterator[tuple[Entry, T]]:
    """Each readable entry, in order, with `finish` of its clip. The others join `listing.skipped`."""

    def attempt(entry: Entry) -> T | UserError:
        try:
            return finish(entry.read(form))
        except UserError as error:
            return error

    window = 16 * WORKERS  # Bounds the clips that wait in memory.
    with ThreadPoolExecutor(WORKERS) as pool, tqdm(total=len(listing.entries), unit="clip", disable=None) as progress:
        for start in range(0, len(listing.entries), window):
            entries = listing.entries[start : start + window]
            for entry, outcome in zip(entries, pool.map(attempt, entries), strict=True):
                progress.update()
                if isinstance(outcome, UserError):
                    listing.skipped.append((entry.name, str(outcome)))
                else:
                    yield entry, outcome


def describe_skipped(listing: Listing) -> list[str]:
    # A name may hold a line break or a terminal code, which must not act as one, or bytes that are not UTF-8.
    lines = (f"skipped {name}: {reason}" for name, reason in dict.fromkeys(listing.skipped))
    return ["".join(part if part.isprintable() else repr(part)[1:-1] for part in line) for line in lines]


def import_dataset(source: Path, out: Path, form: ClipFormat) -> str:
    """Returns the report."""
    if source.is_dir() and out.resolve().is_relative_to(source.resolve()):
        raise UserError(f"--out={out} is inside the source folder, which is never changed. Choose another.")
    listing = list_source(source)
    splits, preview = _choose_splits(listing.entries), []
    every = max(1, len(listing.entries) // PREVIEW_CLIPS)
    with write_dataset(out, DatasetInfo(IMPORTED, form.frames, form.size, form.channels)) as writer:
        for entry, (clip, gif) in read_entries(listing, form, lambda clip: (clip, encode_gif(clip))):
            if len(writer.rows) % every == 0:
                preview.append((entry.text, clip))
            writer.add(gif, entry.text, entry.split or splits[entry.name])
        if not writer.rows:
            reasons = describe_skipped(listing)
            detail = (
                f"{reasons[0]} ({len(reasons)} skipped in all)"
                if reasons
                else "it has no GIFs, videos or folders of frames"
            )
            raise UserError(f"{source} has no usable clip with a caption: {detail}.")
        counts = Counter(row.split for row in writer.rows)
        summary = f"{len(writer.rows)} clips imported ({', '.join(f'{counts[split]} {split}' for split in SPLITS)})"
        skipped = describe_skipped(listing)
        report = "\n".join([*skipped, *listing.notes, f"{summary}, {len(skipped)} skipped."])
        (writer.folder / "report.txt").write_text(report + "\n", encoding="utf-8")
        captioned_sheet(preview[:PREVIEW_CLIPS]).save(writer.folder / "preview.png")
    return report


def _choose_splits(entries: list[Entry]) -> dict[str, str]:
    """A twentieth of the files each for validation and test. Cuts of one video never straddle two splits."""
    names = list(dict.fromkeys(entry.name for entry in entries))
    spare = len(names) // 20
    splits = ["validation"] * spare + ["test"] * spare + ["train"] * (len(names) - 2 * spare)
    return dict(zip(names, np.random.default_rng(0).permutation(splits).tolist(), strict=True))
