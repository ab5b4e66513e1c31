"""Every scheme on every fold of a data set, as jobs for a runner, in the three steps that are the stages of DVC."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from featsift.evaluation import cells
from featsift.evaluation.cache import digest
from featsift.evaluation.cells import Outcome, Problem, Scheme, cutting_of
from featsift.evaluation.folds import Fold
from featsift.evaluation.runner import Job, Runner

Finished = dict[str, list[Any]]  # by a job's key, its result on each of its folds
Scored = list[tuple[Scheme, Fold, Outcome]]


@dataclass(frozen=True)
class Experiment:
    problem: Problem
    schemes: list[Scheme]
    folds: list[Fold]
    folds_in_a_job: int = 10  # enough work to be worth sending to a worker and keeping

    @cached_property
    def batches(self) -> list[tuple[str, list[Fold]]]:
        """The folds, a few of one repeat and labelled share at a time, each batch with a key of its data and rows."""
        grouped: dict[Any, list[Fold]] = {}
        for fold in self.folds:
            grouped.setdefault((fold.repeat, fold.labelled_share, fold.number // self.folds_in_a_job), []).append(fold)
        return [(digest(self.problem.key, rows_digest(batch)), batch) for batch in grouped.values()]

    def jobs(
        self, step: Callable[..., Any], argument: Any, key: str, name: str, earlier: Finished, needs: str | None
    ) -> list[Job]:
        """`step` on every batch. Each fold also gets its result of the `earlier` step, under the key `needs`."""
        jobs = []
        for batch, folds in self.batches:
            if needs and digest(batch, needs) not in earlier:
                raise ValueError("The earlier stages ran with other parameters or code. Run `dvc repro` to renew them.")
            given = [(argument, own) for own in earlier[digest(batch, needs)]] if needs else [(argument,)] * len(folds)
            calls = list(zip(folds, given, strict=True))
            jobs.append(Job(digest(batch, key), f"data set {self.problem.name}, {name}", self.problem, step, calls))
        return jobs


def rows_digest(folds: Sequence[Fold]) -> str:
    parts = (rows for fold in folds for rows in (fold.train, fold.test, fold.hidden))
    return digest([hashlib.sha256(np.ascontiguousarray(rows, np.int64).data).hexdigest() for rows in parts])


def discretize(experiments: Sequence[Experiment], runner: Runner) -> Finished:
    """The cut points of each training fold, in each way that a selector cuts."""
    jobs = []
    for experiment in experiments:
        for scheme in experiment.schemes:
            if cutting := cutting_of(scheme.selector):
                jobs += experiment.jobs(cells.cut, cutting, digest(cutting), f"cuts by {cutting.rule}", {}, None)
    return runner.run(jobs, "discretize")


def select(experiments: Sequence[Experiment], runner: Runner, cuts: Finished) -> Finished:
    """Each selector's ranking of each training fold."""
    jobs = []
    for experiment in experiments:
        for scheme in experiment.schemes:
            if scheme.ranking_key:
                cutting, name = cutting_of(scheme.selector), f"selector {scheme.selector_label}"
                needs = digest(cutting) if cutting else None
                jobs += experiment.jobs(cells.rank, scheme, scheme.ranking_key, name, cuts, needs)
    return runner.run(jobs, "select")


def cross_validate(experiments: Sequence[Experiment], runner: Runner, rankings: Finished) -> list[Scored]:
    """For each experiment, the outcomes in the order of its schemes and then of its folds."""
    jobs = []
    for experiment in experiments:
        for scheme in experiment.schemes:
            name = f"selector {scheme.selector_label}, learner {scheme.learner_label}"
            jobs += experiment.jobs(cells.score, scheme, scheme.key, name, rankings, scheme.ranking_key)
    outcomes = runner.run(jobs, "cross_validate")
    return [
        [
            (scheme, fold, outcome)
            for scheme in experiment.schemes
            for batch, folds in experiment.batches
            for fold, outcome in zip(folds, outcomes[digest(batch, scheme.key)], strict=True)
        ]
        for experiment in experiments
    ]


def run(experiments: Sequence[Experiment], runner: Runner) -> list[Scored]:
    """All three steps at once."""
    return cross_validate(experiments, runner, select(experiments, runner, discretize(experiments, runner)))
