"""From a data set's entry in `params.yaml` to the encoded table that its cells share."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from featsift.datasets import Dataset, load, read_dataset
from featsift.diagnostics.screening import set_aside
from featsift.evaluation.protocol import Problem
from featsift.pipeline.params import Data, unknown
from featsift.table.encode import encode
from featsift.table.target import Target


class Loaded(NamedTuple):
    dataset: Dataset  # as read, with the columns that screening set aside among its reasons
    problem: Problem
    names: np.ndarray  # of the problem's columns


def load_data(data: Data, screen: bool) -> Loaded:
    dataset = load(data.catalogue) if data.catalogue else read_dataset(**data.reading)
    for name in data.always_keep:
        if name not in dataset.names:
            raise ValueError(f"always_keep: {unknown('feature', name, dataset.names)}")
    X, names = dataset.X, list(dataset.names)
    if dataset.X_unlabeled is not None:
        X = pd.concat([X, dataset.X_unlabeled], ignore_index=True)
    if screen and isinstance(X, pd.DataFrame):
        aside = set_aside(dataset.X, keep=[*data.always_keep, *data.categorical])
        dataset = replace(dataset, set_aside=dataset.set_aside | aside)
        X = X.drop(columns=list(aside))
        names = list(X.columns)
    if not names:
        raise ValueError("no column is left to select from: each is constant, an identifier or ignored.")
    if dataset.y.nunique() < 2:
        raise ValueError(f"the target {dataset.y.name!r} has one value only, so there is nothing to predict.")
    problem = Problem(
        encode(X, dataset.categorical_features),
        Target.from_data(dataset.y, "classes" if dataset.y.dtype == "category" else "numeric"),
        np.asarray(dataset.y),
        dataset.groups,
        tuple(sorted({names.index(name) for name in data.always_keep})),
    )
    return Loaded(dataset, problem, np.array(names, object))
