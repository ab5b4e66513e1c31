"""Folds, as lists of training and test row numbers."""

from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv
from sklearn.utils import check_random_state

from featsift.table.target import Target

Folds = list[tuple[np.ndarray, np.ndarray]]


def make_folds(cv: Any, y: Any, groups: Any = None, random_state: Any = 0, n_repeats: int = 1) -> Folds:
    """Return the folds of a scikit-learn splitter, an iterable of splits, or a number of folds.

    A number gives `n_repeats` shuffled runs, stratified for classes and keeping any groups whole. With fewer rows or
    groups than that number, each is a fold.
    """
    target = Target.from_data(y)
    n_rows = len(target)
    if groups is not None and len(groups) != n_rows:
        raise ValueError(f"groups has {len(groups)} entries, but there are {n_rows} rows.")
    if not isinstance(cv, int | np.integer):
        splits = check_cv(cv).split(np.empty((n_rows, 0)), target.codes, groups)
        folds = [(np.arange(n_rows)[train], np.arange(n_rows)[test]) for train, test in splits]
        if not folds or not all(len(train) and len(test) for train, test in folds):
            raise ValueError("cv gave no folds, or an empty one. A generator is used up by one fit: pass a list.")
        return folds
    n_folds = min(int(cv), n_rows if groups is None else len(set(np.asarray(groups).tolist())))
    if n_folds < 2 or n_repeats < 1:
        raise ValueError(f"Cross-validation needs two folds and one run or more, but has {n_folds} and {n_repeats}.")
    seeded = isinstance(random_state, int | np.integer)
    random = np.random.default_rng(random_state) if seeded else check_random_state(random_state)
    folds = []
    for _ in range(n_repeats):
        fold_of = _deal(target, n_folds, random) if groups is None else _deal_groups(target, groups, n_folds, random)
        folds += [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in np.unique(fold_of)]
    return folds


def _deal(target: Target, n_folds: int, random: Any) -> np.ndarray:
    """Deal shuffled rows round, class by class. Unlike StratifiedKFold, this takes classes of any size."""
    order = random.permutation(len(target))
    if target.classes is not None:
        first_row = np.unique(target.codes, return_index=True)[1]
        order = order[np.argsort(first_row[target.codes[order]], kind="stable")]
    fold_of = np.empty(len(order), np.int64)
    fold_of[order] = np.arange(len(order)) % n_folds
    return fold_of


def _deal_groups(target: Target, groups: Any, n_folds: int, random: Any) -> np.ndarray:
    stratify = target.classes is not None and np.bincount(target.codes).min() >= n_folds
    splitter = (StratifiedGroupKFold if stratify else GroupKFold)(
        n_folds, shuffle=True, random_state=int(random.choice(2**31))
    )
    fold_of = np.empty(len(target), np.int64)
    for fold, (_, test) in enumerate(splitter.split(fold_of, target.codes, groups)):
        fold_of[test] = fold
    return fold_of
