"""Data sets whose informative features are known."""

import numpy as np
import pandas as pd

from featsift.datasets.dataset import Dataset, categorical_frame, classes

# The segments that each digit lights: top, upper left and right, middle, lower left and right, bottom.
_DIGITS = "1110111 0010010 1011101 1011011 0111010 1101011 1101111 1010010 1111111 1111011"


def make_corral(n_samples: int = 160, n_noise: int = 1, random_state: int | None = 0) -> Dataset:
    """John, Kohavi and Pfleger's Corral: the class is (A0 and A1) or (B0 and B1).

    `Correlated` matches the class in 75% of rows. Alone it is the best feature; beside the four it tells nothing.
    """
    rng = np.random.default_rng(random_state)
    bits = rng.random((n_samples, 4 + n_noise)) < 0.5
    target = bits[:, 0] & bits[:, 1] | bits[:, 2] & bits[:, 3]
    noise = ["Irrelevant"] if n_noise == 1 else _numbered("Irrelevant", n_noise)
    truth = _truth(["A0", "A1", "B0", "B1"], noise, {"Correlated": ("copy", "class")})
    return _dataset(np.column_stack([bits, _flipped(target, 0.25, rng)]), target, truth)


def make_led(n_samples: int = 3200, n_noise: int = 17, flip: float = 0.1, random_state: int | None = 0) -> Dataset:
    """Breiman's digit display: seven segments, each wrong with probability `flip`, and fair coins beside them."""
    rng = np.random.default_rng(random_state)
    digits = rng.integers(10, size=n_samples)
    lit = np.array([list(segments) for segments in _DIGITS.split()]) == "1"
    bits = np.column_stack([_flipped(lit[digits], flip, rng), rng.random((n_samples, n_noise)) < 0.5])
    return _dataset(bits, digits, _truth(_numbered("segment", 7), _numbered("noise", n_noise), {}))


def make_planted(
    n_samples: int = 600,
    n_informative: int = 10,
    n_copies: int = 4,
    n_noise: int = 150,
    flip: float = 0.1,
    random_state: int | None = 0,
) -> Dataset:
    """Independent informative bits, `n_copies` noisy copies of each, and noise, in a shuffled order of columns.

    The class is a weighted vote of the informative bits, with weights that fall from 2 to 1, plus logistic noise.
    A copy differs from its source with probability `flip`, so they share 1 - H(flip) bits of information,
    two copies of one source share 1 - H(2 flip (1 - flip)), and any other pair shares none.
    """
    rng = np.random.default_rng(random_state)
    signals = rng.random((n_samples, n_informative)) < 0.5
    target = (2.0 * signals - 1) @ np.linspace(2, 1, n_informative) + rng.logistic(size=n_samples) > 0
    copies = _flipped(signals.repeat(n_copies, axis=1), flip, rng)
    bits = np.column_stack([signals, rng.random((n_samples, n_noise)) < 0.5, copies])
    sources = _numbered("signal", n_informative)
    copied = {name: ("copy", source) for source in sources for name in _numbered(f"{source}_copy", n_copies)}
    truth = _truth(sources, _numbered("noise", n_noise), copied)
    order = rng.permutation(len(truth))  # ties go to the earlier column, which must not favour the signals
    return _dataset(bits[:, order], target, truth.iloc[order])


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{number}" for number in range(1, count + 1)]


def _flipped(bits: np.ndarray, probability: float, rng: np.random.Generator) -> np.ndarray:
    if not 0 <= probability <= 1:
        raise ValueError(f"flip is a probability, from 0 to 1, and not {probability}.")
    return bits ^ (rng.random(bits.shape) < probability)


def _truth(informative: list[str], noise: list[str], copies: dict[str, tuple[str, str]]) -> pd.DataFrame:
    roles = {name: ("informative", name) for name in informative} | dict.fromkeys(noise, ("noise", "")) | copies
    return pd.DataFrame.from_dict(roles, orient="index", columns=["role", "source"])


def _dataset(bits: np.ndarray, target: np.ndarray, truth: pd.DataFrame) -> Dataset:
    return Dataset(categorical_frame(bits, list(truth.index)), classes(target.astype(int)), truth=truth)
