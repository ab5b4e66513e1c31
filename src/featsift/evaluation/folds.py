"""The outer folds of a study: which rows train, which test, and which lose their labels."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from featsift.learners.folds import make_folds

Rows = np.ndarray
Split = tuple[Rows, Rows]


class Fold(NamedTuple):
    """Row numbers over one table. Every scheme of a study meets the same folds."""

    train: Rows
    test: Rows
    repeat: int = 0
    number: int = 0
    labelled_share: float = 1.0
    hidden: Rows = np.empty(0, np.intp)  # training rows whose labels are withheld
    columns: Rows | None = None  # where the training rows decide which columns exist, as with a vocabulary


def cross_validation(y: Any, groups: Rows | None, n_folds: int, repeats: int, seed: int) -> Iterator[Fold]:
    """Repeated k-fold, stratified for classes. Asking for more repeats leaves the earlier ones as they were."""
    for repeat in range(repeats):
        for number, (train, test) in enumerate(make_folds(n_folds, y, groups, random_state=seed + repeat)):
            yield Fold(train, test, repeat, number)


def holdout(
    y: Any, groups: Rows | None, test_share: float, repeats: int, seed: int, given: Split | None = None
) -> Iterator[Fold]:
    """One split per repeat. A data set's `given` split is repeat 0, and sets the sizes of the seeded ones."""
    n_test = len(given[1]) if given else min(max(round(test_share * len(y)), 1), len(y) - 1)
    for repeat in range(repeats):
        if given and repeat == 0:
            yield Fold(*given)
            continue
        random = np.random.default_rng([seed, repeat])
        if groups is None:
            tested = np.ones(len(y), bool)
            tested[interleaved(y, np.arange(len(y)), random)[:-n_test]] = False
        else:
            shuffled = random.permutation(np.unique(groups))
            n_groups = np.searchsorted(np.cumsum(np.bincount(groups)[shuffled]), n_test) + 1
            tested = np.isin(groups, shuffled[: min(n_groups, len(shuffled) - 1)])
        yield Fold(np.flatnonzero(~tested), np.flatnonzero(tested), repeat)


def withhold_labels(folds: Iterable[Fold], y: Any, shares: Sequence[float], seed: int) -> Iterator[Fold]:
    """Each fold once per share of its training rows that stay labelled. A larger share adds rows to a smaller."""
    for fold in folds:
        rows = interleaved(y, fold.train, np.random.default_rng([seed, fold.repeat, fold.number, 1]))
        for share in shares:
            n_labelled = max(round(share * len(rows)), 2)
            cut = {"train": np.sort(rows[:n_labelled]), "hidden": np.sort(rows[n_labelled:])}
            yield fold if share == 1 else fold._replace(labelled_share=share, **cut)  # type: ignore[arg-type]


def interleaved(y: Any, rows: Rows, random: np.random.Generator) -> Rows:
    """The rows shuffled so that every prefix is stratified, and starts with one row of each class."""
    rows = random.permutation(rows)
    if not isinstance(y.dtype, pd.CategoricalDtype):
        return rows
    classes = pd.Categorical(y).codes[rows]
    place = np.empty(len(rows))
    for code in np.unique(classes):
        members = classes == code
        place[members] = np.arange(members.sum()) / members.sum()
    return rows[np.argsort(place, kind="stable")]
