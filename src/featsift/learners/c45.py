"""C4.5, release 8 (Quinlan, 1993 and 1996)."""

from statistics import NormalDist
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from featsift.kernels.basics import starts
from featsift.kernels.entropy import n_log_n
from featsift.kernels.ranks import BY_INTERVAL, BY_VALUE, Points, Ranks
from featsift.kernels.tally import mark_present, new_sample
from featsift.kernels.tree.splits import EPSILON, Training
from featsift.kernels.work import Work
from featsift.learners.base import Allowance, FoldScorer, Learner, Trial
from featsift.learners.trees import TreeScorer, grow, probabilities
from featsift.table.points import against, merge_points, vocabulary
from featsift.table.ranking import compact_ranks, distinct_values, rank_table, refuse_huge_counts
from featsift.table.store import Table
from featsift.table.target import Target


class C45(Learner):
    """A decision tree by gain ratio, with a branch per category and pessimistic pruning.

    A row with a missing value goes down every branch, in parts.

    Parameters
    ----------
    confidence : float or None
        The confidence of the error estimates, up to 0.5. Lower prunes more, and None does not prune.
    min_leaf : int
        A split needs two branches with at least this many rows.
    categorical_features : "from_dtype", "all", or column names, numbers or a mask
        Columns of numbers to take as categories. Text, booleans and Categoricals always are.
    n_jobs : int or None
        Threads. None uses every core; the result is the same for any number.
    progress : bool
        Whether a fit that passes two seconds shows a bar.

    Attributes
    ----------
    classes_ : ndarray
        The classes that occur, sorted.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    n_nodes_, n_leaves_ : int
        The size of the tree, empty leaves included.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"sky": ["sun", "rain"] * 4, "wind": [3, 9, 4, 2, 8, 5, 7, 6]})
    >>> print(C45().fit(X, ["out", "in"] * 4).export_text())
    sky = rain: in (4)
    sky = sun: out (4)
    """

    _tie = EPSILON

    def __init__(
        self,
        *,
        confidence: float | None = 0.25,
        min_leaf: int = 2,
        categorical_features: Any = "from_dtype",
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.progress = progress

    def _training(self, ranks: Ranks, target: Target, rows: np.ndarray | None) -> Training:
        """Describe the training rows of a table: `rows`, or all of them."""
        confidence = 0.25 if self.confidence is None else self.confidence
        if not (0 < confidence <= 0.5 and self.min_leaf >= 1):
            raise ValueError(
                f"confidence must be in (0, 0.5] and min_leaf at least 1, not {confidence} and {self.min_leaf}."
            )
        present, n_present = np.ones(len(ranks.values), bool), ranks.columns["n_values"].copy()
        labels = target.codes if rows is None else target.codes[rows]
        if rows is not None:
            sample = new_sample(ranks.n_rows, rows, labels, target.n_classes)
            mark_present(ranks, sample, np.empty(len(rows), np.uint32), present, n_present)
        refuse_huge_counts(int((n_present * ranks.columns["categorical"]).max()), target.n_classes)
        many = ranks.columns["categorical"] & (n_present >= 0.3 * len(labels) - EPSILON)
        n_classes = np.count_nonzero(np.bincount(labels)) if target.declared is None else len(target.declared)
        z = NormalDist().inv_cdf(1 - confidence)
        return Training(
            ranks, n_log_n(len(labels)), present, many, int(n_classes), float(self.min_leaf), float(confidence), z
        )

    def fit(self, X: Any, y: Any) -> Self:
        table, target = self._fit_data(X, y)
        work = Work(self.n_jobs, self.progress)
        ranks = compact_ranks(table, work)
        nodes, self._counts = grow(
            table,
            self._training(ranks, target, None),
            target.codes,
            target.n_classes,
            self.confidence is not None,
            work,
        )
        self.n_nodes_, self.n_leaves_ = len(nodes), int((nodes["column"] < 0).sum())
        self._keep(nodes, table, ranks)
        self._remember_classes(target)
        return self

    def _keep(self, nodes: np.ndarray, table: Table, ranks: Ranks) -> None:
        """Renumber the splits over the columns and thresholds that the tree uses, and forget the other values."""
        inner = np.flatnonzero(nodes["column"] >= 0)
        self._columns, nodes["column"][inner] = np.unique(nodes["column"][inner].astype(np.int64), return_inverse=True)
        ranks = ranks._replace(columns=ranks.columns[self._columns])
        numeric, stride = inner[nodes["cut"][inner] >= 0], np.int64(table.n_rows + 1)
        used, place = np.unique(nodes["column"][numeric] * stride + nodes["cut"][numeric], return_inverse=True)
        columns, cuts = np.divmod(used, stride)
        start, omitted = starts(np.bincount(columns, minlength=len(self._columns))), ranks.columns["values_omitted"]
        thresholds, kept = np.empty(len(used)), ~omitted[columns]
        thresholds[kept] = ranks.values[(ranks.columns["value_start"][columns] + cuts)[kept]]
        for k in np.flatnonzero(omitted):
            own = slice(start[k], start[k + 1])
            thresholds[own] = distinct_values(table, self._columns[k])[cuts[own]]
        nodes["cut"][numeric] = place - start[nodes["column"][numeric]]
        self._nodes, self._points = nodes, merge_points(Points(thresholds, start), vocabulary(ranks))

    def _evidence(self, X: Any) -> np.ndarray:
        table = self._new_table(X)
        if self.n_nodes_ == 1:
            return np.repeat(self._counts.T / self._counts.sum(), table.n_rows, axis=1)
        ranks = rank_table(table.select(self._columns), Work(self.n_jobs, self.progress))
        ranks = against(ranks, self._points, np.where(ranks.columns["categorical"], BY_VALUE, BY_INTERVAL))
        return probabilities(ranks, self._nodes, self._counts).T

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._evidence(X)[self._sorted].T

    def fold_scorer(self, ranks: Ranks, trial: Trial, allowance: Allowance) -> FoldScorer:
        training = self._training(ranks, trial.target, trial.train)
        return TreeScorer(training, trial, self.confidence is not None, allowance)

    def export_text(self) -> str:
        """Return the tree, a branch to a line. A leaf shows its class, its training weight and its errors."""
        check_is_fitted(self)
        lines, waiting = [], [(0, 0, -1, "")]
        while waiting:
            v, parent, depth, branch = waiting.pop()
            node, text = self._nodes[v], "|   " * depth + branch
            if node["column"] < 0:
                label = self._classes[self._counts[v if node["weight"] > EPSILON else parent].argmax()]
                errors = f"/{round(node['errors'], 2):g}" if node["errors"] > EPSILON else ""
                lines.append(f"{text}{': ' if v else ''}{label} ({round(node['weight'], 2):.10g}{errors})")
                continue
            if v:
                lines.append(text)
            branches = list(enumerate(self._branches(node), node["first_child"]))
            waiting += [(child, v, depth + 1, test) for child, test in reversed(branches)]
        return "\n".join(lines)

    def _branches(self, node: Any) -> list[str]:
        j, points = int(self._columns[node["column"]]), self._points.of(node["column"])
        name, categories = self._schema.names[j], self._schema.categories.get(j)
        if node["cut"] >= 0:
            return [f"{name} {sign} {points[node['cut']]:.12g}" for sign in ("<=", ">")]
        return [f"{name} = {f'{value:.15g}' if categories is None else categories[int(value)]}" for value in points]
