"""The accuracy of C4.5 on one fold, for many subsets that share most of their columns.

A tree is first sketched from the memo, cases being sent down only to where an offer is missing. It is pruned and tested
only if the same tree has not been seen before.
"""

import numpy as np

from featsift.kernels.basics import ONE, copy, fill, find_slot
from featsift.kernels.jit import inline, kernel, routine
from featsift.kernels.tally import Sample
from featsift.kernels.tree.memo import ERA, KEYS, RESULTS, STATES, TESTS, Memo, choose, retire, share
from featsift.kernels.tree.nodes import CASES, Tree, index_node, load_root, plant, sprout, weigh, worth_splitting
from featsift.kernels.tree.pruning import collapse, prune
from featsift.kernels.tree.routing import classify, descend
from featsift.kernels.tree.splits import EPSILON, Training, offer_test

DONE, TREE_FULL, MEMO_FULL = 0, 1, 2


@routine
def _send_down(training: Training, tree: Tree, v: int, states: np.ndarray, era: int) -> bool:
    """See that node v has its cases, indexed, and note where they are for later trees."""
    depth, u = 0, v
    while tree.nodes[u].start < 0:
        u = tree.frames[depth].node = tree.nodes[u].parent
        depth += 1
    for step in range(depth - 1, -1, -1):
        u, top = tree.frames[step].node, tree.used[CASES]
        tree.used[CASES] = descend(training.ranks, tree, u, top)
        if tree.used[CASES] < 0:
            return False
        # A child left within its parent's range would be disturbed when another test divides the parent.
        first, separate = tree.nodes[u].first_child, True
        children = tree.nodes[first : first + tree.nodes[u].n_children]
        for child in children:
            separate &= child.start >= top
        for child in children[: len(children) * separate]:
            states[child.memo].start, states[child.memo].stop, states[child.memo].era = child.start, child.stop, era
    if training.ranks.any_sparse:
        index_node(tree, v, tree.cases[tree.nodes[v].start : tree.nodes[v].stop])
    return True


@routine
def _sketch(training: Training, tree: Tree, memo: Memo, subset: tuple, cases: np.ndarray, space: tuple) -> int:
    """Grow the unpruned tree of `subset`: the shared columns, the candidate, and whether all have many values."""
    (base, candidate, all_many), (tallies, sides, offers, places, live), used = subset, space, memo.used
    plant(tree)
    if not 0 < 3 * tree.used[CASES] < len(tree.cases):
        load_root(tree, cases)
        used[ERA] += 1
    tree.nodes[0].start, tree.nodes[0].stop = 0, len(cases)
    tree.frames[0].note, tree.frames[0].top, depth = 0, len(base) + 1, 1  # a node to visit, and its live columns
    while depth:
        depth -= 1
        v, n_live = tree.frames[depth].note, tree.frames[depth].top
        node, state = tree.nodes[v], memo.states[tree.nodes[v].memo]
        if state.era == used[ERA]:
            node.start, node.stop = state.start, state.stop
        new = loaded = state.n_seen < 0
        if new:
            if not _send_down(training, tree, v, memo.states, used[ERA]):
                return TREE_FULL
            weigh(tree, v)
            copy(tree.counts[v], memo.counts[node.memo])
            state.weight, state.errors, state.front = node.weight, node.errors, -1
            state.gains = state.all_gains = state.n_gains = state.n_all_gains = state.n_seen = 0
        node.weight, node.errors = state.weight, state.errors
        if not worth_splitting(training, node):
            continue
        own = -1
        for step in range(n_live if new else len(base) + 1 - state.n_seen, 0, -1):
            k = live.members[step - 1] if new else len(base) + 1 - step
            j, shared = (base[k], True) if k < len(base) else (candidate, False)
            if live.places[k] < n_live:
                key = node.memo * len(training.many) + j + 1
                slot = -1 if new and shared else find_slot(memo.keys, key)
                known = slot >= 0 and memo.keys[slot] != 0
                if known:
                    t = memo.places[slot]
                else:
                    if used[TESTS] == len(memo.tests) or 3 * used[KEYS] > 2 * len(memo.keys):
                        return MEMO_FULL
                    if not loaded and not _send_down(training, tree, v, memo.states, used[ERA]):
                        return TREE_FULL
                    loaded = True
                    sample = Sample(tree.cases[node.start : node.stop], memo.counts[node.memo], tree.position)
                    offer_test(training, j, sample, tallies, sides, memo.tests[used[TESTS]])
                    t = used[TESTS] if memo.tests[used[TESTS]].column >= 0 else -1
                if t < 0 and training.ranks.columns[j].categorical:
                    n_live = retire(live, k, n_live)
                if shared:
                    used[TESTS] += t >= 0 and share(training, memo, state, t) and not known
                else:
                    own = t
                    if not known:
                        memo.keys[slot], memo.places[slot] = key, t
                        used[KEYS] += 1
                        used[TESTS] += t >= 0
            state.n_seen = len(base) if new else min(k + 1, len(base))
        t = choose(training, memo, state, np.int64(own), all_many, (offers, places))
        if t < 0:
            continue
        test = memo.tests[t]
        if not sprout(training, tree, v, test):
            return TREE_FULL
        if test.child < 0:
            if used[STATES] + node.n_children > len(memo.states):
                return MEMO_FULL
            test.child = used[STATES]
            used[STATES] += node.n_children
            for child in range(test.child, used[STATES]):
                memo.states[child].n_seen = memo.states[child].era = -1
        for b in range(node.n_children - 1, -1, -1):
            tree.nodes[node.first_child + b].memo = test.child + b
            tree.frames[depth].note, tree.frames[depth].top = node.first_child + b, n_live
            depth += 1
    return DONE


@inline
def _count_right(probabilities: np.ndarray, labels: np.ndarray, hits: np.ndarray) -> None:
    fill(hits, 0)
    for i in range(len(labels)):
        line, winner = probabilities[i], 0
        for label in range(len(line)):
            winner = label if line[label] > line[winner] + EPSILON else winner
        hits[labels[i]] += winner == labels[i]


@kernel
def count_hits(training: Training, tree: Tree, memo: Memo, fold: tuple, asked: tuple, space: tuple) -> tuple[int, int]:
    """For each job (k, j), count by class the test cases that `base[:k]` and column j get right. k never falls.

    Return how many jobs were done, and DONE or what ran out.
    """
    (train, test, labels, probabilities, simplify), (base, jobs, hits) = fold, asked
    n_many = 0
    while n_many < len(base) and training.many[base[n_many]]:
        n_many += 1
    for job in range(len(jobs)):
        k, j = jobs[job, 0], jobs[job, 1]
        outcome = _sketch(training, tree, memo, (base[:k], j, k <= n_many and training.many[j]), train, space)
        if outcome != DONE:
            return job, outcome
        key = -np.int64(collapse(tree, memo.doomed) >> ONE) - 1
        slot = find_slot(memo.keys, key)
        if memo.keys[slot] == 0:
            if memo.used[RESULTS] == len(memo.results) or 3 * memo.used[KEYS] > 2 * len(memo.keys):
                return job, MEMO_FULL
            for i in range(len(probabilities)):
                fill(probabilities[i], 0.0)
            if not (
                prune(training, tree, simplify, memo.doomed) and classify(training.ranks, tree, test, probabilities)
            ):
                return job, TREE_FULL
            _count_right(probabilities, labels, memo.results[memo.used[RESULTS]])
            memo.keys[slot], memo.places[slot] = key, memo.used[RESULTS]
            memo.used[KEYS] += 1
            memo.used[RESULTS] += 1
        for label in range(hits.shape[1]):
            hits[job, label] = memo.results[memo.places[slot], label]
    return len(jobs), DONE
