"""Runs batches of cells: from the cache, in this process, on the machine's cores or on a Dask cluster."""

import math
import pickle
import time
import traceback
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from featsift.evaluation.cache import Cache
from featsift.evaluation.cells import Problem
from featsift.evaluation.folds import Fold
from featsift.table.names import require

KEPT = "\nThe finished cells are kept, and the next run starts from them."
PATIENCE = 3.0  # seconds of work done here before workers are started, which takes about as long
LARGE = 1_000_000  # values in a table on which one job may take longer than that

Calls = list[tuple[Fold, tuple[Any, ...]]]


class Job(NamedTuple):
    """`step(problem, fold, *arguments)` for a few folds: the unit that is cached and sent to a worker."""

    key: str
    name: str
    problem: Problem
    step: Callable[..., Any]
    calls: Calls


class Success(NamedTuple):
    results: list[Any]  # one per fold
    warnings: dict[str, str]  # the first message of each category


class Failure(NamedTuple):
    """Returned, not raised, so that the results that came before it still reach the cache."""

    message: str
    traceback: str


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _work(problem: Problem, step: Callable[..., Any], calls: Calls) -> Success | Failure:
    results = []
    # One thread, since BLAS sums in another order on more.
    with _thread_pools().limit(limits=1), warnings.catch_warnings(record=True) as caught:
        for fold, arguments in calls:
            try:
                results.append(step(problem, fold, *arguments))
            except Exception as error:
                frame = traceback.extract_tb(error.__traceback__)[-1]
                place = f"{Path(frame.filename).name}, line {frame.lineno}, in {frame.name}"
                message = f"repeat {fold.repeat}, fold {fold.number}: {type(error).__name__}: {error} ({place})"
                return Failure(message, traceback.format_exc())
    return Success(results, {one.category.__name__: str(one.message).partition("\n")[0] for one in caught[::-1]})


_opened: dict[str, Problem] = {}  # a worker's latest data set, so that it is unpickled once for many jobs


def _work_elsewhere(key: str, problem_key: str, pickled: np.ndarray, task: bytes) -> tuple[str, Success | Failure]:
    problem = _opened.get(problem_key)
    if problem is None:
        _opened.clear()
        problem = _opened[problem_key] = pickle.loads(pickled.data)
    return key, _work(problem, *pickle.loads(task))


@dataclass
class Runner:
    """Where jobs run. No result depends on it.

    An estimator that warns would do so in every cell. So `warnings` gathers each category's first message instead,
    with the name of the job that gave it.
    """

    name: str = ""
    cache: Cache | None = None
    workers: int | None = None  # processes; None is one per core
    dask: str | None = None  # the address of a scheduler
    warnings: dict[str, str] = field(default_factory=dict)
    _done: dict[str, Success] = field(default_factory=dict)
    patience: float = PATIENCE  # the seconds that are left before workers are started

    def run(self, jobs: Sequence[Job], step: str) -> dict[str, list[Any]]:
        """Each distinct job's result on each of its folds. A job is in the cache as soon as it has finished."""
        distinct, description = {job.key: job for job in jobs}, f"{step} {self.name}".strip()
        done = self._done
        done |= {key: found for key in distinct.keys() - done if self.cache and (found := self.cache.get(key))}
        waiting = [job for key, job in distinct.items() if key not in done]
        total, left = (sum(len(job.calls) for job in these) for these in (distinct.values(), waiting))
        bar = tqdm(
            desc=description, total=total, initial=total - left, unit="cell", delay=1, mininterval=1, leave=False
        )
        with bar, closing(self._finished(waiting)) as finished:
            for key, result in finished:
                if isinstance(result, Failure):
                    error = ValueError(f"A cell failed: {distinct[key].name}, {result.message}{self._kept}")
                    error.add_note(result.traceback)
                    raise error
                if self.cache:
                    self.cache.put(key, result)
                done[key] = result
                bar.update(len(result.results))
        if total and self.cache:
            print(f"{description}: {left} cells computed, {total - left} from the cache")
        for key, job in distinct.items():
            for category, message in done[key].warnings.items():
                self.warnings.setdefault(category, f"{category}, first with {job.name}: {message}")
        return {key: done[key].results for key in distinct}

    @property
    def _kept(self) -> str:
        return KEPT if self.cache else ""

    def _finished(self, jobs: list[Job]) -> Generator[tuple[str, Success | Failure], None, None]:
        workers = self.workers or cpu_count()
        for number, job in enumerate(jobs):
            start, small = time.monotonic(), math.prod(job.problem.table.shape) < LARGE
            brief = self.workers is None and ((small and self.patience > 0) or job is jobs[-1])
            if self.dask or not (workers == 1 or brief):
                try:
                    yield from self._in_parallel(jobs[number:], workers)
                except BrokenExecutor as error:
                    advice = f"A worker died, perhaps for lack of memory: try fewer `workers`.{self._kept}"
                    raise OSError(advice) from error
                return
            yield job.key, _work(job.problem, job.step, job.calls)
            self.patience -= time.monotonic() - start

    def _in_parallel(self, jobs: list[Job], workers: int) -> Iterator[tuple[str, Success | Failure]]:
        # As one array, a large data set is sent once: joblib maps it into memory, or scatters it over the cluster.
        problems = {job.problem.key: job.problem for job in jobs}
        pickled = {key: np.frombuffer(pickle.dumps(problem), np.uint8) for key, problem in problems.items()}
        with ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", r"\d+ tasks", UserWarning)  # joblib's count of what a failure cancels
            if self.dask:
                stack.enter_context(require("distributed", "dask").Client(self.dask, timeout=10))
                stack.enter_context(parallel_config("dask"))
            parallel = Parallel(-1 if self.dask else workers, return_as="generator_unordered")
            yield from parallel(
                delayed(_work_elsewhere)(
                    job.key, job.problem.key, pickled[job.problem.key], cloudpickle.dumps((job.step, job.calls))
                )
                for job in jobs
            )
