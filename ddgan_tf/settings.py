"""Every setting, with its default, its help and its allowed values. Each field is also a flag."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self, TypeVar

from ddgan_tf.errors import UserError

T = TypeVar("T")

MAX_SEED = 2**63 - 1
MAX_CAPTION_BYTES = 1000


def setting(
    default: T, description: str, choices: tuple[T, ...] = (), low: float = 0, high: float = math.inf, only: str = ""
) -> T:
    """A field whose value is one of `choices`, or whose numbers lie from `low` to `high`.

    `only` names the one generator that uses it.
    """
    text = f"{only}: {description}" if only else description
    return field(default=default, metadata={"help": text, "choices": choices, "range": (low, high), "only": only})


def deconv_setting(default: T, description: str, choices: tuple[T, ...] = (), **bounds: Any) -> T:
    return setting(default, description, choices, **bounds, only="deconv")


@dataclass(frozen=True)
class Settings:
    def __post_init__(self) -> None:
        for entry in fields(self):
            value = getattr(self, entry.name)
            choices, (low, high) = entry.metadata["choices"], entry.metadata["range"]
            if choices and value not in choices:
                raise UserError(f"--{entry.name}={value} must be one of: {', '.join(map(str, choices))}.")
            for number in value if isinstance(value, tuple) else [value]:
                if isinstance(number, int | float) and not (math.isfinite(number) and low <= number <= high):
                    allowed = f"at least {low}" if high == math.inf else f"from {low} to {high}"
                    raise UserError(f"--{entry.name} must be {allowed}, not {number}.")

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """From the entries of `stored` that are this group's. Those that it lacks take their defaults."""
        own = {entry.name: stored[entry.name] for entry in fields(cls) if entry.name in stored}
        return cls(**{name: tuple(value) if isinstance(value, list) else value for name, value in own.items()})


@dataclass(frozen=True)
class GeneratorSettings(Settings):
    """The generator's architecture."""

    generator: str = setting("deconv", "the paper's generator, or one layer a glyph", ("deconv", "layered"))
    tokenizer: str = setting(
        "signs", "`words` drops all punctuation of imported captions, and splits only at spaces", ("signs", "words")
    )
    text_encoder: str = setting("lstm", "`mean` averages the word embeddings instead", ("lstm", "mean"))
    text_width: int = setting(32, "width of the word embedding and of each LSTM", low=1)
    slots: int = deconv_setting(1, "things in a clip that move on their own", low=1)
    slot_text: str = deconv_setting(
        "learnt",
        "what a slot reads: the words that it learns to, one drawn word, all words, or the paper's sentence code",
        ("learnt", "drawn", "scene", "sentence"),
    )
    drawn_words: tuple[str, ...] = deconv_setting((), "for --slot_text=drawn; empty for those that the grammar draws")
    condition_width: int = setting(16, "width of the conditioning augmentation's sample; 0 for none")
    noise_width: int = setting(16, "latent values for each slot's look", low=1)
    motion_noise_width: int = deconv_setting(8, "latent values for each slot's motion; 0 if the caption fixes it")
    code_width: int = setting(128, "width of the dense layers that join text and latent values", low=1)
    widths: tuple[int, ...] = setting((32, 48, 32, 16), "channels into each stage; a stage doubles the size", low=1)
    activation: str = setting("relu", "the generator's activation", ("relu", "leaky_relu", "elu", "silu"))
    memory_stages: int = deconv_setting(1, "how many stages, from the first, have a ConvLSTM")
    stage_style: str = deconv_setting("light", "`paper` has two deconvolutions and ends in tanh", ("light", "paper"))
    word_width: int = deconv_setting(96, "channels that join a slot's look after its memory; 0 joins it before")
    slot_size: int = deconv_setting(32, "pixels a side of the look map that a slot carries as it moves; 0 for none")
    pose_width: int = deconv_setting(0, "values for each frame that skip the memory, for things that change shape")
    backdrop_width: int = deconv_setting(0, "values from the look that draw the texture of what stands still")
    sketch_size: int = deconv_setting(16, "train on most frames at only this size, which must be --clip_size, or 0")
    motion_width: int = setting(64, "channels of the ConvLSTM that moves a slot", low=1, only="layered")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.widths) < max(self.memory_stages, 1):
            raise UserError(f"--widths names {len(self.widths)} stages: too few for --memory_stages.")
        if self.slot_size % 8:
            raise UserError(f"--slot_size={self.slot_size} must be a multiple of 8.")
        if self.slot_text in ("scene", "sentence") and self.slots > 1:
            raise UserError(f"--slot_text={self.slot_text} has one slot. Use --slots=1, or --slot_text=learnt.")
        if self.slot_text == "scene" and self.slot_size:
            raise UserError("--slot_text=scene carries no look map. Use --slot_size=0, or --slot_text=learnt.")
        if self.drawn_words and self.slot_text != "drawn":
            raise UserError("--drawn_words needs --slot_text=drawn.")


@dataclass(frozen=True)
class CriticSettings(Settings):
    """The critics' architecture, and what they are shown."""

    critic_style: str = deconv_setting(
        "light",
        "`change` also shows the frame critic how frames differ; `paper` is VGG-like, with batch norm and max pooling",
        ("light", "change", "paper"),
    )
    clip_widths: tuple[int, ...] = deconv_setting((16, 32, 48), "channels of the clip critic's stages", low=1)
    clip_size: int = deconv_setting(16, "the clip critic sees frames shrunk to this size; 0 for full size")
    clip_frames: int = deconv_setting(8, "frames of each clip that a step works on; 0 for all")
    frame_widths: tuple[int, ...] = setting((16, 32, 64, 64), "channels of the frame critic's stages", low=1)
    critic_frames: int = setting(2, "frames (or a layered clip's glyphs) that the frame critic sees", low=1)


@dataclass(frozen=True)
class LossSettings(Settings):
    """The objective. A weight of 0 removes its term, and any network that only that term needs."""

    reconstruction_weight: float = deconv_setting(15.0, "weight of redrawing encoded real clips; 0 for a plain GAN")
    motion_weight: float = deconv_setting(0.0, "more weight for redrawing what changes from frame to frame")
    edge_weight: float = deconv_setting(0.0, "more weight for redrawing what changes from pixel to pixel")
    reconstruction_loss: str = deconv_setting("mse", "those three errors' mean square, or its root", ("mse", "rmse"))
    latent_kl_weight: float = deconv_setting(0.02, "weight of the encoder's KL term; lower keeps more detail")
    prior_weight: float = deconv_setting(1.0, "weight of learning the encoder's latent values; 0 for normal noise")
    word_dropout: float = deconv_setting(
        0.0, "share of captions that lose some words, so that any may be left out", high=1
    )
    clip_weight: float = deconv_setting(0.3, "weight of the clip critic")
    frame_weight: float = setting(1.0, "weight of the frame critic")
    match_weight: float = setting(0.5, "weight of matching the caption, as a share of each critic's weight")
    match_warmup: int = setting(1, "steps over which --match_weight is faded in", low=1)
    kl_weight: float = setting(0.01, "weight of the conditioning augmentation's KL term")
    critic_start: float = deconv_setting(0.4, "share of the run in which reconstruction trains alone", high=1)
    loss: str = setting("logistic", "logistic with R1, or Wasserstein with GP", ("logistic", "wasserstein"))
    penalty_weight: float = setting(2.0, "weight of the R1 or gradient penalty")
    penalty_every: int = setting(8, "steps between penalty updates", low=1)

    @property
    def has_prior(self) -> bool:
        return self.reconstruction_weight > 0 and self.prior_weight > 0


@dataclass(frozen=True)
class TrainingSettings(Settings):
    """How a run learns."""

    steps: int = setting(6000, "length of the run in steps", low=1)
    max_minutes: float = setting(0.0, "length of the run in minutes, in place of --steps")
    clock: str = setting("wall", "count minutes of `cpu` time instead, for fair budgets", ("wall", "cpu"))
    seed: int = setting(0, "seeds the weights, the order of clips and the noise", high=2**31 - 1)
    batch_size: int = setting(16, "clips in a step, over all replicas", low=1)
    optimizer: str = setting("adam", "the generator's; the critics have Adam", ("adam", "muon"))
    learning_rate: float = setting(2e-3, "the rate, for generator and critics")
    adam_betas: tuple[float, ...] = setting((0.7, 0.99), "Adam's two decay rates", high=0.9999)
    decay_fraction: float = setting(0.4, "the rate falls to zero over this last part of the run", high=1)
    average_decay: float = setting(0.99, "decay of the generator's averaged weights", high=0.9999)
    precision: str = setting("float32", "mixed precision is for GPUs", ("float32", "mixed_bfloat16"))
    checkpoint_every: int = setting(500, "steps between checkpoints, each with validation and samples", low=1)
    validation_clips: int = setting(300, "clips that are scored at each checkpoint; 0 for none")
    min_variety: float = setting(0.7, "the best model must keep this share of real clips' glyph variety")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.adam_betas) != 2:
            raise UserError("--adam_betas takes two numbers, such as 0.5,0.99.")


@dataclass(frozen=True)
class Recipe:
    """All the settings of a run."""

    generator: GeneratorSettings = field(default_factory=GeneratorSettings)
    critics: CriticSettings = field(default_factory=CriticSettings)
    losses: LossSettings = field(default_factory=LossSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)

    @classmethod
    def from_flat(cls, values: Mapping[str, Any]) -> Self:
        """From flag names and values, as in `flat`."""
        return cls(*(group.from_json(values) for group in RECIPE_GROUPS))  # type: ignore[arg-type]

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls.from_flat({name: value for group in fields(cls) for name, value in stored[group.name].items()})

    def flat(self) -> dict[str, Any]:
        return {name: value for group in asdict(self).values() for name, value in group.items()}

    def architecture(self) -> dict[str, Any]:
        """The settings that decide which weights a checkpoint holds."""
        weights = {name: "above 0" if getattr(self.losses, name) else "0" for name in _WEIGHTS_OF_NETWORKS}
        return asdict(self.generator) | asdict(self.critics) | weights | {"optimizer": self.training.optimizer}


RECIPE_GROUPS: tuple[type[Settings], ...] = GeneratorSettings, CriticSettings, LossSettings, TrainingSettings
_WEIGHTS_OF_NETWORKS = "reconstruction_weight", "prior_weight", "clip_weight", "frame_weight"


def unused_settings(settings: GeneratorSettings) -> dict[str, str]:
    """The names of the settings that only the other generator uses, each with that generator's."""
    owners = {entry.name: entry.metadata["only"] for group in RECIPE_GROUPS for entry in fields(group)}
    return {name: owner for name, owner in owners.items() if owner not in ("", settings.generator)}
