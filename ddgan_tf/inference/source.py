"""What a local model and a served one have in common: captions and seeds in, clips out."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from numbers import Integral
from typing import NamedTuple

import numpy as np

from ddgan_tf.errors import RefusedCaption, UserError
from ddgan_tf.settings import MAX_SEED

MAX_REQUEST_CAPTIONS = 256
MAX_REQUEST_BYTES = 64 * 2**20


class Clips(NamedTuple):
    video: np.ndarray  # uint8 [N,T,H,W,C]; a refused row is all zero.
    understood: list[str]
    error: list[str]  # Empty for a good row.


def request_limit(clip_shape: Sequence[int]) -> int:
    """The most captions that one request to a server may hold."""
    return int(np.clip(MAX_REQUEST_BYTES // np.prod(clip_shape), 1, MAX_REQUEST_CAPTIONS))


def as_bytes(captions: Sequence[str]) -> np.ndarray:
    """A lone surrogate, such as a command line makes of a stray byte, stays invalid and is refused later."""
    return np.array([caption.encode("utf-8", "surrogatepass") for caption in captions], object)


def consecutive_seeds(seed: int, count: int) -> range:
    if not isinstance(seed, Integral) or not 0 <= seed <= MAX_SEED - max(count - 1, 0):
        raise UserError(f"Seeds run from 0 to {MAX_SEED}, and caption i uses seed + i. {seed!r} is out of range.")
    return range(seed, seed + count)


def _as_list(captions: str | Sequence[str]) -> list[str]:
    """A string is one caption, not a list of its characters."""
    listed = list(captions) if isinstance(captions, Iterable) and not isinstance(captions, str) else [captions]
    if not all(isinstance(caption, str) for caption in listed):
        raise UserError('Captions are strings, such as ["3 + 4"].')
    return listed


def _checked(seeds: Sequence[int]) -> list[int]:
    listed = list(seeds) if isinstance(seeds, Iterable) else None
    if listed is None or not all(isinstance(seed, Integral) and -MAX_SEED - 1 <= seed <= MAX_SEED for seed in listed):
        raise UserError(f"Seeds are a list of whole numbers up to {MAX_SEED}, such as [0, 1].")
    return list(map(int, listed))


class ClipSource(ABC):
    clip_shape: tuple[int, ...]  # [T,H,W,C]
    batch_size: int
    # If files of any size are drawn from the model's layers: the source whose clips are those layers.
    layers: "ClipSource | None" = None

    @abstractmethod
    def _draw(self, captions: Sequence[str], seeds: Sequence[int]) -> Clips:
        """From one to `batch_size` captions, with a seed for each."""

    def _expect(self, count: int) -> None:  # noqa: B027
        """A list of this many captions is about to be drawn."""

    def draw(self, captions: str | Sequence[str], seeds: Sequence[int]) -> Clips:
        """A refused caption gets an `error`, and does not disturb the other rows."""
        batches = list(self.batches(captions, seeds)) or [Clips(np.empty((0, *self.clip_shape), np.uint8), [], [])]
        videos, understood, errors = zip(*batches, strict=True)
        return Clips(np.concatenate(videos), list(chain(*understood)), list(chain(*errors)))

    def batches(self, captions: str | Sequence[str], seeds: Sequence[int]) -> Iterator[Clips]:
        captions, seeds = _as_list(captions), _checked(seeds)
        if len(captions) != len(seeds):
            raise UserError(f"Give one seed for each caption, not {len(seeds)} for {len(captions)}.")
        self._expect(len(captions))
        for start in range(0, len(captions), self.batch_size):
            yield self._draw(captions[start : start + self.batch_size], seeds[start : start + self.batch_size])

    def clips(self, captions: Sequence[str], seeds: Sequence[int]) -> Iterator[tuple[str, np.ndarray]]:
        """Each caption as understood, with its clip. A refused caption raises `RefusedCaption`."""
        rows = enumerate(row for batch in self.batches(captions, seeds) for row in zip(*batch, strict=True))
        for index, (video, understood, error) in rows:
            if error:
                raise RefusedCaption(error, index, [(place, row[2]) for place, row in rows if row[2]])
            yield understood, video

    def generate(self, captions: str | Sequence[str], seed: int = 0) -> np.ndarray:
        """uint8 `[N,T,H,W,C]`. Caption i uses `seed + i`, and a refused caption raises `RefusedCaption`."""
        captions = _as_list(captions)
        videos = np.empty((len(captions), *self.clip_shape), np.uint8)
        for index, (_, video) in enumerate(self.clips(captions, consecutive_seeds(seed, len(captions)))):
            videos[index] = video
        return videos
