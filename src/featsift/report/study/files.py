"""The two files that hold a study's findings: `features.csv`, for people, and `findings.json`."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from featsift.report.storage import as_typed, defuse

# The lines of the table of held-out scores.
CHOSEN, ALL, RANDOM = "chosen features", "all features", "random subsets"
FOREST, LASSO, COVARIATES = "forest importance", "the lasso", "covariates alone"
NO_SELECTION = "none"

_TEXT = ["feature", "verdict", "reason", "stand_ins", "direction", "type", "dataset"]
_NUMBERS = ["rank", "p", "q", "loss", "information", "fold_share", "gaps", "distinct"]
COLUMNS = ["feature", "rank", "kept", "reason", "stand_ins", "verdict", "informative", "p", "q", "direction", "loss"]
COLUMNS += ["information", "fold_share", "type", "gaps", "distinct", "dataset"]


@dataclass(frozen=True)
class Findings:
    """What was found on one data set: a row for each column of its file but the target, and the other facts."""

    name: str
    features: pd.DataFrame
    facts: dict[str, Any]

    def table(self, key: str) -> pd.DataFrame:
        """A fact that is a table. JSON's nulls are missing numbers."""
        frame = pd.DataFrame(self.facts[key])
        return frame.astype({column: float for column in frame if frame[column].isna().any()})

    def for_people(self) -> pd.DataFrame:
        """The table of `features.csv`."""
        words = {name: self.features[name].astype(object).fillna("").astype(str) for name in ("stand_ins", "direction")}
        return self.features.assign(dataset=self.name, **words)[COLUMNS]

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


def plain(facts: dict[str, Any]) -> dict[str, Any]:
    """With NumPy's numbers as Python's, and None for NaN, as they come back from `findings.json`."""
    return json.loads(json.dumps(facts, default=lambda value: value.item()), parse_constant=lambda _: None)


def write_features(path: Path, findings: Sequence[Findings]) -> None:
    table = pd.concat([one.for_people() for one in findings]) if findings else pd.DataFrame(columns=COLUMNS)
    rounded = {name: table[name].map(lambda value: float(f"{value:.4g}")) for name in ("p", "q")}
    table = defuse(table.round(4).assign(**rounded))
    table.to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def write_findings(folder: Path, findings: Sequence[Findings]) -> None:
    (folder / "findings.json").write_text(json.dumps({one.name: one.facts for one in findings}), encoding="utf-8")
    write_features(folder / "features.csv", findings)


def read_findings(folder: str | Path) -> list[Findings]:
    """Those of a results folder, with names as they were typed; none if the study has not run."""
    if not Path(folder, "findings.json").exists():
        return []
    facts = json.loads(Path(folder, "findings.json").read_text(encoding="utf-8"))
    table = pd.read_csv(
        Path(folder, "features.csv"),
        dtype=dict.fromkeys(_TEXT, str),
        keep_default_na=False,
        na_values={column: [""] for column in _NUMBERS},
    )
    table = as_typed(table).reindex(columns=COLUMNS)
    return [Findings(name, table[table["dataset"] == name], _migrated(own)) for name, own in facts.items()]


def _migrated(facts: dict[str, Any]) -> dict[str, Any]:
    """Findings of release 0.1.0 lack some facts, and tested for signal by the AUC of a simple model."""
    read: dict[str, Any] = {
        "assumed": [],
        "covariates": [],
        "in_time_order": False,
        "scale": "identity",
        "weight": None,
    }
    read["second_class"] = None
    signal = {"statistic": "held-out AUC of a simple model", "p_model": facts["signal"]["p_value"], "least_q": None}
    added: dict[str, Any] = {"options_as": "flags", "test_interval": None, "warnings": {}}
    return added | facts | {"read": read | facts["read"], "signal": signal | facts["signal"]}
