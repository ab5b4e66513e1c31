"""Where a project keeps things."""

import os
from pathlib import Path

PARAMS = Path("params.yaml")
WORK = Path("data/work")
CELLS = WORK / ".cells"
STAMPS = WORK / ".rendered"  # a hash of each study's rendered notebook, for the index to depend on
RESULTS = Path("data/results")
RUNS = Path("data/runs")
METRICS = Path("data/metrics")
PUBLISHED = Path("data/published")
NOTEBOOKS = Path("notebooks")
RENDERED = NOTEBOOKS / "rendered"
GUIDES = ("index", "tour", "error_rates")  # notebooks that are rendered beside the studies


def workspace() -> Path:
    """The project's own folder. `dvc exp run --queue` works in a copy of it, which lacks all that git ignores."""
    return Path(os.environ.get("DVC_ROOT", "."))
