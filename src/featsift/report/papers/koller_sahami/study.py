"""The study's results in the terms of the paper: a direction, a blanket size and a number of features kept."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from featsift.evaluation.significance import intervals
from featsift.report.papers.paper import Paper, need
from featsift.report.results import where

ROW = ["dataset", "kept", "K"]
REUTERS = ["reuters1", "reuters2"]
LEARNERS = ["NB", "C4.5"]


@dataclass(frozen=True)
class Blankets(Paper):
    """The results of `koller_sahami`. Repetition 0 is the paper's split, and the others are random splits."""

    @cached_property
    def tables(self) -> pd.DataFrame:
        """The paper's accuracies, a row per `ROW` and learner: `none`, `forward` and `backward`."""
        published = self.published("koller-sahami").rename(columns={"blanket_size": "K"})
        return published.pivot_table("accuracy", [*ROW, "learner"], "direction", sort=False).reset_index()

    @cached_property
    def runs(self) -> pd.DataFrame:
        """Our accuracies in the columns of `tables`, a row per split too."""
        split = ["dataset", "learner", "repeat", "fold", "n_train", "n_test"]
        named = self.scores["selector"].str.extract(r"^(?P<direction>forward|backward)-K(?P<K>\d+)$")
        filtered = need(self.scores.join(named).dropna(subset=["direction", "size"]))
        filtered = filtered.assign(kept=filtered["size"].astype(int), K=filtered["K"].astype(int))
        runs = filtered.groupby([*split, "kept", "K", "direction"], sort=False)["score"].mean().unstack()
        runs = runs.reindex(columns=["forward", "backward"]).reset_index()
        return runs.merge(where(self.scores, selector="none")[[*split, "score"]], how="left").rename(
            columns={"score": "none"}
        )

    @property
    def first_split(self) -> pd.DataFrame:
        """The rows of `tables` that we have too, ours in the usual columns and the paper's in `none_paper` etc."""
        ours = where(self.runs, repeat=0, fold=0)
        return need(self.tables.merge(ours, on=[*ROW, "learner"], suffixes=("_paper", "")))

    @property
    def resplits(self) -> pd.DataFrame:
        """The `runs` on the random splits."""
        return need(self.runs[self.runs["repeat"] > 0])

    def change(self, of: str, over: str) -> pd.DataFrame:
        """Column `of` minus column `over` on the random splits, for each of the paper's rows and learners.

        The interval is for the mean over all splits of this data set. `p_corrected` allows for new data too.
        """
        keys = [*ROW, "learner"]
        rows = self.tables[keys].merge(self.resplits.assign(score=self.resplits[of] - self.resplits[over]))
        rows = need(rows.dropna(subset="score"))
        return intervals(rows, keys, corrected=False).assign(p_corrected=intervals(rows, keys)["p_value"])

    def ranking(self, dataset: str, selector: str, size: int) -> list[str]:
        """The first `size` features on the paper's split."""
        ranked = need(self.results.rankings, dataset=dataset, selector=selector)
        ranked = ranked.drop_duplicates("rank").set_index("rank")["feature"].sort_index()
        need(ranked.reset_index(), rank=size)
        return list(ranked.head(size))

    def seconds(self, dataset: str, selector: str) -> float:
        """The processor time of one ranking, as the median over the splits."""
        timed = need(self.results.timings, dataset=dataset, selector=selector)
        return float((timed["rank_seconds"] / timed["n_folds"]).median())
