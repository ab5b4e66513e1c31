"""One function for every kind of file."""

from pathlib import Path

import pandas as pd

from featsift.table.files.arff import parse_arff
from featsift.table.files.limits import read_bytes


def read_table(path: str | Path) -> pd.DataFrame:
    """Read an ARFF or CSV file."""
    path = Path(path)
    return parse_arff(read_bytes(path)) if ".arff" in path.suffixes else pd.read_csv(path)
