"""A 3×3 convolution with few filters, as the generator's last layer has."""

from keras import layers, ops

from ddgan_tf.networks.blocks import Tensor, depth_to_space

LANES = 16  # A CPU computes this many filters in the time of one.


class ThinConv2D(layers.Conv2D):
    """Where four times the filters still fit the lanes, it computes each 2×2 block of outputs at once."""

    def __init__(self, filters: int) -> None:
        super().__init__(filters, 3, padding="same")

    def convolution_op(self, inputs: Tensor, kernel: Tensor) -> Tensor:
        if 4 * self.filters > LANES:
            return super().convolution_op(inputs, kernel)
        corners = [((row, 1 - row), (column, 1 - column), (0, 0), (0, 0)) for row in (0, 1) for column in (0, 1)]
        kernels = ops.concatenate([ops.pad(kernel, corner) for corner in corners], axis=-1)
        return depth_to_space(ops.conv(inputs, kernels, 2, "same"))
