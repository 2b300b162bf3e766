"""The layered generator's look: one drawing for each word."""

import keras
from keras import layers, ops

from ddgan_tf.digits.scenes.tracks import ink_columns
from ddgan_tf.networks.blocks import Network, Tensor, batch_norm, depth_to_space
from ddgan_tf.networks.text_encoder import word_embedding


class GlyphGenerator(Network):
    def __init__(
        self,
        *,
        vocabulary_size: int,
        glyph_size: int,
        glyph_width: int,
        channels: int,
        text_width: int,
        code_width: int,
        widths: tuple[int, ...],
        activation: str,
    ) -> None:
        super().__init__()
        # A glyph of 28 pixels can be halved only twice, so only the last stages apply.
        widths = widths[-(glyph_size & -glyph_size).bit_length() + 1 :]
        self.seed_size, self.seed_width = glyph_size >> len(widths), widths[0]
        self.activation = keras.activations.get(activation)
        # The word alone, without its sentence: how a glyph looks cannot depend on how it moves.
        # It starts quiet: a word as loud as the noise would get one drawing for ever.
        self.embedding = word_embedding(vocabulary_size, text_width, spread=0.1)
        self.join = layers.Dense(code_width, activation)
        self.seed_map = layers.Dense(self.seed_size**2 * self.seed_width)
        self.deconvs = [layers.Conv2DTranspose(width, 4, 2, "same", use_bias=False) for width in widths[1:]]
        self.norms = [batch_norm() for _ in widths]
        self.paint = layers.Conv2D(4 * channels, 3, padding="same", bias_initializer=keras.initializers.Constant(-1.5))
        self.ink_columns = ink_columns(glyph_size, glyph_width)

    def call(self, words: Tensor, noise: Tensor, training: bool = False) -> Tensor:
        """int `[N]` and normal `[N,noise_width]` to `[N,g,g,C]` in [0, 1]."""
        code = self.join(ops.concatenate([self.embedding(words), noise], axis=-1))
        maps = ops.reshape(self.seed_map(code), (-1, self.seed_size, self.seed_size, self.seed_width))
        maps = self.activation(self.norms[0](maps, training=training))
        for deconv, norm in zip(self.deconvs, self.norms[1:], strict=True):
            maps = self.activation(norm(deconv(maps), training=training))
        # Stretched and clipped, so that true black and white can be reached; the gradient ignores the clip.
        ink = ops.sigmoid(depth_to_space(ops.cast(self.paint(maps), "float32"))) * 1.1 - 0.05
        return (ink + ops.stop_gradient(ops.clip(ink, 0, 1) - ink)) * self.ink_columns
