"""Which columns matter given all the others: posterior probabilities, and the sets that cannot be told apart."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, logit

from featsift.kernels.work import Work
from featsift.measures.inference.adjustment import Units, covariate_design, target_lines
from featsift.measures.inference.regression import Draws, Regression
from featsift.measures.inference.terms import PLACES, SHAPES, Dictionary
from featsift.measures.inference.working import RegressionProblem, logistic_fit, scales_of
from featsift.table.store import Table
from featsift.table.target import Target

LIKELY = 2 / 3  # a column that is less probable cannot be told from its substitutes
LEAST_CORRELATION = 0.5  # of the members of a set with its first
NEAR_COPY = 0.99  # a rank correlation, over at most COMPARED_ROWS
COMPARED_ROWS = 5000
MOST_AVERAGED = 3
COVERAGE = 0.95  # a set grows until it holds a true column with this probability


class Alternatives(NamedTuple):
    """Similar columns, of which at least one matters."""

    columns: np.ndarray  # the most probable first
    probability: float


class Inclusions(NamedTuple):
    probabilities: np.ndarray  # by column
    shapes: np.ndarray  # by column, in words: its most probable term
    alternatives: list[Alternatives]

    def q_values(self) -> np.ndarray:
        """The mean probability of error among the columns that are at least as sure.

        A column that is more likely false than true, or that has alternatives, keeps its own probability of error, so
        that it is not let in on the strength of the others.
        """
        errors, sure = 1 - self.probabilities, self.probabilities > 0.5
        for found in self.alternatives:
            sure[found.columns] = False
        ascending = np.sort(errors[sure])
        means = np.cumsum(ascending) / np.arange(1, len(ascending) + 1)
        errors[sure] = means[np.searchsorted(ascending, errors[sure], "right") - 1]
        return errors


def inclusions(
    table: Table, target: Target, covariates: Table | None, groups: np.ndarray | None, work: Work
) -> Inclusions:
    """Of more than two classes, each is set against the rest, and a column's odds are averaged over them."""
    units = Units(target, groups)
    dictionary = Dictionary(table, units, work)
    design = units.of(covariate_design(covariates, len(target), units.n_units))
    responses = [scales_of(target_lines(target)[0])] if target.is_numeric else target_lines(target)[:, None]
    logistic = not target.is_numeric and not units.blocked
    # Draws cannot show odds beyond their number, so with many classes most of the division is done in the prior.
    n_averaged = min(len(responses), MOST_AVERAGED)

    def regress(k: int) -> Inclusions:
        lines, base = units.of(responses[k]), None
        if logistic:
            lines = lines.round()
            base = logistic_fit(lines[0], design, lines[:0], np.empty(0), np.full(units.n_units, logit(lines.mean())))
        draws = Regression(dictionary, RegressionProblem(lines, design, units, base), len(responses) / n_averaged).run()
        return _summarize(draws, dictionary.copies, table)

    results = work.each(regress, len(responses), 1e8, "sampling")
    by_response = np.array([result.probabilities for result in results])
    odds = np.sort(by_response / (1 - by_response), axis=0).sum(axis=0) / n_averaged
    probabilities = odds / (1 + odds)
    shapes = np.array([result.shapes for result in results])[by_response.argmax(axis=0), np.arange(table.shape[1])]
    taken, alternatives = probabilities >= LIKELY, []
    for found in sorted(
        (found for result in results for found in result.alternatives), key=lambda own: -own.probability
    ):
        if not taken[found.columns].any():
            taken[found.columns] = True
            alternatives.append(found)
    return Inclusions(probabilities, shapes, alternatives)


def _summarize(draws: Draws, copies: np.ndarray, table: Table) -> Inclusions:
    """Exact copies, which have one number in `copies`, were drawn as one column. They share its probability."""
    n_draws, shares = len(draws.members), draws.members.mean(axis=0)
    n_copies = np.bincount(copies)
    used = np.flatnonzero(shares)[np.argsort(-shares[shares > 0], kind="stable")]
    places, drawn = pd.factorize(copies[draws.terms.about["column"][used]])
    present = draws.members[:, used] @ (places[:, None] == np.arange(len(drawn)))  # [draw, drawn column]
    leading = draws.terms.take(used[np.unique(places, return_index=True)[1]])
    # An effect that takes several shapes can take each from another near copy. Only the commonest shape counts.
    kinds = draws.terms.about["number"][used] % PLACES
    for family in _near_copies(table, leading.about["column"], present.mean(axis=0) > 0.5):
        own = np.isin(places, family)
        own &= kinds == np.bincount(kinds[own], shares[used][own]).argmax()
        holders = draws.members[:, used[own]] @ (places[own, None] == family)
        present[:, family] = np.where(holders.any(axis=1, keepdims=True), holders, present[:, family])
        leading.lines[family] = leading.lines[family[0]]  # so that they can form a set

    # The columns that were never drawn are put in order by their odds.
    probabilities = np.zeros(len(n_copies))
    np.maximum.at(probabilities, copies, expit(draws.log_odds.round(4)) / (n_draws + 1))
    probabilities[drawn] = present.sum(axis=0) / (n_draws + 1)
    probabilities /= n_copies
    shapes = np.full(len(n_copies), "", dtype=object)
    shapes[drawn] = np.array(SHAPES, dtype=object)[leading.about["shape"]]
    alternatives = [
        Alternatives(np.concatenate([np.flatnonzero(copies == drawn[k]) for k in members]), probability)
        for members, probability in _credible_sets(present, leading.lines, probabilities[drawn] < LIKELY)
    ]
    return Inclusions(probabilities[copies], shapes[copies], [own for own in alternatives if len(own.columns) > 1])


def _near_copies(table: Table, columns: np.ndarray, compared: np.ndarray) -> list[np.ndarray]:
    """Return the families of near copies among the `compared` columns, as places in `columns`."""
    if len(places := np.flatnonzero(compared)) < 2:
        return []
    rows = np.arange(0, table.n_rows, -(-table.n_rows // COMPARED_ROWS))
    lines = table.select(columns[places]).take(rows).lines()
    _, families = connected_components(pd.DataFrame(lines.T).rank().corr().abs().to_numpy() >= NEAR_COPY)
    return [places[families == family] for family in np.flatnonzero(np.bincount(families) > 1)]


def _credible_sets(present: np.ndarray, lines: np.ndarray, free: np.ndarray) -> list[tuple[list[int], float]]:
    """From each free column in turn, gather the correlated ones that stand in for it in the draws that lack it."""
    sets = []
    for first in np.argsort(-present.sum(axis=0), kind="stable"):
        if not free[first] or present[:, first].mean() < 1 - COVERAGE:
            continue
        similar = free & (np.abs(lines @ lines[first]) >= LEAST_CORRELATION * lines.shape[1])
        members, covered = [first], present[:, first].copy()
        while covered.mean() < COVERAGE and (gains := present[~covered].sum(axis=0) * similar).any():
            members.append(gains.argmax())
            covered |= present[:, members[-1]]
        if covered.mean() >= LIKELY:
            free[members] = False
            sets.append((members, covered.sum() / (len(covered) + 1)))
    return sets
