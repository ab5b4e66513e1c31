"""From a study's `split` to the folds of one data set."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from featsift.evaluation.folds import Fold, Split, at_most, cross_validation, forward_in_time, holdout, withhold_labels
from featsift.study.defaults import Defaults
from featsift.study.loading import Prepared
from featsift.study.schema import Study

MOST_TRAINING_ROWS, MOST_TEST_ROWS = 100_000, 50_000  # of a report's fold


class PlannedFolds(NamedTuple):
    """As in `Plan`."""

    folds: list[Fold]
    holdout: Split | None
    report_folds: list[Fold]


def plan_folds(study: Study, prepared: Prepared, defaults: Defaults) -> PlannedFolds:
    dataset, target, split = prepared.dataset, prepared.problem.target, study.split
    repeats, folds = split.repeats or 1, list[Fold]()
    if dataset.split and (study.is_report or (prepared.periods is not None and not split.folds)):
        folds = [Fold(*dataset.split)]
    elif prepared.periods is not None and split.test_share:
        folds = list(forward_in_time(prepared.periods, dataset.groups, defaults.folds, split.test_share))
    elif split.test_share or (dataset.split and not split.folds):
        folds = list(holdout(target, dataset.groups, split.test_share or 0, repeats, study.seed, dataset.split))
    only = (folds[0].train, folds[0].test) if len(folds) == 1 else None
    folds = folds or _cross_validation(study, prepared, defaults, np.arange(len(target)))
    inner = (_cross_validation(study, prepared, defaults, only[0]) if only else folds) if study.is_report else []
    shares = withhold_labels(folds, target, sorted(set(study.labelled_shares)), study.seed)
    return PlannedFolds(_with_columns(study, prepared, shares), only, _with_columns(study, prepared, inner))


def _cross_validation(study: Study, prepared: Prepared, defaults: Defaults, rows: np.ndarray) -> list[Fold]:
    """Folds over these rows, as row numbers of the whole table."""
    target, n_folds = prepared.problem.target, study.split.folds or defaults.folds
    groups = None if prepared.dataset.groups is None else prepared.dataset.groups[rows]
    if prepared.periods is None:
        repeats = study.split.repeats or defaults.repeats
        folds = cross_validation(target.take(rows), groups, n_folds, repeats, study.seed, study.as_published)
    else:
        folds = forward_in_time(prepared.periods[rows], groups, n_folds, None)
    whole = [fold._replace(train=rows[fold.train], test=rows[fold.test]) for fold in folds]
    if prepared.periods is not None:  # the first periods may hold one class only
        whole = [fold for fold in whole if len(np.unique(target.codes[fold.train])) > 1] or whole
    return [at_most(fold, target, MOST_TRAINING_ROWS, MOST_TEST_ROWS) for fold in whole] if study.is_report else whole


def _with_columns(study: Study, prepared: Prepared, folds: Iterable[Fold]) -> list[Fold]:
    """Where a fold's training rows decide which columns exist, those that are always kept exist too."""
    dataset = prepared.dataset
    if not dataset.min_rows:
        return list(folds)
    always = np.flatnonzero(np.isin(dataset.names, study.datasets[prepared.problem.name].always_keep))
    return [fold._replace(columns=np.union1d(dataset.columns_for(fold.train), always)) for fold in folds]
