"""What each column has to do with the target, and with other columns, beyond chance."""

import warnings
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from featsift.diagnostics.nested import NestedTests
from featsift.evaluation.folds import interleaved
from featsift.measures.discretize import as_levels
from featsift.measures.inference.adjustment import MOST_COVARIATE_LEVELS
from featsift.measures.information import Information
from featsift.selectors.fdr import FDRSelect
from featsift.table.encode import encode
from featsift.table.store import Table
from featsift.table.target import Target

LEVEL = 0.05  # the false discovery rate among the columns called informative
ALIKE = 0.25  # symmetrical uncertainty beyond chance; normal columns in five bins have it at a correlation near 0.8
MOST_ROWS, MOST_COLUMNS = 20_000, 2_000  # among which likeness is measured
MOST_LEVELS_TRIED = 10  # of a column, for one that stands for absence
NEARLY_SINGLE = 0.95  # groups per row


class ColumnEvidence:
    """`FDRSelect`'s marginal tests of a table's columns, given covariates and with groups of dependent rows.

    A test between groups has little power for rare categories. So where nearly every group is one row, as with a few
    duplicates, the first row of each group is tested instead.
    """

    def __init__(
        self, table: Table, target: Target, covariates: pd.DataFrame, groups: np.ndarray | None, n_jobs: int | None
    ) -> None:
        self.table, self.target, self.covariates, self.groups, self.n_jobs = table, target, covariates, groups, n_jobs
        self.firsts = np.arange(table.n_rows) if groups is None else np.sort(np.unique(groups, return_index=True)[1])
        self.plain_tests_hold = 2 * len(self.firsts) > table.n_rows  # they take the rows to be independent
        self.tests = self._test(covariates)
        self.informative = self.tests.q_values_ <= LEVEL

    def _test(self, covariates: pd.DataFrame) -> FDRSelect:
        tests = FDRSelect(fdr=LEVEL, test="marginal", n_jobs=self.n_jobs)
        if self.groups is not None and len(self.firsts) >= NEARLY_SINGLE * self.table.n_rows:
            rows = self.firsts
            return tests.fit(self.table.take(rows), self.target.take(rows), covariates=covariates.iloc[rows])
        return tests.fit(self.table, self.target, covariates=covariates, groups=self.groups)

    def beyond(self, kept: np.ndarray) -> np.ndarray:
        """For each informative column that is not kept, the p-value of its adding nothing to the kept ones.

        One that passes `FDRSelect`'s test must also pass those of a plain regression, unless groups of rows make them
        invalid. NaN for the other columns, and where the rows are too few or the tests would take too long.
        """
        p_values, dropped = np.full(self.table.shape[1], np.nan), np.setdiff1d(np.flatnonzero(self.informative), kept)
        part = self.table.select(kept)
        given = pd.DataFrame(part.lines().T).astype(dict.fromkeys(np.flatnonzero(part.categorical), "category"))
        widths = np.where(part.categorical, given.nunique(), 1)
        if not len(dropped) or widths.sum() > min(len(self.firsts) / 2, MOST_COVARIATE_LEVELS - 1):
            return p_values
        covariates = pd.concat([self.covariates, given], axis=1, ignore_index=True)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The covariates determine")  # the list may, and then covers all
            p_values[dropped] = self._test(covariates).p_values_[dropped]
        if self.plain_tests_hold and (p_values > LEVEL).any():
            plain = self._plain_tests(covariates)
            p_values = np.where(p_values > LEVEL, np.minimum(p_values, plain.f_tests()), p_values)
            if not self.target.is_numeric:
                passed = np.flatnonzero(p_values > LEVEL)
                passed = passed[np.argsort(self.tests.p_values_[passed], kind="stable")]
                p_values[passed] = np.minimum(p_values[passed], plain.likelihood_ratio_tests(passed))
        return p_values

    def _plain_tests(self, covariates: pd.DataFrame) -> NestedTests:
        return NestedTests(encode(covariates) if covariates.shape[1] else None, self.table, self.target)

    @cached_property
    def _binned(self) -> Information:
        return Information(self.table, as_levels(self.target), n_jobs=self.n_jobs)

    @cached_property
    def information(self) -> np.ndarray:
        """The share of the target's entropy that each column removes alone, less what chance gives."""
        bits, chance, _ = self._binned.g_test()
        return np.maximum(bits - chance, 0) / self._binned.class_entropy

    @cached_property
    def other_q_values(self) -> dict[str, np.ndarray]:
        """By test: the plain F-test, and the G-test of `information`, which sees any shape but takes no covariates."""
        p_values = {}
        if self.plain_tests_hold:
            p_values["an F-test"] = self._plain_tests(self.covariates).f_tests()
            if not self.covariates.shape[1]:
                p_values["a G-test"] = self._binned.g_test().p_value
        return {test: false_discovery_control(np.nan_to_num(own, nan=1)) for test, own in p_values.items()}

    def likeness(self, kept: np.ndarray) -> np.ndarray:
        """[kept column, column]: their symmetrical uncertainty beyond chance, 1 for copies, or 0 where it is not clear.

        It is measured on the rows to which the kept column applies, since being absent together is no likeness.
        On a wide table, only the columns most associated with the target are measured.
        """
        columns = np.union1d(kept, np.argsort(self.tests.p_values_, kind="stable")[:MOST_COLUMNS])
        rows = np.sort(interleaved(self.target, np.arange(len(self.target)), np.random.default_rng(0))[:MOST_ROWS])
        part = self.table.select(columns).take(rows)
        information = Information(part, as_levels(self.target.take(rows)), n_jobs=1)
        codes, likeness = information.codes(np.arange(len(columns))), np.zeros((len(kept), self.table.shape[1]))
        levels = encode(codes.T, "all")
        for line, j in zip(likeness, np.searchsorted(columns, kept), strict=True):
            if information.levels[j] > 1:
                missing = information.coded.features["missing_level"][j]
                applies = _rows_that_apply(codes, j, missing, part.categorical[j])
                pairs = Information(levels.take(applies), Target.from_data(codes[j, applies], "classes"), n_jobs=1)
                bits, chance, p_values = pairs.g_test()
                ceiling = (pairs.entropy + pairs.class_entropy) / 2 - chance
                clear = p_values <= np.where(self.informative[columns], LEVEL, LEVEL / len(columns))
                line[columns] = np.divide(bits - chance, ceiling, out=np.zeros(len(bits)), where=clear & (ceiling > 0))
        return likeness


def _rows_that_apply(codes: np.ndarray, j: int, missing_level: int, categorical: bool) -> np.ndarray:
    """Mark the rows in which column `j` of `codes` has a value. Of only two levels, both count: "yes" or nothing.

    A file may spell absence as a category, such as "no garage". That is taken to be the largest one whose rows are
    exactly those of one level of another column.
    """
    counts = np.bincount(codes[j])
    if np.count_nonzero(counts) > 2:
        if missing_level >= 0:
            return codes[j] != missing_level
        if categorical:
            for level in np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_LEVELS_TRIED)]:
                own = codes[j] == level
                others = np.flatnonzero(np.arange(len(codes)) != j)
                for rows in slice(100), slice(None):  # the first rows rule out nearly all
                    same = codes[others, rows] == codes[others, own.argmax(), None]
                    others = others[(same == own[rows]).all(axis=1)]
                if len(others):
                    return ~own
    return np.ones(codes.shape[1], bool)
