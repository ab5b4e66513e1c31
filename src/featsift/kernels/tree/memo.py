"""What C4.5 remembers of one fold, between subsets that share most of their columns.

The memo has a state for each node met so far: a set of cases, named by the tests that lead to it. The state keeps the
offers of the shared columns that could ever be chosen, and a hash table keeps each candidate's offer.
"""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import Record
from featsift.kernels.jit import inline
from featsift.kernels.tree.splits import EPSILON, TEST, Training, choose_test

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
CLEARLY_BETTER = 100 * EPSILON


class Memo(NamedTuple):
    states: np.ndarray  # STATE
    tests: np.ndarray  # TEST
    keys: np.ndarray  # a hash table of (state, column), and under negative keys of whole trees
    places: np.ndarray  # by slot: in `tests` (-1 for no offer), or in `results`
    results: np.ndarray  # [tree, class]: test cases right
    counts: np.ndarray  # [state, class]
    doomed: np.ndarray  # see `collapse`
    used: np.ndarray  # how many STATES, TESTS, KEYS and RESULTS; and the ERA, which ends when the cases are cleared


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


@inline
def share(training: Training, memo: Memo, state: Record, t: int) -> bool:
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
def choose(training: Training, memo: Memo, state: Record, t: int, all_many: bool, space: tuple) -> int:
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


class Live(NamedTuple):
    """The subset's columns, by their number in it, with those that may still offer a test at the front.

    A categorical column that offers none at a node offers none below it. So in a depth-first walk, a node's live
    columns are the first few of `members`, and it need only pass their number to its children.
    """

    members: np.ndarray
    places: np.ndarray  # the inverse of `members`


def new_live(size: int) -> Live:
    return Live(np.arange(size), np.arange(size))


@inline
def retire(live: Live, k: int, n_live: int) -> int:
    """Move a column behind the live ones, and return their new number."""
    place, last = live.places[k], live.members[n_live - 1]
    live.members[place], live.places[last] = last, place
    live.members[n_live - 1], live.places[k] = k, n_live - 1
    return n_live - 1
