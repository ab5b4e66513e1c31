"""Stagewise fitting of residuals by shallow trees, on columns that were binned once (Friedman, 2001).

AutoSelect asks for a few hundred such fits in one ranking, on changing subsets of the same bins, and wants only the
columns' gains and the held-out residuals. So no tree is kept. All outputs share a tree, and each class is fitted
against the rest.
"""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import fill
from featsift.kernels.jit import kernel, routine

MOST_BINS = 32
PENALTY = 1.0  # on the square of a leaf's value
BETTER = 1 + 1e-9  # a later split must beat an earlier one by more than rounding
SPLIT = np.dtype([("gain", "f8"), ("column", "i8"), ("bin", "i8")])


class Binned(NamedTuple):
    """Rows to fit. The training rows come first, and the others are only predicted."""

    bins: np.ndarray  # uint8 [column, row]
    n_bins: np.ndarray
    outputs: np.ndarray  # [row, output]
    weights: np.ndarray  # one for each training row
    logistic: bool  # the outputs are indicators; otherwise the loss is the squared error


class Stages(NamedTuple):
    allowed: np.ndarray  # int64 [tree, k]: the columns that each tree may split on
    depth: int
    least_leaf: float  # in rows of average curvature
    rate: float


class Boosting(NamedTuple):
    """What a fit writes."""

    gains: np.ndarray  # by column, summed over its splits
    raw: np.ndarray  # [row, output]: the predictions before the link, which the caller initialises
    residuals: np.ndarray  # [row, output]
    gradients: np.ndarray  # [training row, output], with the mean curvature as a last output
    node: np.ndarray  # uint32 by row: its node in the level that is being split
    histogram: np.ndarray  # [node × bin, output and curvature]
    totals: np.ndarray  # [node, output and curvature]
    curvatures: np.ndarray  # [leaf, output]
    splits: np.ndarray  # SPLIT by node


@routine
def _update_residuals(data: Binned, fit: Boosting) -> float:
    """Bring the residuals and gradients up to date, and return the training rows' mean curvature."""
    n_outputs, n_train, total = data.outputs.shape[1], len(data.weights), 0.0
    for row in range(len(data.outputs)):
        curvature = 0.0
        for k in range(n_outputs):
            predicted = 1 / (1 + np.exp(-fit.raw[row, k])) if data.logistic else fit.raw[row, k]
            curvature += predicted * (1 - predicted) if data.logistic else 1.0
            fit.residuals[row, k] = data.outputs[row, k] - predicted
        if row < n_train:
            for k in range(n_outputs):
                fit.gradients[row, k] = data.weights[row] * fit.residuals[row, k]
            fit.gradients[row, n_outputs] = data.weights[row] * curvature / n_outputs
            total += fit.gradients[row, n_outputs]
    return total / n_train


@routine
def _try_column(line: np.ndarray, n_bins: int, j: int, n_nodes: int, least: float, fit: Boosting) -> None:
    """Update each node's best split with one column's candidate splits, from one pass over the training rows."""
    histogram, gradients, node, width = fit.histogram, fit.gradients, fit.node, fit.gradients.shape[1]
    for cell in range(n_nodes * n_bins):
        for k in range(width):
            histogram[cell, k] = 0.0
    stride = np.uint64(n_bins)
    if width == 2:
        for row in range(len(gradients)):
            place = node[row] * stride + line[row]
            histogram[place, 0] += gradients[row, 0]
            histogram[place, 1] += gradients[row, 1]
    else:
        for row in range(len(gradients)):
            place = node[row] * stride + line[row]
            for k in range(width):
                histogram[place, k] += gradients[row, k]
    last = width - 1
    for parent in range(n_nodes):
        total, first, split = fit.totals[parent, last], parent * n_bins, fit.splits[parent]
        if total < 2 * least:
            continue
        unsplit = 0.0
        for k in range(last):
            unsplit += fit.totals[parent, k] ** 2 / (total + PENALTY)
        for cell in range(first, first + n_bins - 1):  # the histogram becomes cumulative on the way
            below, left, right = histogram[cell, last], 0.0, 0.0
            if total - below < least:
                break
            for k in range(last):
                own = histogram[cell, k]
                left, right = left + own * own, right + (fit.totals[parent, k] - own) ** 2
                histogram[cell + 1, k] += own
            histogram[cell + 1, last] += below
            gain = left / (below + PENALTY) + right / (total - below + PENALTY) - unsplit
            if gain > split.gain * BETTER + 1e-9 and below >= least:
                split.gain, split.column, split["bin"] = gain, j, cell - first


@routine
def _sum_nodes(n_nodes: int, fit: Boosting) -> None:
    for node in range(n_nodes):
        for k in range(fit.totals.shape[1]):
            fit.totals[node, k] = 0.0
    for row in range(len(fit.gradients)):
        for k in range(fit.totals.shape[1]):
            fit.totals[fit.node[row], k] += fit.gradients[row, k]


@routine
def _add_leaves(data: Binned, n_leaves: int, rate: float, fit: Boosting) -> None:
    """Take a Newton step for each output in each leaf."""
    n_outputs = data.outputs.shape[1]
    _sum_nodes(n_leaves, fit)
    for leaf in range(n_leaves):
        for k in range(n_outputs):
            fit.curvatures[leaf, k] = PENALTY
    for row in range(len(data.weights)):
        for k in range(n_outputs):
            chance = data.outputs[row, k] - fit.residuals[row, k]
            fit.curvatures[fit.node[row], k] += data.weights[row] * (chance * (1 - chance) if data.logistic else 1.0)
    for leaf in range(n_leaves):
        for k in range(n_outputs):
            fit.totals[leaf, k] *= rate / fit.curvatures[leaf, k]
    for row in range(len(fit.raw)):
        for k in range(n_outputs):
            fit.raw[row, k] += fit.totals[fit.node[row], k]


@kernel
def boost(data: Binned, stages: Stages, fit: Boosting) -> None:
    """Add the trees to `fit.raw`, level by level, and leave the final residuals. A node with no split goes left."""
    for tree in range(len(stages.allowed)):
        least = stages.least_leaf * _update_residuals(data, fit) / BETTER
        fill(fit.node, 0)
        for level in range(stages.depth):
            n_nodes = 1 << level
            _sum_nodes(n_nodes, fit)
            for node in range(n_nodes):
                split = fit.splits[node]
                split.gain, split.column, split["bin"] = 0.0, 0, MOST_BINS
            for place in range(stages.allowed.shape[1]):
                j = stages.allowed[tree, place]
                _try_column(data.bins[j], data.n_bins[j], j, n_nodes, least, fit)
            for node in range(n_nodes):
                fit.gains[fit.splits[node].column] += fit.splits[node].gain
            for row in range(len(fit.node)):
                split = fit.splits[fit.node[row]]
                fit.node[row] = 2 * fit.node[row] + (data.bins[split.column, row] > split["bin"])
        _add_leaves(data, 1 << stages.depth, stages.rate, fit)
    _update_residuals(data, fit)


@kernel
def split_gains(data: Binned, least_leaf: float, fit: Boosting) -> None:
    """Write for each column the gain of its best single split of the residuals that `fit.raw` leaves."""
    least, split = least_leaf * _update_residuals(data, fit) / BETTER, fit.splits[0]
    fill(fit.node, 0)
    _sum_nodes(np.int64(1), fit)
    for j in range(len(data.bins)):
        split.gain = 0.0
        _try_column(data.bins[j], data.n_bins[j], j, np.int64(1), least, fit)
        fit.gains[j] = split.gain
