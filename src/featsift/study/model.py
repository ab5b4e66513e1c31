"""The model that comes with a report's list."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.metaestimators import available_if

from featsift.datasets.own import dates_as_days
from featsift.files.declared import kind_of
from featsift.files.opened import TableFile
from featsift.learners.models import TargetScale
from featsift.study.findings import Analysis


@dataclass(frozen=True)
class ListModel:
    """A learner that was fitted on the kept columns. New rows are read as the training rows were.

    Attributes
    ----------
    estimator : the fitted learner
    columns : dict
        The columns that it needs, each with its kind: "number", "category" or "date".
    """

    estimator: Any
    columns: dict[str, str]
    reading: dict[str, Any]  # options of `TableFile`
    scale: TargetScale
    labels: dict[Any, Any]  # the caller's own label for a class, where reading made text of it

    @classmethod
    def of(cls, analysis: Analysis, source: Any) -> Self:
        """Fit on all the rows that chose the list."""
        problem, dataset, rows = analysis.problem, analysis.plan.dataset, analysis.rows
        data, columns = analysis.study.datasets[problem.name], np.sort(analysis.columns)
        X, kept = dataset.X, columns[columns < analysis.n_features]
        names = problem.table.names[kept]
        features = pd.DataFrame(X[:, kept].toarray(), columns=names) if sparse.issparse(X) else X[names]
        frame = pd.concat([part.reset_index(drop=True) for part in (features, dataset.extra[data.adjust_for])], axis=1)
        weights = {} if problem.weights is None else {"sample_weight": problem.weights[rows]}
        estimator = deepcopy(analysis.scheme.learner).fit(frame.iloc[rows], problem.target.take(rows), **weights)
        kinds = {name: "date" if name in dataset.dates else kind_of(dtype) for name, dtype in frame.dtypes.items()}
        given = source[data.target] if isinstance(source, pd.DataFrame) and data.target in source else pd.Series()
        labels = {} if problem.target.is_numeric else {str(y).removesuffix(".0"): y for y in given.dropna().unique()}
        return cls(estimator, kinds, {"missing": data.missing, "decimal": data.decimal}, analysis.plan.scale, labels)

    def predict(self, rows: Any) -> np.ndarray:
        """For a table or a file that has the `columns`, in any order and among others."""
        predicted = np.asarray(self.estimator.predict(self._read(rows)))
        return self._own_labels(predicted) if hasattr(self.estimator, "classes_") else self.scale.inverse(predicted)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, rows: Any) -> np.ndarray:
        """A column for each of `classes_`."""
        return self.estimator.predict_proba(self._read(rows))

    @property
    def classes_(self) -> np.ndarray:
        return self._own_labels(self.estimator.classes_)

    def _own_labels(self, labels: np.ndarray) -> np.ndarray:
        return pd.Series(labels).map(lambda label: self.labels.get(str(label), label)).to_numpy()

    def _read(self, rows: Any) -> pd.DataFrame:
        file = TableFile(rows, **self.reading)
        file.check_names(self.columns)
        return dates_as_days(file.read(self.columns, only=self.columns)[list(self.columns)])
