"""A Gibbs sampler over the subsets of a linear model's terms, with the coefficients integrated out.

A step takes one term out of the model, or none, and draws what goes in its place from all terms and "nothing". Since it
weighs every substitute at once, the chain moves freely between correlated terms. The regression of every term on the
model is kept up to date by the sweep operator (Goodnight, 1979), so a step that changes nothing costs one pass over the
terms.
"""

import math
from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import fill
from featsift.kernels.jit import inline, kernel, routine

EMPTY_PLACES = 3  # a step picks among the model's terms and this many empty places
NEGLIGIBLE = 14.0  # a term whose log weight is this far below another choice's is never drawn


class Posterior(NamedTuple):
    """What the posterior of a subset depends on."""

    gram: np.ndarray  # of the terms and, last, the response. `ridge` is already on the terms' diagonal
    ridge: float  # the noise's variance over a coefficient's prior variance
    freedom: float  # of the response
    columns: np.ndarray  # the column of each term, numbered from 0
    log_priors: np.ndarray  # of each term among its column's
    log_entries: np.ndarray  # [k]: the log prior odds of a new column in a model that has k
    log_further: float  # the log prior odds of one more term of a column that is in the model


class Chain(NamedTuple):
    """The state, and scratch space. Arrays over terms have the response as their last entry."""

    members: np.ndarray  # the model's terms
    coefficients: np.ndarray  # [member, term]: the regression of each term on the members
    precision: np.ndarray  # [member, member]: the inverse of the members' Gram matrix
    variances: np.ndarray  # each term's residual sum of squares
    covariances: np.ndarray  # the product of each term's residual with the response
    n_terms: np.ndarray  # by column: how many of its terms are members
    line: np.ndarray
    weights: np.ndarray


def new_chain(posterior: Posterior, most_members: int) -> Chain:
    size = len(posterior.gram)
    tables = np.zeros((most_members + 1, size)), np.zeros((most_members + 1, most_members + 1))
    variances, covariances, line, weights = np.zeros((4, size))
    return Chain(
        np.zeros(most_members, np.int64), *tables, variances, covariances, np.zeros(size, np.int64), line, weights
    )


@inline
def _subtract(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for j in range(len(target)):
        target[j] -= factor * source[j]


@routine
def _add(posterior: Posterior, chain: Chain, size: int, term: int) -> None:
    residual, precision, pivot = chain.line, chain.precision, chain.variances[term]
    for j in range(len(residual)):
        residual[j] = posterior.gram[term, j]
    for s in range(size):
        _subtract(residual, posterior.gram[term, chain.members[s]], chain.coefficients[s])
    for s in range(size):
        precision[s, size] = precision[size, s] = -chain.coefficients[s, term] / pivot
        for t in range(size):
            precision[s, t] += chain.coefficients[s, term] * chain.coefficients[t, term] / pivot
    precision[size, size] = 1 / pivot
    for s in range(size):
        _subtract(chain.coefficients[s], -precision[s, size], residual)
    response = residual[len(residual) - 1]
    for j in range(len(residual)):
        slope = chain.coefficients[size, j] = residual[j] / pivot
        chain.variances[j] -= slope * residual[j]
        chain.covariances[j] -= slope * response
    chain.members[size] = term


@routine
def _remove(chain: Chain, size: int, place: int) -> None:
    """The last member moves into the place."""
    own, precision, last = chain.coefficients[place], chain.precision, size - 1
    pivot, response = precision[place, place], own[len(own) - 1]
    for j in range(len(own)):
        chain.variances[j] += own[j] * own[j] / pivot
        chain.covariances[j] += own[j] * response / pivot
    for s in range(size):
        if s != place:
            factor = precision[s, place] / pivot
            _subtract(chain.coefficients[s], factor, own)
            for t in range(size):
                precision[s, t] -= factor * precision[place, t]
    for j in range(len(own)):
        own[j] = chain.coefficients[last, j]
    for s in range(size):
        precision[place, s] = precision[last, s]
    for s in range(size):
        precision[s, place] = precision[s, last]
    chain.members[place] = chain.members[last]


@routine
def _draw(posterior: Posterior, chain: Chain, size: int, place: int, log_entry: float, uniform: float) -> int:
    """Draw the term for a place, given the other members; -1 for none. A place from `size` on is empty."""
    n_terms, held, shares, weights = len(posterior.columns), place < size, chain.line, chain.weights
    own, scale = chain.coefficients[min(place, size)], 1 / chain.precision[place, place] if held else 0.0
    response = own[n_terms] * scale
    unexplained, half = chain.variances[n_terms] + own[n_terms] * response, posterior.freedom / 2
    for j in range(n_terms):
        variance = weights[j] = max(chain.variances[j] + own[j] * own[j] * scale, posterior.ridge)
        shares[j] = min((chain.covariances[j] + own[j] * response) ** 2 / (variance * unexplained), 1 - 1e-12)

    # The chance that a step picks this place depends on the size of the model, and the weights make up for that.
    n_others = size - held
    log_nothing = math.log(EMPTY_PLACES * (n_others + 1 + EMPTY_PLACES) / (n_others + EMPTY_PLACES))
    best = log_nothing
    for s in range(size):
        if s != place:
            shares[chain.members[s]] = -1
    first = chain.members[place] if held else 0
    for step in range(n_terms):  # from the present term, which is usually the best
        j = first + step - (n_terms if first + step >= n_terms else 0)
        prior = posterior.log_priors[j] + (posterior.log_further if chain.n_terms[posterior.columns[j]] else log_entry)
        if shares[j] < 0 or half * shares[j] < (best - NEGLIGIBLE - prior) * (1 - shares[j]):
            weights[j] = -np.inf
        else:
            weights[j] = prior - half * math.log1p(-shares[j]) + math.log(posterior.ridge / weights[j]) / 2
            best = max(best, weights[j])
    total = math.exp(log_nothing - best)
    for j in range(n_terms):
        weights[j] = math.exp(weights[j] - best) if weights[j] > best - NEGLIGIBLE else 0.0
        total += weights[j]
    left = uniform * total
    for j in range(n_terms):
        left -= weights[j]
        if left < 0:
            return j
    return -1


@kernel
def sample(posterior: Posterior, chain: Chain, start: np.ndarray, uniforms: np.ndarray, drawn: np.ndarray) -> None:
    """Run a chain from the terms `start`, and mark its members in a line of `drawn` after each line of `uniforms`.

    `uniforms` is [draw, step, 2], and `drawn` is [draw, term].
    """
    last, size, n_columns = len(posterior.columns), 0, 0
    fill(chain.n_terms, 0)
    for j in range(last + 1):
        chain.variances[j], chain.covariances[j] = posterior.gram[j, j], posterior.gram[last, j]
    for term in start:
        _add(posterior, chain, size, term)
        n_columns += chain.n_terms[posterior.columns[term]] == 0
        chain.n_terms[posterior.columns[term]] += 1
        size += 1
    for draw in range(len(uniforms)):
        for step in range(uniforms.shape[1]):
            place = int(uniforms[draw, step, 0] * (size + EMPTY_PLACES))
            old = chain.members[place] if place < size else -1
            if old >= 0:
                chain.n_terms[posterior.columns[old]] -= 1
                n_columns -= chain.n_terms[posterior.columns[old]] == 0
            elif size == len(chain.members):
                continue
            new = _draw(posterior, chain, size, place, posterior.log_entries[n_columns], uniforms[draw, step, 1])
            if new != old and old >= 0:
                _remove(chain, size, place)
                size -= 1
            if new != old and new >= 0:
                _add(posterior, chain, size, new)
                size += 1
            if new >= 0:
                n_columns += chain.n_terms[posterior.columns[new]] == 0
                chain.n_terms[posterior.columns[new]] += 1
        for s in range(size):
            drawn[draw, chain.members[s]] = True
