"""What C4.5 remembers of one fold, between subsets that share most of their columns.

The memo has a state for each node met so far: a set of cases, named by the splits that lead to it. The state keeps the
shared columns' candidate splits that could ever be chosen. A hash table keeps those of the other columns.
"""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import Record
from featsift.kernels.jit import inline
from featsift.kernels.tree.splits import EPSILON, SPLIT, Training, choose_split

STATE = np.dtype(
    [
        ("weight", "f8"),
        ("errors", "f8"),
        ("gains", "f8"),  # the sum over the shared columns' splits, those of many-valued columns aside
        ("all_gains", "f8"),
        ("start", "i8"),  # where its cases are, if they were put there in the current generation
        ("stop", "i8"),
        ("generation", "i4"),
        ("n_gains", "i4"),
        ("n_all_gains", "i4"),
        ("n_seen", "i4"),  # how many of the shared columns have been tried; -1 in a new state
        ("first_kept", "i4"),  # the first of the splits kept, which are chained in column order
    ],
    align=True,
)
STATES, SPLITS, KEYS, RESULTS, GENERATION = 0, 1, 2, 3, 4
CLEARLY_BETTER = 100 * EPSILON


class Memo(NamedTuple):
    states: np.ndarray  # STATE
    splits: np.ndarray  # SPLIT
    keys: np.ndarray  # a hash table of (state, column), and under negative keys of whole trees
    places: np.ndarray  # by slot: in `splits` (-1 for no split), or in `results`
    results: np.ndarray  # [tree, class]: see `FoldCases.floors`
    counts: np.ndarray  # [state, class]
    pruned: np.ndarray  # see `collapse`
    used: np.ndarray  # how many STATES, SPLITS, KEYS and RESULTS; and the GENERATION: how often the cases were cleared


def new_memo(size: int, n_classes: int) -> Memo:
    """Return an empty memo of about 95 × `size` bytes, where that is a power of two."""
    n_states = 4 * size // (n_classes + 6)
    memo = Memo(
        np.empty(n_states, STATE),
        np.empty(size, SPLIT),
        np.zeros(size, np.int64),
        np.empty(size, np.int32),
        np.empty((size // 16 // n_classes + 64, n_classes)),
        np.empty((n_states, n_classes)),
        np.zeros(max(size // 32, 256), np.uint64),
        np.array([1, 0, 0, 0, 0]),
    )
    memo.states["n_seen"][0] = memo.states["generation"][0] = -1
    return memo


@inline
def share(training: Training, memo: Memo, state: Record, t: int) -> bool:
    """Count split t among the state's shared ones. Keep it unless a kept one would always be chosen in its place."""
    split = memo.splits[t]
    state.all_gains += split.gain
    state.n_all_gains += 1
    if not training.many_valued[split.column]:
        state.gains += split.gain
        state.n_gains += 1
    before, other = -1, state.first_kept
    while other >= 0:
        kept = memo.splits[other]
        earlier = kept.column < split.column
        if kept.gain >= split.gain and kept.ratio >= split.ratio + (0.0 if earlier else CLEARLY_BETTER):
            return False
        before, other = (other if earlier else before), kept.next_kept
    if before < 0:
        split.next_kept, state.first_kept = state.first_kept, t
    else:
        split.next_kept, memo.splits[before].next_kept = memo.splits[before].next_kept, t
    return True


class Finalists(NamedTuple):
    """Scratch space for `choose`."""

    splits: np.ndarray  # SPLIT
    places: np.ndarray  # of each in the memo


@inline
def choose(training: Training, memo: Memo, state: Record, t: int, all_many: bool, space: Finalists) -> int:
    """Return the place in the memo of the best of the state's splits and the added column's split t, or -1."""
    splits, places = space
    gains, n_gains = (state.all_gains, state.n_all_gains) if all_many else (state.gains, state.n_gains)
    if t >= 0 and (all_many or not training.many_valued[memo.splits[t].column]):
        gains, n_gains = gains + memo.splits[t].gain, n_gains + 1
    size, other = 0, state.first_kept
    while other >= 0 or t >= 0:
        if other < 0 or (t >= 0 and memo.splits[t].column < memo.splits[other].column):
            places[size], t = t, -1
        else:
            places[size], other = other, memo.splits[other].next_kept
        splits[size] = memo.splits[places[size]]
        size += 1
    chosen = choose_split(splits[:size], gains / n_gains) if n_gains else -1
    return places[chosen] if chosen >= 0 else -1


class Live(NamedTuple):
    """The subset's columns, by their number in it, with those that may still have a split at the front.

    A categorical column that has none at a node has none below it. So in a depth-first walk, a node's live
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
