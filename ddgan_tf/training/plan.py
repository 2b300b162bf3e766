"""Everything that defines a run, and the checks that need no networks."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import tensorflow as tf

from ddgan_tf.config import CriticSettings, GeneratorSettings, TrainingSettings
from ddgan_tf.data.pipeline import training_batches
from ddgan_tf.data.store import IMPORTED, Dataset
from ddgan_tf.errors import UserError
from ddgan_tf.networks.blueprint import Blueprint
from ddgan_tf.text.canonical import DIGIT_COUNTS, MOTIONS, SYMBOLS, MovingDigit, Sum, all_sums, digits_caption
from ddgan_tf.text.tokenizer import CANONICAL_VOCABULARY, build_vocabulary, encode, normalise_free_text, split_words


@dataclass(frozen=True)
class Plan:
    dataset: Dataset
    blueprint: Blueprint
    critics: CriticSettings
    training: TrainingSettings
    tokens: tf.Tensor  # [N,S]: a row for each clip of the data set.

    def batches(self, first_step: int, context: tf.distribute.InputContext) -> tf.data.Dataset:
        size, seed, with_tracks = self.training.batch_size, self.training.seed, self.critics.use_tracks
        glyphs = self.critics.critic_frames if with_tracks and self.blueprint.settings.generator == "layered" else 0
        return training_batches(self.dataset, self.tokens, size, seed, first_step, with_tracks, glyphs, context)

    def describe(self) -> dict[str, Any]:
        return {
            "data": {"folder": str(self.dataset.folder), "fingerprint": self.dataset.fingerprint},
            "blueprint": asdict(self.blueprint),
            "critics": asdict(self.critics),
            "training": asdict(self.training),
        }

    def check_resumes(self, stored: dict[str, Any], run_dir: Path) -> None:
        """A run may change its length and rates, but not its networks or its data."""
        generator = GeneratorSettings.from_json(stored["blueprint"]["settings"])
        before = asdict(generator) | asdict(CriticSettings.from_json(stored["critics"]))
        now = asdict(self.blueprint.settings) | asdict(self.critics)
        changes = [f"--{name} was {before[name]}, now {now[name]}" for name in now if before[name] != now[name]]
        if stored["data"]["fingerprint"] != self.dataset.fingerprint:
            changes.append(
                f"the data set in {self.dataset.folder} is not the one it had from {stored['data']['folder']}"
            )
        if changes:
            raise UserError(f"{run_dir} cannot resume: {'; '.join(changes)}.\nUndo that, or choose a new --run_dir.")


def make_plan(
    dataset: Dataset, generator: GeneratorSettings, critics: CriticSettings, training: TrainingSettings
) -> Plan:
    if not dataset.indices("train").size:
        raise UserError(f"{dataset.folder} has no clip in its train split.")
    captions = tf.constant([row.text for row in dataset.rows])
    is_made = dataset.info.kind != IMPORTED
    if is_made:
        # Sized for every caption of the kind, even if a small data set lacks the longest.
        sizing, vocabulary = _longest_captions(dataset.info.kind), CANONICAL_VOCABULARY
    else:
        captions = normalise_free_text(captions)
        sizing = tf.gather(captions, dataset.indices("train"))
        vocabulary = build_vocabulary(sizing)
    sentences = [[word.decode() for word in words] for words in split_words(sizing, is_made).to_list()]
    max_layers = max(sum(word in generator.drawn_words for word in words) for words in sentences)
    blueprint = Blueprint(generator, dataset.info, vocabulary, max(map(len, sentences)), max_layers)

    if critics.use_tracks and dataset.tracks is None:
        raise UserError(f"--use_tracks needs glyph tracks, and {dataset.folder} has none. Use --nouse_tracks.")
    if critics.use_tracks and set(generator.drawn_words) != set(SYMBOLS):
        raise UserError(f"--use_tracks needs --drawn_words to be the tracked symbols: {','.join(SYMBOLS)}.")
    if generator.draws_words and not max_layers:
        raise UserError("No caption has any of --drawn_words. Name the words that should each get a layer.")
    if generator.generator == "layered" and dataset.info.size <= dataset.info.glyph_size:
        raise UserError(f"--generator=layered needs frames larger than its {dataset.info.glyph_size}-pixel glyphs.")
    tokens, _ = encode(captions, vocabulary, blueprint.max_tokens, is_made)
    return Plan(dataset, blueprint, critics, training, tokens)


def _longest_captions(kind: str) -> tf.Tensor:
    if kind == "math":
        return tf.constant([str(Sum(s.left, s.operator, s.right, s.answer, MOTIONS[0])) for s in all_sums()])
    return tf.constant([digits_caption([MovingDigit(0, MOTIONS[0])] * DIGIT_COUNTS[kind][-1])])
