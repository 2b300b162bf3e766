"""Running and timing processes, for the benchmarks."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

DDGAN = [sys.executable, "-m", "ddgan_tf"]


class Finished(NamedTuple):
    seconds: float
    megabytes: float  # Peak resident memory.
    output: str


def run(command: list[str], status: int = 0, environment: Mapping[str, str] | None = None) -> Finished:
    """Run to the end, which must be with this exit `status`."""
    start = time.perf_counter()
    variables = {**os.environ, **(environment or {})}
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=variables) as process,
    ):
        assert process.stdout
        output = process.stdout.read()
        _, ending, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(ending) != status:
            log.seek(0)
            raise RuntimeError(f"{' '.join(command)} failed:\n{log.read()}")
    return Finished(time.perf_counter() - start, usage.ru_maxrss / 1024, output)


def memory(process: subprocess.Popen[str], field: str) -> float:
    """Megabytes of a live process: `VmRSS` now, or `VmHWM` at its peak."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


@contextmanager
def started(*argv: str) -> Iterator[subprocess.Popen[str]]:
    """A `ddgan` process, which is stopped at the end."""
    with subprocess.Popen([*DDGAN, *argv], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def serving(*argv: str) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """A `ddgan` server on a free port of this machine, and its address."""
    with started(*argv, "--port=0") as server:
        assert server.stdout
        yield server, server.stdout.readline().split()[-1]
