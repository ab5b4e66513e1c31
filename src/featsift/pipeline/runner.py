"""Runs batches of cells: from the cache, in this process, on the machine's cores or on a Dask cluster."""

import pickle
import time
import traceback
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from featsift.evaluation.folds import Fold
from featsift.evaluation.protocol import Problem
from featsift.pipeline.params import Execution
from featsift.pipeline.storage import Cache
from featsift.table.names import require

KEPT = "The finished cells are kept, and the next run starts from them."
PATIENCE = 3.0  # seconds of work done here before workers are started, which takes about as long


class Job(NamedTuple):
    """`step(problem, fold, *arguments)` for a few folds: the unit that is cached and sent to a worker."""

    key: str
    name: str
    problem_key: str
    problem: Problem
    step: Callable[..., Any]
    calls: list[tuple[Fold, tuple[Any, ...]]]


class Failure(NamedTuple):
    """Returned, not raised, so that the results that came before it still reach the cache."""

    message: str


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _work(problem: Problem, step: Callable[..., Any], calls: list[tuple[Fold, tuple[Any, ...]]]) -> Any:
    results = []
    with _thread_pools().limit(limits=1):  # BLAS sums in another order on more threads
        for fold, arguments in calls:
            try:
                results.append(step(problem, fold, *arguments))
            except Exception as error:
                frame = traceback.extract_tb(error.__traceback__)[-1]
                place = f"{Path(frame.filename).name}, line {frame.lineno}, in {frame.name}"
                return Failure(f"repeat {fold.repeat}, fold {fold.number}: {type(error).__name__}: {error} ({place})")
    return results


_opened: dict[str, Problem] = {}  # a worker's latest data set, which keeps its sorted columns between jobs


def _work_elsewhere(number: int, problem_key: str, parcel: np.ndarray, task: bytes) -> tuple[int, Any]:
    problem = _opened.get(problem_key)
    if problem is None:
        _opened.clear()
        problem = _opened[problem_key] = pickle.loads(parcel.data)
    return number, _work(problem, *pickle.loads(task))


@dataclass(frozen=True)
class Runner:
    cache: Cache
    execution: Execution

    def run(self, jobs: Sequence[Job], description: str) -> list[list[Any]]:
        """Each job's result for each of its folds. A job is in the cache as soon as it has finished."""
        results = [self.cache.get(job.key) for job in jobs]
        waiting = {number: job for number, job in enumerate(jobs) if results[number] is None}
        total, left = (sum(len(job.calls) for job in these) for these in (jobs, waiting.values()))
        bar = tqdm(
            desc=description, total=total, initial=total - left, unit="cell", delay=1, mininterval=1, leave=False
        )
        with bar, closing(self._finished(waiting)) as finished:
            for number, result in finished:
                if isinstance(result, Failure):
                    raise ValueError(f"A cell failed: {jobs[number].name}, {result.message}\n{KEPT}")
                self.cache.put(jobs[number].key, result)
                results[number] = result
                bar.update(len(result))
        if total:
            print(f"{description}: {left} cells computed, {total - left} from the cache")
        return results

    def _finished(self, waiting: dict[int, Job]) -> Generator[tuple[int, Any], None, None]:
        workers = self.execution.workers or cpu_count()
        start, left = time.monotonic(), dict(waiting)
        for number, job in waiting.items():
            brief = self.execution.workers is None and (time.monotonic() - start < PATIENCE or len(left) == 1)
            if self.execution.dask or not (workers == 1 or brief):
                try:
                    yield from self._in_parallel(left, workers)
                except BrokenExecutor as error:
                    raise OSError(f"A worker died, perhaps for lack of memory: try fewer `workers`.\n{KEPT}") from error
                return
            yield number, _work(job.problem, job.step, job.calls)
            del left[number]

    def _in_parallel(self, jobs: dict[int, Job], workers: int) -> Iterator[tuple[int, Any]]:
        # As one array, a large data set is sent once: joblib maps it into memory, or scatters it over the cluster.
        problems = {job.problem_key: job.problem for job in jobs.values()}
        parcels = {key: np.frombuffer(pickle.dumps(problem), np.uint8) for key, problem in problems.items()}
        with ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", r"\d+ tasks", UserWarning)  # joblib's count of what a failure cancels
            if self.execution.dask:
                stack.enter_context(require("distributed", "dask").Client(self.execution.dask, timeout=10))
                stack.enter_context(parallel_config("dask"))
            parallel = Parallel(-1 if self.execution.dask else workers, return_as="generator_unordered")
            yield from parallel(
                delayed(_work_elsewhere)(
                    number, job.problem_key, parcels[job.problem_key], cloudpickle.dumps((job.step, job.calls))
                )
                for number, job in jobs.items()
            )
