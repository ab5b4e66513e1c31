"""C4.5's collapsing, and its pessimistic pruning with subtree raising."""

import numpy as np

from featsift.kernels.basics import Record, copy, fill, scramble
from featsift.kernels.jit import inline, routine
from featsift.kernels.tally import add_by_class
from featsift.kernels.tree.nodes import CASES, INDEXED, NODES, Span, Tree, push, weigh, weight_and_errors
from featsift.kernels.tree.routing import descend, route
from featsift.kernels.tree.splits import EPSILON, Training

SLACK = 0.1 + EPSILON  # the simpler tree wins unless its estimated errors are this much higher


@inline
def _subtree_hash(node: Record) -> np.uint64:
    """A hash of a subtree's cases and splits."""
    return scramble(node.signature + np.uint64(node.state))


@routine
def collapse(tree: Tree, pruned: np.ndarray) -> np.uint64:
    """Make a leaf of each subtree that has no fewer training errors than one. Return a hash of the splits left.

    So too for those in `pruned`, the hashes of subtrees that pruning has cut off before. A new hash may overwrite
    an old one there, which only costs time.
    """
    for v in range(tree.used[NODES] - 1, -1, -1):
        node = tree.nodes[v]
        node.subtree_errors, node.signature = node.errors, 0
        if node.column < 0:
            continue
        errors, signature = 0.0, scramble(np.uint64(node.column) << np.uint64(32) | np.uint64(node.cut + 1))
        for child in tree.nodes[node.first_child : node.first_child + node.n_children]:
            errors += child.subtree_errors
            signature = scramble(signature ^ child.signature)
        node.subtree_errors, node.signature = errors, signature
        key = _subtree_hash(node)
        if errors >= node.errors - 1e-3 or pruned[key & np.uint64(len(pruned) - 1)] == key:
            node.column, node.signature = -1, 0
    return tree.nodes[0].signature


@inline
def _upper_limit(weight: float, errors: float, z: float) -> float:
    if errors + 0.5 >= weight:
        return max(weight, errors)
    rate, z2 = (errors + 0.5) / weight, z * z / weight
    return weight * (rate + z2 / 2 + np.sqrt(z2 * rate * (1 - rate) + z2 * z2 / 4)) / (1 + z2)


@inline
def _estimate_errors(training: Training, weight: float, errors: float) -> float:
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
def _errors_if_raised(training: Training, tree: Tree, v: int, heavy: int, base: int, limit: float) -> float:
    """Estimate the errors of the subtree `heavy` on all the cases of its parent v. Return NaN if out of room.

    It stops once past `limit`, and stacks its frames from `base` on, above that of v. Where no split below meets a
    missing value, the subtree's own cases would go where they are, so only the others are sent and added to them.
    """
    node, additive, counts = tree.nodes[v], not tree.nodes[heavy].has_missing, tree.counts[len(tree.counts) - 1]
    stop = free = tree.frames[base - 1].free_after
    tree.used[INDEXED] = -1
    for b in range(node.n_children if additive else 1):
        source = tree.nodes[node.first_child + b if additive else v]
        if additive and node.first_child + b == heavy:
            continue
        if stop + source.stop - source.start > len(tree.cases):
            return np.nan
        copy(tree.cases[source.start : source.stop].view(np.uint64), tree.cases[stop:].view(np.uint64))
        stop += source.stop - source.start
    if additive and training.ranks.columns[node.column].has_missing:
        stop = free + _merge_repeats(tree.cases[free:stop], tree.position)
    estimate, depth = 0.0, push(tree.frames, base, heavy, Span(free, stop, stop), v)
    while depth > base and estimate <= limit:
        depth -= 1
        frame = tree.frames[depth]
        u, below = frame.node, tree.nodes[frame.node]
        if frame.start == frame.stop:
            estimate += below.estimated_errors if additive else 0.0
        elif below.column < 0:
            if additive:
                copy(tree.counts[u], counts)
            else:
                fill(counts, 0.0)
            add_by_class(tree.cases[frame.start : frame.stop], counts)
            weight, errors = weight_and_errors(counts)
            estimate += _estimate_errors(training, weight, errors)
        else:
            free = route(training.ranks, tree, u, Span(frame.start, frame.stop, frame.free), np.bool_(True))
            if free < 0:
                return np.nan
            for b in range(below.n_children - 1, -1, -1):
                span = Span(tree.bounds[0, b], tree.bounds[1, b], free)
                depth = push(tree.frames, depth, below.first_child + b, span, u)
    return estimate


@inline
def _merge_repeats(cases: np.ndarray, position: np.ndarray) -> int:
    """Join the pieces of each case that went down several branches, in place. Return how many cases remain."""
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
    """Total the children's counts and errors in node v, and set their shares. Return the last of the heaviest."""
    node, counts, heavy, heaviest = tree.nodes[v], tree.counts[v], 0, 0.0
    node.estimated_errors, node.has_missing = 0.0, training.ranks.columns[node.column].has_missing
    fill(counts, 0.0)
    for u in range(node.first_child, node.first_child + node.n_children):
        child = tree.nodes[u]
        for label in range(len(counts)):
            counts[label] += tree.counts[u, label]
        node.estimated_errors += child.estimated_errors
        node.has_missing |= child.has_missing
        if child.weight >= heaviest - EPSILON:
            heavy, heaviest = u, child.weight
    node.weight, node.errors = weight_and_errors(counts)
    for child in tree.nodes[node.first_child : node.first_child + node.n_children]:
        child.share = child.weight / node.weight
    return heavy


@inline
def _push_to_prune(frames: np.ndarray, depth: int, node: int, free: int, raised: bool) -> int:
    frame = frames[depth]
    frame.node, frame.free, frame.raised, frame.children_done = node, free, raised, False
    return depth + 1


@routine
def prune(training: Training, tree: Tree, simplify: bool, pruned: np.ndarray) -> bool:
    """Count every node from the root's cases and, if `simplify`, prune from the leaves up. Return False if out of room.

    Subtrees that become leaves are noted in `pruned`, for `collapse`.
    """
    if tree.used[NODES] >= len(tree.nodes):  # the last line of `counts` is scratch
        return False
    depth = _push_to_prune(tree.frames, np.int64(0), np.int64(0), tree.used[CASES], np.bool_(False))
    while depth:
        frame = tree.frames[depth - 1]
        v, node = frame.node, tree.nodes[frame.node]
        if not frame.children_done and (node.column < 0 or node.start == node.stop):
            weigh(tree, v)
            node.column, node.has_missing = -1, False
            node.estimated_errors = _estimate_errors(training, node.weight, node.errors)
            depth -= 1
            continue
        if not frame.children_done:
            sent = not frame.raised and tree.nodes[node.first_child].start >= 0
            free = frame.free if sent else descend(training.ranks, tree, v, frame.free)
            if free < 0:
                return False
            frame.children_done, frame.free_after = True, free
            for b in range(node.n_children - 1, -1, -1):
                depth = _push_to_prune(tree.frames, depth, node.first_child + b, free, frame.raised)
            continue
        heavy = _gather_children(training, tree, v)
        raised = as_leaf = _estimate_errors(training, node.weight, node.errors) if simplify else np.inf
        if simplify and tree.nodes[heavy].column >= 0:
            raised = _errors_if_raised(training, tree, v, heavy, depth, node.estimated_errors + SLACK)
            if np.isnan(raised):
                return False
        if as_leaf <= min(node.estimated_errors, raised) + SLACK:
            node.column, node.has_missing, node.estimated_errors = -1, False, as_leaf
            if not frame.raised:
                pruned[_subtree_hash(node) & np.uint64(len(pruned) - 1)] = _subtree_hash(node)
        elif raised <= node.estimated_errors + SLACK:
            child = tree.nodes[heavy]
            node.column, node.cut = child.column, child.cut
            node.first_child, node.n_children = child.first_child, child.n_children
            frame.children_done, frame.raised = False, True
            continue
        depth -= 1
    return True
