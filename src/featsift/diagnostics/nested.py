"""Choosing a scheme (a selector, a learner and a size) without looking at the rows that then score it.

The best of many cross-validated scores is too good, since it was picked for being high. So each outer fold runs all
the schemes again on folds inside its own training rows, and only the winner there is scored on its test rows.
Tables of scores have the columns of `scores.csv`, and `split`: the place of the outer fold in its list.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from featsift.evaluation.folds import Split, cross_validation

SCHEME = ["selector", "learner", "size"]
INNER_FOLDS = 3
MARGIN = 0.5  # standard errors


def folds_within(
    rows: np.ndarray, y: Any, groups: np.ndarray | None, n_folds: int, n_repeats: int = 1, seed: int = 0
) -> list[Split]:
    """Folds over these rows alone, as row numbers of the whole table."""
    groups = None if groups is None else groups[rows]
    n_units = len(rows) if groups is None else len(np.unique(groups))
    labels = pd.Series(y).iloc[rows].array
    folds = list(cross_validation(labels, groups, min(n_folds, n_units), n_repeats, seed)) if n_units > 1 else []
    if not folds or any(len(labels[fold.train].unique()) < 2 for fold in folds):
        units = "rows" if groups is None else "groups"
        raise ValueError(
            f"Too few {units}: a report needs folds within its folds, each with two values of the target to learn "
            f"from. That takes at least three {units} of each of two classes."
        )
    return [(rows[fold.train], rows[fold.test]) for fold in folds]


def inner_scores(
    evaluate: Callable[[list[Split]], pd.DataFrame],
    folds: Sequence[Split],
    y: Any,
    groups: np.ndarray | None,
    seed: int,
) -> pd.DataFrame:
    """Every scheme's scores on folds inside the training rows of each outer fold."""
    inner = [folds_within(train, y, groups, INNER_FOLDS, seed=seed) for train, _ in folds]
    splits = np.repeat(np.arange(len(folds)), [len(own) for own in inner])
    scores = evaluate([fold for own in inner for fold in own])
    return scores.assign(split=splits[scores["fold"].to_numpy(int)])


def best_schemes(scores: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """For each value of `by`, the scheme with the fewest features of those that score about as well as the best.

    That is Breiman's rule, since the very best mean tends to carry columns that add nothing. The margin is half his
    one standard error, which would also lose weak features that are real.
    """
    schemes = scores.groupby(list(dict.fromkeys([*by, *SCHEME])), sort=False, dropna=False).agg(
        score=("score", "mean"), spread=("score", "std"), n_folds=("fold", "nunique"), n_features=("n_features", "mean")
    )
    schemes = schemes.round(12).reset_index().sort_values("score", ascending=False, kind="stable")
    # Repeats bring no new rows, so the standard error counts the folds of one.
    schemes["floor"] = schemes["score"] - MARGIN * schemes["spread"].fillna(0) / np.sqrt(schemes["n_folds"])
    floor = schemes.groupby([schemes[key] for key in by] or np.zeros(len(schemes)))["floor"].transform("first")
    near = schemes[(schemes["score"] >= floor) | floor.isna()].sort_values("n_features", kind="stable")
    return near.drop_duplicates(list(by)) if by else near.head(1)


def nested_scores(outer: pd.DataFrame, inner: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """The rows of `outer` for the scheme that each split's `inner` scores choose, for each value of `by`."""
    keys = ["split", *SCHEME]
    return outer.merge(best_schemes(inner, ["split", *by])[keys], on=keys)
