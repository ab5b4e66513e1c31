"""What every estimator does with its input."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from featsift.table.encode import as_container, encode, encode_like
from featsift.table.store import Schema, Table
from featsift.table.target import Target, as_classes


class TableEstimator(BaseEstimator):
    """A scikit-learn estimator over a `Table`, with scikit-learn's checks of the columns."""

    categorical_features: Any
    n_jobs: int | None
    n_features_in_: int
    _schema: Schema

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags

    def _fit_table(self, X: Any) -> Table:
        X = as_container(X)
        table = encode(X, self.categorical_features)
        labels = table.schema.labels
        self._schema, self.n_features_in_ = table.schema, table.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if isinstance(X, pd.DataFrame):
            if not X.columns.is_unique:
                raise ValueError(f"Two columns are named {X.columns[X.columns.duplicated()][0]!r}.")
            validate_data(self, X, skip_check_array=True)
        elif labels is not None and labels.inferred_type == "string":
            self.feature_names_in_ = table.names
        return table

    def _fit_data(self, X: Any, y: Any) -> tuple[Table, Target]:
        table, target = self._fit_table(X), self._target(y)
        if len(target) != table.n_rows:
            raise ValueError(
                f"Found inconsistent numbers of samples: X has {table.n_rows} rows and y has {len(target)}."
            )
        if target.n_classes == 1 or (target.classes is None and np.ptp(target.codes) == 0):
            only = np.asarray(target.to_data())[0]
            raise ValueError(f"The target has only one class or value, {only}, so there is nothing to learn.")
        return table, target

    def _target(self, y: Any) -> Target:
        if hasattr(self, "target_type"):
            return Target.from_data(y, self.target_type)
        return as_classes(y, type(self).__name__)

    def _check_columns(self, X: Any) -> Any:
        """Return new rows as a container, after checking that they have the fitted columns."""
        X = as_container(X)
        if not isinstance(X, Table):
            validate_data(self, X, reset=False, skip_check_array=True)
        elif X.schema is not self._schema and not np.array_equal(X.names, self._schema.names):
            raise ValueError("The table does not have the columns that were passed during fit.")
        return X

    def _new_table(self, X: Any) -> Table:
        check_is_fitted(self)
        return encode_like(self._check_columns(X), self._schema)
