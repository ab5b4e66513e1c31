"""Why each column is kept or dropped, and which dropped columns could stand in for a kept one.

The reasons describe the final list on the rows that chose it. They take no part in the choice or in its score.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from featsift.diagnostics.associations import ALIKE, LEVEL, ColumnEvidence
from featsift.diagnostics.refits import Refits
from featsift.measures.orders import put_first

MOST_TRIED = 3  # stand-ins for one feature
MOST_FEATURES, MOST_FOLDS, MOST_ROWS = 40, 5, 20_000  # of the fits that leave one out or swap one
LITTLE_LOSS, LITTLE_SHARE = 0.005, 0.25  # of the list's score; of the loss without the feature
NOT_CHOSEN = "cross-validation chose a list without it"


class Reasons(NamedTuple):
    features: pd.DataFrame  # a row for each column, best first
    stand_ins: pd.DataFrame  # feature, stand_in, likeness, loss


def explain(
    associations: ColumnEvidence, kept: np.ndarray, always_keep: list[str], refits: Refits, covariates: np.ndarray
) -> Reasons:
    """`kept` is in the order of the ranking. The other columns follow by their p-values."""
    names, tests = associations.table.names, associations.tests
    likeness = associations.likeness(kept[:MOST_FEATURES])
    likeness[:, kept] = 0
    losses, stand_ins = _losses(kept, likeness, refits, covariates, names)
    beyond = associations.beyond(kept)
    scope = "given the covariates" if associations.covariates.shape[1] else "on its own"
    ranking = put_first(kept, np.lexsort((-np.abs(tests.effects_), tests.p_values_)))
    reasons = [("kept", _why_kept(names[j] in always_keep, tests.q_values_[j], losses[j], scope)) for j in kept]
    for j in ranking[len(kept) :]:
        if associations.informative[j]:
            nearest = names[kept[likeness[:, j].argmax()]] if likeness[:, j].max(initial=0) >= ALIKE / 2 else None
            reasons.append(_why_dropped(float(beyond[j]), nearest))
        else:
            others = {test: q_values[j] for test, q_values in associations.other_q_values.items()}
            reasons.append(_why_not_informative(tests.q_values_[j], others, scope))
    columns = {
        "informative": associations.informative,
        "p": tests.p_values_,
        "q": tests.q_values_,
        "direction": tests.directions_,
        "loss": losses,
        "information": associations.information,
    }
    features = pd.DataFrame(reasons, columns=["verdict", "reason"]).assign(
        feature=names[ranking],
        rank=np.arange(1, len(ranking) + 1),
        kept=np.arange(len(ranking)) < len(kept),
        **{name: values[ranking] for name, values in columns.items()},
    )
    return Reasons(features, stand_ins)


def _losses(
    kept: np.ndarray, likeness: np.ndarray, refits: Refits, covariates: np.ndarray, names: np.ndarray
) -> tuple[np.ndarray, pd.DataFrame]:
    """By column, the fall in the held-out score when it is left out of the list; and the swaps that cost little."""
    whole, tried = np.union1d(kept, covariates), kept[:MOST_FEATURES]
    swaps = [
        (j, other, line[other])
        for j, line in zip(tried, likeness, strict=True)
        for other in np.argsort(-line, kind="stable")[:MOST_TRIED]
        if line[other] >= ALIKE
    ]
    lists = [whole, *(whole[whole != j] for j in tried), *(np.where(whole == j, other, whole) for j, other, _ in swaps)]
    scores = refits.cheaper(MOST_FOLDS, MOST_ROWS).scores(lists, "leave each out")
    means = pd.DataFrame(scores).mean().to_numpy()  # over the folds on which the metric is defined
    losses = np.full(len(names), np.nan)
    losses[tried] = means[0] - means[1 : len(tried) + 1]
    rows = [
        (names[j], names[other], alike, means[0] - mean)
        for (j, other, alike), mean in zip(swaps, means[len(tried) + 1 :], strict=True)
        if means[0] - mean <= max(LITTLE_LOSS * abs(means[0]), LITTLE_SHARE * losses[j])
    ]
    return losses, pd.DataFrame(rows, columns=["feature", "stand_in", "likeness", "loss"])


def _why_kept(always: bool, q: float, loss: float, scope: str) -> str:
    if always:
        return "always kept, as asked"
    if q <= LEVEL:
        return f"informative: it is associated with the target {scope}"
    rest = "though the model scores worse without it" if loss >= 2 * LITTLE_LOSS else "and it may be there by chance"
    return f"doubtful: its test finds no clear association {scope}, {rest}"


def _why_not_informative(q: float, others: dict[str, float], scope: str) -> tuple[str, str]:
    for test, other in others.items():
        if other <= LEVEL:
            found = f"its own test is not clear (q = {q:.2g}), though {test} finds an association (q = {other:.1g})"
            return "not needed", f"not needed: {found}; {NOT_CHOSEN}"
    return "no information", f"no information shown: its test finds no clear association {scope} (q = {q:.2g})"


def _why_dropped(p_beyond: float, nearest: str | None) -> tuple[str, str]:
    if p_beyond > LEVEL:
        by = f"{nearest} and the rest of the list" if nearest else "the list"
        return "covered", f"covered by {by}: the tests find nothing that it adds (p = {p_beyond:.2g})"
    if np.isnan(p_beyond):
        return "not needed", f"not needed: informative, but {NOT_CHOSEN}"
    return "not needed", f"not needed: it may add to the list (p = {p_beyond:.1g}), but {NOT_CHOSEN}"
