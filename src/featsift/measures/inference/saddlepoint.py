"""The far tail of a score Σ aᵢ·eᵢ, when the eᵢ are drawn from the target's own residuals.

A normal approximation fails there if both the weights and the residuals are skewed, as with a rare word and a rare
class. The saddlepoint deviance, 2·max over t of (t·score − Σ K(t·aᵢ)), where K is the residuals' cumulant generating
function, is near chi-squared even then. For normal residuals it is the usual squared z.
"""

import numpy as np
from scipy.special import logsumexp

from featsift.measures.inference.shapes import inverse, squares

STEPS_PER_DOUBLING = 8
N_SIZES = 12 * STEPS_PER_DOUBLING  # weights of unit norm are binned by size, down to 2^-12
N_TILTS = 10 * STEPS_PER_DOUBLING  # t runs from 2^-2 to 2^8
RESIDUAL_BINS = 512


class Tail:
    """Σ K(t·aᵢ) = t² Σ aᵢ²·h(t·aᵢ), where h(s) = K(s) / s² is smooth. So a histogram of the weights is enough."""

    def __init__(self, residuals: np.ndarray) -> None:
        bins = ((residuals - residuals.min()) * (RESIDUAL_BINS / np.ptp(residuals))).astype(np.int64)
        counts = np.bincount(bins)
        values, shares = np.bincount(bins, residuals)[counts > 0] / counts[counts > 0], counts[counts > 0] / len(bins)
        values -= shares @ values
        values /= np.sqrt(shares @ values**2)
        self.tilts = 2 ** (np.arange(N_TILTS) / STEPS_PER_DOUBLING - 2)
        # Tilts and sizes are on one geometric grid, so their products are too.
        products = 2 ** (np.arange(1 - N_SIZES, N_TILTS) / STEPS_PER_DOUBLING - 2)
        place = np.arange(N_TILTS) - np.arange(N_SIZES)[:, None] + N_SIZES - 1
        halves = [logsumexp(sign * products[:, None] * values, b=shares, axis=1) / products**2 for sign in (1, -1)]
        self.table = np.vstack([half[place] for half in halves]) * self.tilts**2  # [sign and size, tilt]

    def deviance(self, weights: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """For lines of weights, and their observed scores, which are not negative, with residuals of variance 1."""
        scale = inverse(squares(weights))
        shares = weights * weights
        shares *= scale[:, None]
        smallest = 4.0 ** (-(N_SIZES - 2) / STEPS_PER_DOUBLING)
        sizes = -STEPS_PER_DOUBLING / 2 * np.log2(np.clip(shares, smallest, 1, dtype=np.float32))
        places = sizes.astype(np.int64)
        beyond = shares * (sizes - places)  # each weight is shared between the two sizes around it
        places += N_SIZES * (weights < 0)
        places += 2 * N_SIZES * np.arange(len(weights))[:, None]
        whole, moved = (
            np.bincount(places.ravel(), own.ravel(), 2 * N_SIZES * len(weights)) for own in (shares, beyond)
        )
        histogram = whole - moved + np.roll(moved, 1)
        cumulants = histogram.reshape(len(weights), 2 * N_SIZES) @ self.table
        gains = (scores * np.sqrt(scale))[:, None] * self.tilts - cumulants
        return 2 * gains.max(axis=1, initial=0)
