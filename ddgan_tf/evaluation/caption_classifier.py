"""A classifier fitted to a set's own clips and captions, as the paper scores its models.

Free captions are not classes. So it learns which words and pairs of words a clip has, and keeps those that it can
see. Captions that have the same visible terms, however they are worded, are one class.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import keras
import numpy as np
import tensorflow as tf

from ddgan_tf.evaluation.fitting import Examples, fit_network
from ddgan_tf.evaluation.video_classifier import FRAMES, VideoClassifier
from ddgan_tf.text.tokenizer import normalise_free_text

FEWEST_CLIPS, FEWEST_USES, MOST_TERMS = 64, 8, 256
VISIBLE = 0.9  # A term's F1 score, on clips that the classifier was not fitted to.
MOST_STEPS, EPOCHS, BATCH_SIZE = 1200, 40, 16


def _terms(captions: Sequence[str]) -> list[set[str]]:
    sentences = [text.decode().split() for text in normalise_free_text(tf.constant(captions)).numpy()]
    return [{*words, *map(" ".join, pairwise(words))} for words in sentences]


class CaptionClassifier:
    def __init__(self, captions: Sequence[str], thumbnails: np.ndarray, seed: int) -> None:
        """From real clips in random order, as uint8 `[N,16,32,32,C]`."""
        uses = Counter(term for terms in _terms(captions) for term in sorted(terms))
        common = [term for term, count in uses.most_common() if FEWEST_USES <= count <= len(captions) - FEWEST_USES]
        self.terms = common[:MOST_TERMS]
        self.mean = thumbnails[:256].mean((0, 1), np.float32)
        self.gain = 64 / max(float((thumbnails[:256] - self.mean).std()), 4)
        labels, checked = self._labels(captions), len(captions) // 5

        keras.utils.set_random_seed(seed % 2**32)
        self.network = VideoClassifier(len(self.terms) + 2, thumbnails.shape[-1])
        examples = self._examples(thumbnails[checked:], labels[checked:], np.random.default_rng(seed))
        steps = min(MOST_STEPS, EPOCHS * len(captions) // BATCH_SIZE)
        fit_network(self.network, examples, _loss, BATCH_SIZE, steps, "classifier")

        guessed, truth = self.read(thumbnails[:checked])[1] > 0, labels[:checked]
        self.is_visible = 2 * (guessed & truth).sum(0) > VISIBLE * (guessed.sum(0) + truth.sum(0))
        self.training_labels = labels

    def _labels(self, captions: Sequence[str]) -> np.ndarray:
        return np.array([[term in terms for term in self.terms] for terms in _terms(captions)], bool)

    def _examples(self, clips: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> Examples:
        """Some are frozen or shuffled, which it must also tell, so that its features follow motion on any set."""
        while True:
            index, flaw = rng.integers(len(clips)), min(int(rng.integers(10)), 2)
            order = [np.full(FRAMES, rng.integers(FRAMES)), rng.permutation(FRAMES), np.arange(FRAMES)][flaw]
            terms = labels[index] if flaw > 1 else np.full(len(self.terms), -1)
            yield (clips[index, order] - self.mean) * self.gain, np.array([*terms, flaw == 0, flaw == 1], np.float32)

    def read(self, thumbnails: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Features `[N,F]`, and a logit for each term."""
        chunks = np.array_split(thumbnails, -(-len(thumbnails) // 64))
        features = np.concatenate([self.network.features((chunk - self.mean) * self.gain / 255) for chunk in chunks])
        return features, self.network.head(features).numpy()[:, :-2]

    def judge(self, logits: np.ndarray, captions: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Whether each clip's likeliest class is its caption's, and the probabilities `[N,classes]`."""
        labels = np.concatenate([self._labels(captions), self.training_labels])[:, self.is_visible]
        classes, meant = np.unique(labels, axis=0, return_inverse=True)
        scores = logits[:, self.is_visible] @ classes.T
        return scores.argmax(1) == meant[: len(captions)], tf.nn.softmax(scores).numpy()


def _loss(targets: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """A target of -1 is unknown."""
    return tf.where(targets < 0, 0.0, tf.nn.sigmoid_cross_entropy_with_logits(targets, logits))
