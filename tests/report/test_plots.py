from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from featsift.report import plots
from featsift.report.display import escape, table_html

NAMES = ["$x_1$", "_hidden", r"$\nonsense$", "<script>"]
FRAME = pd.DataFrame(
    {"mean": [4.0, 3, 2, 1], "low": 0.0, "high": 5.0, "wins": [3, 2, 1, 0], "losses": 1, "selector": NAMES}, NAMES
)
SUMMARY = pd.DataFrame({"score": [4.0, 3, 2, 1], "kept": [True, True, False, False]}, NAMES)
DRAWINGS = {
    "bars": lambda ax: plots.plot_bars(FRAME["mean"], ax=ax),
    "scores": lambda ax: plots.plot_scores(SimpleNamespace(summary=lambda: SUMMARY), ax=ax),
    "curves": lambda ax: plots.plot_curves(FRAME, x="wins", band=("low", "high"), baseline=2, ax=ax),
    "intervals": lambda ax: plots.plot_intervals(FRAME, reference=0, ax=ax),
    "wins": lambda ax: plots.plot_wins(FRAME, ax=ax),
    "agreement": lambda ax: plots.plot_agreement(FRAME, "wins", "mean", "selector", ax=ax),
    "ranks": lambda ax: plots.plot_critical_difference(pd.DataFrame([[4, 3, 2, 1]] * 6, columns=NAMES), ax=ax),
}


@pytest.mark.parametrize("draw", DRAWINGS.values(), ids=DRAWINGS)
def test_names_show_as_typed_and_no_style_changes(draw, tmp_path):
    ax = Figure().subplots()
    with plt.rc_context({"svg.fonttype": "none", "backend": "agg"}):
        before = dict(plt.rcParams)
        assert draw(ax) is ax
        assert dict(plt.rcParams) == before
        ax.figure.savefig(tmp_path / "figure.svg")
    drawn = (tmp_path / "figure.svg").read_text(encoding="utf-8").replace("&lt;", "<").replace("&gt;", ">")
    assert [name for name in NAMES if name not in drawn] == []


def test_kept_features_are_coloured_and_the_best_is_on_top():
    ax = DRAWINGS["scores"](Figure().subplots())
    assert [to_hex(bar.get_facecolor()) for bar in ax.patches] == [plots.BLUE] * 2 + [plots.GREY] * 2
    assert [bar.get_width() for bar in ax.patches] == [4, 3, 2, 1]
    assert ax.yaxis_inverted()


@pytest.mark.parametrize(("sizes", "scale"), [([1, 2, 3], "linear"), ([1, 10, 100], "log")])
def test_the_size_search_marks_the_choice(sizes, scale):
    fitted = SimpleNamespace(sizes_=sizes, cv_scores_=[0.5, 0.9, 0.8], n_features_=sizes[1])
    ax = plots.plot_size_search(fitted, Figure().subplots())
    assert ax.lines[1].get_xdata()[0] == sizes[1]
    assert ax.get_xscale() == scale


def test_a_size_that_was_given_has_no_search_to_show():
    with pytest.raises(ValueError, match="No size was cross-validated"):
        plots.plot_size_search(SimpleNamespace(sizes_=[5], cv_scores_=[np.nan], n_features_=5))


def test_a_table_escapes_cells_labels_and_captions():
    frame = pd.DataFrame({"<u>": ["<u>", None], "x": [0.126, np.nan]}, pd.Index(["<u>", "b"], name="<u>"))
    html = table_html(frame, "<u>", {"x": "{:.0%}"}, note="<u>")
    assert "<u>" not in html
    assert html.count("&lt;u&gt;") == 6
    assert "<td>13%</td>" in html
    assert "nan" not in html.lower()


def test_escaped_text_has_no_markdown_left():
    assert escape("*a_b*\n<i>[c]") == "&#42;a&#95;b&#42; &#60;i&#62;&#91;c&#93;"
