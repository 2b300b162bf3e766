"""The generators' memory."""

from keras import layers, ops

from ddgan_tf.networks.blocks import Network, Tensor, merge_leading, split_leading
from ddgan_tf.networks.lstm import lstm_step


class ConvLSTM(Network):
    """A convolutional LSTM that starts from an empty state at every call, so no clip can leak into another.

    Unlike `keras.layers.ConvLSTM2D` it projects its input for all frames at once (and only once if that is
    the same in every frame), and each frame has a learnt bias that tells the cell the time.
    """

    def __init__(self, width: int, frames: int, kernel: int = 3, dtype: str | None = None) -> None:
        super().__init__(dtype=dtype)
        self.frames = frames

        def gates() -> layers.Layer:
            if kernel == 1:
                return layers.Dense(4 * width, use_bias=False, dtype=dtype)
            return layers.Conv2D(4 * width, kernel, padding="same", use_bias=False, dtype=dtype)

        self.from_input, self.from_state = gates(), gates()
        self.clock = self.add_weight((frames, 4 * width), "zeros", name="clock")

    def call(self, inputs: Tensor) -> Tensor:
        """`[B,T,H,W,C]`, or `[B,1,H,W,C]` for a constant input, to `[B,T,H,W,width]`."""
        drive = split_leading(self.from_input(merge_leading(inputs)), inputs.shape[1])
        outputs: list[Tensor] = []
        cell = 0.0
        # Time goes first because a CPU slices the first axis without copying.
        steps = ops.unstack(ops.swapaxes(drive, 0, 1), inputs.shape[1])
        for time, clock in enumerate(ops.unstack(self.clock, self.frames)):
            gates = steps[time % len(steps)] + clock
            output, cell = lstm_step(gates + self.from_state(outputs[-1]) if outputs else gates, cell)
            outputs.append(output)
        return ops.swapaxes(ops.stack(outputs), 0, 1)
