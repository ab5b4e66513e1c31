"""Selection with a false discovery rate."""

import warnings
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from featsift.measures.inference.adjustment import informative_rows
from featsift.measures.inference.conditional import Inclusions, inclusions
from featsift.measures.inference.marginal import associations
from featsift.measures.orders import put_first
from featsift.selectors.base import Ranking, Selector, Task
from featsift.table.encode import encode
from featsift.table.store import Table
from featsift.table.target import Target

SMALLEST = 1e-300
MOST_NAMED = 10  # members of a set, in the words of the summary
RESULTS = {  # the columns of each test's summary, and their attributes
    "marginal": {"p": "p_values_", "direction": "directions_", "effect": "effects_", "slope": "slopes_"},
    "conditional": {"shape": "_shapes", "one_of": "_sets"},
}


class FDRSelect(Selector):
    """Keep as many features as can be kept while the expected share of false picks stays within `fdr`.

    It takes classes or numbers as the target, and numbers, categories and missing values as features.
    docs/error-rates.md says what the error rate rests on, and where it fails.

    Parameters
    ----------
    fdr : float
        The false discovery rate, between 0 and 1.
    test : {"conditional", "marginal"}
        "conditional" asks which features matter given all the others, by the posterior of a sparse additive model.
        "marginal" asks which are associated with the target, each by itself, with Benjamini and Hochberg's rule.
    n_features_to_select : int, float, "all" or None
        A count or a fraction of the columns to keep whatever their q-values. None lets `fdr` decide.
    target_type : "auto", "classes" or "numeric"
        What whole numbers in the target are.
    categorical_features : "from_dtype", "all", or column names, numbers or a mask
        Columns of numbers to take as categories. Text, booleans and Categoricals always are.
    always_keep : column names, numbers or a mask
        Ranked first and kept, though tested like the others. To adjust for a column, pass it in `covariates`.
    n_jobs : int or None
        Threads. None uses every core; the result is the same for any number.
    progress : bool
        Whether a fit that passes two seconds shows a bar.

    Attributes
    ----------
    q_values_ : ndarray
        By column: the least `fdr` at which it is kept.
    p_values_ : ndarray
        Marginal only. 1 for a column that is constant, or that the covariates determine.
    directions_ : ndarray of str
        Marginal only. "up" if the column is higher with a higher target, or in the second of two classes; "down";
        or the kind of effect, such as "U shape", "by level" or "missing when up".
    effects_ : ndarray
        Marginal only. The partial correlation behind the direction; it has no sign for several levels or classes.
    slopes_ : ndarray
        Marginal only. The change in the column, in its own units, for a step of 1 in the target. For two classes it is
        the adjusted difference of their means: on a log scale, the log fold change. NaN for several levels or classes,
        and where outliers turn it against the direction.
    probabilities_ : ndarray
        Conditional only. The posterior probability that the column matters.
    one_of_ : list of tuples of str
        Conditional only. Sets of similar columns of which one matters, though the data cannot say which. Their members
        are ranked next after the kept features, and are not kept.
    scores_ : ndarray
        By column: −log₁₀ of the p-value, or the posterior probability.
    order_ : ndarray
        Column numbers, best first. The first `n_features_` are kept.
    n_features_ : int
        How many are kept. It can be 0.
    n_features_in_ : int
        How many columns `fit` saw.
    feature_names_in_ : ndarray
        Their names, if they had any.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from featsift import FDRSelect
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.normal(size=(200, 4)), columns=["cause", "follower", "noise", "twin"])
    >>> X["follower"] += X["cause"]
    >>> X["copy"] = X["twin"]
    >>> y = X["cause"] + X["twin"] + rng.normal(size=200)
    >>> FDRSelect(0.05, test="marginal").fit(X, y).get_feature_names_out().tolist()
    ['cause', 'follower', 'twin', 'copy']
    >>> chosen = FDRSelect(0.05).fit(X, y)
    >>> chosen.get_feature_names_out().tolist(), chosen.one_of_
    (['cause'], [('twin', 'copy')])
    """

    q_values_: np.ndarray
    p_values_: np.ndarray
    effects_: np.ndarray
    directions_: np.ndarray

    def __init__(
        self,
        fdr: float = 0.1,
        *,
        test: str = "conditional",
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
        """Test the columns of X: an array, a DataFrame or a sparse matrix.

        Parameters
        ----------
        covariates : DataFrame, Series, array or dict of columns, optional
            What an effect must go beyond, such as batch and age, in the rows' order. Text and Categoricals are
            categories, numbers are amounts, and values may be missing.
        groups : array, optional
            A label for each row. Rows with one label, such as a patient's visits, need not be independent.
        """
        if not isinstance(self.fdr, Real) or not 0 < float(self.fdr) < 1:
            raise ValueError(f"fdr must be a share between 0 and 1, such as 0.1, not {self.fdr!r}.")
        if self.test not in tuple(RESULTS):
            raise ValueError(f'test must be "conditional" or "marginal", not {self.test!r}.')
        task = self._task(X, y)
        n_rows = task.table.n_rows
        given = task.table, task.target, _covariates(covariates, task.target), _groups(groups, n_rows), task.work
        for name in (*RESULTS["marginal"].values(), *RESULTS["conditional"].values(), "probabilities_", "one_of_"):
            self.__dict__.pop(name, None)
        if self.test == "marginal":
            self.p_values_, self.effects_, self.directions_, self.slopes_ = associations(*given)
            self.q_values_ = false_discovery_control(self.p_values_)
        else:
            self._keep(inclusions(*given))
        return self._fit(task)

    def _keep(self, found: Inclusions) -> None:
        self.probabilities_, self._shapes, self.q_values_ = found.probabilities, found.shapes, found.q_values()
        self.one_of_ = [tuple(self._schema.names[own.columns]) for own in found.alternatives]
        self._sets, self._set_probabilities = np.full(self.n_features_in_, None), np.zeros(self.n_features_in_)
        for names, own in zip(self.one_of_, found.alternatives, strict=True):
            for j in own.columns:
                self._sets[j], self._set_probabilities[j] = names, own.probability

    def _rank(self, task: Task) -> Ranking:
        picked = self.q_values_ <= self.fdr
        if self.test == "marginal":
            scores = 0 - np.log10(np.maximum(self.p_values_, SMALLEST))
            order = np.lexsort((-np.abs(self.effects_), self.p_values_))
        else:
            scores = self.probabilities_
            order = np.lexsort((-scores, -np.maximum(scores, self._set_probabilities), ~picked))
        order = put_first(task.forced, order)
        return Ranking(order, scores[order], task.size or len(np.union1d(task.forced, np.flatnonzero(picked))))

    def _details(self) -> dict[str, Any]:
        return {"q": self.q_values_} | {name: getattr(self, own) for name, own in RESULTS[self.test].items()}

    def _why(self, j: int) -> str:
        picked = self.q_values_[j] <= self.fdr
        if self.test == "marginal":
            return f"associated: {self.directions_[j]}" if picked else "no association shown"
        if names := self._sets[j]:
            sure = min(self._set_probabilities[j], 0.99)
            more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
            return f"one of these matters ({sure:.0%} sure): {', '.join(names[:MOST_NAMED])}{more}"
        return "matters given the others" if picked else "not shown to matter given the others"


def _covariates(covariates: Any, target: Target) -> Table | None:
    if covariates is None:
        return None
    if isinstance(covariates, str) or (isinstance(covariates, list) and 0 < len(covariates) < len(target)):
        raise ValueError('covariates takes a value for each row, and not names: pass columns, as in frame[["batch"]].')
    if not isinstance(covariates, Table) and (isinstance(covariates, dict) or np.ndim(covariates) == 1):
        covariates = pd.DataFrame(covariates)
    if np.shape(covariates)[1:] == (0,):
        return None
    table = encode(covariates)
    if table.n_rows != len(target):
        raise ValueError(f"X has {len(target)} rows, but covariates has {table.n_rows}.")
    if not len(informative_rows(target, table)):
        warnings.warn("The covariates determine the target, so no feature can tell more.", stacklevel=3)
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
