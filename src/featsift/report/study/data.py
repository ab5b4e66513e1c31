"""The sections about the data as a whole: what was read, and whether it holds a signal."""

import pandas as pd

from featsift.diagnostics.signal import LEVEL
from featsift.report.display import escape
from featsift.report.plots import plot_bars
from featsift.report.study.figures import MOST_ROWS, label, plot_shufflings
from featsift.report.study.files import Findings
from featsift.report.study.outputs import Outputs, figure, text
from featsift.report.study.words import beyond_covariates, count, listing, n_training_rows, probability, with_options

MOST_CODES = 60


def what_was_read(found: Findings) -> Outputs:
    """Rows, types, missing values, the target, and what was set aside."""
    read, kinds = found.facts["read"], {"number": "numbers", "category": "categories"}
    types = " and ".join(f"{kinds[kind]} ({n:,})" for kind, n in found.candidates["type"].value_counts().items())
    yield text(
        f"There are {count(n_training_rows(found), 'labelled row')} to learn from, and "
        f"{count(len(found.features), 'column')} beside the target. The features hold {types}. {_other_rows(found)}",
        _missing_values(found),
        _possible_codes(found),
    )
    if read["groups_in_both"]:
        shared = count(read["groups_in_both"], "group")
        yield text(f"> The test rows share {shared} with the rest, as subjects or duplicates, which may flatter them.")
    notes = [*read["notes"], *(note for kind, note in found.facts["warnings"].items() if kind != "ConvergenceWarning")]
    if notes:
        yield text("\n".join(f"- {with_options(found, note)}" for note in notes))
    yield from _target(found)
    aside = found.features[found.features["verdict"] == "set aside"]
    lines = [f"- {listing(names)} ({escape(why)})" for why, names in aside.groupby("reason", sort=False)["feature"]]
    yield text(
        f"**Set aside: {count(len(aside), 'column')}.**" if lines else "No column was set aside.", "\n".join(lines)
    )


def any_signal(found: Findings) -> Outputs:
    test, read = found.facts["signal"], found.facts["read"]
    n_shuffles = len(test["shuffled"])
    as_good = round(test["p_model"] * (n_shuffles + 1)) - 1
    kept = "each period of time" if read["in_time_order"] else "each group" if read["groups"] else ""
    beyond = beyond_covariates(found)
    answer = f"Yes{',' * bool(beyond)}{beyond}" if test["found"] else f"None was found{beyond}"
    given = " and ".join(["covariates"] * bool(read["covariates"]) + ["periods"] * read["in_time_order"])
    both = test["least_q"] is not None
    sentences = [
        f"**{answer}:** {probability(test['p_value'])},",
        f"{'within' if test['found'] else 'above'} the {LEVEL:.0%} level{', by two tests together' * both}.",
        "With the true labels, the",
        test["statistic"] + (f", less the part that the {given} explain," if given else ""),
        f"is {test['score']:.3f}, and {as_good or 'none'} of the {n_shuffles} shufflings did as well.",
        f"The shufflings kept the rows of {kept} together." if kept else "",
    ]
    if both:
        n_clear = found.candidates["informative"].sum()
        sentences.append(
            f"Tested one at a time, {f'{n_clear:,}' if n_clear else 'none'} of the "
            f"{count(len(found.candidates), 'feature')} {'shows' if n_clear <= 1 else 'show'} an association with the "
            f"target{beyond}, at a false discovery rate of {LEVEL:.0%} (the smallest has "
            f"{probability(test['least_q'], 'q')})."
        )
    if not test["found"]:
        sentences.append("That does not prove that there is none: a weak signal needs more rows to show.")
    yield text(" ".join(filter(None, sentences)))
    yield figure(plot_shufflings(test), "The true labels against shuffled ones")


def _other_rows(found: Findings) -> str:
    read = found.facts["read"]
    sentences = {
        "dropped_rows": "Left out for having no label: {}.",
        "test_rows": "Held back to test the final list, and used for nothing else: a further {}.",
        "unlabelled_rows": "Offered without labels to the selectors that can use them: {}.",
    }
    said = [sentence.format(count(read[key], "row")) for key, sentence in sentences.items() if read[key]]
    if read["groups"]:
        said.append(f"The rows fall into {count(read['groups'], 'group')}, which no fold splits.")
    if read["in_time_order"]:
        said.append("They are in time order: each fold learns from earlier rows than it tests.")
    if not read["groups"] and not read["in_time_order"]:
        said.append("The rows are taken to be independent.")
    if read["weight"]:
        said.append(f"The list, the models and the scores weigh them by {listing([read['weight']])}; the tests do not.")
    return " ".join(said)


def _possible_codes(found: Findings) -> str:
    """The reader alone knows whether a number of few values is an amount."""
    features = found.candidates
    few = features[(features["type"] == "number") & features["distinct"].between(3, MOST_CODES)]
    if not 0 < len(few) <= MOST_CODES or n_training_rows(found) < 4 * MOST_CODES:
        return ""
    advice = with_options(found, "If one holds codes, such as states, name it with `categorical`.")
    return f"Read as amounts, though they have few values: {listing(few['feature'], MOST_ROWS)}. {advice}"


def _missing_values(found: Findings) -> str:
    shares = found.candidates.set_index("feature")["gaps"] / n_training_rows(found)
    worst = shares[shares > 0].sort_values(ascending=False, kind="stable")
    if worst.empty:
        return "No feature has a missing value."
    examples = ", ".join(f"{listing([name])} ({share:.1%})" for name, share in worst.head(5).items())
    return (
        f"Values are missing in {count(len(worst), 'feature')}{', most of all' if len(worst) > 5 else ':'} {examples}. "
        "No row was dropped for that."
    )


def _target(found: Findings) -> Outputs:
    read = found.facts["read"]
    target = listing([read["target"]])
    if not read["classes"]:
        least, lower, median, upper, most = (f"{value:,.6g}" for value in read["quartiles"])
        scaled = f" A few extreme values hold most of its variance, so it is modelled on the {read['scale']} scale."
        yield text(
            f"The target {target} is a number, from {least} to {most}. Its median is {median}, and half of its "
            f"values lie between {lower} and {upper}.{scaled * (read['scale'] != 'identity')}"
        )
        return
    counts = pd.Series(read["classes"])
    yield text(
        f"The target {target} has {len(counts)} classes. The largest has {counts.max() / counts.sum():.0%} of the "
        f"rows, and the smallest {counts.min() / counts.sum():.0%} ({count(counts.min(), 'row')})."
        + (f" The direction “up” means higher in {listing([read['second_class']])}." if read["second_class"] else "")
        + (" Scores for a class so small are rough." if counts.min() < 10 else "")
    )
    ax = plot_bars(counts.head(MOST_ROWS).rename(label), "rows")
    ax.bar_label(ax.containers[0], fmt="{:,.0f}", padding=3)  # type: ignore[arg-type]
    ax.margins(x=0.1)
    yield figure(ax, "Rows in each class" if len(counts) <= MOST_ROWS else f"Rows in the {MOST_ROWS} largest classes")
