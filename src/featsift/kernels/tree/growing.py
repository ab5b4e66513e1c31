"""Growing one C4.5 tree, many nodes at a time, so that threads can share out the columns."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import copy
from featsift.kernels.jit import kernel
from featsift.kernels.tally import Sample, index_cases
from featsift.kernels.tree.nodes import CASES, NODES, Tree, add_children, load_root, plant, weigh, worth_splitting
from featsift.kernels.tree.pruning import collapse, prune
from featsift.kernels.tree.routing import descend
from featsift.kernels.tree.splits import SplitSpace, Training, choose_split, find_split, last_left_code


class Batch(NamedTuple):
    """Nodes whose candidate splits are found together."""

    nodes: np.ndarray
    splits: np.ndarray  # SPLIT [node of the batch, column]


@kernel
def start_tree(tree: Tree, cases: np.ndarray) -> None:
    plant(tree)
    load_root(tree, cases)
    weigh(tree, np.int64(0))


@kernel
def find_splits(
    training: Training, tree: Tree, batch: Batch, start: int, stop: int, space: SplitSpace, position: np.ndarray
) -> None:
    """Fill in the batch's splits on the columns `start:stop`. `position` is this thread's own `Sample.position`."""
    any_sparse = training.ranks.any_sparse
    # A column stays in cache while it meets every node, unless sparse columns make it worth indexing each node once.
    width = min(stop - start, 64) if any_sparse else 1
    for first in range(start, stop, width):
        for k in range(len(batch.nodes)):
            node = tree.nodes[batch.nodes[k]]
            sample = Sample(tree.cases[node.start : node.stop], tree.counts[batch.nodes[k]], position)
            if any_sparse and (len(batch.nodes) > 1 or first == start):
                index_cases(sample.cases, position)
            for j in range(first, min(first + width, stop)):
                find_split(training, j, sample, space, batch.splits[k, j])


@kernel
def split_nodes(training: Training, tree: Tree, batch: Batch, all_many: bool, out: np.ndarray) -> int:
    """Split each node of the batch by its best split, and mark in `out` the children that are worth splitting.

    Many-valued columns do not count toward the average gain, unless `all_many` says that there are no others.
    Return how many nodes were dealt with before the room ran out.
    """
    for k in range(len(batch.nodes)):
        v, gains, n_averaged = batch.nodes[k], 0.0, 0
        for split in batch.splits[k]:
            if split.column >= 0 and (all_many or not training.many_valued[split.column]):
                gains += split.gain
                n_averaged += 1
        chosen = choose_split(batch.splits[k], gains / n_averaged) if n_averaged else -1
        if chosen < 0:
            continue
        first = tree.used[NODES]
        added = add_children(training, tree, v, batch.splits[k, chosen])
        free = descend(training.ranks, tree, v, tree.used[CASES]) if added else -1
        if free < 0:
            tree.used[NODES] = first
            return k
        tree.used[CASES] = free
        for u in range(first, tree.used[NODES]):
            weigh(tree, u)
            out[u] = worth_splitting(training, tree.nodes[u])
    return len(batch.nodes)


@kernel
def move_cases(source: np.ndarray, which: np.ndarray, tree: Tree) -> None:
    """Append some nodes' cases, whose ranges are still those in `source`, to the tree's own."""
    for v in which:
        node, free = tree.nodes[v], tree.used[CASES]
        copy(source[node.start : node.stop].view(np.uint64), tree.cases[free:].view(np.uint64))
        node.start, node.stop = free, free + node.stop - node.start
        tree.used[CASES] = node.stop


@kernel
def place_cuts(values: np.ndarray, present: np.ndarray, which: np.ndarray, nodes: np.ndarray) -> None:
    """Give the splits on a column whose values were omitted their thresholds, now that the values are at hand."""
    for v in which:
        nodes[v].cut = last_left_code(values, present, np.int64(nodes[v].cut), np.int64(nodes[v].next_code))


@kernel
def finish_tree(training: Training, tree: Tree, cases: np.ndarray, simplify: bool, pruned: np.ndarray) -> bool:
    collapse(tree, pruned)
    load_root(tree, cases)
    return prune(training, tree, simplify, pruned)


@kernel
def reachable(tree: Tree, out: np.ndarray) -> int:
    """List the nodes that pruning has left, siblings together, and return their number."""
    out[0], size, done = 0, 1, 0
    while done < size:
        node = tree.nodes[out[done]]
        done += 1
        for b in range(node.n_children if node.column >= 0 else 0):
            out[size] = node.first_child + b
            size += 1
    return size
