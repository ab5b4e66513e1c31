"""Folds, as lists of training and test row numbers."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv
from sklearn.utils import check_random_state

from featsift.table.target import Target

Folds = list[tuple[np.ndarray, np.ndarray]]

MANY_GROUPS = 500  # more are dealt round, since scikit-learn balances its folds in a Python loop over the groups


def make_folds(
    cv: Any, y: Any, groups: Any = None, random_state: Any = 0, n_repeats: int = 1, *, as_published: bool = False
) -> Folds:
    """Return the folds of a scikit-learn splitter, an iterable of splits, or a number of folds.

    A number gives `n_repeats` shuffled runs, stratified for classes and keeping any groups whole. With fewer rows or
    groups than that number, each is a fold. None is scikit-learn's five unshuffled folds, stratified for classes; or
    with groups, the number 5. With `as_published`, None is never stratified, and groups are never dealt round.
    """
    target = Target.from_data(y)
    n_rows = len(target)
    if groups is not None and len(groups) != n_rows:
        raise ValueError(f"groups has {len(groups)} entries, but there are {n_rows} rows.")
    if cv is None and groups is not None and not as_published:
        cv = 5
    if not isinstance(cv, int | np.integer):
        splitter = check_cv(cv, target.codes, classifier=not (target.is_numeric or as_published))
        splits = splitter.split(np.empty((n_rows, 0)), target.codes, groups)
        folds = [(np.arange(n_rows)[train], np.arange(n_rows)[test]) for train, test in splits]
        if not folds or not all(len(train) and len(test) for train, test in folds):
            raise ValueError("cv gave no folds, or an empty one. A generator is used up by one fit: pass a list.")
        return folds
    group_of = np.arange(n_rows) if groups is None else pd.factorize(np.ravel(groups), use_na_sentinel=False)[0]
    n_groups = int(group_of.max()) + 1
    n_folds = min(int(cv), n_groups)
    if n_folds < 2 or n_repeats < 1:
        raise ValueError(f"Cross-validation needs two folds and one run or more, but has {n_folds} and {n_repeats}.")
    seeded = isinstance(random_state, int | np.integer)
    random = np.random.default_rng(random_state) if seeded else check_random_state(random_state)
    folds = []
    for _ in range(n_repeats):
        if groups is None:
            fold_of = _deal(target, random.permutation(n_rows), n_folds)
        elif n_groups > MANY_GROUPS and not as_published:
            fold_of = _deal_groups(target, group_of, n_folds, random)
        else:
            fold_of = _balance_groups(target, groups, n_folds, random)
        folds += [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in np.unique(fold_of)]
    return folds


def _deal(target: Target, order: np.ndarray, n_folds: int) -> np.ndarray:
    """Deal the rows round in this order, class by class. Unlike StratifiedKFold, this takes classes of any size."""
    if not target.is_numeric:
        first_row = np.unique(target.codes, return_index=True)[1]
        order = order[np.argsort(first_row[target.codes[order]], kind="stable")]
    fold_of = np.empty(len(order), np.int64)
    fold_of[order] = np.arange(len(order)) % n_folds
    return fold_of


def _deal_groups(target: Target, group_of: np.ndarray, n_folds: int, random: Any) -> np.ndarray:
    """Deal shuffled groups round, the largest first, each with the class of its first row."""
    _, first_rows, sizes = np.unique(group_of, return_index=True, return_counts=True)
    order = random.permutation(len(sizes))
    return _deal(target.take(first_rows), order[np.argsort(-sizes[order], kind="stable")], n_folds)[group_of]


def _balance_groups(target: Target, groups: Any, n_folds: int, random: Any) -> np.ndarray:
    stratify = not target.is_numeric and np.bincount(target.codes).min() >= n_folds
    splitter = (StratifiedGroupKFold if stratify else GroupKFold)(
        n_folds, shuffle=True, random_state=int(random.choice(2**31))
    )
    fold_of = np.empty(len(target), np.int64)
    for fold, (_, test) in enumerate(splitter.split(fold_of, target.codes, groups)):
        fold_of[test] = fold
    return fold_of
