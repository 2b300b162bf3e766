"""Figures for the classroom model, beside boards in the training set's own hands."""

import re
from collections.abc import Sequence

import numpy as np

from ddgan_tf.digits.board.film import Board
from ddgan_tf.digits.board.numerals import write_alphabet
from ddgan_tf.digits.board.reading import read_board
from ddgan_tf.digits.captions.canonical import ADDITION_LIMIT, OPERATORS, TIMES_TABLE_LIMIT, all_sums
from ddgan_tf.digits.frozen import frozen_hash
from ddgan_tf.digits.scenes.settings import NUMERALS
from ddgan_tf.evaluation.metrics import SHOWN, CaptionedClips, Evaluation, Figures, Sample, frechet_distance, interval

MOST_BOARDS = 300


class BoardBench:
    def __init__(self, count: int, seed: int, height: int = 1080) -> None:
        self.count, self.seed, self.height = min(count, MOST_BOARDS), seed, height
        self.rng = np.random.default_rng([seed, 1])

    def captions(self) -> list[str]:
        """Sums of the whole range, as many of each operator, with the box in any place."""
        sums = all_sums(ADDITION_LIMIT, TIMES_TABLE_LIMIT)
        by_operator = [[each for each in sums if each.operator == operator] for operator in OPERATORS]
        captions = []
        for index in range(self.count):
            choices = by_operator[index % len(OPERATORS)]
            words, asked = str(choices[self.rng.integers(len(choices))]).split(), self.rng.choice([0, 2, 4, 4])
            asked = 4 if "0" in words else asked  # Any number fits 0 × ? = 0.
            captions.append(" ".join(f"[{word}]" if at == asked < 4 else word for at, word in enumerate(words)))
        return captions

    def _read(self, captions: Sequence[str], hands: np.ndarray) -> tuple[list[bool], np.ndarray]:
        right, features = [], []
        for caption, hand in zip(captions, hands, strict=True):
            board = Board(caption, hand, self.height)
            reading = read_board(board.still(False), board.still(True))
            meant = caption if "[" in caption else re.sub(r"(\d+)$", r"[\1]", caption)
            right.append(reading.symbols == meant.replace(" ", ""))
            features += list(reading.features)
        return right, np.array(features)

    def _samples(self, captions: Sequence[str], hands: np.ndarray, right: list[bool]) -> list[Sample]:
        boards = (Board(caption, hand, 144) for caption, hand in zip(captions[:SHOWN], hands, strict=False))
        clips = [np.stack([board.still(at >= 10) for at in range(20)]) for board in boards]
        return [Sample(*row) for row in zip(captions, clips, right, strict=False)]

    def evaluate(self, layers: CaptionedClips) -> Evaluation:
        captions, drawn = zip(*layers, strict=True)
        reference, real = (np.stack([write_alphabet(self.rng) for _ in captions]) for _ in range(2))
        sets = {"measured": np.stack(drawn), "real": real, "one_glyph_per_digit": real[[0] * len(real)]}
        readings, (_, known) = (
            {name: self._read(captions, hands) for name, hands in sets.items()},
            self._read(captions, reference),
        )

        def apart(hands: np.ndarray) -> float:
            return float(
                np.linalg.norm(np.diff(hands.reshape(len(hands), -1).astype(np.float32), axis=0), axis=1).mean()
            )

        figures: dict[str, Figures] = {
            name: {
                "caption_accuracy": float(np.mean(right)),
                "variety": apart(sets[name]) / apart(reference),
                "fid": frechet_distance(features, known) if len(features) > 1 else None,
                **dict.fromkeys(("inception_score", "fid2vid")),  # Nothing moves but by rule.
            }
            for name, (right, features) in readings.items()
        }
        measured = figures.pop("measured")
        record = {"controls": figures, "intervals": {"caption_accuracy": interval(readings["measured"][0])}}
        about = {"samples": len(captions), "seed": self.seed, "dataset": NUMERALS}
        networks = {"networks": {"reader": frozen_hash("glyph_detector")}}
        samples = (self._samples(captions, sets[name], readings[name][0]) for name in ("measured", "real"))
        return Evaluation({**measured, **record, **about, **networks}, *samples)
