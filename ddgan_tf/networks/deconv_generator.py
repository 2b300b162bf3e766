"""The paper's generator: a ConvLSTM and deconvolution stages draw every pixel of every frame."""

from keras import layers, ops

from ddgan_tf.errors import UserError
from ddgan_tf.networks.blocks import (
    Network,
    Tensor,
    batch_norm,
    depth_to_space,
    merge_leading,
    pick,
    split_leading,
    to_pixels,
)
from ddgan_tf.networks.blueprint import Blueprint
from ddgan_tf.networks.conditioning import ConditioningAugmentation
from ddgan_tf.networks.conv_lstm import ConvLSTM
from ddgan_tf.networks.stages import DARK, Drawing, PaperStage, Stage, stage_sizes
from ddgan_tf.networks.text_encoder import TextEncoder

# Text as loud as the noise drowns it: each caption then gets one clip.
TEXT_GAIN = 0.3


class DeconvGenerator(Network):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(autocast=False)
        settings, data = blueprint.settings, blueprint.data
        widths, self.is_paper = settings.widths, settings.stage_style == "paper"
        self.noise_size = settings.condition_width + settings.noise_width
        self.condition_width, self.frames = settings.condition_width, data.frames
        sizes = stage_sizes(blueprint)
        self.seed_size = sizes[0]
        if settings.sketch_size and settings.sketch_size not in sizes[settings.memory_stages :]:
            raise UserError(
                f"--sketch_size must be 0, or a size after the last memory: {sizes[settings.memory_stages :]}."
            )
        self.sketch_size = settings.sketch_size

        # The critics train the encoder, on real clips; the generator only reads it.
        self.encoder = TextEncoder(blueprint)
        self.code_norm = batch_norm(affine=False)
        self.conditioning = ConditioningAugmentation(settings.condition_width)
        self.join = layers.Dense(settings.code_width, settings.activation)
        # With no memory, only a map of its own can make one frame differ from the next.
        self.seed_frames = 1 if settings.memory_stages else data.frames
        self.seed_map = layers.Dense(self.seed_frames * self.seed_size**2 * widths[0])
        self.memories = [ConvLSTM(width, data.frames) for width in widths[: settings.memory_stages]]
        if self.is_paper:
            self.stages = [PaperStage(width, settings.activation) for width in (*widths[1:], widths[-1])]
        else:
            self.stages = [Stage(width, settings.activation) for width in widths[1:]]
        colours = data.channels * (1 if self.is_paper else 4)
        self.paint = layers.Conv2D(colours, 3, padding="same", bias_initializer="zeros" if self.is_paper else DARK)
        self.sketch = layers.Conv2D(data.channels, 1, bias_initializer=DARK) if self.sketch_size else None
        self.widths = widths
        self(ops.ones((1, blueprint.max_tokens), "int32"), ops.zeros((1, self.noise_size)))

    def call(self, tokens: Tensor, noise: Tensor, chosen: Tensor | None = None, training: bool = False) -> Drawing:
        """Tokens `[B,S]` and normal noise `[B,noise_size]`. With `chosen` `[B,K]`, only those frames are finished."""
        sentence = self.code_norm(ops.stop_gradient(self.encoder(tokens)), training=training)
        condition, divergence = self.conditioning(TEXT_GAIN * sentence, noise[:, : self.condition_width])
        code = self.join(ops.concatenate([condition, noise[:, self.condition_width :]], axis=-1))
        maps = ops.reshape(self.seed_map(code), (-1, self.seed_frames, self.seed_size, self.seed_size, self.widths[0]))
        sketch = None
        for index in range(len(self.widths)):
            if index < len(self.memories):
                maps = self.memories[index](maps)
            if self.sketch is not None and maps.shape[2] == self.sketch_size:
                sketch = ops.sigmoid(ops.cast(split_leading(self.sketch(merge_leading(maps)), self.frames), "float32"))
                maps = maps if chosen is None else pick(maps, chosen)
            if index < len(self.stages):
                maps = self.stages[index](maps, code, training=training)
        painted = ops.cast(self.paint(merge_leading(maps)), "float32")
        frames = (ops.tanh(painted) + 1) / 2 if self.is_paper else depth_to_space(ops.sigmoid(painted))
        return Drawing(split_leading(frames, maps.shape[1]), sketch, divergence)

    def draw(self, tokens: Tensor, noise: Tensor) -> Tensor:
        """uint8 `[B,T,H,W,C]`."""
        return to_pixels(self(tokens, noise).frames)
