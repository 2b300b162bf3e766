"""Every figure for clips of digits or sums, each beside controls that show what it means."""

from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np
import tensorflow as tf

from ddgan_tf.data.store import DatasetInfo
from ddgan_tf.digits.captions.canonical import SYMBOLS
from ddgan_tf.digits.frozen import VIDEO_LABELS, frozen_hash, load_frozen
from ddgan_tf.digits.scenes.make import scene_for
from ddgan_tf.digits.scenes.mnist import GLYPH_SIZE, GlyphPool, load_digits
from ddgan_tf.digits.scenes.scene import Script
from ddgan_tf.digits.scoring.detection import Detections
from ddgan_tf.digits.scoring.observation import NOTHING, Observations, centre_on_ink, enlarge, read_clips
from ddgan_tf.digits.scoring.scores import caption_figures, glyph_distances, glyph_features
from ddgan_tf.errors import UserError
from ddgan_tf.evaluation.metrics import (
    SHOWN,
    Evaluation,
    Figures,
    Sample,
    frechet_distance,
    inception_score,
    interval,
    mean,
)
from ddgan_tf.evaluation.video_classifier import VideoClassifier, thumbnails

GLYPH_SAMPLES = 2000


class _Set:
    """What is kept of one set of clips."""

    def __init__(self) -> None:
        self.seen = Observations()
        self.frame_features: list[np.ndarray] = []
        self.clip_features: list[np.ndarray] = []
        self.symbol_odds: list[np.ndarray] = []

    @cached_property
    def glyph_features(self) -> np.ndarray:
        return glyph_features(self.seen.glyphs[:GLYPH_SAMPLES])


class Bench:
    """Real clips of one kind, to measure other clips against."""

    def __init__(self, info: DatasetInfo, mnist: str, seed: int) -> None:
        self.info, self.mnist, self.seed, self.scene = info, mnist, seed, scene_for(info)
        digits = load_digits(mnist)
        self.pools = {
            split: self.scene.glyph_pool(digits[split], self._rng(index))
            for index, split in enumerate(("train", "test"))
        }
        network = load_frozen(VideoClassifier(len(VIDEO_LABELS)), "video_features")
        self._watch = tf.function(
            lambda clips: network.features(tf.cast(clips, tf.float32) / 255), reduce_retracing=True, autograph=False
        )
        training = enlarge(np.concatenate(self.pools["train"])[None], info)[0]
        self._training_glyphs = tf.constant(centre_on_ink(training).reshape(len(training), -1) / np.float32(255))

    def _rng(self, purpose: int) -> np.random.Generator:
        # The last number keeps these streams apart from any that made a data set.
        return np.random.default_rng([self.seed, purpose, 1])

    def scripts(self, count: int, purpose: int = 2) -> list[Script]:
        rng = self._rng(purpose)
        return [self.scene.script("test", rng) for _ in range(count)]

    def _film(self, pool: GlyphPool, count: int, purpose: int) -> Iterator[tuple[str, np.ndarray]]:
        rng = self._rng(purpose + 100)
        return ((script.caption, self.scene.film(script.tracks, pool, rng)) for script in self.scripts(count, purpose))

    def _add(self, into: _Set, captions: list[str], videos: np.ndarray, finds: Detections) -> None:
        into.seen.add(captions, videos, finds, self.info)
        into.frame_features.append(finds.features.reshape(-1, finds.features.shape[-1]))
        into.clip_features.append(self._watch(thumbnails(videos)).numpy())
        odds = (np.eye(len(SYMBOLS))[finds.symbol[:, -1]] * finds.score[:, -1, :, None]).sum(1) + 1e-3
        into.symbol_odds.append(odds / odds.sum(1, keepdims=True))

    def _collect(self, clips: Iterable[tuple[str, np.ndarray]]) -> _Set:
        collected = _Set()
        for chunk in read_clips(clips, self.info):
            self._add(collected, *chunk)
        return collected

    def _controls(self, count: int) -> dict[str, _Set]:
        sets = {name: _Set() for name in ("real", "frozen_frames", "shuffled_frames", "wrong_captions")}
        rng, frames = self._rng(3), self.info.frames
        # These controls only rearrange real frames, so each frame is read once for all four.
        for captions, videos, finds in read_clips(self._film(self.pools["test"], count, 4), self.info):
            rows = np.arange(len(captions))[:, None]
            orders = {
                "frozen_frames": np.full((1, frames), -1),
                "shuffled_frames": rng.random((len(captions), frames)).argsort(1),
            }
            self._add(sets["real"], captions, videos, finds)
            for name, order in orders.items():
                self._add(sets[name], captions, videos[rows, order], Detections(*(part[rows, order] for part in finds)))
            self._add(
                sets["wrong_captions"], [self._another_caption(caption, rng) for caption in captions], videos, finds
            )
        return sets

    def _another_caption(self, caption: str, rng: np.random.Generator) -> str:
        while (other := self.scene.script("test", rng).caption) == caption:
            pass
        return other

    def _averaged(self, seen: Observations) -> dict[str, Any]:
        """The values behind each figure that is a plain mean."""
        is_held_out, right = np.array(list(map(self.scene.is_held_out, seen.captions))), np.array(seen.right)
        return {
            "caption_accuracy": right,
            "digit_accuracy": seen.symbols_right,
            "motion_accuracy": seen.motion_right,
            "drift": seen.drifts,
            "overlap": seen.overlapping,
            "seen_accuracy": right[~is_held_out],
            "held_out_accuracy": right[is_held_out],
            "early_frame_accuracy": seen.early,
            "late_frame_accuracy": seen.late,
        }

    def _intervals(self, seen: Observations, reference: Observations) -> dict[str, list[float] | None]:
        variety = np.divide(glyph_distances(seen), mean(glyph_distances(reference)) or np.nan)
        averaged = self._averaged(seen) | {"variety": variety[np.isfinite(variety)]}
        return {name: interval(values) for name, values in averaged.items()}

    def _figures(self, measured: _Set, reference: _Set) -> Figures:
        figures = caption_figures(measured.seen, reference.seen)
        glyphs = measured.seen.glyphs
        return {
            "inception_score": inception_score(np.concatenate(measured.symbol_odds)),
            "fid": frechet_distance(np.concatenate(measured.frame_features), np.concatenate(reference.frame_features)),
            "fid2vid": frechet_distance(
                np.concatenate(measured.clip_features), np.concatenate(reference.clip_features)
            ),
            "glyph_fid": frechet_distance(measured.glyph_features, reference.glyph_features)
            if len(glyphs) > 1
            else None,
            **figures,
            **{name: mean(values) for name, values in self._averaged(measured.seen).items()},
            "nearest_training_glyph": self._nearest(glyphs[:500]),
        }

    def _nearest(self, glyphs: list[np.ndarray]) -> float | None:
        flat, known = np.array(glyphs, np.float32).reshape(-1, GLYPH_SIZE**2) / 255, self._training_glyphs
        squared = tf.reduce_min(tf.reduce_sum(known**2, 1) - 2 * tf.matmul(flat, known, transpose_b=True), 1)
        return mean(np.sqrt((squared.numpy() + (flat**2).sum(1)).clip(0)))

    def evaluate(self, clips: Iterable[tuple[str, np.ndarray]]) -> Evaluation:
        """Score pairs of a canonical caption and a clip. The reference and each control get as many clips."""
        stream = iter(clips)
        samples = list(islice(stream, SHOWN))
        measured = self._collect(chain(samples, stream))
        count = len(measured.seen.right)
        if count < 2:
            raise UserError(f"{count} clips are too few to measure a distribution.")
        # Side by side, one set's NumPy work fills the gaps in another's network calls. Each has its own random stream.
        with ThreadPoolExecutor() as pool:
            collapsed = self._film([glyphs[:1] for glyphs in self.pools["test"]], count, 5)
            others = pool.map(self._collect, [self._film(self.pools["train"], count, 6), collapsed])
            controls = self._controls(count)
            reference, controls["one_glyph_per_digit"] = others
        confusions = Counter(measured.seen.confusions)
        symbols = sorted({symbol for pair in confusions for symbol in pair}, key=[*SYMBOLS, NOTHING].index)
        figures = {
            **self._figures(measured, reference),
            "controls": {name: self._figures(control, reference) for name, control in controls.items()},
            "intervals": self._intervals(measured.seen, reference.seen),
            "confusion": {wanted: {read: confusions[wanted, read] for read in symbols} for wanted in symbols},
            "samples": count,
            "seed": self.seed,
            "dataset": self.info.kind,
            "mnist": "sample" if self.mnist == "sample" else "full",
            "networks": {"reader": frozen_hash("glyph_detector"), "watcher": frozen_hash("video_features")},
        }
        real = zip(self._film(self.pools["test"], SHOWN, 4), controls["real"].seen.right, strict=False)
        marked = [Sample(*pair, right) for pair, right in zip(samples, measured.seen.right, strict=False)]
        return Evaluation(figures, marked, [Sample(*pair, right) for pair, right in real])
