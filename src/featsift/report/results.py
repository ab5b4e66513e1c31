"""Reading the folder that the pipeline writes for a study."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

FORMAT = 1
LABELS = ("dataset", "selector", "learner", "metric", "feature")
# A spreadsheet runs a cell that starts so, quoted or not. Apostrophes count too, so that ours can be taken off again.
_FORMULA = r"['\s]*[=+\-@]"


@dataclass(frozen=True)
class Results:
    """A study's `study.json` and its tables, each read on first use."""

    folder: Path
    study: dict[str, Any]

    @classmethod
    def read(cls, folder: str | Path) -> Self:
        """The results in `folder`. A study that has never been run is `empty`."""
        path = Path(folder, "study.json")
        study = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {"format": FORMAT}
        if study["format"] > FORMAT:
            raise ValueError(
                f"{path} has format {study['format']}, and this featsift reads up to {FORMAT}. Upgrade featsift."
            )
        return cls(Path(folder), study)

    @property
    def absent(self) -> list[str]:
        """The data sets that could not be fetched."""
        return self.study.get("absent", [])

    @property
    def empty(self) -> bool:
        """Whether no data set was evaluated."""
        return not self.study.get("datasets")

    def table(self, name: str) -> pd.DataFrame:
        """`name.csv` or `name.csv.gz`. Labels stay text, even one that reads `NA` or `1`."""
        packed = self.folder / f"{name}.csv.gz"
        path = packed if packed.exists() else packed.with_suffix("")
        return as_typed(pd.read_csv(path, dtype=dict.fromkeys(LABELS, str), keep_default_na=False, na_values=[""]))

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self.table("scores")

    @cached_property
    def selections(self) -> pd.DataFrame:
        return self.table("selections")

    @cached_property
    def rankings(self) -> pd.DataFrame:
        return self.table("rankings")

    @cached_property
    def curves(self) -> pd.DataFrame:
        return self.table("curves")

    @cached_property
    def timings(self) -> pd.DataFrame:
        return self.table("timings")


def defuse(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with an apostrophe before each text that a spreadsheet would take for a formula."""
    return frame.replace(f"^(?={_FORMULA})", "'", regex=True)


def as_typed(frame: pd.DataFrame) -> pd.DataFrame:
    """The table without the apostrophes of `defuse`."""
    return frame.replace(f"^'(?={_FORMULA})", "", regex=True)


def where(frame: pd.DataFrame, **equal: Any) -> pd.DataFrame:
    """The rows whose columns have these values. A list means any of its values."""
    for column, value in equal.items():
        frame = frame[frame[column].isin(value if isinstance(value, list) else [value])]
    return frame
