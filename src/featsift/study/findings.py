"""Everything that the report of a user's study says. The list is AutoSelect's, and the tests are FDRSelect's."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from featsift.diagnostics.associations import ColumnEvidence
from featsift.diagnostics.leaks import find_leaks
from featsift.diagnostics.reasons import explain
from featsift.diagnostics.refits import Refits
from featsift.diagnostics.screening import describe
from featsift.diagnostics.signal import Signal, shuffle_test
from featsift.evaluation import experiment, tables
from featsift.evaluation.cache import digest
from featsift.evaluation.cells import Scheme, fit_and_measure
from featsift.evaluation.folds import Fold
from featsift.evaluation.runner import Runner
from featsift.evaluation.significance import score_interval
from featsift.evaluation.stability import selection_frequency, stability_index
from featsift.report.study.files import ALL, CHOSEN, COVARIATES, FOREST, LASSO, NO_SELECTION, RANDOM, Findings, plain
from featsift.selectors.baselines import ForestImportance, LassoPath
from featsift.study.defaults import AUTOMATIC
from featsift.study.plan import Plan
from featsift.study.schema import Study
from featsift.table.encode import encode

RANDOM_DRAWS = 3  # in each fold
SUSPECTS, SUSPECT_ROWS = 10, 5_000  # the most informative columns, which are tried for giving the target away
PER_FOLD = ["repeat", "fold", "n_train", "n_test", "selector", "learner", "n_features", "metric", "score"]


class Analysis:
    """The report on one data set. Test rows, if it has any, score the final list and nothing else."""

    def __init__(self, study: Study, plan: Plan, runner: Runner, options_as: str) -> None:
        """`options_as` says how the report spells an option: as "arguments", "flags" or "keys"."""
        self.options_as = options_as
        self.study, self.plan, self.runner, self.problem = study, plan, runner, plan.experiment.problem
        self.experiment = replace(plan.experiment, folds=plan.report_folds)
        self.scheme = self._scheme(AUTOMATIC)
        self.refits = Refits(replace(self.experiment, schemes=[self.scheme]), runner)
        self.rows = plan.holdout[0] if plan.holdout else np.arange(len(self.problem.labels))
        self.test = plan.holdout[1] if plan.holdout else None
        self.n_features = self.problem.table.shape[1] - len(plan.covariates)  # the covariates come last

        # The final list is chosen beside those of the folds, so that they share the workers.
        final = replace(self.refits.experiment, folds=[Fold(self.rows, self.rows[:0])])
        rankings = experiment.select([final, self.refits.experiment], runner, {})
        self.columns = rankings[digest(final.batches[0][0], self.scheme.ranking_key)][0].order
        self.kept = self.columns[self.columns < self.n_features]

    def _scheme(self, selector: str) -> Scheme:
        found = [scheme for scheme in self.experiment.schemes if scheme.selector_label == selector]
        if not found or (selector == AUTOMATIC and (found[0].sizes != "own" or not found[0].ranking_key)):
            raise ValueError(
                f"The report needs its selector {selector!r}. Do not skip it, or give its label to another."
            )
        return found[0]

    def findings(self) -> Findings:
        problem, name = self.problem, self.problem.name
        scored = experiment.run(
            [replace(self.experiment, schemes=[*self.experiment.schemes, *self._rivals()])], self.runner
        )[0]
        scores = tables.scores(problem, scored).assign(
            n_features=lambda rows: rows["n_features"] - len(self.plan.covariates)
        )
        lists: list[Any] = [outcome.order for scheme, _, outcome in scored if scheme is self.scheme]
        held_out = self._against_baselines(scores)

        table = problem.part(self.rows, np.arange(self.n_features))
        given = self._covariates(self.rows), self.problem.groups_of(self.rows)
        associations = ColumnEvidence(table, problem.target.take(self.rows), *given, self.runner.workers)
        always_keep = self.study.datasets[name].always_keep
        features, stand_ins = explain(associations, self.kept, always_keep, self.refits, self.plan.covariates)
        subsets = [columns[columns < self.n_features] for columns in lists]
        features["fold_share"] = features["feature"].map(
            pd.Series(selection_frequency(subsets, self.n_features), table.names)
        )
        signal = self._signal(lists, associations.tests.q_values_.min()).as_facts()
        facts = {
            "read": self._what_was_read(),
            "leaks": self._leaks(associations),
            "signal": signal,
            "final": {"selector": AUTOMATIC, "learner": self.scheme.learner_label, "n_kept": len(self.kept)},
            "stand_ins": stand_ins.to_dict("list"),
            "headline": self._headline(held_out, signal["found"]),
            **self._on_test_rows(),
            "held_out": held_out.to_dict("list"),
            "stability": stability_index(subsets, self.n_features),
            **self._methods(scores, scored),
            "warnings": self.runner.warnings,
            "options_as": self.options_as,
        }
        return Findings(name, self._whole_file(features, stand_ins), plain(facts))

    def _rivals(self) -> list[Scheme]:
        """Forest importance and the lasso, at the size of the final list."""
        schemes, size = [], [max(len(self.columns), 1)]
        for label, ranker in (FOREST, ForestImportance), (LASSO, LassoPath):
            selector = ranker(
                random_state=self.study.seed, always_keep=self.scheme.selector.always_keep, n_jobs=1, progress=False
            )
            key = digest(label, size, self.scheme.key)
            schemes.append(
                self.scheme._replace(
                    selector_label=label, selector=selector, sizes=size, ranking_key=key, key=digest(key)
                )
            )
        return schemes

    def _against_baselines(self, scores: pd.DataFrame) -> pd.DataFrame:
        """The scores of each `line` on each fold."""
        lines = {CHOSEN: self.scheme, ALL: self._scheme(NO_SELECTION)}
        parts = {
            line: scores[(scores["selector"] == scheme.selector_label) & (scores["learner"] == scheme.learner_label)]
            for line, scheme in lines.items()
        } | {line: scores[scores["selector"] == line] for line in (FOREST, LASSO)}
        by_fold = parts[CHOSEN][parts[CHOSEN]["metric"] == self.plan.metrics[0]]
        optional = ~np.isin(self.problem.table.names, self.scheme.selector.always_keep or [])
        random, n_draws = np.random.default_rng(self.study.seed), RANDOM_DRAWS if len(self.rows) < 50_000 else 1
        draws = [
            [np.lexsort((random.random(len(optional)), optional))[: len(self.columns)] for _ in range(n_draws)]
            for _ in self.experiment.folds
        ]
        means = self.refits.scores_by_fold(draws, "random lists").mean(axis=1)
        parts[RANDOM] = by_fold.assign(score=means, n_features=len(self.kept))
        if len(self.plan.covariates):
            parts[COVARIATES] = by_fold.assign(
                score=self.refits.scores([self.plan.covariates], "covariates")[:, 0], n_features=0
            )
        return pd.concat([part[PER_FOLD].assign(line=line) for line, part in parts.items()])

    def _covariates(self, rows: np.ndarray) -> pd.DataFrame:
        """Those asked for. Rows in time order are also compared only within their period, which takes out any drift."""
        names = self.problem.table.names[self.plan.covariates]
        covariates = self.plan.dataset.extra[names].iloc[rows].reset_index(drop=True)
        periods = [] if self.plan.periods is None else [pd.Series(self.plan.periods[rows], dtype="category")]
        return pd.concat([covariates, *periods], axis=1, ignore_index=True)

    def _signal(self, lists: list[np.ndarray], least_q: float) -> Signal:
        first = [number for number, fold in enumerate(self.experiment.folds) if fold.repeat == 0]
        folds = self.experiment.folds[: len(first)]
        refits = replace(self.refits, experiment=replace(self.refits.experiment, folds=folds))
        rows, target = np.concatenate([fold.test for fold in folds]), self.problem.target
        covariates = self._covariates(rows)
        given = (
            replace(target, codes=target.codes[rows]),
            self.problem.groups_of(rows),
            encode(covariates) if covariates.shape[1] else None,
        )
        return Signal(
            *shuffle_test(refits.predictions(lists[: len(first)], "predict"), *given, self.study.seed), least_q
        )

    def _leaks(self, associations: ColumnEvidence) -> dict[str, float]:
        strongest = np.argsort(-associations.information * associations.informative, kind="stable")[:SUSPECTS]
        suspects = self.problem.table.select(np.sort(strongest[associations.informative[strongest]]))
        return find_leaks(suspects, self.problem.target, self.refits.cheaper(5, SUSPECT_ROWS).experiment.folds)

    def _headline(self, held_out: pd.DataFrame, has_signal: bool) -> dict[str, Any]:
        metric, rows = self.plan.metrics[0], np.unique(np.concatenate([fold.test for fold in self.experiment.folds]))
        own = held_out[(held_out["line"] == CHOSEN) & (held_out["metric"] == metric)]
        ratio = own["n_test"].mean() / own["n_train"].mean()
        mean, low, high = score_interval(own["score"], ratio, metric, self._class_sizes(rows))
        guess = self._guess(metric, rows)
        if not has_signal and guess is not None and not len(self.plan.covariates):
            low = min(low, guess)  # the interval may not claim what the test does not
        return {"metric": metric, "mean": mean, "low": low, "high": high, "guess": guess}

    def _class_sizes(self, rows: np.ndarray) -> np.ndarray:
        """How many independent rows or groups each class has among these rows."""
        if self.problem.target.is_numeric:
            return np.empty(0)
        units = rows if self.problem.groups is None else self.problem.groups[rows]
        return pd.Series(units).groupby(self.problem.target.codes[rows]).nunique().to_numpy()

    def _guess(self, metric: str, rows: np.ndarray) -> float | None:
        """What the best guess that ignores the features scores, where that is known."""
        if metric in ("accuracy", "balanced_accuracy"):
            counts = np.bincount(self.problem.target.codes[rows], self.problem.weights_of(rows))
            return counts.max() / counts.sum() if metric == "accuracy" else 1 / np.count_nonzero(counts)
        return {"roc_auc": 0.5, "r2": 0.0, "correlation": 0.0}.get(metric)

    def _on_test_rows(self) -> dict[str, Any]:
        if self.test is None:
            return {"test_score": None, "test_interval": None}
        parts = (self.problem.part(rows, np.sort(self.columns)) for rows in (self.rows, self.test))
        score = fit_and_measure(self.problem, Fold(self.rows, self.test), self.scheme, *parts)[1][0]
        _, low, high = score_interval([score], 0, self.plan.metrics[0], self._class_sizes(self.test))
        return {"test_score": score, "test_interval": {"low": low, "high": high}}

    def _methods(self, scores: pd.DataFrame, scored: experiment.Scored) -> dict[str, Any]:
        """If the user named selectors or further learners: each scheme at the listed size nearest to the list's."""
        scores = scores[(scores["metric"] == self.plan.metrics[0]) & ~scores["selector"].isin([FOREST, LASSO])]
        if len(self.experiment.schemes) <= 2:
            return {"methods": None}
        distance = np.abs(np.log(scores["size"] / max(len(self.columns), 1))).fillna(0)
        nearest = scores[distance == distance.groupby([scores["selector"], scores["learner"]]).transform("min")]
        sizes = scores.groupby(["selector", "learner", "size"], sort=False, dropna=False)
        picks = {
            scheme.selector_label: list(self.problem.table.names[outcome.order[outcome.order < self.n_features][:5]])
            for scheme, _, outcome in scored[::-1]
            if outcome.order is not None
        }
        return {
            "methods": nearest[PER_FOLD].to_dict("list"),
            "sizes": sizes.agg(mean=("score", "mean"), n_features=("n_features", "mean")).reset_index().to_dict("list"),
            "first_picks": dict(reversed(picks.items())),
        }

    def _what_was_read(self) -> dict[str, Any]:
        dataset, groups, test = self.plan.dataset, self.plan.dataset.groups, self.test
        y, classes = dataset.y.iloc[self.rows], self.problem.target.classes
        counts = pd.Series() if self.problem.target.is_numeric else y.value_counts()
        return {
            "target": str(y.name),
            "rows": len(dataset.y),
            "test_rows": 0 if test is None else len(test),
            "dropped_rows": dataset.n_dropped,
            "unlabelled_rows": self.problem.table.n_rows - len(dataset.y),
            "groups": None if groups is None else len(np.unique(groups[self.rows])),
            "groups_in_both": 0
            if groups is None or test is None
            else len(np.intersect1d(groups[self.rows], groups[test])),
            "in_time_order": self.plan.periods is not None,
            "assumed": list(self.plan.assumed),
            "covariates": list(self.problem.table.names[self.plan.covariates]),
            "weight": self.study.datasets[self.problem.name].weight,
            "scale": self.plan.scale.name,
            "classes": {str(name): count for name, count in counts.items() if count},
            "second_class": str(classes[1]) if classes is not None and len(classes) == 2 else None,
            "quartiles": y.quantile([0, 0.25, 0.5, 0.75, 1]).tolist() if self.problem.target.is_numeric else None,
            "notes": list(dataset.notes),
        }

    def _whole_file(self, features: pd.DataFrame, stand_ins: pd.DataFrame) -> pd.DataFrame:
        """The features with their stand-ins, then the columns that were set aside, each with its type."""
        dataset = self.plan.dataset
        aside = pd.DataFrame(
            {"feature": list(dataset.set_aside), "reason": list(dataset.set_aside.values())}, dtype=str
        )
        whole = pd.concat(
            [features, aside.assign(kept=False, informative=False, verdict="set aside")], ignore_index=True
        )
        whole["stand_ins"] = whole["feature"].map(stand_ins.groupby("feature")["stand_in"].agg(" | ".join).to_dict())
        columns = describe(dataset.X[: dataset.n_train], dataset.names)
        if dataset.extra.shape[1]:
            columns = describe(dataset.extra[: dataset.n_train]).combine_first(columns)
        whole = whole.join(columns, on="feature")
        return whole.astype({"rank": "Int64", "gaps": "Int64", "distinct": "Int64"})
