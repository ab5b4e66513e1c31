"""Seeded benchmark workloads with a planted signal.

Dense sets hold 10 informative columns, 10 noisy copies of them, and noise, in shuffled order.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from featsift.datasets.catalogue import CATALOGUE

HALL_HOLMES_SETS = [name for name, entry in CATALOGUE.items() if entry.loader == "arff"]
SHAPES = {  # rows, columns, levels of the categorical form, classes
    "small": (1_000, 50, 5, 3),
    "wide": (200, 20_000, 3, 2),
    "medium": (5_000, 1_000, 5, 3),
    "tall": (100_000, 200, 5, 3),
}
NAMES = (*SHAPES, "sparse")


def dense(rows, columns, levels, classes, seed=0):
    """Return a float64 table, the same table as int8 categories, and the class."""
    rng = np.random.default_rng(seed)
    numeric = rng.standard_normal((rows, columns))
    signal = numeric[:, :10] @ np.linspace(1.5, 0.5, 10) + rng.standard_normal(rows)
    y = np.searchsorted(np.quantile(signal, np.arange(1, classes) / classes), signal)
    numeric[:, 10:20] = 0.9 * numeric[:, :10] + np.sqrt(0.19) * numeric[:, 10:20]
    numeric = np.ascontiguousarray(numeric[:, rng.permutation(columns)]).round(6)
    if levels == 3:  # genotypes in Hardy-Weinberg proportions
        minor = rng.uniform(0.1, 0.5, columns)
        codes = (numeric > norm.ppf((1 - minor) ** 2)).astype(np.int8) + (numeric > norm.ppf(1 - minor**2))
    else:
        codes = np.searchsorted(norm.ppf(np.arange(1, levels) / levels), numeric)
    return numeric, codes.astype(np.int8), y


def sparse(rows=3_279, columns=1_558, seed=0):
    """Return an int8 table of about 1% ones, shaped like internet-ads, and the class."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.14
    table = rng.random((rows, columns)) < 0.0095
    table[:, :20] |= y[:, None] & (rng.random((rows, 20)) < np.linspace(0.3, 0.05, 20))
    table[:, 20:40] = table[:, :20] ^ (rng.random((rows, 20)) < 0.003)
    return np.ascontiguousarray(table[:, rng.permutation(columns)]).astype(np.int8), y.astype(int)


class Workload(NamedTuple):
    numeric: np.ndarray | None
    codes: np.ndarray
    y: np.ndarray

    @property
    def magnified(self):
        """The numbers in units in which none are within 10⁻⁵ of each other, since Weka's C4.5 takes those as equal."""
        return 1000 * self.numeric


def make(name, shrink=1):
    """The workload of a name, or of a shape such as "333x12000", with its longer side divided by `shrink`."""
    if name == "sparse":
        return Workload(None, *sparse(3_279 // shrink))
    rows, columns, levels, classes = SHAPES.get(name) or (*map(int, name.split("x")), 5, 3)
    rows, columns = (rows // shrink, columns) if rows > columns else (rows, columns // shrink)
    return Workload(*dense(rows, columns, levels, classes))
