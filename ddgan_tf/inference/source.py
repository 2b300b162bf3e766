"""What a local model and a served one have in common: captions and seeds in, clips out."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ddgan_tf.config import MAX_SEED
from ddgan_tf.errors import RefusedCaption, UserError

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
    if not 0 <= seed <= MAX_SEED - max(count - 1, 0):
        raise UserError(f"Seeds run from 0 to {MAX_SEED}, and caption i uses seed + i. {seed} is out of range.")
    return range(seed, seed + count)


class ClipSource(ABC):
    clip_shape: tuple[int, ...]  # [T,H,W,C]
    batch_size: int

    @abstractmethod
    def draw(self, captions: Sequence[str], seeds: Sequence[int]) -> Clips:
        """One batch. A refused caption gets an `error`, and does not disturb the other rows."""

    def batches(self, captions: Sequence[str], seeds: Sequence[int]) -> Iterator[Clips]:
        for start in range(0, len(captions), self.batch_size):
            yield self.draw(captions[start : start + self.batch_size], seeds[start : start + self.batch_size])

    def clips(self, captions: Sequence[str], seeds: Sequence[int]) -> Iterator[tuple[str, np.ndarray]]:
        """Each caption as understood, with its clip. A refused caption raises `RefusedCaption`."""
        rows = (row for batch in self.batches(captions, seeds) for row in zip(*batch, strict=True))
        for index, (video, understood, error) in enumerate(rows):
            if error:
                raise RefusedCaption(error, index)
            yield understood, video

    def generate(self, captions: str | Sequence[str], seed: int = 0) -> np.ndarray:
        """uint8 `[N,T,H,W,C]`. Caption i uses `seed + i`, and a refused caption raises `RefusedCaption`."""
        captions = [captions] if isinstance(captions, str) else list(captions)
        videos = np.empty((len(captions), *self.clip_shape), np.uint8)
        for index, (_, video) in enumerate(self.clips(captions, consecutive_seeds(seed, len(captions)))):
            videos[index] = video
        return videos
