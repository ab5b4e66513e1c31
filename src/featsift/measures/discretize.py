"""Learning where to cut numeric columns."""

import functools
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtri
from sklearn.base import clone

from featsift.kernels.basics import starts
from featsift.kernels.cuts.points import TREND, Binning, CutSpace, Found, fingerprint_ranks, mdl_cuts, quantile_cuts
from featsift.kernels.entropy import n_log_n
from featsift.kernels.ranks import Points, Ranks
from featsift.kernels.tally import Sample, new_sample, new_tally
from featsift.kernels.work import Work
from featsift.table.encode import encode
from featsift.table.points import select_points
from featsift.table.ranking import map_ranks, rank_table
from featsift.table.store import Table
from featsift.table.target import Target

FEW_VALUES = 10
MOST_BINS = 5
ROWS_PER_CELL = 5
LEVEL = 0.01  # of the tests that say whether a column is relevant
STRONG_LEVEL = 0.1  # of the rank test on a column's bins, which decides whether to sort the column
RULES = ("mdl", "mdl_published", "bins")


class Cuts(NamedTuple):
    """The cut points of a table's columns."""

    values: np.ndarray
    start: np.ndarray  # column j has values[start[j]:start[j + 1]]
    as_is: np.ndarray  # mask: columns whose values are already the levels
    trends: np.ndarray  # TREND by column, or empty if the rule does not measure them
    by_mdl: bool = False

    @staticmethod
    def join(parts: "list[Cuts]") -> "Cuts":
        fields = ((part.values, np.diff(part.start), part.as_is, part.trends) for part in parts)
        values, sizes, as_is, trends = map(np.concatenate, zip(*fields, strict=True))
        return Cuts(values, starts(sizes), as_is, trends, parts[0].by_mdl)

    def select(self, columns: np.ndarray) -> "Cuts":
        trends = self.trends[columns] if len(self.trends) else self.trends
        return Cuts(*select_points(self.points, columns), self.as_is[columns], trends, self.by_mdl)

    @property
    def points(self) -> Points:
        return Points(self.values, self.start)


def bins_for(n_rows: int) -> int:
    """Up to five bins, and no more than leave five rows for each cell of a pair of columns."""
    return int(np.clip(np.sqrt(n_rows / ROWS_PER_CELL), 2, MOST_BINS))


@functools.lru_cache(maxsize=2)
def _row_weights(n_rows: int) -> np.ndarray:
    """A fixed random word for each row, and then their sum."""
    weights = np.random.PCG64(0).random_raw(n_rows + 1)
    weights[-1] = weights[:-1].sum()
    return weights


class Rule:
    """A way to cut, ready for any chunk of a table's columns: "mdl", "mdl_published", "bins" or a number of bins.

    Unless `as_published`, it measures each column's trend with the class, and departs from the published rule where
    that would lose a clear signal. What is clear depends on `n_columns`, as each column is one more chance to err.
    """

    def __init__(self, rule: str | int, target: Target, n_columns: int = 1, as_published: bool = True) -> None:
        if rule not in RULES and not (isinstance(rule, int | np.integer) and rule >= 2):
            raise ValueError(
                f"discretizer must be one of {RULES}, a number of bins from 2, or a transformer, not {rule!r}."
            )
        self.rule, self.by_mdl, self.as_published = rule, str(rule).startswith("mdl"), as_published
        n_rows, reads_labels = len(target), self.by_mdl or not as_published
        labels, n_classes = (target.codes, target.n_classes) if reads_labels else (np.zeros(n_rows), 1)
        self.n_rows, self.labels, self.n_classes, self.n_columns = n_rows, labels, n_classes, n_columns
        self.n_bins = bins_for(n_rows) if isinstance(rule, str) else int(rule)
        self.most_values_as_is = FEW_VALUES if not self.by_mdl else -1 if as_published else 2

    @functools.cached_property
    def sample(self) -> Sample:
        return new_sample(self.n_rows, np.arange(self.n_rows), self.labels, self.n_classes)

    def cut(self, ranks: Ranks) -> Cuts:
        as_is = ranks.columns["categorical"] | (ranks.columns["n_values"] <= self.most_values_as_is)
        trends = np.zeros(0 if self.as_published else len(as_is), TREND)
        found = Found(np.empty(len(ranks.values)), np.zeros(len(as_is), np.int64), trends)
        if not as_is.all():
            self._find(ranks, ~as_is, found)
        start = starts(found.n_cuts)
        return Cuts(found.cuts[: start[-1]].copy(), start, as_is, trends, self.by_mdl)

    def _critical(self, level: float) -> float:
        return float(chdtri(max(self.n_classes - 1, 1), level))

    def binning(self) -> Binning:
        # A cut that follows the labels must also pay for naming its column, so that noise very seldom gets one.
        least_saving = float(np.log2(max(self.n_columns, 100))) if self.rule == "bins" else np.inf
        least = self._critical(STRONG_LEVEL), self._critical(LEVEL), least_saving
        counts = np.empty((self.n_bins + 1, self.n_classes), np.int64)
        return Binning(self.most_values_as_is, *least, n_log_n(self.n_rows), counts)

    def _find(self, ranks: Ranks, which: np.ndarray, out: Found) -> None:
        n_rows, n_classes = self.n_rows, self.n_classes
        counts, pending = np.empty((2, n_classes), np.int64), np.empty(n_rows + self.n_bins, np.int64)
        space = CutSpace(new_tally(ranks, n_classes), counts, np.empty(n_classes), pending)
        if self.by_mdl:
            # The best of many cuts overstates a column's information, so even a narrow table overrules MDL only rarely.
            least_trend = self._critical(LEVEL / max(self.n_columns, 20))
            mdl_cuts(ranks, self.sample, which, self.rule == "mdl", least_trend, n_log_n(n_rows), space, out)
        else:
            quantile_cuts(ranks, self.sample, which, self.binning(), space, out)
        if not self.as_published:
            fingerprint_ranks(ranks, which, _row_weights(n_rows), out.trends)


def as_levels(target: Target) -> Target:
    """Return classes as they are, and a numeric target in the bins that a numeric column would get."""
    if not target.is_numeric:
        return target
    ranks = rank_table(encode(target.codes[:, None]), Work(1))
    cuts = Rule("bins", target).cut(ranks)
    return Target.from_data(target.codes if cuts.as_is[0] else np.searchsorted(cuts.values, target.codes), "classes")


def cuts_by(discretizer: Any, table: Table, target: Target, work: Work, as_published: bool) -> Cuts:
    """Return the cuts of a rule or of a transformer that has `cut_points_` or `bin_edges_`. `Cuts` pass through."""
    if isinstance(discretizer, Cuts):
        if len(discretizer.as_is) != table.shape[1]:
            raise ValueError(f"The cuts are for {len(discretizer.as_is)} columns, but X has {table.shape[1]}.")
        return discretizer
    sizes, as_is = np.zeros(table.shape[1], np.int64), table.categorical
    if not hasattr(discretizer, "fit"):
        rule = Rule(discretizer, as_levels(target), table.shape[1], as_published)
        if not as_is.all():
            return Cuts.join(map_ranks(table, lambda ranks, _: rule.cut(ranks), work, "discretizing"))
    points = [np.empty(0)]
    if not as_is.all():
        fitted = clone(discretizer).fit(table.select(~as_is).to_data(), as_levels(target).codes)
        if not hasattr(fitted, "cut_points_") and not hasattr(fitted, "bin_edges_"):
            raise ValueError(f"A discretizer needs cut_points_ or bin_edges_, and {discretizer!r} has neither.")
        # scikit-learn's bins are closed on the left and ours on the right, so an edge moves to just below itself.
        points = getattr(fitted, "cut_points_", None) or [
            edges[1:-1] - 4e-12 * abs(edges[1:-1]) - 1e-300 for edges in fitted.bin_edges_
        ]
        sizes[~as_is] = [len(own) for own in points]
    return Cuts(np.concatenate(points).astype(np.float64), starts(sizes), as_is.copy(), np.empty(0, TREND))


def learn_cuts(X: Any, y: Any, rule: Any, n_jobs: int | None = None, as_published: bool = False) -> Cuts:
    """Learn the cuts that a selector with this `discretizer` and `as_published` would, to pass in the rule's place."""
    return cuts_by(rule, encode(X), Target.from_data(y), Work(n_jobs), as_published)
