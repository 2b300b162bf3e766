"""Warm timings for run.py, in a process of their own: python benchmarks/warm.py JOB [MODEL] [EXPORT_DIR]

It prints JSON: for each task, its median seconds, its clips and any server's peak memory.
"""

import json
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from typing import Any
from urllib.parse import urlencode
from urllib.request import urlopen

from captions import captions_for
from processes import memory, serving

import ddgan_tf
from ddgan_tf.digits.board.settings import BoardSettings
from ddgan_tf.inference.source import ClipSource
from ddgan_tf.media.presentation import Presentation

Timings = dict[str, dict[str, float]]
MANY, SINGLES, MATRIX = 1000, 50, 2048


def timed(work: Callable[[Any], Any], inputs: Sequence[Any], clips: int = 1) -> dict[str, float]:
    seconds = []
    for value in inputs:
        start = time.perf_counter()
        work(value)
        seconds.append(time.perf_counter() - start)
    return {"seconds": median(seconds), "clips": clips}


def one_and_many(generate: Callable[[list[str]], Any], model: str) -> Timings:
    captions = captions_for(model, MANY)
    one = timed(generate, [[caption] for caption in captions[:SINGLES]])
    # Three times, unless that would take long.
    return {"1 clip": one, "1,000 clips": timed(generate, [captions] * (3 if one["seconds"] < 0.003 else 1), MANY)}


def drawing(source: ClipSource) -> Callable[[list[str]], Any]:
    """Unlike `generate`, this does not stop at a sum that is refused as illegible."""
    return lambda captions: list(source.batches(captions, range(len(captions))))


def matmul() -> Timings:
    import tensorflow as tf

    square = tf.random.normal((MATRIX, MATRIX))
    return {"matmul": timed(lambda matrix: (matrix @ matrix).numpy(), [square] * 15, 0)}


def python(model: str) -> Timings:
    return one_and_many(drawing(ddgan_tf.load(model)), model)


def files(model: str) -> Timings:
    sampler = ddgan_tf.load(model)
    from ddgan_tf.assembly.films import Drawn, Films

    clips = (sampler.layers or sampler).clips(captions_for(model, 9), range(9))
    drawn, films = [[Drawn(*clip, bool(sampler.layers))] for clip in clips], Films(Presentation(), BoardSettings())
    return {f"one {kind.upper()}": timed(partial(films.of, file_format=kind), drawn) for kind in ("gif", "mp4")}


def saved_model(model: str, export_dir: str) -> Timings:
    import tensorflow as tf
    import tensorflow_text  # noqa: F401  Registers the ops that an export uses.

    loaded = tf.saved_model.load(f"{export_dir}/1")

    def generate(captions: list[str]) -> None:
        for start in range(0, len(captions), 32):
            loaded.signatures["serving_default"](caption=tf.constant(captions[start : start + 32]))["video"].numpy()

    return one_and_many(generate, model)


def grpc(model: str, export_dir: str) -> Timings:
    from ddgan_tf.serving.client import Client

    with serving("serve", f"--export_dir={export_dir}") as (server, address):
        timings = one_and_many(drawing(Client(address)), model)
        return {task: timing | {"megabytes": memory(server, "VmHWM")} for task, timing in timings.items()}


def page(model: str) -> Timings:
    with serving("web", f"--model={model}") as (server, address):

        def visit(row: tuple[int, str]) -> None:
            for path in "clip.json", "clip.mp4":
                with urlopen(
                    f"{address}{path}?{urlencode({'seed': row[0], 'caption': row[1], 'question': 0})}"
                ) as reply:
                    reply.read()

        first, *later = enumerate(captions_for(model, 20))
        timings = {"the first request": timed(visit, [first]), "a later one": timed(visit, later)}
        return {task: timing | {"megabytes": memory(server, "VmHWM")} for task, timing in timings.items()}


if __name__ == "__main__":
    jobs: list[Callable[..., Timings]] = [matmul, python, files, saved_model, grpc, page]
    print(json.dumps({job.__name__: job for job in jobs}[sys.argv[1]](*sys.argv[2:])))
