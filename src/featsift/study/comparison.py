"""Running a study from Python. The pipeline's stages take the same steps, one at a time and with a cache."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pydantic

from featsift.datasets import Dataset
from featsift.evaluation import experiment, tables
from featsift.evaluation.experiment import Scored, rows_digest
from featsift.evaluation.runner import Runner
from featsift.report.results import FORMAT, Results
from featsift.study.checks import check_methods, check_rows, try_arguments
from featsift.study.fingerprints import split_reference
from featsift.study.loading import from_pair
from featsift.study.plan import Plan, at, make_plan
from featsift.study.schema import BENCHMARK, Execution, InMemory, Study, first_mistake


def compare(
    datasets: Mapping[str, Any] | Sequence[str] | str,
    *,
    selectors: Mapping[str, Any] | Sequence[Any] | None = None,
    learners: Mapping[str, Any] | Sequence[Any] | None = None,
    workers: int | None = None,
    dask: str | None = None,
    **keys: Any,
) -> Results:
    """Score each selector with each learner on the same folds of each data set.

    Each score equals that of the same estimators in a scikit-learn `Pipeline`, fitted on the fold's training rows.

    Parameters
    ----------
    datasets : dict, or list of names
        By label: the name of a set in the catalogue, a pair `(X, y)`, a `Dataset`, or a dict as in `params.yaml`.
    selectors, learners : dict, or list
        By label: an estimator, a class or its name, or a dict as in `params.yaml`, whose "class" is any of those.
        The selector None keeps every feature. `{"class": "ReliefF", "n_neighbors": {"sweep": [5, 10]}}` tries each
        value. In a list, each is labelled by its class. By default, a few that suit each data set.
    workers : int
        Processes. By default one per core, once the work has taken a few seconds.
    dask : str
        The address of a Dask scheduler to send the work to.
    **keys
        The other keys of a study, with the defaults that they have in `params.yaml`: `sizes`, `split`, `metrics`,
        `cv`, `seed`, `as_published`, `labelled_shares`, `set_aside`, `with_defaults`, `skip`, `slow` and `run_slow`.

    Returns
    -------
    Results

    Examples
    --------
    >>> import featsift as fs
    >>> selectors = {"none": None, "CFS": fs.CFS()}
    >>> results = fs.compare(["vote"], selectors=selectors, learners={"NB": "NaiveBayes"}, sizes=2)
    >>> means = results.means().loc["NB", "vote"]
    >>> bool(means["CFS"] > means["none"])
    True
    """
    if not isinstance(datasets, Mapping):
        datasets = {name: name for name in ([datasets] if isinstance(datasets, str) else _names(datasets))}
    if shown := keys.keys() & {"notebook", "export"}:
        raise ValueError(f"{min(shown)} is a key for the pipeline. In Python, use the methods of the results.")
    sets = {label: _as_entry(label, data) for label, data in datasets.items()}
    methods = {"selectors": by_label(selectors), "learners": by_label(learners)}
    study = validated(Study, {"datasets": sets, "notebook": BENCHMARK} | methods | keys)
    execution = validated(Execution, {"workers": workers, "dask": dask})
    check_methods(study)
    plans = [make_plan(study, label) for label in study.datasets]
    for label, plan in zip(study.datasets, plans, strict=True):
        with at(f"datasets.{label}"):
            check_rows(study, plan)
    try_arguments(study)
    runner = Runner(workers=execution.workers, dask=execution.dask)
    results = gather("", study, plans, experiment.run([plan.experiment for plan in plans], runner))
    for message in [*left_out(plans), *runner.warnings.values()]:
        warnings.warn(message, stacklevel=2)
    return results


def by_label(methods: Any) -> dict[str, Any]:
    """One method, several or none, each under the name of its class unless a dict gives labels."""
    if methods is None or (isinstance(methods, Mapping) and "class" not in methods):
        return dict(methods or {})
    labelled: dict[str, Any] = {}
    for method in methods if isinstance(methods, list | tuple) else [methods]:
        kind = method["class"] if isinstance(method, Mapping) else method
        name = split_reference(kind)[1] if isinstance(kind, str) else getattr(kind, "__name__", type(kind).__name__)
        labelled[f"{name} {len(labelled) + 1}" if name in labelled else name] = method
    return labelled


def validated(section: type[pydantic.BaseModel], given: dict[str, Any]) -> Any:
    """Arguments from Python as a part of the schema. A mistake raises a ValueError that names the argument."""
    try:
        return section.model_validate(given)
    except pydantic.ValidationError as error:
        place, sentence = first_mistake(error)
        names = [word for word in place if isinstance(word, str)]
        if not names:
            raise ValueError(sentence) from None
        argument = ".".join(names) if names[0] in ("datasets", "selectors", "learners") else f"`{names[-1]}`"
        raise ValueError(f"{argument}: {sentence}") from None


def _names(given: Any) -> list[str]:
    if not isinstance(given, Iterable) or not all(isinstance(name, str) for name in given):
        raise ValueError('datasets: give each a label, as in {"mine": (X, y)}, or list names from the catalogue.')
    return list(given)


def _as_entry(label: str, data: Any) -> Any:
    if isinstance(data, tuple) and len(data) == 2:
        with at(f"datasets.{label}"):
            data = from_pair(*data)
    if isinstance(data, Dataset):
        return InMemory(dataset=data)
    if not isinstance(data, str | dict | None):
        raise ValueError(f"datasets.{label}: give a name from the catalogue, a pair (X, y) or a Dataset.")
    return {"catalogue": data} if isinstance(data, str) else data


def left_out(plans: Sequence[Plan]) -> Iterable[str]:
    """A sentence for each data set that has lost rows."""
    for plan in plans:
        if plan.dataset.n_dropped:
            yield f"{plan.experiment.problem.name}: {plan.dataset.n_dropped:,} rows have no label, and are left out."


def gather(name: str, study: Study, plans: Sequence[Plan], scored: Sequence[Scored]) -> Results:
    """The results of a study. Those of its data sets that have no plan were absent."""
    problems = [plan.experiment.problem for plan in plans]
    schemes = [scheme for plan in plans for scheme in plan.experiment.schemes]
    facts = {
        "format": FORMAT,
        "study": name,
        "absent": [label for label in study.datasets if label not in {problem.name for problem in problems}],
        "datasets": {plan.experiment.problem.name: _describe(plan) for plan in plans},
        "selectors": list(dict.fromkeys(scheme.selector_label for scheme in schemes)),
        "learners": list(dict.fromkeys(scheme.learner_label for scheme in schemes)),
        "metrics": list(dict.fromkeys(metric for plan in plans for metric in plan.metrics)),
        "skipped": [
            {"dataset": problem.name, "selector": scheme.selector_label, "learner": scheme.learner_label}
            for problem, plan in zip(problems, plans, strict=True)
            for scheme in plan.slow
        ],
        "seed": study.seed,
        "as_published": study.as_published,
        "sweeps": [
            {"role": role, "label": label, **entry.swept._asdict()}
            for role, entries in (("selector", study.selectors), ("learner", study.learners))
            for label, entry in entries.items()
            if entry and entry.swept
        ],
    }
    folds = {plan.experiment.problem.name: plan.experiment.folds for plan in plans}
    return Results(facts, tables.tabulate(problems, scored), folds=folds)


def _describe(plan: Plan) -> dict[str, Any]:
    problem, folds = plan.experiment.problem, plan.experiment.folds
    share = max(fold.labelled_share for fold in folds)
    repeats = range(max(fold.repeat for fold in folds) + 1)
    return {
        "rows": len(problem.labels),
        "features": problem.table.shape[1],
        "target_type": "numeric" if problem.target.is_numeric else "classes",
        "classes": problem.target.n_classes or None,
        "dropped_rows": plan.dataset.n_dropped,
        "set_aside": plan.dataset.set_aside,
        "folds": [rows_digest([f for f in folds if (f.repeat, f.labelled_share) == (r, share)])[:8] for r in repeats],
    }
