"""A folder of results: its tables as CSV files, in which a user's text stays text."""

import gzip
from collections.abc import Collection
from pathlib import Path

import pandas as pd

LABELS = ("dataset", "selector", "learner", "metric", "feature")
DIGITS = {"scores": 8, "curves": 5}  # significant; 4 elsewhere
LARGE = 1_000_000  # bytes, past which a file is gzipped
# A spreadsheet runs a cell that starts so, quoted or not. Apostrophes count too, so that ours can be taken off again.
_FORMULA = r"['\s]*[=+\-@]"


def read_table(folder: Path, name: str) -> pd.DataFrame:
    """`name.csv` or `name.csv.gz`. Labels stay text, even one that reads `NA` or `1`."""
    packed = folder / f"{name}.csv.gz"
    path = packed if packed.exists() else packed.with_suffix("")
    return as_typed(pd.read_csv(path, dtype=dict.fromkeys(LABELS, str), keep_default_na=False, na_values=[""]))


def write_table(folder: Path, name: str, table: pd.DataFrame, exact: Collection[str] = ()) -> None:
    """Numbers are rounded, but for those in the columns `exact`."""
    kinds = {column: "Int64" for column in ("size", "tree_size") if column in table} | dict.fromkeys(exact, object)
    digits = f"%.{DIGITS.get(name, 4)}g"
    text = defuse(table).astype(kinds).to_csv(index=False, float_format=digits, lineterminator="\n").encode()
    packed = len(text) > LARGE and name != "scores"
    (folder / f"{name}.csv{'.gz' * packed}").write_bytes(gzip.compress(text, mtime=0) if packed else text)


def defuse(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with an apostrophe before each text that a spreadsheet would take for a formula."""
    return frame.replace(f"^(?={_FORMULA})", "'", regex=True)


def as_typed(frame: pd.DataFrame) -> pd.DataFrame:
    """The table without the apostrophes of `defuse`."""
    return frame.replace(f"^'(?={_FORMULA})", "", regex=True)
