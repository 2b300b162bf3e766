"""How an evaluation is run."""

from dataclasses import dataclass

from ddgan_tf.settings import Settings, setting


@dataclass(frozen=True)
class EvaluationSettings(Settings):
    samples: int = setting(2000, "clips to score; the reference and each control get as many", low=2)
    seed: int = setting(0, "seeds the captions, the noise and the real clips", high=2**62)
    mnist: str = setting("sample", "digits for the real clips: `sample`, `download`, or a folder of IDX files")
    select_legible: bool = setting(True, "sums: keep the most legible drawing of each glyph, as generating does")
    size: int = setting(0, "with --clips: the size to score them at; 0 to choose it", choices=(0, 64, 128))
    frames: int = setting(0, "with --clips: their frame count; 0 for the data set's usual count")
    data_dir: str = setting("", "a data set to compare with; a run of imported clips finds its own")
    inception: str = setting("download", "InceptionV3's weights, for such a set's FID: `download`, a file, or `none`")
