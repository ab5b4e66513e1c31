"""The sections about the columns: the final list, and its stability."""

import pandas as pd

from featsift.report.study.figures import MOST_ROWS, plot_shares
from featsift.report.study.files import NO_SELECTION, Findings
from featsift.report.study.outputs import Output, Outputs, figure, table, text
from featsift.report.study.words import (
    agreement,
    beyond_covariates,
    count,
    headline_metric,
    listing,
    model_name,
    n_folds,
    steadiness,
)

MOST_KEPT = 100
VERDICTS = {
    "kept": "on the final list",
    "covered": "informative, but tests given the list find nothing more in it",
    "not needed": "it may add to the list, but cross-validation chose a list without it",
    "no information": "its test finds no clear association, which does not prove that there is none",
    "set aside": "not used as a feature (section 1)",
}


def what_to_keep(found: Findings) -> Outputs:
    """The final list, with its tests, losses and stand-ins, and an account of all the other columns."""
    final = found.facts["final"]
    if not found.facts["signal"]["found"]:
        yield text("> No signal was found, so this list may well be chance.")
    chooser = "No selector" if final["selector"] == NO_SELECTION else listing([final["selector"]])
    yield text(
        f"{chooser} keeps **{count(final['n_kept'], 'feature')}** for {model_name(final['learner'])}, when it is run "
        f"on all the {'training ' * bool(found.facts['read']['test_rows'])}rows."
    )
    if len(found.kept):
        doubtful = found.kept["reason"].str.startswith("doubtful")
        shown = found.kept.assign(feature=found.kept["feature"].mask(doubtful, found.kept["feature"] + " †"))
        columns = {"rank": "rank", "feature": "feature", "loss": "loss without it", "q": "q", "direction": "direction"}
        note = f"The loss is the fall in {headline_metric(found)}."
        note += " Features that are alike hide each other's loss."
        if 0 < (n_measured := found.kept["loss"].count()) < len(found.kept):
            note += f" Losses and stand-ins were measured for the first {n_measured}."
        note += " † Its own test finds no clear association with the target." * bool(doubtful.any())
        yield _table(shown, columns | {"stand_ins": "stand-ins"}, "The final list", MOST_KEPT, note)
    yield from _the_others(found)


def _the_others(found: Findings) -> Outputs:
    """An account of every column, and a closer look at the informative ones."""
    tally = found.features["verdict"].value_counts()
    account = [(verdict, tally[verdict], meaning) for verdict, meaning in VERDICTS.items() if verdict in tally]
    yield table(pd.DataFrame(account, columns=["verdict", "columns", "meaning"]), "Every column", {"columns": "{:,}"})
    blank = found.features.loc[found.features["verdict"] == "no information", "feature"]
    if 0 < len(blank) <= MOST_ROWS:
        yield text(
            f"Tested one at a time, these show no clear association with the target{beyond_covariates(found)}: "
            f"{listing(blank, MOST_ROWS)}."
        )
    telling = found.candidates[found.candidates["informative"]]
    if not telling["kept"].all():
        columns = {"feature": "feature", "q": "q", "direction": "direction", "reason": "why"}
        yield _table(telling[~telling["kept"]], columns, "Informative, but dropped")
    if len(telling) > 1:
        meaning = "share of the uncertainty removed (blue: kept; grey: dropped)"
        most = telling.nlargest(MOST_ROWS, "information")
        yield figure(plot_shares(most, "information", meaning), "The features that tell most on their own")


def how_stable(found: Findings) -> Outputs:
    """How often each feature is picked across the folds, and the stability index."""
    if found.facts["stability"] is None:
        yield text("The folds make no choice among the features, so there is no stability to measure.")
        return
    picked = found.candidates[found.candidates["kept"] | (found.candidates["fold_share"] > 0)]
    always = found.kept[found.kept["fold_share"] == 1]
    seldom = found.kept[found.kept["fold_share"] < 0.5]
    yield text(
        f"{steadiness(found)}. {agreement(found)} Of the {count(len(found.kept), 'kept feature')}, "
        f"{len(always) or 'none'} came up in all {n_folds(found)} folds"
        + (f", and {len(seldom)} in fewer than half: {listing(seldom['feature'])}." if len(seldom) else ".")
        + f" In all, {count((picked['fold_share'] > 0).sum(), 'feature')} came up at least once."
    )
    most = picked.nlargest(MOST_ROWS + 10, "fold_share")
    title = "How often each feature was picked" + (f" (the first {len(most)})" if len(most) < len(picked) else "")
    yield figure(plot_shares(most, "fold_share", "share of the folds (blue: kept; grey: dropped)"), title)


def _table(
    features: pd.DataFrame, headings: dict[str, str], caption: str, most: int = MOST_ROWS, note: str = ""
) -> Output:
    """The first rows, without any column that is empty in all, and with a note of how many more there are."""
    shown = features.head(most)[list(headings)].replace("", None).dropna(axis=1, how="all")
    note += f" And {len(features) - most:,} more, in features.csv." if len(features) > most else ""
    if "q" in shown:
        shown["q"] = shown["q"].map(lambda q: "<\u00a00.0001" if q < 1e-4 else f"{q:.2g}", na_action="ignore")
    formats = {"rank": "{:.0f}", "loss without it": "{:z.3f}"}
    return table(shown.rename(columns=headings).reset_index(drop=True), caption, formats, note.strip())
