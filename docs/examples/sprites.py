"""The Sprites set of Li and Mandt (2018), from the layers at github.com/YingzhenLi/Sprites. See NOTICE for credits.

python docs/examples/sprites.py make LAYERS FOLDER    write the clips of 1,296 characters, for `ddgan dataset import`
python docs/examples/sprites.py check LAYERS MODEL    score a model on the 296 that its training never showed
"""

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

import ddgan_tf
from ddgan_tf.inference.source import ClipSource

# From the bottom layer up. The names are model-labelled.
PARTS = {
    "body": "light|yellow|grey|pale|tan|dark".split("|"),
    "bottomwear": "white|gold|red|silver|teal|green".split("|"),
    "topwear": "maroon shirt|cyan shirt|white shirt|metal armour|leather vest|formal jacket".split("|"),
    "hair": "green|blue|orange|white|red|purple".split("|"),
}
# Each action's first row in a layer, and its columns.
ACTIONS = {"casts": (0, "01234546"), "walks": (8, "81234567"), "slashes": (12, "01234540")}
FACINGS = "left", "front", "right"
SIDE, TRAINING_CHARACTERS = 64, 1000
CHARACTERS = np.random.default_rng(0).permutation(list(itertools.product(range(6), repeat=4)))


def clips(layers: Path, characters: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Nine for each character, uint8 `[8,64,64,3]`."""

    def cells(name: str) -> Image.Image:
        sheet = np.asarray(Image.open(layers / f"{name}.png").convert("RGBA"))
        places = [(row + turn, int(at)) for row, columns in ACTIONS.values() for turn in (1, 2, 3) for at in columns]
        return Image.fromarray(np.vstack([sheet[SIDE * y :, SIDE * x :][:SIDE, :SIDE] for y, x in places]))

    parts, shoes = [[cells(f"{part}/{index}") for index in range(6)] for part in PARTS], cells("shoes/1")
    for character in characters:
        strip = Image.new("RGBA", shoes.size, "black")
        for layer in *(looks[index] for looks, index in zip(parts, character, strict=True)), shoes:
            strip.alpha_composite(layer)
        skin, trousers, top, hair = (names[index] for names, index in zip(PARTS.values(), character, strict=True))
        frames = np.asarray(strip)[..., :3].reshape(-1, 8, SIDE, SIDE, 3)
        for (action, facing), clip in zip(itertools.product(ACTIONS, FACINGS), frames, strict=True):
            yield f"{skin} skin, {hair} hair, {top}, {trousers} trousers, {action} facing {facing}", clip


def make(layers: Path, folder: Path) -> None:
    for split, characters in zip(("train", "test"), np.split(CHARACTERS, [TRAINING_CHARACTERS]), strict=True):
        captions, videos = zip(*clips(layers, characters), strict=True)
        (folder / split).mkdir(parents=True)
        np.savez(folder / split / "clips.npz", video=np.stack(videos), caption=captions)


def psnr(layers: Path, sampler: ClipSource, characters: np.ndarray) -> float:
    """A caption fixes its clip, so PSNR is an exact score. A model of 16 frames shows each frame twice."""
    (captions, truths), scores = zip(*clips(layers, characters), strict=True), []
    for (_, clip), truth in zip(sampler.clips(captions, range(len(captions))), truths, strict=True):
        error = (clip.astype(np.float32) - truth.repeat(len(clip) // len(truth), 0)) / 255
        scores.append(-10 * np.log10(np.square(error).mean()))
    return float(np.mean(scores))


def short_captions(layers: Path, sampler: ClipSource, repeats: int = 20) -> tuple[float, float]:
    """Captions that name one part. Gives the share of clips whose nearest real character has it, and the share of
    those characters that differ from the others of their caption.
    """
    real = np.stack([clip[0] for text, clip in clips(layers, CHARACTERS) if text.endswith("walks facing left")])
    real, followed, varied = real.reshape(len(real), -1).astype(np.float32), [], list[float]()
    for part, (names, noun) in enumerate(zip(PARTS.values(), ("skin", "trousers", "", "hair"), strict=True)):
        for index, name in enumerate(names):
            drawn = sampler.generate([f"{name} {noun}, walks facing left"] * repeats, repeats * len(varied))[:, 0]
            nearest = (np.square(real).sum(1) - 2 * (drawn.reshape(repeats, -1) @ real.T)).argmin(1)
            followed.append(np.mean(CHARACTERS[nearest, part] == index))
            varied.append(len(set(nearest)) / repeats)
    return float(np.mean(followed)), float(np.mean(varied))


def check(layers: Path, model: str) -> None:
    sampler, unseen = ddgan_tf.load(model), CHARACTERS[TRAINING_CHARACTERS:]
    print(f"{psnr(layers, sampler, unseen):.1f} dB PSNR, on {len(unseen)} unseen characters")
    print("Short captions: {:.1%} followed, {:.0%} distinct".format(*short_captions(layers, sampler)))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["make", layers, folder]:
            make(Path(layers), Path(folder))
        case ["check", layers, model]:
            check(Path(layers), model)
        case _:
            sys.exit(__doc__)
