"""Give each caption to the best shipped model that can draw it."""

from collections.abc import Sequence
from functools import cache

from ddgan_tf.assembly.models import open_sampler
from ddgan_tf.digits.captions.grammar import understand
from ddgan_tf.digits.captions.scope import best_model_for
from ddgan_tf.errors import RefusedCaption
from ddgan_tf.inference.catalog import find_model
from ddgan_tf.inference.sampler import Sampler
from ddgan_tf.inference.source import as_bytes

CHUNK = 4096


def explain(captions: Sequence[str], model: Sampler | None = None) -> list[tuple[str, str]]:
    """Each caption's canonical form and error: as `model` reads it, or as the shipped models do."""
    readings = []
    for start in range(0, len(captions), CHUNK):
        understood, *_, error = (model.read if model else understand)(as_bytes(captions[start : start + CHUNK]))
        readings += [
            (text.decode(), reason.decode()) for text, reason in zip(understood.numpy(), error.numpy(), strict=True)
        ]
    return readings


@cache
def shipped(name: str) -> Sampler:
    return open_sampler(find_model(name))


def route(captions: Sequence[str], counters: bool = False) -> list[Sampler]:
    """The model for each caption. Every caption is checked before any clip is drawn."""
    readings = explain(captions)
    RefusedCaption.raise_any(enumerate(error for _, error in readings))
    return [shipped(best_model_for(understood, counters)) for understood, _ in readings]
