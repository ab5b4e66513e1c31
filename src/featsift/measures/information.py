"""Entropy, mutual information and symmetrical uncertainty of a table's discretized columns, in bits."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc

from featsift.kernels.basics import descending, power_of_two
from featsift.kernels.counting import information as kernels
from featsift.kernels.counting.chance import MEMO_SIZE, Shuffles, new_shuffles
from featsift.kernels.counting.coded import LISTED, PLANES, Coded
from featsift.kernels.counting.independence import TEST, conditional_tests, marginal_tests, new_strata
from featsift.kernels.counting.joint import new_counter
from featsift.kernels.counting.partition import read_levels
from featsift.kernels.entropy import NOISE_BITS
from featsift.kernels.work import Work, per_thread
from featsift.measures.discretize import as_levels
from featsift.measures.levels import code_table
from featsift.table.encode import encode
from featsift.table.store import Table
from featsift.table.target import Target

memo = per_thread(lambda: np.zeros((MEMO_SIZE, 6)))  # of a pure function of three counts, so it outlives a fit
NO_SHUFFLES = new_shuffles(0, np.empty((0, 6)))


class GTest(NamedTuple):
    """The G-test of independence, against shuffles within each stratum. It holds its level on sparse tables."""

    bits: Any  # the mutual information in the sample
    chance: Any  # its mean over the shuffles
    p_value: Any


class Information:
    """Measures over one table and target. Missing is one more value, except in `gain` and the `shared_` measures.

    Unlabelled rows count in whatever concerns the columns alone. Measures against "each column" return an array by
    column, of which only the entries `others` are filled in when that is given.

    These are the measures and the cuts as published. `AdjustedInformation` has those that the selectors use by default.
    """

    as_published = True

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
        self.stored = code_table(table, classes, discretizer, self.work, unlabelled, self.as_published)
        coded = self.coded = self.stored.coded
        counter = self.counter = per_thread(lambda: new_counter(coded))
        self.shuffles = per_thread(lambda: new_shuffles(len(coded.group), memo()))
        self._strata = per_thread(lambda: new_strata(coded, counter()))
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

    def across(self, kernel: Any, j: int | np.integer, others: np.ndarray | None, *more: Any) -> None:
        """Run a kernel that measures column `j` against `others`, in parallel."""
        which = np.arange(self.n_columns) if others is None else others
        self.work.run(
            lambda a, b: kernel(self.coded, int(j), which[a:b], self.counter(), *more), len(which), self.pair_ns
        )

    @property
    def for_joint_relevance(self) -> Coded:
        """The store from which to measure what several columns tell about the target."""
        return self.coded

    def pair_shuffles(self) -> Shuffles:
        """What `kernels.mutual` needs to take chance off, or to leave it."""
        return NO_SHUFFLES

    @cached_property
    def preference(self) -> np.ndarray:
        """By column: the higher wins a tie, and of equals the earlier."""
        return np.zeros(self.n_columns, np.int64)

    def worth_keeping(self, relevance: np.ndarray) -> np.ndarray:
        """Mark the columns that a stopping rule may keep for their relevance alone."""
        return relevance > 0

    def descending(self, scores: np.ndarray) -> np.ndarray:
        """Return the columns from the highest score to the lowest."""
        return descending(scores)

    @property
    def levels(self) -> np.ndarray:
        """How many values each column has among the rows."""
        return self.coded.features["used"]

    def codes(self, which: np.ndarray) -> np.ndarray:
        """The levels of some columns, uint32 [column, row], with the rows in the order of `coded.group`."""
        out, counter = np.empty((len(which), len(self.coded.group)), np.uint32), self.counter()
        for line, j in zip(out, which, strict=True):
            read_levels(self.coded, int(j), counter._replace(levels=line))
        return out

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

    def gain(self) -> np.ndarray:
        """Information gain as Hall and Holmes rank by it: missing values are shared out by the values' frequencies."""
        return self._shared()[0]

    def class_uncertainty(self) -> np.ndarray:
        """SU(column, target) = 2·I / (H(column) + H(target))."""
        return 2 * self.relevance() / np.maximum(self.entropy + self.class_entropy, NOISE_BITS)

    def mutual(self, j: int | np.integer, others: np.ndarray | None = None) -> np.ndarray:
        """I(column j; each column)."""
        out = np.zeros(self.n_columns)
        self.across(lambda *args: kernels.mutual_with(*args, self.pair_shuffles()), j, others, out)
        return out

    def uncertainty(self, j: int, others: np.ndarray | None = None) -> np.ndarray:
        """SU(column j, each column)."""
        return 2 * self.mutual(j, others) / np.maximum(self.entropy + self.entropy[j], NOISE_BITS)

    def conditional(self, j: int, given: Sequence[int]) -> float:
        """I(column j; target | the columns `given`)."""
        return float(self.conditional_relevance(np.array([j]), np.array([given], np.int64))[0])

    def conditional_relevance(self, which: np.ndarray, given: np.ndarray) -> np.ndarray:
        """I(`which[k]`; target | the columns `given[k]`), where -1 is an empty place."""
        out = np.empty(len(which))

        def measure(a: int, b: int) -> None:
            kernels.conditional_relevance(self.coded, which[a:b], given[a:b], self.counter(), out[a:b])

        self.work.run(measure, len(which), self.pair_ns * (1 if given.shape[1] == 1 else 8))
        return out

    @cached_property
    def marginal_tests(self) -> np.ndarray:
        """The TEST of each column against the target."""
        out = np.empty(self.n_columns, TEST)

        def measure(a: int, b: int) -> None:
            space = self.shuffles()
            known = np.zeros((power_of_two(min((b - a) // 4 + 1, MEMO_SIZE)), len(space.sums) + 1))
            marginal_tests(self.coded, self.n_classes, a, b, space, known, out)

        self.work.run(measure, len(out), 20)
        return out

    def conditional_tests(self, which: np.ndarray, given: np.ndarray, most_cells: float = np.inf) -> np.ndarray:
        """The TEST of each `which[k]` given the columns `given[k]`. See the kernel of this name."""
        out = np.empty(len(which), TEST)

        def measure(a: int, b: int) -> None:
            spaces = self.counter(), self._strata(), self.shuffles()
            conditional_tests(self.coded, which[a:b], given[a:b], most_cells, spaces, out[a:b])

        self.work.run(measure, len(which), 8 * self.pair_ns)
        return out

    def g_test(self, which: Any = None, given: Any = None) -> GTest:
        """Test each column of `which`, by default all, against the target, and return arrays in that order.

        `given` is one list of other columns to condition on, or a line of them for each test, padded with -1.
        """
        which = np.arange(self.n_columns) if which is None else np.array(which, np.int64, ndmin=1)
        if given is None or not np.size(given):
            tests = self.marginal_tests[which]
        else:
            lines = np.empty((len(which), np.shape(given)[-1]), np.int64)
            lines[:] = given
            if lines.shape[1] > self.n_columns or max(lines.max(initial=0), which.max(initial=0)) >= self.n_columns:
                raise ValueError(f"There are only {self.n_columns} columns to test or to condition on.")
            tests = self.conditional_tests(which, lines)
        return GTest(tests["bits"], tests["chance"], chdtrc(tests["freedom"], tests["chi_squared"]))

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

    def shared_class_uncertainty(self) -> np.ndarray:
        gain, entropy = self._shared()
        return 2 * gain / np.maximum(entropy + self.class_entropy, NOISE_BITS)

    def shared_uncertainty(self, j: int, others: np.ndarray) -> np.ndarray:
        """SU(column j, each column) with missing values shared out, and 0 where either does not vary."""
        if not self.varies[j]:
            return np.zeros(self.n_columns)
        others = others[self.varies[others]]
        shared = self.has_missing[others] | self.has_missing[j]
        out = self.uncertainty(j, others[~shared])
        if shared.any():
            shape = 3, 2, int(self.coded.features["levels"].max())
            self.across(lambda *args: kernels.shared_uncertainty(*args, np.empty(shape)), j, others[shared], out)
        return out
