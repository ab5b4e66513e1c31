"""The candidates that pass the screen, encoded once for all the searches."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from featsift.kernels.basics import GOLDEN, descending
from featsift.kernels.work import Work
from featsift.learners.inputs import ModelInputs, mean_targets, outputs_of
from featsift.measures.orders import put_first
from featsift.selectors.automatic import screening
from featsift.selectors.automatic.candidates import Candidates
from featsift.selectors.automatic.screening import Pair, bin_table, difference, find_pairs, screen, thirds
from featsift.table.store import Table
from featsift.table.target import Target

POOL_SIZE = 400  # candidates
WIDE_POOL_SIZE, WIDE_POOL_CELLS = 1000, 200_000  # candidates; and candidates × rows × outputs
LEAST_UNUSUAL_SHARE = 0.004  # of the rows: a wide table's emptier columns need evidence to enter the pool
N_PARTS = 6  # the searches hold out whole parts
KEYED_COLUMNS = 64
MANY_KINDS = 100  # with this many different rows, equal ones are taken for duplicates and stay in one part


class Observations(NamedTuple):
    """Rows to learn from or to test on."""

    table: Table
    target: Target
    weights: np.ndarray
    groups: np.ndarray | None  # codes

    def take(self, rows: np.ndarray) -> "Observations":
        groups = None if self.groups is None else self.groups[rows]
        return Observations(self.table.take(rows), self.target.take(rows), self.weights[rows], groups)


@dataclass
class Pool:
    """The searches number the members from 0: those that must be kept, then the others by their evidence alone.

    An input that stands for a pair has two owners, and counts only while both are in a subset. The rows are in an
    order that depends on their content and the seed, and not on the order of the table's rows or columns.
    """

    members: np.ndarray  # the candidate behind each
    others: np.ndarray  # the remaining candidates, the most promising first
    n_forced: int
    table: Table  # the members' columns
    member_of_column: np.ndarray
    target: Target
    inputs: np.ndarray  # float32 [input, row], standardised
    owners: np.ndarray  # [input, 2]: its member twice, or the members of a pair
    additive: np.ndarray  # by input: whether a linear model can form it from its owners' columns
    outputs: np.ndarray  # [row, output]
    weights: np.ndarray  # with a mean of 1
    parts: np.ndarray  # by row, below `N_PARTS`

    @property
    def logistic(self) -> bool:
        return not self.target.is_numeric

    @property
    def partners(self) -> dict[int, int]:
        """For each member that matters only with another, the strongest such."""
        pairs = self.owners[self.owners[:, 0] != self.owners[:, 1]].tolist()
        return {pair[k]: pair[1 - k] for pair in pairs[::-1] for k in (0, 1)}

    def in_full(self, order: np.ndarray) -> np.ndarray:
        """Return all candidates, given an order of the members."""
        return np.concatenate([self.members[order], self.others])

    def inputs_of(self, members: np.ndarray | list[int]) -> np.ndarray:
        """Return a mask of the inputs that belong to a subset of the members."""
        inside = np.zeros(len(self.members), bool)
        inside[members] = True
        return inside[self.owners].all(axis=1)


def make_pool(sample: Observations, candidates: Candidates, seed: int, work: Work, wide: bool = False) -> Pool:
    """Screen the candidates. A `wide` pool takes more where rows are few, which helps regression but misleads trees."""
    outputs, weights = outputs_of(sample.target), sample.weights / sample.weights.mean()
    found = screen(sample.table, weights[:, None] * (outputs - np.average(outputs, axis=0, weights=weights)), work)
    by_evidence = descending(np.round(np.maximum(found.evidence, -1e9), 6))
    rows, parts = _arrange_rows(sample, by_evidence[:KEYED_COLUMNS], seed, work)
    n_paired = min(screening.MOST_PAIRED_COLUMNS, 2 * len(rows))
    paired = by_evidence[found.n_unusual[by_evidence] >= screening.LEAST_UNUSUAL_ROWS][:n_paired]
    pairs = _pairs_among(sample, paired, rows, seed, work)

    n_members = int(np.clip(WIDE_POOL_CELLS // outputs.size, POOL_SIZE, WIDE_POOL_SIZE)) if wide else POOL_SIZE
    varied = found.evidence[by_evidence] > -np.inf
    if np.count_nonzero(varied) > n_members:
        varied &= found.n_unusual[by_evidence] > LEAST_UNUSUAL_SHARE * len(rows) * (np.cumsum(varied) > n_members // 4)
    in_pairs = candidates.of_column[[j for pair in pairs for j in (pair.first, pair.second)]]
    promising = pd.unique(candidates.of_column[by_evidence[varied]])[:n_members]
    promising = promising[np.cumsum(candidates.widths[promising]) <= 2 * WIDE_POOL_SIZE]  # groups can be wide
    order = put_first(candidates.forced, pd.unique(candidates.of_column[by_evidence]))
    inside = np.isin(order, np.concatenate([candidates.forced, in_pairs, promising, order[:1]]))
    members, columns = order[inside], candidates.columns(order[inside])
    member_of_column = np.repeat(np.arange(len(members)), candidates.widths[members])

    table, target, encoder = sample.table.select(columns).take(rows), sample.target.take(rows), ModelInputs()
    inputs, outputs = encoder.fit_transform(table, target, parts), outputs_of(target)
    lines, owners, additive = [inputs], [np.tile(member_of_column[encoder.source], (2, 1)).T], [True] * len(inputs)
    for pair in pairs:
        both = pd.Index(columns).get_indexer([pair.first, pair.second])
        if pair.only_together:
            if pair.near_copies:
                joint = difference(*(inputs[np.argmax(encoder.source == j)].astype(float) for j in both))
            else:
                cells = np.dot([3, 1], thirds(table.select(both), work))
                means = mean_targets(cells, outputs, parts)[0][cells]
                joint = means[:, means.var(axis=0).round(12).argmax()]
            lines.append(joint.astype(np.float32)[None])
            owners.append(member_of_column[both][None])
            additive.append(pair.near_copies)
    return Pool(
        members=members,
        others=order[~inside],
        n_forced=len(candidates.forced),
        table=table,
        member_of_column=member_of_column,
        target=target,
        inputs=np.concatenate(lines) if len(lines) > 1 else inputs,
        owners=np.concatenate(owners),
        additive=np.array(additive),
        outputs=outputs,
        weights=weights[rows],
        parts=parts,
    )


def _arrange_rows(sample: Observations, columns: np.ndarray, seed: int, work: Work) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows, shuffled by a hash of some columns, and the part of each in that order.

    Parts keep groups whole. Without groups they are stratified, and keep duplicates together.
    """
    keys = np.full(sample.table.n_rows, seed + 1, np.uint64)
    for line in bin_table(sample.table.select(columns), 255, work)[0]:
        keys = (keys + line) * GOLDEN
        keys ^= keys >> np.uint64(32)
    rows = np.lexsort((sample.target.codes, keys))
    if sample.groups is not None and len(np.unique(sample.groups)) > 1:
        return rows, pd.factorize(sample.groups[rows])[0] % N_PARTS
    kinds = pd.factorize(keys[rows])[0]
    if kinds.max() < MANY_KINDS:
        kinds = np.arange(len(rows))
    codes = sample.target.codes[rows[np.unique(kinds, return_index=True)[1]]]
    strata = codes if sample.target.is_numeric else pd.factorize(codes)[0]
    return rows, (np.argsort(np.argsort(strata, kind="stable")) % N_PARTS)[kinds]


def _pairs_among(sample: Observations, columns: np.ndarray, rows: np.ndarray, seed: int, work: Work) -> list[Pair]:
    """Pairs are counted without weights, so a row lighter than the average takes part only by that chance."""
    if len(columns) < 2:
        return []
    chances = sample.weights[rows] / sample.weights.mean()
    rng = np.random.default_rng(seed)
    rows = rng.permutation(rows[rng.random(len(rows)) < chances])[: screening.MOST_PAIRED_ROWS]
    outputs, logistic = outputs_of(sample.target.take(rows)), not sample.target.is_numeric
    pairs = find_pairs(sample.table.select(columns).take(rows), outputs, logistic, work)
    return [pair._replace(first=columns[pair.first], second=columns[pair.second]) for pair in pairs]
