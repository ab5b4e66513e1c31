"""What a term would add to a fit of the working model."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import expit, log_softmax

from featsift.measures.inference import shapes
from featsift.measures.inference.shapes import squares
from featsift.measures.inference.terms import ALL_LEVELS, PLACES, Dictionary, Terms
from featsift.measures.inference.working import WorkingModel, logistic_fit

LEVEL_RIDGES = 4.0 ** np.arange(-1, 4)  # the noise's variance over that of the levels' effects, all equally likely
EFFECTS = np.linspace(-5, 5, 41)  # of a level, in logits
RIVAL_CORRELATION = 0.5
SPARSE_KURTOSIS = 10.0  # that of an indicator of one row in twelve
DECISIVE = 50.0  # a log Bayes factor that needs no correction, and is too peaked for the grid
DEVIATES = np.linspace(-4, 4, 49)  # of a coefficient under its prior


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


def sparse_corrections(model: WorkingModel, terms: Terms, members: Terms, ridge: float) -> np.ndarray:
    """What to add to each term's log prior so that its Bayes factor is no more than the logistic likelihood gives.

    Least squares overrates a term that rests on a few rows, if those happen to be of a rare class.
    """
    corrections, problem = np.zeros(len(terms.about)), model.problem
    if model.roots is None:
        return corrections
    sparse = (squares(terms.lines**2) > SPARSE_KURTOSIS * terms.lines.shape[1]) & (terms.about["shape"] != ALL_LEVELS)
    signs, log_priors = 1 - 2 * problem.targets[0], log_softmax(-(DEVIATES**2) / 2)
    # A member is measured against the other members, and any other term against them all.
    left_out = np.where(np.isin(terms.about["number"], members.about["number"]), terms.about["number"], -1)
    for number in np.unique(left_out[sparse]):
        others = members.lines[members.about["number"] != number].astype(np.float64)
        which = np.flatnonzero(sparse & (left_out == number))
        approximate = Fit(model, others, ridge).gains(terms.lines[which])[0]
        logits = logistic_fit(
            problem.targets[0], problem.design, others, np.full(len(others), ridge), problem.base_logits
        )
        weights = expit(logits) * expit(-logits)
        for j, log_factor in zip(which[approximate > 2], approximate[approximate > 2], strict=True):
            line = (terms.lines[j] - terms.lines[j] @ weights / weights.sum()) / np.sqrt(ridge)
            # The grid is no wider than a few times the coefficient that least squares gives.
            scale = min(1.0, np.sqrt(2 * log_factor / (1 + weights @ line**2)))
            steps = scale * DEVIATES
            losses = np.logaddexp(0, signs * (logits + steps[:, None] * line)).sum(axis=1)
            densities = log_priors + (DEVIATES**2 - steps**2) / 2 + np.log(scale)
            exact = np.logaddexp.reduce(densities - losses) + np.logaddexp(0, signs * logits).sum()
            if exact < DECISIVE:
                corrections[j] = min(exact - log_factor, 0)
    return corrections


class LevelTerms:
    """A term for each column of many levels, and a correction to its log prior.

    The term is each level's shrunken mean residual. It has thus seen the response, and the correction turns its Bayes
    factor into that of a random effect for each level. The residuals are those of the members that are not its rivals.
    """

    def __init__(self, dictionary: Dictionary, model: WorkingModel, members: Terms, ridge: float) -> None:
        self.dictionary, self.model, self.members, self.ridge = dictionary, model, members, ridge
        self.fit_of = functools.cache(lambda used: Fit(model, members.lines[list(used)], ridge))
        self.logits_of = functools.cache(self._logits)

    def __iter__(self) -> Iterator[tuple[Terms, np.ndarray]]:
        units, about = self.dictionary.units, self.members.about
        for column, codes in sorted(self.dictionary.level_codes.items()):
            if not self.dictionary.n_copies[column]:
                continue
            levels = self.model.weigh(units.of(shapes.indicators(codes[None], codes.max() + 1)))
            made, _ = self._term(column, levels, tuple(np.flatnonzero(about["shape"] != ALL_LEVELS).tolist()))
            similar = (np.abs(self.members.lines @ made.lines.T) >= RIVAL_CORRELATION * units.n_units).any(axis=1)
            used = tuple(np.flatnonzero(~similar & (about["column"] != column)).tolist())
            made, log_factor = self._term(column, levels, used)
            if log_factor > 0 and self.model.roots is not None and not units.averaged:
                log_factor = min(log_factor, self._logistic_log_factor(codes, used))
            fit, line = self.fit_of(used), self.model.adjust(made.lines)
            products = line @ fit.adjusted.T
            variance = squares(line) - (products @ fit.precision * products).sum(axis=1) + self.ridge
            as_term = fit.log_ratio((line @ fit.residuals) ** 2 / variance) + np.log(self.ridge / variance) / 2
            yield made, np.minimum(log_factor - as_term, 0)

    def _term(self, column: int, levels: Any, used: tuple[int, ...]) -> tuple[Terms, float]:
        fit = self.fit_of(used)
        sums, sizes = levels @ fit.residuals[:-1], (levels * levels).sum(axis=1)
        explained = (sums**2 / (sizes + LEVEL_RIDGES[:, None])).sum(axis=1)
        factors = fit.log_ratio(explained) - np.log1p(sizes / LEVEL_RIDGES[:, None]).sum(axis=1) / 2
        means = (sums / (sizes + LEVEL_RIDGES[factors.argmax()]))[self.dictionary.level_codes[column]]
        made = self.dictionary.terms(np.array([column]), PLACES - 1, ALL_LEVELS, shapes.standardize(means[None]))
        return made, np.logaddexp.reduce(factors) - np.log(len(factors))

    def _logits(self, used: tuple[int, ...]) -> np.ndarray:
        problem, ridges = self.model.problem, np.full(len(used), self.ridge)
        lines = self.members.lines[list(used)].astype(np.float64)
        return logistic_fit(problem.targets[0], problem.design, lines, ridges, problem.base_logits)

    def _logistic_log_factor(self, codes: np.ndarray, used: tuple[int, ...]) -> float:
        """By summing over a grid of each level's effect. Least squares overrates a small level with a rare class."""
        signs, logits = 1 - 2 * self.model.problem.targets[0], self.logits_of(used)
        by_effect = np.array([-np.bincount(codes, np.logaddexp(0, signs * (logits + step))) for step in EFFECTS])
        priors = log_softmax(-LEVEL_RIDGES[:, None] * EFFECTS**2 / 2, axis=1)
        factors = np.logaddexp.reduce(by_effect + priors[:, :, None], axis=1).sum(axis=1)
        return np.logaddexp.reduce(factors) - np.log(len(factors)) + np.logaddexp(0, signs * logits).sum()
