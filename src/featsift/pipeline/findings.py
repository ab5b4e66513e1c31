"""Hands a user's study to the inquiry behind its report, with the means to run the same cells on more folds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from featsift.diagnostics.inquiry import Findings, Subject, Trials, investigate
from featsift.evaluation import protocol
from featsift.evaluation.folds import Fold, Split
from featsift.pipeline import tables
from featsift.pipeline.experiment import Experiment, Scored, make_batches
from featsift.pipeline.plan import Plan


def find(experiment: Experiment, plan: Plan, scored: Scored) -> Findings:
    dataset, problem = plan.loaded.dataset, plan.problem
    X, n_rows = dataset.X, len(dataset.y)
    subject = Subject(
        name=plan.label,
        frame=X if isinstance(X, pd.DataFrame) else pd.DataFrame(X.toarray(), columns=dataset.names),
        target=str(dataset.y.name),
        aside=dataset.set_aside,
        table=problem.table.take(np.arange(n_rows)),
        y=dataset.y.array,
        groups=dataset.groups,
        always_keep=list(plan.loaded.names[list(problem.always_keep)]),
        n_unlabelled=problem.table.shape[0] - n_rows,
        notes=dataset.notes,
        n_dropped=dataset.n_dropped,
    )
    share = max(plan.study.labelled_shares)
    scored = [item for item in scored if item[1].labelled_share == share]
    folds = list({(fold.repeat, fold.number): (fold.train, fold.test) for _, fold, _ in scored}.values())
    schemes = {(entry.selector, entry.learner): entry.scheme for entry in plan.entries}
    judges = {learner: scheme._replace(metrics=plan.metrics[:1]) for (_, learner), scheme in schemes.items()}
    inner = replace(experiment, name=f"{experiment.name}, nested", plans={plan.label: plan})

    def evaluate(splits: list[Split]) -> pd.DataFrame:
        batches = make_batches(plan, (Fold(*split, number=number) for number, split in enumerate(splits)))
        return tables.scores(plan, inner.run(batches)[plan.label])

    def rank(selector: str, learner: str, size: int | None, rows: np.ndarray) -> tuple[np.ndarray, int] | None:
        scheme, fold = schemes[selector, learner], Fold(rows, rows[:0])
        if scheme.selector is None:
            return np.arange(problem.table.shape[1]), problem.table.shape[1]
        if protocol.projects(scheme.selector):
            return None
        ranking = protocol.rank(problem, fold, scheme.selector, scheme.sizes)
        if size is None and not ranking.final and scheme.sizes == "cv":
            size = protocol.choose_size(problem, fold, scheme, problem.part(rows), ranking.order)
        return ranking.order, min(size or len(ranking.order), len(ranking.order))

    def score(learner: str, columns: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
        parts = problem.part(train, columns), problem.part(test, columns)
        return protocol.fit_and_measure(problem, Fold(train, test), judges[learner], *parts)[1][0]

    seed, workers = plan.study.seed, experiment.runner.execution.workers
    trials = Trials(folds, tables.scores(plan, scored), plan.metrics[0], evaluate, rank, score, seed, workers)
    return investigate(subject, trials)
