"""The target's Markov blanket, read off a Bayesian network that is learnt around it.

Tests given a whole blanket run out of rows, since each member multiplies the table. A network needs only one family's
table at a time. Its variables are gathered in rounds: the columns that tell about the target and that no single
neighbour of the target covers, and for each neighbour, those that are closest to it or tell most beside it.
"""

import functools
import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln, ndtri

from featsift.kernels.basics import power_of_two
from featsift.kernels.counting.independence import G_PER_BIT
from featsift.kernels.networks.climbing import Variables, climb, new_search, new_space
from featsift.measures.chance import critical_deviate
from featsift.measures.information import Information

MOST_VARIABLES = 400
FEWEST_NEW = 8  # relevant columns that a round takes in, if there are so many
PER_NEIGHBOUR = 2
LEAST_DEVIATE = 2.33  # the normal deviate of a test at 1%
FREE_PAIRS_NS, MOST_PAIRS_NS = 5e5, 2e9  # the time for trying all pairs: always, and if no column tells anything alone


class Blanket(NamedTuple):
    members: np.ndarray  # the strongest first
    bits: np.ndarray  # by column: the log₂ posterior odds of the arc that makes it a member, over the number of rows
    partners: np.ndarray  # by column: the child that a spouse shares, or the member that covers a dropped column; or -1


class LocalNetwork:
    """The best network found over the target, which is variable 0, and some columns."""

    def __init__(self, information: Information) -> None:
        self.information, self.columns = information, np.full(1, -1)
        self.codes, self.arcs, self.gains = information.coded.group[None], np.zeros((1, 1), bool), np.zeros((1, 1))
        self.space = new_space(information.n_labelled, 1 << 13)
        self.contents: dict[int, int] = {}  # the column that has each hash of its codes

    def add(self, columns: np.ndarray, n_parents: int = 0) -> None:
        """Take in more columns, of which the first `n_parents` start as the target's parents, and search on.

        A copy of a column that is already there is left out.
        """
        information, n_before = self.information, len(self.columns)
        codes = information.codes(columns)
        fresh = [self.contents.setdefault(hash(line.tobytes()), j) == j for j, line in zip(columns, codes, strict=True)]
        self.columns, self.codes = np.append(self.columns, columns[fresh]), np.vstack([self.codes, codes[fresh]])
        before, self.arcs = self.arcs, np.zeros((len(self.columns), len(self.columns)), bool)
        self.arcs[:n_before, :n_before], self.arcs[0, n_before : n_before + n_parents] = before, True
        self.gains = np.zeros(self.arcs.shape)
        if 8 * self.arcs.size > len(self.space.families):
            self.space = new_space(information.n_labelled, power_of_two(16 * self.arcs.size))
        levels, used = information.coded.features["levels"][self.columns], information.levels[self.columns]
        levels[0] = used[0] = information.n_classes
        log_gammas = _log_gammas(power_of_two(3 * information.n_labelled + 2))
        # An arc has the prior odds 1 : the number of columns, so that a wide table of noise gives none.
        data = Variables(self.codes, levels, used, np.log(information.n_columns + 1.0), log_gammas)
        climb(data, self.space, new_search(self.arcs), self.arcs, self.gains)

    def neighbours(self) -> np.ndarray:
        return self.columns[self.arcs[0] | self.arcs[:, 0]]

    def blanket(self, covers: np.ndarray) -> Blanket:
        """`covers` gives for each column a neighbour of the target, now or earlier, beside which it tells nothing."""
        losses = np.where(self.arcs, -self.gains, -np.inf)
        direct = np.maximum(losses[0], losses[:, 0])
        by_child = np.where(self.arcs[:, :1], losses, -np.inf)
        evidence = np.where(direct > -np.inf, direct, np.minimum(by_child, losses[:, :1]).max(axis=0))
        members = np.flatnonzero(evidence[1:] > -np.inf) + 1
        members = members[np.argsort(-evidence[members].round(6), kind="stable")]
        children = np.where(direct > -np.inf, -1, self.columns[by_child.argmax(axis=0)])
        columns, bits = self.columns[members], np.zeros(len(covers))
        bits[columns] = np.maximum(evidence[members], 0) / (self.information.n_labelled * np.log(2))
        partners = np.where(bits[covers] > 0, covers, -1)
        partners[columns] = children[members]
        return Blanket(columns, bits, partners)


@functools.lru_cache(maxsize=1)
def _log_gammas(size: int) -> np.ndarray:
    return gammaln(np.arange(size) / 2)


def find_blanket(information: Information, forced: np.ndarray) -> Blanket:
    """The columns `forced` are in the network from the start, and so win ties.

    `information` measures against chance, as `AdjustedInformation` does.
    """
    network, n_columns = LocalNetwork(information), information.n_columns
    outside, everything, explored = information.levels > 1, np.arange(n_columns), set()
    alone = information.marginal_tests["deviate"]
    relevant = alone > max(LEAST_DEVIATE, -ndtri(1 / n_columns))
    covers, least_beside = np.full(n_columns, -1), np.full(n_columns, LEAST_DEVIATE)

    def strongest(deviates: np.ndarray, allowed: np.ndarray, n_wanted: int) -> list[int]:
        found = np.flatnonzero(allowed & outside)
        return found[np.lexsort((-information.preference[found], -deviates[found].round(9)))[:n_wanted]].tolist()

    pair = _interacting_pair(information, alone)
    new = [*pair, *forced[outside[forced]].tolist(), *strongest(alone, relevant, FEWEST_NEW)]
    while new := list(dict.fromkeys(new)):
        if not (room := MOST_VARIABLES + 1 - len(network.columns)):
            warnings.warn(
                f"The search for the blanket stopped at its limit of {MOST_VARIABLES} columns, and others may tell "
                "more. Give n_features_to_select to rank them all.",
                stacklevel=2,
            )
            break
        network.add(np.array(new[:room]), len(pair))
        outside[new[:room]], new, pair = False, new[room:], []
        for j in network.neighbours().tolist():
            if j not in explored:
                explored.add(j)
                beside = _given(information, everything, np.full(n_columns, j))
                freedom = np.maximum((information.levels - 1.0) * (information.levels[j] - 1), 1)
                close = information.mutual(j) * (G_PER_BIT * information.n_labelled) / np.sqrt(2 * freedom)
                covered = beside < least_beside
                covers[covered], least_beside[covered] = j, beside[covered]
                new += strongest(beside, beside > LEAST_DEVIATE, PER_NEIGHBOUR)
                new += strongest(close, close > LEAST_DEVIATE, PER_NEIGHBOUR)
        new = strongest(alone, relevant & (covers < 0), max(FEWEST_NEW, len(network.columns) // 2)) + new
    return network.blanket(covers)


def _deviates(information: Information, bits: np.ndarray, freedom: Any) -> np.ndarray:
    """Information as a rough normal deviate (Wilson and Hilferty), which only decides what the network gets to see."""
    freedom = np.clip(freedom, 1, information.n_labelled)
    variance = 2 / (9 * freedom)
    return (np.cbrt(bits * (G_PER_BIT * information.n_labelled) / freedom) - 1 + variance) / np.sqrt(variance)


def _given(information: Information, which: np.ndarray, given: np.ndarray) -> np.ndarray:
    """The deviate of I(which[k]; target | given[k])."""
    bits, levels = information.conditional_relevance(which, given[:, None]), information.levels
    return _deviates(information, bits, (levels[which] - 1.0) * (information.n_classes - 1) * levels[given])


def _interacting_pair(information: Information, alone: np.ndarray) -> list[int]:
    """The two columns that tell most together and nothing alone, as in exclusive or; or none."""
    silent = alone < critical_deviate(information.n_columns)
    columns = np.flatnonzero(silent & (information.levels > 1))
    n_pairs = len(columns) * (len(columns) - 1) // 2
    if not 0 < n_pairs * information.pair_ns < (MOST_PAIRS_NS if silent.all() else FREE_PAIRS_NS):
        return []
    best, pair, step = critical_deviate(n_pairs), list[int](), max(1, (1 << 18) // len(columns))
    for start in range(0, len(columns) - 1, step):
        first, second = np.nonzero(columns[start : start + step, None] < columns)
        first, second = columns[start + first], columns[second]
        cells = information.n_classes * information.levels[first].astype(np.int64) * information.levels[second]
        deviates = np.where(2 * cells <= information.n_labelled, _given(information, first, second), 0)
        if deviates[k := deviates.argmax()] > best:
            best, pair = deviates[k], [int(first[k]), int(second[k])]
    return pair
