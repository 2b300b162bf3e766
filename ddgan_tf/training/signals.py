"""Stopping a run between two steps."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def catch_stop_signals() -> Iterator[list[int]]:
    """Ctrl-C and SIGTERM are noted, so that the step can finish and be saved. A second one acts as usual."""
    caught: list[int] = []

    def note(number: int, _: object) -> None:
        caught.append(number)
        signal.signal(number, usual[number])

    usual = {number: signal.signal(number, note) for number in (signal.SIGINT.value, signal.SIGTERM.value)}
    try:
        yield caught
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
