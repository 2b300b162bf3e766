"""Work on a long stream with all the cores. Results come in order."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from typing import TypeVar

from ddgan_tf.runtime import usable_cores

T = TypeVar("T")
R = TypeVar("R")
WORKERS = min(8, usable_cores())


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    return _in_order(ThreadPoolExecutor(WORKERS), work, items)


def in_processes(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """For work that holds the GIL. The processes are new ones, as a fork is not safe beside TensorFlow's threads."""
    # Otherwise glibc hands each clip's memory back to the system, and fetches it again page by page.
    os.environ.setdefault("MALLOC_TOP_PAD_", str(2**24))
    return _in_order(ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn"), _follow_parent), work, items)


def _in_order(pool: Executor, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Unlike `Executor.map`, it takes only a few items for each worker at a time, which bounds memory."""
    waiting: deque[Future[R]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 4 * WORKERS:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end if it is killed."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
