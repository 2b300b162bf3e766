"""LSTMs over right-padded words, as plain unrolled ops.

`keras.layers.LSTM` would bring a cuDNN kernel that a CPU server lacks, or a slow loop; and unrolled,
its backward direction applies the padding mask to the wrong end of its outputs.
"""

import keras
from keras import ops

from ddgan_tf.networks.blocks import Network, Tensor


def lstm_step(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """Gate logits `[...,4W]` and the last cell `[...,W]` to the output and the new cell."""
    admit, forget, emit, candidate = ops.split(gates, 4, axis=-1)
    cell = ops.sigmoid(forget + 1) * cell + ops.sigmoid(admit) * ops.tanh(candidate)
    return ops.sigmoid(emit) * ops.tanh(cell), cell


class LSTM(Network):
    def __init__(self, width: int, bidirectional: bool, dtype: str) -> None:
        super().__init__(dtype=dtype)
        self.width, self.directions = width, 1 + bidirectional
        self.from_input = keras.layers.Dense(self.directions * 4 * width, dtype=dtype)
        spread = keras.initializers.RandomNormal(stddev=0.5 / width**0.5)
        self.from_state = self.add_weight((self.directions, width, 4 * width), spread, name="from_state")

    def call(self, words: Tensor, present: Tensor) -> Tensor:
        """`[B,S,D]` and `[B,S,1]` (1 for a word, 0 for padding) to `[B,S,directions*width]`."""
        length = words.shape[1]
        # Closing every gate on padding keeps the state empty until the backward pass reaches a word.
        drive = ops.split(self.from_input(words) - 1e4 * (1 - present), self.directions, axis=-1)
        # The two directions take each step together.
        drive = ops.stack([drive[0], *(ops.flip(backward, 1) for backward in drive[1:])])
        outputs: list[Tensor] = []
        cell = 0.0
        for gates in ops.unstack(ops.transpose(drive, (2, 0, 1, 3)), length):
            output, cell = lstm_step(gates + ops.matmul(outputs[-1], self.from_state) if outputs else gates, cell)
            outputs.append(output)
        forward, *rest = ops.unstack(ops.stack(outputs, axis=2), self.directions)
        return ops.concatenate([forward, *(ops.flip(backward, 1) for backward in rest)], axis=-1)
