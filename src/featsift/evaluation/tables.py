"""The outcomes of an experiment as the tables of `docs/results.md`."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from featsift.evaluation.cells import Problem, Scheme
from featsift.evaluation.experiment import Scored

SCHEME = ["dataset", "selector", "learner"]
SHARE = [*SCHEME, "labelled_share"]
SIZES = ["size", "n_features", "n_train", "n_test"]
COLUMNS: dict[str, list[str]] = {
    "scores": [*SCHEME, "repeat", "fold", "labelled_share", *SIZES, "metric", "score", "tree_size"],
    "selections": [*SHARE, "size", "feature", "frequency", "mean_rank"],
    "rankings": [*SHARE, "rank", "feature"],
    "curves": [*SHARE, "metric", "n_features", "mean", "std", "n_folds"],
    "timings": [*SCHEME, "repeat", "n_folds", "rank_seconds", "seconds"],
}


def _frame(name: str, rows: Iterable[tuple[Any, ...]]) -> pd.DataFrame:
    frame = pd.DataFrame(list(rows), columns=COLUMNS[name])
    return frame.astype({column: float for column in ("size", "tree_size") if column in frame})


def _labels(problem: Problem, scheme: Scheme) -> tuple[str, str, str]:
    return problem.name, scheme.selector_label, scheme.learner_label


def scores(problem: Problem, scored: Scored) -> pd.DataFrame:
    rows = []
    for scheme, fold, outcome in scored:
        place = *_labels(problem, scheme), fold.repeat, fold.number, fold.labelled_share
        for cell in outcome.cells:
            sizes = cell.size, cell.n_features, len(fold.train), len(fold.test)
            rows += [(*place, *sizes, *pair, cell.tree_size) for pair in zip(scheme.metrics, cell.scores, strict=True)]
    return _frame("scores", rows)


def selections(problem: Problem, scored: Scored) -> pd.DataFrame:
    kept: dict[tuple[Any, ...], list[np.ndarray]] = {}
    for scheme, fold, outcome in scored:
        if outcome.order is not None:
            for cell in outcome.cells:
                place = *_labels(problem, scheme), fold.labelled_share, cell.size
                kept.setdefault(place, []).append(outcome.order[: cell.n_features])
    rows = []
    for place, orders in kept.items():
        columns, which, times = np.unique(np.concatenate(orders), return_inverse=True, return_counts=True)
        rank = np.bincount(which, np.concatenate([np.arange(1, len(order) + 1) for order in orders])) / times
        names = problem.table.names[columns]
        rows += [(*place, names[j], times[j] / len(orders), rank[j]) for j in np.lexsort((rank, -times))]
    return _frame("selections", rows)


def rankings(problem: Problem, scored: Scored) -> pd.DataFrame:
    rows = (
        (*_labels(problem, scheme), fold.labelled_share, rank, name)
        for scheme, fold, outcome in scored
        if (fold.repeat, fold.number) == (0, 0) and outcome.order is not None
        for rank, name in enumerate(problem.table.names[outcome.order], 1)
    )
    return _frame("rankings", rows)


def curves(problem: Problem, scored: Scored) -> pd.DataFrame:
    rows = []
    for scheme, fold, outcome in scored:
        place = *_labels(problem, scheme), fold.labelled_share
        rows += [(*place, scheme.metrics[0], *point) for point in outcome.curve.items()]
        for cell in [] if outcome.curve else outcome.cells:
            rows += [(*place, m, cell.n_features, score) for m, score in zip(scheme.metrics, cell.scores, strict=True)]
    points = pd.DataFrame(rows, columns=[*SHARE, "metric", "n_features", "score"])
    grouped = points.groupby([*SHARE, "metric", "n_features"], sort=False)["score"]
    return grouped.agg(mean="mean", std="std", n_folds="count").reset_index()


def timings(problem: Problem, scored: Scored) -> pd.DataFrame:
    rows = (
        (*_labels(problem, scheme), fold.repeat, 1, outcome.rank_seconds, outcome.seconds)
        for scheme, fold, outcome in scored
    )
    return _frame("timings", rows).groupby([*SCHEME, "repeat"], sort=False, as_index=False).sum()


def tabulate(problems: Sequence[Problem], scored: Sequence[Scored]) -> dict[str, pd.DataFrame]:
    """Each table, over all data sets."""
    tables = {}
    for make in scores, selections, rankings, curves, timings:
        parts = [part for part in map(make, problems, scored) if len(part)]
        tables[make.__name__] = pd.concat(parts, ignore_index=True) if parts else _frame(make.__name__, [])
    return tables
