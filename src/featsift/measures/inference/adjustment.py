"""What an effect is measured beyond: the covariates, and the groups that rows share."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from featsift.measures.inference import shapes
from featsift.measures.inference.shapes import ROUNDING, inverse, squares
from featsift.table.store import Table
from featsift.table.target import Target

MOST_COVARIATE_LEVELS = 2_000
MOST_DENSE_CELLS = 1 << 25
ROWS_PER_CURVE = 20  # a numeric covariate gains a degree of curvature for this many units
MOST_DEGREE = 5
BALANCED = 0.25  # groups are blocks of a design if the target's mean square between them is this share of that within


def dense(lines: Any) -> np.ndarray:
    return lines.toarray() if sparse.issparse(lines) else lines


def stack(parts: list[Any]) -> Any:
    """Join dense and sparse lines: densely, unless that would take much memory."""
    n_cells = sum(part.shape[0] * part.shape[1] for part in parts if sparse.issparse(part))
    if n_cells <= MOST_DENSE_CELLS:
        return np.vstack([dense(part) for part in parts])
    return sparse.vstack([sparse.csr_array(part) for part in parts], "csr")


def target_lines(target: Target) -> np.ndarray:
    """The numbers of a numeric target, an indicator of the second of two classes, or an indicator of each of more."""
    if target.is_numeric:
        return np.asarray(target.codes, np.float64)[None]
    return (target.codes == np.arange(target.n_classes == 2, target.n_classes)[:, None]).astype(np.float64)


class Units:
    """The rows that a test runs on.

    They are the table's rows, unless the target is the same throughout each group: then they are the groups' means.
    Where the target varies within groups, the rows stay, and `members` says which of them depend on each other.
    """

    def __init__(self, target: Target, groups: np.ndarray | None) -> None:
        self.n_units, self.averaged, self.blocked = len(target), False, False
        self.members: Any = None  # [group, row]
        if groups is None or groups.max() + 1 == len(groups):
            return
        self.groups, self.sizes = groups, np.bincount(groups)
        self.members = shapes.indicators(groups[None], len(self.sizes))
        lines = shapes.centre(target_lines(target))
        total, within = squares(lines).sum(), squares(lines - self.spread(self.means(lines))).sum()
        self.averaged = within <= ROUNDING * total
        between_square = (total - within) / max(len(self.sizes) - 1, 1)
        self.blocked = between_square < BALANCED * within / (len(groups) - len(self.sizes))
        if self.averaged:
            self.n_units = len(self.sizes)

    @property
    def dependent(self) -> bool:
        return self.members is not None and not self.averaged

    def freedom(self, rank: int) -> int:
        """The degrees of freedom that are left by covariates of this rank, and by any blocks."""
        return self.n_units - rank - (len(self.sizes) if self.blocked else 0)

    def means(self, lines: Any) -> Any:
        return lines @ self.members.T @ sparse.diags_array(1 / self.sizes)

    def spread(self, by_group: Any) -> Any:
        return by_group @ self.members

    def of(self, lines: Any) -> Any:
        """Turn lines over the table's rows into lines over the units."""
        if self.blocked:  # as in a paired design: only differences within a group count
            return lines - self.spread(self.means(lines))
        return self.means(lines) if self.averaged else lines


class Projection:
    """Least squares on fixed lines, which may be sparse, or depend on each other."""

    def __init__(self, design: Any) -> None:
        gram = dense(design @ design.T)
        scale = np.sqrt(inverse(np.diag(gram), ROUNDING))
        values, vectors = np.linalg.eigh(gram * scale * scale[:, None])
        used = values > ROUNDING * values[-1]
        self.design, self.rank = design, int(used.sum())
        self.root = scale[:, None] * vectors[:, used] / np.sqrt(values[used])

    def coordinates(self, lines: Any) -> np.ndarray:
        """The coordinates of the lines in an orthonormal basis of the design."""
        return dense(lines @ self.design.T) @ self.root

    def fitted(self, lines: np.ndarray) -> np.ndarray:
        return self.coordinates(lines) @ self.root.T @ self.design

    def residuals(self, lines: np.ndarray) -> np.ndarray:
        fitted = self.fitted(lines)
        return np.subtract(lines, fitted, out=fitted)


def degree_for(n_units: int, n_columns: int) -> int:
    """How curved each of so many numeric covariates can afford to be. 0 leaves it a straight line in its values."""
    degree = min(n_units // (ROWS_PER_CURVE * max(n_columns, 1)), MOST_DEGREE)
    return degree if degree > 1 else 0


def informative_rows(target: Target, covariates: Table) -> np.ndarray:
    """All rows but those of a covariate's categories in which the target never varies, such as a batch of one class."""
    informative = np.ones(len(target), bool)
    for j in np.flatnonzero(covariates.categorical).tolist():
        by_category = pd.Series(target.codes).groupby(covariates.lines(j, j + 1)[0], dropna=False)
        informative &= by_category.transform("nunique").to_numpy() > 1
    return np.flatnonzero(informative)


def covariate_design(covariates: Table | None, n_rows: int, n_units: int) -> Any:
    """Lines over the table's rows: a constant, each numeric covariate with its curves, and the others' indicators."""
    parts: list[Any] = [np.ones((1, n_rows))]
    if covariates is None:
        return parts[0]
    degree = degree_for(n_units, int((~covariates.categorical).sum()))
    for j, name in enumerate(covariates.names):
        line = covariates.lines(j, j + 1)
        if covariates.categorical[j]:
            codes = shapes.level_codes(line[0], np.inf)
            if codes.max() >= MOST_COVARIATE_LEVELS:
                raise ValueError(
                    f"The covariate {name!r} has {codes.max() + 1:,} categories, and the limit is "
                    f"{MOST_COVARIATE_LEVELS:,}. If it says which rows belong together, pass it as groups."
                )
            parts.append(shapes.indicators(codes[None], codes.max() + 1))
            continue
        ranked = shapes.rank(line)
        parts.append(shapes.standardize(line, ranked.missing))
        if not np.array_equal(robust := shapes.robust_values(line, ranked), parts[-1]):
            parts.append(robust)
        parts.extend(shapes.curves(ranked, degree))
        if ranked.missing.any():
            parts.append(ranked.missing.astype(np.float64))
    return stack(parts)
