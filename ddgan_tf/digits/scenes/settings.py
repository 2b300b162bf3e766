"""The made data sets' names and settings."""

from dataclasses import dataclass

from ddgan_tf.errors import UserError
from ddgan_tf.settings import Settings, setting

SCENES = ("sbmg", "tbmg", "many", "math")
NUMERALS = "numerals"  # The classroom model's set, which has handwriting and no scenes.
MADE_SETS = (*SCENES, NUMERALS)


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
