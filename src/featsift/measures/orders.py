"""Orders of columns."""

from typing import Any

import numpy as np


def put_first(head: Any, order: np.ndarray) -> np.ndarray:
    """Return the columns `head`, then the others of `order`."""
    return np.concatenate([head, order[~np.isin(order, head)]]) if len(head) else order


def scores_of(ranker: Any) -> np.ndarray | None:
    """Return what another library's fitted ranker makes of each column, higher being better, if it tells."""
    for name, sign in (("ranking_", -1), ("scores_", 1), ("feature_importances_", 1)):
        if hasattr(ranker, name):
            return np.nan_to_num(
                sign * np.asarray(getattr(ranker, name), float), nan=-1e300, posinf=1e300, neginf=-1e300
            )
    return None
