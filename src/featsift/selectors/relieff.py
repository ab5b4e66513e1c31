"""ReliefF (Kononenko, 1994; Hall and Holmes, 2003, section 2.2) and RReliefF (Robnik-Šikonja and Kononenko, 1997)."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from featsift.measures.relief import ReliefOptions, relief_weights
from featsift.selectors.base import Ranking, Selector, Task, by_score, whole_number

MOST_PAIRS = 5 * 10**9  # of a probe and a row, unless `n_probes` is given; a table of 70,710 rows has that many
SMALLEST_PART = 5_000  # rows
PAIRS_PER_NEIGHBOUR = 50  # finding and weighing one takes as long as measuring this many distances


def _mean_over_parts(task: Task, n_neighbors: int, seed: Any) -> tuple[np.ndarray, int]:
    """Weigh random parts of a very tall table, and return the mean weights and the number of probes.

    The noise in a weight falls with the root of the number of probes, but its signal grows only with the logarithm of
    the number of rows searched. So many probes that search few rows do far better than few that search all.
    """
    n_rows, target = task.table.n_rows, task.target
    n_parts = min(-(-(n_rows**2) // MOST_PAIRS), n_rows // SMALLEST_PART)
    random_state = check_random_state(0 if seed is None else seed)
    shuffled = random_state.permutation(n_rows)
    labels = np.zeros(n_rows, np.int64) if target.is_numeric else target.codes
    members = np.split(shuffled[np.argsort(labels[shuffled], kind="stable")], np.cumsum(np.bincount(labels))[:-1])
    # A rare class is cut into fewer pieces, which the parts take in turn, so that each has enough hits.
    n_pieces = [int(np.clip(len(rows) // (2 * n_neighbors), 1, n_parts)) for rows in members]
    total, n_probes = np.zeros(task.n_columns), 0
    for part in task.work.steps(n_parts, "weighing"):
        rows = np.sort(np.concatenate([own[part % n :: n] for own, n in zip(members, n_pieces, strict=True)]))
        pairs_per_probe = max(len(rows), PAIRS_PER_NEIGHBOUR * n_neighbors * len(members))
        options = ReliefOptions(n_neighbors, -(-MOST_PAIRS // (n_parts * pairs_per_probe)), random_state, False)
        weights, n_used = relief_weights(task.table.take(rows), target.take(rows), options, task.work)
        total, n_probes = total + weights, n_probes + n_used
    return total / n_parts, n_probes


class ReliefF(Selector):
    """Weigh each feature by how much more it differs on a row's nearest misses than on its nearest hits.

    It finds features that matter only together. Numeric columns are scaled, not cut. Rows that tie for the last
    neighbour's place share it, so row order does not matter. A numeric target is weighed by RReliefF.

    Parameters
    ----------
    n_features_to_select : int, float, "all" or None, default=None
        A count, a fraction of the columns, or all of them. None keeps the better half.
    n_neighbors : int, default=10
        Nearest rows taken from each class, or in all for a numeric target.
    n_probes : int or None, default=None
        Rows whose neighbours are sought; the time grows with probes × rows. Each class's share of them is rounded up,
        and no row is drawn twice. None takes every row, and weighs a table of over 70,710 rows in random parts, so that
        the time stops growing. As published there are no parts, and probes are drawn from all rows with replacement.
    random_state : int, RandomState or None, default=None
        Seeds the draw of probes, and that of the parts, for which None is 0.
    target_type : {"auto", "classes", "numeric"}, default="auto"
        Whether the target holds classes or amounts. As published, amounts must be declared as "numeric".
    as_published : bool, default=False
        Follow the papers exactly. By default outliers do not set a column's range, a missing value counts as a value,
        a rare class counts as much as a common one that it is told from, and a weight is adjusted for its column's
        spread and averaged with the weight that all rows as neighbours would give.
    categorical_features : "from_dtype", "all", or column names, numbers or a mask, default="from_dtype"
        Columns of numbers to take as categories. Text, booleans and Categoricals always are.
    always_keep : column names, numbers or a mask, default=None
        Ranked first, and counted in the size.
    n_jobs : int or None, default=None
        Threads. None uses every core; the result is the same for any number.
    progress : bool, default=True
        Whether a fit that passes two seconds shows a bar.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        The weights, which are near 0 for noise.
    order_ : ndarray of shape (n_features_in_,)
        Column numbers, best first.
    n_features_ : int
        How many of those are kept.
    n_probes_ : int
        How many probes were used.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they are all strings.

    Examples
    --------
    Neither of the two columns that make the class says anything alone.

    >>> import numpy as np
    >>> from featsift import ReliefF
    >>> X = np.random.default_rng(0).normal(size=(500, 10))
    >>> y = (X[:, 3] > 0) != (X[:, 7] > 0)
    >>> ReliefF(2).fit(X, y).get_support(indices=True).tolist()
    [3, 7]
    """

    _published_for_classes = True

    def __init__(
        self,
        n_features_to_select: int | float | str | None = None,
        *,
        n_neighbors: int = 10,
        n_probes: int | None = None,
        random_state: Any = None,
        target_type: str = "auto",
        as_published: bool = False,
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.n_neighbors = n_neighbors
        self.n_probes = n_probes
        self.random_state = random_state
        self.target_type = target_type
        self.as_published = as_published
        self.categorical_features = categorical_features
        self.always_keep = always_keep
        self.n_jobs = n_jobs
        self.progress = progress

    def _rank(self, task: Task) -> Ranking:
        n_rows, n_neighbors = task.table.n_rows, whole_number(self.n_neighbors, "n_neighbors", 1)
        if self.n_probes is None and not self.as_published and n_rows**2 > MOST_PAIRS:
            weights, self.n_probes_ = _mean_over_parts(task, n_neighbors, self.random_state)
        else:
            n_probes = n_rows if self.n_probes is None else whole_number(self.n_probes, "n_probes", 1)
            options = ReliefOptions(n_neighbors, n_probes, self.random_state, self.as_published)
            weights, self.n_probes_ = relief_weights(task.table, task.target, options, task.work)
        # Two columns that weigh the same separate the classes equally well, unless no row had a hit to be weighed by.
        return by_score(task, weights, None if self.n_probes_ else task.information("bins"))

    def _why(self, j: int) -> str:
        if self.scores_[j] <= 0:
            return "differs no more on the nearest misses than on the nearest hits"
        return f"differs {self.scores_[j]:.3g} more on the nearest misses than on the nearest hits"
