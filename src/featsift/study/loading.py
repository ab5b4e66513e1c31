"""From a study's data set to the encoded table that its cells share."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from featsift.datasets import Dataset, load, read_dataset
from featsift.diagnostics.screening import set_aside
from featsift.evaluation.cells import Problem
from featsift.evaluation.folds import interleaved
from featsift.study.schema import Data, InMemory, Study, unknown
from featsift.table.encode import as_container, encode
from featsift.table.frames import as_pandas_column
from featsift.table.target import Target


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


def load_data(study: Study, label: str, key: str) -> tuple[Dataset, Problem]:
    """The data set, with the columns that screening set aside among its reasons, and the table of the others."""
    data = study.datasets[label]
    dataset = _sampled(_read(data), data.max_rows, study.seed)
    for name in data.always_keep:
        if name not in dataset.names:
            raise ValueError(f"always_keep: {unknown('feature', name, dataset.names)}")
    X, names = dataset.X, list(dataset.names)
    if dataset.X_unlabeled is not None:
        both = [X, dataset.X_unlabeled]
        X = sparse.vstack(both, "csr") if sparse.issparse(X) else pd.concat(both, ignore_index=True)
    if study.set_aside and isinstance(X, pd.DataFrame):
        aside = set_aside(dataset.X, keep=[*data.always_keep, *data.categorical])
        dataset = replace(dataset, set_aside=dataset.set_aside | aside)
        X = X.drop(columns=list(aside))
        names = list(X.columns)
    if not names:
        raise ValueError("no column is left to select from: each is constant, an identifier or ignored.")
    if dataset.y.nunique() < 2:
        raise ValueError(f"the target {dataset.y.name!r} has one value only, so there is nothing to predict.")
    table = encode(X, dataset.categorical_features)
    table = replace(table, schema=replace(table.schema, labels=pd.Index(names)))  # a sparse matrix has no names
    target = Target.from_data(dataset.y, "classes" if dataset.y.dtype == "category" else "numeric")
    return dataset, Problem(label, key, table, target, np.asarray(dataset.y), dataset.groups)


def _read(data: Data) -> Dataset:
    if isinstance(data, InMemory):
        return data.dataset
    return load(data.catalogue) if data.catalogue else read_dataset(**data.reading)


def _sampled(dataset: Dataset, n_rows: int | None, seed: int) -> Dataset:
    """At most so many rows, stratified for classes and in their order."""
    if n_rows is None or n_rows >= len(dataset.y):
        return dataset
    rows = np.sort(interleaved(dataset.y, np.arange(len(dataset.y)), np.random.default_rng(seed))[:n_rows])
    by_row = {name: getattr(dataset, name) for name in ("X", "y", "groups", "extra", "ignored")}
    taken = {
        name: getattr(part, "iloc", part)[rows]
        for name, part in by_row.items()
        if np.shape(part)[:1] == dataset.y.shape
    }
    return replace(dataset, **taken, n_train=dataset.n_train and int(np.searchsorted(rows, dataset.n_train)))
