"""Drawing sparse additive models of one response from their posterior.

The prior takes few columns, and for each column one of its terms, seldom more. Coefficients are normal. How large they
are and which shapes are common is learnt from the data. Each round looks through all terms for the few hundred that
could join the present model or replace one of its terms, and samples among those. The last round samples for longer.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from featsift.kernels.sampling.gibbs import EMPTY_PLACES, Posterior, new_chain, sample
from featsift.measures.inference import shapes
from featsift.measures.inference.shapes import squares
from featsift.measures.inference.terms import ALL_LEVELS, LEVEL, PLACES, SHAPES, VALUE, Dictionary, Terms
from featsift.measures.inference.working import Problem, WorkingModel

FEWEST_CANDIDATES, CANDIDATES = 100, 400
MOST_CANDIDATE_CELLS = 1 << 25
MOST_ROUNDS = 12
SEARCH_DRAWS = 30
CHAINS, DRAWS = 4, 100
WARM_UP = 15  # draws that each chain discards
LEAST_SIGNAL = 16.0  # the prior expects a true term's z² to be at least this
LOG_FURTHER = np.log(0.5)
SHAPE_PRIOR = np.where(np.isin(np.arange(len(SHAPES)), (VALUE, VALUE + 1, ALL_LEVELS)), 2.0, 0.25)
LEVEL_RIDGES = 4.0 ** np.arange(-1, 4)  # the noise's variance over that of the levels' effects, all equally likely


class Draws(NamedTuple):
    terms: Terms
    members: np.ndarray  # [draw, term], a mask
    log_odds: np.ndarray  # by column of the table: roughly, of its joining the last model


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
        variances, scale = np.maximum(squares(weighed) + last**2 - explained, 0) + self.ridge, 1 / np.diag(self.precision)
        added = covariances**2 / variances / self.variance + np.log(self.ridge / variances)
        swapped = (covariances[:, None] + slopes * (self.coefficients * scale)) ** 2
        swapped /= variances[:, None] + slopes**2 * scale
        swapped -= self.coefficients**2 * scale
        return added / 2, swapped.max(axis=1, initial=-np.inf) / self.variance / 2

    def log_ratio(self, explained: np.ndarray) -> np.ndarray:
        """The log likelihood ratio of explaining so much more of the response."""
        return -self.model.freedom / 2 * np.log1p(-np.minimum(explained / self.unexplained, 1 - 1e-12))


class Regression:
    """The search for one response. `n_responses` of them share the prior chance that a column matters."""

    def __init__(self, dictionary: Dictionary, problem: Problem, n_responses: int) -> None:
        self.dictionary, self.problem = dictionary, problem
        n_columns, n_units = max(int(dictionary.counts.any(axis=1).sum()), 1), dictionary.units.n_units
        sizes = np.arange(min(n_columns, 4 * CANDIDATES) + 1)
        # A beta-binomial prior on the number of columns, under which each further one is half as likely.
        self.log_entries = np.log((sizes + 1) / np.maximum((1 + n_responses) * n_columns - sizes - 1, 1))
        self.n_candidates = int(np.clip(MOST_CANDIDATE_CELLS // n_units, FEWEST_CANDIDATES, CANDIDATES))
        self.rng, self.shape_weights = np.random.default_rng(0), SHAPE_PRIOR
        self.terms = dictionary.terms(np.empty(0, np.int64), 0, 0, np.empty((0, dictionary.table.n_rows)))
        self.shares = np.empty(0)  # of the last draws that had each of `terms`
        self.members = np.empty(0, bool)  # the terms of the last draw
        self.model = WorkingModel(self.problem, self.terms.lines, self.shares)
        self.ridge = self._most_ridge()

    def run(self) -> Draws:
        for _ in range(MOST_ROUNDS):
            known = self.terms.about["column"][self.shares >= 0.25]
            fitted = len(self.shares) > 0
            self._learn(self._round(1, SEARCH_DRAWS))
            if fitted and np.isin(self.terms.about["column"][self.shares >= 0.75], known).all():
                break
        return self._round(CHAINS, DRAWS)

    def _most_ridge(self) -> float:
        information = squares(self.model.weigh(np.ones((1, self.dictionary.units.n_units)))[0])
        return float(max(information if self.model.roots is not None else self.model.n_free, 1) / LEAST_SIGNAL)

    def _learn(self, draws: Draws) -> None:
        """Move the prior and the working model to what was drawn."""
        self.terms, self.shares, self.members = draws.terms, draws.members.mean(axis=0), draws.members[-1]
        self.shape_weights = SHAPE_PRIOR + np.bincount(self.terms.about["shape"], self.shares, len(SHAPES))
        self.shape_weights[LEVEL] = SHAPE_PRIOR[LEVEL]
        used = np.flatnonzero(self.shares >= 0.1)
        self.model = WorkingModel(self.problem, self.terms.lines[used], self.ridge / self.shares[used])
        fit = Fit(self.model, self.terms.lines[self.members], self.ridge)
        sizes = fit.coefficients**2 / fit.variance + np.diag(fit.precision)
        # One large effect must not be so unlikely that two similar columns would rather share it.
        size = max(sizes.mean(), sizes.max() / 4) if len(sizes) else 0.0
        self.ridge = min(self._most_ridge(), max(1 / max(size, 1e-300), 1e-7 * self.model.n_free))

    def _log_priors(self, about: np.ndarray) -> np.ndarray:
        return np.log(self.shape_weights[about["shape"]] / (self.dictionary.counts[about["column"]] @ self.shape_weights))

    def _round(self, n_chains: int, n_draws: int) -> Draws:
        fit = Fit(self.model, self.terms.lines[self.members], self.ridge)
        terms, log_priors, log_odds = self._candidates(fit)
        lines = np.vstack([self.model.adjust(terms.lines), self.model.response])
        gram = lines @ lines.T + self.ridge * np.eye(len(lines))
        gram[-1, -1] = self.model.total
        freedom = self.model.freedom / self.model.dispersion(lines[:-1], fit.residuals)
        columns = np.unique(terms.about["column"], return_inverse=True)[1]
        posterior = Posterior(gram, self.ridge, freedom, columns, log_priors, self.log_entries, LOG_FURTHER)
        most = min(len(columns), self.model.n_free // 2)
        start = np.flatnonzero(np.isin(terms.about["number"], self.terms.about["number"][self.members]))[:most]
        drawn, n_steps = np.zeros((n_chains, WARM_UP + n_draws, len(columns)), bool), len(start) + 2 * EMPTY_PLACES
        for own in drawn:
            sample(posterior, new_chain(posterior, most), start, self.rng.random((len(own), n_steps, 2)), own)
        return Draws(terms, np.concatenate(drawn[:, WARM_UP:]), log_odds)

    def _candidates(self, fit: Fit) -> tuple[Terms, np.ndarray, np.ndarray]:
        """The most promising terms, in an order that owes nothing to the columns'; their priors; each column's odds."""
        held = self.terms.about["number"][self.members | (self.shares >= 0.1)]
        n_wanted = min(max(self.n_candidates, 2 * len(held)), len(self.log_entries) * PLACES, 4 * CANDIDATES)
        log_entry = self.log_entries[len(set(self.terms.about["column"][self.members]))]
        log_odds, least = np.full(len(self.dictionary.counts), -np.inf), -np.inf
        pool: list[tuple[Terms, np.ndarray, np.ndarray]] = []

        def best_of_pool() -> tuple[Terms, np.ndarray, np.ndarray]:
            parts, priors, scores = zip(*pool, strict=True)
            terms, scores = Terms.join(list(parts)), np.concatenate(scores)
            ties = self.dictionary.fingerprints[terms.about["column"]].round(6), terms.about["fingerprint"].round(6)
            best = np.lexsort((*ties, -scores))[:n_wanted]
            return terms.take(best), np.concatenate(priors)[best], scores[best]

        for chunks in (((terms, 0.0) for terms in self.dictionary), self._level_terms()):
            for terms, correction in chunks:
                (added, swapped), priors = fit.gains(terms.lines), self._log_priors(terms.about) + correction
                np.maximum.at(log_odds, terms.about["column"], added + priors + log_entry)
                scores = (np.maximum(added + log_entry, swapped) + priors).round(4)
                scores[np.isin(terms.about["number"], held, kind="sort")] = np.inf
                good = scores >= least
                pool.append((terms.take(good), priors[good], scores[good]))
                if sum(len(part[2]) for part in pool) > 2 * n_wanted:
                    pool = [best_of_pool()]
                    least = pool[0][2][-1]
        return *best_of_pool()[:2], log_odds

    def _level_terms(self) -> Any:
        """Yield a term for each column of many levels, and a correction to its log prior.

        A row's value is the shrunken mean residual of the other rows of its level. The term has thus seen the response,
        and the correction turns its Bayes factor into that of a random effect for each level.
        """
        if not self.dictionary.level_codes:
            return
        model, units = self.model, self.dictionary.units
        fit = Fit(model, self.terms.lines[self.members & (self.terms.about["shape"] < LEVEL)], self.ridge)
        weights = np.ones(units.n_units) if model.roots is None else model.roots
        by_row = np.array([fit.residuals[:-1] * weights, weights**2])
        by_row = units.spread(by_row / units.sizes) if units.averaged else by_row
        for column, codes in sorted(self.dictionary.level_codes.items()):
            if model.shrinkage is None and units.members is None:
                sums, sizes = (np.bincount(codes, line) for line in by_row)
            else:
                members = model.weigh(units.of(shapes.indicators(codes[None], codes.max() + 1)))
                sums, sizes = members @ fit.residuals[:-1], members.multiply(members).sum(axis=1)
            explained = (sums**2 / (sizes + LEVEL_RIDGES[:, None])).sum(axis=1)
            factors = fit.log_ratio(explained) - np.log1p(sizes / LEVEL_RIDGES[:, None]).sum(axis=1) / 2
            own = units.spread(by_row @ units.members.T) if units.averaged else by_row
            others = np.array([np.bincount(codes, line)[codes] for line in by_row]) - own
            means = others[0] / (np.maximum(others[1], 0) + LEVEL_RIDGES[factors.argmax()])
            terms = self.dictionary.terms(np.array([column]), PLACES - 1, ALL_LEVELS, means[None])
            line = model.adjust(terms.lines)
            variance = squares(line) + self.ridge
            as_term = fit.log_ratio((line @ fit.residuals) ** 2 / variance) + np.log(self.ridge / variance) / 2
            yield terms, np.minimum(logsumexp(factors, b=1 / len(factors)) - as_term, 0)
