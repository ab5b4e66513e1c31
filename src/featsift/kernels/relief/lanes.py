"""Approximate distances between many rows, on lanes of 16 or 8 bits.

Σ|a − b| = Σa + Σb − 2·Σ min(a, b), and mismatches are columns less matches, so either distance is one "overlap" that a
vector unit adds up many lanes at a time. numba's loops do not vectorise this well, so the inner loop is written in
LLVM's portable vector types.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsift.kernels.basics import fill
from featsift.kernels.jit import inline, intrinsic, kernel, reduction

ROWS = 16  # in a block: a 512-bit vector holds the same 32-bit word of each, and a word the lanes of 2 or 4 columns
PROBES = 4  # that meet a block of rows together
DEPTH = 4  # words whose lanes are added before widening; a row has a multiple of this many
UNITS = 0xFFFF // DEPTH  # a whole range, in lane units
TILE = 512  # words of a row that are dealt with together, so that the probes stay in cache
STRETCH = 8  # blocks that stay in cache while every probe meets them
LEAST, MATCHES, BYTE_MATCHES = 0, 1, 2  # overlaps: minima of 16-bit lanes; equal 16-bit lanes; equal 8-bit lanes


def _overlap_intrinsic(matches: bool, bits: int) -> Any:
    """Make the function that adds up minima, or matches, of lanes with this many bits."""

    def plain(block: np.ndarray, probes: np.ndarray, out: np.ndarray) -> None:
        # Both become [word, row or probe, lane].
        rows, given = (np.array(words[: len(block), :, None]).view(f"u{bits // 8}") for words in (block, probes))
        out[:] = (np.equal if matches else np.minimum)(given[:, :, None], rows[:, None]).sum(axis=(0, 3))

    @intrinsic(plain)
    def overlap(context: Any, block: Any, probes: Any, out: Any) -> Any:
        """out[probe, row] = Σ over columns of min(probe, row), or of 1 for each match.

        `block` is uint32 [word, row], `probes` is uint32 [word, probe], and `out` is int32 [probe, row].
        """

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            rows, given, result = (
                context.make_array(kind)(context, builder, a) for kind, a in zip(signature.args, args, strict=True)
            )
            wide, narrow, index = (
                ir.VectorType(ir.IntType(32), ROWS),
                ir.VectorType(ir.IntType(bits), 32 // bits * ROWS),
                cgutils.intp_t,
            )
            zero, sixteen = wide([0] * ROWS), wide([16] * ROWS)
            # Summing the words and their high halves gives the sums of both halves.
            words, highs = ([cgutils.alloca_once_value(builder, zero) for _ in range(PROBES)] for _ in range(2))

            def at(array: Any, offset: Any, kind: Any) -> Any:
                return builder.bitcast(builder.gep(array.data, [offset]), kind.as_pointer())

            n_steps = builder.udiv(builder.extract_value(rows.shape, 0), index(DEPTH))
            with cgutils.for_range(builder, n_steps) as loop:
                places = [builder.add(builder.mul(loop.index, index(DEPTH)), index(k)) for k in range(DEPTH)]
                lines = [builder.load(at(rows, builder.mul(place, index(ROWS)), narrow), align=4) for place in places]
                for probe in range(PROBES):
                    total = narrow([0] * narrow.count)
                    for place, line in zip(places, lines, strict=True):
                        word = builder.load(
                            at(given, builder.add(builder.mul(place, index(PROBES)), index(probe)), wide.element)
                        )
                        spread = builder.shuffle_vector(builder.insert_element(zero, word, index(0)), zero, zero)
                        own = builder.bitcast(spread, narrow)
                        if matches:
                            total = builder.sub(total, builder.sext(builder.icmp_unsigned("==", own, line), narrow))
                        else:
                            total = builder.add(total, builder.select(builder.icmp_unsigned("<", own, line), own, line))
                    total = builder.bitcast(total, wide)
                    if bits == 8:  # the product's top byte is the sum of the four
                        total = builder.lshr(builder.mul(total, wide([0x01010101] * ROWS)), wide([24] * ROWS))
                    builder.store(builder.add(builder.load(words[probe]), total), words[probe])
                    builder.store(builder.add(builder.load(highs[probe]), builder.lshr(total, sixteen)), highs[probe])
            for probe in range(PROBES):
                high = builder.load(highs[probe])
                low = builder.sub(builder.load(words[probe]), builder.shl(high, sixteen))
                builder.store(builder.add(low, high), at(result, index(probe * ROWS), wide), align=4)
            return context.get_dummy_value()

        return types.void(block, probes, out), generate

    return overlap


_least, _matches = _overlap_intrinsic(False, 16), _overlap_intrinsic(True, 16)
_byte_matches = _overlap_intrinsic(True, 8)


class Lanes(NamedTuple):
    """One kind of column, and how its overlap enters a distance."""

    words: np.ndarray  # uint32 [row // ROWS, word, row % ROWS]
    kind: int  # LEAST, MATCHES or BYTE_MATCHES
    factor: float


class OverlapScratch(NamedTuple):
    gathered: np.ndarray  # uint32 [probe // PROBES, word of a tile, probe % PROBES]
    sums: np.ndarray  # int32 [PROBES, ROWS]


@kernel
def add_overlaps(
    given: Lanes, probes: np.ndarray, tiles: tuple[int, int], upper: bool, scratch: OverlapScratch, out: np.ndarray
) -> None:
    """Add each probe's overlap with each row, over a range of tiles, to `out` [probe, row].

    `upper` says that the probes are all the rows, so that only the upper triangle is needed.
    """
    (lanes, kind, factor), (first_tile, last_tile), (gathered, sums) = given, tiles, scratch
    for first in range(first_tile * TILE, min(last_tile * TILE, lanes.shape[1]), TILE):
        for p in range(len(probes)):
            source, target = lanes[probes[p] // ROWS, first : first + TILE], gathered[p // PROBES]
            for word in range(len(source)):
                target[word, np.uint64(p % PROBES)] = source[word, np.uint64(probes[p] % ROWS)]
        for start in range(0, len(lanes), STRETCH):
            for group in range(len(gathered)):
                own = gathered[group]
                for block in range(max(start, upper * group * PROBES // ROWS), min(start + STRETCH, len(lanes))):
                    rows = lanes[block, first : first + TILE]
                    if kind == LEAST:
                        _least(rows, own, sums)
                    elif kind == MATCHES:
                        _matches(rows, own, sums)
                    else:
                        _byte_matches(rows, own, sums)
                    for probe in range(PROBES):
                        line = out[np.uint64(group * PROBES + probe)]
                        for row in range(ROWS):
                            line[np.uint64(block * ROWS + row)] += factor * sums[probe, row]


@reduction
def _quantize(line: np.ndarray, low: np.ndarray, scale: np.ndarray, out: np.ndarray) -> tuple[float, float]:
    """Return the row's part of any distance, and its total rounding error, in lane units."""
    own = error = 0.0
    for j in range(len(low)):
        exact = (line[j] - low[j]) * scale[j] * UNITS
        missing = exact != exact  # max(z, 1 − z) = |z − ½| + ½, so a missing value sits in the middle and adds ½
        exact = UNITS / 2 if missing else exact
        exact = exact if exact > 0 else 0.0  # an outlier counts as the end of the range
        exact = exact if exact < UNITS else float(UNITS)
        rounded = np.rint(exact)
        out[j] = np.int32(rounded)
        own += rounded + (UNITS / 2 if missing else 0.0)
        error += abs(exact - rounded)
    return own, error


@inline
def _store(line: np.ndarray, n_columns: int, lanes: np.ndarray, i: int) -> None:
    """Make the start of `line` the lanes of row i, padded with zeros."""
    words, block = line.view(np.uint32), lanes[i // ROWS]
    fill(line[n_columns : len(block) * 4 // line.itemsize], 0)
    for word in range(len(block)):
        block[word, np.uint64(i % ROWS)] = words[word]


class PackedRows(NamedTuple):
    """A distance is the two rows' own parts plus the three overlaps, and is off by at most the two rows' errors."""

    numbers: Lanes
    categories: Lanes
    missing: Lanes  # marks the missing values of categorical columns
    own: np.ndarray
    errors: np.ndarray


class Packing(NamedTuple):
    """How rows become lanes."""

    low: np.ndarray  # by numeric column
    scale: np.ndarray
    inverse_sizes: np.ndarray  # 1 / V, by categorical column that has missing values
    line: np.ndarray  # scratch for a row of 16-bit lanes
    code_line: np.ndarray  # scratch for a row of category codes


@kernel
def fill_lanes(matrix: np.ndarray, rows: np.ndarray, first: int, packing: Packing, out: PackedRows) -> None:
    """Pack some rows of a matrix, as the rows from `first` on.

    The matrix has the numeric columns first, then the categorical ones with missing values, then the rest. As a code of
    its own, a missing category differs by 1, or by 0 from another missing one, where 1 − 1/V is right. With m = 1 for a
    missing value, the correction is −(m₁ + m₂)/V + min(m₁, m₂)·(1 + 1/V): a part for each row, and an overlap.
    """
    (low, scale, inverse_sizes, line, code_line), own, errors = packing, out.own, out.errors
    for i in range(first, first + len(rows)):
        row = matrix[rows[i - first]]
        part, error = _quantize(row, low, scale, line)
        _store(line, len(low), out.numbers.words, i)
        own[i], errors[i], codes = part / UNITS, error / UNITS, row[len(low) :]
        for j in range(len(codes)):
            code_line[j] = np.int32(codes[j]) if codes[j] == codes[j] else -1
        _store(code_line, len(codes), out.categories.words, i)
        for j in range(len(inverse_sizes)):
            missing = codes[j] != codes[j]
            line[j] = np.int32(np.rint(missing * (1 + inverse_sizes[j]) / 2 * UNITS))
            own[i] -= missing * inverse_sizes[j]
            errors[i] += missing * 0.5 / UNITS
        _store(line, len(inverse_sizes), out.missing.words, i)
