"""One cell of a study: cut, rank, choose a size and fit on a fold's training rows, then score on its test rows.

A cell equals `Pipeline([RankCV(selector, learner), learner])`, or the selector alone with a fixed size, fitted on the
training rows. It comes in three steps so that selectors can share the cuts, and learners the rankings. Only `score`
looks at the labels of test rows, and only to compare predictions with them.
"""

import time
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_selection import RFE
from sklearn.utils.validation import has_fit_parameter

from featsift.evaluation.folds import Fold
from featsift.evaluation.foreign import Encoded, Encoder, is_ours, read_ranking
from featsift.evaluation.metrics import measure, scoring, suits_numbers
from featsift.kernels.jit import compile_seconds
from featsift.learners.folds import make_folds
from featsift.learners.subsets import best_size, prefix_scores
from featsift.measures.discretize import Cuts, learn_cuts
from featsift.measures.orders import put_first
from featsift.table.encode import encode
from featsift.table.store import Table
from featsift.table.target import Target

Sizes = Sequence[int] | Literal["cv", "own"]
CURVE_SIZES = [*range(1, 64), *(int(64 * 1.25**step) for step in range(50))]


@dataclass(frozen=True)
class Problem:
    """A data set, encoded once. Rows of `table` past the last label have none."""

    table: Table
    target: Target
    labels: np.ndarray  # the target as a learner predicts it
    groups: np.ndarray | None = None
    always_keep: tuple[int, ...] = ()

    def part(self, rows: np.ndarray, columns: np.ndarray | None = None) -> Table:
        return (self.table if columns is None else self.table.select(columns)).take(rows)

    def groups_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.groups is None else self.groups[rows]


class Scheme(NamedTuple):
    """A selector (None keeps every feature), how many features it keeps, and the learner that judges them."""

    selector: Any
    learner: Any
    sizes: Sizes = "cv"
    metrics: Sequence[str] = ("accuracy",)  # the first chooses the size
    cv: int = 10
    seed: int = 0
    cv_sizes: Sequence[int] = ()  # those that cross-validation tries besides the largest; by default, every size


class Cut(NamedTuple):
    cuts: Cuts
    seconds: float


class Ranking(NamedTuple):
    order: np.ndarray  # column numbers, best first
    final: bool  # all of `order` is kept: no size is left to choose
    seconds: float


class Cell(NamedTuple):
    size: int | None  # as listed, if it was
    n_features: int
    scores: list[float]  # one per metric
    tree_size: int | None


class Outcome(NamedTuple):
    order: np.ndarray | None  # as far as the most that was kept; None where no columns were chosen
    cells: list[Cell]
    curve: dict[int, float]  # the first metric on the test rows by size, where cross-validation chose one
    rank_seconds: float
    seconds: float


def clock() -> float:
    """Processor seconds, compilation left out."""
    return time.process_time() - compile_seconds()


def _fresh(estimator: Any) -> Any:
    """An estimator to fit. Ours never change their arguments, so a shallow copy does, which is quicker."""
    return copy(estimator) if type(estimator).__module__.startswith("featsift.") else clone(estimator)


def rule_of(selector: Any) -> str | None:
    """The name of the rule by which the selector would cut the training rows, if it can be handed the cuts."""
    rule = getattr(selector, "discretizer", None)
    return rule if is_ours(selector) and rule in ("mdl", "mdl_published", "bins") else None


def projects(selector: Any) -> bool:
    """Whether it makes new columns, as principal components do, instead of choosing among the old."""
    selector = getattr(selector, "ranker", selector)
    return hasattr(selector, "transform") and not hasattr(selector, "get_support")


def cut(problem: Problem, fold: Fold, rule: str) -> Cut:
    start = clock()
    cuts = learn_cuts(problem.part(fold.train, fold.columns), problem.target.take(fold.train), rule, n_jobs=1)
    return Cut(cuts, clock() - start)


def rank(problem: Problem, fold: Fold, selector: Any, sizes: Sizes, known: Cut | None = None) -> Ranking:
    """Rank the columns on the training rows, as far as `sizes` needs. `known` holds the cuts of those same rows."""
    start = clock() - (known.seconds if known else 0)
    selector = _fresh(selector)
    columns = np.arange(problem.table.shape[1]) if fold.columns is None else fold.columns
    first = np.flatnonzero(np.isin(columns, problem.always_keep))
    if is_ours(selector):
        if known:
            selector.discretizer = known.cuts
        if len(first):
            selector.always_keep = first.tolist()
        if sizes != "own" and selector.n_features_to_select is None:
            selector.n_features_to_select = "all" if sizes == "cv" else min(max(*sizes, len(first)), len(columns))
        _fit(selector, problem, fold)
        order, final = selector.order_[: selector.n_features_], sizes == "own"
    else:
        if sizes != "own" and type(selector) is RFE and selector.n_features_to_select is None:
            selector.n_features_to_select = 1  # the features that it keeps tie for first place
        _fit(selector, problem, fold)
        order, kept = read_ranking(selector)
        final = order is None or sizes == "own"
        if final and kept is not None:
            order = kept if order is None else order[np.isin(order, kept)]
        order = put_first(first, order)
    return Ranking(columns[order], final, clock() - start)


def _fit(selector: Any, problem: Problem, fold: Fold) -> Any:
    """Fit a selector on the training rows, and return what puts other rows in the form that it takes."""
    train = problem.part(fold.train, fold.columns)
    y: Any = problem.target.take(fold.train)
    encoder = None if is_ours(selector) else Encoder(one_hot=projects(selector)).fit(train.to_data())

    def prepare(table: Table) -> Any:
        return encoder.transform(table.to_data()) if encoder else table

    extra: dict[str, Any] = {}
    if problem.groups is not None and has_fit_parameter(selector, "groups"):
        extra["groups"] = problem.groups_of(fold.train)
    if has_fit_parameter(selector, "X_unlabeled"):
        rows = np.concatenate([fold.hidden, fold.test, np.arange(len(problem.labels), problem.table.shape[0])])
        extra["X_unlabeled"] = prepare(problem.part(rows, fold.columns)) if len(rows) else None
    selector.fit(prepare(train), problem.labels[fold.train] if encoder else y, **extra)
    return prepare


def score(problem: Problem, fold: Fold, scheme: Scheme, ranking: Ranking | None = None) -> Outcome:
    """Choose the size, fit the learner and score it. A selector that `projects` has no ranking, and is fitted here."""
    start = clock()
    rows = np.concatenate([fold.train, fold.test])
    if ranking:
        columns = np.sort(ranking.order)  # learners see columns in the file's order
        table, order, final = problem.part(rows, columns), np.searchsorted(columns, ranking.order), ranking.final
        rank_seconds, start = ranking.seconds, start - ranking.seconds
    else:
        table = problem.part(rows, fold.columns)
        if scheme.selector is not None:
            prepare = _fit(projection := _fresh(scheme.selector), problem, fold)
            table = encode(projection.transform(prepare(table)))
        order, final = np.arange(table.shape[1]), scheme.selector is None or scheme.sizes == "own"
        rank_seconds = 0.0 if scheme.selector is None else clock() - start

    split = np.arange(len(fold.train)), np.arange(len(fold.train), len(rows))
    train, test = table.take(split[0]), table.take(split[1])
    sizes: list[tuple[int | None, int]]
    if final:
        sizes = [(None, len(order))]
    elif scheme.sizes == "cv":
        sizes = [(None, choose_size(problem, fold, scheme, train, order))]
    else:
        listed = [int(size) for size in scheme.sizes if len(problem.always_keep) <= int(size) <= len(order)]
        sizes = [(size, size) for size in listed] or [(None, len(order))]

    cells = []
    for size, n_features in sizes:
        kept = np.sort(order[:n_features])
        parts = (train, test) if n_features == table.shape[1] else (train.select(kept), test.select(kept))
        model, scores = fit_and_measure(problem, fold, scheme, *parts)
        cells.append(Cell(size, int(n_features), scores, getattr(model, "n_nodes_", None)))
    seconds = clock() - start

    curve = {}
    if not final and scheme.sizes == "cv":
        steps = _up_to(len(order), scheme.cv_sizes or CURVE_SIZES)
        y, metric = problem.target.take(rows), scoring(scheme.metrics[0])
        held_out = prefix_scores(scheme.learner, table, y, order, [split], steps, metric, n_jobs=1)
        curve = dict(zip(steps.tolist(), held_out.tolist(), strict=True))
    most = max(cell.n_features for cell in cells)
    return Outcome(ranking.order[:most] if ranking else None, cells, curve, rank_seconds, seconds)


def choose_size(problem: Problem, fold: Fold, scheme: Scheme, train: Table, order: np.ndarray) -> int:
    """As `RankCV` does: by cross-validation within the training rows, the smallest size winning a tie."""
    y = problem.target.take(fold.train)
    inner = make_folds(scheme.cv, y, problem.groups_of(fold.train), scheme.seed)
    sizes = _up_to(len(order), scheme.cv_sizes or range(1, len(order)))
    sizes = sizes[sizes >= min(len(problem.always_keep), len(order))]
    scores = prefix_scores(scheme.learner, train, y, order, inner, sizes, scoring(scheme.metrics[0]), n_jobs=1)
    return best_size(scores, sizes)


def fit_and_measure(problem: Problem, fold: Fold, scheme: Scheme, train: Table, test: Table) -> tuple[Any, list[float]]:
    """The learner fitted on the fold's training part, and its scores. With no feature left, it can only guess."""
    X_test: Any
    if train.shape[1] == 0:
        guess = DummyRegressor() if suits_numbers(scheme.metrics[0]) else DummyClassifier()
        model, X_test = guess.fit(fold.train, problem.labels[fold.train]), fold.test
    elif isinstance(scheme.learner, Encoded):
        model, X_test = _fresh(scheme.learner).fit(train.to_data(), problem.labels[fold.train]), test.to_data()
    else:
        model, X_test = _fresh(scheme.learner).fit(train, problem.target.take(fold.train)), test
    return model, measure(model, X_test, problem.labels[fold.test], scheme.metrics)


def _up_to(largest: int, sizes: Sequence[int]) -> np.ndarray:
    return np.unique([*(size for size in sizes if size < largest), largest])
