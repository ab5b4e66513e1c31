"""Text columns that are encoded together, against the same columns one at a time."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from featsift.table import columns
from featsift.table.encode import encode, encode_like


def calls(seed, words, dtype):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(np.array(words, object)[rng.integers(0, 1 + np.arange(9) % len(words), (30, 9))], dtype=object)
    return frame.mask(rng.random(frame.shape) < np.linspace(0, 1, 9)).astype(dtype)


@pytest.mark.parametrize("dtype", [object, "string"])
@pytest.mark.parametrize("words", [["GG", "AG", "", "AA"], ["b", 1, "a"]])
def test_together_equals_one_at_a_time(dtype, words, monkeypatch):
    found = []
    for cells in (120, 0):
        monkeypatch.setattr(columns, "CELLS_AT_ONCE", cells)
        table = encode(calls(0, words, dtype))
        new = encode_like(calls(1, ["new", *words], dtype), table.schema)
        found.append((table, new))
    for together, alone in zip(*found, strict=True):
        assert_array_equal(together.lines(0, 9), alone.lines(0, 9))
        assert_array_equal(together.schema.ordered, alone.schema.ordered)
        pd.testing.assert_frame_equal(together.to_data(), alone.to_data())
