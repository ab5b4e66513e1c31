"""Hands a study of the user's data to the analysis behind its report."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featsift.diagnostics.inquiry import Findings, Subject, Trials, investigate
from featsift.evaluation.experiment import Scored
from featsift.evaluation.runner import Runner
from featsift.study.plan import Plan
from featsift.study.schema import Study


def find(study: Study, plans: Sequence[Plan], scored: Sequence[Scored], runner: Runner) -> dict[str, Findings]:
    return {
        plan.experiment.problem.name: investigate(
            _subject(study, plan), Trials.of(plan.experiment, own, runner, study.seed)
        )
        for plan, own in zip(plans, scored, strict=True)
        if own
    }


def _subject(study: Study, plan: Plan) -> Subject:
    dataset, problem = plan.dataset, plan.experiment.problem
    X, n_rows = dataset.X, len(dataset.y)
    return Subject(
        name=problem.name,
        frame=X if isinstance(X, pd.DataFrame) else pd.DataFrame(X.toarray(), columns=dataset.names),
        target=str(dataset.y.name),
        aside=dataset.set_aside,
        table=problem.table.take(np.arange(n_rows)),
        y=dataset.y.array,
        groups=dataset.groups,
        always_keep=study.datasets[problem.name].always_keep,
        n_unlabelled=problem.table.shape[0] - n_rows,
        notes=dataset.notes,
        n_dropped=dataset.n_dropped,
    )
