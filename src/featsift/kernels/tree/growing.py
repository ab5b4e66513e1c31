"""Growing one C4.5 tree, many nodes at a time, so that threads can share out the columns."""

import numpy as np

from featsift.kernels.basics import copy
from featsift.kernels.jit import kernel
from featsift.kernels.tally import Sample, index_cases
from featsift.kernels.tree.nodes import CASES, NODES, Tree, load_root, plant, sprout, weigh, worth_splitting
from featsift.kernels.tree.pruning import collapse, prune
from featsift.kernels.tree.routing import descend
from featsift.kernels.tree.splits import Training, choose_test, last_left_code, offer_test


@kernel
def start_tree(tree: Tree, cases: np.ndarray) -> None:
    plant(tree)
    load_root(tree, cases)
    weigh(tree, np.int64(0))


@kernel
def offer_tests(
    training: Training, tree: Tree, batch: np.ndarray, columns: tuple, space: tuple, tests: np.ndarray
) -> None:
    """Fill `tests` [node of the batch, column] for the range `columns`."""
    (start, stop), (tallies, sides, position), any_sparse = columns, space, training.ranks.any_sparse
    # A column stays in cache while it meets every node, unless thin columns make it worth indexing each node once.
    width = min(stop - start, 64) if any_sparse else 1
    for first in range(start, stop, width):
        for k in range(len(batch)):
            node = tree.nodes[batch[k]]
            sample = Sample(tree.cases[node.start : node.stop], tree.counts[batch[k]], position)
            if any_sparse and (len(batch) > 1 or first == start):
                index_cases(sample.cases, position)
            for j in range(first, min(first + width, stop)):
                offer_test(training, j, sample, tallies, sides, tests[k, j])


@kernel
def split_nodes(
    training: Training, tree: Tree, batch: np.ndarray, tests: np.ndarray, all_many: bool, out: np.ndarray
) -> int:
    """Split each node of the batch by its best test, and mark in `out` the children that are worth splitting.

    Return how many nodes were dealt with before the room ran out.
    """
    for k in range(len(batch)):
        v, gains, n_averaged = batch[k], 0.0, 0
        for test in tests[k]:
            if test.column >= 0 and (all_many or not training.many[test.column]):
                gains += test.gain
                n_averaged += 1
        chosen = choose_test(tests[k], gains / n_averaged) if n_averaged else -1
        if chosen < 0:
            continue
        first = tree.used[NODES]
        top = descend(training.ranks, tree, v, tree.used[CASES]) if sprout(training, tree, v, tests[k, chosen]) else -1
        if top < 0:
            tree.used[NODES] = first
            return k
        tree.used[CASES] = top
        for u in range(first, tree.used[NODES]):
            weigh(tree, u)
            out[u] = worth_splitting(training, tree.nodes[u])
    return len(batch)


@kernel
def move_cases(source: np.ndarray, which: np.ndarray, tree: Tree) -> None:
    """Append some nodes' cases, whose ranges are still those in `source`, to the tree's own."""
    for v in which:
        node, top = tree.nodes[v], tree.used[CASES]
        copy(source[node.start : node.stop].view(np.uint64), tree.cases[top:].view(np.uint64))
        node.start, node.stop = top, top + node.stop - node.start
        tree.used[CASES] = node.stop


@kernel
def place_cuts(values: np.ndarray, present: np.ndarray, which: np.ndarray, nodes: np.ndarray) -> None:
    """Give the tests on a bare column their thresholds, now that its values are at hand."""
    for v in which:
        nodes[v].cut = last_left_code(values, present, np.int64(nodes[v].cut), np.int64(nodes[v].memo))


@kernel
def finish_tree(training: Training, tree: Tree, cases: np.ndarray, simplify: bool, doomed: np.ndarray) -> bool:
    collapse(tree, doomed)
    load_root(tree, cases)
    return prune(training, tree, simplify, doomed)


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
