"""The linear model with independent, equal errors that stands in for the target near a fit.

For classes it is the weighted least squares problem of a logistic model. For numbers it is the target on the scale that
the fit suits best, with outliers drawn in. Rows of one group are decorrelated as under a random intercept.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from featsift.measures.inference import shapes
from featsift.measures.inference.adjustment import Projection, Units
from featsift.measures.inference.shapes import ROUNDING, inverse, squares

NEWTON_STEPS = 12
LONGEST_STEP, MOST_LOGIT = 3.0, 12.0
OUTLIER = 3.0  # standard deviations
MOST_CORRELATION = 0.99  # within a group
KNOWN_VARIANCE = 1e8  # degrees of freedom, for a model whose variance is not estimated
LEAST_NOISE = 1e-6  # as a share of the response's sum of squares


class RegressionProblem(NamedTuple):
    """What is to be explained. Lines are over the units."""

    targets: np.ndarray  # one indicator, or the lines of `scales_of`
    design: Any  # of the covariates
    units: Units
    base_logits: np.ndarray | None  # the logistic fit of the covariates alone; None for a linear model


def scales_of(values: np.ndarray) -> np.ndarray:
    """The scales on which a numeric target may be additive: its normal scores, itself, and its logarithm."""
    ranked = shapes.rank(values[None])
    scales = [shapes.normal_scores(ranked.positions, ranked.missing)[0], values]
    return shapes.standardize(np.array([*scales, np.log(values)] if values.min() > 0 else scales))


class WorkingModel:
    """Made around the ridge fit of `lines`, [term, unit].

    Weighted least squares describes the logistic likelihood only near the fit, and undervalues a strong fit as a whole
    (Hauck and Donner, 1977). So the model has one more observation, of a line's product with `secant`, which makes
    the loss from dropping all terms exact too.
    """

    def __init__(self, problem: RegressionProblem, lines: np.ndarray, ridges: np.ndarray) -> None:
        self.problem, units, lines = problem, problem.units, lines.astype(np.float64)
        self.units, self.roots, self.shrinkage, self.secant = units, None, None, np.zeros(units.n_units)
        if problem.base_logits is None:
            fitted, residuals = _robust_fit(problem, lines, ridges)
        else:
            fitted = logistic_fit(problem.targets[0], problem.design, lines, ridges, problem.base_logits)
            self.roots, residuals = _pearson(problem.targets[0], fitted)
        if units.dependent and not units.blocked:
            self.shrinkage = _shrinkage(residuals, units)
        self.covariates = Projection(self.weigh(problem.design))
        if problem.base_logits is not None and len(lines):
            self._aim_secant(problem.targets[0], problem.base_logits, problem.design, fitted, residuals)
        self.response = self.adjust((fitted + residuals / (1 if self.roots is None else self.roots))[None])[0]
        self.response[-1] = fitted @ self.secant
        self.n_free = max(units.freedom(self.covariates.rank), 0)
        if problem.base_logits is None:
            self.freedom, self.total = float(self.n_free), squares(self.response) * (1 + LEAST_NOISE) + ROUNDING
        else:  # a sum of squares that equals its many degrees of freedom says that the variance is 1
            self.freedom = self.total = KNOWN_VARIANCE

    def _aim_secant(
        self, target: np.ndarray, base: np.ndarray, design: Any, fitted: np.ndarray, residuals: Any
    ) -> None:
        weighed = Projection(_scale(design, self.roots)).residuals(_scale(fitted[None], self.roots))[0]
        lacking = _deviance(target, base) - _deviance(target, fitted) - weighed @ (weighed + 2 * residuals)
        direction = Projection(design).residuals((expit(fitted) - expit(base))[None])[0]
        if lacking > 0 and direction @ fitted > ROUNDING:
            independent_share = min(squares(self.adjust(fitted[None])[0]) / squares(weighed), 1)
            self.secant = direction * np.sqrt(lacking * independent_share) / (direction @ fitted)

    def weigh(self, lines: Any) -> Any:
        """Make the units' errors equal and independent."""
        lines = lines.astype(np.float64, copy=False) if self.roots is None else _scale(lines, self.roots)
        if self.shrinkage is not None:
            lines = lines - self.units.spread(self.units.means(lines) @ self.shrinkage)
        return lines

    def adjust(self, lines: np.ndarray) -> np.ndarray:
        """Lines as the model has them: weighed, without the covariates, and with the added observation last."""
        return np.column_stack([self.covariates.residuals(self.weigh(lines)), lines @ self.secant])

    def dispersion(self, adjusted: np.ndarray, residuals: np.ndarray) -> float:
        """How much more the terms' scores vary between groups than the model says, on average; at least 1."""
        if not self.units.dependent or not len(adjusted):
            return 1.0
        products = adjusted[:, :-1] * residuals[:-1]
        by_group = squares(shapes.centre(products @ self.units.members.T))
        return max(1.0, float(by_group.sum() * inverse(squares(products).sum())))


def logistic_fit(target: np.ndarray, design: Any, lines: np.ndarray, ridges: np.ndarray, start: Any) -> np.ndarray:
    """The logits of a logistic model with a ridge on `lines`, by Newton's method from the logits `start`."""
    logits = start
    for _ in range(NEWTON_STEPS):
        roots, residuals = _pearson(target, logits)
        weighed = np.vstack([lines * roots, logits * roots + residuals])
        adjusted = Projection(_scale(design, roots)).residuals(weighed)
        change = (residuals - _ridge_residuals(adjusted[:-1], adjusted[-1:], ridges)[0]) / roots
        before, logits = logits, np.clip(logits + np.clip(change, -LONGEST_STEP, LONGEST_STEP), -MOST_LOGIT, MOST_LOGIT)
        if squares((logits - before) * roots) < 0.01:
            break
    return logits


def _pearson(target: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's standard deviation, and its residual in those."""
    chances = expit(logits)
    roots = np.sqrt(chances * (1 - chances))
    return roots, (target - chances) / roots


def _deviance(target: np.ndarray, logits: np.ndarray) -> float:
    return 2 * float(np.logaddexp(0, (1 - 2 * target) * logits).sum())


def _scale(lines: Any, factors: Any) -> Any:
    return lines @ sparse.diags_array(factors) if sparse.issparse(lines) else lines * factors


def _robust_fit(problem: RegressionProblem, lines: np.ndarray, ridges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The fit on the scale where it explains most, and its winsorized residuals."""
    covariates, scales = Projection(problem.design), problem.targets
    left = _ridge_residuals(covariates.residuals(lines), covariates.residuals(scales), ridges)
    best = np.argmin((squares(left) * inverse(squares(scales))).round(9)) if len(lines) else 0
    residuals = left[best]
    for _ in range(3):
        bound = OUTLIER * np.sqrt(squares(residuals) / max(len(residuals) - covariates.rank - len(lines), 1))
        residuals = np.clip(left[best], -bound, bound)
    return scales[best] - left[best], residuals


def _ridge_residuals(lines: np.ndarray, responses: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    return responses - np.linalg.solve(lines @ lines.T + np.diag(ridges), lines @ responses.T).T @ lines


def _shrinkage(residuals: np.ndarray, units: Units) -> Any:
    """The share of its group's mean to take from each row, which leaves rows with a shared intercept uncorrelated."""
    sums, sizes = residuals @ units.members.T, units.sizes
    between_pairs = (squares(sums) - squares(residuals)) / (sizes * (sizes - 1)).sum()
    correlation = np.clip(between_pairs * len(residuals) * inverse(squares(residuals)), 0, MOST_CORRELATION)
    return sparse.diags_array(1 - np.sqrt((1 - correlation) / (1 + (sizes - 1) * correlation)))
