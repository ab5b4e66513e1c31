"""A user's own files, or tables in memory, as a `Dataset`."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from featsift.datasets.dataset import Dataset
from featsift.datasets.labels import Labels, check_test_labels
from featsift.files.declared import kind_of
from featsift.files.matrix import MatrixReader
from featsift.files.opened import TableFile
from featsift.files.words import as_list, listing
from featsift.table.frames import days_since_1970
from featsift.table.target import TARGET_TYPES, infer_target_type


def read_dataset(
    path: Any,
    target: str,
    *,
    test: Any = None,
    unlabeled: Any = None,
    labels: Any = None,
    header: bool | None = None,
    samples_in_columns: bool = False,
    group: str | None = None,
    extra: Collection[str] = (),
    ignore: Collection[str] = (),
    categorical: Collection[str] = (),
    missing: Collection[object] = (),
    target_type: str = "auto",
    sheet: str | None = None,
    decimal: str | None = None,
) -> Dataset:
    """Read a table, and take its `target` column out. Rows with no label are dropped and counted.

    Parameters
    ----------
    path : str, Path, DataFrame or AnnData
        A file, or a table of pandas, polars or Arrow. The features of AnnData are its variables; `target`, `group`
        and `extra` may name columns of its `obs`. A sparse table gives a sparse `X`.
    target : str
        The column to predict.
    test, unlabeled : as `path`
        Further rows with the same columns, which get the types of those in `path`.
    labels : as `path`
        The samples' names and the target (and the group), if `path` does not have them.
    group : str or None
        A column, such as the patient, whose rows no fold may split.
    extra : list of str
        Columns that are no features, and come back in `Dataset.extra`: weights, times or covariates.
    target_type : "auto", "classes" or "numeric"
        "auto" goes by the values.
    header, samples_in_columns, ignore, categorical, missing, sheet, decimal
        As in `read_table`.

    Examples
    --------
    >>> frame = pd.DataFrame({"age": [30, 40, 50], "weight": [1, 2, 1], "sick": ["no", None, "yes"]})
    >>> data = read_dataset(frame, "sick", extra=["weight"])
    >>> data.names, list(data.y), data.n_dropped
    (['age'], ['no', 'yes'], 1)
    """
    if target_type not in TARGET_TYPES:
        raise ValueError(f"`target_type` is 'auto', 'classes' or 'numeric', and not {target_type!r}.")
    roles = _Roles(as_list([target])[0], None if group is None else as_list([group])[0], as_list(extra))
    if roles.target in (roles.group, *roles.extra, *as_list(ignore)):
        raise ValueError(f"The target {roles.target!r} cannot also be the group, be ignored or serve another purpose.")
    left_out = [name for name in as_list(ignore) if name not in roles.names]
    options: dict[str, Any] = {"missing": missing, "ignore": left_out, "decimal": decimal}
    key = None if labels is None else Labels(_open_labels(labels, roles.target, header, options), roles.target)
    files = {
        part: TableFile(
            source,
            header=header,
            samples_in_columns=samples_in_columns,
            sheet=sheet if part == "training" else None,
            title="the table" if part == "training" else f"the {part} table",
            labelled=key.possible_names if key and samples_in_columns and part != "unlabeled" else (),
            **options,
        )
        for part, source in (("training", path), ("test", test), ("unlabeled", unlabeled))
        if source is not None
    }
    train, label_files = files["training"], [key.file] if key else []
    train.check_names([*roles.names, *left_out, *as_list(categorical)], *label_files)

    kinds = dict.fromkeys([*as_list(categorical), *([roles.group] if roles.group else [])], "category")
    if target_type != "auto":
        kinds[roles.target] = "number" if target_type == "numeric" else "category"
    reader = _Reader(train, kinds, roles, left_out, key)
    labelled = [reader.read_labelled(files[part]) for part in ("training", "test") if part in files]
    X_unlabeled = reader.read_features(files["unlabeled"])[0] if "unlabeled" in files else None

    notes: list[str] = []
    X, described, ignored = labelled[0] if test is None else _stacked(labelled[0], labelled[1], notes)
    y = _as_target(described[roles.target], target_type)
    n_train = None if test is None else len(labelled[0].described)
    if n_train is not None and y.dtype == "category":
        notes += check_test_labels(y.iloc[:n_train], y.iloc[n_train:], files["test"].title)
    n_read = sum(len(file.index) + len(file.unlisted) for part, file in files.items() if part != "unlabeled")
    matrix = reader.matrix
    return Dataset(
        dates_as_days(X),
        y,
        n_train=n_train,
        sparse_names=tuple(reader.features) if matrix else (),
        categorical_features=matrix.categorical if matrix and matrix.categorical.any() else "from_dtype",
        groups=None if roles.group is None else pd.factorize(described[roles.group])[0],
        X_unlabeled=None if X_unlabeled is None else dates_as_days(X_unlabeled),
        extra=described[roles.extra],
        ignored=ignored,
        dates=tuple(matrix.dates if matrix else _date_columns(X)),
        set_aside=dict.fromkeys(train.ignored, "ignored") | ({roles.group: "groups the rows"} if roles.group else {}),
        n_dropped=n_read - len(y),
        notes=(
            *(note for file in [*files.values(), *label_files] for note in file.notes),
            *(key.notes if key else ()),
            *notes,
        ),
    )


class _Roles(NamedTuple):
    """The columns that are read, and are no features."""

    target: str
    group: str | None
    extra: list[str]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([self.target, *([self.group] if self.group else []), *self.extra]))


class _Rows(NamedTuple):
    """Labelled rows, in three parts that are aligned."""

    X: Any  # a DataFrame or a sparse matrix
    described: pd.DataFrame  # the columns that have a role
    ignored: pd.DataFrame


def _open_labels(source: Any, target: str, header: bool | None, options: dict[str, Any]) -> TableFile:
    """A file of labels often has a header where the table has none. It has none if the target goes by its number."""
    is_numbered = target.removeprefix("column ").isdigit()
    return TableFile(source, header=header if header or is_numbered else None, title="the labels", **options)


class _Reader:
    """Reads the training file, and then others with the columns and the types that it has."""

    def __init__(
        self, train: TableFile, kinds: dict[str, str], roles: _Roles, left_out: list[str], labels: Labels | None
    ) -> None:
        self.kinds, self.roles, self.labels = kinds, roles, labels
        self.ignored = [name for name in dict.fromkeys([*left_out, *train.annotation]) if name not in roles.names]
        no_features = {*roles.names, *self.ignored, self._sample_column(train)}
        self.features = [name for name in train.names if name not in no_features]
        if not self.features:
            raise ValueError(f"There is no column to select from in {train.title}, beside the target.")
        self.matrix = MatrixReader(self.features, dict(kinds)) if train.is_sparse else None

    def _sample_column(self, file: TableFile) -> str | None:
        return file.names[0] if self.labels and file.names and not file.has_row_names else None

    def read_features(self, file: TableFile, roles: Collection[str] = ()) -> tuple[Any, pd.DataFrame]:
        """A file's features, and some columns that have a role."""
        wanted = [*([] if self.matrix else self.features), *roles]
        file.check_names(wanted)
        frame = file.read(self.kinds, only=wanted)
        if sample := self._sample_column(file):
            frame = frame.set_axis(pd.Index(file.read_as_text([sample])[sample].astype(object)))
        self._fix_kinds(frame)
        return self.matrix.read(file) if self.matrix else frame[self.features], frame[list(roles)]

    def read_labelled(self, file: TableFile) -> _Rows:
        """The rows of a file that have a label."""
        elsewhere = [name for name in self.roles.names if self.labels and name in self.labels.file.names]
        X, described = self.read_features(file, [name for name in self.roles.names if name not in elsewhere])
        index = described.index
        ignored = file.read_as_text(self.ignored).set_axis(index)
        if self.labels:
            rows, key = self.labels.rows_of(index, file), self.labels.file
            typed = key.read(self.kinds, only=elsewhere)
            self._fix_kinds(typed)
            text = key.read_as_text([name for name in self.ignored if name not in ignored])
            described, ignored = (
                pd.concat([own, other.reset_index(drop=True).reindex(rows).set_axis(index)], axis=1)
                for own, other in ((described, typed), (ignored, text))
            )
        has_label = described[self.roles.target].notna().to_numpy()
        if not has_label.any():
            raise ValueError(f"No row of {file.title} has a value for the target {self.roles.target!r}.")
        if not has_label.all():
            X, described, ignored = X[has_label], described[has_label], ignored[has_label]
        if (group := self.roles.group) and (n_missing := described[group].isna().sum()):
            raise ValueError(
                f"{n_missing} rows of {file.title} have no {group!r}, so their group is not known. Fill it in."
            )
        return _Rows(X, described, ignored)

    def _fix_kinds(self, frame: pd.DataFrame) -> None:
        self.kinds = {name: kind_of(dtype) for name, dtype in frame.dtypes.items()} | self.kinds


def _stacked(train: _Rows, test: _Rows, notes: list[str]) -> _Rows:
    """The test rows under the training rows. A feature's category that only the test file has becomes missing."""
    described = _with_all_categories(train.described, test.described)
    ignored = _with_all_categories(train.ignored, test.ignored.reindex(columns=train.ignored.columns))
    if sparse.issparse(train.X):
        return _Rows(sparse.vstack([train.X, test.X], "csr"), described, ignored)
    below, with_new = test.X.copy(deep=False), []
    for name in train.X.select_dtypes("category"):
        known = train.X[name].cat
        if not below[name].cat.remove_unused_categories().cat.categories.isin(known.categories).all():
            with_new.append(name)
        below[name] = below[name].cat.set_categories(known.categories, ordered=known.ordered)
    if with_new:
        notes.append(f"Categories that only the test file has are read as missing values, in {listing(with_new)}.")
    return _Rows(pd.concat([train.X, below]).set_axis(described.index), described, ignored)


def _with_all_categories(train: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    train, test = train.copy(deep=False), test.copy(deep=False)
    for name in train.select_dtypes("category"):
        known, below = train[name].cat, test[name].astype("category").cat
        new = below.remove_unused_categories().cat.categories.difference(known.categories)
        categories = [*known.categories, *new]
        train[name] = known.set_categories(categories)
        test[name] = below.set_categories(categories, ordered=known.ordered)
    return pd.concat([train, test], ignore_index=pd.api.types.is_integer_dtype(train.index))


def _date_columns(X: pd.DataFrame) -> list[str]:
    return [name for name, dtype in X.dtypes.items() if kind_of(dtype) == "date"]


def dates_as_days(X: Any) -> Any:
    """Dates as days since the start of 1970, so that any estimator takes them."""
    if sparse.issparse(X):
        return X
    X = X.copy(deep=False)
    for name in _date_columns(X):
        X[name] = days_since_1970(X[name])
    return X


def _as_target(y: pd.Series, target_type: str) -> pd.Series:
    if kind_of(y.dtype) == "date":
        raise ValueError(f"The target {y.name!r} holds dates. Give it as numbers, or set `target_type='classes'`.")
    if kind_of(y.dtype) == "category":
        return y
    if not np.isfinite(y).all():
        raise ValueError(f"The target {y.name!r} holds infinity. Mend those rows, or name 'inf' with `missing`.")
    is_numeric = target_type == "numeric" or infer_target_type(y) == "numeric"
    return y.astype(float) if is_numeric else y.astype(np.int64).astype("category")
