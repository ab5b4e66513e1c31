"""Slow, obvious measures and filters, written from the papers. Columns are lists with None if missing."""

from collections import Counter
from itertools import pairwise
from math import log2, sqrt

import numpy as np


def first_best(scores):
    """The earliest key whose score ties with the highest."""
    best = max(scores.values())
    return min(key for key, score in scores.items() if score >= best - 1e-12 * max(abs(best), 0.01))


def entropy_of(weights):
    weights = [w for w in weights if w > 0]
    total = sum(weights)
    return -sum(w / total * log2(w / total) for w in weights)


def entropy(*columns):
    return entropy_of(Counter(zip(*columns, strict=True)).values())


def snapped(bits):
    return bits if bits > 1e-13 else 0.0


def mutual(a, b):
    return snapped(entropy(a) + entropy(b) - entropy(a, b))


def conditional(a, y, *given):
    return snapped(entropy(a, *given) + entropy(y, *given) - entropy(a, y, *given) - entropy(*given))


def uncertainty(a, b):
    return 2 * mutual(a, b) / (entropy(a) + entropy(b)) if mutual(a, b) else 0.0


def mdl_cuts(column, y, better_encoding=True):
    def cut(pairs):
        values, labels = sorted({v for v, _ in pairs}), [c for _, c in pairs]
        if len(values) < 2:
            return []
        n, sides = len(pairs), {}
        for low, high in pairwise(values):
            sides[(low + high) / 2] = [c for v, c in pairs if v <= low], [c for v, c in pairs if v > low]
        gains = {t: entropy(labels) - sum(len(side) * entropy(side) for side in both) / n for t, both in sides.items()}
        point, c = first_best(gains), len(set(labels))
        cost = log2(len(sides) if better_encoding else n - 1) + log2(3**c - 2) - c * entropy(labels)
        cost += sum(len(set(side)) * entropy(side) for side in sides[point])
        if gains[point] <= 1e-13 or n * gains[point] <= cost:
            return []
        return [*cut([p for p in pairs if p[0] <= point]), point, *cut([p for p in pairs if p[0] > point])]

    return cut([(v, c) for v, c in zip(column, y, strict=True) if v is not None])


def bin_cuts(column):
    """None for a column that stays as it is."""
    known = sorted(v for v in column if v is not None)
    if len(set(known)) <= 10:
        return None
    n_bins = min(5, max(2, int(sqrt(len(column) / 5))))
    places = [i for i in range(1, len(known)) if known[i - 1] < known[i]]
    chosen = {min(places, key=lambda i, q=q: (abs(i * n_bins - q * len(known)), i)) for q in range(1, n_bins)}
    return [(known[i - 1] + known[i]) / 2 for i in sorted(chosen)]


def apply_cuts(column, cuts):
    return (
        column if cuts is None else [None if v is None else sum(v > t + 1e-12 * abs(t) for t in cuts) for v in column]
    )


def shared_table(a, b):
    """The joint table of two columns with the missing values shared out, as {(x, y): weight}."""
    n, known_a, known_b = (
        Counter(zip(a, b, strict=True)),
        [x for x in a if x is not None],
        [y for y in b if y is not None],
    )
    both = sum(count for (x, y), count in n.items() if x is not None and y is not None)
    table = {} if both else {(None, None): n[None, None]}
    for x in set(known_a):
        for y in set(known_b):
            table[x, y] = (
                n[x, y] + known_a.count(x) / len(known_a) * n[None, y] + known_b.count(y) / len(known_b) * n[x, None]
            )
            table[x, y] += n[None, None] * n[x, y] / both if both else 0
    return table


def shared_entropies(a, b):
    table, margins = shared_table(a, b), (Counter(), Counter())
    for (x, y), weight in table.items():
        margins[0][x] += weight
        margins[1][y] += weight
    first, second = (entropy_of(margin.values()) for margin in margins)
    return first, second, snapped(first + second - entropy_of(table.values()))


def info_gain(column, y):
    return shared_entropies(column, y)[2]


def merit(columns, y):
    def su(a, b):
        first, second, gain = shared_entropies(a, b)
        return 2 * gain / (first + second) if gain else 0.0

    def overlap(a, b):
        return su(a, b) if min(len(set(a) - {None}), len(set(b) - {None})) > 1 else 1.0

    signal = sum(value for column in columns if (value := su(column, y)) >= 1e-6)
    return signal / sqrt(len(columns) + 2 * sum(overlap(a, b) for k, a in enumerate(columns) for b in columns[:k]))


def consistency(columns, y):
    groups = {}
    for *key, label in zip(*columns, y, strict=True):
        groups.setdefault(tuple(key), Counter())[label] += 1
    return sum(max(group.values()) for group in groups.values()) / len(y)


def forward(n_columns, score, not_first=()):
    """Rank by `score(chosen, candidate)`."""
    order, scores = [], []
    while len(order) < n_columns:
        candidates = {j: score(order, j) for j in range(n_columns) if j not in (order or not_first)}
        order.append(first_best(candidates))
        scores.append(candidates[order[-1]])
    return order, scores


def mrmr(columns, y, quotient=False, with_unlabelled=None):
    whole = with_unlabelled or columns

    def score(chosen, j):
        relevance = mutual(columns[j], y)
        if not chosen:
            return relevance
        redundancy = sum(mutual(whole[j], whole[k]) for k in chosen) / len(chosen)
        return relevance / max(redundancy, 1e-12) if quotient else relevance - redundancy

    return forward(len(columns), score)


def jmi(columns, y):
    def score(chosen, j):
        return (
            sum(mutual(list(zip(columns[j], columns[k], strict=True)), y) for k in chosen)
            if chosen
            else mutual(columns[j], y)
        )

    return forward(len(columns), score)


def cmim(columns, y):
    def score(chosen, j):
        return min([mutual(columns[j], y)] + [conditional(columns[j], y, columns[k]) for k in chosen])

    return forward(len(columns), score)


def fcbf(columns, y):
    order, scores = forward(len(columns), lambda _, j: uncertainty(columns[j], y))
    kept = []
    for j, score in zip(order, scores, strict=True):
        if score > 0 and all(uncertainty(columns[j], columns[k]) < score * (1 - 1e-12) for k in kept):
            kept.append(j)
    return kept


def correlation(a, b, both_ordered):
    xs, ys = set(a), set(b)
    if min(len(xs), len(ys)) < 2:
        return 0.0
    if both_ordered:
        a, b = (column if len(set(column)) > 2 else [v == column[0] for v in column] for column in (a, b))
        return snapped(abs(np.corrcoef(a, b)[0, 1]))
    n, joint = len(a), Counter(zip(a, b, strict=True))
    expected = {(x, y): a.count(x) * b.count(y) / n for x in xs for y in ys}
    return snapped(
        sqrt(sum((joint[cell] - e) ** 2 / e for cell, e in expected.items()) / n / (min(len(xs), len(ys)) - 1))
    )


def markov_blanket(columns, y, ordered, size, backward=True):
    """Koller and Sahami's algorithm with no caching: every blanket and every δ is worked out at every step."""
    n = len(columns)
    ordered = [
        len(set(column)) <= 2 or (own and None not in column) for column, own in zip(columns, ordered, strict=True)
    ]
    strength = [[correlation(columns[i], columns[j], ordered[i] and ordered[j]) for j in range(n)] for i in range(n)]

    def delta(pool, i):
        pool, blanket = {j: strength[i][j] for j in pool if j != i}, []
        while pool and len(blanket) < size:
            blanket.append(first_best(pool))
            del pool[blanket[-1]]
        return conditional(columns[i], y, *(columns[j] for j in blanket))

    if not backward:
        return forward(n, delta)
    alive, order, scores = list(range(n)), [], []
    while alive:
        slack = {i: -delta(alive, i) for i in alive}
        order.insert(0, first_best(slack))
        scores.insert(0, -slack[order[0]])
        alive.remove(order[0])
    return order, scores


def relieff(columns, y, n_values, k=10):
    """`n_values` is None for a numeric column."""

    def differences(column, v):
        missing = np.array([value is None for value in column])
        if missing.all():
            return np.zeros((len(y), len(y)))
        if v is not None:
            return np.where(missing[:, None] | missing, 1 - 1 / v, [[a != b for b in column] for a in column])
        x = np.array(column, dtype=float)
        z = (x - np.nanmin(x)) / ((np.nanmax(x) - np.nanmin(x)) or 1)
        lone = np.where(missing, 1, np.maximum(z, 1 - z))
        return np.where(missing[:, None], lone, np.where(missing, lone[:, None], abs(z[:, None] - z)))

    by_column = np.array([differences(column, v) for column, v in zip(columns, n_values, strict=True)])
    distance, weights, n = by_column.sum(axis=0), np.zeros(len(columns)), len(y)
    for probe in range(n):
        for label, size in Counter(y).items():
            rows = sorted((i for i in range(n) if y[i] == label and i != probe), key=lambda i: distance[probe, i])
            if not rows:
                continue
            n_wanted = min(k, len(rows))
            last = distance[probe, rows[n_wanted - 1]]
            nearer = [i for i in rows if distance[probe, i] < last - 1e-11]
            tied = [i for i in rows if abs(distance[probe, i] - last) <= 1e-11]
            total = by_column[:, probe, nearer].sum(1) + by_column[:, probe, tied].mean(1) * (n_wanted - len(nearer))
            weights += total / n_wanted / n * (-1 if label == y[probe] else size / (n - y.count(y[probe])))
    return weights
