"""The files of a study's results folder, and the summaries that `dvc metrics` and `dvc plots` show."""

import gzip
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from featsift.pipeline.experiment import Scored
from featsift.pipeline.params import Study
from featsift.pipeline.plan import Plan
from featsift.pipeline.storage import replacing, write_json
from featsift.report.results import FORMAT, defuse

SCHEME = ["dataset", "selector", "learner"]
SHARE = [*SCHEME, "labelled_share"]
SIZES = ["size", "n_features", "n_train", "n_test"]
COLUMNS = {
    "scores": [*SCHEME, "repeat", "fold", "labelled_share", *SIZES, "metric", "score", "tree_size"],
    "selections": [*SHARE, "size", "feature", "frequency", "mean_rank"],
    "rankings": [*SHARE, "rank", "feature"],
    "curves": [*SHARE, "metric", "n_features", "mean", "std", "n_folds"],
    "timings": [*SCHEME, "repeat", "n_folds", "rank_seconds", "seconds"],
}
DIGITS = {"scores": 8, "curves": 5}  # significant; 4 elsewhere
LARGE = 1_000_000  # bytes, past which a file is gzipped


def _frame(name: str, rows: Iterable[tuple[Any, ...]]) -> pd.DataFrame:
    frame = pd.DataFrame(list(rows), columns=COLUMNS[name])
    return frame.astype({column: "Int64" for column in ("size", "tree_size") if column in frame})


def scores(plan: Plan, scored: Scored) -> pd.DataFrame:
    rows = []
    for entry, fold, outcome in scored:
        place = plan.label, entry.selector, entry.learner, fold.repeat, fold.number, fold.labelled_share
        for cell in outcome.cells:
            sizes = cell.size, cell.n_features, len(fold.train), len(fold.test)
            rows += [(*place, *sizes, *pair, cell.tree_size) for pair in zip(plan.metrics, cell.scores, strict=True)]
    return _frame("scores", rows)


def selections(plan: Plan, scored: Scored) -> pd.DataFrame:
    kept: dict[tuple[Any, ...], list[np.ndarray]] = {}
    for entry, fold, outcome in scored:
        for cell in outcome.cells if outcome.order is not None else []:
            place = plan.label, entry.selector, entry.learner, fold.labelled_share, cell.size
            kept.setdefault(place, []).append(outcome.order[: cell.n_features])  # type: ignore[index]
    rows = []
    for place, orders in kept.items():
        columns, which, times = np.unique(np.concatenate(orders), return_inverse=True, return_counts=True)
        rank = np.bincount(which, np.concatenate([np.arange(1, len(order) + 1) for order in orders])) / times
        names = plan.loaded.names[columns]
        rows += [(*place, names[j], times[j] / len(orders), rank[j]) for j in np.lexsort((rank, -times))]
    return _frame("selections", rows)


def rankings(plan: Plan, scored: Scored) -> pd.DataFrame:
    rows = (
        (plan.label, entry.selector, entry.learner, fold.labelled_share, rank, name)
        for entry, fold, outcome in scored
        if (fold.repeat, fold.number) == (0, 0) and outcome.order is not None
        for rank, name in enumerate(plan.loaded.names[outcome.order], 1)
    )
    return _frame("rankings", rows)


def curves(plan: Plan, scored: Scored) -> pd.DataFrame:
    rows = []
    for entry, fold, outcome in scored:
        place = plan.label, entry.selector, entry.learner, fold.labelled_share
        rows += [(*place, plan.metrics[0], *point) for point in outcome.curve.items()]
        for cell in [] if outcome.curve else outcome.cells:
            rows += [(*place, m, cell.n_features, score) for m, score in zip(plan.metrics, cell.scores, strict=True)]
    points = pd.DataFrame(rows, columns=[*SHARE, "metric", "n_features", "score"])
    grouped = points.groupby([*SHARE, "metric", "n_features"], sort=False)["score"]
    return grouped.agg(mean="mean", std="std", n_folds="count").reset_index()


def timings(plan: Plan, scored: Scored) -> pd.DataFrame:
    rows = (
        (plan.label, entry.selector, entry.learner, fold.repeat, 1, outcome.rank_seconds, outcome.seconds)
        for entry, fold, outcome in scored
    )
    return _frame("timings", rows).groupby([*SCHEME, "repeat"], sort=False, as_index=False).sum()


def tabulate(plans: dict[str, Plan], scored: dict[str, Scored]) -> dict[str, pd.DataFrame]:
    """Each table of the results, over all data sets."""
    tables = {}
    for make in scores, selections, rankings, curves, timings:
        parts = [part for label, plan in plans.items() if len(part := make(plan, scored[label]))]
        tables[make.__name__] = pd.concat(parts, ignore_index=True) if parts else _frame(make.__name__, [])
    return tables


def write_tables(folder: Path, tables: dict[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        text = defuse(table).to_csv(index=False, float_format=f"%.{DIGITS.get(name, 4)}g", lineterminator="\n").encode()
        if len(text) > LARGE and name != "scores":
            (folder / f"{name}.csv.gz").write_bytes(gzip.compress(text, mtime=0))
        else:
            (folder / f"{name}.csv").write_bytes(text)


def describe(name: str, study: Study, plans: dict[str, Plan]) -> dict[str, Any]:
    """The contents of `study.json`."""
    entries = [entry for plan in plans.values() for entry in plan.entries]
    datasets = {}
    for label, plan in plans.items():
        y = plan.loaded.dataset.y
        kind, classes = ("classes", y.nunique()) if y.dtype == "category" else ("numeric", None)
        datasets[label] = {"rows": len(y), "features": len(plan.loaded.names), "target_type": kind, "classes": classes}
    return {
        "format": FORMAT,
        "study": name,
        "absent": [label for label in study.datasets if label not in plans],
        "datasets": datasets,
        "selectors": list(dict.fromkeys(entry.selector for entry in entries)),
        "learners": list(dict.fromkeys(entry.learner for entry in entries)),
        "metrics": list(dict.fromkeys(metric for plan in plans.values() for metric in plan.metrics)),
        "skipped": [
            {"dataset": label, "selector": entry.selector, "learner": entry.learner}
            for label, plan in plans.items()
            for entry in plan.switched_off
        ],
        "seed": study.seed,
    }


def write_summaries(stem: Path, tables: dict[str, pd.DataFrame], headlines: dict[str, Any]) -> None:
    """For DVC: each scheme's mean scores as `stem.json`, and the first metric against size as `stem.csv`.

    Each data set counts once. Both are at the largest labelled share, and the means are over all listed sizes.
    """
    table, curve = (
        frame[frame["labelled_share"] == frame["labelled_share"].max()]
        for frame in (tables["scores"], tables["curves"])
    )
    by_set = table.groupby(["metric", "learner", "selector", "dataset"], sort=False)["score"].mean()
    summary: dict[str, Any] = dict(headlines)
    for (metric, learner, selector), mean in by_set.groupby(level=[0, 1, 2], sort=False).mean().dropna().items():
        summary.setdefault(metric, {}).setdefault(learner, {})[selector] = round(mean, 5)
    write_json(stem.with_suffix(".json"), summary)

    curve = curve[curve["metric"] == curve.groupby("dataset")["metric"].transform("first")]
    points = curve.assign(scheme=curve["selector"].astype(str) + " + " + curve["learner"].astype(str))
    with replacing(stem.with_suffix(".csv")) as draft:
        defuse(points[["dataset", "scheme", "n_features", "mean"]]).to_csv(draft, index=False, float_format="%.4g")
