"""What a term would add to a fit of the working model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import logsumexp

from featsift.measures.inference import shapes
from featsift.measures.inference.shapes import squares
from featsift.measures.inference.terms import ALL_LEVELS, PLACES, Dictionary, Terms
from featsift.measures.inference.working import WorkingModel

LEVEL_RIDGES = 4.0 ** np.arange(-1, 4)  # the noise's variance over that of the levels' effects, all equally likely
RIVAL_CORRELATION = 0.5


class Fit:
    """The ridge fit of some terms, from which the gain of adding any term, or swapping it in, follows."""

    def __init__(self, model: WorkingModel, lines: np.ndarray, ridge: float) -> None:
        self.model, self.ridge, self.adjusted = model, ridge, model.adjust(lines)
        self.precision = np.linalg.inv(self.adjusted @ self.adjusted.T + ridge * np.eye(len(lines)))
        products = self.adjusted @ model.response
        self.coefficients = self.precision @ products
        self.residuals = model.response - self.coefficients @ self.adjusted
        self.unexplained = model.total - self.coefficients @ products
        self.variance = self.unexplained / max(model.freedom, 1)

    def gains(self, lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """About the log Bayes factor of adding each term, and of putting it in the place of the best member."""
        weighed, last = self.model.weigh(lines), lines @ self.model.secant  # cheaper than adjusting every line
        products = weighed @ self.adjusted[:, :-1].T + last[:, None] * self.adjusted[:, -1]
        covariances = weighed @ self.residuals[:-1] + last * self.residuals[-1]
        slopes = products @ self.precision
        explained = squares(self.model.covariates.coordinates(weighed)) + np.einsum("ij,ij->i", slopes, products)
        variances, scale = (
            np.maximum(squares(weighed) + last**2 - explained, 0) + self.ridge,
            1 / np.diag(self.precision),
        )
        added = covariances**2 / variances / self.variance + np.log(self.ridge / variances)
        swapped = (covariances[:, None] + slopes * (self.coefficients * scale)) ** 2
        swapped /= variances[:, None] + slopes**2 * scale
        swapped -= self.coefficients**2 * scale
        return added / 2, swapped.max(axis=1, initial=-np.inf) / self.variance / 2

    def log_ratio(self, explained: np.ndarray) -> np.ndarray:
        """The log likelihood ratio of explaining so much more of the response."""
        return -self.model.freedom / 2 * np.log1p(-np.minimum(explained / self.unexplained, 1 - 1e-12))


def level_terms(
    dictionary: Dictionary, model: WorkingModel, members: Terms, ridge: float
) -> Iterator[tuple[Terms, np.ndarray]]:
    """Yield a term for each column of many levels, and a correction to its log prior.

    The term is each level's shrunken mean residual. It has thus seen the response, and the correction turns its Bayes
    factor into that of a random effect for each level. The residuals are those of the members that are not its rivals.
    """
    units, fits = dictionary.units, dict[bytes, Fit]()

    def fit_without(left_out: np.ndarray) -> Fit:
        if left_out.tobytes() not in fits:
            fits[left_out.tobytes()] = Fit(model, members.lines[~left_out], ridge)
        return fits[left_out.tobytes()]

    def term(column: int, levels: Any, fit: Fit) -> tuple[Terms, float]:
        sums, sizes = levels @ fit.residuals[:-1], levels.multiply(levels).sum(axis=1)
        explained = (sums**2 / (sizes + LEVEL_RIDGES[:, None])).sum(axis=1)
        factors = fit.log_ratio(explained) - np.log1p(sizes / LEVEL_RIDGES[:, None]).sum(axis=1) / 2
        means = (sums / (sizes + LEVEL_RIDGES[factors.argmax()]))[dictionary.level_codes[column]]
        made = dictionary.terms(np.array([column]), PLACES - 1, ALL_LEVELS, shapes.standardize(means[None]))
        return made, logsumexp(factors) - np.log(len(factors))

    for column, codes in sorted(dictionary.level_codes.items()):
        levels = model.weigh(units.of(shapes.indicators(codes[None], codes.max() + 1)))
        made, log_factor = term(column, levels, fit := fit_without(members.about["shape"] == ALL_LEVELS))
        similar = (np.abs(members.lines @ made.lines.T) >= RIVAL_CORRELATION * units.n_units).any(axis=1)
        if (narrower := fit_without(similar | (members.about["column"] == column))) is not fit:
            made, log_factor = term(column, levels, fit := narrower)
        line = model.adjust(made.lines)
        products = line @ fit.adjusted.T
        variance = squares(line) - (products @ fit.precision * products).sum(axis=1) + ridge
        as_term = fit.log_ratio((line @ fit.residuals) ** 2 / variance) + np.log(ridge / variance) / 2
        yield made, np.minimum(log_factor - as_term, 0)
