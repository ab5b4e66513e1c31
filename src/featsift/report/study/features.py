"""The sections about the data and its columns: what was read, the signal, the final list and its stability."""

import pandas as pd

from featsift.diagnostics import signal
from featsift.diagnostics.inquiry import NO_SELECTION
from featsift.report.display import escape, say, show_table
from featsift.report.plots import plot_bars
from featsift.report.study.figures import label, plot_shares, plot_shufflings, show
from featsift.report.study.files import Case
from featsift.report.study.words import count, held_out, listing, p_value, steadiness

MOST_ROWS = 20  # of a figure, or of a table that only gives examples
MOST_KEPT = 100
VERDICTS = {
    "kept": "on the final list",
    "covered": "informative, but one or two kept features hold most of what it tells",
    "not needed": "informative, but a list without it scored about as well",
    "no information": "alone, it tells no more than chance could",
    "set aside": "not used as a feature (section 1)",
}


def what_was_read(case: Case) -> None:
    """Rows, types, gaps, the target, and what was set aside."""
    read, columns = case.facts["read"], case.candidates
    kinds = {"number": "numbers", "category": "categories"}
    types = " and ".join(f"{kinds[kind]} ({n:,})" for kind, n in columns["type"].value_counts().items())
    say(
        f"There are {count(read['rows'], 'labelled row')}, and {count(len(case.features), 'column')} beside the "
        "target. "
        f"The features hold {types}. {_other_rows(case)}\n\n{_gaps(case)}"
    )
    if read["groups_in_both"]:
        say(f"> The test rows share {count(read['groups_in_both'], 'group')} with the rest, which may flatter them.")
    if read["notes"]:
        say("\n".join(f"- {escape(note)}" for note in read["notes"]))
    _target(case)
    aside = case.features[case.features["verdict"] == "set aside"]
    if aside.empty:
        say("No column was set aside.")
    else:
        by_reason = aside.groupby("reason", sort=False)["feature"]
        lines = "\n".join(f"- {listing(names)} ({escape(reason)})" for reason, names in by_reason)
        say(f"**Set aside: {count(len(aside), 'column')}.**\n\n{lines}")


def any_signal(case: Case) -> None:
    """The permutation test."""
    test = case.facts["signal"]
    n_shuffles = len(test["shuffled"])
    as_good = round(test["p_value"] * (n_shuffles + 1)) - 1
    say(
        f"**{'Yes' if test['found'] else 'None was found'}.** A simple model, fixed beforehand, has a held-out AUC of "
        f"{test['score']:.3f} on the true labels, and {as_good or 'none'} of the {n_shuffles} shufflings did as well: "
        f"{p_value(case)}, {'within' if test['found'] else 'above'} the {signal.LEVEL:.0%} level."
        + (" The shufflings kept the groups' structure." if case.facts["read"]["groups"] else "")
    )
    if not test["found"]:
        guess = case.facts["headline"]["guess"]
        say(
            "That does not prove that there is none: this test can miss a weak signal, or one that lies only in "
            "combinations of features."
            + (
                " The score in section 4 is above guessing, which is a reason to try again on new rows."
                if guess is not None and case.estimate["low"] > guess
                else ""
            )
        )
    show(plot_shufflings(test), "The true labels against shuffled ones")


def what_to_keep(case: Case) -> None:
    """The final list, with reasons and stand-ins, and an account of all the other columns."""
    final = case.facts["final"]
    if not case.facts["signal"]["found"]:
        say("> No signal was found, so this list may well be chance.")
    if final["selector"] == NO_SELECTION:
        say("This study has no selector that gives a list of columns, so every feature is kept.")
    else:
        say(
            f"The final scheme is {listing([final['selector']])} keeping **{count(final['n_kept'], 'feature')}**, with "
            f"the learner {listing([final['learner']])}. This is its list when it is run on all the "
            f"{'training ' * bool(case.facts['read']['test_rows'])}rows."
        )
    shown = case.table("stand_ins")
    texts = [f"{other} ({alike:.0%})" for other, alike in zip(shown["stand_in"], shown["likeness"], strict=True)]
    stand_ins = shown.assign(text=texts).groupby("feature")["text"].agg(", ".join).to_dict()
    kept = case.kept.assign(stand_ins=[stand_ins.get(name, "none") for name in case.kept["feature"]])
    headings = {"rank": "rank", "feature": "feature", "reason": "why it is kept", "stand_ins": "stand-ins (likeness)"}
    if len(kept):
        _table(kept, headings, "The final list", MOST_KEPT)
    _the_others(case)


def _the_others(case: Case) -> None:
    """An account of every column, and a closer look at the informative ones."""
    tally = case.features["verdict"].value_counts()
    account = [(verdict, tally[verdict], meaning) for verdict, meaning in VERDICTS.items() if verdict in tally]
    show_table(pd.DataFrame(account, columns=["verdict", "columns", "meaning"]), "Every column", {"columns": "{:,}"})
    blank = case.features.loc[case.features["verdict"] == "no information", "feature"]
    if 0 < len(blank) <= MOST_ROWS:
        say(f"No information: {listing(blank, MOST_ROWS)}.")
    telling = case.candidates[case.candidates["informative"]].sort_values("information", ascending=False, kind="stable")
    if not telling["kept"].all():
        _table(telling[~telling["kept"]], {"feature": "feature", "reason": "why"}, "Informative, but dropped")
    if len(telling) > 1:
        meaning = "share of the uncertainty removed (blue: kept; grey: dropped)"
        show(plot_shares(telling.head(MOST_ROWS), "information", meaning), "The features that tell most on their own")


def how_stable(case: Case) -> None:
    """How often the final scheme picks each feature across the folds, and the stability index."""
    index, n_folds = case.facts["stability"], len(held_out(case).groupby(["repeat", "fold"]))
    if index is None:
        say("The final scheme makes no choice among the features, so there is no stability to measure.")
        return
    picked = case.candidates[case.candidates["kept"] | (case.candidates["fold_share"] > 0)]
    always = case.kept[case.kept["fold_share"] == 1]
    seldom = case.kept[case.kept["fold_share"] < 0.5]
    say(
        f"**The list is {steadiness(index)}: the index is {index:.2f}.** "
        f"Of the {count(len(case.kept), 'kept feature')}, "
        f"{len(always) or 'none'} came up in all {n_folds} folds"
        + (f", and {len(seldom)} in fewer than half: {listing(seldom['feature'])}." if len(seldom) else ".")
        + f" In all, {count((picked['fold_share'] > 0).sum(), 'feature')} came up at least once."
    )
    most = picked.nlargest(MOST_ROWS + 10, "fold_share")
    title = "How often each feature was picked" + (f" (the first {len(most)})" if len(most) < len(picked) else "")
    show(plot_shares(most, "fold_share", "share of the folds (blue: kept; grey: dropped)"), title)


def _other_rows(case: Case) -> str:
    read = case.facts["read"]
    sentences = {
        "dropped_rows": "Left out for having no label: {}.",
        "test_rows": "Held back to test the final list, and used for nothing else: {}.",
        "unlabelled_rows": "Offered without labels to the selectors that can use them: {}.",
    }
    said = [sentence.format(count(read[key], "row")) for key, sentence in sentences.items() if read[key]]
    if read["groups"]:
        said.append(f"The rows fall into {count(read['groups'], 'group')}, which no fold splits.")
    return " ".join(said)


def _gaps(case: Case) -> str:
    shares = case.candidates.set_index("feature")["gaps"] / case.facts["read"]["rows"]
    worst = shares[shares > 0].sort_values(ascending=False, kind="stable")
    if worst.empty:
        return "No feature has a gap."
    examples = ", ".join(f"{listing([name])} ({share:.1%})" for name, share in worst.head(5).items())
    return (
        f"Gaps are {shares.mean():.1%} of the values, in {count(len(worst), 'feature')}"
        f"{', most of all' if len(worst) > 5 else ':'} {examples}. No row was dropped for a gap in a feature."
    )


def _target(case: Case) -> None:
    read = case.facts["read"]
    target = listing([read["target"]])
    if not read["classes"]:
        least, lower, median, upper, most = (f"{value:,.6g}" for value in read["quartiles"])
        say(
            f"The target {target} is a number, from {least} to {most}. Its median is {median}, and half of its "
            f"values lie between {lower} and {upper}."
        )
        return
    counts = pd.Series(read["classes"])
    say(
        f"The target {target} has {len(counts)} classes. The largest has {counts.max() / counts.sum():.0%} of the "
        f"rows, and the smallest {counts.min() / counts.sum():.0%} ({count(counts.min(), 'row')})."
        + (" Scores for a class so small are rough." if counts.min() < 10 else "")
    )
    ax = plot_bars(counts.head(MOST_ROWS).rename(label), "rows")
    ax.bar_label(ax.containers[0], fmt="{:,.0f}", padding=3)  # type: ignore[arg-type]
    ax.margins(x=0.1)
    show(ax, "Rows in each class" if len(counts) <= MOST_ROWS else f"Rows in the {MOST_ROWS} largest classes")


def _table(features: pd.DataFrame, headings: dict[str, str], caption: str, most: int = MOST_ROWS) -> None:
    """The first rows, with a note of how many more there are."""
    shown = features.head(most)[list(headings)].rename(columns=headings).reset_index(drop=True)
    note = f"And {len(features) - most:,} more, in features.csv." if len(features) > most else ""
    show_table(shown, caption, {"rank": "{:.0f}"}, note)
