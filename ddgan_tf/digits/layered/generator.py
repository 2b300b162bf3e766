"""A generator that draws each glyph once and lets the memory move it, so a glyph cannot change shape."""

from typing import Any

from keras import ops

from ddgan_tf.digits.layered.glyph_generator import GlyphGenerator
from ddgan_tf.digits.layered.motion_network import Motion, MotionNetwork
from ddgan_tf.digits.layered.stamping import stamp
from ddgan_tf.networks.blocks import Network, Tensor, merge_leading, split_leading, to_pixels
from ddgan_tf.networks.slot_text import DrawnWords


class LayeredGenerator(Network):
    """The arguments are those of `GeneratorSettings` and `ModelConfig`."""

    def __init__(
        self,
        *,
        vocabulary_size: int,
        max_tokens: int,
        frames: int,
        size: int,
        channels: int,
        glyph_size: int,
        glyph_width: int,
        slots: int,
        drawn_ids: tuple[int, ...],
        alike_ids: tuple[int, ...],
        text_encoder: str,
        text_width: int,
        condition_width: int,
        noise_width: int,
        code_width: int,
        widths: tuple[int, ...],
        activation: str,
        motion_width: int,
        motion_dtype: str = "float32",
    ) -> None:
        super().__init__(dtype="float32")
        self.size, self.slots, self.look_width = size, slots, noise_width
        self.drawn = DrawnWords(vocabulary_size, slots, drawn_ids, alike_ids)
        shared: dict[str, Any] = {
            "vocabulary_size": vocabulary_size,
            "text_width": text_width,
            "code_width": code_width,
            "activation": activation,
        }
        self.glyph_generator = GlyphGenerator(
            **shared, glyph_size=glyph_size, glyph_width=glyph_width, channels=channels, widths=widths
        )
        self.motion_network = MotionNetwork(
            **shared,
            frames=frames,
            room=size - glyph_size,
            recurrent=text_encoder == "lstm",
            condition_width=condition_width,
            motion_width=motion_width,
            dtype=motion_dtype,
        )
        self.noise_size = slots * (noise_width + self.motion_network.noise_width)
        self(ops.ones((1, max_tokens), "int32"), ops.zeros((1, self.noise_size)))

    def _slot_noise(self, noise: Tensor) -> Tensor:
        return ops.reshape(noise, (-1, self.slots, self.noise_size // self.slots))

    def paint(self, tokens: Tensor, noise: Tensor, training: bool = False) -> Tensor:
        """`[B,K,g,g,C]` in [0, 1]."""
        words, look = self.drawn.words(tokens), self._slot_noise(noise)[..., : self.look_width]
        glyphs = split_leading(
            self.glyph_generator(merge_leading(words), merge_leading(look), training=training), self.slots
        )
        return glyphs * ops.cast(words > 0, "float32")[..., None, None, None]

    def move(self, tokens: Tensor, noise: Tensor, true_start: Tensor | None = None) -> Motion:
        places = ops.cast(self.drawn.places(tokens), self.motion_network.compute_dtype)
        noise = self._slot_noise(noise)[..., self.look_width :]
        return self.motion_network(self.drawn.anonymous(tokens), places, noise, true_start)

    def call(self, tokens: Tensor, noise: Tensor, training: bool = False) -> tuple[Tensor, Motion]:
        """Tokens `[B,S]` and normal noise `[B,noise_size]` to each slot's glyph and motion."""
        return self.paint(tokens, noise, training), self.move(tokens, noise)

    def compose(self, glyphs: Tensor, motion: Motion) -> Tensor:
        """uint8 `[B,T,H,W,C]`."""
        return stamp(to_pixels(glyphs), motion.corners(), motion.shown > 0, self.size)

    def draw(self, tokens: Tensor, noise: Tensor) -> Tensor:
        """uint8 `[B,T,H,W,C]`."""
        return self.compose(*self(tokens, noise))
