"""What every estimator does with its input."""

import pickle
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from featsift import __version__
from featsift.table.encode import as_container, encode, encode_like
from featsift.table.store import Schema, Table
from featsift.table.target import Target, as_classes


class TableEstimator(BaseEstimator):
    """A scikit-learn estimator over a `Table`, with scikit-learn's checks of the columns."""

    categorical_features: Any
    n_jobs: int | None
    n_features_in_: int
    _schema: Schema
    _published_for_classes = False  # with `as_published`, the method refuses a numeric target unless told its type

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_featsift_version": __version__}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Refuse another version's pickle: kernels check no bounds, so arrays in another layout are unsafe."""
        state = dict(state)
        if (version := state.pop("_featsift_version", None)) != __version__:
            origin = f"featsift {version}" if version else "an earlier version of featsift"
            raise pickle.UnpicklingError(
                f"This {type(self).__name__} was pickled by {origin}, and this is featsift {__version__}. "
                "Fit it again, or load it with the version that saved it."
            )
        super().__setstate__(state)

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
        if isinstance(X, pd.DataFrame) and not X.columns.is_unique:
            raise ValueError(f"Two columns are named {X.columns[X.columns.duplicated()][0]!r}.")
        if labels is not None and labels.inferred_type == "string":
            self.feature_names_in_ = table.names
        elif isinstance(X, pd.DataFrame):
            validate_data(self, X, skip_check_array=True)  # refuses names of which only some are text
        return table

    def _fit_data(self, X: Any, y: Any) -> tuple[Table, Target]:
        table, target = self._fit_table(X), self._target(y)
        if len(target) != table.n_rows:
            raise ValueError(
                f"Found inconsistent numbers of samples: X has {table.n_rows} rows and y has {len(target)}."
            )
        if target.n_classes == 1 or (target.is_numeric and np.ptp(target.codes) == 0):
            only = np.asarray(target.to_data())[0]
            raise ValueError(f"The target has only one class or value, {only}, so there is nothing to learn.")
        return table, target

    def _target(self, y: Any) -> Target:
        target_type = getattr(self, "target_type", None)
        published = self._published_for_classes and getattr(self, "as_published", False)
        if target_type is None or (published and target_type == "auto"):
            return as_classes(y, type(self).__name__ + ("(as_published=True)" if published else ""))
        return Target.from_data(y, target_type)

    def _check_columns(self, X: Any) -> Any:
        """Return new rows as a container, after checking that they have the fitted columns."""
        X = as_container(X)
        if isinstance(X, pd.DataFrame) and X.columns.equals(self._schema.labels):
            return X
        if not isinstance(X, Table):
            validate_data(self, X, reset=False, skip_check_array=True)
        elif X.schema is not self._schema and not np.array_equal(X.names, self._schema.names):
            raise ValueError("The table does not have the columns that were passed during fit.")
        return X

    def _new_table(self, X: Any) -> Table:
        check_is_fitted(self)
        return encode_like(self._check_columns(X), self._schema)
