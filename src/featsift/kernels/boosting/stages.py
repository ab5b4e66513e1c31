"""Stagewise fitting of residuals by shallow trees, on columns that were binned once (Friedman, 2001).

AutoSelect asks for a few hundred such fits in one ranking, on changing subsets of the same bins, and wants only the
columns' gains and the held-out residuals. So no tree is kept. All outputs share a tree, and each class is fitted
against the rest.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsift.kernels.basics import fill
from featsift.kernels.jit import intrinsic, kernel, routine

MOST_BINS = 32
PENALTY = 1.0  # on the square of a leaf's value
BETTER = 1 + 1e-9  # a later split must beat an earlier one by more than rounding
AT_ONCE = 4  # the columns that `_fill_histograms` is written out for
LANES = 4  # of a vector of floats
LONGEST_STEP = 4.0  # in log odds. A Newton step for a rare class overshoots, and longer ones swing to and fro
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
    raw: np.ndarray  # [row, output]: the predictions, or for indicators the odds against. The caller initialises them
    residuals: np.ndarray  # [row, output]
    gradients: np.ndarray  # [training row, `line_width`]: by output, then zeros, and last the mean curvature
    node: np.ndarray  # uint32 by row: its node in the level that is being split
    histogram: np.ndarray  # [node × `AT_ONCE` × bin, `line_width`]
    totals: np.ndarray  # [node, `line_width`]
    curvatures: np.ndarray  # [leaf, output]
    splits: np.ndarray  # SPLIT by node


def line_width(n_outputs: int) -> int:
    """Return the room for a gradient of each output and a curvature: a pair, or whole vectors."""
    return 2 if n_outputs == 1 else -(-(n_outputs + 1) // LANES) * LANES


def _add_line_plainly(target: np.ndarray, i: int, source: np.ndarray, j: int) -> None:
    target[i] += source[j]


@intrinsic(_add_line_plainly)
def _add_line(context: Any, target: Any, i: Any, source: Any, j: Any) -> Any:
    """`target[i] += source[j]`, for contiguous lines of a `line_width`. numba's loops are slow on so few numbers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        arrays = [context.make_array(signature.args[k])(context, builder, args[k]) for k in (0, 2)]
        width, index = builder.extract_value(arrays[0].shape, 1), cgutils.intp_t
        if context.enable_boundscheck:
            for own, line in zip(arrays, args[1::2], strict=True):
                cgutils.do_boundscheck(context, builder, line, builder.extract_value(own.shape, 0))
        lines = [
            builder.gep(own.data, [builder.mul(line, width)]) for own, line in zip(arrays, args[1::2], strict=True)
        ]

        def add(start: Any, lanes: int) -> None:
            kind = ir.VectorType(ir.DoubleType(), lanes).as_pointer()
            into, term = (builder.bitcast(builder.gep(line, [start]), kind) for line in lines)
            builder.store(builder.fadd(builder.load(into, align=8), builder.load(term, align=8)), into, align=8)

        with builder.if_else(builder.icmp_signed("==", width, index(2))) as (pair, vectors):
            with pair:
                add(index(0), 2)
            with vectors, cgutils.for_range_slice(builder, index(0), width, index(LANES)) as (start, _):
                add(start, LANES)
        return context.get_dummy_value()

    return types.void(target, types.intp, source, types.intp), generate


@routine
def _update_residuals(data: Binned, fit: Boosting) -> float:
    """Bring the residuals and gradients up to date, and return the training rows' mean curvature."""
    n_outputs, n_train, total = data.outputs.shape[1], len(data.weights), 0.0
    for row in range(len(data.outputs)):
        curvature = 0.0
        for k in range(n_outputs):
            predicted = 1 / (1 + fit.raw[row, k]) if data.logistic else fit.raw[row, k]
            curvature += predicted * (1 - predicted) if data.logistic else 1.0
            fit.residuals[row, k] = data.outputs[row, k] - predicted
        if row < n_train:
            for k in range(n_outputs):
                fit.gradients[row, k] = data.weights[row] * fit.residuals[row, k]
            fit.gradients[row, -1] = data.weights[row] * curvature / n_outputs
            total += fit.gradients[row, -1]
    return total / n_train


@routine
def _fill_histograms(data: Binned, columns: np.ndarray, n_nodes: int, fit: Boosting) -> int:
    """Sum the gradients [node, column, bin] of one to four columns in one pass. Return the bins that each has room for.

    An addition to a bin waits for the one before it, and meanwhile those of the other columns go ahead.
    """
    last, histogram, n_bins = len(columns) - 1, fit.histogram, 0
    a, b = data.bins[columns[0]], data.bins[columns[min(1, last)]]
    c, d = data.bins[columns[min(2, last)]], data.bins[columns[last]]
    for j in columns:
        n_bins = max(n_bins, data.n_bins[j])
    fill(histogram[: n_nodes * AT_ONCE * n_bins].reshape(-1), 0.0)
    for row in range(len(fit.gradients)):
        first = fit.node[row] * AT_ONCE * n_bins
        _add_line(histogram, first + a[row], fit.gradients, row)
        _add_line(histogram, first + n_bins + b[row], fit.gradients, row)
        _add_line(histogram, first + 2 * n_bins + c[row], fit.gradients, row)
        _add_line(histogram, first + 3 * n_bins + d[row], fit.gradients, row)
    return n_bins


@routine
def _try_column(data: Binned, j: int, place: int, room: int, n_nodes: int, least: float, fit: Boosting) -> None:
    """Update each node's best split with those of column j, which has a `place` among the histograms."""
    histogram, n_bins, last = fit.histogram, data.n_bins[j], fit.histogram.shape[1] - 1
    for parent in range(n_nodes):
        total, first, split = fit.totals[parent, last], (parent * AT_ONCE + place) * room, fit.splits[parent]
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
            _add_line(histogram, cell + 1, histogram, cell)
            gain = left / (below + PENALTY) + right / (total - below + PENALTY) - unsplit
            if gain > split.gain * BETTER + 1e-9 and below >= least:
                split.gain, split.column, split["bin"] = gain, j, cell - first


@routine
def _sum_nodes(n_nodes: int, fit: Boosting) -> None:
    for node in range(n_nodes):
        for k in range(fit.totals.shape[1]):
            fit.totals[node, k] = 0.0
    for row in range(len(fit.gradients)):
        _add_line(fit.totals, fit.node[row], fit.gradients, row)


@routine
def _add_leaves(data: Binned, n_leaves: int, rate: float, fit: Boosting) -> None:
    """Take a Newton step for each output in each leaf. Multiplying the odds saves an exponential for every row."""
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
            step = fit.totals[leaf, k] * rate / fit.curvatures[leaf, k]
            fit.totals[leaf, k] = np.exp(-min(max(step, -LONGEST_STEP), LONGEST_STEP)) if data.logistic else step
    for row in range(len(fit.raw)):
        for k in range(n_outputs):
            before, change = fit.raw[row, k], fit.totals[fit.node[row], k]
            fit.raw[row, k] = before * change if data.logistic else before + change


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
            for first in range(0, stages.allowed.shape[1], AT_ONCE):
                columns = stages.allowed[tree, first : first + AT_ONCE]
                room = _fill_histograms(data, columns, n_nodes, fit)
                for place in range(len(columns)):
                    _try_column(data, columns[place], place, room, n_nodes, least, fit)
            for node in range(n_nodes):
                fit.gains[fit.splits[node].column] += fit.splits[node].gain
            for row in range(len(fit.node)):
                split = fit.splits[fit.node[row]]
                fit.node[row] = 2 * fit.node[row] + (data.bins[split.column, row] > split["bin"])
        _add_leaves(data, 1 << stages.depth, stages.rate, fit)
    _update_residuals(data, fit)


@kernel
def split_gains(data: Binned, allowed: np.ndarray, least_leaf: float, fit: Boosting) -> None:
    """Write for each allowed column the gain of its best single split of the residuals that `fit.raw` leaves."""
    least, split = least_leaf * _update_residuals(data, fit) / BETTER, fit.splits[0]
    fill(fit.node, 0)
    _sum_nodes(np.int64(1), fit)
    for first in range(0, len(allowed), AT_ONCE):
        columns = allowed[first : first + AT_ONCE]
        room = _fill_histograms(data, columns, np.int64(1), fit)
        for place in range(len(columns)):
            split.gain = 0.0
            _try_column(data, columns[place], place, room, np.int64(1), least, fit)
            fit.gains[columns[place]] = split.gain
