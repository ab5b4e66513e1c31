"""Information measured against chance: what a column with the same categories would score if it were shuffled."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from featsift.kernels.basics import descending
from featsift.kernels.counting.chance import Shuffles
from featsift.kernels.counting.coded import Coded
from featsift.kernels.counting.independence import subtract_chance
from featsift.kernels.counting.preference import preferences, weigh_rows
from featsift.kernels.entropy import NOISE_BITS
from featsift.measures.discretize import LEVEL
from featsift.measures.information import GTest, Information, memo
from featsift.table.encode import encode
from featsift.table.target import Target

# The grades of a column's evidence. A constant column has 0, and one that tells no more than chance gives has 1.
SUGGESTIVE = 2  # significant on its own
RELEVANT = 3  # significant even for the best of all the columns

FALSE_DISCOVERY_RATE = 0.05


def g_test(x: Any, y: Any, given: Any = None) -> GTest:
    """Test whether two columns of labels are independent, within each stratum of the columns `given` [row, column].

    A missing value is one more label. To test many columns against one target, use `Information.g_test`.

    >>> round(g_test(range(100), [0, 1] * 50).chance, 6)  # an identifier tells one bit, all of it by chance
    1.0
    """
    others = [] if given is None else [column for _, column in pd.DataFrame(given).items()]
    labels, *columns = (pd.factorize(pd.Series(own), use_na_sentinel=False)[0] for own in (y, x, *others))
    if len(labels) != len(columns[0]):
        raise ValueError(f"x has {len(columns[0])} rows and y has {len(labels)}.")
    information = Information(encode(np.array(columns).T, "all"), Target.from_data(labels, "classes"), n_jobs=1)
    return GTest(*(float(field[0]) for field in information.g_test(0, np.arange(1, len(columns)))))


def critical_deviate(n_tests: float = 1) -> float:
    """The normal deviate that any of so many tests passes by chance no more often than `LEVEL`."""
    return -float(ndtri(LEVEL / n_tests))


class AdjustedInformation(Information):
    """`Information` less its mean over shuffles, and never below 0, with the evidence that each column is relevant."""

    as_published = False

    def relevance(self) -> np.ndarray:
        return self._beyond_chance(slice(None))

    def _beyond_chance(self, which: slice | np.ndarray) -> np.ndarray:
        tests, trends = self.marginal_tests[which], self.stored.trends
        chance = tests["chance"]
        if self.stored.by_mdl and len(trends):  # every cut after a column's first has paid for itself already
            unpaid = np.minimum((1 + self.has_missing[which]) / np.maximum(self.levels[which] - 1, 1), 1)
            chance = np.where(trends["fingerprint"][which] > 0, chance * unpaid, chance)
        excess = tests["bits"] - chance
        excess[(excess < NOISE_BITS) | (tests["chi_squared"] == 0)] = 0.0
        return excess

    def gain(self) -> np.ndarray:
        """The relevance, which is 0 unless its G-test is significant.

        Chance varies most for a column of many categories, whose luck could outscore another's signal. So an excess e
        that only just passes the critical excess c is shrunk, to e·(1 − c²/e²): Breiman's (1995) non-negative garrote.
        """
        critical, out = critical_deviate(), np.zeros(self.n_columns)
        passed = (self.marginal_tests["deviate"] > critical).nonzero()[0]
        tests = self.marginal_tests[passed]
        freedom, variance = tests["freedom"], 2 / (9 * np.maximum(tests["freedom"], 1))
        least = np.maximum(freedom, 1) * ((1 - variance + critical * np.sqrt(variance)) ** 3 - 1)  # Wilson-Hilferty
        shrinkage = np.maximum(1 - (least / (tests["chi_squared"] - freedom)) ** 2, 0)
        out[passed] = self._beyond_chance(passed) * shrinkage
        return out

    def class_uncertainty(self) -> np.ndarray:
        """SU, or 0 unless the G-test is significant. Many categories add to the entropy, so luck needs no shrinking."""
        significant = self.marginal_tests["deviate"] > critical_deviate()
        return 2 * self.relevance() * significant / np.maximum(self.entropy + self.class_entropy, NOISE_BITS)

    def pair_shuffles(self) -> Shuffles:
        return self.shuffles()

    @cached_property
    def for_joint_relevance(self) -> Coded:
        coded = self.coded
        coded = coded._replace(features=coded.features.copy(), per_cell=coded.per_cell[: self.n_labelled + 1].copy())
        subtract_chance(coded, *np.unique(np.diff(coded.bounds[0]), return_counts=True), memo())
        return coded

    @cached_property
    def _evidence_and_preference(self) -> tuple[np.ndarray, np.ndarray]:
        coded, evidence = self.coded, self.marginal_tests["deviate"].copy()
        by_half_word, by_row = np.empty(2 * coded.bounds[1, -1], np.uint64), np.empty(len(coded.group), np.uint64)
        weigh_rows(coded.bounds, self.stored.first_rows.astype(np.int64), by_half_word, by_row)
        sums, preference = np.zeros(coded.features["levels"].max() + 1, np.uint64), np.empty(self.n_columns, np.int64)
        sums[0] = by_row.sum()

        def prefer(start: int, stop: int) -> None:
            own, weights = coded._replace(features=coded.features[start:stop]), (by_half_word, by_row, sums.copy())
            trends = self.stored.trends[start:stop]
            preferences(own, self.n_classes, trends, weights, evidence[start:stop], preference[start:stop])

        self.work.run(prefer, self.n_columns, 60 + coded.planes.size / 2 / self.n_columns)
        return evidence, preference

    @property
    def evidence(self) -> np.ndarray:
        """By column, as a normal deviate: the stronger of its G-test and, if it is numeric, its rank test."""
        return self._evidence_and_preference[0]

    @cached_property
    def preference(self) -> np.ndarray:
        return self._evidence_and_preference[1]

    @cached_property
    def grades(self) -> np.ndarray:
        """By column, from 0 to RELEVANT."""
        grades = (self.preference > 0).astype(np.int8)
        grades += self.evidence > critical_deviate()
        grades += self.evidence > critical_deviate(self.n_columns)
        return grades

    @cached_property
    def discoveries(self) -> np.ndarray:
        """Mark the suggestive or relevant columns that Benjamini and Hochberg's rule keeps.

        Among many columns some are suggestive by luck. Where few are, only the relevant ones remain.
        """
        ranked = -np.sort(-self.evidence[self.grades >= SUGGESTIVE])
        passed = ndtr(-ranked) <= FALSE_DISCOVERY_RATE * np.arange(1, len(ranked) + 1) / self.n_columns
        return self.evidence >= ranked[passed].min(initial=np.inf)

    def worth_keeping(self, relevance: np.ndarray) -> np.ndarray:
        discovered = (relevance > 0) & self.discoveries
        return discovered if discovered.any() else relevance > 0

    def descending(self, scores: np.ndarray) -> np.ndarray:
        order = np.argsort(-self.preference)
        ranked = self.preference[order]
        if (same := ranked[1:] == ranked[:-1]).any():  # copies: that sort is fast, but not stable
            places = (np.append(same, False) | np.append(False, same)).nonzero()[0]
            order[places] = order[places][np.lexsort((order[places], -ranked[places]))]
        scored = (scores > (0 if scores.min() >= 0 else -np.inf)).take(order)  # those at 0 are in order already
        if not scored.any():
            return order
        head = order[scored]
        return np.concatenate([head[descending(scores[head])], order[~scored]])
