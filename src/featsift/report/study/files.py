"""The two files that hold a study's findings: `features.csv`, for people, and `findings.json`."""

import csv
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from featsift.report.storage import as_typed, defuse

_TEXT = ["feature", "verdict", "reason", "stand_ins", "type", "dataset"]
_NUMBERS = ["rank", "information", "fold_share", "gaps", "distinct"]
_FIRST = ["feature", "rank", "kept", "reason", "stand_ins"]


@dataclass(frozen=True)
class Case:
    """What was found on one data set: a row for each column of its file, and the other facts."""

    name: str
    features: pd.DataFrame
    facts: dict[str, Any]

    def table(self, key: str) -> pd.DataFrame:
        """A fact that is a table. JSON's nulls are gaps in numbers."""
        frame = pd.DataFrame(self.facts[key])
        return frame.astype({column: float for column in frame if frame[column].isna().any()})

    @property
    def estimate(self) -> pd.Series:
        """The headline's mean, low and high."""
        return pd.Series({key: self.facts["headline"][key] for key in ("mean", "low", "high")}, dtype=float)

    @property
    def kept(self) -> pd.DataFrame:
        return self.features[self.features["kept"]]

    @property
    def candidates(self) -> pd.DataFrame:
        """The columns that were not set aside."""
        return self.features[self.features["rank"].notna()]


def write_findings(folder: str | Path, findings: Mapping[str, tuple[pd.DataFrame, dict[str, Any]]]) -> None:
    """Write what `investigate` found on each data set."""
    # pandas writes NumPy's numbers as plain ones, and NaN as null.
    facts = pd.Series({name: facts for name, (_, facts) in findings.items()}, dtype=object).to_json()
    Path(folder, "findings.json").write_text(facts, encoding="utf-8")
    tables = [features.assign(dataset=name) for name, (features, _) in findings.items()]
    table = pd.concat(tables).round(4) if tables else pd.DataFrame(columns=[*_FIRST, "dataset"])
    table = defuse(table[[*_FIRST, *table.columns.drop(_FIRST)]])
    table.to_csv(Path(folder, "features.csv"), index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def read_findings(folder: str | Path) -> list[Case]:
    """The cases of a results folder, with names as they were typed; none if the study has not run."""
    if not Path(folder, "findings.json").exists():
        return []
    facts = json.loads(Path(folder, "findings.json").read_text(encoding="utf-8"))
    table = pd.read_csv(
        Path(folder, "features.csv"),
        dtype=dict.fromkeys(_TEXT, str),
        keep_default_na=False,
        na_values={column: [""] for column in _NUMBERS},
    ).pipe(as_typed)
    return [Case(name, table[table["dataset"] == name], own) for name, own in facts.items()]
