"""Entropy, mutual information and symmetrical uncertainty of a table's discretized columns, in bits."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from featsift.kernels.counting import information as kernels
from featsift.kernels.counting.coded import LISTED, PLANES
from featsift.kernels.counting.joint import new_counter
from featsift.kernels.entropy import NOISE_BITS
from featsift.kernels.work import Work, per_thread
from featsift.measures.discretize import as_levels
from featsift.measures.levels import code_table
from featsift.table.encode import encode
from featsift.table.store import Table
from featsift.table.target import Target


class Information:
    """Measures over one table and target. A gap is one more value, except in the `shared_` measures.

    Unlabelled rows count in whatever concerns the columns alone. Measures against "each column" return an array by
    column, of which only the entries `others` are filled in when that is given.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        discretizer: Any = "bins",
        n_jobs: int | Work | None = None,
        unlabelled: Table | None = None,
    ) -> None:
        table, classes = encode(X), as_levels(Target.from_data(y))
        self.work = n_jobs if isinstance(n_jobs, Work) else Work(n_jobs)
        self.n_labelled, self.n_columns = table.shape
        self.n_classes = classes.n_classes
        coded, self.level_numbers = code_table(table, classes, discretizer, self.work, unlabelled)
        self.coded, self.counter = coded, per_thread(lambda: new_counter(coded))
        sizes = np.diff(coded.bounds[0, : self.n_classes + 1])
        self.about_nothing = int(coded.table.of[sizes].sum() - coded.table.of[self.n_labelled])  # −N·H(class)

    def _bits(self, total: Any, n_rows: int) -> np.ndarray:
        information = total * self.coded.table.unit / n_rows
        return np.where(information > NOISE_BITS, information, 0.0)

    @cached_property
    def pair_ns(self) -> float:
        """Roughly how long a pair of columns takes to count."""
        features, coded = self.coded.features[:: max(1, self.n_columns // 64)], self.coded
        by_planes = 0.3 * (features["levels"] - 1) ** 2 * coded.planes.shape[1]
        by_rows = np.where(features["form"] == LISTED, 2 * features["size"], len(coded.group))
        return 50 + float(np.where(features["form"] == PLANES, by_planes, by_rows).mean())

    def across(self, kernel: Any, j: int | np.integer, others: np.ndarray | None, out: Any) -> None:
        """Run a kernel that measures column `j` against `others`, in parallel."""
        which = np.arange(self.n_columns) if others is None else others
        self.work.run(
            lambda a, b: kernel(self.coded, int(j), which[a:b], self.counter(), out), len(which), self.pair_ns
        )

    @property
    def levels(self) -> np.ndarray:
        """How many values each column has among the rows."""
        return self.coded.features["used"]

    @cached_property
    def entropy(self) -> np.ndarray:
        n_rows = len(self.coded.group)
        return self._bits(self.coded.table.of[n_rows] - self.coded.features["spread"], n_rows)

    @property
    def class_entropy(self) -> float:
        return float(self._bits(-self.about_nothing, self.n_labelled))

    def relevance(self) -> np.ndarray:
        """I(column; target), on the labelled rows."""
        return self._bits(self.coded.features["about_class"] - self.about_nothing, self.n_labelled)

    def class_uncertainty(self) -> np.ndarray:
        """SU(column, target) = 2·I / (H(column) + H(target))."""
        return 2 * self.relevance() / np.maximum(self.entropy + self.class_entropy, NOISE_BITS)

    def mutual(self, j: int | np.integer, others: np.ndarray | None = None) -> np.ndarray:
        """I(column j; each column)."""
        out = np.zeros(self.n_columns)
        self.across(kernels.mutual_with, j, others, out)
        return out

    def uncertainty(self, j: int, others: np.ndarray | None = None) -> np.ndarray:
        """SU(column j, each column)."""
        return 2 * self.mutual(j, others) / np.maximum(self.entropy + self.entropy[j], NOISE_BITS)

    def conditional(self, j: int, given: Sequence[int]) -> float:
        """I(column j; target | the columns `given`)."""
        out = np.empty(1)
        kernels.conditional_relevance(self.coded, np.array([j]), np.array([given], np.int64), self.counter(), out)
        return float(out[0])

    @cached_property
    def has_missing(self) -> np.ndarray:
        return self.coded.features["missing_level"] >= 0

    @cached_property
    def varies(self) -> np.ndarray:
        """Which columns have two known values or more."""
        return self.levels - self.has_missing > 1

    def _shared(self) -> tuple[np.ndarray, np.ndarray]:
        gain, entropy = self.relevance(), self.entropy
        if self.has_missing.any():
            entropy = entropy.copy()
            kernels.shared_gain(self.coded, np.flatnonzero(self.has_missing), gain, entropy)
        return gain, entropy

    def shared_gain(self) -> np.ndarray:
        """Information gain, with each column's gaps shared among its values in proportion to their frequencies."""
        return self._shared()[0]

    def shared_class_uncertainty(self) -> np.ndarray:
        gain, entropy = self._shared()
        return 2 * gain / np.maximum(entropy + self.class_entropy, NOISE_BITS)

    def shared_uncertainty(self, j: int, others: np.ndarray) -> np.ndarray:
        """SU(column j, each column) with gaps shared out, and 0 where either does not vary."""
        if not self.varies[j]:
            return np.zeros(self.n_columns)
        others = others[self.varies[others]]
        shared = self.has_missing[others] | self.has_missing[j]
        out = self.uncertainty(j, others[~shared])
        if shared.any():
            shape = 3, 2, int(self.coded.features["levels"].max())
            self.across(lambda *args: kernels.shared_uncertainty(*args, np.empty(shape)), j, others[shared], out)
        return out
