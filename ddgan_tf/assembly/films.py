"""From what a model drew to a file: a clip's frames are enlarged, and a board is drawn from its layers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ddgan_tf.digits.board.counters import arrange
from ddgan_tf.digits.board.film import Board, as_question
from ddgan_tf.digits.board.sampler import HEIGHT
from ddgan_tf.digits.board.settings import BoardSettings
from ddgan_tf.digits.board.worksheet import worksheet
from ddgan_tf.media.encoding import Shot, encode
from ddgan_tf.media.presentation import Presentation, file_stem, present
from ddgan_tf.parallel import in_processes, in_threads

# A board's usual height and frame rate. A GIF's frames last whole hundredths of a second.
USUAL = {"mp4": (1080, 30), "gif": (360, 25), "png": (360, 1)}


class Drawn(NamedTuple):
    understood: str
    pixels: np.ndarray  # Frames, or a board's layers.
    is_board: bool

    @property
    def title(self) -> str:
        """It does not give the answer away."""
        return as_question(self.understood) if self.is_board else self.understood

    @property
    def stem(self) -> str:
        return file_stem(self.title)

    @property
    def has_counters(self) -> bool:
        return self.is_board and arrange(self.understood) is not None


@dataclass(frozen=True)
class Films:
    style: Presentation
    board: BoardSettings

    def of(self, drawn: list[Drawn], file_format: str) -> bytes:
        """One clip, or boards one after another."""
        if not drawn[0].is_board:
            (only,) = drawn
            return present(only.pixels, file_format, self.style)
        if file_format == "pdf":
            return worksheet([each[:2] for each in drawn], self.board.counters, self.board.hide_answer)
        usual_height, usual_fps = USUAL[file_format]
        height, fps = self.style.height(file_format, HEIGHT, usual_height), self.style.fps or usual_fps

        def shots(each: Drawn) -> Iterable[Shot]:
            board = Board(each.understood, each.pixels, height, self.board.counters)
            if file_format == "png":
                return [Shot(board.still(is_answered)) for is_answered in (False, True)[: 2 - self.board.hide_answer]]
            return board.shots(self.board, fps)

        return encode(self.style.coloured(chain.from_iterable(map(shots, drawn))), file_format, fps)

    def each(self, drawn: Iterable[Drawn], file_format: str) -> Iterator[bytes]:
        """A file for each, on all the cores. Boards need TensorFlow, which another process is slow to load."""
        for is_board, alike in groupby(drawn, attrgetter("is_board")):
            if is_board:
                yield from in_threads(lambda board: self.of([board], file_format), alike)
            else:
                write = partial(present, file_format=file_format, style=self.style)
                yield from in_processes(write, (clip.pixels for clip in alike))

    def for_player(self, drawn: Drawn) -> bytes:
        """A quick MP4. A board's has no pauses: its player holds the first and last frames for as long as it likes."""
        if not drawn.is_board:
            return self.of([drawn], "mp4")
        height, fps = USUAL["mp4"]
        board = Board(drawn.understood, drawn.pixels, height, self.board.counters)
        *shots, last = board.shots(BoardSettings(think=0), fps)
        return encode(self.style.coloured([*shots, Shot(last.frame)]), "mp4", fps, constant_rate=False)
