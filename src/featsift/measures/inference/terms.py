"""The terms that an additive model may take from each column: a line over the units for each of its shapes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from featsift.kernels.work import Work
from featsift.measures.inference import shapes
from featsift.measures.inference.adjustment import Units
from featsift.measures.inference.shapes import ROUNDING, squares
from featsift.table.store import Table

CELLS_AT_ONCE = 1 << 15
MOST_KEPT_CELLS = 1 << 26  # of all terms, as float32; the terms beyond are made again for each pass
MOST_INDICATORS = 8  # of a column's most frequent levels
FEW_LEVELS = 4  # a column with more also gets a term for all its levels together

SHAPES = (
    *("line", "line", "line"),  # in the values, in their normal scores if they have outliers, and in the ranks
    *("U shape", "U shape", "wave", "hinge", "hinge", "step", "step", "step"),
    *("missing values", "levels", "levels"),
)
VALUE, U_SHAPE, STEP, MISSING, LEVEL = map(SHAPES.index, ("line", "U shape", "step", "missing values", "levels"))
ALL_LEVELS = LEVEL + 1
PLACES = 16  # a term's number is its column's times this, plus its place among the column's terms

TERM = np.dtype([("number", np.int64), ("column", np.int64), ("shape", np.int64), ("fingerprint", np.float64)])


class Terms(NamedTuple):
    about: np.ndarray  # TERM
    lines: np.ndarray  # [term, unit], float32, each with a mean of 0 and a variance of 1

    def take(self, which: np.ndarray) -> "Terms":
        return Terms(self.about[which], self.lines[which])

    @staticmethod
    def join(parts: "list[Terms]") -> "Terms":
        return Terms(*map(np.concatenate, zip(*parts, strict=True)))


class Dictionary:
    """Every term of a table.

    A fingerprint is a term's product with fixed random numbers. It breaks ties by content, not by column order, and
    shows which columns are copies.
    """

    def __init__(self, table: Table, units: Units, work: Work) -> None:
        self.table, self.units, self.width = table, units, max(1, CELLS_AT_ONCE // table.n_rows)
        self.probe = np.random.default_rng(0).normal(size=units.n_units)
        self.n_chunks = -(-table.shape[1] // self.width)
        self.counts = np.zeros((table.shape[1], len(SHAPES)), np.int8)  # of each column's terms, by shape
        self.fingerprints = np.zeros(table.shape[1])  # by column
        self.level_codes: dict[int, np.ndarray] = {}  # of the columns that have many levels
        self._kept: dict[int, Terms] = {}
        self._room = MOST_KEPT_CELLS
        work.each(self._survey, self.n_chunks, 300 * self.width * table.n_rows, "encoding")
        self.copies = pd.factorize(self.fingerprints.round(6))[0]  # by column: a number that exact copies share
        # The first of some copies stands for them all.
        self.n_copies = np.zeros(table.shape[1], np.int64)
        self.n_copies[np.unique(self.copies, return_index=True)[1]] = np.bincount(self.copies)

    def __iter__(self) -> Iterator[Terms]:
        """The terms, a chunk of columns at a time. Those for all levels depend on the response, and are not here."""
        for chunk in range(self.n_chunks):
            terms = self._kept.get(chunk) or self._make(chunk)
            first = self.n_copies[terms.about["column"]] > 0
            yield terms if first.all() else terms.take(first)

    def _survey(self, chunk: int) -> None:
        terms = self._make(chunk)
        np.add.at(self.counts, (terms.about["column"], terms.about["shape"]), 1)
        np.add.at(self.fingerprints, terms.about["column"], terms.about["fingerprint"])
        if terms.lines.size <= self._room:
            self._kept[chunk] = terms
            self._room -= terms.lines.size

    def terms(self, columns: np.ndarray, place: int, shape: int, lines: np.ndarray) -> Terms:
        """Make terms of lines over the table's rows, without those that are constant."""
        lines = shapes.centre(self.units.of(lines))
        variances = squares(lines) / lines.shape[1]
        if not (varied := variances > ROUNDING).all():
            columns, lines, variances = columns[varied], lines[varied], variances[varied]
        lines /= np.sqrt(variances)[:, None]
        about = np.empty(len(columns), TERM)
        about["number"], about["column"], about["shape"] = columns * PLACES + place, columns, shape
        about["fingerprint"] = np.abs(lines @ self.probe)
        return Terms(about, lines.astype(np.float32))

    def _shared_levels(self, line: np.ndarray) -> np.ndarray:
        """Level codes, with one for all the levels that only one row or group has: their effects are just noise."""
        codes = shapes.level_codes(line, np.inf)
        owners = np.arange(len(codes)) if self.units.members is None else self.units.groups
        one_owner = np.empty(codes.max() + 1, np.int64)
        one_owner[codes] = owners
        shared = np.bincount(codes, owners != one_owner[codes]) > 0
        return codes if shared.all() else shapes.level_codes(np.where(shared[codes], codes, -1), np.inf)

    def _make(self, chunk: int) -> Terms:
        columns = np.arange(chunk * self.width, min((chunk + 1) * self.width, self.table.shape[1]))
        lines = self.table.lines(columns[0], columns[-1] + 1)
        levelled, parts = shapes.has_levels(self.table, columns[0], lines), []
        if not levelled.all():
            own = columns[~levelled]
            parts += [self.terms(own[which], shape, shape, made) for shape, which, made in _shapes(lines[~levelled])]
        if levelled.any():
            own, codes = columns[levelled], np.array([self._shared_levels(line) for line in lines[levelled]])
            levels = range(min(codes.max() + 1, MOST_INDICATORS))
            parts += [self.terms(own, level, LEVEL, (codes == level).astype(np.float64)) for level in levels]
            many = codes.max(axis=1) >= FEW_LEVELS
            self.level_codes.update(zip(own[many].tolist(), codes[many], strict=True))
            self.counts[own[many], ALL_LEVELS] = 1
        return Terms.join(parts)


def _shapes(lines: np.ndarray) -> Iterator[tuple[int, Any, np.ndarray]]:
    """Yield each shape of `SHAPES` for numeric columns, a mask of the columns that have it, and their lines."""
    ranked = shapes.rank(lines)
    values, with_missing = shapes.standardize(lines, ranked.missing), ranked.missing.any(axis=1)
    yield VALUE, np.ones(len(lines), bool), values
    yield MISSING, with_missing, ranked.missing[with_missing].astype(np.float64)
    if (three := ranked.n_values == 3).any():  # as in genotypes: every other shape is one value against the others
        known = np.where(ranked.missing[three], np.nan, ranked.positions[three])
        low, high = known == np.nanmin(known, axis=1)[:, None], known == np.nanmax(known, axis=1)[:, None]
        for shape, made in ((U_SHAPE, low | high), (STEP, low), (STEP + 1, high)):
            yield shape, three, shapes.centre(made.astype(np.float64), ranked.missing[three])
    if not (varied := ranked.n_values > 3).any():
        return
    ranked = shapes.MidRanks(*(field[varied] for field in ranked))
    robust, positions = shapes.robust_values(lines[varied], ranked), ranked.positions
    heavy = varied.copy()
    heavy[varied] = (robust != values[varied]).any(axis=1)
    yield VALUE + 1, heavy, robust[heavy[varied]]
    straight, u_shape, wave = shapes.curves(ranked, 3)
    steps = [(positions > quartile).astype(np.float64) for quartile in (-0.5, 0, 0.5)]
    bent = [straight, robust**2, u_shape, wave, np.maximum(positions, 0), np.minimum(positions, 0), *steps]
    for shape, made in enumerate(bent, VALUE + 2):
        yield shape, varied, shapes.centre(made, ranked.missing) if with_missing.any() else made
