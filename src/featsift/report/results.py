"""The results of a study: its tables, their summaries, and their figures."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from featsift.evaluation.folds import Fold
from featsift.evaluation.significance import intervals, paired, wins_and_losses
from featsift.evaluation.stability import index_of_frequencies
from featsift.evaluation.tables import COLUMNS, SCHEME
from featsift.files.writing import read_json, replacing, write_json
from featsift.report.storage import read_table, write_table
from featsift.table.names import nearest, require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT = 1
_AT_MOST_ONE = ("accuracy", "balanced_accuracy", "roc_auc", "r2", "correlation")
_TAKEN = {"method", "low", "high", "p_value"}.union(*COLUMNS.values())


def where(frame: pd.DataFrame, **equal: Any) -> pd.DataFrame:
    """The rows whose columns have these values. A list means any of its values."""
    for column, value in equal.items():
        frame = frame[frame[column].isin(value if isinstance(value, list) else [value])]
    return frame


def most_labelled(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the largest labelled share."""
    return where(table, labelled_share=table["labelled_share"].max())


class Results:
    """What `compare` returns, and what `Results.read` finds in a study's folder.

    The summaries and figures take `metric`, by default each data set's first, and `size`, by default the mean over the
    listed sizes. They use the largest labelled share.

    Attributes
    ----------
    scores, selections, rankings, curves, timings : DataFrame
        The tables of `docs/results.md`. Each swept argument is one more column.
    study : dict
        The contents of `study.json`.
    folds : dict
        For results from `compare`, each data set's folds: `train` and `test` row numbers, `repeat` and `number`.

    Examples
    --------
    >>> import featsift as fs
    >>> sweep = {"class": "ReliefF", "n_neighbors": {"sweep": [1, 10]}}
    >>> results = fs.compare(["labor"], selectors={"RLF": sweep}, learners={"NB": "NaiveBayes"}, sizes=[4])
    >>> results.sweeps()["n_neighbors"].tolist()
    [1, 10]
    """

    def __init__(
        self,
        study: dict[str, Any],
        tables: Mapping[str, pd.DataFrame],
        *,
        folder: Path | None = None,
        folds: Mapping[str, Sequence[Fold]] | None = None,
    ) -> None:
        self.study, self.folder, self.folds = study, folder, folds or {}
        self._tables = {name: self._with_sweeps(table) for name, table in tables.items()}

    def __repr__(self) -> str:
        counts = (f"{len(self.study.get(key, ()))} {key}" for key in ("datasets", "selectors", "learners"))
        return f"<Results of {', '.join(counts)}>"

    @classmethod
    def read(cls, folder: str | Path, rev: str | None = None) -> Self:
        """The results in `folder`, or those that it had at a git revision or in a DVC experiment.

        A study that has never been run is `empty`.
        """
        if rev is not None:
            return cls._read_revision(Path(folder), rev)
        path = Path(folder, "study.json")
        study = read_json(path) if path.exists() else {"format": FORMAT}
        if study["format"] > FORMAT:
            raise ValueError(
                f"{path} has format {study['format']}, and this featsift reads up to {FORMAT}. Upgrade featsift."
            )
        # All at once, since the next run replaces the folder.
        tables = {name: read_table(path.parent, name) for name in COLUMNS if any(path.parent.glob(f"{name}.csv*"))}
        return cls(study, tables, folder=path.parent)

    @classmethod
    def _read_revision(cls, folder: Path, rev: str) -> Self:
        api = require("dvc.api", "pipeline")
        project = next((above for above in folder.resolve().parents if (above / ".dvc").is_dir()), None)
        if project is None:
            raise ValueError(f"{folder} is in no DVC project, so it has no revisions.")
        files, inside = api.DVCFileSystem(str(project), rev=rev), f"/{folder.resolve().relative_to(project).as_posix()}"
        if not files.exists(f"{inside}/study.json"):
            raise ValueError(
                f"{rev} has no results in {folder}. Those of your own data are never committed: "
                f"each run is kept in data/runs/{folder.name}/."
            )
        with tempfile.TemporaryDirectory() as copy:
            files.get(f"{inside}/", copy, recursive=True)
            results = cls.read(copy)
        results.folder = None
        return results

    def save(self, folder: str | Path) -> None:
        """Write a folder that `read` opens. It replaces earlier results there, and nothing else."""
        folder = Path(folder)
        ours = {"study.json", *(f"{name}.csv{ending}" for name in COLUMNS for ending in ("", ".gz"))}
        if folder.is_file() or {file.name for file in folder.glob("*")} - ours:
            raise ValueError(f"{folder} holds more than results, which would be lost. Give a new folder.")
        with replacing(folder.resolve()) as draft:
            draft.mkdir()
            for name, table in self._tables.items():
                write_table(draft, name, table, exact=list(self._swept()))
            write_json(draft / "study.json", self.study)

    @property
    def absent(self) -> list[str]:
        """The data sets that could not be fetched."""
        return self.study.get("absent", [])

    @property
    def empty(self) -> bool:
        """Whether no data set was evaluated."""
        return not self.study.get("datasets")

    @property
    def as_published(self) -> bool:
        """Whether the selectors followed their papers' exact rules, as all did before there was a choice."""
        return self.study.get("as_published", True)

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            raise FileNotFoundError(f"There is no table {name!r} in {self.folder or 'these results'}.")
        return self._tables[name]

    scores = property(lambda self: self.table("scores"))
    selections = property(lambda self: self.table("selections"))
    rankings = property(lambda self: self.table("rankings"))
    curves = property(lambda self: self.table("curves"))
    timings = property(lambda self: self.table("timings"))

    def by_fold(self, metric: str | None = None, size: int | None = None) -> pd.DataFrame:
        """One `score` and `n_features` for each scheme on each fold. A scheme with a size of its own is at any size."""
        scores = self._of_metric(self.scores, metric)
        if size is not None:
            if size not in set(scores["size"]):
                raise ValueError(f"The size {size} was not listed for any selector.")
            scores = scores[scores["size"].isna() | (scores["size"] == size)]
        folds = scores.groupby([*SCHEME, "metric", "repeat", "fold", "n_train", "n_test"], sort=False)
        return self._with_sweeps(folds[["n_features", "score"]].mean().reset_index())

    def means(self, metric: str | None = None, size: int | None = None, value: str = "score") -> pd.DataFrame:
        """The mean score, or with `value="n_features"` the mean size, by learner and data set, and by selector."""
        return _by_selector(self.by_fold(metric, size), value)

    def wins(self, metric: str | None = None, size: int | None = None, alpha: float = 0.05) -> pd.DataFrame:
        """By learner, each selector's wins and losses against the others on each set, by the corrected t-test."""
        learners = self.by_fold(metric, size).groupby("learner", sort=False)
        counts = {learner: wins_and_losses(own, corrected=True, alpha=alpha) for learner, own in learners}
        return pd.concat(counts, names=["learner"])

    def ranks(self, metric: str | None = None, size: int | None = None) -> pd.DataFrame:
        """By learner, each selector's mean rank, 1 being best, over the data sets on which all of them ran."""
        ranks = {learner: means.rank(axis=1, ascending=False).mean() for learner, means in self._complete(metric, size)}
        return pd.DataFrame(ranks).rename_axis(columns="learner")

    def stability(self, size: int | None = None) -> pd.DataFrame:
        """Nogueira's index of the subsets of all folds: 1 if they are equal, and about 0 if they are random."""
        kept = most_labelled(self.selections)
        kept = kept if size is None else kept[kept["size"].isna() | (kept["size"] == size)]
        n_folds = self.by_fold().groupby(SCHEME).size()
        rows = [
            (
                *key[:3],
                index_of_frequencies(own["frequency"], n_folds[key[:3]], self.study["datasets"][key[0]]["features"]),
            )
            for key, own in kept.groupby([*SCHEME, "size"], sort=False, dropna=False)
        ]
        return _by_selector(pd.DataFrame(rows, columns=[*SCHEME, "index"]), "index")

    def times(self) -> pd.DataFrame:
        """Processor seconds for one fold: to rank, to choose a size, and to fit and score the learner."""
        return _by_selector(self.timings.eval("seconds = seconds / n_folds"), "seconds")

    def sweeps(self, metric: str | None = None, size: int | None = None) -> pd.DataFrame:
        """For each scheme with swept values: those values, the mean score, and its corrected 95% interval."""
        scores = self.by_fold(metric, size)
        scores = scores[scores[list(self._swept())].notna().any(axis=1)]
        means = intervals(scores, [*SCHEME, "metric"]).drop(columns="p_value").reset_index()
        means.loc[means["metric"].isin(_AT_MOST_ONE) & (means["high"] > 1), "high"] = 1.0
        return self._with_sweeps(means)

    def against(self, other: "Results") -> pd.DataFrame:
        """These scores less the `other`'s on the same folds, for each scheme, size and metric that both have.

        `mean` is the difference. Its 95% interval and its p-value are those of the corrected resampled t-test.
        """
        for name in self.study["datasets"].keys() & other.study["datasets"].keys():
            if not _same_folds(self, other, name):
                raise ValueError(f"The two runs have different folds of {name}: its rows, `split` or `seed` changed.")
        keys = [*SCHEME, "labelled_share", "size", "metric"]
        both = pd.concat([self.scores.assign(run="this"), other.scores.assign(run="other")])
        gains = paired(both, "other", keys, on="run")
        if gains.empty:
            raise ValueError("The two runs have no data set, selector, learner, size and metric in common.")
        sides = gains.assign(this=gains["score"] + gains["baseline"], other=gains["baseline"])
        means = sides.groupby(keys, sort=False, dropna=False)[["this", "other"]].mean().reset_index()
        return means.join(intervals(gains, keys).reset_index(drop=True))

    def plot_curves(self, metric: str | None = None) -> "Figure":
        """The mean test score against the number of features, with a panel for each data set and learner."""
        return _figures().curves(self._of_metric(self.curves, metric))

    def plot_wins(self, metric: str | None = None, size: int | None = None) -> "Figure":
        return _figures().wins(self.wins(metric, size))

    def plot_critical_difference(self, metric: str | None = None, size: int | None = None) -> "Figure":
        """The mean ranks. A bar joins the selectors that Nemenyi's test cannot tell apart at 5%."""
        return _figures().critical_differences(dict(self._complete(metric, size)))

    def plot_sweeps(self, metric: str | None = None, size: int | None = None) -> "Figure":
        """The mean score against each swept argument, with a panel for each data set and argument."""
        methods = {(sweep["role"], sweep["label"]): sweep["method"] for sweep in self.study.get("sweeps", [])}
        return _figures().sweeps(self.sweeps(metric, size), list(self._swept()), methods)

    def plot_times(self) -> "Figure":
        return _figures().times(self.times())

    def figures(self) -> dict[str, "Figure"]:
        """By name, each figure that these results have enough for."""
        enough = {
            "wins": len(self.study["selectors"]) > 1,
            "critical_difference": any(_figures().can_rank(means) for _, means in self._complete(None, None)),
            "sweeps": bool(self._swept()),
        }
        names = ["wins", "critical_difference", "curves", "sweeps", "times"]
        return {name: getattr(self, f"plot_{name}")() for name in names if enough.get(name, True)}

    def export(self, folder: str | Path) -> None:
        """Write the summaries as LaTeX tables and the figures as PDF files."""
        means, metrics = self.means(), self.by_fold().groupby("dataset")["metric"].first()
        means = means.set_index(means.index.get_level_values("dataset").map(metrics).rename("metric"), append=True)
        tables = {"means": means, "wins": self.wins(), "ranks": self.ranks(), "times": self.times()}
        tables |= {"sweeps": self.sweeps().set_index(SCHEME)} if self._swept() else {}
        for name, table in tables.items():
            with replacing(Path(folder, f"{name}.tex")) as draft:
                table.to_latex(draft, float_format="%.3f", na_rep="", escape=True, encoding="utf-8")
        for name, figure in self.figures().items():
            with replacing(Path(folder, f"{name}.pdf")) as draft:
                figure.savefig(draft, format="pdf", metadata={"CreationDate": None})

    def _of_metric(self, table: pd.DataFrame, metric: str | None) -> pd.DataFrame:
        known = self.study["metrics"]
        if metric is not None and metric not in known:
            raise ValueError(f"These results have no metric {metric!r}.{nearest(metric, known)}")
        table = most_labelled(table)
        return table[table["metric"] == (metric or table.groupby("dataset")["metric"].transform("first"))]

    def _complete(self, metric: str | None, size: int | None) -> list[tuple[Any, pd.DataFrame]]:
        """Each learner's means, on the data sets where every selector that met this learner has one."""
        learners = self.means(metric, size).groupby("learner", sort=False)
        return [(learner, own.dropna(axis=1, how="all").dropna()) for learner, own in learners]

    def _swept(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """For each column of swept values: "selector" or "learner", and the value by their labels."""
        columns: dict[str, tuple[str, dict[str, Any]]] = {}
        for sweep in self.study.get("sweeps", []):
            role = sweep["role"]
            for argument, value in sweep["values"].items():
                taken = argument in _TAKEN or columns.get(argument, (role,))[0] != role
                columns.setdefault(f"{role}_{argument}" if taken else argument, (role, {}))[1][sweep["label"]] = value
        return columns

    def _with_sweeps(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(**{column: table[role].map(values) for column, (role, values) in self._swept().items()})


def _figures() -> ModuleType:
    return require("featsift.report.figures", "report")


def _by_selector(table: pd.DataFrame, value: str) -> pd.DataFrame:
    """Means of a column, by learner and data set and by selector, in the study's order."""
    means = table.groupby(["learner", "dataset", "selector"])[value].mean().unstack()
    rows = pd.MultiIndex.from_product([table["learner"].unique(), table["dataset"].unique()], names=means.index.names)
    return means.loc[rows[rows.isin(means.index)], table["selector"].unique()]


def _same_folds(first: Results, second: Results, dataset: str) -> bool:
    """By a hash of each shared repeat's rows. Older results have none, and are judged by their seed and sizes."""
    hashes = [results.study["datasets"][dataset].get("folds") for results in (first, second)]
    if all(hashes):
        return all(one == other for one, other in zip(*hashes, strict=False))
    sizes = [set(where(results.scores, dataset=dataset, repeat=0)["n_test"]) for results in (first, second)]
    return first.study["seed"] == second.study["seed"] and sizes[0] == sizes[1]
