"""Long fault, load and learning tests: `pytest -m slow`."""

import json
import os
import random
import resource
import runpy
import shutil
import socket
import struct
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest
from helpers import (
    ENVIRONMENT,
    ROOT,
    TINY,
    announced,
    resident_megabytes,
    run_process,
    running,
    same_arrays,
    sliding_square,
)
from imageio_ffmpeg import get_ffmpeg_exe

import ddgan_tf
from ddgan_tf.data.store import Dataset
from ddgan_tf.media.gif import encode_gif
from ddgan_tf.serving import embedded
from ddgan_tf.serving.client import Client
from ddgan_tf.serving.layout import versions
from ddgan_tf.training.run_folder import RunFolder

pytestmark = pytest.mark.slow
KILLS = 20


def wait_for(condition, process, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition() and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(0.001)


def kill_at_random(argv, has_begun, within, rng):
    with running(*argv) as process:
        wait_for(has_begun, process)
        time.sleep(rng.uniform(0, within))
        process.kill()


def test_kills_while_training_and_saving_change_nothing(ddgan, tiny_run, tmp_path):
    flags, rng = ([*tiny_run[0], "--steps=300", "--checkpoint_every=2", "--validation_clips=0"], random.Random(0))
    folder = RunFolder(tmp_path / "killed")
    for kill in range(KILLS):
        before, leftovers = folder.checkpoints(), set(folder.path.rglob(".partial*"))
        if kill % 2:  # In the middle of writing a file.
            kill_at_random(
                [*flags, f"--run_dir={folder.path}"],
                lambda old=leftovers: set(folder.path.glob("checkpoints/.partial*")) - old,
                0.003,
                rng,
            )
        else:
            kill_at_random(
                [*flags, f"--run_dir={folder.path}"], lambda old=before: folder.checkpoints() != old, 0.3, rng
            )
        assert folder.checkpoints()[0] >= max(before, default=folder.path)
        ddgan_tf.load(folder.path)
    outcome = ddgan(*flags, f"--run_dir={folder.path}", "--stop_after=2")
    assert outcome.status == 0 and "damaged" not in outcome.err
    assert ddgan(*flags, f"--run_dir={tmp_path / 'whole'}", f"--stop_after={outcome.out.split()[-1]}").status == 0
    assert same_arrays(folder.path / "latest.npz", tmp_path / "whole" / "latest.npz")
    assert not list(folder.path.rglob(".partial*"))


@pytest.fixture
def many_gifs(tmp_path):
    source, gif = tmp_path / "source", encode_gif(sliding_square())
    source.mkdir()
    for index in range(100):
        (source / f"{index}.gif").write_bytes(gif)
        (source / f"{index}.txt").write_text("a square")
    return source


def test_kills_while_importing_never_leave_half_a_data_set(many_gifs, tmp_path):
    rng, interrupted = random.Random(1), 0
    for kill in range(KILLS):
        out = tmp_path / str(kill) / "set"
        kill_at_random(["dataset", "import", many_gifs, f"--out={out}"], out.parent.exists, 1.5, rng)
        interrupted += not out.exists()
        if out.exists():
            assert len(Dataset.open(out).rows) == len(list(out.glob("clips/*.gif"))) == 100
            shutil.rmtree(out)
    assert interrupted and run_process("dataset", "import", many_gifs, f"--out={out}").returncode == 0


def test_kills_while_exporting_never_leave_half_a_version(tmp_path):
    rng, argv = random.Random(2), ["export", "--model=sbmg", f"--export_dir={tmp_path}"]
    for _ in range(KILLS):
        before = set(tmp_path.iterdir())
        kill_at_random(argv, lambda old=before: set(tmp_path.iterdir()) - old, 2.5, rng)
    assert len(versions(tmp_path)) < KILLS and run_process(*argv).returncode == 0
    for version in versions(tmp_path):
        assert "seeded" in embedded.Servicer(tmp_path / str(version), "ddgan").signatures


def test_writes_that_run_out_of_room_fail_plainly_and_lose_nothing(tiny_run, many_gifs, tmp_path):
    def no_room():  # The system then fails writes as a full disk does.
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000) if big else (500, 500))

    run = shutil.copytree(tiny_run[1], tmp_path / "run")
    for big, *argv in [
        (True, *tiny_run[0], f"--run_dir={run}", "--steps=45"),
        (False, "dataset", "import", many_gifs, f"--out={tmp_path / 'out' / 'set'}"),
        (True, "export", "--model=sbmg", f"--export_dir={tmp_path / 'out'}"),
    ]:
        result = run_process(*argv, preexec_fn=no_room)
        assert result.returncode == 2 and "too large" in result.stderr and "Traceback" not in result.stderr, (
            big,
            result.stderr,
        )
    assert same_arrays(run / "latest.npz", tiny_run[1] / "latest.npz") and not list((tmp_path / "out").iterdir())
    assert RunFolder(run).checkpoints()[0].name == "step-000000040.npz"


def test_two_workers_agree_and_resume_after_one_is_killed(tiny_run, tmp_path):
    def start(stack, folder, *second_flags):
        with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
            cluster = {"worker": [f"127.0.0.1:{listener.getsockname()[1]}" for listener in (first, second)]}
        argv = [sys.executable, ROOT / "tests" / "worker.py", *tiny_run[0], f"--run_dir={folder}", "--steps=120"]
        workers = []
        for index in 0, 1:
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            workers.append(
                subprocess.Popen(
                    [*argv, *second_flags * index],
                    env={**ENVIRONMENT, "TF_CONFIG": config},
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    text=True,
                )
            )
            stack.callback(workers[-1].kill)
        return workers

    def finish(folder):
        with ExitStack() as stack:
            outputs = [worker.communicate(timeout=300) for worker in start(stack, folder)]
        assert all("step 120" in out for out, _ in outputs), outputs
        first, second = (out.splitlines()[0] for out, _ in outputs)
        assert first == second, "the workers' weights differ"

    with ExitStack() as stack:
        for worker in start(stack, tmp_path / "unlike", "--seed=1"):
            assert "The workers have different settings" in worker.communicate(timeout=300)[1]
    folder = RunFolder(tmp_path / "killed")
    with ExitStack() as stack:
        chief, other = start(stack, folder.path)
        wait_for(folder.checkpoints, chief)
        other.kill()
        _, complaint = chief.communicate(timeout=300)
    assert chief.returncode == 2 and "Another worker was lost" in complaint, complaint
    assert "step-000000120" not in folder.checkpoints()[0].name
    finish(folder.path)
    finish(tmp_path / "whole")
    assert same_arrays(folder.path / "latest.npz", tmp_path / "whole" / "latest.npz")
    assert len(list((tmp_path / "whole" / "tensorboard").iterdir())) == 1


def test_clips_past_the_limits_are_refused_under_a_cap_on_memory(tmp_path):
    gif = encode_gif(np.zeros((1, 1, 1, 1), np.uint8))
    frame = gif[gif.index(b"!\xf9") : -1]
    (tmp_path / "vast.gif").write_bytes(gif[:6] + struct.pack("<HH", 12000, 12000) + gif[10:])
    (tmp_path / "long.gif").write_bytes(gif[:6] + struct.pack("<HH", 4096, 4096) + gif[10:-1] + frame * 100_000 + b";")
    subprocess.run(
        [
            get_ffmpeg_exe(),
            "-v",
            "error",
            "-f",
            "lavfi",
            "-i",
            "color=s=8192x8192",
            "-frames:v",
            "2",
            "-preset",
            "ultrafast",
            tmp_path / "huge.mp4",
        ],
        check=True,
    )
    (tmp_path / "fine.gif").write_bytes(gif)
    for name in "vast", "long", "huge", "fine":
        (tmp_path / f"{name}.txt").write_text("a clip")
    out = tmp_path.with_name("capped")
    result = run_process(
        "dataset",
        "import",
        tmp_path,
        f"--out={out}",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29)),
        timeout=60,
    )
    assert result.stdout.count("larger than 4096×4096") == 2 and "more than 20000 frames" in result.stdout, result


def test_a_data_set_larger_than_the_memory_allowed_trains_with_flat_memory(ddgan, tmp_path):
    assert (
        ddgan("dataset", "make", "sbmg", f"--out={tmp_path / 'set'}", "--clips=120000").status == 0
    )  # 7.9 GB of pixels.
    flags = [
        "train",
        "--preset=sbmg_layered",
        "--noholdout",
        "--steps=1500",
        f"--data_dir={tmp_path / 'set'}",
        f"--run_dir={tmp_path / 'run'}",
    ]
    memory = {}
    with running(
        *flags, "--checkpoint_every=250", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30,) * 2)
    ) as process:
        for step in 500, 1250:
            wait_for((tmp_path / "run" / "checkpoints" / f"step-{step:09d}.npz").exists, process)
            memory[step] = resident_megabytes(process.pid)
        assert process.wait() == 0
    assert memory[1250] < 1.1 * memory[500]


def test_sixteen_clients_for_a_minute_get_only_right_replies():
    script = [sys.executable, ROOT / "benchmarks" / "load.py", "tbmg", "60"]
    result = json.loads(subprocess.run(script, stdout=subprocess.PIPE, check=True, env=ENVIRONMENT).stdout)
    assert result["replies"] > 160 and result["wrong"] == 0 and result["late_mb"] < 1.1 * result["early_mb"]


def test_the_tutorial_learns_shapes_and_serves_them(ddgan, tmp_path):
    shapes = runpy.run_path(str(ROOT / "docs" / "tutorial" / "shapes.py"))
    rng = random.Random(0)
    assert all(shapes["describe"](shapes["film"](*kind, rng)) == kind for kind in shapes["KINDS"])
    assert shapes["describe"](shapes["film"]("red", "square", "up", rng)[[0] * 16]) is None
    shapes["make"](tmp_path / "clips")
    assert ddgan("dataset", "import", tmp_path / "clips", f"--out={tmp_path / 'set'}").status == 0
    assert (
        ddgan("train", "--preset=custom", f"--data_dir={tmp_path / 'set'}", f"--run_dir={tmp_path / 'run'}").status == 0
    )
    right, spread = shapes["check"](tmp_path / "run")
    assert right >= 0.98 and spread >= 0.9
    assert ddgan("export", f"--model={tmp_path / 'run'}", f"--export_dir={tmp_path / 'served'}").status == 0
    with running("serve", f"--export_dir={tmp_path / 'served'}", "--port=0") as server:
        clips = Client(announced(server)).generate(["a blue triangle slides up"] * 10)
    assert [shapes["describe"](clip) for clip in clips].count(("blue", "triangle", "up")) >= 8


@pytest.mark.parametrize("how", ["wheel", "git"])
def test_an_install_trains_and_generates_outside_the_checkout(tmp_path, how):
    def call(*argv):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        subprocess.run(argv, check=True, cwd=tmp_path, env=environment)

    call(sys.executable, "-m", "venv", "venv")
    source = f"git+{ROOT.as_uri()}"
    if how == "wheel":
        call("git", "clone", "-q", ROOT, "clone")
        call("venv/bin/pip", "wheel", "-q", "--no-deps", "./clone")
        shutil.rmtree(tmp_path / "clone")
        (source,) = tmp_path.glob("*.whl")
    call("venv/bin/pip", "install", "-q", source)
    call("venv/bin/ddgan", "generate", "3 + 4", "--out=sum.mp4")
    call("venv/bin/ddgan", "train", "--preset=sbmg", "--clips=40", "--steps=2", *TINY)
    call("venv/bin/ddgan", "evaluate", "--model=runs/sbmg", "--samples=10", "--report=report.html")
    assert (tmp_path / "sum.mp4").stat().st_size > 1000 and (tmp_path / "report.html").exists()
    assert list(tmp_path.glob("venv/lib/*/site-packages/ddgan_tf/web/templates/page.html"))
    shutil.rmtree(tmp_path / "venv")
