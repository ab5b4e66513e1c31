"""From the searches' orders to one ranking."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from featsift.kernels.work import Work
from featsift.learners.encoded import Encoded
from featsift.learners.models import FEW_ROWS, TableModel
from featsift.measures.orders import put_first
from featsift.selectors.automatic.boosted import BoostedSearch, HeldOut
from featsift.selectors.automatic.cmim import by_cmim
from featsift.selectors.automatic.linear import LinearSearch
from featsift.selectors.automatic.pool import Pool
from featsift.selectors.automatic.sizes import ladder, share_outranked

Search = BoostedSearch | LinearSearch

DEPTH = 30  # the places that are searched one at a time
CONTESTED, CONTESTED_BY_MANY_CLASSES = 20, 12  # the places that go to the best of several contenders
LINEAR_HEAD = 11  # the places on which a linear model has a say for trees, given many rows
N_STAGEWISE = 40
MOST_MEASURED = 100
REFITTED = 3  # for the first places each contender is fitted afresh, and later it only adds to the fit so far
N_BY_RESIDUALS = 2  # contenders that are named by the held-out residuals
# In standard errors, how much better than the favourite another contender must be. An outsider, which the first order
# ranks low, needs more: it was singled out of hundreds on the very rows that test it.
MARGIN, OUTSIDER_MARGIN = 0.3, 2.0
N_INSIDERS = 10
NEAR_COPY = 0.999  # a correlation
DAMPING = 3.0  # a merge gives the rank r, from 0, the weight 1 / (DAMPING + r)


def style_for(estimator: Any) -> str:
    """Return "linear" or "trees", whichever searches suit a model better. Naive Bayes is additive too."""
    if isinstance(estimator, str):
        return estimator
    if isinstance(estimator, Pipeline | Encoded | TableModel):
        return style_for(estimator[-1] if isinstance(estimator, Pipeline) else estimator.estimator)
    name = type(estimator).__name__
    linear = "linear_model" in type(estimator).__module__ or name.startswith("Linear") or name.endswith(("NB", "Bayes"))
    return "linear" if linear or getattr(estimator, "kernel", None) == "linear" else "trees"


def merge(pool: Pool, orders: list[np.ndarray], weights: list[float]) -> np.ndarray:
    """Order the members by their weighted reciprocal ranks. Only the first order speaks for members of pairs."""
    votes, paired = 1 / (DAMPING + np.argsort(orders, axis=1)), list(pool.partners)
    votes[:, paired] = votes[0, paired]
    return put_first(np.arange(pool.n_forced), np.argsort(-np.dot(weights, votes).round(12), kind="stable"))


def rank_members(pool: Pool, style: str, seed: int, work: Work, thorough: bool) -> tuple[np.ndarray, Search]:
    """Return the members, best first, and the search that speaks for the model.

    For trees, a thorough ranking averages over eliminations on parts of the rows. With many rows, held-out errors can
    also tell good contenders from lucky ones, and it lets them decide.
    """
    linear = LinearSearch(pool)
    if style == "linear":
        return copies_last(pool, _steadied(linear)), linear
    boosted = BoostedSearch(pool, seed, work)
    eliminations = [boosted.eliminate(rows) for rows in [boosted.all_rows, *boosted.folds * thorough]]
    eliminated = merge(pool, eliminations, [2, *[1] * (len(eliminations) - 1)])
    if len(pool.weights) < FEW_ROWS:
        steadied = _steadied(linear)
        perfect = steadied[np.isin(steadied, [*range(pool.n_forced), *_separators(pool)])]
        return copies_last(pool, put_first(perfect, merge(pool, [eliminated, steadied], [2, 1]))), boosted
    head = linear.significant_head(linear.stepwise(LINEAR_HEAD)[: pool.n_forced + LINEAR_HEAD])
    orders = [eliminated, put_first(head, eliminations[0]), by_cmim(pool, DEPTH, work)]
    favourites = merge(pool, orders, [3, 1, 1])
    return copies_last(pool, contest(boosted, [favourites, *orders]) if thorough else favourites), boosted


def _steadied(linear: LinearSearch) -> np.ndarray:
    """Past its significant head, stepwise regression mostly fits noise, so the stagewise order has a say too."""
    stepwise = linear.stepwise(DEPTH)
    head = linear.significant_head(stepwise[: linear.pool.n_forced + DEPTH])
    return put_first(head, merge(linear.pool, [stepwise, linear.stagewise(N_STAGEWISE)], [2, 1]))


def _separators(pool: Pool) -> np.ndarray:
    """Return the members of which one split parts two classes. To trees they tie, whatever their margins."""
    second = pool.outputs[:, 0] > 0
    if not pool.logistic or pool.outputs.shape[1] > 1 or second.all() or not second.any():
        return np.empty(0, np.int64)
    a, b = pool.inputs[:, second], pool.inputs[:, ~second]
    parts = (a.min(axis=1) > b.max(axis=1)) | (b.min(axis=1) > a.max(axis=1))
    return pool.owners[parts & (pool.owners[:, 0] == pool.owners[:, 1]), 0]


def copies_last(pool: Pool, order: np.ndarray) -> np.ndarray:
    """Move to the end each leading member whose inputs all nearly copy those of earlier ones, unless it has a partner.

    Trees split on either of two near copies by chance, so both earn credit.
    """
    inputs = np.flatnonzero(pool.inputs_of(order[:MOST_MEASURED]) & (pool.owners[:, 0] == pool.owners[:, 1]))
    lines, places = pool.inputs[inputs].astype(np.float64), np.argsort(order)[pool.owners[inputs, 0]]
    products = lines @ lines.T
    alike = np.square(products) > NEAR_COPY**2 * np.outer(products.diagonal(), products.diagonal())
    repeats = (alike & (places < places[:, None])).any(axis=1)
    copies = np.setdiff1d(order[places[repeats]], [*order[places[~repeats]], *pool.partners, *range(pool.n_forced)])
    return order[np.argsort(np.isin(order, copies), kind="stable")]


def contest(search: BoostedSearch, orders: list[np.ndarray]) -> np.ndarray:
    """Fill the first places one by one, with the contender that leaves the least held-out error.

    The contenders are the next member of each order, and those that best split the residuals. One that has a partner
    also enters with it, and the two share their gain. The first order names the favourite, and fills the places
    from the one where no contender gains more than the luckiest column of noise would.
    """
    pool, partners = search.pool, search.pool.partners
    chosen, by_luck = list(range(pool.n_forced)), np.sqrt(2 * np.log(len(pool.members)))
    n_places = CONTESTED if pool.outputs.shape[1] == 1 else CONTESTED_BY_MANY_CLASSES
    while len(chosen) < min(pool.n_forced + n_places, len(pool.members) - 1):
        so_far = search.held_out(chosen)
        named = [order[~np.isin(order, chosen)] for order in (*orders, search.by_best_split(so_far.residuals))]
        singles = [*(int(own[0]) for own in named), *named[-1][:N_BY_RESIDUALS].tolist()]
        pairs = [(j, partners[j]) for j in singles if j in partners and partners[j] not in chosen]
        contenders = list({frozenset(own): own for own in [*((j,) for j in singles), *pairs]}.values())
        after = so_far if len(chosen) >= pool.n_forced + REFITTED else None
        errors = np.array([_errors_by_row(pool, search.held_out([*chosen, *own], after)) for own in contenders])
        without = so_far if after is None else search.held_out(chosen, after)  # further trees help by themselves
        gains = (_errors_by_row(pool, without) - errors) / [[len(own)] for own in contenders]
        margins = np.where([own[0] in named[0][:N_INSIDERS] for own in contenders], MARGIN, OUTSIDER_MARGIN)
        helps = _surely(gains, by_luck) > 0
        if not helps.any():
            break
        leads = _surely(gains - gains[0], margins)
        leads[1:][~helps[1:]] = -np.inf
        chosen += contenders[np.argmax(leads.round(12))]
    return put_first(np.array(chosen, np.int64), orders[0])


def _surely(gains: np.ndarray, margins: np.ndarray | float) -> np.ndarray:
    """Return the mean of each line, less so many standard errors."""
    return gains.mean(axis=1) - margins * gains.std(axis=1) / gains.shape[1] ** 0.5


def _errors_by_row(pool: Pool, fit: HeldOut) -> np.ndarray:
    """Return each row's part in the squared error or, for classes, in the pairs that AUC counts as wrong."""
    residuals = fit.residuals
    if not pool.logistic:
        return pool.weights * np.square(residuals[:, 0])
    errors = np.zeros(len(residuals))
    for own, chances in zip(pool.outputs.T > 0, (pool.outputs - residuals).T, strict=True):
        if own.any() and not own.all():
            side_weights = np.where(own, pool.weights[own].sum(), pool.weights[~own].sum())
            errors += share_outranked(own, chances, pool.weights) * pool.weights / side_weights
    return errors


def gains_along(search: Search, members: np.ndarray) -> np.ndarray:
    """Return the share of the held-out squared error that each member removed when it was added.

    After the first `DEPTH`, members are added several at a time and share the gain. Those after `MOST_MEASURED` get
    NaN, and so does a candidate outside the pool, which is given as −1.
    """
    measured = np.flatnonzero(members[:MOST_MEASURED] >= 0)
    inside, sizes = members[measured].tolist(), ladder(0, len(measured), DEPTH)
    errors = [search.pool.weights @ np.square(search.residuals(inside[:size])).sum(axis=1) for size in sizes]
    gains = np.full(len(members), np.nan)
    gains[measured] = -np.diff(np.interp(np.arange(len(inside) + 1), sizes, errors)) / (errors[0] or 1.0)
    return gains
