"""Approximate distances between many rows, on lanes of 16 or 8 bits.

Σ|a − b| = Σa + Σb − 2·Σ min(a, b), and mismatches are columns less matches, so either distance is one "overlap" that a
vector unit adds up many lanes at a time. numba's loops do not vectorise this well, so the inner loop is written in
LLVM's portable vector types.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from featsift.kernels.basics import fill
from featsift.kernels.jit import inline, kernel, reduction

ROWS = 8  # lanes are packed in uint32 [row // ROWS, word, row % ROWS]
PROBES = 4  # that meet a block of rows together
DEPTH = 4  # words whose lanes are added before widening; a row has a multiple of this many
UNITS = 0xFFFF // DEPTH  # a whole range, in lane units
TILE = 512  # words
LEAST, MATCHES, BYTE_MATCHES = 0, 1, 2


def _overlap_intrinsic(matches: bool, bits: int) -> Any:
    @intrinsic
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


@kernel
def add_overlaps(lanes: np.ndarray, probes: np.ndarray, asked: tuple, space: tuple, out: np.ndarray) -> None:
    """Add each probe's overlap with each row to `out` [probe, row].

    `asked` is the kind of overlap, a factor, a range of tiles, and whether the probes are the rows themselves, so that
    only the upper triangle is needed. `space` is uint32 [group, word of a tile, probe] and int32 [probe, row].
    """
    (kind, factor, (first_tile, last_tile), upper), (gathered, sums) = asked, space
    for first in range(first_tile * TILE, min(last_tile * TILE, lanes.shape[1]), TILE):
        for p in range(len(probes)):
            source, target = lanes[probes[p] // ROWS, first : first + TILE], gathered[p // PROBES]
            for word in range(len(source)):
                target[word, np.uint64(p % PROBES)] = source[word, np.uint64(probes[p] % ROWS)]
        for start in range(0, len(lanes), 16):  # a stretch of rows stays in cache while every probe meets it
            for group in range(len(gathered)):
                own = gathered[group]
                for block in range(max(start, upper * group * PROBES // ROWS), min(start + 16, len(lanes))):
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
        missing = exact != exact  # max(z, 1 − z) = |z − ½| + ½, so a gap sits in the middle and adds a half
        exact = UNITS / 2 if missing else exact
        rounded = np.rint(exact)
        out[j] = np.int32(rounded)
        own += rounded + (UNITS / 2 if missing else 0.0)
        error += abs(exact - rounded)
    return own, error


@inline
def _store(line: np.ndarray, n_columns: int, lanes: np.ndarray, i: int) -> None:
    words, block = line.view(np.uint32), lanes[i // ROWS]
    fill(line[n_columns : len(block) * 4 // line.itemsize], 0)
    for word in range(len(block)):
        block[word, np.uint64(i % ROWS)] = words[word]


@kernel
def fill_lanes(matrix: np.ndarray, rows: np.ndarray, first: int, columns: tuple, space: tuple, out: tuple) -> None:
    """Fill the lanes from `first` on with some rows, and give each its own part of a distance and its rounding error.

    The matrix has the numeric columns first, then the categorical ones with gaps, then the rest. As a code of its own,
    a categorical gap differs by 1, or by 0 from another gap, where 1 − 1/V is right. With m = 1 for a gap, the
    correction is −(m₁ + m₂)/V + min(m₁, m₂)·(1 + 1/V): a part for each row, and an overlap that is added.
    """
    (low, scale, inverse_sizes), (line, code_line), (near, same, has_missing, own, errors) = columns, space, out
    for i in range(first, first + len(rows)):
        row = matrix[rows[i - first]]
        part, error = _quantize(row, low, scale, line)
        _store(line, len(low), near, i)
        own[i], errors[i], codes = part / UNITS, error / UNITS, row[len(low) :]
        for j in range(len(codes)):
            code_line[j] = np.int32(codes[j]) if codes[j] == codes[j] else -1
        _store(code_line, len(codes), same, i)
        for j in range(len(inverse_sizes)):
            missing = codes[j] != codes[j]
            line[j] = np.int32(np.rint(missing * (1 + inverse_sizes[j]) / 2 * UNITS))
            own[i] -= missing * inverse_sizes[j]
            errors[i] += missing * 0.5 / UNITS
        _store(line, len(inverse_sizes), has_missing, i)
