"""From a study's data set to the encoded table that its cells share."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from featsift.datasets import Dataset, load, read_dataset
from featsift.datasets.own import dates_as_days
from featsift.diagnostics.dependence import Dependence, find_dependence
from featsift.diagnostics.screening import describe, set_aside
from featsift.evaluation.cells import Problem
from featsift.evaluation.folds import interleaved, periods_of
from featsift.files.declared import as_categories
from featsift.learners.models import TargetScale
from featsift.study.schema import Data, InMemory, Study, unknown
from featsift.table.encode import as_container, encode
from featsift.table.frames import as_pandas_column
from featsift.table.store import Table
from featsift.table.target import Target

MOST_NUMBERED_BATCHES, FEWEST_ROWS_IN_BATCH = 20, 4  # the second on average


class Prepared(NamedTuple):
    dataset: Dataset  # as read, with the groups that were found and all the columns that are set aside
    problem: Problem
    periods: np.ndarray | None  # by row, if the rows are in time order
    scale: TargetScale  # of the problem's target
    assumed: tuple[str, ...]  # what was decided about dependent rows


def from_pair(X: Any, y: Any) -> Dataset:
    """Features and labels as an estimator takes them. Rows with no label are dropped and counted."""
    X = as_container(X)
    if np.shape(y) != X.shape[:1]:
        raise ValueError(
            f"X has {X.shape[0]} rows, so y must be one column of as many, and not of shape {np.shape(y)}."
        )
    y = pd.Series(as_pandas_column(y), name=getattr(y, "name", None) or "y")
    labelled = y.notna().to_numpy()
    target = Target.from_data(y[labelled])
    y = pd.Series(target.to_data(), name=y.name, dtype=float if target.is_numeric else "category")
    names = [f"x{j}" for j in range(X.shape[1])]
    if sparse.issparse(X):
        return Dataset(sparse.csr_array(X)[labelled], y, sparse_names=tuple(names), n_dropped=int((~labelled).sum()))
    frame = X.rename(columns=str) if isinstance(X, pd.DataFrame) else pd.DataFrame(X, columns=names, copy=False)
    if not frame.columns.is_unique:
        raise ValueError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}.")
    return Dataset(frame if labelled.all() else frame[labelled], y, n_dropped=int((~labelled).sum()))


def load_data(study: Study, label: str, key: str) -> Prepared:
    """Read a data set, set aside the columns that are no features, and encode the rest."""
    data = study.datasets[label]
    dataset = _with_roles(_sampled(_read(data), data.max_rows, study.seed), data)
    for name in data.always_keep:
        if name not in dataset.names:
            raise ValueError(f"always_keep: {unknown('feature', name, dataset.names)}")
    if dataset.y.nunique() < 2:
        raise ValueError(f"the target {dataset.y.name!r} has one value only, so there is nothing to predict.")
    if study.set_aside and isinstance(dataset.X, pd.DataFrame):
        aside = set_aside(dataset.X[: dataset.n_train], [*data.always_keep, *data.categorical], dataset.dates)
        dataset = replace(dataset, set_aside=dataset.set_aside | aside)
    dependence = Dependence(dataset.groups, _numbers(dataset, data.time, "time"))
    if study.is_report and not data.independent:
        features, covariates = _features(dataset, dataset.X), dataset.extra[data.adjust_for]
        dependence = find_dependence(dataset, features, dependence, covariates, study.seed)
        aside = {name: why for name, why in dependence.set_aside.items() if name not in data.always_keep}
        dataset = replace(dataset, groups=dependence.groups, set_aside=dataset.set_aside | aside)

    target = dataset.target
    scale, labels = TargetScale(), np.asarray(dataset.y)
    if study.is_report and target.is_numeric and not study.metrics:
        scale = TargetScale.of(labels[: dataset.n_train])
        labels = scale.forward(labels)
        target = Target(labels, None)
    periods = None if dependence.times is None else periods_of(dependence.times, dataset.n_train)
    few_groups = dataset.groups is not None and 2 * dataset.groups.max() < len(labels)
    groups = dataset.groups if periods is None or few_groups else periods
    weights = _numbers(dataset, data.weight, "weight")
    if weights is not None and (weights.min() < 0 or not weights.any()):
        raise ValueError(f"the `weight` {data.weight!r} may not be negative, or 0 in every row.")
    problem = Problem(label, key, _table(dataset, data.adjust_for), target, labels, groups, weights)
    return Prepared(dataset, problem, periods, scale, dependence.assumed)


def _read(data: Data) -> Dataset:
    if isinstance(data, InMemory) and data.dataset is not None:
        return data.dataset
    return load(data.catalogue) if data.catalogue else read_dataset(**data.reading)


def _with_roles(dataset: Dataset, data: Data) -> Dataset:
    """With the columns of weights, times and covariates among those set aside, and their dates as days."""
    if not (named := [*data.adjust_for, *filter(None, (data.weight, data.time))]):
        return replace(dataset, extra=pd.DataFrame(index=range(len(dataset.y))))
    numbered = [name for name in data.adjust_for if _is_numbering(dataset.extra[name]) and name != data.time]
    extra = dates_as_days(dataset.extra).assign(**{name: as_categories(dataset.extra[name]) for name in numbered})
    kinds = describe(extra[data.adjust_for])["type"]
    roles = {name: f"adjusted for, as a {kind}: in every model, and never on the list" for name, kind in kinds.items()}
    roles |= {
        name: why for name, why in ((data.weight, "weighs the rows"), (data.time, "orders the rows in time")) if name
    }
    dates = *dataset.dates, *(name for name in named if dataset.extra[name].dtype.kind == "M")
    return replace(dataset, extra=extra, dates=dates, set_aside=dataset.set_aside | roles)


def _is_numbering(column: pd.Series) -> bool:
    """Whether a covariate has a few whole numbers, as batches do. As categories they are adjusted for in any case."""
    few = column.nunique() <= min(MOST_NUMBERED_BATCHES, len(column) / FEWEST_ROWS_IN_BATCH)
    return few and column.dtype.kind in "iuf" and bool((column.dropna() % 1 == 0).all())


def _numbers(dataset: Dataset, name: str | None, key: str) -> np.ndarray | None:
    if name is None:
        return None
    column = dataset.extra[name]
    if column.dtype.kind not in "iuf" or not np.isfinite(column.to_numpy(float, na_value=np.nan)).all():
        kinds = "a number or a date, such as 2024-01-31," if key == "time" else "a number"
        raise ValueError(f"the `{key}` {name!r} must have {kinds} in every labelled row.")
    return column.to_numpy(float)


def _features(dataset: Dataset, X: Any) -> Any:
    """X without the columns that are set aside."""
    features = X if sparse.issparse(X) else X.drop(columns=list(dataset.set_aside), errors="ignore")
    if not features.shape[1]:
        raise ValueError("no column is left to select from: each is constant, an identifier or ignored.")
    return features


def _table(dataset: Dataset, covariates: list[str]) -> Table:
    """The labelled and then the unlabelled rows, with the covariates as the last columns."""
    X, extra = _features(dataset, dataset.X), dataset.extra[covariates].reset_index(drop=True)
    if dataset.X_unlabeled is not None:
        both = [X, _features(dataset, dataset.X_unlabeled)]
        X = sparse.vstack(both, "csr") if sparse.issparse(X) else pd.concat(both, ignore_index=True)
        extra = extra.reindex(range(X.shape[0]))
    if not sparse.issparse(X):
        table = encode(pd.concat([X.reset_index(drop=True), extra], axis=1) if covariates else X)
        named = dataset.categorical_features
        return encode(table, named if isinstance(named, str) else np.isin(table.names, dataset.X.columns[named]))
    categorical, names = encode(X, dataset.categorical_features).categorical, [*dataset.names, *covariates]
    if covariates:
        given = encode(extra)
        X = sparse.hstack([X, sparse.csr_array(given.lines().T)])
        categorical = np.append(categorical, given.categorical)
    table = encode(X, categorical)
    return replace(table, schema=replace(table.schema, labels=pd.Index(names)))


def _sampled(dataset: Dataset, n_rows: int | None, seed: int) -> Dataset:
    """At most so many rows, stratified for classes and in their order."""
    if n_rows is None or n_rows >= len(dataset.y):
        return dataset
    rows = np.sort(interleaved(dataset.target, np.arange(len(dataset.y)), np.random.default_rng(seed))[:n_rows])
    by_row = {name: getattr(dataset, name) for name in ("X", "y", "groups", "extra", "ignored")}
    taken = {
        name: getattr(part, "iloc", part)[rows]
        for name, part in by_row.items()
        if np.shape(part)[:1] == dataset.y.shape
    }
    return replace(dataset, **taken, n_train=dataset.n_train and int(np.searchsorted(rows, dataset.n_train)))
