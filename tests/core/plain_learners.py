"""Slow, obvious naive Bayes and C4.5. Rows are lists with None for a missing value.

`values[j]` is a column's categories, or None if it is numeric.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from math import log2, sqrt

import numpy as np
from plain_measures import entropy_of
from scipy.stats import norm

EPS = 1e-6
Z = 0.6744897501960817


def naive_bayes(rows, y, values, test, alpha=1):
    classes = sorted(set(y))
    odds = np.array([[y.count(c) + 1.0 for c in classes] for _ in test])
    for j, vocabulary in enumerate(values):
        known = [
            [row[j] for row, label in zip(rows, y, strict=True) if label == c and row[j] is not None] for c in classes
        ]
        distinct = sorted({v for own in known for v in own})
        for i, row in enumerate(test):
            if vocabulary is not None and row[j] in vocabulary:
                odds[i] *= [(own.count(row[j]) + alpha) / (len(own) + alpha * len(vocabulary)) for own in known]
            elif vocabulary is None and row[j] is not None and len(distinct) > 1:
                step = sum(b - a for a, b in pairwise(distinct)) / (len(distinct) - 1)
                grids = [np.rint(np.array(own or [v for part in known for v in part]) / step) * step for own in known]
                far = np.array([-abs(np.rint(row[j] / step) * step - grid.mean()) for grid in grids])
                spread = np.array([max(grid.std(), step / 6) for grid in grids])
                odds[i] *= np.maximum(norm.cdf((far + step / 2) / spread) - norm.cdf((far - step / 2) / spread), 1e-75)
            odds[i] /= odds[i].sum()
    return odds


@dataclass
class Node:
    counts: np.ndarray
    column: int | None = None
    threshold: float | None = None
    children: list = field(default_factory=list)

    def size(self):
        return 1 + sum(child.size() for child in self.children)

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] or [self]


def errors(counts):
    return counts.sum() - counts.max()


def upper(n, e):
    if n <= EPS:
        return 0.0
    if e <= 0:
        return n * (1 - 0.25 ** (1 / n))
    if e < 1:
        return e + (1 - e) * upper(n, 0) + e * (upper(n, 1) - 1)
    if e + 0.5 >= n:
        return max(n, e)
    f = (e + 0.5) / n
    return n * (f + Z * Z / (2 * n) + Z * sqrt(f * (1 - f) / n + Z * Z / (4 * n * n))) / (1 + Z * Z / n)


def estimated_errors(node):
    return sum(upper(leaf.counts.sum(), errors(leaf.counts)) for leaf in node.leaves())


class PlainC45:
    """Cases are (row, class number, weight)."""

    def __init__(self, rows, y, values, min_leaf=2):
        self.min_leaf = min_leaf
        self.rows, self.values, self.classes = rows, values, sorted(set(y))
        many = [own is not None and len(own) >= 0.3 * len(rows) - EPS for own in values]
        self.averaged = [all(many) or not own for own in many]
        cases = [(row, self.classes.index(label), 1.0) for row, label in zip(rows, y, strict=True)]
        self.root = self.prune(self.collapse(self.grow(cases)), cases)

    def count(self, cases):
        return np.bincount([c for _, c, _ in cases], [w for *_, w in cases], len(self.classes)).astype(float)

    def branch(self, j, threshold, row):
        if threshold is None:
            return self.values[j].index(row[j]) if row[j] in self.values[j] else None
        return None if row[j] is None else int(row[j] > threshold)

    def known_parts(self, j, threshold, cases):
        n_branches = len(self.values[j]) if threshold is None else 2
        return [[case for case in cases if self.branch(j, threshold, case[0]) == b] for b in range(n_branches)]

    def divide(self, node, cases):
        parts = self.known_parts(node.column, node.threshold, cases)
        weights = np.array([self.count(part).sum() for part in parts])
        shares = weights / weights.sum() if weights.sum() > EPS else np.full(len(parts), 1 / len(parts))
        missing = [case for case in cases if case[0][node.column] is None]
        return [
            part + [(r, c, w * share) for r, c, w in missing if share > EPS]
            for part, share in zip(parts, shares, strict=True)
        ]

    def candidate_split(self, j, cases):
        """(gain, ratio, column, threshold), or None."""
        whole, known = self.count(cases).sum(), self.count([case for case in cases if case[0][j] is not None])

        def measure(threshold):
            parts = [self.count(part) for part in self.known_parts(j, threshold, cases)]
            gain = (known.sum() * entropy_of(known) - sum(part.sum() * entropy_of(part) for part in parts)) / whole
            return gain, [part.sum() for part in parts]

        threshold = None
        if self.values[j] is not None:
            gain, sizes = measure(None)
            if sum(size >= self.min_leaf - EPS for size in sizes) < 2:
                return None
        else:
            least = max(min(0.1 * known.sum() / len(self.classes), 25), self.min_leaf)
            middles = [(a + b) / 2 for a, b in pairwise(sorted({row[j] for row, *_ in cases} - {None}))]
            admissible, gain = [(t, *found) for t in middles if min((found := measure(t))[1]) >= least - EPS], 0.0
            for middle, own_gain, own_sizes in admissible:
                if own_gain > gain + EPS:
                    threshold, gain, sizes = middle, own_gain, own_sizes
            if threshold is None or (gain := gain - log2(len(admissible)) / whole) < EPS:
                return None
            threshold = max(row[j] for row in self.rows if row[j] is not None and row[j] <= threshold + 1e-11)
        return gain, gain / entropy_of([*sizes, whole - known.sum()]), j, threshold

    def grow(self, cases):
        node = Node(self.count(cases))
        if node.counts.sum() < 2 * self.min_leaf - EPS or errors(node.counts) < EPS:
            return node
        splits = [split for j in range(len(self.values)) if (split := self.candidate_split(j, cases))]
        gains, best = [gain for gain, _, j, _ in splits if self.averaged[j]], 0.0
        for gain, ratio, j, threshold in splits if gains else []:
            if gain >= np.mean(gains) - 1e-3 and ratio > best + EPS:
                best, node.column, node.threshold = ratio, j, threshold
        if node.column is not None:
            node.children = [self.grow(part) for part in self.divide(node, cases)]
        return node

    def collapse(self, node):
        if sum(errors(leaf.counts) for leaf in node.leaves()) >= errors(node.counts) - 1e-3:
            return Node(node.counts)
        return Node(node.counts, node.column, node.threshold, [self.collapse(child) for child in node.children])

    def refill(self, node, cases):
        parts = self.divide(node, cases) if node.children else []
        return Node(self.count(cases), node.column, node.threshold, list(map(self.refill, node.children, parts)))

    def prune(self, node, cases):
        leaf = Node(self.count(cases))
        if not node.children:
            return leaf
        tree = Node(
            leaf.counts, node.column, node.threshold, list(map(self.prune, node.children, self.divide(node, cases)))
        )
        most = max(child.counts.sum() for child in tree.children)
        raised = self.refill([child for child in tree.children if child.counts.sum() >= most - EPS][-1], cases)
        if estimated_errors(leaf) <= min(estimated_errors(tree), estimated_errors(raised)) + 0.1 + EPS:
            return leaf
        return self.prune(raised, cases) if estimated_errors(raised) <= estimated_errors(tree) + 0.1 + EPS else tree

    def probabilities(self, row, node=None):
        node = node or self.root
        own = node.counts / node.counts.sum()
        if not node.children:
            return own
        b = self.branch(node.column, node.threshold, row)
        if b is not None:
            return self.probabilities(row, node.children[b]) if node.children[b].counts.sum() > EPS else own
        filled = [child for child in node.children if child.counts.sum() > EPS]
        return sum(child.counts.sum() / node.counts.sum() * self.probabilities(row, child) for child in filled)
