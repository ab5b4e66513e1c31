"""What each column has to do with the target, and with other columns, beyond chance."""

from functools import cached_property

import numpy as np
import pandas as pd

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


class ColumnEvidence:
    """`FDRSelect`'s marginal tests of a table's columns, given covariates and with groups of dependent rows."""

    def __init__(
        self, table: Table, target: Target, covariates: pd.DataFrame, groups: np.ndarray | None, n_jobs: int | None
    ) -> None:
        self.table, self.target, self.covariates, self.groups, self.n_jobs = table, target, covariates, groups, n_jobs
        self.tests = self._test(table, covariates)
        self.informative = self.tests.q_values_ <= LEVEL

    def _test(self, table: Table, covariates: pd.DataFrame) -> FDRSelect:
        tests = FDRSelect(fdr=LEVEL, test="marginal", n_jobs=self.n_jobs)
        return tests.fit(table, self.target, covariates=covariates, groups=self.groups)

    def beyond(self, kept: np.ndarray) -> np.ndarray:
        """By column, the p-value of its adding nothing to the kept ones. NaN if too few rows are left to tell."""
        part = self.table.select(kept)
        given = pd.DataFrame(part.lines(0, len(kept)).T).astype(
            dict.fromkeys(np.flatnonzero(part.categorical), "category")
        )
        widths = np.where(part.categorical, given.nunique(), 1)
        n_units = self.table.n_rows if self.groups is None else len(np.unique(self.groups))
        if widths.sum() > min(n_units / 2, MOST_COVARIATE_LEVELS - 1):
            return np.full(self.table.shape[1], np.nan)
        covariates = pd.concat([self.covariates, given], axis=1, ignore_index=True)
        return self._test(self.table, covariates).p_values_

    @cached_property
    def information(self) -> np.ndarray:
        """The share of the target's entropy that each column removes alone, less what chance gives."""
        information = Information(self.table, as_levels(self.target), n_jobs=self.n_jobs)
        bits, chance, _ = information.g_test()
        return np.maximum(bits - chance, 0) / information.class_entropy

    def likeness(self, kept: np.ndarray) -> np.ndarray:
        """[kept column, column]: their symmetrical uncertainty beyond chance, 1 for copies, or 0 where it is not clear.

        On a wide table, only the columns most associated with the target are measured.
        """
        columns = np.union1d(kept, np.argsort(self.tests.p_values_, kind="stable")[:MOST_COLUMNS])
        rows = np.sort(interleaved(self.target, np.arange(len(self.target)), np.random.default_rng(0))[:MOST_ROWS])
        information = Information(self.table.select(columns).take(rows), as_levels(self.target.take(rows)), n_jobs=1)
        codes, likeness = information.codes(np.arange(len(columns))), np.zeros((len(kept), self.table.shape[1]))
        levels = encode(codes.T, "all")
        for line, j in zip(likeness, np.searchsorted(columns, kept), strict=True):
            if information.levels[j] > 1:
                bits, chance, p_values = Information(levels, Target.from_data(codes[j], "classes"), n_jobs=1).g_test()
                ceiling = (information.entropy + information.entropy[j]) / 2 - chance
                clear = p_values <= np.where(self.informative[columns], LEVEL, LEVEL / len(columns))
                line[columns] = np.divide(bits - chance, ceiling, out=np.zeros(len(bits)), where=clear & (ceiling > 0))
        likeness[:, kept] = 0
        return likeness
