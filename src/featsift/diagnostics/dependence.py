"""Whether a table's rows are independent, and what the folds must respect if they are not.

A model can recognise a patient, a duplicate or a moment in time, and so predict even random labels on rows that are
held out at random. `docs/own-data.md` states these rules.
"""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from featsift.datasets import Dataset
from featsift.diagnostics.duplicates import are_duplicates, equal_rows, joined
from featsift.diagnostics.likeness import Likeness, RankedRows
from featsift.diagnostics.screening import named_like_an_id, words_of
from featsift.table.frames import days_since_1970

MOST_ROWS, MOST_COLUMNS, MOST_CANDIDATES = 30_000, 100, 40
FEWEST_ROWS = 30
FEWEST_VALUES, FEWEST_NAMED_VALUES = 20, 8  # of a column that marks subjects or times
# A column marks subjects if the likeness of their features and that of their labels reach one of these pairs.
SUBJECT = (0.3, 0.2), (0.1, 0.95)
NAMED_SUBJECT = (0.3, 0.0), (0.05, 0.2), (-1.0, 0.5)  # for a column with a name like "patient_id"
SUBJECTS = {"patient", "subject", "participant", "person", "individual", "donor", "customer", "user", "animal", "mouse"}
TIMES = {"time", "timestamp", "date", "day", "week", "month", "year", "period", "step", "t"}
ASK = "Give the column of subjects as `group` or that of times as `time`. If there is none, set `independent=True`."
OVERRULE = "To overrule this, give `group`, `time` or `independent=True`."


class Dependence(NamedTuple):
    groups: np.ndarray | None = None  # a code for each row; no fold splits a group
    times: np.ndarray | None = None  # a number for each row; a fold trains on rows earlier than those it tests
    set_aside: dict[str, str] = {}  # noqa: RUF012  the column that gave either, if it is no use as a feature
    assumed: tuple[str, ...] = ()  # in sentences, what was decided and how to overrule it


def find_dependence(
    dataset: Dataset, features: Any, given: Dependence, covariates: pd.DataFrame, seed: int
) -> Dependence:
    """Add duplicates to what was `given`, and look for subjects or time if that is nothing. Test rows have no say.

    `features` is the data set's X without its identifiers.
    """
    codes, n_train = equal_rows(features), dataset.n_train or len(dataset.y)
    duplicated = are_duplicates(pd.factorize(codes[:n_train])[0], features[:n_train])
    distinct = np.unique(codes[:n_train], return_index=True)[1] if duplicated else np.arange(n_train)
    found = given
    if given.groups is None and given.times is None and len(distinct) >= FEWEST_ROWS:
        found = _Search(dataset, features, _stretches(np.sort(distinct)), covariates, seed).run()
    if not duplicated:
        return found
    sentence = f"Duplicate rows stay in one fold: {n_train:,} rows have {len(distinct):,} different sets of features."
    groups = codes if found.groups is None else joined(found.groups, codes)
    if found.groups is not None and groups.max() < found.groups.max() // 2:
        return found  # a few common patterns would chain the subjects into one group
    return found._replace(groups=groups, assumed=(*found.assumed, f"{sentence} `independent=True` overrules this."))


def _stretches(rows: np.ndarray) -> np.ndarray:
    """At most `MOST_ROWS` of the rows, in ten unbroken stretches so that neighbours stay neighbours."""
    return np.concatenate([part[: MOST_ROWS // 10] for part in np.array_split(rows, 10)])


class _Search:
    """The evidence of a sample of the rows, taken in the order of its strength."""

    def __init__(self, dataset: Dataset, features: Any, rows: np.ndarray, covariates: pd.DataFrame, seed: int) -> None:
        self.dataset, self.rows, self.y = dataset, rows, dataset.y.iloc[rows]
        self.n_classes = dataset.target.take(rows).n_classes
        self.sample = _some_columns(features, rows)
        self.ranked = RankedRows(self.sample, dataset.target.take(rows), covariates.iloc[rows], seed)
        self.columns = {name: _typed(column) for name, column in dataset.ignored.items()}
        if isinstance(dataset.X, pd.DataFrame):
            texts = dataset.X.columns[[dtype.kind not in "iufb" for dtype in dataset.X.dtypes]]
            named = [name for name in dataset.X.columns if _names_a_subject(name) or _names_a_time(name)]
            names = [*dataset.dates, *named[:MOST_CANDIDATES], *texts[:MOST_CANDIDATES], *self.sample][:MOST_COLUMNS]
            self.columns |= {name: dataset.X[name] for name in names}

    def run(self) -> Dependence:
        subjects = self._subjects()
        named = [name for name in subjects if _names_a_subject(name)]
        if named:
            return self._by_subject(named)
        if timed := next(filter(self._orders_in_time, self.columns), None):
            times = self.columns[timed]
            sentence = (
                f"Rows that are near in {timed!r} are alike, so each fold learns from earlier rows than it tests."
            )
            times = days_since_1970(times) if times.dtype.kind == "M" else times.to_numpy(float)
            return Dependence(None, times, {timed: "orders the rows in time"}, (f"{sentence} {OVERRULE}",))
        if subjects:
            return self._by_subject(subjects)
        if _drifts(self.ranked.along(self.rows)):
            if self._switches(self.rows):
                sentence = (
                    "Neighbouring rows are alike, so the rows are taken to be in time order, and each fold learns"
                )
                sentence += f" from earlier rows than it tests. {OVERRULE}"
                return Dependence(None, np.arange(len(self.dataset.y), dtype=float), {}, (sentence,))
            raise ValueError(f"Neighbouring rows of one class are alike, so random folds would flatter. {ASK}")
        self._refuse_hidden_subjects()
        return Dependence()

    def _subjects(self) -> list[str]:
        """The columns that mark repeated subjects, the likeliest first."""
        strengths, doubtful = {}, []
        for name, column in self.columns.items():
            named, ordered = _names_a_subject(name), column.dtype.kind in "iufM"
            codes = pd.factorize(column.iloc[self.rows], sort=True)[0]
            counts = np.bincount(codes[codes >= 0])
            repeats = len(counts) <= 0.9 * counts.sum() and counts.max(initial=0) <= len(codes) / 4
            repeats &= named or np.count_nonzero(counts == 1) <= len(codes) / 2  # and not just one common value
            if not repeats or len(counts) < (FEWEST_NAMED_VALUES if named else FEWEST_VALUES):
                continue
            features, target, _ = self.ranked.within(codes, ordered and not named, name)
            typical = float((np.mean if named else np.median)(features)) if len(features) >= (1 if named else 3) else 0
            if any(typical >= least[0] and target >= least[1] for least in (NAMED_SUBJECT if named else SUBJECT)):
                strengths[name] = typical
            elif target >= 0.95 and not ordered and name in self.dataset.names and len(counts) > 3 * self.n_classes:
                doubtful.append(name)  # only the labels are alike, as they would be if the column were a cause
        if doubtful and not strengths:
            raise ValueError(f"Rows with the same {doubtful[0]!r} have the same label: it may mark subjects. {ASK}")
        return sorted(strengths, key=lambda name: -strengths[name])

    def _by_subject(self, names: list[str]) -> Dependence:
        """Group by the first column, or by one that holds its groups whole, as a patient holds visits."""
        name, groups = names[0], _codes(self.columns[names[0]])
        for other in filter(_names_a_subject, names[1:]):
            codes = _codes(self.columns[other])
            n_joined = joined(groups, codes).max()
            if n_joined < min(groups.max(), codes.max()):
                raise ValueError(f"Both {name!r} and {other!r} mark rows that are alike, and they cross. {ASK}")
            name, groups = (other, codes) if n_joined < groups.max() else (name, groups)
        sentence = f"Rows with the same {name!r} are alike, so each of its {groups.max() + 1:,} values is taken for one"
        sentence += f" subject, whose rows stay in one fold. {OVERRULE}"
        is_label = _names_a_subject(name) or self.columns[name].dtype.kind not in "iuf"
        return Dependence(groups, None, {name: "groups the rows"} if is_label else {}, (sentence,))

    def _orders_in_time(self, name: str) -> bool:
        column = self.columns[name]
        is_date = name in self.dataset.dates or column.dtype.kind == "M"
        if not (is_date or (_names_a_time(name) and column.dtype.kind in "iuf")) or column.isna().any():
            return False
        times = pd.factorize(column.iloc[self.rows], sort=True)[0]
        if times.max() + 1 < FEWEST_VALUES or not self._switches(times):
            return False
        likeness = self.ranked.along(times)
        if not is_date:
            return _drifts(likeness)
        wanders = len(likeness.features) and (likeness.features.mean() >= 0.3 or likeness.features.max() >= 0.8)
        return bool((wanders and likeness.target >= 0.05) or likeness.local_target >= 0.2)

    def _switches(self, times: np.ndarray) -> bool:
        """Whether the classes come and go in this order, and are not just sorted."""
        labels = pd.factorize(self.y.iloc[np.argsort(times, kind="stable")])[0]
        return bool(np.count_nonzero(np.diff(labels)) >= self.n_classes)

    def _refuse_hidden_subjects(self) -> None:
        continuous = (self.sample.nunique() >= FEWEST_VALUES).to_numpy()
        most = len(self.rows) // max(10, 2 * self.n_classes)  # so that a class is not taken for a subject
        if continuous.sum() >= 4 and self.y.nunique() > 1 and self.ranked.has_near_copies(continuous, most):
            raise ValueError(f"Most rows have near copies with the same label, and no column says which. {ASK}")


def _drifts(likeness: Likeness) -> bool:
    features = likeness.features
    wanders = len(features) and (features.mean() >= 0.5 or np.quantile(features, 0.75) >= 0.8)
    return bool(wanders and likeness.target >= 0.05)


def _names_a_subject(name: str) -> bool:
    return (
        named_like_an_id(name)
        or name.lower() in SUBJECTS
        or re.fullmatch(r"(pat|subj|[ps])_?id", name.lower()) is not None
    )


def _names_a_time(name: str) -> bool:
    return bool(TIMES.intersection(words_of(name)))


def _codes(column: pd.Series) -> np.ndarray:
    """A row with no value is a group of its own."""
    codes = pd.factorize(column)[0]
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def _typed(texts: pd.Series) -> pd.Series:
    """An ignored column, which is read as text, as numbers or dates if it holds those."""
    values = pd.Series(texts.cat.categories)
    numbers = pd.to_numeric(values, errors="coerce")
    if numbers.isna().any() and len(values) and re.match(r"\d{1,4}[-/.]\w+[-/.]\d", str(values[0])):
        numbers = pd.to_datetime(values, format="mixed", errors="coerce", utc=True).dt.tz_localize(None)
    usable = numbers.notna().all() and numbers.is_unique
    return numbers.reindex(texts.cat.codes) if usable else texts


def _some_columns(features: Any, rows: np.ndarray) -> pd.DataFrame:
    """Evenly spread columns of a frame, or the fullest of a sparse matrix."""
    if sparse.issparse(features):
        fullest = np.argsort(-np.bincount(features.indices, minlength=features.shape[1]))[:MOST_COLUMNS]
        return pd.DataFrame(features[rows][:, fullest].toarray())
    return features.iloc[rows, :: -(-features.shape[1] // MOST_COLUMNS)]
