import os
import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
from helpers import TINY, announced, running, sliding_square
from selenium import webdriver

import ddgan_tf
from ddgan_tf.cli import main
from ddgan_tf.media.gif import encode_gif

os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")  # Two test processes already fill two cores.


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def ddgan(capsys):
    """Run a `ddgan` command line in this process."""

    def run(*argv):
        capsys.readouterr()
        status = main.run([str(argument) for argument in argv])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def public_data():
    """The folder that holds `mnist/` and `gifs/`."""
    if "DDGAN_TEST_DATA" not in os.environ:
        pytest.skip("DDGAN_TEST_DATA is not set")
    return Path(os.environ["DDGAN_TEST_DATA"])


@pytest.fixture(scope="session")
def sbmg_data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sbmg") / "set"
    assert main.run(["dataset", "make", "sbmg", f"--out={folder}", "--clips=200"]) == 0
    return folder


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory, sbmg_data):
    """The flags of a finished run of the deconv generator, and its folder. Copy the folder before changing it."""
    folder = tmp_path_factory.mktemp("tiny") / "run"
    flags = ["train", "--preset=sbmg", f"--data_dir={sbmg_data}", *TINY, "--steps=40", "--checkpoint_every=10"]
    flags += ["--validation_clips=10", "--critic_start=0"]
    assert main.run([*flags, f"--run_dir={folder}"]) == 0
    return flags, folder


@pytest.fixture(scope="session")
def own_run(tmp_path_factory):
    """A colour model of three imported clips, trained at batch 16: its data set and its run folder."""
    root = tmp_path_factory.mktemp("own")
    (root / "source").mkdir()
    for name, colour in {"red": (255, 0, 0), "grün": (0, 255, 0), "blue": (0, 0, 255)}.items():
        (root / "source" / f"{name}.gif").write_bytes(encode_gif(sliding_square(colour=colour)))
        (root / "source" / f"{name}.txt").write_text(f"A {name} square slides.", encoding="utf-8")
    assert main.run(["dataset", "import", str(root / "source"), f"--out={root / 'set'}", "--frames=8"]) == 0
    flags = ["--preset=custom", f"--data_dir={root / 'set'}", f"--run_dir={root / 'run'}", *TINY]
    assert main.run(["train", *flags, "--batch_size=16", "--steps=3", "--critic_start=0", "--penalty_weight=0"]) == 0
    return root / "set", root / "run"


@pytest.fixture(scope="session")
def model():
    """Shipped models and runs, each loaded and traced once."""
    return cache(ddgan_tf.load)


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """The export folder of a shipped model or run, written once."""

    @cache
    def export(name):
        base = tmp_path_factory.mktemp("served")
        assert main.run(["export", f"--model={name}", f"--export_dir={base}"]) == 0
        return base

    return export


@pytest.fixture(scope="session")
def math_server(exported):
    with running("serve", f"--export_dir={exported('math')}", "--port=0") as server:
        yield announced(server)


@pytest.fixture(scope="session")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = "headless disable-gpu disable-quic no-first-run "
    flags += "disable-background-networking disable-component-update disable-sync"
    for flag in flags.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.implicitly_wait(20)
        yield chrome
