"""What can be evaluated: a model, or a folder of captioned clips."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from ddgan_tf.assembly.models import open_sampler
from ddgan_tf.assembly.router import explain
from ddgan_tf.data.importing.entry import Entry
from ddgan_tf.data.importing.importer import describe_skipped, list_source, read_entries
from ddgan_tf.data.store import Dataset
from ddgan_tf.digits.board.bench import BoardBench
from ddgan_tf.digits.captions.scope import scope_pattern
from ddgan_tf.digits.scenes.make import describe
from ddgan_tf.digits.scenes.settings import SCENES, SceneSettings
from ddgan_tf.digits.scoring.measure import Bench
from ddgan_tf.errors import UserError
from ddgan_tf.evaluation.bench import ClipBench
from ddgan_tf.evaluation.metrics import Evaluation, mean
from ddgan_tf.evaluation.settings import EvaluationSettings
from ddgan_tf.files import content_hash
from ddgan_tf.media.footage import ClipFormat
from ddgan_tf.training.run_folder import RunFolder

_NOT_DIGITS = "To score other clips, add --data_dir: the data set of real clips to compare them with."


def evaluate_model(path: Path, settings: EvaluationSettings) -> Evaluation:
    model = open_sampler(path, settings.select_legible, select_digits=False)
    bench: Bench | BoardBench | ClipBench
    source = model.layers or model
    if model.layers and not settings.data_dir:
        bench = BoardBench(settings.samples, settings.seed)
        captions = bench.captions()
    elif settings.data_dir or model.config.data.kind not in SCENES:
        dataset = Dataset.open(Path(settings.data_dir).expanduser()) if settings.data_dir else _own_data(path)
        info = dataset.info
        if (info.frames, info.size, info.size, info.channels) != source.clip_shape:
            raise UserError(f"The clips in {dataset.folder} are not of the shape that this model draws.")
        bench = ClipBench(dataset, settings)
        captions = bench.captions()
    else:
        bench = Bench(model.config.data, settings.mnist, settings.seed)
        captions = [script.caption for script in bench.scripts(settings.samples)]
    refused: list[bool] = []

    def clips() -> Iterator[tuple[str, np.ndarray]]:
        # A refused row is a blank clip, and counts as wrong.
        for batch in source.batches(captions, range(settings.seed, settings.seed + len(captions))):
            rows = captions[len(refused) : len(refused) + len(batch.error)]
            refused.extend(map(bool, batch.error))
            yield from zip(rows, batch.video, strict=True)

    evaluation = bench.evaluate(clips())
    evaluation.figures.update(
        refused=mean(refused), model_hash=content_hash(path.read_bytes()), steps=model.notes["step"]
    )
    return evaluation


def evaluate_clips(source: Path, settings: EvaluationSettings) -> Evaluation:
    listing = list_source(source)
    if not listing.entries:
        raise UserError(f"{source} has no clip with a caption.")
    chosen = np.random.default_rng(settings.seed).permutation(len(listing.entries))[: settings.samples]
    entries = [listing.entries[index] for index in chosen]
    bench: Bench | ClipBench
    if settings.data_dir:
        bench = ClipBench(Dataset.open(Path(settings.data_dir).expanduser()), settings)
        info = bench.dataset.info
    else:
        readings = explain([entry.text for entry in entries])
        for entry, (_, error) in zip(entries, readings, strict=True):
            if error:
                raise UserError(f"The caption of {entry.name} was refused ({error}).\n{_NOT_DIGITS}")
        entries = [entry._replace(text=text) for entry, (text, _) in zip(entries, readings, strict=True)]
        kinds = [kind for kind in SCENES if all(re.fullmatch(scope_pattern(kind), entry.text) for entry in entries)]
        if not kinds:
            raise UserError(f"No one made data set has all the captions of {source}.\n{_NOT_DIGITS}")
        info = describe(
            kinds[0], SceneSettings(size=settings.size or _own_size(kinds[0], entries), frames=settings.frames), 0
        )
        bench = Bench(info, settings.mnist, settings.seed)
    listing = listing._replace(entries=entries)
    clips = read_entries(listing, ClipFormat(info.frames, info.size, info.channels), np.asarray)
    evaluation = bench.evaluate((entry.text, clip) for entry, clip in clips)
    evaluation.figures["skipped"] = describe_skipped(listing)
    return evaluation


def _own_size(kind: str, entries: list[Entry]) -> int:
    """Sums are made at two sizes, so they are compared with the set that is nearer to their own."""
    for entry in entries if kind == "math" else []:
        with suppress(UserError):  # Reading it will give the reason.
            return 64 if entry.open(ClipFormat()).side < 96 else 128
    return 0


def _own_data(model: Path) -> Dataset:
    if not (model.parent / "run.json").is_file():
        raise UserError(f"{model.name} is not in a run folder, so its clips are unknown. Give them with --data_dir.")
    return RunFolder(model.parent).find_data()
