"""Sending weighted cases down a tree."""

import numpy as np

from featsift.kernels.basics import ONE, Record, copy, fill
from featsift.kernels.jit import inline, kernel, pasted, routine
from featsift.kernels.ranks import Ranks, codes_of, rows_of
from featsift.kernels.tally import index_cases, read_codes
from featsift.kernels.tree.nodes import CASES, INDEXED, Span, Tree, index_node, push
from featsift.kernels.tree.splits import EPSILON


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


@inline
def _halve_with_missing(
    codes: np.ndarray, cut: int, missing: int, cases: np.ndarray, out: np.ndarray
) -> tuple[np.int64, np.int64]:
    """Put the left branch's cases at the front of `out`, which has room for two of each, and the right's halfway.

    `cut` is the last code that goes left, and `missing` the code of a missing value. Return how many cases each branch
    has, or -1 unless both have some.
    """
    left_weight = right_weight = 0.0
    for i in range(len(cases)):
        code = codes[cases[i].row]
        left_weight += cases[i].weight * (code <= cut)
        right_weight += cases[i].weight * ((code > cut) & (code != missing))
    known = left_weight + right_weight
    if min(left_weight, right_weight) <= EPSILON * max(known, 1.0):
        return np.int64(-1), np.int64(-1)
    left, right = np.uint64(0), np.uint64(len(cases))
    left_share, right_share = left_weight / known, right_weight / known
    for i in range(len(cases)):
        code, weight = codes[cases[i].row], cases[i].weight
        out[left] = out[right] = cases[i]
        out[left].weight = weight * ((code == missing) * left_share + (code != missing))
        out[right].weight = weight * ((code == missing) * right_share + (code != missing))
        left += np.uint64((code <= cut) | (code == missing))
        right += np.uint64(code > cut)
    return np.int64(left), np.int64(right) - len(cases)


@pasted
def _sort_out(ranks: Ranks, tree: Tree, node: Record, cases: np.ndarray) -> int:
    """Write each case's branch, and count the cases by branch in `bounds[1]`.

    A missing value counts as the branch after the last. Return how many there are.
    """
    column, branch, sizes, n_branches = ranks.columns[node.column], tree.branch, tree.bounds[1], node.n_children
    if column.default >= 0:
        index_cases(cases, tree.position)
    read_codes(ranks, np.int64(node.column), cases, tree.position, branch)
    if node.cut >= 0:
        cut, missing = np.uint32(node.cut), np.uint32(column.n_values)
        for i in range(len(cases)):
            branch[i] = np.uint32(branch[i] > cut) + np.uint32(branch[i] == missing)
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
    """Set `tree.shares`: the part of a case with a missing value that goes down each branch."""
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
def _move_unusual(ranks: Ranks, tree: Tree, v: int, cases: np.ndarray) -> tuple[np.int64 | int, int]:
    """In a sparse column nearly all cases take one branch. Swap the others to the end, and leave these where they are.

    Return that branch and how many cases stay, which is 0 if a missing value rules this out. Those that stay remain
    indexed, so a chain of such splits takes time in proportion to its columns' entries.
    """
    node, j, size = tree.nodes[v], tree.nodes[v].column, len(cases)
    default, codes, rows = ranks.columns[j].default, codes_of(ranks, j), rows_of(ranks, j)
    usual = np.int64(default > node.cut) if node.cut >= 0 else default
    if ranks.columns[j].has_missing or size < len(rows) or tree.nodes[node.first_child + usual].absent:
        return usual, 0
    index_node(tree, v, cases)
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
def route(ranks: Ranks, tree: Tree, v: int, span: Span, learn: bool) -> int:
    """Divide the cases of a span among the branches of node v.

    Cases with a missing value go down every branch with their weight shared out: by these cases if `learn`, and
    otherwise by the children's shares. The branches' ranges are left in `bounds`. Return the first place that is
    still free, or -1 if there is no room.
    """
    start, stop, free = span
    node, cases, branch, shares = tree.nodes[v], tree.cases[start:stop], tree.branch, tree.shares
    column, n_branches = ranks.columns[node.column], np.int64(node.n_children)
    usual, n_unmoved = _move_unusual(ranks, tree, v, cases) if column.default >= 0 else (0, 0)
    cases, tree.used[INDEXED] = cases[n_unmoved:], node.first_child + usual if n_unmoved else -1
    first, cursor, end, n_missing = tree.bounds[0], tree.bounds[1], free + len(cases), 0
    if end > len(tree.cases):
        return -1
    halves, codes, cut = n_branches == 2 and column.default < 0, ranks.codes[column.start :], max(node.cut, 0)
    if halves and column.has_missing and learn and end + len(cases) <= len(tree.cases):
        n_left, n_right = _halve_with_missing(codes, cut, column.n_values, cases, tree.cases[free:])
        if n_left >= 0:
            first[0], cursor[0], first[1], cursor[1] = free, free + n_left, end, end + n_right
            return end + n_right
    if halves and not (
        column.has_missing or tree.nodes[node.first_child].absent or tree.nodes[node.first_child + 1].absent
    ):
        first[1] = cursor[0] = free + _halve(codes, cut, cases, tree.cases[free:])
        first[0], cursor[1] = free, end
    else:
        n_missing, end = _sort_out(ranks, tree, node, cases), free
        if n_missing:
            _share_out(tree, tree.nodes[node.first_child : node.first_child + n_branches], cases, learn)
        for b in range(n_branches):
            first[b], end = end, end + cursor[b] + (n_missing if n_missing and shares[b] > EPSILON else 0)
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
    if not n_missing and 2 * end >= len(tree.cases):  # room is short, so they go back, now in order
        copy(tree.cases[free:end].view(np.uint64), cases.view(np.uint64))
        for b in range(n_branches):
            first[b] += start + n_unmoved - free
            cursor[b] += start + n_unmoved - free
        end = free
    if n_unmoved:
        first[usual], cursor[usual] = start, start + n_unmoved
    return end


@pasted
def descend(ranks: Ranks, tree: Tree, v: int, free: int) -> int:
    """Give the children of node v their training cases. Return as `route` does."""
    node = tree.nodes[v]
    free = route(ranks, tree, v, Span(node.start, node.stop, free), np.bool_(True))
    for b in range(node.n_children if free >= 0 else 0):
        child = tree.nodes[node.first_child + b]
        child.start, child.stop = tree.bounds[0, b], tree.bounds[1, b]
    return free


@routine
def classify(ranks: Ranks, tree: Tree, cases: np.ndarray, out: np.ndarray) -> bool:
    """Add each case's class probabilities to the line of `out` that its label names. Return False if out of room."""
    start, stop = tree.used[CASES], tree.used[CASES] + len(cases)
    if stop > len(tree.cases):
        return False
    copy(cases, tree.cases[start:])
    tree.used[INDEXED] = -1
    depth = push(tree.frames, np.int64(0), np.int64(0), Span(start, stop, stop), np.int64(0))
    while depth:
        depth -= 1
        frame = tree.frames[depth]
        v, node = frame.node, tree.nodes[frame.node]
        if node.column < 0:
            source = v if node.weight > EPSILON else frame.parent  # an empty leaf answers as its parent would
            counts, scale = tree.counts[source], 1 / tree.nodes[source].weight
            for case in tree.cases[frame.start : frame.stop]:
                for label in range(len(counts)):
                    out[case.label, label] += counts[label] * scale * case.weight
            continue
        free = route(ranks, tree, v, Span(frame.start, frame.stop, frame.free), np.bool_(False))
        if free < 0:
            return False
        for b in range(node.n_children - 1, -1, -1):
            if tree.bounds[1, b] > tree.bounds[0, b]:
                span = Span(tree.bounds[0, b], tree.bounds[1, b], free)
                depth = push(tree.frames, depth, node.first_child + b, span, v)
    return True


@kernel
def predict(ranks: Ranks, tree: Tree, cases: np.ndarray, out: np.ndarray) -> bool:
    return classify(ranks, tree, cases, out)
