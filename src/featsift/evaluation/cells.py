"""A cell of a study: one selector and one learner, fitted on a fold's training rows and scored on its test rows.

A cell equals `Pipeline([selector, learner])`, with the selector inside a `RankCV` where the size is cross-validated.
It fits those same estimators, in three steps so that selectors can share the cuts, and learners the rankings. Only
`score` looks at the labels of test rows, and only to compare predictions with them.
"""

import time
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils.validation import has_fit_parameter

from featsift.evaluation.folds import Fold
from featsift.evaluation.foreign import is_ours
from featsift.evaluation.metrics import measure, scoring
from featsift.kernels.jit import compile_seconds
from featsift.learners.encoded import Encoder
from featsift.learners.subsets import prefix_scores
from featsift.measures.discretize import RULES, learn_cuts
from featsift.selectors.adapters import FixedOrder
from featsift.selectors.rankcv import RankCV
from featsift.table.encode import encode
from featsift.table.store import Table
from featsift.table.target import Target

Sizes = Sequence[int] | Literal["cv", "own"]
CURVE_SIZES = [*range(1, 64), *(int(64 * 1.25**step) for step in range(50))]


@dataclass(frozen=True)
class Problem:
    """A data set, encoded once. Rows of `table` past the last label have none."""

    name: str
    key: str  # differs whenever the data, or the code that reads them or runs a cell, does
    table: Table
    target: Target
    labels: np.ndarray  # the target as a learner predicts it
    groups: np.ndarray | None = None
    weights: np.ndarray | None = None

    def part(self, rows: np.ndarray, columns: np.ndarray | None = None) -> Table:
        return (self.table if columns is None else self.table.select(columns)).take(rows)

    def groups_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.groups is None else self.groups[rows]

    def weights_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.weights is None else self.weights[rows]


class Scheme(NamedTuple):
    """A selector (None keeps every feature), how many features it keeps, and the learner that judges them."""

    selector_label: str
    learner_label: str
    selector: Any
    learner: Any
    sizes: Sizes
    metrics: Sequence[str]  # the first chooses the size
    size_search: Mapping[str, Any]  # the arguments of `RankCV` for the sizes "cv"
    ranking_key: str | None  # of all that decides the ranking; None if there is nothing to rank ahead of scoring
    key: str  # of all that decides the scores


class Cutting(NamedTuple):
    """The arguments of a selector that decide its cut points."""

    rule: str
    categorical_features: Any
    as_published: bool


class Cut(NamedTuple):
    cuts: Any
    seconds: float


class Ranked(NamedTuple):
    order: np.ndarray  # places among the fold's columns, best first
    final: bool  # all of `order` is kept: no size is left to choose
    seconds: float


class Cell(NamedTuple):
    size: int | None  # as listed, if it was
    n_features: int
    scores: list[float]  # one per metric
    tree_size: int | None


class Outcome(NamedTuple):
    order: np.ndarray | None  # the problem's columns, as far as the most that was kept; None where none were chosen
    cells: list[Cell]
    curve: dict[int, float]  # the first metric on the test rows by size, where cross-validation chose one
    rank_seconds: float
    seconds: float


def clock() -> float:
    """Processor seconds, compilation left out."""
    return time.process_time() - compile_seconds()


def cutting_of(selector: Any) -> Cutting | None:
    """How the selector would cut the training rows, if it can be handed the cuts."""
    rule = getattr(selector, "discretizer", None)
    if not (is_ours(selector) and isinstance(rule, str) and rule in RULES):
        return None
    return Cutting(rule, selector.categorical_features, getattr(selector, "as_published", False))


def cut(problem: Problem, fold: Fold, cutting: Cutting) -> Cut:
    start = clock()
    table = encode(problem.part(fold.train, fold.columns), cutting.categorical_features)
    cuts = learn_cuts(table, problem.target.take(fold.train), cutting.rule, 1, cutting.as_published)
    return Cut(cuts, clock() - start)


def rank(problem: Problem, fold: Fold, scheme: Scheme, known: Cut | None = None) -> Ranked:
    """Fit the selector, as far as the scheme's sizes need. `known` holds the cuts of the same training rows."""
    start = clock() - (known.seconds if known else 0)
    selector, train = deepcopy(scheme.selector), problem.part(fold.train, fold.columns)
    if known:
        selector.discretizer = known.cuts
    if scheme.sizes == "cv":
        selector.n_features_to_select = selector.n_features_to_select or "all"
    elif scheme.sizes != "own":
        largest = max(*scheme.sizes, _n_always_kept(selector))
        selector.n_features_to_select = selector.n_features_to_select or min(largest, train.shape[1])
    selector.fit(train, problem.target.take(fold.train), **_fit_arguments(selector, problem, fold))
    final = scheme.sizes == "own" or not getattr(selector, "ordered_", True)
    return Ranked(selector.order_[: selector.n_features_], final, clock() - start)


def score(problem: Problem, fold: Fold, scheme: Scheme, ranked: Ranked | None = None) -> Outcome:
    """Choose the size, fit the learner and score it. A selector that makes new columns is fitted here."""
    start = clock()
    rows, columns = np.concatenate([fold.train, fold.test]), fold.columns
    if ranked:
        chosen = ranked.order if columns is None else columns[ranked.order]
        columns = np.sort(chosen)  # learners see columns in the file's order
        table, order, final = problem.part(rows, columns), np.searchsorted(columns, chosen), ranked.final
        rank_seconds, start = ranked.seconds, start - ranked.seconds
    else:
        table = problem.part(rows, columns) if scheme.selector is None else _projected(problem, fold, scheme, rows)
        order, final = np.arange(table.shape[1]), scheme.selector is None or scheme.sizes == "own"
        rank_seconds = 0.0 if scheme.selector is None else clock() - start

    split = np.arange(len(fold.train)), np.arange(len(fold.train), len(rows))
    train, test = table.take(split[0]), table.take(split[1])
    searched = scheme.sizes == "cv" and not final
    sizes: dict[int | None, int] = {None: len(order)}
    if searched:
        sizes = {None: search_size(problem, fold, scheme, train, order).n_features_}
    elif not final:
        fitting = [int(size) for size in scheme.sizes if _n_always_kept(scheme.selector) <= int(size) <= len(order)]
        sizes = {size: size for size in fitting} or sizes

    cells = []
    for size, n_features in sizes.items():
        kept = np.sort(order[:n_features])
        model, scores = fit_and_measure(problem, fold, scheme, train.select(kept), test.select(kept))
        cells.append(Cell(size, int(n_features), scores, getattr(model, "n_nodes_", None)))
    seconds = clock() - start

    curve = {}
    if searched:
        steps = np.unique(np.minimum([*(scheme.size_search["sizes"] or CURVE_SIZES), len(order)], len(order)))
        y, metric = problem.target.take(rows), scoring(scheme.metrics[0])
        held_out = prefix_scores(scheme.learner, table, y, order, [split], steps, metric, n_jobs=1)
        curve = dict(zip(steps.tolist(), held_out.tolist(), strict=True))
    return Outcome(chosen[: max(sizes.values())] if ranked else None, cells, curve, rank_seconds, seconds)


def fit_and_measure(problem: Problem, fold: Fold, scheme: Scheme, train: Table, test: Table) -> tuple[Any, list[float]]:
    """The learner fitted on the fold's training part, and its scores. With no feature left, it can only guess."""
    X_test: Any
    weights = {} if problem.weights is None else {"sample_weight": problem.weights[fold.train]}
    if train.shape[1] == 0:
        guess = DummyRegressor() if problem.target.is_numeric else DummyClassifier()
        model, X_test = guess.fit(fold.train, problem.labels[fold.train], **weights), fold.test
    else:
        model, X_test = deepcopy(scheme.learner).fit(train, problem.target.take(fold.train), **weights), test
    return model, measure(model, X_test, problem.labels[fold.test], scheme.metrics, problem.weights_of(fold.test))


def search_size(problem: Problem, fold: Fold, scheme: Scheme, train: Table, order: np.ndarray) -> RankCV:
    """`RankCV(selector, learner)` on the training rows, with the selector's ranking as it was already found."""
    named = getattr(scheme.selector, "categorical_features", None) if scheme.ranking_key else None
    ranker = FixedOrder(
        order,
        always_keep=train.names[order[: _n_always_kept(scheme.selector)]],
        categorical_features=[name for name in named if name in train.names] if isinstance(named, list) else named,
    )
    search = RankCV(ranker, scheme.learner, n_jobs=1, progress=False, **scheme.size_search)
    return search.fit(train, problem.target.take(fold.train), problem.groups_of(fold.train))


def _projected(problem: Problem, fold: Fold, scheme: Scheme, rows: np.ndarray) -> Table:
    """These rows in the new columns that the selector learns from the training rows."""
    selector = deepcopy(scheme.selector)
    train, wanted = problem.part(fold.train, fold.columns), problem.part(rows, fold.columns)
    if is_ours(selector):
        selector.fit(train, problem.target.take(fold.train), **_fit_arguments(selector, problem, fold))
        return encode(selector.transform(wanted))
    encoder = Encoder().fit(train)
    selector.fit(encoder.transform(train), problem.labels[fold.train])
    return encode(selector.transform(encoder.transform(wanted)))


def _fit_arguments(selector: Any, problem: Problem, fold: Fold) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    if problem.groups is not None and has_fit_parameter(selector, "groups"):
        arguments["groups"] = problem.groups_of(fold.train)
    if problem.weights is not None and has_fit_parameter(selector, "sample_weight"):
        arguments["sample_weight"] = problem.weights_of(fold.train)
    if has_fit_parameter(selector, "X_unlabeled"):
        rows = np.concatenate([fold.hidden, fold.test, np.arange(len(problem.labels), problem.table.shape[0])])
        arguments["X_unlabeled"] = problem.part(rows, fold.columns) if len(rows) else None
    return arguments


def _n_always_kept(selector: Any) -> int:
    """In a scheme, a selector's `always_keep` is None or a list of distinct names."""
    return len(getattr(selector, "always_keep", None) or ())
