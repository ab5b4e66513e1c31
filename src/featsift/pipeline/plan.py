"""What a study does with one data set: its schemes and its folds, with the defaults filled in."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier, is_regressor

from featsift.evaluation.defaults import Defaults, suggest
from featsift.evaluation.folds import Fold, cross_validation, holdout, withhold_labels
from featsift.evaluation.metrics import scoring, suits_numbers
from featsift.evaluation.protocol import Problem, Scheme, projects
from featsift.pipeline import fingerprints
from featsift.pipeline.estimators import build_learner, build_selector, has_own_size, uses
from featsift.pipeline.fingerprints import digest, of_reference, references
from featsift.pipeline.loading import Loaded, load_data
from featsift.pipeline.params import Estimator, Learner, Selector, Study
from featsift.pipeline.storage import Cache


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put the place in front of a user's mistake."""
    try:
        yield
    except (ValueError, OSError, SyntaxError) as error:
        raise ValueError(f"{place}: {error}") from error


class Entry(NamedTuple):
    """A scheme with its labels, and the fingerprints of all that decides its rankings and its scores."""

    selector: str
    learner: str
    scheme: Scheme
    ranking_key: str | None  # None if there is nothing to rank ahead of scoring
    score_key: str


@dataclass(frozen=True)
class Plan:
    label: str
    key: str  # of the data, and of the code that reads them and runs a cell
    loaded: Loaded
    study: Study
    defaults: Defaults
    metrics: list[str]
    entries: list[Entry]
    switched_off: list[Entry]

    @property
    def problem(self) -> Problem:
        return self.loaded.problem

    def folds(self) -> list[Fold]:
        dataset, split, seed = self.loaded.dataset, self.study.split, self.study.seed
        y, groups = dataset.y, dataset.groups
        if split.test_share or (dataset.split and not split.folds):
            folds = holdout(y, groups, split.test_share or 0, split.repeats or 1, seed, dataset.split)
        else:
            n_folds, repeats = split.folds or self.defaults.folds, split.repeats or self.defaults.repeats
            folds = cross_validation(y, groups, n_folds, repeats, seed)
        shares = sorted(set(self.study.labelled_shares))
        return [self.with_columns(fold) for fold in withhold_labels(folds, y, shares, seed)]

    def with_columns(self, fold: Fold) -> Fold:
        dataset = self.loaded.dataset
        return fold._replace(columns=dataset.columns_for(fold.train)) if dataset.min_rows else fold


def make_plan(study: Study, label: str, cache: Cache, place: str = "") -> Plan:
    """Read the data, or take them from the cache, and build the estimators. `place` starts the name of a mistake."""
    data = study.datasets[label]
    code = of_reference("featsift.pipeline.loading.load_data"), fingerprints.of_libraries()
    key = digest(code, fingerprints.of_data(data), data.model_dump(exclude={"sizes"}), study.set_aside)
    if (loaded := cache.get(key)) is None:
        with at(f"{place}datasets.{label}"):
            loaded = load_data(data, study.set_aside)
        cache.put(key, loaded)

    y, groups = loaded.dataset.y, loaded.dataset.groups
    numeric = y.dtype != "category"
    trained = y.iloc[: loaded.dataset.n_train]  # the first metric chooses sizes, so test labels must not choose it
    defaults = suggest(len(y), len(loaded.names), trained, None if groups is None else len(np.unique(groups)))
    usual = [metric for metric in defaults.metrics if metric != "roc_auc" or y.nunique() == 2]
    with at(f"{place}metrics"):
        metrics = _metrics(study.metrics or usual, numeric, y.nunique(), label)
    selectors = _chosen(study.selectors, defaults.selectors, Selector, study.with_defaults)
    specs = _chosen(study.learners, defaults.learners, Learner, study.with_defaults)
    learners = {}
    for name, spec in specs.items():
        with at(f"{place}learners.{name}"):
            learner = build_learner(spec, study.seed)
        if not (is_classifier if numeric else is_regressor)(learner):
            learners[name] = learner
    if not learners:
        raise ValueError(f"{place}learners: none of them predicts {_kind(numeric)}, as {label} needs.")

    entries: list[Entry] = []
    switched_off: list[Entry] = []
    for name, spec in selectors.items():
        for learner_name, learner in learners.items():
            if any(rule.covers(label, name, learner_name) for rule in study.skip):
                continue
            with at(f"{place}selectors.{name}"):
                selector = spec and build_selector(spec, learner, study.seed, scoring(metrics[0]))
            own = spec is None or has_own_size(spec, selector)
            sizes: Any = (spec and spec.sizes) or ("own" if own else data.sizes or study.sizes or defaults.sizes)
            scheme = Scheme(selector, learner, sizes, metrics, study.cv, study.seed, specs[learner_name].cv_sizes)
            keys = _keys(scheme, _fingerprint(spec), _fingerprint(specs[learner_name]))
            slow = not study.run_slow and any(rule.covers(label, name, learner_name) for rule in study.slow)
            (switched_off if slow else entries).append(Entry(name, learner_name, scheme, *keys))
    key = digest(key, of_reference("featsift.pipeline.estimators.build"))
    return Plan(label, key, loaded, study, defaults, metrics, entries, switched_off)


def _kind(numeric: bool) -> str:
    return "a numeric target" if numeric else "classes"


def _chosen(given: dict[str, Any], usual: dict[str, Any], kind: type[Estimator], both: bool) -> dict[str, Any]:
    parsed = {label: call and kind.model_validate(call) for label, call in usual.items()}
    return parsed | given if both or not given else given


def _metrics(given: list[str], numeric: bool, n_values: int, label: str) -> list[str]:
    """Those that suit the target: a study may mix classes and numbers."""
    metrics = [metric for metric in dict.fromkeys(given) if suits_numbers(metric) == numeric]
    if not metrics:
        raise ValueError(f"none of them suits {_kind(numeric)}, as {label} needs.")
    if "roc_auc" in metrics and n_values != 2:
        raise ValueError(f"roc_auc needs two classes, and {label} has {n_values}. Try balanced_accuracy.")
    return metrics


def _fingerprint(spec: Estimator | None) -> Any:
    return spec and [
        spec.model_dump(exclude={"sizes", "cv_sizes"}),
        [of_reference(name) for name in references(spec.call)],
    ]


def _keys(scheme: Scheme, selector: Any, learner: Any) -> tuple[str | None, str]:
    """Learners share a ranking by sharing its key."""
    score_key = digest(selector, learner, scheme.sizes, scheme.metrics, scheme.cv, scheme.seed, scheme.cv_sizes)
    if scheme.selector is None or projects(scheme.selector):
        return None, score_key
    judge = learner if uses(scheme.selector, scheme.learner) else None
    metric = scheme.metrics[0] if any(key.endswith("scoring") for key in scheme.selector.get_params()) else None
    return digest(selector, judge, metric, scheme.sizes, scheme.seed), score_key
