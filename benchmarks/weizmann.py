"""Score a model of the Weizmann actions: python benchmarks/weizmann.py MODEL SET

SET is their import with --frame_step=2 --window_step=3 --mirror.
A clip's action is right if the real clip with the nearest image of change has its caption. The other figures are
those of docs/evaluation.md. The footage (Gorelick, Blank, Shechtman, Irani and Basri, 2007) may not be passed on.
"""

import sys
from pathlib import Path

import numpy as np

import ddgan_tf

SAMPLES, SIDE = 400, 16


def change_images(clips: np.ndarray) -> np.ndarray:
    """uint8 `[N,T,H,W,C]` to each clip's mean absolute change, shrunk and of unit length: `[N,SIDE*SIDE]`."""
    change = np.abs(np.diff(clips.astype(np.int16), axis=1)).mean((1, 4), np.float32)
    cell = change.shape[1] // SIDE
    small = change.reshape(-1, SIDE, cell, SIDE, cell).mean((2, 4)).reshape(len(clips), -1)
    return small / np.linalg.norm(small, axis=1, keepdims=True)


def main(model: str, folder: str) -> None:
    sampler = ddgan_tf.load(model)
    from ddgan_tf.data.store import Dataset
    from ddgan_tf.evaluation.inception import Inception
    from ddgan_tf.evaluation.metrics import frechet_distance
    from ddgan_tf.evaluation.pixels import ClipSummary, TrainingClips, stored_clips

    dataset = Dataset.open(Path(folder))
    training = TrainingClips(dataset)
    captions, real = training.clips.captions, np.stack([clip for _, clip in stored_clips(dataset, training.indices)])
    asked = captions[-SAMPLES:]
    clips = sampler.generate(asked.tolist())
    drawn, inception = ClipSummary.of(zip(asked, clips, strict=True)), Inception("download")
    reference = inception.features(training.clips.frames[:SAMPLES])
    figures = training.figures(drawn, training.clips) | {
        "action": float(np.mean(captions[(change_images(clips) @ change_images(real).T).argmax(1)] == asked)),
        "fid": frechet_distance(inception.features(drawn.frames), reference),
        "real_fid": frechet_distance(inception.features(training.clips.frames[-SAMPLES:]), reference),
    }
    print(", ".join(f"{name} {value:.3f}" for name, value in figures.items()))


if __name__ == "__main__":
    main(*sys.argv[1:])
