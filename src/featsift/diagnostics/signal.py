"""Is there any signal? One cheap pipeline, fixed beforehand, on the true labels and on shufflings of them.

The pipeline keeps the columns most clearly tied to the target in the training rows and fits naive Bayes. Its score
is the held-out area under the ROC curve, which moves with every prediction and which class sizes do not sway.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.model_selection import GroupKFold, KFold

from featsift.diagnostics.association import chance_bits, cut_into_classes, cut_into_levels
from featsift.learners.bayes import NaiveBayes
from featsift.measures.information import Information
from featsift.table.encode import encode
from featsift.table.store import Table

SHUFFLES = 99
LEVEL = 0.05
KEPT = 10
FOLDS = 5


class Signal(NamedTuple):
    """The pipeline's score on the true labels, and on each shuffling."""

    score: float
    shuffled: np.ndarray

    @property
    def p_value(self) -> float:
        """The share of all the labellings, the true one among them, that score at least as well as it."""
        return float((1 + (self.shuffled >= self.score - 1e-12).sum()) / (1 + len(self.shuffled)))

    @property
    def found(self) -> bool:
        return self.p_value <= LEVEL

    def as_facts(self) -> dict[str, Any]:
        return {"found": self.found, "p_value": self.p_value, "score": self.score, "shuffled": self.shuffled.tolist()}


def look_for_signal(
    table: Table, y: Any, groups: np.ndarray | None = None, seed: int = 0, n_jobs: int | None = None
) -> Signal:
    """The permutation test. The folds and the bins ignore the labels, so every labelling meets the same ones."""
    classes = cut_into_classes(y)
    rng = np.random.default_rng(seed)
    shuffle = shuffler(np.asarray(classes.codes), groups)
    labellings = np.array([classes.codes, *(shuffle(rng) for _ in range(SHUFFLES))])
    n_units = len(classes) if groups is None else len(np.unique(groups))
    splitter = (KFold if groups is None else GroupKFold)(min(FOLDS, n_units), shuffle=True, random_state=seed)
    folds = splitter.split(labellings[0], groups=groups)
    levels = encode(cut_into_levels(table, classes), "all")
    scores = np.mean([_fold_scores(table, levels, labellings, train, test, n_jobs) for train, test in folds], axis=0)
    return Signal(float(scores[0]), scores[1:])


def shuffler(labels: np.ndarray, groups: np.ndarray | None) -> Callable[[np.random.Generator], np.ndarray]:
    """A function that shuffles the labels, and keeps the likeness of labels within a group.

    Where every group has one label, the groups swap labels. Otherwise groups of equal size swap their sets of labels,
    and each set is shuffled within its group.
    """
    if groups is None:
        return lambda rng: rng.permutation(labels)
    _, first, group, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    if np.array_equal(labels[first][group], labels):
        return lambda rng: rng.permutation(labels[first])[group]
    places = np.lexsort((group, sizes[group]))

    def shuffle(rng: np.random.Generator) -> np.ndarray:
        shuffled = np.empty_like(labels)
        shuffled[places] = labels[
            np.lexsort((rng.random(len(labels)), rng.permutation(len(sizes))[group], sizes[group]))
        ]
        return shuffled

    return shuffle


def _fold_scores(
    table: Table, levels: Table, labellings: np.ndarray, train: np.ndarray, test: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """The pipeline's score on one fold, for each labelling."""
    training, held_out, levels = table.take(train), table.take(test), levels.take(train)
    scores = np.full(len(labellings), 0.5)
    for i, labels in enumerate(labellings):
        n_classes = len(np.unique(labels[train]))
        if n_classes < 2:
            continue
        y = pd.Categorical(labels[train])
        information = Information(levels, y, n_jobs=n_jobs)
        # Less what chance gives, or columns with many values would crowd out the rest.
        excess = information.relevance() - chance_bits(information.levels, n_classes, len(train))
        kept = np.sort(np.argsort(-excess, kind="stable")[:KEPT])
        bayes = NaiveBayes(n_jobs=1).fit(training.select(kept), y)
        scores[i] = _area(bayes.predict_proba(held_out.select(kept)), labels[test, None] == bayes.classes_)
    return scores


def _area(probabilities: np.ndarray, member: np.ndarray) -> float:
    """The area under each class's ROC curve against the rest, averaged by class size; 0.5 if there is one class."""
    inside = member.sum(axis=0)
    outside = len(member) - inside
    weights = inside * (outside > 0)
    if not weights.any():
        return 0.5
    pairs_in_order = (rankdata(probabilities, axis=0) * member).sum(axis=0) - inside * (inside + 1) / 2
    return float(np.average(pairs_in_order / np.maximum(inside * outside, 1), weights=weights))
