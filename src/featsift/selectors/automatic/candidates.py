"""What AutoSelect ranks: single columns, and groups of columns that stay or go together."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from featsift.table.store import Schema


class Candidates(NamedTuple):
    of_column: np.ndarray  # the candidate that each column belongs to
    widths: np.ndarray  # how many columns each candidate has
    forced: np.ndarray  # the candidates that come first

    def columns(self, order: np.ndarray) -> np.ndarray:
        """Return the columns of some candidates, in that order."""
        place = np.full(len(self.widths), len(order))
        place[order] = np.arange(len(order))
        own = np.flatnonzero(place[self.of_column] < len(order))
        return own[np.argsort(place[self.of_column[own]], kind="stable")]

    def fitting(self, order: np.ndarray, n_columns: int) -> np.ndarray:
        """Return the first candidates of `order` that fit into a number of columns, passing over any too wide."""
        if (needed := self.widths[self.forced].sum()) > n_columns:
            raise ValueError(f"always_keep and its groups have {needed} features, but only {n_columns} are asked for.")
        taken = []
        for candidate, width in zip(order.tolist(), self.widths[order].tolist(), strict=True):
            if width <= n_columns:
                taken.append(candidate)
                n_columns -= width
        if not taken:
            raise ValueError(f"Every group of feature_groups has more than the {n_columns} feature(s) asked for.")
        return np.array(taken)


def make_candidates(schema: Schema, feature_groups: Any, forced: np.ndarray) -> Candidates:
    """Read `feature_groups`: lists of columns, a mapping to such lists, or a label for each column."""
    n_columns = len(schema.categorical)
    leader = np.arange(n_columns)
    groups = [] if feature_groups is None else feature_groups
    groups = list(groups.values() if isinstance(groups, Mapping) else groups)
    if all(is_list_like(group) for group in groups):
        grouped = np.zeros(n_columns, bool)
        for columns in (schema.find(group, "feature_groups") for group in groups):
            if len(twice := columns[grouped[columns]]):
                raise ValueError(f"feature_groups has {schema.names[twice[0]]!r} in two groups.")
            grouped[columns], leader[columns] = True, columns[:1]
    elif len(groups) == n_columns and not any(is_list_like(label) for label in groups):
        labels = pd.factorize(pd.Series(groups, dtype=object))[0]
        leader = np.where(labels < 0, leader + n_columns, labels)
    else:
        raise ValueError(
            f'feature_groups must be lists of columns, such as [["a", "b"], ["c", "d"]], or a label for each of the '
            f"{n_columns} columns."
        )
    of_column = pd.factorize(leader)[0]
    return Candidates(of_column, np.bincount(of_column), pd.unique(of_column[forced]))
