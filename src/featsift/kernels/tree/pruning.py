"""C4.5's collapsing, and its pessimistic pruning with subtree raising."""

import numpy as np

from featsift.kernels.basics import Record, copy, fill, scramble
from featsift.kernels.jit import inline, routine
from featsift.kernels.tally import add_by_class
from featsift.kernels.tree.nodes import CASES, INDEXED, NODES, Tree, push, weigh, weight_and_errors
from featsift.kernels.tree.routing import descend, route
from featsift.kernels.tree.splits import EPSILON, Training

FRESH, CHILDREN_DONE = 0, 1
AS_GROWN, RAISED = 0, 1
SLACK = 0.1 + EPSILON  # the simpler tree wins unless it is charged this much more


@inline
def _name(node: Record) -> np.uint64:
    """A hash of a subtree's cases and tests."""
    return scramble(node.signature + np.uint64(node.memo))


@routine
def collapse(tree: Tree, doomed: np.ndarray) -> np.uint64:
    """Make a leaf of each subtree that has no fewer training errors than one. Return a hash of the tests left.

    So too for those in `doomed`, a forgetful hash set of the subtrees that pruning has been seen to cut off.
    """
    for v in range(tree.used[NODES] - 1, -1, -1):
        node = tree.nodes[v]
        node.charge, node.signature = node.errors, 0
        if node.column < 0:
            continue
        errors, signature = 0.0, scramble(np.uint64(node.column) << np.uint64(32) | np.uint64(node.cut + 1))
        for child in tree.nodes[node.first_child : node.first_child + node.n_children]:
            errors += child.charge
            signature = scramble(signature ^ child.signature)
        node.charge, node.signature = errors, signature
        if errors >= node.errors - 1e-3 or doomed[_name(node) & np.uint64(len(doomed) - 1)] == _name(node):
            node.column, node.signature = -1, 0
    return tree.nodes[0].signature


@inline
def _upper_limit(weight: float, errors: float, z: float) -> float:
    if errors + 0.5 >= weight:
        return max(weight, errors)
    rate, z2 = (errors + 0.5) / weight, z * z / weight
    return weight * (rate + z2 / 2 + np.sqrt(z2 * rate * (1 - rate) + z2 * z2 / 4)) / (1 + z2)


@inline
def _charge(training: Training, weight: float, errors: float) -> float:
    """The upper confidence limit on a leaf's errors."""
    if weight <= EPSILON:
        return 0.0
    if errors >= 1:
        return _upper_limit(weight, errors, training.z)
    flawless = weight * (1 - np.exp(np.log(training.confidence) / weight))
    return (
        (1 - errors) * flawless + errors * _upper_limit(weight, np.float64(1), training.z) if errors > 0 else flawless
    )


@routine
def _raised_charge(training: Training, tree: Tree, v: int, heavy: int, room: tuple, limit: float) -> float:
    """Charge the subtree `heavy` with all the cases of its parent v, stopping once past `limit`. NaN if out of room.

    Where no test below meets a gap, the subtree's own cases would go where they are, so only the others are sent.
    """
    (base, top), tree.used[INDEXED] = room, -1
    node, additive, counts, stop = (
        tree.nodes[v],
        not tree.nodes[heavy].has_missing,
        tree.counts[len(tree.counts) - 1],
        top,
    )
    for b in range(node.n_children if additive else 1):
        source = tree.nodes[node.first_child + b if additive else v]
        if additive and node.first_child + b == heavy:
            continue
        if stop + source.stop - source.start > len(tree.cases):
            return np.nan
        copy(tree.cases[source.start : source.stop].view(np.uint64), tree.cases[stop:].view(np.uint64))
        stop += source.stop - source.start
    if additive and training.ranks.columns[node.column].has_missing:
        stop = top + _merge_repeats(tree.cases[top:stop], tree.position)
    charge, depth = 0.0, push(tree.frames, base, heavy, (top, stop, stop), np.int64(0))
    while depth > base and charge <= limit:
        depth -= 1
        frame = tree.frames[depth]
        u, below = frame.node, tree.nodes[frame.node]
        if frame.start == frame.stop:
            charge += below.charge if additive else 0.0
        elif below.column < 0:
            if additive:
                copy(tree.counts[u], counts)
            else:
                fill(counts, 0.0)
            add_by_class(tree.cases[frame.start : frame.stop], counts)
            weight, errors = weight_and_errors(counts)
            charge += _charge(training, weight, errors)
        else:
            top = route(training.ranks, tree, u, (frame.start, frame.stop, frame.top), np.bool_(True))
            if top < 0:
                return np.nan
            for b in range(below.n_children - 1, -1, -1):
                depth = push(tree.frames, depth, below.first_child + b, (tree.bounds[0, b], tree.bounds[1, b], top), u)
    return charge


@inline
def _merge_repeats(cases: np.ndarray, position: np.ndarray) -> int:
    """Join the pieces of each case that a gap sent down several branches, in place. Return how many cases remain."""
    size = 0
    for i in range(len(cases)):
        place = position[cases[i].row]
        if place < size and cases[place].row == cases[i].row:
            cases[place].weight += cases[i].weight
        else:
            cases[size], position[cases[i].row] = cases[i], size
            size += 1
    return size


@routine
def _gather_children(training: Training, tree: Tree, v: int) -> int:
    """Give node v its children's counts and charges, and them their shares. Return the heaviest, the last on a tie."""
    node, counts, heavy, heaviest = tree.nodes[v], tree.counts[v], 0, 0.0
    node.charge, node.has_missing = 0.0, training.ranks.columns[node.column].has_missing
    fill(counts, 0.0)
    for u in range(node.first_child, node.first_child + node.n_children):
        child = tree.nodes[u]
        for label in range(len(counts)):
            counts[label] += tree.counts[u, label]
        node.charge += child.charge
        node.has_missing |= child.has_missing
        if child.weight >= heaviest - EPSILON:
            heavy, heaviest = u, child.weight
    node.weight, node.errors = weight_and_errors(counts)
    for child in tree.nodes[node.first_child : node.first_child + node.n_children]:
        child.share = child.weight / node.weight
    return heavy


@routine
def prune(training: Training, tree: Tree, simplify: bool, doomed: np.ndarray) -> bool:
    """Count every node from the root's cases and, if `simplify`, prune from the leaves up. Return False if out of room.

    Subtrees that become leaves are noted in `doomed`, for `collapse`.
    """
    if tree.used[NODES] >= len(tree.nodes):  # the last line of `counts` is scratch
        return False
    top = tree.used[CASES]
    depth = push(tree.frames, np.int64(0), np.int64(0), (np.int64(AS_GROWN), top, top), np.int64(FRESH))
    while depth:
        # `top` is the free room before the node's split, `stop` that after it, and `start` where its cases are from.
        frame = tree.frames[depth - 1]
        v, node = frame.node, tree.nodes[frame.node]
        if frame.note == FRESH and (node.column < 0 or node.start == node.stop):
            weigh(tree, v)
            node.column, node.has_missing, node.charge = -1, False, _charge(training, node.weight, node.errors)
            depth -= 1
            continue
        if frame.note == FRESH:
            sent = frame.start == AS_GROWN and tree.nodes[node.first_child].start >= 0
            top = frame.top if sent else descend(training.ranks, tree, v, frame.top)
            if top < 0:
                return False
            frame.note, frame.stop = CHILDREN_DONE, top
            for b in range(node.n_children - 1, -1, -1):
                depth = push(tree.frames, depth, node.first_child + b, (frame.start, top, top), np.int64(FRESH))
            continue
        heavy = _gather_children(training, tree, v)
        raised = as_leaf = _charge(training, node.weight, node.errors) if simplify else np.inf
        if simplify and tree.nodes[heavy].column >= 0:
            raised = _raised_charge(training, tree, v, heavy, (depth, frame.stop), node.charge + SLACK)
            if np.isnan(raised):
                return False
        if as_leaf <= min(node.charge, raised) + SLACK:
            node.column, node.has_missing, node.charge = -1, False, as_leaf
            if frame.start == AS_GROWN:
                doomed[_name(node) & np.uint64(len(doomed) - 1)] = _name(node)
        elif raised <= node.charge + SLACK:
            child = tree.nodes[heavy]
            node.column, node.cut = child.column, child.cut
            node.first_child, node.n_children = child.first_child, child.n_children
            frame.note, frame.start = FRESH, RAISED
            continue
        depth -= 1
    return True
