"""The three computing steps of a study over all its folds, as jobs for a runner.

A batch is the folds of one repeat at one labelled share: enough work to be worth sending to a worker and keeping.
"""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from featsift.evaluation import protocol
from featsift.evaluation.folds import Fold
from featsift.evaluation.protocol import Outcome, rule_of
from featsift.pipeline.fingerprints import digest
from featsift.pipeline.plan import Entry, Plan
from featsift.pipeline.runner import Job, Runner

Results = dict[str, list[Any]]  # by job key, one per fold
Scored = list[tuple[Entry, Fold, Outcome]]


class Batch(NamedTuple):
    dataset: str
    key: str
    folds: list[Fold]


def make_batches(plan: Plan, folds: Iterable[Fold], most: int = 10) -> list[Batch]:
    grouped: dict[Any, list[Fold]] = {}
    for fold in folds:
        grouped.setdefault((fold.repeat, fold.labelled_share, fold.number // most), []).append(fold)
    return [Batch(plan.label, digest(plan.key, [_of_rows(fold) for fold in some]), some) for some in grouped.values()]


def _of_rows(fold: Fold) -> list[str]:
    parts = fold.train, fold.test, fold.hidden
    return [hashlib.sha256(np.ascontiguousarray(rows, np.int64).data).hexdigest() for rows in parts]


@dataclass(frozen=True)
class Experiment:
    name: str
    plans: dict[str, Plan]
    runner: Runner

    def batches(self) -> list[Batch]:
        return [batch for plan in self.plans.values() for batch in make_batches(plan, plan.folds())]

    def discretize(self, batches: list[Batch]) -> Results:
        """The cut points of each training fold, by each rule that a selector uses."""
        jobs = [
            self._job(batch, rule, f"cuts by {rule}", protocol.cut, rule)
            for batch, entry in self._pairs(batches)
            if (rule := rule_of(entry.scheme.selector))
        ]
        return self._run(jobs, "discretize")

    def select(self, batches: list[Batch], cuts: Results) -> Results:
        """Each selector's ranking of each training fold."""
        jobs = []
        for batch, entry in self._pairs(batches):
            if entry.ranking_key:
                arguments = entry.scheme.selector, entry.scheme.sizes
                known = _earlier(cuts, batch, rule_of(entry.scheme.selector))
                name = f"selector {entry.selector}"
                jobs.append(self._job(batch, entry.ranking_key, name, protocol.rank, *arguments, each=known))
        return self._run(jobs, "select")

    def cross_validate(self, batches: list[Batch], rankings: Results) -> dict[str, Scored]:
        """Each scheme's outcome on each fold, by data set, in the order of `params.yaml` and then of the folds."""
        jobs = []
        for batch, entry in self._pairs(batches):
            known = _earlier(rankings, batch, entry.ranking_key)
            name = f"selector {entry.selector}, learner {entry.learner}"
            jobs.append(self._job(batch, entry.score_key, name, protocol.score, entry.scheme, each=known))
        outcomes = self._run(jobs, "cross_validate")
        return {
            label: [
                (entry, fold, outcome)
                for entry in plan.entries
                for batch in batches
                if batch.dataset == label
                for fold, outcome in zip(batch.folds, outcomes[digest(batch.key, entry.score_key)], strict=True)
            ]
            for label, plan in self.plans.items()
        }

    def run(self, batches: list[Batch]) -> dict[str, Scored]:
        """All three steps at once."""
        return self.cross_validate(batches, self.select(batches, self.discretize(batches)))

    def _pairs(self, batches: list[Batch]) -> list[tuple[Batch, Entry]]:
        return [(batch, entry) for batch in batches for entry in self.plans[batch.dataset].entries]

    def _job(self, batch: Batch, key: str, name: str, step: Callable[..., Any], *shared: Any, each: Any = None) -> Job:
        plan = self.plans[batch.dataset]
        calls = [(fold, (*shared, each[n]) if each else shared) for n, fold in enumerate(batch.folds)]
        return Job(digest(batch.key, key), f"data set {plan.label}, {name}", plan.key, plan.problem, step, calls)

    def _run(self, jobs: list[Job], step: str) -> Results:
        distinct = {job.key: job for job in jobs}
        return dict(zip(distinct, self.runner.run(list(distinct.values()), f"{step} {self.name}"), strict=True))


def _earlier(results: Results, batch: Batch, key: str | None) -> list[Any] | None:
    if key and digest(batch.key, key) not in results:
        raise ValueError("The earlier stages ran with other parameters or code. Run `dvc repro` to bring them up.")
    return results[digest(batch.key, key)] if key else None
