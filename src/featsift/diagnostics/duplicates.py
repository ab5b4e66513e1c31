"""Rows that are copies of each other, and groups that keep them together."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from featsift.table.encode import encode

FEW_PATTERNS = 50
CELLS_AT_ONCE = 1 << 22


def equal_rows(X: Any) -> np.ndarray:
    """A code for each row, from 0, that equal rows share. It comes from a weighted sum of their values' hashes."""
    table = encode(X)
    weights = np.random.default_rng(0).integers(2**63, size=table.shape[1], dtype=np.uint64) * np.uint64(2) + 1
    if table.is_sparse:
        matrix = sparse.csr_array(X, dtype=float, copy=True)
        matrix.eliminate_zeros()
        running = np.append(np.uint64(0), np.cumsum(pd.util.hash_array(matrix.data) * weights[matrix.indices]))
        return pd.factorize(np.diff(running[matrix.indptr]))[0]
    sums, width = np.zeros(table.n_rows, np.uint64), max(1, CELLS_AT_ONCE // table.n_rows)
    for start in range(0, table.shape[1], width):
        lines = table.lines(start, min(start + width, table.shape[1]))
        hashes = pd.util.hash_array(np.nan_to_num(lines, nan=np.inf).ravel() + 0.0).reshape(lines.shape)
        sums += (hashes * weights[start : start + width, None]).sum(axis=0)
    return pd.factorize(sums)[0]


def are_duplicates(codes: np.ndarray, X: Any) -> bool:
    """Whether equal rows should count as one observation.

    Not so if a few columns of a few values leave independent rows no way to differ: every fold needs each pattern then.
    """
    counts = np.bincount(codes)
    if counts.max() == 1:
        return False
    if len(counts) >= FEW_PATTERNS or sparse.issparse(X):
        return len(counts) >= FEW_PATTERNS
    all_repeated = len(counts) >= 10 and np.gcd.reduce(counts) > 1
    return bool(all_repeated or len(counts) < X.nunique(dropna=False).head(30).astype(float).prod() / 4)


def joined(groups: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The smallest groups that split none of either kind."""
    n_nodes = groups.max() + others.max() + 2
    links = sparse.coo_array((np.ones(len(groups)), (groups, groups.max() + 1 + others)), shape=(n_nodes, n_nodes))
    return connected_components(links, directed=False)[1][groups]
