"""The score of C4.5 on one fold, for many subsets that share most of their columns.

A tree is first sketched from the memo, cases being sent down only to where a candidate split is not yet known. It is
pruned and tested only if the same tree has not been seen before.
"""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import ONE, copy, fill, find_slot
from featsift.kernels.jit import inline, kernel, routine
from featsift.kernels.tally import Sample
from featsift.kernels.tree.memo import (
    GENERATION,
    KEYS,
    RESULTS,
    SPLITS,
    STATES,
    Finalists,
    Live,
    Memo,
    choose,
    retire,
    share,
)
from featsift.kernels.tree.nodes import CASES, Tree, add_children, index_node, load_root, plant, weigh, worth_splitting
from featsift.kernels.tree.pruning import collapse, prune
from featsift.kernels.tree.routing import classify, descend
from featsift.kernels.tree.splits import EPSILON, SplitSpace, Training, find_split

DONE, TREE_FULL, MEMO_FULL = 0, 1, 2


class FoldCases(NamedTuple):
    """One fold, and how a tree is scored on it."""

    train: np.ndarray  # CASE
    test: np.ndarray  # CASE, whose label is the case's line of `probabilities`
    labels: np.ndarray  # the test cases' classes
    probabilities: np.ndarray  # scratch, [test case, class]
    simplify: bool  # whether to prune
    # By class. A class scores Σ log((1 − Σ floors)·P(class | case) + its floor) over its test cases, or if this is
    # empty, the number of them that are right.
    floors: np.ndarray


class Jobs(NamedTuple):
    """A job (k, j) stands for the subset of `base[:k]` and column j. From one job to the next, k never falls."""

    base: np.ndarray
    jobs: np.ndarray  # [job, (k, j)]
    scores: np.ndarray  # the result, [job, class]


class Subset(NamedTuple):
    shared: np.ndarray  # the columns that it has in common with the subsets before it
    added: int  # its other column
    all_many: bool  # whether all of them are many-valued


class RegrowSpace(NamedTuple):
    splitting: SplitSpace
    finalists: Finalists
    live: Live


@routine
def _send_down(training: Training, tree: Tree, v: int, states: np.ndarray, generation: int) -> bool:
    """See that node v has its cases, indexed, and note where they are for later trees."""
    depth, u = 0, v
    while tree.nodes[u].start < 0:
        u = tree.frames[depth].ancestor = tree.nodes[u].parent
        depth += 1
    for step in range(depth - 1, -1, -1):
        u, free = tree.frames[step].ancestor, tree.used[CASES]
        tree.used[CASES] = descend(training.ranks, tree, u, free)
        if tree.used[CASES] < 0:
            return False
        # A child left within its parent's range would be disturbed when another split divides the parent.
        first, separate = tree.nodes[u].first_child, True
        children = tree.nodes[first : first + tree.nodes[u].n_children]
        for child in children:
            separate &= child.start >= free
        for child in children[: len(children) * separate]:
            state = states[child.state]
            state.start, state.stop, state.generation = child.start, child.stop, generation
    if training.ranks.any_sparse:
        index_node(tree, v, tree.cases[tree.nodes[v].start : tree.nodes[v].stop])
    return True


@routine
def _sketch(training: Training, tree: Tree, memo: Memo, subset: Subset, cases: np.ndarray, space: RegrowSpace) -> int:
    """Grow the unpruned tree of a subset. Return DONE, or what ran out."""
    base, live, used = subset.shared, space.live, memo.used
    plant(tree)
    if not 0 < 3 * tree.used[CASES] < len(tree.cases):
        load_root(tree, cases)
        used[GENERATION] += 1
    tree.nodes[0].start, tree.nodes[0].stop = 0, len(cases)
    tree.frames[0].node, tree.frames[0].n_live, depth = 0, len(base) + 1, 1
    while depth:
        depth -= 1
        v, n_live = tree.frames[depth].node, tree.frames[depth].n_live
        node, state = tree.nodes[v], memo.states[tree.nodes[v].state]
        if state.generation == used[GENERATION]:
            node.start, node.stop = state.start, state.stop
        new = loaded = state.n_seen < 0
        if new:
            if not _send_down(training, tree, v, memo.states, used[GENERATION]):
                return TREE_FULL
            weigh(tree, v)
            copy(tree.counts[v], memo.counts[node.state])
            state.weight, state.errors, state.first_kept = node.weight, node.errors, -1
            state.gains = state.all_gains = state.n_gains = state.n_all_gains = state.n_seen = 0
        node.weight, node.errors = state.weight, state.errors
        if not worth_splitting(training, node):
            continue
        # A new state meets every live column; an old one, the shared columns that it has not met, and the added one.
        own = -1  # the added column's split
        for step in range(n_live if new else len(base) + 1 - state.n_seen, 0, -1):
            k = live.members[step - 1] if new else len(base) + 1 - step
            j, shared = (base[k], True) if k < len(base) else (subset.added, False)
            if live.places[k] < n_live:
                key = node.state * len(training.many_valued) + j + 1
                slot = -1 if new and shared else find_slot(memo.keys, key)
                known = slot >= 0 and memo.keys[slot] != 0
                if known:
                    t = memo.places[slot]
                else:
                    if used[SPLITS] == len(memo.splits) or 3 * used[KEYS] > 2 * len(memo.keys):
                        return MEMO_FULL
                    if not loaded and not _send_down(training, tree, v, memo.states, used[GENERATION]):
                        return TREE_FULL
                    loaded = True
                    sample = Sample(tree.cases[node.start : node.stop], memo.counts[node.state], tree.position)
                    find_split(training, j, sample, space.splitting, memo.splits[used[SPLITS]])
                    t = used[SPLITS] if memo.splits[used[SPLITS]].column >= 0 else -1
                if t < 0 and training.ranks.columns[j].categorical:
                    n_live = retire(live, k, n_live)
                if shared:
                    used[SPLITS] += t >= 0 and share(training, memo, state, t) and not known
                else:
                    own = t
                    if not known:
                        memo.keys[slot], memo.places[slot] = key, t
                        used[KEYS] += 1
                        used[SPLITS] += t >= 0
            state.n_seen = len(base) if new else min(k + 1, len(base))
        t = choose(training, memo, state, np.int64(own), subset.all_many, space.finalists)
        if t < 0:
            continue
        split = memo.splits[t]
        if not add_children(training, tree, v, split):
            return TREE_FULL
        if split.first_state < 0:
            if used[STATES] + node.n_children > len(memo.states):
                return MEMO_FULL
            split.first_state = used[STATES]
            used[STATES] += node.n_children
            for child in range(split.first_state, used[STATES]):
                memo.states[child].n_seen = memo.states[child].generation = -1
        for b in range(node.n_children - 1, -1, -1):
            tree.nodes[node.first_child + b].state = split.first_state + b
            tree.frames[depth].node, tree.frames[depth].n_live = node.first_child + b, n_live
            depth += 1
    return DONE


@inline
def _score_by_class(fold: FoldCases, out: np.ndarray) -> None:
    fill(out, 0.0)
    weight = 1.0
    for floor in fold.floors:
        weight -= floor
    last, logarithm = np.nan, 0.0
    for i in range(len(fold.labels)):
        line, own, winner = fold.probabilities[i], fold.labels[i], 0
        if len(fold.floors):
            smoothed = weight * line[own] + fold.floors[own]
            if smoothed != last:
                last, logarithm = smoothed, np.log(smoothed)
            out[own] += logarithm
            continue
        for label in range(len(line)):
            winner = label if line[label] > line[winner] + EPSILON else winner
        out[own] += winner == own


@kernel
def score_subsets(
    training: Training, tree: Tree, memo: Memo, fold: FoldCases, asked: Jobs, space: RegrowSpace
) -> tuple[int, int]:
    """Fill in the scores of the jobs. Return how many were done, and DONE or what ran out."""
    base, jobs, scores = asked
    n_many = 0
    while n_many < len(base) and training.many_valued[base[n_many]]:
        n_many += 1
    for job in range(len(jobs)):
        k, j = jobs[job, 0], jobs[job, 1]
        subset = Subset(base[:k], j, k <= n_many and training.many_valued[j])
        outcome = _sketch(training, tree, memo, subset, fold.train, space)
        if outcome != DONE:
            return job, outcome
        key = -np.int64(collapse(tree, memo.pruned) >> ONE) - 1
        slot = find_slot(memo.keys, key)
        if memo.keys[slot] == 0:
            if memo.used[RESULTS] == len(memo.results) or 3 * memo.used[KEYS] > 2 * len(memo.keys):
                return job, MEMO_FULL
            for i in range(len(fold.probabilities)):
                fill(fold.probabilities[i], 0.0)
            if not prune(training, tree, fold.simplify, memo.pruned):
                return job, TREE_FULL
            if not classify(training.ranks, tree, fold.test, fold.probabilities):
                return job, TREE_FULL
            _score_by_class(fold, memo.results[memo.used[RESULTS]])
            memo.keys[slot], memo.places[slot] = key, memo.used[RESULTS]
            memo.used[KEYS] += 1
            memo.used[RESULTS] += 1
        copy(memo.results[memo.places[slot]], scores[job])
    return len(jobs), DONE
