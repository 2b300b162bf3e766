"""Every figure for clips of any kind, each beside real clips and broken ones."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from ddgan_tf.data.store import Dataset
from ddgan_tf.errors import UserError
from ddgan_tf.evaluation.caption_classifier import FEWEST_CLIPS, CaptionClassifier
from ddgan_tf.evaluation.inception import Inception
from ddgan_tf.evaluation.metrics import (
    SHOWN,
    CaptionedClips,
    Evaluation,
    Figures,
    Sample,
    frechet_distance,
    inception_score,
    interval,
    mean,
)
from ddgan_tf.evaluation.pixels import ClipSummary, TrainingClips, stored_clips
from ddgan_tf.evaluation.settings import EvaluationSettings

FID_FRAMES = 400
_FROM_NETWORKS = "caption_accuracy", "seen_accuracy", "held_out_accuracy", "inception_score", "fid", "fid2vid"


class ClipBench:
    """Half of the training clips are the reference for distances. The other half are a control."""

    def __init__(self, dataset: Dataset, settings: EvaluationSettings) -> None:
        if len(dataset.indices("train")) < 4:
            raise UserError(f"{dataset.folder} has too few training clips to measure a distribution: it needs 4.")
        self.dataset, self.seed, self.rng = dataset, settings.seed, np.random.default_rng(settings.seed)
        self.training = TrainingClips(dataset, settings.seed)
        self.seen = {row.text for row in dataset.rows if row.split == "train"}
        self.count = min(settings.samples, len(self.training.indices) // 2)
        self.held_out = self.rng.permutation(np.flatnonzero([row.split != "train" for row in dataset.rows]))
        self.notes = ["The scores depend on these networks and counts, so they are not comparable with other papers'."]
        self.inception, self.classifier = self._load_inception(settings.inception), self._fit_classifier()
        self._frame_features: dict[bytes, np.ndarray] = {}

    def _load_inception(self, weights: str) -> Inception | None:
        try:
            return None if weights == "none" else Inception(weights)
        except UserError as error:
            if weights != "download":
                raise UserError(f"--inception={weights}: {error}. Give a .safetensors or .h5 file.") from error
            self.notes.append(f"No FID: {error}. Connect to the network once, or give --inception=FILE.")
            return None

    def _fit_classifier(self) -> CaptionClassifier | None:
        clips = self.training.clips
        if len(clips.captions) < FEWEST_CLIPS:
            self.notes.append(f"No accuracy, Inception Score or FID2vid: a classifier needs {FEWEST_CLIPS} clips.")
            return None
        classifier = CaptionClassifier(clips.captions.tolist(), clips.thumbnails, self.seed)
        words = [term for term, seen in zip(classifier.terms, classifier.is_visible, strict=True) if seen]
        self.notes.append(
            f"Accuracy rests on the terms that the classifier learnt to see: {', '.join(words)}."
            if words
            else "No accuracy or Inception Score: the classifier learnt no word of the captions from so few clips."
        )
        return classifier

    def captions(self) -> list[str]:
        """Those to draw: the training control's, with up to a half replaced by ones that training never showed."""
        new = [text for index in self.held_out if (text := self.dataset.rows[index].text) not in self.seen]
        return [*new[: self.count // 2], *self.training.clips.captions[::-1].tolist()][: self.count]

    def _controls(self, count: int) -> dict[str, ClipSummary]:
        others, rows = self.training.clips.take(np.s_[: -count - 1 : -1]), self.training.indices[: -count - 1 : -1]

        def rearranged(is_frozen: bool) -> Iterator[tuple[str, np.ndarray]]:
            for caption, clip in stored_clips(self.dataset, rows):
                yield caption, clip[[-1] * len(clip)] if is_frozen else self.rng.permutation(clip)

        _, firsts, kinds = np.unique(others.captions, return_index=True, return_inverse=True)
        controls = {"training": others}
        if len(self.held_out) > 1:
            controls = {"real": ClipSummary.of(stored_clips(self.dataset, self.held_out[:count])), **controls}
        if len(self.held_out) < count:
            self.notes.append(f"The set has {len(self.held_out)} held-out clips. Fewer clips raise FID and FID2vid.")
        return controls | {
            # Each frame is still a real one, so FID needs no new features.
            "frozen_frames": ClipSummary.of(rearranged(True))._replace(frames=others.frames),
            "shuffled_frames": ClipSummary.of(rearranged(False))._replace(frames=others.frames),
            "wrong_captions": others._replace(captions=others.captions[firsts][(kinds + 1) % len(firsts)]),
            "one_clip_per_caption": others.take(firsts[kinds]),
        }

    def _inception_features(self, clips: ClipSummary) -> np.ndarray:
        assert self.inception
        known, frames = self._frame_features, clips.frames[:FID_FRAMES]
        if new := {key: frame for frame in frames if (key := frame.tobytes()) not in known}:
            known.update(zip(new, self.inception.features(np.stack(list(new.values()))), strict=True))
        return np.stack([known[frame.tobytes()] for frame in frames])

    def _figures(self, clips: ClipSummary, reference: ClipSummary) -> tuple[Figures, np.ndarray | None]:
        """Also whether each clip is right, if that can be told."""
        figures: Figures = dict.fromkeys(_FROM_NETWORKS)
        right = None
        if self.inception:
            figures["fid"] = frechet_distance(self._inception_features(clips), self._inception_features(reference))
        if self.classifier:
            features, logits = self.classifier.read(clips.thumbnails)
            figures["fid2vid"] = frechet_distance(features, self.classifier.read(reference.thumbnails)[0])
            if self.classifier.is_visible.any():
                right, odds = self.classifier.judge(logits, clips.captions.tolist())
                right &= clips.thumbnails.any((1, 2, 3, 4))  # Refused clips are blank.
                is_seen = np.array([caption in self.seen for caption in clips.captions])
                figures |= {"caption_accuracy": mean(right), "inception_score": inception_score(odds)}
                figures |= {"seen_accuracy": mean(right[is_seen]), "held_out_accuracy": mean(right[~is_seen])}
        return figures | self.training.figures(clips, self.training.clips), right

    def evaluate(self, clips: CaptionedClips) -> Evaluation:
        stream = islice(clips, self.count)
        samples = list(islice(stream, SHOWN))
        measured = ClipSummary.of(chain(samples, stream))
        if (count := len(measured.captions)) < 2:
            raise UserError(f"{count} clips are too few to measure a distribution.")
        reference = self.training.clips.take(np.s_[:count])
        figures, right = self._figures(measured, reference)
        controls = {name: self._figures(control, reference)[0] for name, control in self._controls(count).items()}
        record = {
            "controls": controls,
            "intervals": {} if right is None else {"caption_accuracy": interval(right)},
            "samples": count,
            "seed": self.seed,
            "networks": {"inception_v3": self.inception.hash} if self.inception else {},
            "notes": self.notes,
        }
        marked = [Sample(*pair, None if right is None else bool(right[at])) for at, pair in enumerate(samples)]
        shown = [*self.held_out, *self.training.indices][:SHOWN]
        return Evaluation(figures | record, marked, [Sample(*pair) for pair in stored_clips(self.dataset, shown)])
