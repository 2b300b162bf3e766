"""The deconv generator for several glyphs: each drawn word has its own memory, and their maps are then added."""

import keras
from keras import layers, ops

from ddgan_tf.errors import UserError
from ddgan_tf.networks.blocks import Network, Tensor, depth_to_space, merge_leading, pick, split_leading, to_pixels
from ddgan_tf.networks.blueprint import Blueprint
from ddgan_tf.networks.conditioning import ConditioningAugmentation, to_uniform
from ddgan_tf.networks.conv_lstm import ConvLSTM
from ddgan_tf.networks.drawn_words import DrawnWords
from ddgan_tf.networks.stages import DARK, Drawing, Stage, stage_sizes
from ddgan_tf.networks.text_encoder import WordEncoder, word_embedding

CELL = 8  # Pixels a side of one cell of the maps that are added.
SHARED_WIDTHS = 2  # The stages that follow, from cells of 8 pixels to cells of 2.


class WordwiseGenerator(Network):
    """The memory knows only where a word is. Its look joins later, the same in every frame, so it stays steady."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(autocast=False)
        settings, data = blueprint.settings, blueprint.data
        self.widths, sizes = settings.widths, stage_sizes(blueprint)
        self.own_stages = len(sizes) - SHARED_WIDTHS - 1
        if self.own_stages < 1 or settings.memory_stages > self.own_stages + 1 or settings.stage_style != "light":
            raise UserError(
                "--word_width needs --stage_style=light and four --widths or more, of which the last two have no "
                "memory. Use --word_width=0 for one memory that draws the whole sentence."
            )
        if settings.sketch_size not in (0, 2 * data.size // CELL):
            raise UserError(f"--sketch_size must be 0 or {2 * data.size // CELL} with --word_width.")
        self.drawn, self.frames, self.seed_size = DrawnWords(blueprint), data.frames, sizes[0]
        # Each layer's noise: two values for its start, then its conditioning sample, then its look.
        self.look_start = 2 + settings.condition_width
        self.noise_size = blueprint.max_layers * (self.look_start + settings.noise_width)
        self.activation = keras.activations.get(settings.activation)

        self.word_encoder = WordEncoder(blueprint)
        self.conditioning = ConditioningAugmentation(settings.condition_width)
        self.join = layers.Dense(settings.code_width, settings.activation)
        # With no memory, only a map of its own can make one frame differ from the next.
        self.seed_frames = 1 if settings.memory_stages else data.frames
        self.seed_map = layers.Dense(self.seed_frames * self.seed_size**2 * self.widths[0])
        self.memories = [
            ConvLSTM(width, data.frames, kernel=3 if size > 1 else 1)
            for width, size in zip(self.widths[: settings.memory_stages], sizes, strict=False)
        ]
        # A word's last own stage is activated only once its look has joined.
        self.stages = [
            Stage(width, None if index == self.own_stages else settings.activation, is_styled=False)
            for index, width in enumerate(self.widths[1:], 1)
        ]
        self.locate = layers.Dense(3, kernel_initializer="zeros", dtype="float32")

        self.embedding = word_embedding(blueprint, spread=0.3)
        self.look = layers.Dense(settings.code_width, settings.activation)
        ink_widths = self.widths[self.own_stages], settings.word_width
        self.styles = [layers.Dense(2 * width, kernel_initializer="zeros") for width in ink_widths]
        self.inks = [layers.Dense(width, use_bias=False) for width in ink_widths[::-1]]

        self.sketch = layers.Dense(4 * data.channels, bias_initializer=DARK) if settings.sketch_size else None
        self.paint = layers.Conv2D(4 * data.channels, 3, padding="same", bias_initializer=DARK)
        self(ops.ones((1, blueprint.max_tokens), "int32"), ops.zeros((1, self.noise_size)))

    def call(self, tokens: Tensor, noise: Tensor, chosen: Tensor | None = None, training: bool = False) -> Drawing:
        """Tokens `[B,S]` and normal noise `[B,noise_size]`. With `chosen` `[B,K]`, only those frames are finished."""
        count = self.drawn.layers
        noise = ops.reshape(noise, (-1, self.noise_size // count))
        words = merge_leading(self.drawn.words(tokens))
        present = ops.cast(words > 0, "float32")
        maps, divergence = self._seed(tokens, noise[:, : self.look_start])
        # A sketch needs every frame. Without one, the other frames end with the last memory.
        is_early = chosen is not None and self.sketch is None
        for index in range(self.own_stages + 1):
            if index < len(self.memories):
                maps = self.memories[index](maps)
            if is_early and index == max(len(self.memories) - 1, 0):
                maps = pick(maps, ops.repeat(chosen, count, axis=0))
            if index < self.own_stages:
                maps = self.stages[index](maps, training=training)
        whereabouts = split_leading(self.locate(maps), count)

        inked = self._ink(maps, words, noise[:, self.look_start :])
        if count > 1:
            inked = ops.sum(split_leading(inked * ops.cast(present, inked.dtype)[:, None, None, None, None], count), 1)
        sketch = None if self.sketch is None else _to_frames(self.sketch, inked)
        maps = inked if chosen is None or is_early else pick(inked, chosen)
        for stage in self.stages[self.own_stages :]:
            maps = stage(maps, training=training)
        divergence = ops.sum(split_leading(divergence * present, count), axis=1)
        return Drawing(_to_frames(self.paint, maps), sketch, divergence, whereabouts)

    def _seed(self, tokens: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Each layer's first maps `[B*L,1,h,w,C]`, and the KL of its conditioning."""
        states = ops.matmul(
            ops.cast(self.drawn.slots(tokens), "float32"), self.word_encoder(self.drawn.anonymous(tokens))
        )
        condition, divergence = self.conditioning(merge_leading(states), noise[:, 2:])
        code = self.join(ops.concatenate([condition, 3**0.5 * to_uniform(noise[:, :2])], axis=-1))
        shape = (-1, self.seed_frames, self.seed_size, self.seed_size, self.widths[0])
        return ops.reshape(self.seed_map(code), shape), divergence

    def _ink(self, maps: Tensor, words: Tensor, noise: Tensor) -> Tensor:
        """Turn each cell of `[B*L,T,h,w,C]` from where the word is into what it looks like there."""
        look = self.look(ops.concatenate([self.embedding(words), noise], axis=-1))
        cells = ops.reshape(maps, (-1, maps.shape[1] * maps.shape[2] * maps.shape[3], maps.shape[4]))
        for style, ink in zip(self.styles, self.inks, strict=True):
            scale, shift = ops.split(style(look)[:, None, :], 2, axis=-1)
            cells = ink(self.activation(cells * (1 + scale) + shift))
        return ops.reshape(cells, (-1, *maps.shape[1:]))

    def draw(self, tokens: Tensor, noise: Tensor) -> Tensor:
        """uint8 `[B,T,H,W,C]`."""
        return to_pixels(self(tokens, noise).frames)


def _to_frames(layer: keras.Layer, maps: Tensor) -> Tensor:
    """`[B,T,h,w,D]` to `[B,T,2h,2w,C]` in [0, 1]."""
    return split_leading(depth_to_space(ops.sigmoid(ops.cast(layer(merge_leading(maps)), "float32"))), maps.shape[1])
