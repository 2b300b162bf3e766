"""Finds what each slot names in the frames of a real clip, by attention over a grid of cells. For training only."""

from typing import NamedTuple

import keras
import numpy as np
from keras import layers, ops

from ddgan_tf.networks.blocks import (
    Network,
    Tensor,
    flatten,
    leaky_convolution,
    merge_leading,
    pick_frames,
    space_to_depth,
    unit_length,
)
from ddgan_tf.networks.slot_text import SlotText

KEY_WIDTH, FEATURES = 32, 8
# Reconstruction would as gladly have the slots split the frame between them, so it has less say in where they
# attend than the words have.
RECONSTRUCTION_SHARE = 0.4
EXCLUSION = 5.0  # In logits.


class Query(NamedTuple):
    subject: Tensor  # [B,K,D]: what to look for.
    whereabouts: Tensor  # [B,K,T,2,n]: log probabilities of each row and column of cells, from the caption alone.


class SlotFinder(Network):
    def __init__(self, frames: int, size: int, cell: int, is_wide: bool, is_scripted: bool) -> None:
        """`cell` is in pixels. A cell sees about four cells' width, so it should be a quarter of a thing's size.

        `is_scripted` says that a caption alone fixes where everything is.
        """
        super().__init__(dtype="float32")
        self.frames, self.cell, self.side = frames, cell, size // cell
        self.is_scripted, width = is_scripted, 48 if is_wide else 32
        self.stages = [leaky_convolution(layers.Conv2D, 32, 4, 2), leaky_convolution(layers.Conv2D, width, 3, 1)]
        self.residual = leaky_convolution(layers.Conv2D, width, 3, 1) if cell >= 8 else None
        self.to_key = layers.Dense(KEY_WIDTH, use_bias=False, dtype="float32")
        self.to_query = layers.Dense(KEY_WIDTH, dtype="float32")
        self.to_value = layers.Dense(
            2 + FEATURES, kernel_initializer=keras.initializers.RandomNormal(0, 0.02), dtype="float32"
        )
        self.hidden = layers.Dense(64, "relu", dtype="float32")
        self.to_whereabouts = layers.Dense(frames * 2 * self.side, kernel_initializer="zeros", dtype="float32")
        grid = np.indices((self.side, self.side), np.float32).reshape(2, -1).T
        self.centres = (grid + 0.5) * cell
        self.nearness = np.exp(-np.square(grid[:, None] - grid).sum(-1) / 2)

    def call(self, frames: Tensor) -> Tensor:
        """`[B,F,H,W,C]` to the cells' features `[B,F,n*n,width]`."""
        maps = space_to_depth(merge_leading(frames), self.cell // 2)
        for stage in self.stages:
            maps = stage(maps)
        maps = ops.cast(maps if self.residual is None else maps + self.residual(maps), "float32")
        return ops.reshape(maps, (-1, frames.shape[1], self.side**2, maps.shape[3]))

    def query(self, text: SlotText) -> Query:
        logits = self.to_whereabouts(self.hidden(text.motion))
        logits = ops.reshape(logits, (-1, logits.shape[1], self.frames, 2, self.side))
        return Query(self.to_query(text.subject) * 3 / KEY_WIDTH**0.5, ops.log_softmax(logits))

    def scores(self, cells: Tensor, times: Tensor, query: Query) -> Tensor:
        """`[B,K,N]`: how well B clips, at their frames `times` `[B,F]`, show each slot of N captions."""
        expected = ops.take(ops.transpose(query.whereabouts, (2, 0, 1, 3, 4)), times, axis=0)
        logits = ops.einsum("bfcd,nkd->bfnkc", self.to_key(cells), query.subject) + _over_cells(expected)
        return ops.swapaxes(ops.mean(ops.logsumexp(logits, axis=-1), axis=1), 1, 2)

    def find(self, cells: Tensor, times: Tensor, text: SlotText, query: Query) -> tuple[Tensor, Tensor]:
        """Each slot's centre `[B,K,F,2]` in pixels, and the features there, `[B,K,F,FEATURES]`."""
        whereabouts = query.whereabouts if self.is_scripted else ops.stop_gradient(query.whereabouts)
        expected = _over_cells(pick_frames(whereabouts, times))
        logits = ops.einsum("bfcd,bkd->bkfc", self.to_key(cells), query.subject) + expected
        # Of two slots with one subject, the later keeps away from what the earlier has found.
        subject = unit_length(text.subject)
        rivals = ops.tril(ops.relu(ops.matmul(subject, ops.swapaxes(subject, 1, 2))) ** 8, -1)
        taken = ops.matmul(ops.einsum("bkj,bjfc->bkfc", rivals, ops.softmax(logits)), self.nearness)
        logits = RECONSTRUCTION_SHARE * logits + ops.stop_gradient(
            (1 - RECONSTRUCTION_SHARE) * logits - EXCLUSION * taken
        )

        values = self.to_value(cells)
        centres = self.centres + self.cell * ops.tanh(values[..., :2])
        found = ops.einsum("bkfc,bfcd->bkfd", ops.softmax(logits), ops.concatenate([centres, values[..., 2:]], axis=-1))
        return found[..., :2], found[..., 2:]


def _over_cells(lines: Tensor) -> Tensor:
    """Logits of rows and of columns `[...,2,n]` to those of cells, `[...,n*n]`."""
    rows, columns = ops.unstack(lines, 2, axis=-2)
    return flatten(rows[..., :, None] + columns[..., None, :], len(lines.shape) - 2)
