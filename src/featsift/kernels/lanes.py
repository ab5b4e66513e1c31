"""Approximate distances between many rows, on 16-bit lanes.

Σ|a − b| = Σa + Σb − 2·Σ min(a, b), and mismatches are columns less matches, so either distance is one "overlap" that a
vector unit adds up sixteen lanes at a time. numba's loops do not vectorise this well, so the inner loop is written in
LLVM's portable vector types.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .basics import fill
from .jit import inline, kernel, reduction

ROWS = 8  # lanes are uint16 [row // ROWS, column // 2, row % ROWS, column % 2]
PROBES = 4  # that meet a block of rows together
DEPTH = 4  # lanes added before widening; it also makes columns come in multiples of 2 × DEPTH
UNITS = 0xFFFF // DEPTH  # a whole range, in lane units
TILE_PAIRS = 512


def _overlap_intrinsic(matches: bool) -> Any:
    @intrinsic
    def overlap(context: Any, block: Any, probes: Any, out: Any) -> Any:
        """out[probe, row] = Σ over columns of min(probe, row), or of 1 for each match.

        `block` is uint32 [pair, row], `probes` is uint32 [pair, probe], and `out` is int32 [probe, row].
        """

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            rows, given, result = (
                context.make_array(kind)(context, builder, a) for kind, a in zip(signature.args, args, strict=True)
            )
            wide, narrow, index = (
                ir.VectorType(ir.IntType(32), ROWS),
                ir.VectorType(ir.IntType(16), 2 * ROWS),
                cgutils.intp_t,
            )
            zero, sixteen = wide([0] * ROWS), wide([16] * ROWS)
            # Each 32-bit word holds two lanes. Summing the words and their high halves gives both lanes' sums.
            words, highs = ([cgutils.alloca_once_value(builder, zero) for _ in range(PROBES)] for _ in range(2))

            def at(array: Any, offset: Any, kind: Any) -> Any:
                return builder.bitcast(builder.gep(array.data, [offset]), kind.as_pointer())

            n_steps = builder.udiv(builder.extract_value(rows.shape, 0), index(DEPTH))
            with cgutils.for_range(builder, n_steps) as loop:
                pairs = [builder.add(builder.mul(loop.index, index(DEPTH)), index(k)) for k in range(DEPTH)]
                lines = [builder.load(at(rows, builder.mul(pair, index(ROWS)), narrow), align=4) for pair in pairs]
                for probe in range(PROBES):
                    total = narrow([0] * 2 * ROWS)
                    for pair, line in zip(pairs, lines, strict=True):
                        word = builder.load(
                            at(given, builder.add(builder.mul(pair, index(PROBES)), index(probe)), wide.element)
                        )
                        spread = builder.shuffle_vector(builder.insert_element(zero, word, index(0)), zero, zero)
                        own = builder.bitcast(spread, narrow)
                        if matches:
                            total = builder.sub(total, builder.sext(builder.icmp_unsigned("==", own, line), narrow))
                        else:
                            total = builder.add(total, builder.select(builder.icmp_unsigned("<", own, line), own, line))
                    total = builder.bitcast(total, wide)
                    builder.store(builder.add(builder.load(words[probe]), total), words[probe])
                    builder.store(builder.add(builder.load(highs[probe]), builder.lshr(total, sixteen)), highs[probe])
            for probe in range(PROBES):
                high = builder.load(highs[probe])
                low = builder.sub(builder.load(words[probe]), builder.shl(high, sixteen))
                builder.store(builder.add(low, high), at(result, index(probe * ROWS), wide), align=4)
            return context.get_dummy_value()

        return types.void(block, probes, out), generate

    return overlap


_least, _matches = _overlap_intrinsic(False), _overlap_intrinsic(True)


@kernel
def add_overlaps(lanes: np.ndarray, probes: np.ndarray, kind: tuple, sums: np.ndarray, out: np.ndarray) -> None:
    """Add each probe's overlap with each row to `out` [probe, row]. `kind` is whether to count matches, and a factor.

    `lanes` is viewed as uint32 [block, pair, row], and `probes` likewise [group, pair, probe].
    """
    matches, factor = kind
    for first in range(0, lanes.shape[1], TILE_PAIRS):
        for start in range(0, len(lanes), 16):  # a stretch of rows stays in cache while every probe meets it
            for group in range(len(probes)):
                own = probes[group, first : first + TILE_PAIRS]
                for block in range(start, min(start + 16, len(lanes))):
                    if matches:
                        _matches(lanes[block, first : first + TILE_PAIRS], own, sums)
                    else:
                        _least(lanes[block, first : first + TILE_PAIRS], own, sums)
                    for probe in range(PROBES):
                        for row in range(ROWS):
                            out[np.uint64(group * PROBES + probe), np.uint64(block * ROWS + row)] += (
                                factor * sums[probe, row]
                            )


@reduction
def _quantize(line: np.ndarray, low: np.ndarray, scale: np.ndarray, out: np.ndarray) -> tuple[float, float]:
    """Return the row's part of any distance, and its total rounding error, in lane units."""
    own = error = 0.0
    for j in range(len(low)):
        exact = (line[j] - low[j]) * scale[j] * UNITS
        gap = exact != exact  # max(z, 1 − z) = |z − ½| + ½, so a gap sits in the middle and adds a half
        exact = UNITS / 2 if gap else exact
        rounded = np.rint(exact)
        out[j] = np.int32(rounded)
        own += rounded + (UNITS / 2 if gap else 0.0)
        error += abs(exact - rounded)
    return own, error


@inline
def _store(line: np.ndarray, n_columns: int, lanes: np.ndarray, i: int) -> None:
    pairs, block = line.view(np.uint32), lanes[i // ROWS]
    fill(line[n_columns : 2 * len(block)], 0)
    for pair in range(len(block)):
        block[pair, np.uint64(i % ROWS)] = pairs[pair]


@kernel
def fill_lanes(
    matrix: np.ndarray, order: np.ndarray, columns: tuple, span: tuple, line: np.ndarray, out: tuple
) -> None:
    """Fill the lanes of the rows `order[start:stop]`, and give each its own part of a distance and its rounding error.

    The matrix has the numeric columns first, then the categorical ones with gaps, then the rest. As a code of its own,
    a categorical gap differs by 1, or by 0 from another gap, where 1 − 1/V is right. With m = 1 for a gap, the
    correction is −(m₁ + m₂)/V + min(m₁, m₂)·(1 + 1/V): a part for each row, and an overlap that is added.
    """
    (low, scale, inverse_sizes), (start, stop), (near, same, gaps, own, errors) = columns, span, out
    for i in range(start, stop):
        row = matrix[order[i]]
        part, error = _quantize(row, low, scale, line)
        _store(line, len(low), near, i)
        own[i], errors[i], codes = part / UNITS, error / UNITS, row[len(low) :]
        for j in range(len(codes)):
            line[j] = np.int32(codes[j]) if codes[j] == codes[j] else 0xFFFF
        _store(line, len(codes), same, i)
        for j in range(len(inverse_sizes)):
            gap = codes[j] != codes[j]
            line[j] = np.int32(np.rint(gap * (1 + inverse_sizes[j]) / 2 * UNITS))
            own[i] -= gap * inverse_sizes[j]
            errors[i] += gap * 0.5 / UNITS
        _store(line, len(inverse_sizes), gaps, i)


@kernel
def gather_probes(lanes: np.ndarray, probes: np.ndarray, out: np.ndarray) -> None:
    for p in range(len(probes)):
        source, target = lanes[probes[p] // ROWS], out[p // PROBES]
        for pair in range(len(source)):
            target[pair, np.uint64(p % PROBES)] = source[pair, np.uint64(probes[p] % ROWS)]
