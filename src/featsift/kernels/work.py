"""Sharing serial kernels out over threads, with a progress bar for long jobs."""

import functools
import itertools
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import joblib

T = TypeVar("T")

INLINE_NS = 400_000  # a shorter job is over before another thread has woken
CHUNK_NS = 100_000_000  # between chunks, Ctrl-C is heard and the bar moves
PATIENCE_SECONDS = 2.0

_cores = functools.cache(joblib.cpu_count)
_thread = threading.local()


def _thread_limit() -> float:
    """Return `NUMBA_NUM_THREADS`, which joblib sets in its worker processes to their share of the cores."""
    limit = os.environ.get("NUMBA_NUM_THREADS", "")
    return max(int(limit), 1) if limit.isdecimal() else float("inf")


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_cores(), thread_name_prefix="featsift")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def per_thread(make: Callable[[], T]) -> Callable[[], T]:
    """Return a function that gives each thread its own scratch space, made on first use."""
    made = functools.cache(lambda _: make())
    return lambda: made(threading.get_ident())


class Work:
    """The threads and the progress bar of one fit. `n_jobs=None` means every core, and -2 all but one.

    A joblib worker's thread limit holds whatever `n_jobs` is.
    """

    def __init__(self, n_jobs: int | None = None, progress: bool = False) -> None:
        if n_jobs == 0:
            raise ValueError("n_jobs must not be 0. Use 1 for one thread, or None for every core.")
        wanted = -1 if n_jobs is None else n_jobs
        self.threads = int(min(wanted if wanted > 0 else max(1, _cores() + 1 + wanted), _thread_limit()))
        self._show_from = time.monotonic() + PATIENCE_SECONDS if progress else float("inf")
        self._in_loop = False

    def steps(self, total: int | None, label: str) -> Iterator[int]:
        """Count to `total`, or for ever. The outermost loop shows a bar once the fit has taken long."""
        counter = itertools.count() if total is None else range(total)
        if self._in_loop:
            yield from counter
            return
        bar: Any = None
        self._in_loop = True
        try:
            for step in counter:
                yield step
                if bar is not None:
                    bar.update()
                elif time.monotonic() > self._show_from:
                    from tqdm import tqdm

                    bar = tqdm(total=total, initial=step + 1, desc=label, leave=False)
        finally:
            self._in_loop = False
            if bar is not None:
                bar.close()

    def run(self, task: Callable[[int, int], Any], n_items: int, item_ns: float, label: str = "counting") -> None:
        """Call `task(start, stop)` on ranges that cover `n_items`, each of which takes about `item_ns` nanoseconds.

        The ranges depend on the number of threads, so a task's results must not depend on where they fall.
        """
        total = n_items * item_ns
        if total < INLINE_NS:
            task(0, n_items)
            return
        threads = 1 if getattr(_thread, "busy", False) else self.threads
        n_chunks = min(n_items, threads * (1 + int(total / (threads * CHUNK_NS))))
        waiting = list(range(n_chunks))[::-1]

        def take_one() -> bool:
            try:
                chunk = waiting.pop()
            except IndexError:
                return False
            was_busy, _thread.busy = getattr(_thread, "busy", False), True
            try:
                task(chunk * n_items // n_chunks, (chunk + 1) * n_items // n_chunks)
            except BaseException:
                waiting.clear()
                raise
            finally:
                _thread.busy = was_busy
            return True

        def take_all() -> None:
            while take_one():
                pass

        others = [_pool().submit(take_all) for _ in range(min(threads, n_chunks) - 1)]
        try:
            for step in self.steps(n_chunks, label):
                if step >= n_chunks - len(waiting):
                    take_one()
        finally:
            waiting.clear()
        for other in others:
            if not other.cancel():
                other.result()

    def each(self, task: Callable[[int], T], n_items: int, item_ns: float, label: str = "counting") -> list[T]:
        """Return `[task(i) for i in range(n_items)]`, computed in parallel."""
        results: list[Any] = [None] * n_items

        def fill(start: int, stop: int) -> None:
            results[start:stop] = map(task, range(start, stop))

        self.run(fill, n_items, item_ns, label)
        return results
