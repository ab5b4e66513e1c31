"""A decision tree in flat arrays, and sending weighted cases down it.

Nothing here recurses, so a tree may be any number of levels deep. A kernel that runs out of nodes or of room for cases
says so, and is called again with more.
"""

from typing import NamedTuple

import numpy as np

from .basics import ONE, Record, copy, fill
from .jit import inline, kernel, pasted, routine
from .ranks import Ranks, codes_of, rows_of
from .splits import EPSILON, Training, last_left_code
from .tally import CASE, add_by_class, index_cases, read_codes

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
        ("memo", "i4"),
        ("absent", "?"),  # the branch of a value outside the vocabulary: no part of the tree
        ("gaps", "?"),  # some test below is on a column with gaps
    ],
    align=True,
)
FRAME = np.dtype([("node", "i8"), ("start", "i8"), ("stop", "i8"), ("top", "i8"), ("note", "i8")])
NODES, CASES = 0, 1


class Tree(NamedTuple):
    nodes: np.ndarray  # NODE; the root is first, and siblings are adjacent and after their parent
    counts: np.ndarray  # [node, class]
    cases: np.ndarray  # CASE
    used: np.ndarray  # how many NODES and CASES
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
        np.zeros(2, np.int64),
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
    tree.used[NODES], tree.used[CASES] = 1, 0


@inline
def load_root(tree: Tree, cases: np.ndarray) -> None:
    copy(cases.view(np.uint64), tree.cases.view(np.uint64))
    tree.nodes[0].start, tree.nodes[0].stop = 0, len(cases)
    tree.used[CASES] = len(cases)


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
    node.cut = -1 if column.categorical else last_left_code(training, test)
    for b in range(n_children):
        child = tree.nodes[first + b]
        child.column, child.start, child.parent = -1, -1, v
        child.absent = column.categorical and not training.present[column.value_start + b]
    tree.used[NODES] += n_children
    return True


@inline
def _halve(codes: np.ndarray, cut: int, cases: np.ndarray, out: np.ndarray) -> np.int64:
    """Put the cases that go left at the front of `out` and the rest at the back. Return how many go left."""
    left, right = np.uint64(0), np.uint64(len(cases) - 1)
    for i in range(len(cases)):
        goes_right = np.uint64(codes[cases[i].row] > cut)
        out[left] = out[right] = cases[i]
        left += ONE - goes_right
        right -= goes_right
    return np.int64(left)


@pasted
def _sort_out(ranks: Ranks, tree: Tree, node: Record, cases: np.ndarray) -> int:
    """Write each case's branch, a gap being the one after the last, and count them in `bounds[1]`. Return the gaps."""
    column, branch, sizes, n_branches = ranks.columns[node.column], tree.branch, tree.bounds[1], node.n_children
    if column.default >= 0:
        index_cases(cases, tree.position)
    read_codes(ranks, np.int64(node.column), cases, tree.position, branch)
    if node.cut >= 0:
        cut, gap = np.uint32(node.cut), np.uint32(column.n_values)
        for i in range(len(cases)):
            branch[i] = (branch[i] > cut) + (branch[i] == gap)
    fill(sizes[: n_branches + 1], 0)
    for i in range(len(cases)):
        sizes[branch[i]] += 1
    for b in range(n_branches):
        if tree.nodes[node.first_child + b].absent and sizes[b]:
            sizes[n_branches], sizes[b] = sizes[n_branches] + sizes[b], 0
            for i in range(len(cases)):
                branch[i] = n_branches if branch[i] == b else branch[i]
    return sizes[n_branches]


@inline
def _share_out(tree: Tree, children: np.ndarray, cases: np.ndarray, learn: bool) -> None:
    shares, known, n_present = tree.shares, 0.0, 0
    fill(shares[: len(children) + 1], 0.0)
    for i in range(len(cases)):
        shares[tree.branch[i]] += cases[i].weight
    for b in range(len(children)):
        known += shares[b]
        n_present += not children[b].absent
    for b in range(len(children)):
        learnt = shares[b] / known if known > EPSILON else (not children[b].absent) / n_present
        shares[b] = learnt if learn else children[b].share


@inline
def _set_aside(ranks: Ranks, tree: Tree, node: Record, cases: np.ndarray) -> tuple[int, int]:
    """In a thin column nearly all cases take one branch. Swap the others to the end, and leave these where they are.

    Return that branch and how many take it, or 0 for those if a gap stands in the way.
    """
    j, size = node.column, len(cases)
    default, codes, rows = ranks.columns[j].default, codes_of(ranks, j), rows_of(ranks, j)
    usual = np.int64(default > node.cut) if node.cut >= 0 else default
    if ranks.columns[j].gaps or size < len(rows) or tree.nodes[node.first_child + usual].absent:
        return usual, 0
    index_cases(cases, tree.position)
    for i in range(len(rows)):
        place = tree.position[rows[i]]
        if place < size and cases[place].row == rows[i] and (node.cut < 0 or (codes[i] > node.cut) != usual):
            if tree.nodes[node.first_child + (codes[i] if node.cut < 0 else 0)].absent:
                return usual, 0
            size -= 1
            case, last = cases[place], cases[size]
            tree.position[last.row] = place
            case.row, case.label, case.weight, last.row, last.label, last.weight = (
                last.row,
                last.label,
                last.weight,
                case.row,
                case.label,
                case.weight,
            )
    return usual, size


@routine
def route(ranks: Ranks, tree: Tree, v: int, span: tuple, learn: bool) -> int:
    """Divide the cases `start:stop` among the branches of node v, using the room from `top` on. `span` is those three.

    Cases with a gap go down every branch with their weight shared out: by these cases if `learn`, and otherwise by
    the children's shares. The branches' ranges are left in `bounds`. Return the new top, or -1 if there is no room.
    """
    start, stop, top = span
    node, cases, branch, shares = tree.nodes[v], tree.cases[start:stop], tree.branch, tree.shares
    column, n_branches = ranks.columns[node.column], np.int64(node.n_children)
    usual, n_unmoved = _set_aside(ranks, tree, node, cases) if column.default >= 0 else (0, 0)
    cases = cases[n_unmoved:]
    first, cursor, end, n_gaps = tree.bounds[0], tree.bounds[1], top + len(cases), 0
    if end > len(tree.cases):
        return -1
    if node.cut >= 0 and column.default < 0 and not column.gaps:
        first[1] = cursor[0] = top + _halve(ranks.codes[column.start :], node.cut, cases, tree.cases[top:])
        first[0], cursor[1] = top, end
    else:
        n_gaps, end = _sort_out(ranks, tree, node, cases), top
        if n_gaps:
            _share_out(tree, tree.nodes[node.first_child : node.first_child + n_branches], cases, learn)
        for b in range(n_branches):
            first[b], end = end, end + cursor[b] + (n_gaps if n_gaps and shares[b] > EPSILON else 0)
            cursor[b] = first[b]
        if end > len(tree.cases):
            return -1
        for i in range(len(cases)):
            own = branch[i]
            if own < n_branches:
                place = cursor[own]
                tree.cases[np.uint64(place)], cursor[own] = cases[i], place + 1
                continue
            for b in range(n_branches):
                if shares[b] > EPSILON:
                    part = tree.cases[np.uint64(cursor[b])]
                    part.row, part.label, part.weight = cases[i].row, cases[i].label, cases[i].weight * shares[b]
                    cursor[b] += 1
    if not n_gaps and 2 * end >= len(tree.cases):  # room is short, so they go back, now in order
        copy(tree.cases[top:end].view(np.uint64), cases.view(np.uint64))
        for b in range(n_branches):
            first[b] += start + n_unmoved - top
            cursor[b] += start + n_unmoved - top
        end = top
    if n_unmoved:
        first[usual], cursor[usual] = start, start + n_unmoved
    return end


@pasted
def descend(ranks: Ranks, tree: Tree, v: int, top: int) -> int:
    """Give the children of node v their training cases. Return as `route` does."""
    node = tree.nodes[v]
    top = route(ranks, tree, v, (node.start, node.stop, top), np.bool_(True))
    for b in range(node.n_children if top >= 0 else 0):
        child = tree.nodes[node.first_child + b]
        child.start, child.stop = tree.bounds[0, b], tree.bounds[1, b]
    return top


@routine
def classify(ranks: Ranks, tree: Tree, cases: np.ndarray, out: np.ndarray) -> bool:
    """Add each case's class probabilities to the line of `out` that its label names. Return False if out of room."""
    copy(cases, tree.cases)
    depth = push(tree.frames, np.int64(0), np.int64(0), (np.int64(0), len(cases), len(cases)), np.int64(0))
    while depth:
        depth -= 1
        frame = tree.frames[depth]
        v, node = frame.node, tree.nodes[frame.node]
        if node.column < 0:
            source = v if node.weight > EPSILON else frame.note  # an empty leaf answers as its parent would
            counts, scale = tree.counts[source], 1 / tree.nodes[source].weight
            for case in tree.cases[frame.start : frame.stop]:
                for label in range(len(counts)):
                    out[case.label, label] += counts[label] * scale * case.weight
            continue
        top = route(ranks, tree, v, (frame.start, frame.stop, frame.top), np.bool_(False))
        if top < 0:
            return False
        for b in range(node.n_children):
            if tree.bounds[1, b] > tree.bounds[0, b]:
                depth = push(tree.frames, depth, node.first_child + b, (tree.bounds[0, b], tree.bounds[1, b], top), v)
    return True


@kernel
def predict(ranks: Ranks, tree: Tree, cases: np.ndarray, out: np.ndarray) -> bool:
    return classify(ranks, tree, cases, out)
