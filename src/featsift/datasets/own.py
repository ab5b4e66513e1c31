"""A user's own files as a `Dataset`."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from featsift.datasets.dataset import Dataset
from featsift.files.reader import TableFile, as_list, kind_of
from featsift.files.words import listing
from featsift.table.target import TARGET_TYPES, infer_target_type


def read_dataset(
    path: str | Path,
    target: str,
    *,
    test: str | Path | None = None,
    unlabeled: str | Path | None = None,
    labels: str | Path | None = None,
    samples_in_columns: bool = False,
    group: str | None = None,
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
    test, unlabeled : further files with the same columns, which get the types of those in `path`.
    labels : a file with the samples' names and the target (and the group), if `path` does not have them.
    group : a column, such as the patient, whose rows no fold may split.
    target_type : "classes", "numeric", or "auto" to go by the values.

    The other options are those of `read_table`.
    """
    if target_type not in TARGET_TYPES:
        raise ValueError(f"`target_type` is 'auto', 'classes' or 'numeric', and not {target_type!r}.")
    roles = as_list([target] if group is None else [target, group])
    target, group = roles[0], None if group is None else roles[1]
    if target == group or target in as_list(ignore):
        raise ValueError(f"The target {target!r} cannot also be the group or be ignored.")
    left_out = [name for name in as_list(ignore) if name != group]
    files = {
        part: TableFile(where, missing, left_out, samples_in_columns, sheet if part == "train" else None, decimal)
        for part, where in (("train", path), ("test", test), ("unlabeled", unlabeled))
        if where is not None
    }
    key = [] if labels is None else [TableFile(labels, missing, decimal=decimal)]
    files["train"].check_names([*roles, *left_out, *as_list(categorical)], *key)

    kinds = dict.fromkeys([*as_list(categorical), *roles[1:]], "category")
    if target_type == "numeric":
        kinds[target] = "number"
    elif target_type == "classes":
        kinds[target] = "category"
    reader = _Reader(kinds, roles, *key)
    parts = {part: reader.read(file, labelled=part != "unlabeled") for part, file in files.items()}
    X_unlabeled = parts.pop("unlabeled", None)

    labelled = [_labelled_rows(frame, roles, files[part].path) for part, frame in parts.items()]
    frame = labelled[0] if test is None else _stacked(labelled[0], labelled[1], roles, reader.notes)
    X = frame.drop(columns=roles)
    if not X.shape[1]:
        raise ValueError(f"{path} has no column to select from, beside the target.")
    return Dataset(
        _dates_as_days(X),
        _as_target(frame[target], target_type),
        n_train=None if test is None else len(labelled[0]),
        groups=None if group is None else pd.factorize(frame[group])[0],
        X_unlabeled=None if X_unlabeled is None else _dates_as_days(X_unlabeled[X.columns]),
        set_aside=dict.fromkeys(files["train"].ignored, "ignored") | dict.fromkeys(roles[1:], "groups the rows"),
        n_dropped=sum(map(len, parts.values())) - len(frame),
        notes=(*(note for file in [*files.values(), *key] for note in file.notes), *reader.notes),
    )


class _Reader:
    """Reads the training file, and then others with the columns and the types that it has."""

    def __init__(self, kinds: dict[str, str], roles: list[str], labels: TableFile | None = None) -> None:
        self.kinds, self.roles, self.labels = kinds, roles, labels
        self.features: list[str] | None = None
        self.notes: list[str] = []

    def read(self, file: TableFile, labelled: bool) -> pd.DataFrame:
        """A file's features and, if `labelled`, its target and group."""
        names = file.names
        sample = names[0] if self.labels and not file.has_row_names else None
        elsewhere = [name for name in self.roles if self.labels and name in self.labels.names]
        own_roles = [name for name in self.roles if labelled and name not in elsewhere]
        is_first = self.features is None
        if self.features is None:
            self.features = [name for name in names if name != sample and name not in self.roles]
        wanted = [*self.features, *own_roles]
        file.check_names(wanted)
        frame = file.read(self.kinds | ({sample: "category"} if sample else {}), only={*wanted, sample or ""})
        frame = (frame.set_index(sample) if sample else frame)[wanted]
        if self.labels and labelled:
            frame = pd.concat([frame, self._matched(self.labels, frame.index, elsewhere, file)], axis=1)
        if is_first:
            self.kinds = {name: kind_of(dtype) for name, dtype in frame.dtypes.items()}
        return frame

    def _matched(self, labels: TableFile, samples: pd.Index, wanted: list[str], file: TableFile) -> pd.DataFrame:
        """The samples' labels. They are matched by name, in whichever column of the labels' file has most of them."""
        names = samples.astype(str)
        others = [name for name in labels.names if name != self.roles[0]]
        texts = labels.read(dict.fromkeys(others, "category"), only=others)
        keys = [texts.index.astype(str)] * labels.has_row_names + [pd.Index(texts[name].astype(str)) for name in others]
        key = max(keys, key=lambda each: names.isin(each).sum(), default=pd.Index([]))
        if not names.isin(key).any():
            raise ValueError(
                f"No column of {labels.path.name} has the samples' names of {file.path.name} ({listing(list(names))})."
                " Those are its first column or, with `samples_in_columns`, its header."
            )
        used = key.isin(names) & key.notna()
        for where, listed in ((file, names), (labels, key[used])):
            if listed.has_duplicates:
                raise ValueError(f"{where.path.name} has {listing(list(listed[listed.duplicated()]))} more than once.")
        if absent := list(names[~names.isin(key)]):
            self.notes.append(f"{labels.path.name} does not list these samples of {file.path.name}: {listing(absent)}.")
        return labels.read(self.kinds, only=wanted).set_axis(key)[used].reindex(names).set_axis(samples)


def _labelled_rows(frame: pd.DataFrame, roles: list[str], path: Path) -> pd.DataFrame:
    target, *group = roles
    has_label = frame[target].notna().to_numpy()
    if not has_label.any():
        raise ValueError(f"No row of {path} has a value for the target {target!r}.")
    frame = frame if has_label.all() else frame[has_label]
    if group and (n_gaps := frame[group[0]].isna().sum()):
        raise ValueError(f"{n_gaps} rows of {path} have no {group[0]!r}, so their group is not known. Fill it in.")
    return frame


def _stacked(train: pd.DataFrame, test: pd.DataFrame, roles: list[str], notes: list[str]) -> pd.DataFrame:
    """The test rows under the training rows. A feature's category that only the test file has becomes a gap."""
    train, test, with_new = train.copy(deep=False), test.copy(deep=False), []
    for name in train.select_dtypes("category"):
        known = train[name].cat.categories
        new = test[name].cat.remove_unused_categories().cat.categories.difference(known)
        if name in roles:
            known = known.append(new)
            train[name] = train[name].cat.set_categories(known)
        elif len(new):
            with_new.append(name)
        test[name] = test[name].cat.set_categories(known, ordered=train[name].cat.ordered)
    if with_new:
        notes.append(f"Categories that only the test file has are read as gaps, in {listing(with_new)}.")
    return pd.concat([train, test], ignore_index=pd.api.types.is_integer_dtype(train.index))


def _dates_as_days(X: pd.DataFrame) -> pd.DataFrame:
    """Dates as days since the start of 1970, so that any estimator takes them."""
    X = X.copy(deep=False)
    for name in X.select_dtypes(["datetime", "datetimetz"]):
        X[name] = (pd.to_datetime(X[name], utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return X


def _as_target(y: pd.Series, target_type: str) -> pd.Series:
    if kind_of(y.dtype) == "date":
        raise ValueError(f"The target {y.name!r} holds dates. Give it as numbers, or set `target_type` to 'classes'.")
    if kind_of(y.dtype) == "category":
        return y
    if not np.isfinite(y).all():
        raise ValueError(f"The target {y.name!r} holds infinity. Mend those rows, or list 'inf' under `missing`.")
    is_numeric = target_type == "numeric" or infer_target_type(y) == "numeric"
    return y.astype(float) if is_numeric else y.astype(np.int64).astype("category")
