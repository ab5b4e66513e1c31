"""Why each column is kept or dropped, and which dropped columns could stand in for a kept one.

The reasons describe the final list on the rows that chose it. They take no part in the choice or in any score.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import rel_entr
from scipy.stats import false_discovery_control

from featsift.diagnostics.association import chance_bits, cut_into_classes, cut_into_levels, p_values
from featsift.measures.information import Information
from featsift.measures.orders import put_first
from featsift.table.encode import encode
from featsift.table.store import Table

LEVEL = 0.05  # the false discovery rate among the columns called informative
LEFT = 0.25  # of its information, at most, for a column to be covered
ALIKE = 0.25  # symmetrical uncertainty beyond chance; normal columns in five bins have it at a correlation near 0.8
MOST_STAND_INS = 3


class Evidence:
    """What each column of a table tells about the target, and about other columns, beyond chance."""

    def __init__(self, table: Table, y: Any, n_jobs: int | None = None) -> None:
        classes = cut_into_classes(y)
        self.names = table.names
        self.n_rows, self.n_classes = len(classes), len(classes.categories)
        self.codes, self.labels = cut_into_levels(table, classes), np.asarray(classes.codes)
        self.information = Information(encode(self.codes, "all"), classes, n_jobs=n_jobs)
        self.levels = np.asarray(self.information.levels)
        bits = self.information.relevance()
        self.relevance = np.maximum(bits - chance_bits(self.levels, self.n_classes, self.n_rows), 0)
        self.share = self.relevance / self.information.class_entropy
        self.informative = false_discovery_control(p_values(bits, self.levels, self.n_classes, self.n_rows)) <= LEVEL

    def shared(self, column: int) -> np.ndarray:
        """The bits that each column shares with this one beyond chance; 0 where chance could explain them."""
        bits = self.information.mutual(column)
        sizes = self.levels, self.levels[column], self.n_rows
        clear = p_values(bits, *sizes) <= LEVEL / len(bits)
        return np.where(clear, bits - chance_bits(*sizes), 0)

    def left(self, column: int, given: np.ndarray) -> float:
        """The bits of a column's tie to the target that the given columns do not account for, beyond chance.

        If x told about y only through w, their counts would be n(x, y) = Σ n(x, w) n(w, y) / n(w) over w. This is the
        divergence of the real counts from those. Conditional information asks the same, but is lost in noise when
        the table of x, y and w is thin.
        """
        own, levels = self.codes[:, column], self.levels[given]
        strata = pd.factorize(np.ravel_multi_index(tuple(self.codes[:, given].T), levels))[0]
        with_target = _counts(strata, self.labels)
        implied = _counts(own, strata) @ (with_target / with_target.sum(axis=1, keepdims=True))
        bits = rel_entr(_counts(own, self.labels), implied).sum() / (self.n_rows * np.log(2))
        return float(bits - chance_bits(self.levels[column], self.n_classes, self.n_rows))


def _counts(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shape = int(first.max()) + 1, int(second.max()) + 1
    return np.bincount(np.ravel_multi_index((first, second), shape), minlength=shape[0] * shape[1]).reshape(shape)


def explain(
    evidence: Evidence, order: np.ndarray, n_kept: int, always_keep: Collection[str] = ()
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table of every column, best first, and a table of stand-ins.

    `order` is the method's ranking as far as it went, and its first `n_kept` are kept; the columns that it did not
    reach follow by their information. The first table has feature, rank, kept, verdict, reason, informative and
    information (the share of the target's entropy that the column tells alone). The second has feature, stand_in and
    likeness.
    """
    names, kept = evidence.names, order[:n_kept]
    by_information = np.argsort(-evidence.relevance, kind="stable")
    ranking = put_first(order, by_information)
    nearest, overlaps, stand_ins = _relatives(evidence, kept)
    reasons = [_why_kept(evidence, column, always_keep) for column in kept]
    reasons += [_why_dropped(evidence, column, nearest[column], overlaps[column]) for column in ranking[n_kept:]]
    features = pd.DataFrame(
        {
            "feature": names[ranking],
            "rank": np.arange(1, len(ranking) + 1),
            "kept": np.arange(len(ranking)) < n_kept,
            "verdict": [verdict for verdict, _ in reasons],
            "reason": [reason for _, reason in reasons],
            "informative": evidence.informative[ranking],
            "information": evidence.share[ranking],
        }
    )
    return features, stand_ins


def _relatives(evidence: Evidence, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """For each column, the two kept ones that it shares most with and how much; and the kept ones' stand-ins."""
    names, entropy = evidence.names, evidence.information.entropy
    nearest, overlaps = np.zeros((len(names), 2), int), np.zeros((len(names), 2))
    stand_ins = []
    for column in kept:
        bits = evidence.shared(column)
        bits[kept] = 0
        candidates, amounts = np.column_stack([nearest, np.full(len(names), column)]), np.column_stack([overlaps, bits])
        best = np.argsort(-amounts, axis=1, kind="stable")[:, :2]
        nearest, overlaps = np.take_along_axis(candidates, best, 1), np.take_along_axis(amounts, best, 1)
        # As a share of what a perfect copy would share beyond chance, so that a copy has likeness 1.
        ceiling = (entropy + entropy[column]) / 2 - chance_bits(
            evidence.levels, evidence.levels[column], evidence.n_rows
        )
        likeness = np.divide(bits, ceiling, out=np.zeros(len(bits)), where=bits > 0)
        for other in np.argsort(-likeness, kind="stable")[:MOST_STAND_INS]:
            if likeness[other] >= ALIKE:
                stand_ins.append((names[column], names[other], likeness[other]))
    return nearest, overlaps, pd.DataFrame(stand_ins, columns=["feature", "stand_in", "likeness"])


def _why_kept(evidence: Evidence, column: int, always_keep: Collection[str]) -> tuple[str, str]:
    if evidence.names[column] in always_keep:
        return "kept", "always kept, as asked"
    if evidence.informative[column]:
        return "kept", f"informative: alone it removes {evidence.share[column]:.1%} of the uncertainty"
    return "kept", "doubtful: the method picked it, but alone it tells no more than chance could"


def _why_dropped(evidence: Evidence, column: int, nearest: np.ndarray, overlaps: np.ndarray) -> tuple[str, str]:
    if not evidence.informative[column]:
        return "no information", "no information: alone it tells no more than chance could"
    for count in range(1, np.count_nonzero(overlaps) + 1):
        if evidence.left(column, nearest[:count]) <= LEFT * evidence.relevance[column]:
            return "covered", f"covered by {' and '.join(evidence.names[nearest[:count]])}"
    return "not needed", "not needed: informative, but a list without it scored about as well"
