"""The report's model fitted again on given lists of columns, on the folds that scored the list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from featsift.evaluation.cache import digest
from featsift.evaluation.cells import Problem, Scheme, fit_and_measure
from featsift.evaluation.experiment import Experiment
from featsift.evaluation.folds import Fold, at_most
from featsift.evaluation.metrics import confidences
from featsift.evaluation.runner import Runner

Lists = dict[tuple[int, int], list[list[int]]]  # by a fold's repeat and number


@dataclass(frozen=True)
class Refits:
    """An experiment of one scheme, of which only the learner and the first metric are used."""

    experiment: Experiment
    runner: Runner

    def cheaper(self, n_folds: int, n_rows: int) -> Self:
        """On the last `n_folds` folds, with at most `n_rows` to train and as many to test."""
        y = self.experiment.problem.target
        folds = [at_most(fold, y, n_rows, n_rows) for fold in self.experiment.folds[-n_folds:]]
        return replace(self, experiment=replace(self.experiment, folds=folds))

    def scores(self, lists: Sequence[Any], step: str) -> np.ndarray:
        """The held-out score [fold, list]."""
        return np.array(self._run(_scores, [lists] * len(self.experiment.folds), step), float)

    def scores_by_fold(self, lists: Sequence[Sequence[Any]], step: str) -> np.ndarray:
        """Likewise, where each fold has lists of its own."""
        return np.array(self._run(_scores, lists, step), float)

    def predictions(self, lists: Sequence[Any], step: str) -> list[np.ndarray]:
        """With each fold's own list: its test rows' predicted numbers [row, 1], or confidences [row, class]."""
        return self._run(_predictions, [[columns] for columns in lists], step)

    def _run(self, task: Callable[..., Any], lists: Sequence[Sequence[Any]], step: str) -> list[Any]:
        experiment, scheme = self.experiment, self.experiment.schemes[0]
        by_fold = {
            (fold.repeat, fold.number): [sorted(map(int, columns)) for columns in own]
            for fold, own in zip(experiment.folds, lists, strict=True)
        }
        key = digest(task.__name__, scheme.key, list(by_fold.values()))
        jobs = experiment.jobs(task, (scheme, by_fold), key, f"learner {scheme.learner_label}", {}, None)
        finished = self.runner.run(jobs, step)
        return [result for job in jobs for result in finished[job.key]]


def _fits(problem: Problem, fold: Fold, scheme: Scheme, lists: Lists) -> Any:
    """For each of the fold's lists: the fitted model, its first score, and the test rows."""
    own = lists[fold.repeat, fold.number]
    used = np.unique([column for columns in own for column in columns]).astype(np.int64)
    train, test = problem.part(fold.train, used), problem.part(fold.test, used)
    for columns in own:
        parts = [part.select(np.searchsorted(used, columns)) for part in (train, test)]
        model, (score,) = fit_and_measure(problem, fold, scheme._replace(metrics=scheme.metrics[:1]), *parts)
        yield model, score, parts[1] if columns else fold.test


def _scores(problem: Problem, fold: Fold, request: tuple[Scheme, Lists]) -> list[float]:
    return [score for _, score, _ in _fits(problem, fold, *request)]


def _predictions(problem: Problem, fold: Fold, request: tuple[Scheme, Lists]) -> np.ndarray:
    model, _, rows = next(_fits(problem, fold, *request))
    if problem.target.is_numeric:
        return np.asarray(model.predict(rows), float).reshape(-1, 1)
    same = model.classes_[:, None] == problem.target.classes  # a fold may lack a class
    return confidences(model, rows) @ same.astype(float)
