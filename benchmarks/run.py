"""Time every feature through every interface, on Linux: python benchmarks/run.py [--only SECTION ...]

It prints a Markdown table for each section. Run nothing else meanwhile.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

import warm
from captions import captions_for
from processes import DDGAN, memory, run, started

from ddgan_tf.cli.train import PRESETS
from ddgan_tf.inference.catalog import shipped_models

STOCK_SETTINGS = {"TF_ENABLE_ONEDNN_OPTS": "0"}  # What TensorFlow chooses on a CPU that is not Intel's.
SHAPES = Path(__file__).parents[1] / "docs" / "tutorial" / "shapes.py"
WORK = tempfile.TemporaryDirectory()


class Row(NamedTuple):
    task: str
    seconds: float
    megabytes: float
    clips: float = 0
    note: str = ""


def new_path(suffix: str = "") -> Path:
    return Path(tempfile.mkdtemp(dir=WORK.name), f"out{suffix}")


def command(task: str, *argv: str, out: str = "", clips: int = 0, repeats: int = 1, status: int = 0) -> Row:
    """Cold runs of `ddgan`. `out` is a flag such as `--out=.gif`, which gets a new path each time."""
    flag, _, suffix = out.partition("=")
    runs = [run([*DDGAN, *argv, *[f"{flag}={new_path(suffix)}"] * bool(out)], status) for _ in range(repeats)]
    return Row(task, median(each.seconds for each in runs), max(each.megabytes for each in runs), clips)


def in_process(label: str, *job: str) -> Iterator[Row]:
    finished = run([sys.executable, warm.__file__, *job])
    for task, timing in json.loads(finished.output).items():
        yield Row(f"{label}, {task}", **{"megabytes": finished.megabytes, **timing})


@cache
def made(*argv: str) -> Path:
    folder = new_path()
    run([*DDGAN, *argv[:-1], f"{argv[-1]}={folder}"])
    return folder


def start_up() -> Iterator[Row]:
    imports = [run([sys.executable, "-c", "import tensorflow"]) for _ in range(5)]
    floor = Row("`import tensorflow` alone", median(each.seconds for each in imports), imports[0].megabytes)
    yield floor
    yield command("`ddgan --help`", "--help", repeats=5)
    yield command("A mistyped flag", "generate", "--sede=1", repeats=5, status=2)
    for caption in "3 and 4 go up and down", "3 + 4":
        row = command(f'`ddgan generate "{caption}"` to a GIF', "generate", caption, out="--out=.gif", repeats=5)
        yield row._replace(note=f"{row.seconds / floor.seconds:.2f} times the first row")


def data() -> Iterator[Row]:
    for kind, clips in ("sbmg", 200), ("sbmg", 12000), ("math", 200), ("math", 2000):
        argv = "dataset", "make", kind, f"--clips={clips}"
        yield command(f"Make {clips:,} `{kind}` clips", *argv, out="--out=", clips=clips)
    for clips in 20, 2000:
        source = made("dataset", "make", "tbmg", f"--clips={clips}", "--out")
        yield command(f"Import {clips:,} GIFs", "dataset", "import", str(source), out="--out=", clips=clips)
    run([sys.executable, str(SHAPES), "make", str(videos := new_path())])
    yield command("Import the tutorial's 1,200 MP4s", "dataset", "import", str(videos), out="--out=", clips=1200)


def _step(preset: str, environment: dict[str, str] | None = None, has_critics: bool = True) -> Row:
    """The mean of a stretch of steps, after as many that include tracing."""
    folder, is_paper = new_path(), preset.startswith("paper")
    steps = 1 if is_paper else 48
    flags = [f"--preset={preset}", f"--run_dir={folder}", f"--checkpoint_every={steps}", f"--stop_after={2 * steps}"]
    flags += ["--clips=400", "--validation_clips=0", *["--batch_size=4"] * is_paper]
    if "--critic_start" in (PRESETS / f"{preset}.cfg").read_text(encoding="utf-8"):
        flags.append(f"--critic_start={int(not has_critics)}")
    source = made("dataset", "make", "sbmg", "--clips=400", "--out") if preset == "custom" else new_path()
    finished = run([*DDGAN, "train", *flags, f"--data_dir={source}"], environment=environment)
    batch = json.loads((folder / "run.json").read_bytes())["training"]["batch_size"]
    rate = _stats(folder)[-1]["speed/clips_per_second"]
    variant = ", stock settings" * bool(environment) + ", before its critics join" * (not has_critics)
    return Row(f"`{preset}`{variant}, batch {batch}", batch / rate, finished.megabytes, batch)


def _stats(folder: Path) -> list[dict[str, float]]:
    path = folder / "stats.jsonl"
    return list(map(json.loads, path.read_bytes().splitlines())) if path.exists() else []


def training_step() -> Iterator[Row]:
    stock = _step("paper_sbmg", STOCK_SETTINGS)
    yield stock
    for preset in sorted(path.stem for path in PRESETS.glob("*.cfg")):
        row = _step(preset)
        yield row._replace(note=f"{row.clips / row.seconds * stock.seconds / stock.clips:,.1f} times the first row")
    yield _step("sbmg", has_critics=False)


def time_to_quality() -> Iterator[Row]:
    for preset, variety in ("sbmg", 0.8), ("sbmg_layered", 0.9):
        folder, start = new_path(), time.perf_counter()
        with started("train", f"--preset={preset}", f"--run_dir={folder}", f"--data_dir={new_path()}") as process:
            while not (
                good := [
                    s
                    for s in _stats(folder)
                    if s["caption_accuracy"] >= 0.95 and min(s["variety"], s["spread"]) >= variety
                ]
            ):
                if process.poll() is not None:
                    raise RuntimeError(f"{preset} ended before it was 95% right.")
                time.sleep(0.5)
            note = "{caption_accuracy:.1%} right, variety {variety:.2f}, step {step:,}".format(**good[0])
            task = f"`{preset}`: from nothing to 95% right, with variety and spread {variety}"
            yield Row(task, time.perf_counter() - start, memory(process, "VmHWM"), note=note)


def generating() -> Iterator[Row]:
    for model in shipped_models():
        yield from in_process(f"Python, `{model}`", "python", model)
    for model in "tbmg", "math":
        export = str(made("export", f"--model={model}", "--export_dir"))
        for label, *job in ("SavedModel", "saved_model", model, export), ("gRPC", "grpc", model, export):
            yield from in_process(f"{label}, `{model}`", *job)
    for model in "tbmg", "math", "sprites":
        yield from in_process(f"Encoding, `{model}`", "files", model)
    for count, form, flags in (
        (1000, "a .npz", ["--out=.npz"]),
        (1000, "GIFs", ["--out="]),
        (100, "MP4s", ["--out=", "--format=mp4"]),
    ):
        listing = new_path(".txt")
        listing.write_text("\n".join(captions_for("tbmg", count)), encoding="utf-8")
        task = f"Command line, cold, `tbmg`, {count:,} clips to {form}"
        yield command(task, "generate", f"--captions_file={listing}", *flags[1:], out=flags[0], clips=count)


def page() -> Iterator[Row]:
    for model in shipped_models():
        yield from in_process(f"`{model}`", "page", model)


def lessons() -> Iterator[Row]:
    ours = command("An 11-question lesson to a 1080p MP4", "lesson", "number bonds to 10", out="--out=.mp4", repeats=3)
    yield ours
    yield command("The same with counters", "lesson", "number bonds to 10", "--counters", out="--out=.mp4")
    yield command("The same to a worksheet", "lesson", "number bonds to 10", out="--out=.pdf")
    if manim := shutil.which("manim"):
        scene = str(Path(__file__).with_name("manim_lesson.py"))
        theirs = run([manim, "render", "-r", "1920,1080", "--fps", "30", "--media_dir", str(new_path()), scene])
        note = f"{theirs.seconds / ours.seconds:.1f} times the first row"
        yield Row("The same lesson in Manim", theirs.seconds, theirs.megabytes, note=note)


def evaluation_and_export() -> Iterator[Row]:
    for model, clips in ("tbmg", 200), ("tbmg", 2000), ("many", 200), ("math", 300):
        yield command(
            f"Evaluate {clips:,} `{model}` clips", "evaluate", f"--model={model}", f"--samples={clips}", clips=clips
        )
    sums = made("dataset", "make", "math", "--clips=2000", "--out")
    yield command("Evaluate a folder of 2,000 sums, 128×128", "evaluate", f"--clips={sums}", clips=2000)
    argv = "evaluate", f"--clips={sums}", f"--data_dir={sums}", "--inception=none"
    yield command("Evaluate 900 of them as any other set, without FID", *argv, clips=900)
    for model in "sbmg", "math":
        yield command(f"Export `{model}`", "export", f"--model={model}", out="--export_dir=")


def describe(row: Row, gigaflops: float) -> list[str]:
    return [
        row.task,
        f"{1000 * row.seconds:.1f} ms" if row.seconds < 1 else f"{row.seconds:.1f} s",
        f"{row.clips / row.seconds:,.{0 if row.clips > 10 * row.seconds else 2}f}" if row.clips else "",
        f"{row.seconds * gigaflops / max(row.clips, 1):,.2f}",
        f"{row.megabytes:,.0f}",
        row.note,
    ]


def main() -> None:
    sections = start_up, data, training_step, time_to_quality, generating, page, lessons, evaluation_and_export
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=by_name, default=list(by_name))
    names = parser.parse_args().only
    gigaflops = 2 * warm.MATRIX**3 / next(in_process("", "matmul")).seconds / 1e9
    print(
        f"A large matmul runs at {gigaflops:.0f} GFLOP/s. *Cost* is the GFLOP of it that fit into the time for a clip,"
    )
    print("or for the whole task if it counts no clips.")
    for name in names:
        print(
            f"\n## {name.replace('_', ' ').capitalize()}\n\n| Task | Time | Clips/s | Cost | Peak MB | |\n{'|---' * 6}|"
        )
        for row in by_name[name]():
            print(f"| {' | '.join(describe(row, gigaflops))} |", flush=True)


if __name__ == "__main__":
    with WORK:
        main()
