"""A generator that draws each glyph once and lets the memory move it, so a glyph cannot change shape."""

from keras import ops

from ddgan_tf.networks.blocks import Network, Tensor, merge_leading, split_leading, to_pixels
from ddgan_tf.networks.blueprint import Blueprint
from ddgan_tf.networks.choreographer import Choreographer, Motion
from ddgan_tf.networks.drawn_words import DrawnWords
from ddgan_tf.networks.glyph_painter import GlyphPainter
from ddgan_tf.networks.placement import stamp


class LayeredGenerator(Network):
    def __init__(self, blueprint: Blueprint, motion_dtype: str = "float32") -> None:
        super().__init__(dtype="float32")
        self.size, self.max_layers = blueprint.data.size, blueprint.max_layers
        self.drawn = DrawnWords(blueprint)
        self.painter = GlyphPainter(blueprint)
        self.choreographer = Choreographer(blueprint, motion_dtype)
        self.look_width = blueprint.settings.noise_width
        self.noise_size = self.max_layers * (self.look_width + self.choreographer.noise_width)
        self(ops.ones((1, blueprint.max_tokens), "int32"), ops.zeros((1, self.noise_size)))

    def _layer_noise(self, noise: Tensor) -> Tensor:
        return ops.reshape(noise, (-1, self.max_layers, self.noise_size // self.max_layers))

    def paint(self, tokens: Tensor, noise: Tensor, training: bool = False) -> Tensor:
        """`[B,L,g,g,C]` in [0, 1]."""
        words, look = self.drawn.words(tokens), self._layer_noise(noise)[..., : self.look_width]
        glyphs = split_leading(
            self.painter(merge_leading(words), merge_leading(look), training=training), self.max_layers
        )
        return glyphs * ops.cast(words > 0, "float32")[..., None, None, None]

    def move(self, tokens: Tensor, noise: Tensor, true_start: Tensor | None = None) -> Motion:
        slots = ops.cast(self.drawn.slots(tokens), self.choreographer.compute_dtype)
        noise = self._layer_noise(noise)[..., self.look_width :]
        return self.choreographer(self.drawn.anonymous(tokens), slots, noise, true_start)

    def call(self, tokens: Tensor, noise: Tensor, training: bool = False) -> tuple[Tensor, Motion]:
        """Tokens `[B,S]` and normal noise `[B,noise_size]` to each layer's glyph and motion."""
        return self.paint(tokens, noise, training), self.move(tokens, noise)

    def compose(self, glyphs: Tensor, motion: Motion) -> Tensor:
        """uint8 `[B,T,H,W,C]`."""
        return stamp(to_pixels(glyphs), motion.corners(), motion.shown > 0, self.size)

    def draw(self, tokens: Tensor, noise: Tensor) -> Tensor:
        """uint8 `[B,T,H,W,C]`."""
        return self.compose(*self(tokens, noise))
