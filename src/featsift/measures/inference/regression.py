"""Drawing sparse additive models of one response from their posterior.

The prior takes few columns, and for each column one of its terms, seldom more. Coefficients are normal. How large they
are and which shapes are common is learnt from the data. Each round looks through all terms for the few hundred that
could join the present model or replace one of its terms, and samples among those. The last round samples for longer.
"""

import itertools
from typing import NamedTuple

import numpy as np

from featsift.kernels.sampling.gibbs import EMPTY_PLACES, Posterior, new_chain, sample
from featsift.measures.inference.fit import Fit, LevelTerms, sparse_corrections
from featsift.measures.inference.shapes import squares
from featsift.measures.inference.terms import ALL_LEVELS, LEVEL, PLACES, SHAPES, VALUE, Dictionary, Terms
from featsift.measures.inference.working import RegressionProblem, WorkingModel

FEWEST_CANDIDATES, CANDIDATES = 100, 400
MOST_CANDIDATE_CELLS = 1 << 25
SHAPES_TRIED = 3  # of a column that is not in the model
SWAP_DISCOUNT = 0.25  # a substitute that is poor by itself may be good with a second change, so its loss counts less
MOST_ROUNDS = 12
SEARCH_DRAWS = 30
CHAINS, DRAWS = 6, 60
WARM_UP = 25  # draws that each chain discards
LEAST_SIGNAL = 16.0  # the prior expects a true term's z² to be at least this
SIZE_DECAY = 0.8  # the prior probability of k + 1 true columns, over that of k
LOG_FURTHER = np.log(0.5)
SHAPE_PRIOR = np.where(np.isin(np.arange(len(SHAPES)), (VALUE, VALUE + 1, ALL_LEVELS)), 2.0, 0.25)


class Draws(NamedTuple):
    terms: Terms
    members: np.ndarray  # [draw, term], a mask
    log_odds: np.ndarray  # by column of the table: roughly, of its joining the last model


class Regression:
    """The search for one response. A column's prior odds are divided by `dilution`."""

    def __init__(self, dictionary: Dictionary, problem: RegressionProblem, dilution: float) -> None:
        self.dictionary, self.problem = dictionary, problem
        n_columns, n_units = max(int(dictionary.counts.any(axis=1).sum()), 1), dictionary.units.n_units
        sizes = np.arange(min(n_columns, 4 * CANDIDATES) + 1)
        # A beta-binomial prior on the number of columns. Were it steep, one false column would stand in for two true.
        self.log_entries = np.log((sizes + 1) / np.maximum(n_columns / SIZE_DECAY - sizes, 1) / dilution)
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
        shares = self.shape_weights[about["shape"]] / (self.dictionary.counts[about["column"]] @ self.shape_weights)
        return np.log(shares * self.dictionary.n_copies[about["column"]])

    def _round(self, n_chains: int, n_draws: int) -> Draws:
        fit = Fit(self.model, self.terms.lines[self.members], self.ridge)
        terms, log_priors, log_odds = self._candidates(fit)
        log_priors += sparse_corrections(self.model, terms, self.terms.take(self.members), self.ridge)
        lines = np.vstack([self.model.adjust(terms.lines), self.model.response])
        gram = lines @ lines.T + self.ridge * np.eye(len(lines))
        gram[-1, -1] = self.model.total
        freedom = self.model.freedom / self.model.dispersion(lines[:-1], fit.residuals)
        columns = np.unique(terms.about["column"], return_inverse=True)[1]
        posterior = Posterior(gram, self.ridge, freedom, columns, log_priors, self.log_entries, LOG_FURTHER)
        most = min(len(columns), self.model.n_free // 2)
        start = np.flatnonzero(np.isin(terms.about["number"], self.terms.about["number"][self.members]))[:most]
        drawn, n_steps = np.zeros((n_chains, WARM_UP + n_draws, len(columns)), bool), len(start) + 2 * EMPTY_PLACES
        for k, own in enumerate(drawn):  # all chains but the first start from nothing, and may find other models
            sample(
                posterior,
                new_chain(posterior, most),
                start[: 0 if k else None],
                self.rng.random((len(own), n_steps, 2)),
                own,
            )
        return Draws(terms, np.concatenate(drawn[:, WARM_UP:]), log_odds)

    def _candidates(self, fit: Fit) -> tuple[Terms, np.ndarray, np.ndarray]:
        """The most promising terms, in an order that owes nothing to the columns'; their priors; each column's odds."""
        held = self.terms.about["number"][self.members | (self.shares >= 0.1)]
        n_wanted = min(max(self.n_candidates, 2 * len(held)), len(self.log_entries) * PLACES, 4 * CANDIDATES)
        in_model = np.bincount(self.terms.about["column"][self.members], minlength=len(self.dictionary.counts)) > 0
        log_entry = self.log_entries[in_model.sum()]
        log_odds, least = np.full(len(self.dictionary.counts), -np.inf), -np.inf
        pool = [(self.terms.take(np.empty(0, np.int64)), np.empty(0), np.empty(0))]  # terms, log priors and scores

        def best_of_pool() -> tuple[Terms, np.ndarray, np.ndarray]:
            parts, priors, scores = zip(*pool, strict=True)
            terms, scores = Terms.join(list(parts)), np.concatenate(scores)
            by_column = self.dictionary.fingerprints[terms.about["column"]].round(6)
            # Unlike a fingerprint, this is the same for any order of the rows.
            alone = np.abs(terms.lines @ self.problem.targets[0]).round(3)
            best = np.lexsort((by_column, terms.about["fingerprint"].round(6), alone, -scores))[:n_wanted]
            return terms.take(best), np.concatenate(priors)[best], scores[best]

        by_levels = LevelTerms(self.dictionary, self.model, self.terms.take(self.members), self.ridge)
        for terms, correction in itertools.chain(((terms, 0.0) for terms in self.dictionary), by_levels):
            if not len(terms.about):
                continue
            (added, swapped), priors = fit.gains(terms.lines), self._log_priors(terms.about) + correction
            np.maximum.at(log_odds, terms.about["column"], added + priors + log_entry)
            scores = (np.maximum(added + log_entry, swapped * SWAP_DISCOUNT) + priors).round(4)
            columns = terms.about["column"]
            scores[(_places(columns, scores) >= SHAPES_TRIED) & ~in_model[columns]] = -np.inf
            scores[np.isin(terms.about["number"], held, kind="sort")] = np.inf
            good = scores > least
            pool.append((terms.take(good), priors[good], scores[good]))
            if sum(len(part[2]) for part in pool) > 2 * n_wanted:
                pool = [best_of_pool()]
                least = pool[0][2][-1] - 1e-5
        return *best_of_pool()[:2], log_odds


def _places(columns: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each term's place among its column's, from the highest score."""
    order, places = np.lexsort((-scores, columns)), np.empty(len(columns), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(columns[order], columns[order])
    return places
