"""Warm speed of each shipped model from Python: python benchmarks/generating.py"""

import time

import numpy as np

import ddgan_tf
from ddgan_tf.data.make import scene_for
from ddgan_tf.inference.catalog import shipped_models

CAPTIONS, SINGLES = 320, 60

if __name__ == "__main__":
    print("| Model | One caption, median | In batches |\n|---|---|---|")
    for name in shipped_models():
        model, rng = ddgan_tf.load(name), np.random.default_rng(0)
        scene = scene_for(model.blueprint.data)
        captions, seconds = [scene.script("test", rng).caption for _ in range(CAPTIONS)], []
        for batch in [*([caption] for caption in captions[:SINGLES]), captions]:
            start = time.perf_counter()
            model.generate(batch)
            seconds.append(time.perf_counter() - start)
        print(f"| `{name}` | {1000 * np.median(seconds[:-1]):.1f} ms | {CAPTIONS / seconds[-1]:.0f} clips/s |")
