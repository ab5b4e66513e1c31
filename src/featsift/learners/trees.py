"""Driving the tree kernels: giving them room, and sharing out their work."""

import numpy as np

from featsift.kernels.basics import power_of_two, starts
from featsift.kernels.ranks import Ranks
from featsift.kernels.tally import new_cases
from featsift.kernels.tree import growing, regrowing
from featsift.kernels.tree.memo import Finalists, new_live, new_memo
from featsift.kernels.tree.nodes import CASES, NODES, Tree, new_tree
from featsift.kernels.tree.routing import predict
from featsift.kernels.tree.splits import SPLIT, Training, new_split_space
from featsift.kernels.work import Work, per_thread
from featsift.learners.base import Allowance, Trial
from featsift.table.ranking import distinct_values
from featsift.table.store import Table

BATCH_SPLITS = 1 << 19
MOST_IDLE_CASES = 1 << 20  # room beyond this is given back as the waiting nodes dwindle
MEMO_BYTES = 95  # for each unit of a memo's size


def _tree_for(ranks: Ranks, n_classes: int, n_cases: int) -> Tree:
    return new_tree(ranks, n_classes, 256 + n_cases // 2, 2 * n_cases + 64)


def _with_more_room(ranks: Ranks, tree: Tree, waiting: np.ndarray) -> Tree:
    """Return a larger copy of a growing tree, in which only the waiting nodes keep their cases."""
    n_nodes, n_waiting = tree.used[NODES], (tree.nodes["stop"][waiting] - tree.nodes["start"][waiting]).sum()
    wanted = max(min(len(tree.cases), MOST_IDLE_CASES), 3 * n_waiting)
    n_cases = wanted if n_waiting < tree.used[CASES] else 2 * len(tree.cases)
    larger = new_tree(ranks, tree.counts.shape[1], 2 * (n_nodes + len(tree.shares)), n_cases)
    larger.nodes[:n_nodes], larger.counts[:n_nodes] = tree.nodes[:n_nodes], tree.counts[:n_nodes]
    larger.used[NODES] = n_nodes
    growing.move_cases(tree.cases, waiting, larger)
    return larger


def grow(
    table: Table, training: Training, labels: np.ndarray, n_classes: int, simplify: bool, work: Work
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes of the finished tree and their class counts."""
    grown = _split_all(training, labels, n_classes, work)
    for j in np.flatnonzero(training.ranks.columns["values_omitted"]):
        if len(which := np.flatnonzero(grown["column"] == j)):
            values = distinct_values(table, int(j))
            growing.place_cuts(values, np.ones(len(values), bool), which, grown)
    return _finish(training, grown, new_cases(np.arange(len(labels)), labels), n_classes, simplify)


def _split_all(training: Training, labels: np.ndarray, n_classes: int, work: Work) -> np.ndarray:
    ranks, n_columns, all_many = training.ranks, len(training.many_valued), bool(training.many_valued.all())
    tree = _tree_for(ranks, n_classes, len(labels))
    space = per_thread(lambda: new_split_space(ranks, n_classes))
    position = per_thread(lambda: np.zeros(ranks.n_rows, np.uint32))
    growing.start_tree(tree, new_cases(np.arange(len(labels)), labels))
    waiting, width = np.zeros(1, np.int64), max(1, BATCH_SPLITS // n_columns)
    case_ns = np.where(ranks.columns["categorical"], 1.5, 12).mean()

    def find_splits(start: int, stop: int) -> None:
        growing.find_splits(training, tree, batch, start, stop, space(), position())

    for _ in work.steps(None, "growing"):
        if not len(waiting):
            break
        nodes = waiting[:width]
        batch = growing.Batch(nodes, np.empty((len(nodes), n_columns), SPLIT))
        n_cases = (tree.nodes["stop"][nodes] - tree.nodes["start"][nodes]).sum()
        work.run(find_splits, n_columns, 100 * len(nodes) + case_ns * n_cases)
        while len(batch.nodes):
            first, open_nodes = tree.used[NODES], np.zeros(len(tree.nodes), bool)
            done = growing.split_nodes(training, tree, batch, all_many, open_nodes)
            waiting = np.concatenate([waiting[done:], first + np.flatnonzero(open_nodes[first : tree.used[NODES]])])
            batch = growing.Batch(batch.nodes[done:], batch.splits[done:])
            if len(batch.nodes):
                tree = _with_more_room(ranks, tree, waiting)
    return tree.nodes[: tree.used[NODES]]


def _finish(
    training: Training, grown: np.ndarray, cases: np.ndarray, n_classes: int, simplify: bool
) -> tuple[np.ndarray, np.ndarray]:
    ranks, n_cases = training.ranks, 3 * len(cases)
    while True:
        tree = new_tree(ranks, n_classes, len(grown) + 1, n_cases)
        tree.nodes[:-1], tree.used[NODES] = grown, len(grown)
        tree.nodes["start"] = -1
        if growing.finish_tree(training, tree, cases, simplify, np.zeros(1, np.uint64)):
            break
        n_cases *= 4
    kept = np.empty(len(grown), np.int64)
    kept = kept[: growing.reachable(tree, kept)]
    nodes = tree.nodes[kept]
    nodes["n_children"] *= nodes["column"] >= 0
    nodes["first_child"] = 1 + starts(nodes["n_children"])[:-1]
    return nodes, tree.counts[kept]


def probabilities(ranks: Ranks, nodes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return [row, class] for a table whose columns and codes are those that the nodes name."""
    rows, n_cases = np.arange(ranks.n_rows), 2 * ranks.n_rows
    while True:
        tree, out = new_tree(ranks, counts.shape[1], len(nodes), n_cases), np.zeros((len(rows), counts.shape[1]))
        tree.nodes[:], tree.counts[:] = nodes, counts
        if predict(ranks, tree, new_cases(rows, rows), out):
            return out
        n_cases *= 4


class TreeScorer:
    """Scores subsets on one fold. A full memo is replaced by an empty one: larger, as long as its allowance lasts."""

    def __init__(self, training: Training, trial: Trial, simplify: bool, allowance: Allowance) -> None:
        self.training, self.n_classes, self.allowance = training, trial.target.n_classes, allowance
        train, test, labels = trial.train, trial.test, trial.target.codes
        ranks, n_columns = training.ranks, len(training.many_valued)
        out = np.empty((len(test), self.n_classes))
        cases = new_cases(train, labels[train]), new_cases(test, np.arange(len(test)))
        self.fold = regrowing.FoldCases(*cases, labels[test], out, simplify, trial.floors)
        finalists = Finalists(np.empty(n_columns + 1, SPLIT), np.empty(n_columns + 1, np.int64))
        self.space = regrowing.RegrowSpace(new_split_space(ranks, self.n_classes), finalists, new_live(n_columns + 1))
        n_cases = max(len(train), len(test))
        self.tree = new_tree(
            ranks,
            self.n_classes,
            256 + 2 * n_cases,
            max(4 * n_cases, min(128 * n_cases, 1 << 18, self.allowance.at_first // 64)),
        )
        wanted = min(
            len(train) * n_columns * (4 if self.allowance.revisits else 0.5), self.allowance.at_first / MEMO_BYTES / 2
        )
        self.memo = new_memo(power_of_two(max(int(wanted), 1024)), self.n_classes)

    def __call__(self, base: np.ndarray, jobs: np.ndarray) -> np.ndarray:
        scores, done, just_emptied = np.empty((len(jobs), self.n_classes)), 0, False
        while done < len(jobs):
            asked = regrowing.Jobs(base, jobs[done:], scores[done:])
            more, outcome = regrowing.score_subsets(self.training, self.tree, self.memo, self.fold, asked, self.space)
            done += more
            if outcome == regrowing.TREE_FULL:
                self.tree = new_tree(
                    self.training.ranks, self.n_classes, 2 * len(self.tree.nodes), 2 * len(self.tree.cases)
                )
            elif outcome == regrowing.MEMO_FULL:
                size = len(self.memo.keys)
                allowed = [
                    size * factor for factor in (4, 2) if size * factor * MEMO_BYTES <= self.allowance.after(len(base))
                ]
                needed = 2 * size if just_emptied and not more else size
                self.memo, just_emptied = new_memo(max([needed, *allowed]), self.n_classes), True
        return scores
