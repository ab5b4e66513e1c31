"""What a study does with one data set: its schemes and its folds, with the defaults filled in."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.validation import has_fit_parameter

from featsift.datasets import Dataset
from featsift.evaluation.cache import Cache, digest
from featsift.evaluation.cells import Problem, Scheme
from featsift.evaluation.experiment import Experiment
from featsift.evaluation.folds import Fold, Split
from featsift.evaluation.foreign import is_ours, projects
from featsift.evaluation.metrics import scoring, suits_numbers
from featsift.learners.encoded import Encoded
from featsift.learners.models import TargetScale
from featsift.selectors.auto import AutoSelect
from featsift.study import fingerprints
from featsift.study.defaults import AUTOMATIC, NO_SELECTION, Defaults, for_a_report, suggest
from featsift.study.estimators import build_learner, build_selector, is_model_name
from featsift.study.loading import Prepared, load_data
from featsift.study.schema import Entry, LearnerEntry, SelectorEntry, Study, labels_of
from featsift.study.splitting import plan_folds
from featsift.table.store import Schema

TOO_WIDE_FOR_TREES = 2_000  # columns, past which a report scores "all features" with the linear model


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put the place in front of a user's mistake."""
    try:
        yield
    except (ValueError, OSError, SyntaxError) as error:
        raise ValueError(f"{place}: {error}" if place else error) from error


class Plan(NamedTuple):
    dataset: Dataset
    experiment: Experiment
    metrics: list[str]
    slow: list[Scheme]  # left out of the experiment until `run_slow` is set
    covariates: np.ndarray  # the columns of `adjust_for`, which are the problem's last
    holdout: Split | None  # the training and test rows, if there is only one split
    report_folds: list[Fold]  # of a report: the experiment's, or with a holdout, folds of its training rows
    periods: np.ndarray | None  # these three as in `Prepared`
    scale: TargetScale
    assumed: tuple[str, ...]


def make_plan(study: Study, label: str, cache: Cache | None = None, place: str = "") -> Plan:
    """Read the data and build the estimators. `place` starts the name of a mistake.

    With a cache, the keys of the cells are fingerprints of their data and code. Without, they last for this run only.
    """
    with at(f"{place}datasets.{label}" if place or not study.is_report else ""):
        prepared = _prepared(study, label, cache)
    dataset, problem, periods, scale, assumed = prepared
    y, n_columns = dataset.y, problem.table.shape[1]
    # The first metric chooses sizes, so test labels must not choose it.
    trained = problem.target.take(np.arange(dataset.n_train or len(y)))
    n_groups = None if dataset.groups is None else len(np.unique(dataset.groups))
    defaults = suggest(len(y), n_columns, trained, n_groups)
    if study.is_report:
        defaults = for_a_report(defaults, trained, n_groups, in_time_order=periods is not None)
    with at(f"{place}metrics"):
        metrics = _metrics(study.metrics or defaults.metrics, problem)
    with at(f"{place}split"):
        folds, holdout, report_folds = plan_folds(study, prepared, defaults)
    experiment = Experiment(problem, [], folds, 1) if study.is_report else Experiment(problem, [], folds)
    covariates = np.arange(n_columns - len(study.datasets[label].adjust_for), n_columns)
    plan = Plan(dataset, experiment, metrics, [], covariates, holdout, report_folds, periods, scale, assumed)

    learners = _learners(study, problem, defaults, cache, place)
    for name, entry in _selectors(study, defaults).items():
        selector = _Method(name, entry, _identity(name, entry, cache))
        for learner in learners:
            if study.is_report and entry is None and learner.entry.kind == "trees" and n_columns > TOO_WIDE_FOR_TREES:
                learner = _learner("linear", LearnerEntry.model_validate("linear"), study, problem, cache)
            cell = {label}, labels_of(name, entry), labels_of(learner.label, learner.entry)
            known = any(scheme[:2] == (name, learner.label) for scheme in experiment.schemes)
            if not known and not any(rule.covers(*cell) for rule in study.skip):
                with at(f"{place}selectors.{name}"):
                    scheme = _scheme(study, plan, defaults, selector, learner)
                slow = not study.run_slow and any(rule.covers(*cell) for rule in study.slow)
                (plan.slow if slow else experiment.schemes).append(scheme)
    return plan


class _Method(NamedTuple):
    label: str
    entry: Any
    identity: Any  # equal for methods that give equal results
    estimator: Any = None


def _prepared(study: Study, label: str, cache: Cache | None) -> Prepared:
    if cache is None:
        return load_data(study, label, uuid.uuid4().hex)
    data, code = study.datasets[label], fingerprints.of_package(without=fingerprints.AFTER_THE_CELLS)
    report = study.is_report and (study.seed, bool(study.metrics))
    key = digest(code, fingerprints.of_data(data), study.set_aside, data.max_rows and study.seed, report)
    if (prepared := cache.get(key)) is None:
        prepared = load_data(study, label, key)
        cache.put(key, prepared)
    return prepared._replace(problem=replace(prepared.problem, name=label))


def _selectors(study: Study, defaults: Defaults) -> dict[str, Any]:
    """A report has AutoSelect and no selection, and the default selectors only beside some that the user names."""
    usual = {label: call and SelectorEntry.model_validate(call) for label, call in defaults.selectors.items()}
    if study.is_report:
        own = {AUTOMATIC: SelectorEntry.model_validate(AUTOMATIC), NO_SELECTION: None}
        return own | (usual if study.with_defaults and study.selectors else {}) | study.selectors
    return usual | study.selectors if study.with_defaults or not study.selectors else study.selectors


def _learners(study: Study, problem: Problem, defaults: Defaults, cache: Cache | None, place: str) -> list[_Method]:
    """Those that can predict the target. The first is a report's model."""
    usual = {label: LearnerEntry.model_validate(call) for label, call in defaults.learners.items()}
    both = study.with_defaults and not study.is_report
    learners = []
    for label, entry in (usual | study.learners if both or not study.learners else study.learners).items():
        with at(f"{place}learners.{label}"):
            learner = _learner(label, entry, study, problem, cache)
            if not (is_classifier if problem.target.is_numeric else is_regressor)(learner.estimator):
                inner = learner.estimator.estimator if isinstance(learner.estimator, Encoded) else learner.estimator
                if problem.weights is not None and not has_fit_parameter(inner, "sample_weight"):
                    raise ValueError(f"{type(inner).__name__} takes no row weights, so it does not go with `weight`.")
                learners.append(learner)
    if not learners:
        raise ValueError(f"{place}learners: none of them predicts {_kind(problem)}, as {problem.name} needs.")
    return learners


def _learner(label: str, entry: LearnerEntry, study: Study, problem: Problem, cache: Cache | None) -> _Method:
    estimator = build_learner(entry, study, problem.target.is_numeric, len(problem.labels))
    return _Method(label, entry, (_identity(label, entry, cache), study.is_report), estimator)


def _identity(label: str, entry: Entry | None, cache: Cache | None) -> Any:
    if entry is None or cache is None:
        return entry and label
    code = [fingerprints.of_reference(name) for name in fingerprints.references(entry.call)]
    return entry.model_dump(exclude={"sizes", "cv_sizes"}), code


def _kind(problem: Problem) -> str:
    return "a numeric target" if problem.target.is_numeric else "classes"


def _metrics(given: list[str], problem: Problem) -> list[str]:
    """Those that suit the target: a study may mix classes and numbers."""
    metrics = [metric for metric in dict.fromkeys(given) if suits_numbers(metric) == problem.target.is_numeric]
    if not metrics:
        raise ValueError(f"none of them suits {_kind(problem)}, as {problem.name} needs.")
    return metrics


def _scheme(study: Study, plan: Plan, defaults: Defaults, selector: _Method, learner: _Method) -> Scheme:
    """Learners share a ranking by sharing its key."""
    data, metric = study.datasets[plan.experiment.problem.name], plan.metrics[0]
    estimator, identity, ranking_key = None, None, None
    sizes: Any = "own"
    if selector.entry:
        estimator, has_own_size, uses_learner = build_selector(
            selector.entry, learner.estimator, scoring(metric), study
        )
        identity = selector.identity
        if isinstance(estimator, AutoSelect) and uses_learner:
            identity = identity, _tell_autoselect(estimator, study, plan, selector.entry, learner.entry)
        sizes = selector.entry.sizes or ("own" if has_own_size else data.sizes or study.sizes or defaults.sizes)
        if is_ours(estimator):
            _name_columns(estimator, plan, [*data.adjust_for, *data.always_keep])
        if not projects(estimator):
            judge = learner.identity if uses_learner else None
            scored = any(key.endswith("scoring") for key in estimator.get_params())
            ranking_key = digest(identity, judge, scored and metric, sizes, study.seed, study.as_published)
    search = {"cv": study.cv, "sizes": learner.entry.cv_sizes or None, "random_state": study.seed}
    search["as_published"] = study.as_published
    key = digest(identity, learner.identity, sizes, plan.metrics, search)
    search["scoring"] = scoring(metric)
    labels = selector.label, learner.label
    return Scheme(*labels, estimator, learner.estimator, sizes, plan.metrics, search, ranking_key, key)


def _tell_autoselect(selector: AutoSelect, study: Study, plan: Plan, entry: Entry, learner: LearnerEntry) -> Any:
    """Give it "trees" or "linear" by name, with its own metric. In a report, give it the sizes. Return all that."""
    given: dict[str, Any] = {}
    if is_model_name(learner):
        given["estimator"] = learner.kind
        given |= {} if "scoring" in entry.call or (study.is_report and study.metrics) else {"scoring": None}
    sizes = study.datasets[plan.experiment.problem.name].sizes or study.sizes
    if study.is_report and isinstance(sizes, list) and selector.sizes is None:
        given["sizes"] = [size + len(plan.covariates) for size in sizes]
    selector.set_params(**given)
    return given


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
        in_order = [name for name in plan.experiment.problem.table.names if name in always_keep]
        selector.always_keep = list(dict.fromkeys([*in_order, *(selector.always_keep or ())]))
