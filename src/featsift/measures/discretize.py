"""Learning where to cut numeric columns."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from featsift.kernels.basics import starts
from featsift.kernels.cuts.points import mdl_cuts, quantile_cuts
from featsift.kernels.entropy import n_log_n
from featsift.kernels.ranks import Points, Ranks
from featsift.kernels.tally import new_sample, new_tally
from featsift.kernels.work import Work
from featsift.table.encode import encode
from featsift.table.ranking import map_ranks, rank_table
from featsift.table.store import Table
from featsift.table.target import Target

FEW_VALUES = 10
MOST_BINS = 5
RULES = ("mdl", "mdl_published", "bins")


class Cuts(NamedTuple):
    """The cut points of a table's columns."""

    values: np.ndarray
    start: np.ndarray  # column j has values[start[j]:start[j + 1]]
    as_is: np.ndarray  # mask: columns whose values are already the levels

    @staticmethod
    def join(parts: "list[Cuts]") -> "Cuts":
        values, sizes, as_is = zip(*((part.values, np.diff(part.start), part.as_is) for part in parts), strict=True)
        return Cuts(np.concatenate(values), starts(np.concatenate(sizes)), np.concatenate(as_is))

    @property
    def points(self) -> Points:
        return Points(self.values, self.start)


def bins_for(n_rows: int) -> int:
    """Up to five bins, and no more than leave five rows for each cell of a pair of columns."""
    return int(np.clip(np.sqrt(n_rows / 5), 2, MOST_BINS))


class Rule:
    """A way to cut, ready for any chunk of a table's columns: "mdl", "mdl_published", "bins" or a number of bins."""

    def __init__(self, rule: str | int, target: Target) -> None:
        if rule not in RULES and not (isinstance(rule, int | np.integer) and rule >= 2):
            raise ValueError(
                f"discretizer must be one of {RULES}, a number of bins from 2, or a transformer, not {rule!r}."
            )
        self.rule, self.supervised = rule, str(rule).startswith("mdl")
        n_rows = len(target)
        labels, n_classes = (target.codes, target.n_classes) if self.supervised else (np.zeros(n_rows), 1)
        self.sample = new_sample(n_rows, np.arange(n_rows), labels, n_classes)

    def cut(self, ranks: Ranks) -> Cuts:
        n_classes, as_is = len(self.sample.totals), ranks.columns["categorical"].copy()
        if not self.supervised:
            as_is |= ranks.columns["n_values"] <= FEW_VALUES
        out = np.empty(len(ranks.values)), np.zeros(len(as_is), np.int64)
        if self.supervised and not as_is.all():
            space = np.empty((2, n_classes), np.int64), np.empty(ranks.n_rows + 1, np.int64)
            mdl_cuts(
                ranks, self.sample, self.rule == "mdl", n_log_n(ranks.n_rows), new_tally(ranks, n_classes), space, out
            )
        elif not as_is.all():
            n_bins = bins_for(ranks.n_rows) if self.rule == "bins" else int(self.rule)
            quantile_cuts(ranks, self.sample, ~as_is, n_bins, new_tally(ranks, 1), out)
        start = starts(out[1])
        return Cuts(out[0][: start[-1]].copy(), start, as_is)


def as_levels(target: Target) -> Target:
    """Return classes as they are, and a numeric target in the bins that a numeric column would get."""
    if not target.is_numeric:
        return target
    ranks = rank_table(encode(target.codes[:, None]), Work(1))
    cuts = Rule("bins", target).cut(ranks)
    return Target.from_data(target.codes if cuts.as_is[0] else np.searchsorted(cuts.values, target.codes), "classes")


def cuts_by(discretizer: Any, table: Table, target: Target, work: Work) -> Cuts:
    """Return the cuts of a rule or of a transformer that has `cut_points_` or `bin_edges_`. `Cuts` pass through."""
    if isinstance(discretizer, Cuts):
        if len(discretizer.as_is) != table.shape[1]:
            raise ValueError(f"The cuts are for {len(discretizer.as_is)} columns, but X has {table.shape[1]}.")
        return discretizer
    sizes, as_is = np.zeros(table.shape[1], np.int64), table.categorical
    if not hasattr(discretizer, "fit"):
        rule = Rule(discretizer, as_levels(target))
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
    return Cuts(np.concatenate(points).astype(np.float64), starts(sizes), as_is.copy())


def learn_cuts(X: Any, y: Any, rule: Any, n_jobs: int | None = None, as_published: bool = False) -> Cuts:
    """Learn the cuts that a selector with `discretizer=rule` would, to pass to it in the rule's place."""
    return cuts_by(rule, encode(X), Target.from_data(y), Work(n_jobs))
