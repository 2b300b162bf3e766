"""Read every clip of a source in parallel, and write the data set with its preview and report."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from ddgan_tf.data.importing import arrays, caption_sheet, sync_draw
from ddgan_tf.data.importing.entry import Entry, Listing
from ddgan_tf.data.importing.folder import Folder
from ddgan_tf.data.store import IMPORTED, SPLITS, DatasetInfo, write_dataset
from ddgan_tf.errors import UserError
from ddgan_tf.media.footage import ClipFormat, cut_clips
from ddgan_tf.media.gif import encode_gif
from ddgan_tf.media.sheets import captioned_sheet, spaced_frames
from ddgan_tf.parallel import in_processes, in_threads
from ddgan_tf.settings import MAX_CAPTION_BYTES
from ddgan_tf.text.lists import read_text

T = TypeVar("T")
PREVIEW_CLIPS = 12
MOST_COPIED_BYTES = 2**25  # A larger array is read where it lies, and not sent to another process.
SQUEEZED = 3  # Times more frames than a clip has.
# In a few languages. A mirror image would make such a caption false.
SIDES = (
    r"\b(?:(?:left|right)(?:wards?)?|(?:counter|anti)?clockwise|links|rechts|gauche|droite|izquierda|derecha|"
    r"sinistra|destra|esquerda|direita)\b|[左右←→]"
)


def list_source(source: Path) -> Listing:
    """The captioned clips of a folder, a caption sheet or a file of arrays, and what had to be left out."""
    if not source.exists():
        raise UserError(f"{source} does not exist.")
    suffix = source.suffix.lower()
    if source.is_dir() or suffix in caption_sheet.SUFFIXES:
        entries, skipped, notes = Folder(source).list_clips()
    elif suffix in sync_draw.SUFFIXES:
        entries, skipped, notes = sync_draw.list_sync_draw(source)
    elif suffix in arrays.SUFFIXES:
        beside = source.with_suffix(".txt")
        try:
            entries = arrays.list_arrays(source, source.name, read_text(beside) if beside.is_file() else "")
        except UserError as error:
            raise UserError(f"{source}: {error}.") from error
        skipped, notes = [], []
    else:
        raise UserError(f"{source} must be a folder, a sheet (.csv, .tsv, .jsonl), a .npy or .npz, or Sync-DRAW's .h5.")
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


def _read(form: ClipFormat, finish: Callable[[np.ndarray], T], entry: Entry) -> tuple[list[T], int] | str:
    """Its clips and its length in frames, or why it has none."""
    try:
        footage = entry.open(form)
        return [finish(clip) for clip in cut_clips(footage, form)], len(footage.durations)
    except UserError as error:
        return str(error)


def read_entries(listing: Listing, form: ClipFormat, finish: Callable[[np.ndarray], T]) -> Iterator[tuple[Entry, T]]:
    """Each clip of each readable entry, in order, after `finish`. The other entries join `listing.skipped`."""
    is_bulky = any(entry.held_bytes > MOST_COPIED_BYTES for entry in listing.entries)
    squeezed, outcomes = [], (in_threads if is_bulky else in_processes)(partial(_read, form, finish), listing.entries)
    progress = tqdm(outcomes, total=len(listing.entries), unit="file", disable=None)
    for outcome, entry in zip(progress, listing.entries, strict=True):
        if isinstance(outcome, str):
            listing.skipped.append((entry.name, outcome))
            continue
        clips, length = outcome
        if not form.is_cut and length > SQUEEZED * form.frames:
            squeezed.append(length)
        yield from ((entry, clip) for clip in clips)
    if squeezed:
        listing.notes.append(
            f"{len(squeezed)} long videos, of up to {max(squeezed)} frames, were each squeezed into {form.frames}. "
            "To keep their speed, cut them into clips with --frame_step and --window_step."
        )


def describe_skipped(listing: Listing) -> list[str]:
    # A name may hold a line break or a terminal code, which must not act as one, or bytes that are not UTF-8.
    lines = (f"skipped {name}: {reason}" for name, reason in dict.fromkeys(listing.skipped))
    return ["".join(part if part.isprintable() else repr(part)[1:-1] for part in line) for line in lines]


def import_dataset(source: Path, out: Path, form: ClipFormat, mirror: bool = False) -> str:
    """Returns the report."""
    if source.is_dir() and out.resolve().is_relative_to(source.resolve()):
        raise UserError(f"--out={out} is inside the source folder, which is never changed. Choose another.")
    listing = list_source(source)
    for entry in listing.entries if mirror else []:
        if side := re.search(SIDES, entry.text, re.IGNORECASE):
            raise UserError(f"The caption of {entry.name} says {side[0]!r}, which a mirror makes false. Drop --mirror.")

    splits, preview = _choose_splits(listing.entries), dict[Entry, tuple[str, np.ndarray]]()
    videos = {name: str(number) for number, name in enumerate(splits, 1)}
    previewed = set(listing.entries[:: max(1, len(listing.entries) // PREVIEW_CLIPS)])
    with write_dataset(out, DatasetInfo(IMPORTED, form.frames, form.size, form.channels)) as writer:
        for entry, (frames, gifs) in read_entries(listing, form, partial(_encode, mirror)):
            if entry in previewed or not preview:
                preview.setdefault(entry, (entry.text, frames))
            for gif in gifs:
                writer.add(gif, entry.text, entry.split or splits[entry.name], video=videos[entry.name])
        if not writer.rows:
            if not (reasons := describe_skipped(listing)):
                raise UserError(f"{source} is empty.")
            # A sheet that was not read is the likeliest cause.
            first = max(reasons, key=lambda reason: "caption sheet" in reason)
            raise UserError(f"{source} has no usable clip with a caption: {first} ({len(reasons)} skipped in all).")
        counts = Counter(row.split for row in writer.rows)
        summary = f"{len(writer.rows)} clips imported ({', '.join(f'{counts[split]} {split}' for split in SPLITS)})"
        skipped = describe_skipped(listing)
        report = "\n".join([*skipped, *listing.notes, f"{summary}, {len(skipped)} skipped."])
        (writer.folder / "report.txt").write_text(report + "\n", encoding="utf-8")
        captioned_sheet(list(preview.values())[:PREVIEW_CLIPS]).save(writer.folder / "preview.png")
    return report


def _encode(mirror: bool, clip: np.ndarray) -> tuple[np.ndarray, list[bytes]]:
    """Frames for the preview, and the clip's GIFs."""
    return spaced_frames(clip, 8), [encode_gif(clip[:, :, ::way]) for way in (1, -1)[: 1 + mirror]]


def _choose_splits(entries: list[Entry]) -> dict[str, str]:
    """A twentieth of the files each for validation and test. Cuts of one video never straddle two splits."""
    names = list(dict.fromkeys(entry.name for entry in entries))
    spare = len(names) // 20
    splits = ["validation"] * spare + ["test"] * spare + ["train"] * (len(names) - 2 * spare)
    return dict(zip(names, np.random.default_rng(0).permutation(splits).tolist(), strict=True))
