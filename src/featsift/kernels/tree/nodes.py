"""A decision tree in flat arrays.

Nothing here recurses, so a tree may be any number of levels deep. A kernel that runs out of nodes or of room for cases
says so, and is called again with more. A node's cases are a range of `Tree.cases`. Splitting it puts its children's
cases at `free`, the first place there that is not in use.
"""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import Record, copy, fill
from featsift.kernels.jit import inline
from featsift.kernels.ranks import Ranks, values_of
from featsift.kernels.tally import CASE, add_by_class, index_cases
from featsift.kernels.tree.splits import EPSILON, Training, last_left_code

NODE = np.dtype(
    [
        ("weight", "f8"),
        ("errors", "f8"),  # on the training cases, if it were a leaf
        ("subtree_errors", "f8"),  # on the training cases, by the leaves below; set by `collapse`
        ("estimated_errors", "f8"),  # on new cases, by the leaves below; set by `prune`
        ("share", "f8"),  # of the parent's cases with a known value
        ("signature", "u8"),  # a hash of the splits below, once collapsed
        ("start", "i8"),  # its cases; -1 until they have been sent down
        ("stop", "i8"),
        ("column", "i4"),  # -1 for a leaf
        ("cut", "i4"),  # the last code that goes left; -1 for a categorical split
        ("next_code", "i4"),  # the first code that the node's cases have on the right of `cut`, for `place_cuts`
        ("first_child", "i4"),
        ("n_children", "i4"),
        ("parent", "i4"),
        ("state", "i4"),  # its place in `Memo.states`
        ("absent", "?"),  # the branch of a value outside the vocabulary: no part of the tree
        ("has_missing", "?"),  # some split below is on a column with missing values
    ],
    align=True,
)
# A node that a depth-first walk has yet to finish. Each walk uses only the fields that it needs.
FRAME = np.dtype(
    [
        ("node", "i8"),
        ("start", "i8"),  # the cases that are being sent through the node
        ("stop", "i8"),
        ("free", "i8"),  # in `Tree.cases`, before the node is split
        ("free_after", "i8"),  # and after
        ("parent", "i8"),
        ("n_live", "i8"),  # see `Live`
        ("ancestor", "i8"),  # the path up from a node that has no cases yet
        ("raised", "?"),  # pruning has moved the node up, so that its cases are no longer those it was grown from
        ("children_done", "?"),
    ],
    align=True,
)
NODES, CASES, INDEXED = 0, 1, 2


class Span(NamedTuple):
    """Places in `Tree.cases`: a range of cases to split, and where the result may go."""

    start: int
    stop: int
    free: int


class Tree(NamedTuple):
    nodes: np.ndarray  # NODE; the root is first, and siblings are adjacent and after their parent
    counts: np.ndarray  # [node, class]
    cases: np.ndarray  # CASE
    used: np.ndarray  # how many NODES and CASES; and the node whose cases are INDEXED in `position`, or -1
    frames: np.ndarray  # FRAME: the stack of a walk
    position: np.ndarray  # as in `Sample`
    branch: np.ndarray  # by case of the node being split
    bounds: np.ndarray  # [(start, stop), branch]: the result of `route`
    shares: np.ndarray  # by branch


def new_tree(ranks: Ranks, n_classes: int, n_nodes: int, n_cases: int) -> Tree:
    n_branches = int((ranks.columns["n_values"] * ranks.columns["categorical"]).max(initial=0)) + 3
    return Tree(
        np.empty(n_nodes, NODE),
        np.empty((n_nodes, n_classes)),
        np.empty(n_cases, CASE),
        np.array([0, 0, -1]),
        np.empty(n_nodes + 2, FRAME),
        np.zeros(ranks.n_rows, np.uint32),
        np.empty(ranks.n_rows, np.uint32),
        np.empty((2, n_branches), np.int64),
        np.empty(n_branches),
    )


@inline
def push(frames: np.ndarray, depth: int, node: int, span: Span, parent: int) -> int:
    """Stack a node with the cases that reach it, and return the new depth."""
    frame = frames[depth]
    frame.node, frame.parent = node, parent
    frame.start, frame.stop, frame.free = span
    return depth + 1


@inline
def plant(tree: Tree) -> None:
    """Start again from a root whose cases are not there yet."""
    root = tree.nodes[0]
    root.column = root.start = root.parent = -1
    root.state, root.absent, root.share = 0, False, 1.0
    tree.used[NODES], tree.used[INDEXED] = 1, -1


@inline
def load_root(tree: Tree, cases: np.ndarray) -> None:
    copy(cases.view(np.uint64), tree.cases.view(np.uint64))
    tree.nodes[0].start, tree.nodes[0].stop = 0, len(cases)
    tree.used[CASES] = len(cases)


@inline
def index_node(tree: Tree, v: int, cases: np.ndarray) -> None:
    """See that `position` is that of node v's cases. A walk that brings other cases first sets INDEXED to -1."""
    if tree.used[INDEXED] != v:
        index_cases(cases, tree.position)
        tree.used[INDEXED] = v


@inline
def weight_and_errors(counts: np.ndarray) -> tuple[float, float]:
    weight = largest = 0.0
    for label in range(len(counts)):
        weight += counts[label]
        largest = max(largest, counts[label])
    return weight, weight - largest


@inline
def weigh(tree: Tree, v: int) -> None:
    """Set node v's class counts, weight and errors from its cases."""
    node = tree.nodes[v]
    fill(tree.counts[v], 0.0)
    add_by_class(tree.cases[node.start : node.stop], tree.counts[v])
    node.weight, node.errors = weight_and_errors(tree.counts[v])


@inline
def worth_splitting(training: Training, node: Record) -> bool:
    return node.weight >= 2 * training.least_branch - EPSILON and node.errors >= EPSILON


@inline
def add_children(training: Training, tree: Tree, v: int, split: Record) -> bool:
    """Give node v the split and its children, if there is room for them."""
    node, column = tree.nodes[v], training.ranks.columns[split.column]
    first, n_children = tree.used[NODES], column.n_values if column.categorical else 2
    if first + n_children > len(tree.nodes):
        return False
    node.column, node.first_child, node.n_children = split.column, first, n_children
    if column.categorical:
        node.cut = -1
    elif column.values_omitted:
        node.cut, node.next_code = split.low, split.high
    else:
        values, present = values_of(training.ranks, split.column), training.present[column.value_start :]
        node.cut = last_left_code(values, present, np.int64(split.low), np.int64(split.high))
    for b in range(n_children):
        child = tree.nodes[first + b]
        child.column, child.start, child.parent, child.state = -1, -1, v, 0
        child.absent = column.categorical and not training.present[column.value_start + b]
    tree.used[NODES] += n_children
    return True
