"""Testing each column for association with the target, beyond the covariates.

A numeric column is tested for a trend, for curves in its ranks and for its missing values. These tests are orthogonal,
and the least of their weighted p-values is the column's. A categorical column has one test of all its levels. Each is
the F-test of a linear model, whose p-value is raised where a skewed or dependent sample makes it too small.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import betainc, chdtrc

from featsift.kernels.work import Work
from featsift.measures.inference import shapes
from featsift.measures.inference.adjustment import (
    Projection,
    Units,
    covariate_design,
    degree_for,
    dense,
    informative_rows,
    stack,
    target_lines,
)
from featsift.measures.inference.saddlepoint import Tail
from featsift.measures.inference.shapes import ROUNDING, inverse, squares
from featsift.table.store import Table
from featsift.table.target import Target

CELLS_AT_ONCE = 1 << 16
LEVELS_AT_ONCE = 256
FEWEST_FOR_CURVES = 40  # units; a smaller sample spends all of its level on the trend
IN_THE_TAIL = 0.05  # p-values above this need no saddlepoint
FEWEST_IN_CLASS = 4  # units; among thousands of columns, some have their outliers in just the rows of a smaller class
LEAST_VARIANCE = 0.05  # of a unit's residual, as a share of the mean

# The tests of a column: the share of the level that each gets, and its direction for a positive and a negative effect.
TREND, U_SHAPE, WAVE, TARGET_U_SHAPE, MISSING, LEVELS = range(6)
WEIGHTS = np.array([0.75, 0.15, 0.05, 0.05, 0.1, 1.0])
DIRECTIONS = np.array(
    [
        ("up", "down"),
        ("U shape", "inverted U"),
        ("wave", "wave"),
        ("high at both ends of the target", "low at both ends of the target"),
        ("missing when up", "missing when down"),
        ("by level", "by level"),
    ],
    dtype=object,
)


class Associations(NamedTuple):
    """By column."""

    p_values: np.ndarray
    effects: np.ndarray  # the partial correlation of the test that told most; unsigned for several levels or classes
    directions: np.ndarray  # in words
    slopes: np.ndarray  # the change in the column, in its own units, for a step of 1 in the target


class PartialTest(NamedTuple):
    """One test's result for some columns."""

    p_values: np.ndarray  # NaN where there was nothing to test
    effects: np.ndarray
    best_line: np.ndarray  # the line of the target with the greatest covariance


class Response:
    """Lines of the target with the covariates taken out, and the null distribution of a column's fit to them."""

    def __init__(self, lines: np.ndarray, covariates: Projection, units: Units) -> None:
        self.units, self.freedom = units, units.freedom(covariates.rank)
        residuals = covariates.residuals(lines)
        scale = np.sqrt(inverse(squares(residuals), ROUNDING * squares(lines)))
        self.lines = residuals * scale[:, None]
        self.span = Projection(self.lines)
        self.discrete = bool(shapes.rank(lines[:1]).n_values[0] <= units.n_units / 2)
        self.used = np.flatnonzero(scale).tolist()
        self.deviations = {k: _deviations(self.lines[k], covariates) for k in self.used}
        # A unit whose class the covariates rule out has no residual to draw.
        drawn = {k: (np.abs(self.lines[k]) > ROUNDING) | (self.deviations[k] >= 1) for k in self.used}
        self.tails = {k: Tail((self.lines[k] / self.deviations[k])[drawn[k]]) for k in self.used}

    def test(self, covariances: np.ndarray, freedom: np.ndarray, tied: np.ndarray, fit: Callable) -> PartialTest:
        """Test columns from the covariances [column, basis, line] of their orthonormal bases with the target's lines.

        `freedom` is the size of each basis, and `tied` marks the columns that have few values. `fit(columns, k)` gives
        the least squares fit of line k on each of these columns.
        """
        explained = squares(covariances @ self.span.root).sum(axis=1)  # Pillai's trace
        tested = (freedom > 0) & (freedom < self.freedom) & (self.span.rank > 0) & (self.span.rank < self.freedom)
        p_values = np.full(len(freedom), np.nan)
        p_values[tested] = self._p_values(explained[tested], freedom[tested], tied[tested])
        if len(checked := np.flatnonzero(tested if self.units.dependent else p_values < IN_THE_TAIL)):
            by_line = (covariances[checked] ** 2).sum(axis=1)
            by_tail, by_group = self._shrinkage(by_line, lambda k: fit(checked, k))
            # With many sparse levels, the deviance is below the statistic even in its bulk, whose mean is exact.
            bulk = np.minimum(freedom[checked] * self.span.rank / self.freedom, explained[checked])
            reduced = np.maximum(explained[checked] * by_tail, bulk + (explained[checked] - bulk) * by_tail**2)
            p_values[checked] = self._p_values(reduced, freedom[checked], tied[checked])
            if self.units.dependent:
                statistic = self.freedom * explained[checked] * by_group
                p_values[checked] = np.maximum(p_values[checked], chdtrc(freedom[checked] * self.span.rank, statistic))
        if covariances.shape[1:] == (1, 1):
            effects = covariances[:, 0, 0]
        else:  # less what so many degrees of freedom explain by chance
            chance = np.maximum(freedom * self.span.rank - 1, 0) / max(self.freedom, 1)
            effects = np.sqrt(np.maximum(explained - chance, 0) / np.clip(freedom, 1, max(self.span.rank, 1)))
        return PartialTest(p_values, effects, covariances[:, 0].argmax(axis=1))

    def _p_values(self, explained: np.ndarray, freedom: np.ndarray, tied: np.ndarray) -> np.ndarray:
        most, both = np.minimum(freedom, self.span.rank), freedom * self.span.rank
        p_values = betainc((most * self.freedom - both) / 2, both / 2, np.clip(1 - explained / most, 0, 1))
        if self.discrete:  # a table of counts can fit perfectly by chance, which the F distribution rules out
            p_values[tied] = np.maximum(p_values[tied], chdtrc(both[tied], self.freedom * explained[tied]))
        return p_values

    def _shrinkage(self, explained: np.ndarray, fit: Callable[[int], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """What the saddlepoint, and a t-test on the groups' scores, each leave of the columns' test statistics."""
        by_tail, by_group = np.zeros(explained.shape), np.zeros(explained.shape)
        for k in self.used:
            fitted, n_units = fit(k), self.units.n_units
            by_tail[:, k] = (
                self.tails[k].deviance(fitted * self.deviations[k], explained[:, k] * n_units**0.5) / n_units
            )
            if self.units.dependent:
                scores = (fitted * self.lines[k]) @ self.units.members.T
                n_groups, spread = scores.shape[1], squares(shapes.centre(scores))
                ratio = explained[:, k] ** 2 / n_groups / np.maximum(spread, ROUNDING * squares(scores) + 1e-300)
                # Student's t² = ratio · (groups − 1), as the z² that has about the same tail.
                by_group[:, k] = (n_groups - 1.5) * np.log1p(ratio) / self.freedom
        share = inverse(explained.sum(axis=1))
        return np.minimum(by_tail, explained).sum(axis=1) * share, by_group.sum(axis=1) * share


def _deviations(residuals: np.ndarray, covariates: Projection) -> np.ndarray:
    """Each unit's standard deviation, relative to the mean. They differ only if Koenker's test says so, at 5%."""
    variances = residuals[None] ** 2 / np.mean(residuals**2) - 1
    fitted = covariates.fitted(variances)[0]
    statistic = len(residuals) * squares(fitted) * inverse(squares(variances[0]), ROUNDING)
    if covariates.rank < 2 or chdtrc(covariates.rank - 1, statistic) > 0.05:
        return np.ones(len(residuals))
    return np.sqrt(np.maximum(1 + fitted, LEAST_VARIANCE))


def _class_rows(target: Target, groups: np.ndarray | None) -> list[np.ndarray]:
    """The rows of each class, or none if a class is too small to be told from outliers."""
    classes = [] if target.is_numeric else [np.flatnonzero(target.codes == code) for code in np.unique(target.codes)]
    sizes = [len(rows if groups is None else np.unique(groups[rows])) for rows in classes]
    return classes if min(sizes, default=0) >= FEWEST_IN_CLASS else []


class MarginalTests:
    """The tests of any columns against one target."""

    def __init__(self, target: Target, covariates: Table | None, groups: np.ndarray | None) -> None:
        self.units = units = Units(target, groups)
        self.classes, self.curved = target.classes, units.n_units >= FEWEST_FOR_CURVES
        self.class_rows = _class_rows(target, groups)
        lines = values = target_lines(target)
        design = covariate_design(covariates, len(target), units.n_units)
        self.covariates = Projection(units.of(design))
        self.steps = self.covariates.residuals(units.of(shapes.centre(values))) if len(values) == 1 else None
        if target.is_numeric:
            lines = shapes.robust_values(values, ranked := shapes.rank(values))
        if covariates is not None and covariates.shape[1] > 1 and (degree := degree_for(units.n_units, len(lines))):
            # The covariates seldom add up on the target's own scale: curves of their sum stand for the link function.
            index = self.covariates.coordinates(units.of(lines)) @ self.covariates.root.T @ design
            link = shapes.curves(shapes.rank(shapes.standardize(index).round(6)), degree)
            self.covariates = Projection(units.of(stack([design, *link])))
        self.response, self.ends = Response(units.of(lines), self.covariates, units), None
        if self.curved and target.is_numeric and ranked.n_values[0] > 2:
            ends = self.covariates.residuals(units.of(list(shapes.curves(ranked, 2))[1]))
            self.ends = Response(self.response.span.residuals(ends), self.covariates, units)

    def numbers(self, lines: np.ndarray) -> dict[int, PartialTest]:
        ranked, basis = shapes.rank(lines), list[np.ndarray]()
        tied = ranked.n_values <= lines.shape[1] / 2

        def test(response: Response, unit: np.ndarray) -> PartialTest:
            covariances, freedom = unit @ response.lines.T, np.sign(squares(unit))
            return response.test(covariances[:, None], freedom, tied, lambda j, k: unit[j] * covariances[j, k, None])

        def add(shape: np.ndarray) -> np.ndarray:
            """Make the part of a shape that is new the next line of each column's orthonormal basis."""
            unit = self.covariates.residuals(self.units.of(shape))
            for earlier in basis:
                unit -= np.einsum("ij,ij->i", unit, earlier)[:, None] * earlier
            unit *= np.sqrt(inverse(squares(unit), ROUNDING * np.maximum(squares(shape), 1)))[:, None]
            basis.append(unit)
            return unit

        outcomes = {TREND: test(self.response, add(shapes.robust_values(lines, ranked, self.class_rows)))}
        if self.ends is not None:
            outcomes[TARGET_U_SHAPE] = test(self.ends, basis[0])
        if self.curved and ranked.n_values.max() > 2:
            _, u_shape, wave = shapes.curves(ranked, 3)
            outcomes[U_SHAPE], outcomes[WAVE] = test(self.response, add(u_shape)), test(self.response, add(wave))
        if ranked.missing.any():
            tied = np.ones(len(lines), bool)
            outcomes[MISSING] = test(self.response, add(shapes.centre(ranked.missing.astype(np.float64))))
        return outcomes

    def slopes(self, lines: np.ndarray) -> np.ndarray:
        if self.steps is None:
            return np.full(len(lines), np.nan)
        known = self.units.of(shapes.centre(lines, missing := np.isnan(lines)))
        # Filling in the mean shrinks a slope by the share that is missing.
        return known @ self.steps[0] * inverse(squares(self.steps[0]) * (1 - missing.mean(axis=1)))

    def levels(self, codes: np.ndarray) -> PartialTest:
        n_columns, n_levels = len(codes), int(codes.max()) + 1
        members, each = self.units.of(shapes.indicators(codes, n_levels)), np.arange(n_columns)
        overlap = self.units.averaged or self.units.blocked
        products = dense(members @ members.T) if overlap else np.diag(members.sum(axis=1))
        gram = products.reshape(n_columns, n_levels, n_columns, n_levels)[each, :, each]
        shared = self.covariates.coordinates(members).reshape(n_columns, n_levels, -1)
        values, vectors = np.linalg.eigh(gram - shared @ shared.transpose(0, 2, 1))
        scale = np.sqrt(inverse(values, ROUNDING * codes.shape[1]))
        root = vectors * scale[:, None]
        sums = (members @ self.response.lines.T).reshape(n_columns, n_levels, -1)
        covariances = root.transpose(0, 2, 1) @ sums

        def fit(columns: np.ndarray, k: int) -> np.ndarray:
            means = (root @ covariances[:, :, k, None]).ravel()
            by_column = sparse.csr_array((means, np.arange(len(means)), n_levels * np.arange(n_columns + 1)))
            return self.covariates.residuals(dense(by_column[columns] @ members))

        return self.response.test(covariances, (scale > 0).sum(axis=1), np.ones(n_columns, bool), fit)


def associations(
    table: Table, target: Target, covariates: Table | None, groups: np.ndarray | None, work: Work
) -> Associations:
    """Test every column. `groups` has a code from 0 for each row."""
    if covariates is not None and 0 < len(rows := informative_rows(target, covariates)) < len(target):
        table, target, covariates = table.take(rows), target.take(rows), covariates.take(rows)
        groups = None if groups is None else np.unique(groups[rows], return_inverse=True)[1]
    tests, (n_rows, n_columns) = MarginalTests(target, covariates, groups), table.shape
    p_values, effects = np.full((len(WEIGHTS), n_columns), np.nan), np.zeros((len(WEIGHTS), n_columns))
    highest, slopes = np.zeros(n_columns, np.int64), np.full(n_columns, np.nan)
    width = max(1, CELLS_AT_ONCE // n_rows)

    def test_chunk(chunk: int) -> None:
        columns = np.arange(chunk * width, min((chunk + 1) * width, n_columns))
        lines = table.lines(columns[0], columns[-1] + 1)
        levelled = shapes.has_levels(table, columns[0], lines)
        if not levelled.all():
            own, numbers = columns[~levelled], lines[~levelled]
            outcomes, slopes[own] = tests.numbers(numbers), tests.slopes(numbers)
            highest[own] = outcomes[TREND].best_line
            for kind, outcome in outcomes.items():
                p_values[kind, own], effects[kind, own], _ = outcome
        if levelled.any():
            codes = np.array([shapes.level_codes(line) for line in lines[levelled]])
            step = max(1, LEVELS_AT_ONCE // (codes.max() + 1))
            for first in range(0, len(codes), step):
                own = columns[levelled][first : first + step]
                p_values[LEVELS, own], effects[LEVELS, own], _ = tests.levels(codes[first : first + step])

    work.each(test_chunk, -(-n_columns // width), 100 * width * n_rows, "testing")
    combined, best = _combine(p_values)
    effect = effects[best, np.arange(n_columns)]
    directions = DIRECTIONS[best, (effect < 0).astype(np.int64)]
    if target.classes is not None and target.n_classes > 2:
        by_class = np.array([f"highest in {label}" for label in target.classes], dtype=object)
        directions = np.where(best == TREND, by_class[highest], np.where(best == MISSING, "missing", directions))
        directions[(best == U_SHAPE) | (best == WAVE)] = "not monotone"
    slopes[(best == TREND) & (slopes * effect < 0)] = np.nan  # outliers have turned it against the test
    untested = np.isnan(p_values).all(axis=0)
    return Associations(combined, np.where(untested, 0, effect), np.where(untested, "", directions), slopes)


def _combine(p_values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Šidák's rule with weights: each column's p-value, and which of its tests gave it."""
    tested = ~np.isnan(p_values)
    shares = tested * WEIGHTS[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        waits = np.where(tested, -np.log1p(-p_values) * shares.sum(axis=0) / shares, np.inf)
    best = np.where(tested, np.minimum(waits, 1e300), np.inf).argmin(axis=0)
    return -np.expm1(-waits.min(axis=0)), best
