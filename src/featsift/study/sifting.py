"""`sift`: which columns of one table to keep, with the evidence, as a report and a fitted model."""

import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from featsift.evaluation import experiment
from featsift.evaluation.runner import Runner
from featsift.files.writing import move, refuse_overwriting
from featsift.report.results import Results
from featsift.report.study.files import Findings, write_features, write_findings
from featsift.study.checks import check_methods, check_rows, try_arguments
from featsift.study.comparison import by_label, gather, validated
from featsift.study.findings import Analysis
from featsift.study.model import ListModel
from featsift.study.plan import make_plan
from featsift.study.schema import ANY_SOURCE, REPORT, Execution, InMemory, Study, unknown
from featsift.table.names import require

OUTPUTS = "report-results", "features.csv", "report.ipynb", "report.html"
_DATA_KEYS = InMemory.model_fields.keys() - ANY_SOURCE - {"path", "target", "dataset"} | {"always_keep"}
_STUDY_KEYS = {"sizes", "metrics", "seed", "set_aside"}


@dataclass(frozen=True, repr=False)
class Sifted:
    """What `sift` found. It shows itself in a notebook.

    Attributes
    ----------
    kept : list of str
        The features to keep, best first.
    features : DataFrame
        The table of `features.csv`: every column, with its verdict and its test.
    metric : str
    score : float
        The held-out score of the whole procedure, with the list chosen again in each fold.
    interval : (float, float)
        Its approximate 95% interval.
    p_value : float
        Of the test for signal.
    model : ListModel
        The learner, fitted on the kept columns and any covariates. `predict` takes a table or a file with those.
    results : Results
        The scores of every fold.
    """

    findings: Findings
    model: ListModel
    results: Results
    inputs: list[Path]

    kept = property(lambda self: self.findings.kept["feature"].tolist())
    features = property(lambda self: self.findings.for_people())
    metric = property(lambda self: self.findings.facts["headline"]["metric"])
    score = property(lambda self: float(self.findings.estimate["mean"]))
    interval = property(lambda self: tuple(self.findings.estimate[["low", "high"]].tolist()))
    p_value = property(lambda self: self.findings.facts["signal"]["p_value"])

    def __repr__(self) -> str:
        low, high = self.interval
        score = f"{self.metric} {self.score:.3f} ({low:.3f} to {high:.3f})"
        signal = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.2g}"
        return f"<Sifted: keep {len(self.kept)} of {len(self.findings.candidates):,}; {score}; {signal}>"

    def _repr_html_(self) -> str:
        page = require("featsift.report.study.page", "report")
        return page.as_html(page.as_notebook([self.findings], OUTPUTS[0]))

    def save(self, folder: str | Path) -> None:
        """Write report.html, report.ipynb, features.csv and report-results/. They replace an earlier report's."""
        with reserved(Path(folder), self.inputs) as draft:
            self.write(draft)

    def write(self, draft: Path) -> None:
        """Write those files into an empty folder."""
        results, features, notebook, html = (draft / name for name in OUTPUTS)
        self.results.save(results)
        write_findings(results, [self.findings])
        write_features(features, [self.findings])
        page = require("featsift.report.study.page", "report")
        page.write(page.as_notebook([self.findings], results.name), html, notebook)


@contextmanager
def reserved(folder: Path, inputs: Sequence[Path]) -> Iterator[Path]:
    """An empty folder for a report's files, which replace those in `folder` once the block has ended well.

    It fails at once if `folder` cannot be written, is being written by another run, or holds files that would be lost.
    """
    outputs = [folder / name for name in OUTPUTS]
    refuse_overwriting(inputs, outputs)
    if not (outputs[0] / "study.json").exists() and (taken := [output for output in outputs if output.exists()]):
        raise ValueError(f"{taken[0]} is not from an earlier report, and would be lost. Give another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise OSError(f"Another run is writing its report to {folder}. Wait for it, or give another folder.") from None
    with lock, tempfile.TemporaryDirectory(".part", ".", folder) as draft:
        yield Path(draft)
        for output in outputs:
            move(Path(draft, output.name), output)


def sift(data: Any, target: str, **options: Any) -> Sifted:
    """Find which columns of a table to keep, how well they predict, and why each of the others can go.

    Parameters
    ----------
    data : DataFrame, AnnData or path
        A table of pandas, polars or Arrow, or a file that `read_table` reads.
    target : str
        The column to predict.
    **options
        The flags of `featsift report`, with `_` for `-`. Those most often needed:

        group, time : str
            The column that marks rows of one subject; the column that orders the rows in time. Without either,
            the report looks for such dependence itself, unless `independent=True`.
        adjust_for, ignore, always_keep, categorical : list of str
            Covariates, such as the batch; columns to leave out; columns to keep in any case; numbers that are codes.
        weight : str
            A column of row weights.
        learner : "trees", "linear" or an estimator
            The model that the list is chosen for.
        selector : a selector or its name, or a list of them
            Adds a comparison of these with the usual selectors.
        test, labels : as `data`
            Held-out rows; the samples' names and their target.

    Returns
    -------
    Sifted

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=list("abcd"))
    >>> report = sift(frame.assign(y=2 * frame["c"] + frame["a"]), "y", learner="linear")
    >>> report.kept, report.p_value < 0.01
    (['c', 'a'], True)
    >>> report.model.predict(pd.DataFrame({"a": [1.0], "c": [1.0]})).round(1).tolist()
    [3.0]
    """
    return Sifting(data, target, options).run()


class Sifting:
    """The options of `sift` as a study, checked and with its data read. Nothing is fitted until `run`."""

    def __init__(self, data: Any, target: str, options: Mapping[str, Any]) -> None:
        parts: tuple[Any, ...] = _DATA_KEYS, {"folds", "repeats"}, _STUDY_KEYS, Execution.model_fields.keys()
        known = {"selector", "learner"}.union(*parts)
        if stray := options.keys() - known:
            raise unknown("option", min(stray), sorted(known))
        keys, split, settings, execution = (
            {k: options[k] for k in part if options.get(k) is not None} for part in parts
        )
        self.label = Path(data).name.partition(".")[0] if isinstance(data, str | os.PathLike) else ""
        self.label, self.data = self.label or "the table", data
        source = validated(InMemory, keys | {"path": data, "target": target})
        methods = {f"{kind}s": by_label(options.get(kind)) for kind in ("selector", "learner")}
        given = {"datasets": {self.label: source}, "split": split, "with_defaults": True, "notebook": REPORT}
        self.study, self.execution = validated(Study, given | settings | methods), validated(Execution, execution)
        self.inputs = source.files
        check_methods(self.study)
        self.plan = make_plan(self.study, self.label)
        check_rows(self.study, self.plan)

    def run(self, options_as: str = "arguments") -> Sifted:
        study, plan = self.study, self.plan
        runner = Runner(workers=self.execution.workers, dask=self.execution.dask, patience=0)  # no report is that quick
        try_arguments(study)
        analysis = Analysis(study, plan, runner, options_as)
        with warnings.catch_warnings(record=True) as caught:
            model = ListModel.of(analysis, self.data)
        runner.warnings |= {one.category.__name__: f"{one.category.__name__}: {one.message}" for one in caught}
        findings = analysis.findings()
        results = gather(self.label, study, [plan], experiment.run([plan.experiment], runner))
        return Sifted(findings, model, results, self.inputs)
