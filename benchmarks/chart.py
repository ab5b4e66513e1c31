"""The manual's two charts: speed beside the fastest rival, and AutoSelect's lead over the usual rankings."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

COLOURS = {
    "small": "#999999",
    "wide": "#0072B2",
    "medium": "#009E73",
    "tall": "#D55E00",
    "sparse": "#CC79A7",
    "sparse, CSR": "#E69F00",
}


def draw_ratios(table, path):
    """A line of dots for each work, from rows of ratios.csv. An arrowhead is a lower bound."""
    works = np.log(table.ratio).groupby(table.work).mean().sort_values().index
    figure = Figure(figsize=(8, 1.5 + 0.33 * len(works)), layout="constrained")
    axes = figure.subplots()
    for row in table.itertuples():
        height = works.get_loc(row.work) + 0.07 * (2.5 - list(COLOURS).index(row.workload))
        axes.plot(row.ratio, height, ">" if row.capped else "o", color=COLOURS[row.workload], markersize=6.5)
    rivals = table.rival.str.replace(r"weka.*", "Weka", regex=True).str.replace("orange", "Orange")
    named = rivals.groupby(table.work).unique()
    axes.set_yticks(range(len(works)), [f"{work} ({', '.join(named[work])})" for work in works])
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xscale="log", xlabel="Times as fast as the fastest rival", ylim=(-0.6, len(works) - 0.4))
    axes.xaxis.set(major_formatter=FuncFormatter(lambda x, _: f"{x:,g}×"), minor_formatter=NullFormatter())
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)
    keys = [(name, "o", colour) for name, colour in COLOURS.items() if name in set(table.workload)]
    keys += [("at least", ">", "black")] * bool(table.capped.any())
    handles = [Line2D([], [], label=name, marker=marker, color=colour, linestyle="") for name, marker, colour in keys]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), frameon=False, handletextpad=0)
    figure.savefig(path, dpi=150)


def draw_leads(table, path):
    """A dot for each set and rival, from a row for each contest: model, rival, set, lead and won."""
    figure = Figure(figsize=(8, 3.1), layout="constrained")
    titles = {"trees": "For boosted trees", "linear": "For a linear model"}
    for axes, (model, title) in zip(figure.subplots(1, 2, sharex=True, sharey=True), titles.items(), strict=True):
        for height, (_, own) in enumerate(table[table.model == model].groupby("rival", sort=False)):
            leads = 100 * own.groupby("set").lead.mean().sort_values()
            colours = np.where(leads > 0, COLOURS["wide"], COLOURS["tall"])
            axes.scatter(leads, height + 0.08 * (np.arange(len(leads)) % 4 - 0.5), 16, colours)
            said = f"wins {own.won.mean():.0%} of contests"
            axes.text(0.98, height - 0.2, said, ha="right", size=9, transform=axes.get_yaxis_transform())
        axes.set_xscale("symlog", linthresh=1)
        axes.set_xticks([-10, -1, 0, 1, 10], ["−10", "−1", "0", "+1", "+10"])
        axes.set_yticks(range(table.rival.nunique()), [f"over {rival.lower()}" for rival in table.rival.unique()])
        axes.set(title=title, ylim=(table.rival.nunique() - 0.6, -0.5))
        axes.axvline(0, color="black", linewidth=1)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(left=False)
    figure.supxlabel(
        "AutoSelect's lead in held-out AUC or R², in points (log scale past ±1). A dot is a data set", size=10
    )
    figure.savefig(path, dpi=150)
