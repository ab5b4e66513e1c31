"""mRMR, JMI and CMIM against the picks of the R package praznik, which expected/praznik.csv holds.

`python tests/core/test_praznik.py` makes that file again, given an Rscript that has praznik.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import featsift as fs

STORED = Path(__file__).parent / "expected" / "praznik.csv"
SHAPES = [(400, 60, 3, 2), (1000, 40, 5, 3), (3000, 120, 2, 2), (2000, 30, 14, 6)]  # rows, columns, levels, classes


def table(seed):
    n_rows, n_columns, n_levels, n_classes = SHAPES[seed]
    rng = np.random.RandomState(seed)  # its stream is frozen, as the stored picks need
    y, X = rng.randint(n_classes, size=n_rows), rng.randint(n_levels, size=(n_rows, n_columns))
    for j in range(20):
        source = X[:, j - 10] if j >= 10 else (y + j) % n_levels
        X[:, j] = np.where(rng.random_sample(n_rows) < rng.uniform(0.1, 0.7), source, X[:, j])
    return X, y


@pytest.mark.parametrize("seed", range(len(SHAPES)))
@pytest.mark.parametrize("method", ["MRMR", "JMI", "CMIM"])
def test_same_picks_in_the_same_order(seed, method):
    picks = pd.read_csv(STORED).set_index(["seed", "method"])["picks"][seed, method].split()
    assert getattr(fs, method)(len(picks), categorical_features="all", as_published=True).fit(
        *table(seed)
    ).order_.tolist() == list(map(int, picks))


if __name__ == "__main__":
    script = """d <- read.csv(commandArgs(TRUE)[1], header=FALSE, colClasses="factor")
    for (m in c("MRMR", "JMI", "CMIM"))
      cat(commandArgs(TRUE)[2], m,
          paste(getExportedValue("praznik", m)(d[-1], d[[1]], 25)$selection - 1, collapse=" "), "\\n", sep=",")"""
    lines = ["seed,method,picks\n"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "picks.R").write_text(script)
        for seed in range(len(SHAPES)):
            np.savetxt(Path(folder, "table.csv"), np.column_stack(table(seed)[::-1]), "%d", ",")
            lines.append(subprocess.check_output(["Rscript", "picks.R", "table.csv", str(seed)], cwd=folder, text=True))
    STORED.write_text("".join(lines).replace(",\n", "\n"))
