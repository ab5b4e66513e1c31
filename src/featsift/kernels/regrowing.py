"""The accuracy of C4.5 on one fold, for many subsets that share most of their columns.

A memo has a state for each node met so far: a set of cases, named by the tests that lead to it. The state keeps the
offers of the shared columns that could ever be chosen, and a hash table keeps each candidate's offer. A tree is first
sketched from the memo, cases being sent down only to where an offer is missing. It is pruned and tested only if the
same tree has not been seen before.
"""

from typing import NamedTuple

import numpy as np

from .basics import ONE, Record, copy, fill, find_slot
from .jit import inline, kernel, pasted, routine
from .pruning import collapse, prune
from .routing import classify, descend
from .splits import EPSILON, TEST, Training, choose_test, offer_test
from .tally import Sample, index_cases
from .tree import CASES, NODES, Tree, load_root, plant, sprout, weigh, worth_splitting

STATE = np.dtype(
    [
        ("weight", "f8"),
        ("errors", "f8"),
        ("gains", "f8"),  # the sum over the shared columns' offers, those of many-valued columns aside
        ("all_gains", "f8"),
        ("start", "i8"),  # where its cases are, if they were put there in the current era
        ("stop", "i8"),
        ("era", "i4"),
        ("n_gains", "i4"),
        ("n_all_gains", "i4"),
        ("n_seen", "i4"),  # how many of the shared columns have made their offer; -1 in a new state
        ("front", "i4"),  # the first of the offers kept, which are chained in column order
    ],
    align=True,
)
STATES, TESTS, KEYS, RESULTS, ERA = 0, 1, 2, 3, 4
DONE, TREE_FULL, MEMO_FULL = 0, 1, 2
CLEARLY_BETTER = 100 * EPSILON


class Memo(NamedTuple):
    states: np.ndarray  # STATE
    tests: np.ndarray  # TEST
    keys: np.ndarray  # a hash table of (state, column), and under negative keys of whole trees
    places: np.ndarray  # by slot: in `tests` (-1 for no offer), or in `results`
    results: np.ndarray  # [tree, class]: test cases right
    counts: np.ndarray  # [state, class]
    doomed: np.ndarray  # see `collapse`
    used: (
        np.ndarray
    )  # how many STATES, TESTS, KEYS and RESULTS; and the ERA, which ends when the room for cases is cleared


def new_memo(size: int, n_classes: int) -> Memo:
    """Return an empty memo of about 95 × `size` bytes, where that is a power of two."""
    n_states = 4 * size // (n_classes + 6)
    memo = Memo(
        np.empty(n_states, STATE),
        np.empty(size, TEST),
        np.zeros(size, np.int64),
        np.empty(size, np.int32),
        np.empty((size // 16 // n_classes + 64, n_classes), np.int32),
        np.empty((n_states, n_classes)),
        np.zeros(max(size // 32, 256), np.uint64),
        np.array([1, 0, 0, 0, 0]),
    )
    memo.states["n_seen"][0] = memo.states["era"][0] = -1
    return memo


@routine
def _send_down(training: Training, tree: Tree, v: int, states: np.ndarray, era: int) -> bool:
    """See that node v has its cases, and note where they are for later trees."""
    depth, u = 0, v
    while tree.nodes[u].start < 0:
        u = tree.frames[depth].node = tree.nodes[u].parent
        depth += 1
    for step in range(depth - 1, -1, -1):
        parent, top = tree.nodes[tree.frames[step].node], tree.used[CASES]
        tree.used[CASES] = descend(training.ranks, tree, tree.frames[step].node, top)
        if tree.used[CASES] < 0:
            return False
        # A child left within its parent's range would be disturbed when another test divides the parent.
        children, separate = tree.nodes[parent.first_child : parent.first_child + parent.n_children], True
        for child in children:
            separate &= child.start >= top
        for child in children[: len(children) * separate]:
            states[child.memo].start, states[child.memo].stop, states[child.memo].era = child.start, child.stop, era
    if training.ranks.any_thin:
        index_cases(tree.cases[tree.nodes[v].start : tree.nodes[v].stop], tree.position)
    return True


@inline
def _share(training: Training, memo: Memo, state: Record, t: int) -> bool:
    """Count an offer among the shared ones. Keep it unless a kept one would always be chosen in its place."""
    test = memo.tests[t]
    state.all_gains += test.gain
    state.n_all_gains += 1
    if not training.many[test.column]:
        state.gains += test.gain
        state.n_gains += 1
    before, other = -1, state.front
    while other >= 0:
        kept = memo.tests[other]
        earlier = kept.column < test.column
        if kept.gain >= test.gain and kept.ratio >= test.ratio + (0.0 if earlier else CLEARLY_BETTER):
            return False
        before, other = (other if earlier else before), kept.next
    if before < 0:
        test.next, state.front = state.front, t
    else:
        test.next, memo.tests[before].next = memo.tests[before].next, t
    return True


@inline
def _choose(training: Training, memo: Memo, state: Record, t: int, all_many: bool, space: tuple) -> int:
    """Return the place in the memo of the best of the state's offers and the candidate's offer t, or -1."""
    offers, places = space
    gains, n_gains = (state.all_gains, state.n_all_gains) if all_many else (state.gains, state.n_gains)
    if t >= 0 and (all_many or not training.many[memo.tests[t].column]):
        gains, n_gains = gains + memo.tests[t].gain, n_gains + 1
    size, other = 0, state.front
    while other >= 0 or t >= 0:
        if other < 0 or (t >= 0 and memo.tests[t].column < memo.tests[other].column):
            places[size], t = t, -1
        else:
            places[size], other = other, memo.tests[other].next
        offers[size] = memo.tests[places[size]]
        size += 1
    chosen = choose_test(offers[:size], gains / n_gains) if n_gains else -1
    return places[chosen] if chosen >= 0 else -1


@pasted
def _sketch(training: Training, tree: Tree, memo: Memo, subset: tuple, cases: np.ndarray, space: tuple) -> int:
    """Grow the unpruned tree of `subset`: the shared columns, the candidate, and whether all have many values."""
    (base, candidate, all_many), (tallies, sides, offers, places), used = subset, space, memo.used
    plant(tree)
    if not 0 < 3 * tree.used[CASES] < len(tree.cases):
        load_root(tree, cases)
        used[ERA] += 1
    tree.nodes[0].start, tree.nodes[0].stop = 0, len(cases)
    v = -1
    while v + 1 < tree.used[NODES]:
        v += 1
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
        t = -1
        for k in range(state.n_seen, len(base) + 1):
            j = base[k] if k < len(base) else candidate
            key = node.memo * len(training.many) + j + 1
            slot = -1 if new and k < len(base) else find_slot(memo.keys, key)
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
            if k < len(base):
                state.n_seen += 1
                used[TESTS] += t >= 0 and _share(training, memo, state, t) and not known
            elif not known:
                memo.keys[slot], memo.places[slot] = key, t
                used[KEYS] += 1
                used[TESTS] += t >= 0
        t = _choose(training, memo, state, np.int64(t), all_many, (offers, places))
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
        for b in range(node.n_children):
            tree.nodes[node.first_child + b].memo = test.child + b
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
