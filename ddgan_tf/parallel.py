"""Work on a long stream with a few threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from ddgan_tf.runtime import usable_cores

T = TypeVar("T")
R = TypeVar("R")
WORKERS = min(8, usable_cores())


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """In order. Unlike `Executor.map`, it takes only a few items for each thread at a time, which bounds memory."""
    waiting: deque[Future[R]] = deque()
    with ThreadPoolExecutor(WORKERS) as pool:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 4 * WORKERS:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
