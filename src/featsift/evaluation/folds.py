"""The outer folds of a study: which rows train, which test, and which lose their labels."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from featsift.learners.folds import make_folds
from featsift.table.target import Target

RowNumbers = np.ndarray
Split = tuple[RowNumbers, RowNumbers]
TESTED_IN_TIME = 0.6  # of the periods; the first ones only ever train


class Fold(NamedTuple):
    """Row numbers over one table. Every scheme of a study meets the same folds."""

    train: RowNumbers
    test: RowNumbers
    repeat: int = 0
    number: int = 0
    labelled_share: float = 1.0
    hidden: RowNumbers = np.empty(0, np.intp)  # training rows whose labels are withheld
    columns: RowNumbers | None = None  # where the training rows decide which columns exist, as with a vocabulary


def cross_validation(
    y: Any, groups: RowNumbers | None, n_folds: int, repeats: int, seed: int, as_published: bool = False
) -> Iterator[Fold]:
    """Repeated k-fold, stratified for classes. Asking for more repeats leaves the earlier ones as they were."""
    for repeat in range(repeats):
        for number, (train, test) in enumerate(
            make_folds(n_folds, y, groups, random_state=seed + repeat, as_published=as_published)
        ):
            yield Fold(train, test, repeat, number)


def holdout(
    y: Any, groups: RowNumbers | None, test_share: float, repeats: int, seed: int, given: Split | None = None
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


def periods_of(times: np.ndarray, n_train: int | None = None) -> RowNumbers:
    """Each row's period: about √rows of them, from 10 to 50, with as many training rows each. Equal times share one."""
    known = np.sort(times[:n_train])
    n_periods = int(np.clip(np.sqrt(len(known)), 10, 50))
    return np.unique(np.searchsorted(known, times) * n_periods // len(known), return_inverse=True)[1]


def forward_in_time(
    periods: RowNumbers, groups: RowNumbers | None, n_folds: int, test_share: float | None
) -> Iterator[Fold]:
    """Folds that test the last periods in turn, each after training on all earlier rows that share no group with them.

    Where groups last through time, a fold tests only some of the groups, so that the others are left to train on.
    """
    n_periods = periods.max() + 1
    tested = np.arange(max(round(n_periods * (1 - (test_share or TESTED_IN_TIME))), 1), n_periods)
    if not len(tested):
        raise ValueError("the rows have too few different times to train on the earlier and test on the later.")
    for number, own in enumerate(np.array_split(tested, 1 if test_share else min(n_folds, len(tested)))):
        train, test = np.flatnonzero(periods < own[0]), np.flatnonzero(np.isin(periods, own))
        if groups is not None:
            present = np.unique(groups[test])
            if np.isin(groups[train], present).mean() > 0.5:
                test = test[np.isin(groups[test], present[number % len(present) :: n_folds])]
            train = train[~np.isin(groups[train], groups[test])]
        yield Fold(train, test, 0, number)


def at_most(fold: Fold, y: Any, n_train: int, n_test: int) -> Fold:
    """The fold with a stratified sample of its training rows, and of its test rows, where it has more."""
    random = np.random.default_rng([fold.repeat, fold.number, 2])
    train, test = (
        rows if len(rows) <= most else np.sort(interleaved(y, rows, random)[:most])
        for rows, most in ((fold.train, n_train), (fold.test, n_test))
    )
    return fold._replace(train=train, test=test)


def withhold_labels(folds: Iterable[Fold], y: Any, shares: Sequence[float], seed: int) -> Iterator[Fold]:
    """Each fold once per share of its training rows that stay labelled. A larger share adds rows to a smaller."""
    for fold in folds:
        rows = interleaved(y, fold.train, np.random.default_rng([seed, fold.repeat, fold.number, 1]))
        for share in shares:
            n_labelled = max(round(share * len(rows)), 2)
            train, hidden = np.sort(rows[:n_labelled]), np.sort(rows[n_labelled:])
            yield fold if share == 1 else fold._replace(labelled_share=share, train=train, hidden=hidden)


def interleaved(y: Any, rows: RowNumbers, random: np.random.Generator) -> RowNumbers:
    """The rows shuffled so that every prefix is stratified, and starts with one row of each class."""
    rows = random.permutation(rows)
    target = Target.from_data(y)
    if target.is_numeric:
        return rows
    classes = target.codes[rows]
    place = np.empty(len(rows))
    for code in np.unique(classes):
        members = classes == code
        place[members] = np.arange(members.sum()) / members.sum()
    return rows[np.argsort(place, kind="stable")]
