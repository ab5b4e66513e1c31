"""Orders of columns."""

from typing import Any

import numpy as np


def put_first(head: Any, order: np.ndarray) -> np.ndarray:
    """Return the columns `head`, then the others of `order`."""
    return np.concatenate([head, order[~np.isin(order, head)]]) if len(head) else order
