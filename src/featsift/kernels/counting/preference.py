"""Which column wins a tie: the one with more evidence, then the wider margin, then the higher hash of its cells."""

import numpy as np

from featsift.kernels.basics import scramble, tolerance
from featsift.kernels.counting.chance import NO_EVIDENCE, normal_deviate
from featsift.kernels.counting.coded import BYTES, LISTED, Coded
from featsift.kernels.jit import inline, kernel

MARGIN_BITS, HASH_BITS = 16, 22  # of a preference, whose other bits hold the evidence
EVIDENCE_STEPS = 4096  # for each unit of a normal deviate
MOST_EVIDENCE = 8000.0
LOW_HALF, HALF = np.uint64(0xFFFFFFFF), np.uint64(32)


@kernel
def weigh_rows(bounds: np.ndarray, seeds: np.ndarray, by_half_word: np.ndarray, by_row: np.ndarray) -> None:
    """Give each stored row a random weight, such that 32 rows of a plane are weighed by one multiplication.

    `seeds` has a number for each group of rows that does not depend on how the classes are named.
    """
    for group in range(len(seeds)):
        for half in range(2 * (bounds[1, group + 1] - bounds[1, group])):
            by_half_word[2 * bounds[1, group] + half] = scramble(np.uint64(seeds[group] << 32 | half))
        for k in range(bounds[0, group + 1] - bounds[0, group] if len(by_row) else 0):
            by_row[bounds[0, group] + k] = by_half_word[2 * bounds[1, group] + (k >> 5)] << np.uint64(k & 31)


@inline
def _hash(coded: Coded, j: int, by_half_word: np.ndarray, by_row: np.ndarray, sums: np.ndarray) -> np.uint64:
    """Hash how column j divides the rows, whatever its storage and the numbers of its levels.

    `sums[0]` is the weight of all rows, and the other entries are zero between calls.
    """
    feature = coded.features[j]
    if feature.form == LISTED:
        for entry in range(feature.start, feature.start + feature["size"]):
            sums[coded.listed[entry, 1] + 1] += by_row[coded.listed[entry, 0]]
    elif feature.form == BYTES:
        codes = coded.codes[feature.start]
        for row in range(len(codes)):
            sums[codes[row] + 1] += by_row[row]
        sums[1] = 0
    else:
        for level in range(1, feature.levels):
            plane, total = coded.planes[feature.start + level - 1], np.uint64(0)
            for word in range(len(plane)):
                total += (plane[word] & LOW_HALF) * by_half_word[2 * word]
                total += (plane[word] >> HALF) * by_half_word[2 * word + 1]
            sums[level + 1] = total
    rest, result = sums[0], np.uint64(0)
    for level in range(1, feature.levels):
        if sums[level + 1]:
            result += scramble(sums[level + 1])
            rest -= sums[level + 1]
            sums[level + 1] = 0
    return result + scramble(rest) if rest else result


@kernel
def preferences(
    coded: Coded,
    n_classes: int,
    trends: np.ndarray,
    weights: tuple[np.ndarray, np.ndarray, np.ndarray],
    evidence: np.ndarray,
    out: np.ndarray,
) -> None:
    """Raise each column's `evidence` to that of its trend, and write its preference, which is 0 for a constant.

    `trends` is empty or as in `Cuts`, and `weights` has the three arrays that `_hash` takes.
    """
    by_half_word, by_row, sums = weights
    for j in range(len(out)):
        varies, margin, mixed = coded.features[j].used > 1, 0, _hash(coded, j, by_half_word, by_row, sums)
        if len(trends) and trends[j].fingerprint:
            evidence[j] = max(evidence[j], normal_deviate(trends[j].statistic, n_classes - 1.0))
            varies, margin = (
                True,
                int(trends[j].margin * ((1 << MARGIN_BITS) - 1) + 0.4321),
            )  # no round share is on an edge
            mixed += trends[j].fingerprint
        steps = 1 + int((min(evidence[j], MOST_EVIDENCE) - NO_EVIDENCE) * EVIDENCE_STEPS)
        last_bits = int(mixed >> np.uint64(64 - HASH_BITS))
        out[j] = ((steps << MARGIN_BITS | margin) << HASH_BITS | last_bits) if varies else 0


@kernel
def preferred_best(scores: np.ndarray, candidates: np.ndarray, preference: np.ndarray) -> int:
    """Return the most preferred of the candidates whose score ties with their highest, and of equals the first."""
    best, pick = -np.inf, -1
    for j in candidates:
        best = max(best, scores[np.uint64(j)])
    floor = best - tolerance(best)
    for j in candidates:
        if scores[np.uint64(j)] >= floor and (pick < 0 or preference[j] > preference[pick]):
            pick = j
    return pick
