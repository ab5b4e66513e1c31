"""A table as the standardised matrix that scikit-learn's trees and linear models take."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import TIE
from featsift.table.store import Table
from featsift.table.target import Target

MOST_INDICATORS = 31  # a column with more categories is replaced by each category's mean target
MOST_OUTPUTS = 32  # the classes after the largest ones are pooled
PRIOR_ROWS = 10  # a category's mean is shrunk as if it had this many more rows, all average
TAIL = 0.005  # the share of rows at each end that is left out of a column's usual range
FAR = 3.0  # an outlier lies this many usual ranges outside that range
N_PARTS = 5
CHUNK_CELLS = 1 << 16


def outputs_of(target: Target) -> np.ndarray:
    """Return [row, output]: the standardised numbers, one indicator for two classes, or else one for each class."""
    if target.is_numeric:
        return ((target.codes - target.codes.mean()) / (target.codes.std() or 1.0))[:, None]
    codes, first_row, counts = np.unique(target.codes, return_index=True, return_counts=True)
    place = np.zeros(target.n_classes, np.int64)
    place[codes[np.lexsort((first_row, -counts))]] = np.arange(len(codes))  # whatever the classes are called
    indicators = np.eye(max(2, min(len(codes), MOST_OUTPUTS)))[np.minimum(place, MOST_OUTPUTS - 1)[target.codes]]
    return np.ascontiguousarray(indicators[:, 1:]) if len(codes) <= 2 else indicators


class Categories(NamedTuple):
    """The encoding of one categorical column, in which a missing value is one more category."""

    values: np.ndarray  # ascending, with NaN last
    rows: np.ndarray  # [place among `values`, or one past them for an unknown value; input]

    def encode(self, line: np.ndarray) -> np.ndarray:
        """Return [input, row]."""
        place = np.minimum(np.searchsorted(self.values, line), len(self.values) - 1)
        missing = len(self.values) - int(np.isnan(self.values[-1]))
        return self.rows[np.where(self.values[place] == line, place, missing)].T


class Numbers(NamedTuple):
    """The encoding of some numeric columns. Each array is [column, 1]."""

    fences: np.ndarray  # [low or high, column, 1]: values beyond them are outliers
    stand_ins: np.ndarray  # likewise: what an outlier becomes
    mean: np.ndarray
    unit: np.ndarray  # the deviation, or infinity for a constant column
    missing_share: np.ndarray

    def encode(self, lines: np.ndarray) -> np.ndarray:
        """Return [input, row]: the columns, then an indicator for each that has missing values."""
        scaled, missing = (_pull_in(lines, self.fences, self.stand_ins) - self.mean) / self.unit, np.isnan(lines)
        scaled[missing] = 0.0
        share = self.missing_share[self.partly_missing]
        return np.vstack([scaled, (missing[self.partly_missing] - share) / np.sqrt(share * (1 - share))])

    @property
    def partly_missing(self) -> np.ndarray:
        return np.flatnonzero((self.missing_share > 0) & (self.missing_share < 1))


class ModelInputs:
    """Learns from training rows how each column becomes inputs with a mean of 0 and a deviation of about 1.

    A missing number becomes the mean, beside an indicator. A far outlier is moved to just outside the usual range, so
    that one wrong cell cannot flatten a column and a tree can still split it off. A few categories become indicators.
    Many become their mean target, which for a training row is taken from the other parts of the rows, so that an
    identifier tells nothing.

    Attributes
    ----------
    source : ndarray
        For each input, the column that it comes from.
    """

    def fit_transform(self, table: Table, target: Target, parts: np.ndarray | None = None) -> np.ndarray:
        """Return float32 [input, row]. `parts` gives each row's part, for the mean targets; by default it is random."""
        self._numbers: list[tuple[np.ndarray, Numbers]] = []
        self._categories: list[tuple[int, Categories]] = []
        inputs, sources = [], []
        for columns in _chunks(table, ~table.categorical):
            lines = table.select(columns).lines()
            self._numbers.append((columns, numbers := _learn_numbers(lines)))
            inputs.append(numbers.encode(lines).astype(np.float32))
            sources += [columns, columns[numbers.partly_missing]]
        if table.categorical.any():
            outputs = outputs_of(target)
            parts = np.random.default_rng(0).permutation(table.n_rows) % N_PARTS if parts is None else parts
            for columns in _chunks(table, table.categorical):
                for j, line in zip(columns.tolist(), table.select(columns).lines(), strict=True):
                    categories, encoded = _learn_categories(line, outputs, parts)
                    self._categories.append((j, categories))
                    inputs.append(encoded.astype(np.float32))
                    sources.append(np.full(len(encoded), j))
        self.source = np.concatenate(sources)
        return np.concatenate(inputs)

    def transform(self, table: Table) -> np.ndarray:
        """Return float32 [input, row] for new rows."""
        inputs = [
            numbers.encode(table.select(columns).lines()).astype(np.float32) for columns, numbers in self._numbers
        ]
        inputs += [own.encode(table.lines(j, j + 1)[0]).astype(np.float32) for j, own in self._categories]
        return np.concatenate(inputs)


def mean_targets(codes: np.ndarray, outputs: np.ndarray, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the shrunk, centred mean output by category, and by row as the other parts give it. Outputs are last."""
    shape = (int(parts.max()) + 1, int(codes.max()) + 1)
    cells, n_cells = parts * shape[1] + codes, shape[0] * shape[1]
    counts = np.bincount(cells, minlength=n_cells).reshape(*shape, 1)
    sums = np.stack([np.bincount(cells, own - own.mean(), n_cells).reshape(shape) for own in outputs.T], axis=-1)
    by_part = (sums.sum(axis=0) - sums) / (counts.sum(axis=0) - counts + PRIOR_ROWS)
    return sums.sum(axis=0) / (counts.sum(axis=0) + PRIOR_ROWS), by_part[parts, codes]


def _chunks(table: Table, wanted: np.ndarray) -> list[np.ndarray]:
    columns, width = np.flatnonzero(wanted), max(1, CHUNK_CELLS // table.n_rows)
    return [columns[start : start + width] for start in range(0, len(columns), width)]


def _pull_in(lines: np.ndarray, fences: np.ndarray, stand_ins: np.ndarray) -> np.ndarray:
    return np.where(lines < fences[0], stand_ins[0], np.where(lines > fences[1], stand_ins[1], lines))


def _learn_numbers(lines: np.ndarray) -> Numbers:
    known = ~np.isnan(lines)
    n_known = known.sum(axis=1, keepdims=True)
    ascending, n_left_out = np.sort(lines, axis=1), np.ceil(TAIL * n_known).astype(np.int64) * (n_known > 10)
    low, high = (np.take_along_axis(ascending, place, axis=1) for place in (n_left_out, n_known - 1 - n_left_out))
    reach = np.where(high > low, high - low, np.inf)  # where nearly all rows are equal, the others are no outliers
    fences, stand_ins = (np.stack([low - times * reach, high + times * reach]) for times in (FAR, 0.25))
    lines = _pull_in(lines, fences, stand_ins)
    mean = lines.sum(axis=1, where=known, keepdims=True) / np.maximum(n_known, 1)
    deviation = np.sqrt(np.square(lines - mean).sum(axis=1, where=known, keepdims=True) / np.maximum(n_known, 1))
    unit = np.where(deviation > TIE * np.abs(mean), deviation, np.inf)
    return Numbers(fences, stand_ins, mean, unit, 1 - n_known / lines.shape[1])


def _learn_categories(line: np.ndarray, outputs: np.ndarray, parts: np.ndarray) -> tuple[Categories, np.ndarray]:
    """Return a column's encoding, and its training rows as [input, row]."""
    values, codes, counts = np.unique(line, return_inverse=True, return_counts=True)
    if len(values) > MOST_INDICATORS:
        rows, encoded = mean_targets(codes, outputs, parts)
        unit = np.where(encoded.std(axis=0) > 0, encoded.std(axis=0), np.inf)
        rows, encoded = rows / unit, (encoded - encoded.mean(axis=0)) / unit
    else:
        share = counts / len(line)
        rows = (np.eye(len(values)) - share) / np.sqrt(np.maximum(share * (1 - share), TIE))
        rows = rows[:, -1:] if len(values) <= 2 else rows
        encoded = rows[codes]
    return Categories(values, np.vstack([rows, np.zeros(rows.shape[1])])), encoded.T
