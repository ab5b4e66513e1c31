"""Selection with a false discovery rate."""

from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from featsift.measures.inference.marginal import associations
from featsift.measures.orders import put_first
from featsift.selectors.base import Ranking, Selector, Task
from featsift.table.encode import encode
from featsift.table.store import Table

TESTS = ("marginal",)
SMALLEST = 1e-300


class FDRSelect(Selector):
    """Keep as many features as can be kept while the expected share of false picks stays within `fdr`."""

    def __init__(
        self,
        fdr: float = 0.1,
        *,
        test: str = "marginal",
        n_features_to_select: int | float | str | None = None,
        target_type: str = "auto",
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.fdr = fdr
        self.test = test
        self.n_features_to_select = n_features_to_select
        self.target_type = target_type
        self.categorical_features = categorical_features
        self.always_keep = always_keep
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any, covariates: Any = None, groups: Any = None) -> Self:
        """Test the columns of X: an array, a DataFrame or a sparse matrix."""
        if not isinstance(self.fdr, Real) or not 0 < float(self.fdr) < 1:
            raise ValueError(f"fdr must be a share between 0 and 1, such as 0.1, not {self.fdr!r}.")
        if self.test not in TESTS:
            raise ValueError(f'test must be "conditional" or "marginal", not {self.test!r}.')
        task = self._task(X, y)
        n_rows = task.table.n_rows
        given = task.table, task.target, _covariates(covariates, n_rows), _groups(groups, n_rows), task.work
        self.p_values_, self.effects_, self.directions_, self.slopes_ = associations(*given)
        self.q_values_ = false_discovery_control(self.p_values_)
        return self._fit(task)

    def _rank(self, task: Task) -> Ranking:
        scores = 0 - np.log10(np.maximum(self.p_values_, SMALLEST))
        order = put_first(task.forced, np.lexsort((-np.abs(self.effects_), self.p_values_)))
        n_kept = len(np.union1d(task.forced, np.flatnonzero(self.q_values_ <= self.fdr)))
        return Ranking(order, scores[order], task.size or n_kept)

    def _details(self) -> dict[str, Any]:
        names = {
            "p": "p_values_",
            "q": "q_values_",
            "direction": "directions_",
            "effect": "effects_",
            "slope": "slopes_",
        }
        return {name: getattr(self, attribute) for name, attribute in names.items()}

    def _why(self, j: int) -> str:
        return "associated with the target" if self.q_values_[j] <= self.fdr else "not significant"


def _covariates(covariates: Any, n_rows: int) -> Table | None:
    if covariates is None:
        return None
    if not isinstance(covariates, Table) and (isinstance(covariates, dict) or np.ndim(covariates) == 1):
        covariates = pd.DataFrame(covariates)
    if np.shape(covariates)[1:] == (0,):
        return None
    table = encode(covariates)
    if table.n_rows != n_rows:
        raise ValueError(f"X has {n_rows} rows, but covariates has {table.n_rows}.")
    return table


def _groups(groups: Any, n_rows: int) -> np.ndarray | None:
    if groups is None:
        return None
    if np.shape(groups) not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"groups needs one label for each of the {n_rows} rows, but has the shape {np.shape(groups)}.")
    codes, _ = pd.factorize(pd.DataFrame(groups).iloc[:, 0])
    if n_missing := int((codes < 0).sum()):
        raise ValueError(f"{n_missing} of {n_rows} rows have no group. Give each a group of its own, or leave it out.")
    if codes.max() == 0:
        raise ValueError("All rows are in one group, so none is independent of another.")
    return codes
