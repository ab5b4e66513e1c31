"""A decision tree in flat arrays.

Nothing here recurses, so a tree may be any number of levels deep. A kernel that runs out of nodes or of room for cases
says so, and is called again with more.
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
        ("errors", "f8"),  # as a leaf
        ("charge", "f8"),  # the errors of the leaves below: counted when collapsing, estimated when pruning
        ("share", "f8"),  # of the parent's cases with a known value
        ("signature", "u8"),  # a hash of the tests below, once collapsed
        ("start", "i8"),  # its cases; -1 until they have been sent down
        ("stop", "i8"),
        ("column", "i4"),  # -1 for a leaf
        ("cut", "i4"),  # the last code that goes left; -1 for a categorical test
        ("first_child", "i4"),
        ("n_children", "i4"),
        ("parent", "i4"),
        ("memo", "i4"),  # its state in a memo; or, for `place_cuts`, the code above a test on a bare column
        ("absent", "?"),  # the branch of a value outside the vocabulary: no part of the tree
        ("has_missing", "?"),  # some test below is on a column with gaps
    ],
    align=True,
)
FRAME = np.dtype([("node", "i8"), ("start", "i8"), ("stop", "i8"), ("top", "i8"), ("note", "i8")])
NODES, CASES, INDEXED = 0, 1, 2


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
def push(frames: np.ndarray, depth: int, node: int, span: tuple, note: int) -> int:
    frame = frames[depth]
    frame.node, frame.note = node, note
    frame.start, frame.stop, frame.top = span
    return depth + 1


@inline
def plant(tree: Tree) -> None:
    """Start again from a root whose cases are not there yet."""
    root = tree.nodes[0]
    root.column = root.start = root.parent = -1
    root.memo, root.absent, root.share = 0, False, 1.0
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
    node = tree.nodes[v]
    fill(tree.counts[v], 0.0)
    add_by_class(tree.cases[node.start : node.stop], tree.counts[v])
    node.weight, node.errors = weight_and_errors(tree.counts[v])


@inline
def worth_splitting(training: Training, node: Record) -> bool:
    return node.weight >= 2 * training.least_branch - EPSILON and node.errors >= EPSILON


@inline
def sprout(training: Training, tree: Tree, v: int, test: Record) -> bool:
    """Give node v the test and its children, if there is room for them."""
    node, column = tree.nodes[v], training.ranks.columns[test.column]
    first, n_children = tree.used[NODES], column.n_values if column.categorical else 2
    if first + n_children > len(tree.nodes):
        return False
    node.column, node.first_child, node.n_children = test.column, first, n_children
    if column.categorical:
        node.cut = -1
    elif column.values_omitted:
        node.cut, node.memo = test.low, test.high
    else:
        values, present = values_of(training.ranks, test.column), training.present[column.value_start :]
        node.cut = last_left_code(values, present, np.int64(test.low), np.int64(test.high))
    for b in range(n_children):
        child = tree.nodes[first + b]
        child.column, child.start, child.parent = -1, -1, v
        child.absent = column.categorical and not training.present[column.value_start + b]
    tree.used[NODES] += n_children
    return True
