import os
from pathlib import Path
from typing import NamedTuple

import pytest

from ddgan_tf.cli import main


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
