"""The paper's generator, with slots: a ConvLSTM and deconvolution stages draw every pixel of every frame."""

from typing import NamedTuple

import numpy as np
from keras import layers, ops

from ddgan_tf.errors import UserError
from ddgan_tf.networks.backdrop import Backdrop
from ddgan_tf.networks.blocks import Network, Tensor, depth_to_space, merge_leading, pick, split_leading, to_pixels
from ddgan_tf.networks.conditioning import ConditioningAugmentation, to_uniform
from ddgan_tf.networks.conv_lstm import ConvLSTM
from ddgan_tf.networks.flow_prior import FlowPrior
from ddgan_tf.networks.look_map import Guide, LookMap, Path
from ddgan_tf.networks.poses import Poses
from ddgan_tf.networks.slot_text import DrawnSlots, LearntSlots, SceneSlot, SentenceSlot, SlotText
from ddgan_tf.networks.stages import LookLayers, PaperStage, Stage
from ddgan_tf.networks.thin_conv import ThinConv2D


class Latents(NamedTuple):
    """Each is `[B,K,D]`."""

    motion: Tensor
    condition: Tensor  # Normal noise for the conditioning augmentation.
    look: Tensor


class Drawing(NamedTuple):
    frames: Tensor  # [B,T,H,W,C] in [0, 1].
    sketch: Tensor | None  # [B,T,s,s,C]
    path: Path | None  # Where the memory takes each slot's look map.
    divergence: Tensor  # [B,K]: the conditioning augmentation's KL.


class DeconvGenerator(Network):
    """Each slot runs through the memory and the first stages alone. Their maps are then added, and finished.

    The arguments are those of `GeneratorSettings` and `ModelConfig`. The paper's own form has one slot that reads
    the sentence, and a `word_width`, `slot_size` and `sketch_size` of 0.
    """

    def __init__(
        self,
        *,
        vocabulary_size: int,
        max_tokens: int,
        frames: int,
        size: int,
        channels: int,
        slots: int,
        slot_text: str,
        text_encoder: str,
        text_width: int,
        condition_width: int,
        noise_width: int,
        motion_noise_width: int,
        code_width: int,
        widths: tuple[int, ...],
        activation: str,
        memory_stages: int,
        stage_style: str,
        word_width: int,
        slot_size: int,
        sketch_size: int,
        has_prior: bool,
        pose_width: int = 0,
        backdrop_width: int = 0,
        drawn_ids: tuple[int, ...] = (),
        alike_ids: tuple[int, ...] = (),
    ) -> None:
        super().__init__(autocast=False)
        self.slots, self.is_paper, self.sketch_size = slots, stage_style == "paper", sketch_size
        self.latent_widths = motion_noise_width, condition_width, noise_width
        self.noise_size = slots * sum(self.latent_widths)
        sizes = [size >> left for left in range(len(widths), 0, -1)]
        if size % 2 ** len(widths):
            raise UserError(f"--widths names {len(widths)} stages, which cannot double up to {size} pixels.")
        self.own_stages = _count_own_stages(sizes, memory_stages, self.is_paper, word_width, slot_size, sketch_size)

        words = vocabulary_size, text_width, text_encoder == "lstm"
        if slot_text in ("sentence", "scene"):
            self.text = SentenceSlot(*words) if slot_text == "sentence" else SceneSlot(*words)
        else:
            self.text = DrawnSlots(*words, slots, drawn_ids, alike_ids) if drawn_ids else LearntSlots(*words, slots)
        self.prior = FlowPrior(motion_noise_width + noise_width, slot_text == "scene") if has_prior else None
        self.conditioning = ConditioningAugmentation(condition_width)
        self.join = layers.Dense(code_width, activation)
        # With no memory, only a map of its own can make one frame differ from the next.
        self.seed_shape = (1 if memory_stages else frames, sizes[0], sizes[0], widths[0])
        self.seed_map = layers.Dense(int(np.prod(self.seed_shape)))
        self.memories = [
            ConvLSTM(width, frames, kernel=3 if side > 1 else 1)
            for width, side in zip(widths[:memory_stages], sizes, strict=False)
        ]
        self.poses = Poses(frames, pose_width, self.seed_shape[1:]) if pose_width else None
        if self.is_paper:
            self.stages = [PaperStage(width, activation) for width in (*widths[1:], widths[-1])]
        else:
            self.stages = [Stage(width, activation) for width in widths[1:]]
        self.look = layers.Dense(code_width, activation) if word_width else None
        self.look_layers = LookLayers(widths[self.own_stages], word_width, activation) if word_width else None
        self.look_map = LookMap(slot_size, size, channels, widths[-1], sketch_size > 0) if slot_size else None
        self.paint = ThinConv2D(channels * (1 if self.is_paper else 4))
        self.backdrop = Backdrop(backdrop_width, size, channels) if backdrop_width else None
        self.sketch_block = sketch_size // sizes[self.own_stages]
        self.sketch = layers.Conv2D(channels * self.sketch_block**2, 1) if sketch_size else None
        self(ops.ones((1, max_tokens), "int32"), ops.zeros((1, self.noise_size)))

    def start_at(self, colour: np.ndarray) -> None:
        """Make an untrained generator draw about this colour `[C]`, from 0 to 1."""
        colour = colour.clip(0.01, 0.99)
        logit = np.log(colour / (1 - colour))
        for head, scale in (self.paint, 0.5 if self.is_paper else 1), (self.sketch, 1):
            if head is not None:
                head.bias.assign(np.resize(scale * logit, head.bias.shape))

    def call(self, tokens: Tensor, noise: Tensor) -> Drawing:
        """Tokens `[B,S]` and normal noise `[B,noise_size]`."""
        text = self.text(tokens)
        return self.decode(text, self.latents(text, noise))

    def draw(self, tokens: Tensor, noise: Tensor) -> Tensor:
        """uint8 `[B,T,H,W,C]`."""
        return to_pixels(self(tokens, noise).frames)

    def latents(self, text: SlotText, noise: Tensor) -> Latents:
        """From normal noise `[B,noise_size]`, through the prior if there is one."""
        noise = ops.reshape(noise, (-1, self.slots, sum(self.latent_widths)))
        motion_end, look_start, _ = np.cumsum(self.latent_widths).tolist()
        latent = ops.concatenate([noise[..., :motion_end], noise[..., look_start:]], axis=-1)
        if self.prior is not None:
            latent = split_leading(self.prior(merge_leading(text.whole()), merge_leading(latent)), self.slots)
        return Latents(latent[..., :motion_end], noise[..., motion_end:look_start], latent[..., motion_end:])

    def decode(
        self,
        text: SlotText,
        latents: Latents,
        times: Tensor | None = None,
        finished: Tensor | None = None,
        guide: Guide | None = None,
        training: bool = False,
    ) -> Drawing:
        """Training saves work: it draws only the frames `times` `[B,F]`, and only `finished` `[B,N]` of those past
        the sketch.
        """
        code, look, divergence = self._codes(text, latents)
        maps = ops.reshape(self.seed_map(code), (-1, *self.seed_shape))
        for index in range(self.own_stages + 1):
            if index < len(self.memories):
                maps = self.memories[index](maps)
            if index == 0 and self.poses is not None:
                maps += self.poses(code)
            if index == max(len(self.memories) - 1, 0):
                memory = maps = maps if times is None else pick(maps, ops.repeat(times, self.slots, axis=0))
            if index < self.own_stages:
                maps = self.stages[index](maps, look if index == self.own_stages - 1 else code, training=training)
        if self.look_layers is not None:
            maps = self.look_layers(maps, look)
        look, present = split_leading(look, self.slots), ops.cast(text.present, maps.dtype)
        if self.slots > 1:
            maps = ops.einsum("bk,bkthwc->bthwc", present, split_leading(maps, self.slots))
        scene = ops.sum(look * present[..., None], axis=1) / ops.maximum(ops.sum(present, axis=1, keepdims=True), 1)

        sketch = path = skip = None
        if self.sketch is not None:
            sketch = _to_frames(self.sketch, maps, self.sketch_block)
        if self.look_map is not None:
            path, carried = self.look_map.follow(memory, text.present), self.look_map(look)
            drawn = path if guide is None else Path(guide.apply(path.centre), path.gain)
            sketch = sketch if sketch is None else sketch + self.look_map.for_sketch(carried, drawn, self.sketch_size)
            skip = self.look_map.for_last_stage(carried, drawn if finished is None else drawn.at(finished))

        maps = maps if finished is None else pick(maps, finished)
        for stage in self.stages[self.own_stages :]:
            maps = stage(maps, scene, skip if stage is self.stages[-1] else None, training=training)
        logits = _to_frames(self.paint, maps, 1 if self.is_paper else 2)
        logits = logits if self.backdrop is None else self.backdrop(logits, scene)
        frames = (ops.tanh(logits) + 1) / 2 if self.is_paper else ops.sigmoid(logits)
        return Drawing(frames, None if sketch is None else ops.sigmoid(sketch), path, divergence)

    def _codes(self, text: SlotText, latents: Latents) -> tuple[Tensor, Tensor, Tensor]:
        """What drives the memory, and the look, both `[B*K,D]`; and the conditioning augmentation's KL."""
        condition, divergence = self.conditioning(text.motion, latents.condition)
        # Spread evenly, as positions are.
        inputs = [condition, 3**0.5 * to_uniform(latents.motion)]
        if self.look is None:
            code = self.join(merge_leading(ops.concatenate([*inputs, latents.look], axis=-1)))
            return code, code, divergence
        # The memory never sees the look, which therefore stays the same from frame to frame.
        look = self.look(merge_leading(ops.concatenate([text.look, latents.look], axis=-1)))
        return self.join(merge_leading(ops.concatenate(inputs, axis=-1))), look, divergence


def _to_frames(head: layers.Layer, maps: Tensor, block: int) -> Tensor:
    """`[B,T,h,w,D]` to logits `[B,T,block*h,block*w,C]`."""
    return split_leading(depth_to_space(ops.cast(head(merge_leading(maps)), "float32"), block), maps.shape[1])


def _count_own_stages(
    sizes: list[int], memory_stages: int, is_paper: bool, word_width: int, slot_size: int, sketch_size: int
) -> int:
    """How many stages each slot goes through alone. `sizes` are those of the maps that have each of the widths."""
    last_memory = max(memory_stages - 1, 0)
    if is_paper and (word_width or slot_size):
        raise UserError("--stage_style=paper needs --word_width=0 and --slot_size=0.")
    if word_width:
        count = len(sizes) - 3  # The look joins at cells of 8 pixels.
        if count < max(last_memory, 1):
            raise UserError("--word_width needs four --widths or more, of which the last two have no memory.")
    else:
        count = max(last_memory, sizes.index(sketch_size) if sketch_size in sizes else 0)
    if sketch_size % sizes[count]:
        raise UserError(f"--sketch_size must be 0, or a multiple of {sizes[count]} with these stages.")
    if slot_size and count == len(sizes) - 1:
        raise UserError("--slot_size needs a stage after the last memory and the sketch. Add to --widths.")
    return count
