"""Every setting, with its default, its help and its allowed values. Each field is also a flag."""

import math
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypeVar

from ddgan_tf.errors import UserError

T = TypeVar("T")

SCENES = ("sbmg", "tbmg", "many", "math")
MAX_SEED = 2**63 - 1


def setting(default: T, description: str, choices: tuple[T, ...] = (), low: float = 0, high: float = math.inf) -> T:
    """A field whose value is one of `choices`, or whose numbers lie from `low` to `high`."""
    return field(default=default, metadata={"help": description, "choices": choices, "range": (low, high)})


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
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Settings that an older file lacks take their defaults."""
        return cls(**{name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()})


@dataclass(frozen=True)
class SceneSettings(Settings):
    """How a made data set is made."""

    clips: int = setting(12000, "clips in the data set, of which a tenth are for validation and test", low=3)
    mnist: str = setting("sample", "digits: `sample` (5,000, built in), `download`, or a folder of IDX files")
    holdout: bool = setting(False, "keep one motion of each digit out of training (sums always hold some out)")
    size: int = setting(0, "frame height and width; 0 for the data set's usual size", choices=(0, 64, 128))
    frames: int = setting(0, "frames in a clip, 8 or more; 0 for the data set's usual count", high=256)

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.frames < 8:
            raise UserError(f"--frames={self.frames} is too few to show a bounce. Use 8 or more.")


@dataclass(frozen=True)
class GeneratorSettings(Settings):
    """The generator's architecture: all that a saved model needs, beside its data set's description."""

    generator: str = setting("deconv", "the paper's generator, or one layer a glyph", ("deconv", "layered"))
    text_encoder: str = setting("lstm", "`mean` averages the word embeddings instead", ("lstm", "mean"))
    text_width: int = setting(32, "width of the word embedding and of each LSTM", low=1)
    condition_width: int = setting(16, "width of the conditioning augmentation's sample; 0 for none")
    noise_width: int = setting(64, "noise values for a clip, or for each drawn word's look", low=1)
    code_width: int = setting(128, "width of the dense layer that joins text and noise", low=1)
    widths: tuple[int, ...] = setting((32, 48, 32, 16), "channels into each stage; a stage doubles the size", low=1)
    activation: str = setting("relu", "the generator's activation", ("relu", "leaky_relu", "elu", "silu"))
    memory_stages: int = setting(1, "deconv: how many stages, from the first, have a ConvLSTM")
    stage_style: str = setting("light", "deconv: `paper` has two deconvolutions and ends in tanh", ("light", "paper"))
    sketch_size: int = setting(0, "deconv: train on most frames at only this size, which must be --clip_size")
    word_width: int = setting(0, "deconv: give each drawn word its own memory, and ink it with this many channels")
    drawn_words: tuple[str, ...] = setting(tuple("0123456789+-×÷="), "the words that get a layer, or their own memory")
    motion_width: int = setting(64, "layered: channels of the ConvLSTM that moves a layer", low=1)

    @property
    def draws_words(self) -> bool:
        return self.generator == "layered" or self.word_width > 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.widths) < max(self.memory_stages, 1):
            raise UserError(f"--widths names {len(self.widths)} stages: too few for --memory_stages.")


@dataclass(frozen=True)
class CriticSettings(Settings):
    """The critics' architecture, and what they are shown."""

    critic_style: str = setting("light", "`paper` is VGG-like, with batch norm and max pooling", ("light", "paper"))
    clip_widths: tuple[int, ...] = setting((16, 32, 48), "channels of the clip critic's stages; empty for none", low=1)
    clip_size: int = setting(16, "the clip critic sees frames shrunk to this size; 0 for full size")
    frame_widths: tuple[int, ...] = setting(
        (16, 32, 64, 64), "channels of the frame critic's stages; empty for none", low=1
    )
    critic_frames: int = setting(2, "frames (or a layered clip's glyphs) that the frame critic sees", low=1)
    use_tracks: bool = setting(False, "also learn from the data set's glyph tracks, which only a made set has")
    guide_weight: float = setting(0.2, "deconv with --use_tracks: weight of reproducing a described real clip")
    look_kl_weight: float = setting(0.3, "deconv with --use_tracks: lower gives more varied, less steady glyphs")


@dataclass(frozen=True)
class TrainingSettings(Settings):
    """How a run learns."""

    steps: int = setting(6000, "length of the run in steps", low=1)
    max_minutes: float = setting(0.0, "length of the run in minutes, in place of --steps")
    clock: str = setting("wall", "count minutes of `cpu` time instead, for fair budgets", ("wall", "cpu"))
    seed: int = setting(0, "seeds the weights, the order of clips and the noise", high=2**31 - 1)
    batch_size: int = setting(16, "clips in a step, over all replicas", low=1)
    learning_rate: float = setting(1e-3, "Adam's rate, for generator and critics")
    adam_betas: tuple[float, ...] = setting((0.5, 0.99), "Adam's two decay rates", high=0.9999)
    decay_fraction: float = setting(0.4, "the rate falls to zero over this last part of the run", high=1)
    average_decay: float = setting(0.99, "decay of the generator's averaged weights", high=0.9999)
    loss: str = setting("logistic", "logistic with R1, or Wasserstein with GP", ("logistic", "wasserstein"))
    penalty_weight: float = setting(0.02, "weight of the R1 or gradient penalty")
    penalty_every: int = setting(8, "steps between penalty updates", low=1)
    match_weight: float = setting(1.0, "what the generator pays for a clip that does not match its caption")
    kl_weight: float = setting(0.01, "weight of the conditioning augmentation's KL term")
    match_warmup: int = setting(1, "steps over which --match_weight is faded in", low=1)
    precision: str = setting("float32", "mixed precision is for GPUs", ("float32", "mixed_bfloat16"))
    checkpoint_every: int = setting(500, "steps between checkpoints, each with validation and samples", low=1)
    validation_clips: int = setting(300, "clips that the reader scores at each checkpoint; 0 for none")
    min_variety: float = setting(0.7, "the best model must keep this share of real clips' glyph variety")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.adam_betas) != 2:
            raise UserError("--adam_betas takes two numbers, such as 0.5,0.99.")
