"""Tabu search over the arcs of a network of discrete variables, by the Bayesian Dirichlet score.

The prior is Jeffreys's. Under the more usual BDeu, a variable that its parents determine gains from any further parent.
"""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import ONE, fill, find_slot, scramble
from featsift.kernels.jit import inline, kernel, routine

TENURE = 8  # moves for which a pair of variables is left alone
PATIENCE = 10  # the search ends after this many moves without a better network
LEAST_GAIN = 1e-7


class Variables(NamedTuple):
    codes: np.ndarray  # uint32 [variable, row]
    levels: np.ndarray  # by variable: its codes are below this
    used: np.ndarray  # by variable: how many of them occur
    penalty: float  # minus the log prior odds of an arc
    log_gammas: np.ndarray  # [k]: log Γ(k / 2)


class Space(NamedTuple):
    families: np.ndarray  # a hash table of the families that were scored, which outlives a search
    scores: np.ndarray  # theirs; the last entry counts them
    keys: np.ndarray  # uint32 [2, row]
    cells: np.ndarray  # int32


class Search(NamedTuple):
    """Arrays are [child, parent]."""

    arcs: np.ndarray
    gains: np.ndarray  # of adding or removing the arc
    tabu: np.ndarray  # the first move that may change the arc again
    stack: np.ndarray
    seen: np.ndarray


def new_space(n_rows: int, n_slots: int) -> Space:
    """`n_slots` is a power of two. A family whose table has over four cells for each row is never tried."""
    cells = np.empty(max(4 * n_rows, 1024), np.int32)
    return Space(np.zeros(n_slots, np.int64), np.zeros(n_slots + 1), np.empty((2, n_rows), np.uint32), cells)


def new_search(arcs: np.ndarray) -> Search:
    gains, tabu = np.zeros(arcs.shape), np.zeros(arcs.shape, np.int64)
    return Search(arcs.copy(), gains, tabu, np.zeros(len(arcs), np.int64), np.zeros(len(arcs), bool))


@routine
def _family_score(data: Variables, child: int, cells: np.ndarray) -> float:
    """The log marginal likelihood of a table [parents' states, child's state], with half a count in each cell."""
    levels, used, log_gammas, score = np.uint64(data.levels[child]), np.uint64(data.used[child]), data.log_gammas, 0.0
    for line in range(np.uint64(len(cells)) // levels):
        doubled = np.uint64(0)
        for k in range(levels):
            count = np.uint64(2 * cells[line * levels + k])
            doubled += count
            score += log_gammas[count + ONE] - log_gammas[1]
        score -= log_gammas[doubled + used] - log_gammas[used]
    return score


@inline
def _lay_out(data: Variables, child: int, parents: np.ndarray, without: int, keys: np.ndarray) -> int:
    """Write each row's cell in the table of a family, and return the table's size."""
    size, own = data.levels[child], data.codes[child]
    for row in range(len(keys)):
        keys[row] = own[row]
    for parent in range(len(parents)):
        if parents[parent] and parent != without:
            own, stride = data.codes[parent], np.uint32(size)
            for row in range(len(keys)):
                keys[row] += own[row] * stride
            size *= data.levels[parent]
    return size


@routine
def _rescore(data: Variables, space: Space, search: Search, child: int) -> None:
    """Find the gain of adding or removing each parent of a child."""
    parents, gains, family = search.arcs[child], search.gains[child], scramble(np.uint64(child + (1 << 32)))
    for parent in range(len(parents)):
        if parents[parent]:
            family ^= scramble(np.uint64(parent))
    size = _lay_out(data, child, parents, -1, space.keys[0])
    for other in range(len(parents)):  # the child itself stands for no change
        key = np.int64((family if other == child else family ^ scramble(np.uint64(other))) >> np.uint64(1))
        slot = find_slot(space.families, key)
        if space.families[slot]:
            gains[other] = space.scores[slot]
            continue
        if other == child or parents[other]:
            cells = space.cells[: _lay_out(data, child, parents, other, space.keys[1])]
            fill(cells, 0)
            for cell in space.keys[1]:
                cells[cell] += 1
        elif size * data.levels[other] <= len(space.cells):
            cells, keys, own, stride = space.cells[: size * data.levels[other]], space.keys[0], data.codes[other], size
            fill(cells, 0)
            for row in range(len(keys)):
                cells[np.uint64(keys[row] + own[row] * np.uint32(stride))] += 1
        else:
            gains[other] = -np.inf
            continue
        gains[other] = _family_score(data, child, cells)
        if 2 * space.scores[len(space.families)] < len(space.families):
            space.families[slot], space.scores[slot] = key, gains[other]
            space.scores[len(space.families)] += 1
    present = gains[child]
    for other in range(len(parents)):
        gains[other] += (data.penalty if parents[other] else -data.penalty) - present
    gains[child] = -np.inf


@routine
def _descends(search: Search, child: int, ancestor: int) -> bool:
    """Whether a path of two arcs or more leads from the ancestor to the child."""
    fill(search.seen, False)
    search.stack[0], height = child, 1
    while height:
        height -= 1
        node = search.stack[height]
        for parent in range(len(search.seen)):
            if search.arcs[node, parent] and not search.seen[parent]:
                if parent != ancestor:
                    search.seen[parent], search.stack[height] = True, parent
                    height += 1
                elif node != child:
                    return True
    return False


@kernel
def climb(data: Variables, space: Space, search: Search, best_arcs: np.ndarray, best_gains: np.ndarray) -> None:
    """Add, remove and reverse arcs, from `search.arcs`. Write the best network that was met, and its gains."""
    arcs, gains, n_variables = search.arcs, search.gains, len(search.arcs)
    for child in range(n_variables):
        _rescore(data, space, search, child)
    below_best, move, last_better = 0.0, 0, 0
    while move - last_better <= PATIENCE:
        if move == last_better:
            for child in range(n_variables):
                for parent in range(n_variables):
                    best_arcs[child, parent], best_gains[child, parent] = arcs[child, parent], gains[child, parent]
        best, head, tail, reverse = -np.inf, -1, -1, False
        for child in range(n_variables):
            for parent in range(n_variables):
                floor = max(best, below_best if search.tabu[child, parent] > move else -np.inf) + LEAST_GAIN
                gain = gains[child, parent]
                if arcs[child, parent]:
                    turned = gain + gains[parent, child]
                    if turned > max(floor, gain) and not _descends(search, child, parent):
                        best, head, tail, reverse = turned, child, parent, True
                    elif gain > floor:
                        best, head, tail, reverse = gain, child, parent, False
                elif gain > floor and not arcs[parent, child] and not _descends(search, parent, child):
                    best, head, tail, reverse = gain, child, parent, False
        if head < 0:
            return
        move += 1
        arcs[head, tail] = not arcs[head, tail]
        _rescore(data, space, search, head)
        if reverse:
            arcs[tail, head] = True
            _rescore(data, space, search, tail)
        search.tabu[head, tail] = search.tabu[tail, head] = move + TENURE
        below_best -= best
        if below_best < -LEAST_GAIN:
            below_best, last_better = 0.0, move
