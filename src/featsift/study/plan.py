"""What a study does with one data set: its schemes and its folds, with the defaults filled in."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor

from featsift.datasets import Dataset
from featsift.evaluation.cache import Cache, digest
from featsift.evaluation.cells import Problem, Scheme
from featsift.evaluation.experiment import Experiment
from featsift.evaluation.folds import Fold, cross_validation, holdout, withhold_labels
from featsift.evaluation.foreign import is_ours, projects
from featsift.evaluation.metrics import scoring, suits_numbers
from featsift.study import fingerprints
from featsift.study.defaults import Defaults, suggest
from featsift.study.estimators import build_learner, build_selector
from featsift.study.loading import load_data
from featsift.study.schema import Entry, LearnerEntry, SelectorEntry, Study, labels_of
from featsift.table.store import Schema


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put the place in front of a user's mistake."""
    try:
        yield
    except (ValueError, OSError, SyntaxError) as error:
        raise ValueError(f"{place}: {error}") from error


class Plan(NamedTuple):
    dataset: Dataset
    experiment: Experiment
    metrics: list[str]
    slow: list[Scheme]  # left out of the experiment until `run_slow` is set


def make_plan(study: Study, label: str, cache: Cache | None = None, place: str = "") -> Plan:
    """Read the data and build the estimators. `place` starts the name of a mistake.

    With a cache, the keys of the cells are fingerprints of their data and code. Without, they last for this run only.
    """
    with at(f"{place}datasets.{label}"):
        dataset, problem = _loaded(study, label, cache)
    y, groups = dataset.y, dataset.groups
    trained = y.iloc[: dataset.n_train]  # the first metric chooses sizes, so test labels must not choose it
    defaults = suggest(len(y), problem.table.shape[1], trained, None if groups is None else len(np.unique(groups)))
    usual = [metric for metric in defaults.metrics if metric != "roc_auc" or y.nunique() == 2]
    with at(f"{place}metrics"):
        metrics = _metrics(study.metrics or usual, problem)
    with at(f"{place}split"):
        folds = _folds(study, label, dataset, defaults)
    plan = Plan(dataset, Experiment(problem, [], folds), metrics, [])

    selectors = _chosen(study.selectors, defaults.selectors, SelectorEntry, study.with_defaults)
    entries = _chosen(study.learners, defaults.learners, LearnerEntry, study.with_defaults)
    learners = {}
    for name, entry in entries.items():
        with at(f"{place}learners.{name}"):
            learner = build_learner(entry, study)
        if not (is_classifier if problem.target.is_numeric else is_regressor)(learner):
            learners[name] = _Method(name, entry, _identity(name, entry, cache), learner)
    if not learners:
        raise ValueError(f"{place}learners: none of them predicts {_kind(problem)}, as {label} needs.")
    for name, entry in selectors.items():
        selector = _Method(name, entry, _identity(name, entry, cache))
        for learner in learners.values():
            cell = {label}, labels_of(name, entry), labels_of(learner.label, learner.entry)
            if not any(rule.covers(*cell) for rule in study.skip):
                with at(f"{place}selectors.{name}"):
                    scheme = _scheme(study, plan, defaults, selector, learner)
                slow = not study.run_slow and any(rule.covers(*cell) for rule in study.slow)
                (plan.slow if slow else plan.experiment.schemes).append(scheme)
    return plan


class _Method(NamedTuple):
    label: str
    entry: Any
    identity: Any  # equal for methods that give equal results
    estimator: Any = None


def _loaded(study: Study, label: str, cache: Cache | None) -> tuple[Dataset, Problem]:
    if cache is None:
        return load_data(study, label, uuid.uuid4().hex)
    data, code = study.datasets[label], fingerprints.of_package(without=fingerprints.AFTER_THE_CELLS)
    key = digest(code, fingerprints.of_data(data), study.set_aside, data.max_rows and study.seed)
    if (loaded := cache.get(key)) is None:
        loaded = load_data(study, label, key)
        cache.put(key, loaded)
    return loaded[0], replace(loaded[1], name=label)


def _identity(label: str, entry: Entry | None, cache: Cache | None) -> Any:
    if entry is None or cache is None:
        return entry and label
    code = [fingerprints.of_reference(name) for name in fingerprints.references(entry.call)]
    return entry.model_dump(exclude={"sizes", "cv_sizes"}), code


def _kind(problem: Problem) -> str:
    return "a numeric target" if problem.target.is_numeric else "classes"


def _chosen(given: dict[str, Any], usual: dict[str, Any], kind: type[Entry], both: bool) -> dict[str, Any]:
    parsed = {label: call and kind.model_validate(call) for label, call in usual.items()}
    return parsed | given if both or not given else given


def _metrics(given: list[str], problem: Problem) -> list[str]:
    """Those that suit the target: a study may mix classes and numbers."""
    metrics = [metric for metric in dict.fromkeys(given) if suits_numbers(metric) == problem.target.is_numeric]
    if not metrics:
        raise ValueError(f"none of them suits {_kind(problem)}, as {problem.name} needs.")
    if "roc_auc" in metrics and (n_classes := problem.target.n_classes) != 2:
        raise ValueError(f"roc_auc needs two classes, and {problem.name} has {n_classes}. Try balanced_accuracy.")
    return metrics


def _folds(study: Study, label: str, dataset: Dataset, defaults: Defaults) -> list[Fold]:
    y, groups, split, seed = dataset.y, dataset.groups, study.split, study.seed
    if split.test_share or (dataset.split and not split.folds):
        folds = holdout(y, groups, split.test_share or 0, split.repeats or 1, seed, dataset.split)
    else:
        folds = cross_validation(y, groups, split.folds or defaults.folds, split.repeats or defaults.repeats, seed)
    folds = withhold_labels(folds, y, sorted(set(study.labelled_shares)), seed)
    if not dataset.min_rows:
        return list(folds)
    always = np.flatnonzero(np.isin(dataset.names, study.datasets[label].always_keep))
    return [fold._replace(columns=np.union1d(dataset.columns_for(fold.train), always)) for fold in folds]


def _scheme(study: Study, plan: Plan, defaults: Defaults, selector: _Method, learner: _Method) -> Scheme:
    """Learners share a ranking by sharing its key."""
    data, metric = study.datasets[plan.experiment.problem.name], plan.metrics[0]
    estimator, sizes, ranking_key = None, "own", None
    if selector.entry:
        estimator, has_own_size, uses_learner = build_selector(selector.entry, learner.estimator, metric, study)
        sizes = selector.entry.sizes or ("own" if has_own_size else data.sizes or study.sizes or defaults.sizes)
        if is_ours(estimator):
            _name_columns(estimator, plan, data.always_keep)
        if not projects(estimator):
            judge = learner.identity if uses_learner else None
            scored = any(key.endswith("scoring") for key in estimator.get_params())
            ranking_key = digest(selector.identity, judge, scored and metric, sizes, study.seed, study.as_published)
    search = {"cv": study.cv, "sizes": learner.entry.cv_sizes or None, "random_state": study.seed}
    search["as_published"] = study.as_published
    key = digest(selector.identity, learner.identity, sizes, plan.metrics, search)
    search["scoring"] = scoring(metric)
    labels = selector.label, learner.label
    return Scheme(*labels, estimator, learner.estimator, sizes, plan.metrics, search, ranking_key, key)


def _name_columns(selector: Any, plan: Plan, always_keep: list[str]) -> None:
    """Turn the columns in a selector's arguments into names, and add the data set's `always_keep`.

    Numbers and masks count the columns as they were given, some of which a cell may not have.
    """
    names, aside = pd.Index(plan.dataset.names), plan.dataset.set_aside
    blank = np.zeros(len(names), bool)
    schema = Schema(blank, blank, blank, labels=names)
    for key, value in selector.get_params().items():
        argument = key.rpartition("__")[2]
        keyword = argument == "categorical_features" and isinstance(value, str) and value in ("from_dtype", "all")
        if argument in ("always_keep", "categorical_features") and value is not None and not keyword:
            named = list(names[schema.find(value, argument)])
            if argument == "always_keep" and (lost := [name for name in named if name in aside]):
                raise ValueError(f"{lost[0]!r} is set aside ({aside[lost[0]]}). Give it as the data set's always_keep.")
            selector.set_params(**{key: [name for name in named if name not in aside]})
    if always_keep and not projects(selector):
        in_order = [name for name in names if name in always_keep]
        selector.always_keep = list(dict.fromkeys([*in_order, *(selector.always_keep or ())]))
