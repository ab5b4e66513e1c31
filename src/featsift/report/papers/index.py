"""Every paper's claims and our verdicts, in one table."""

from pathlib import Path

import pandas as pd
from markupsafe import Markup

from featsift.report.display import listing, show_table
from featsift.report.papers.hall_holmes import claims as hall_holmes
from featsift.report.papers.hall_holmes import large
from featsift.report.papers.hall_holmes.study import Benchmark
from featsift.report.papers.koller_sahami import claims as koller_sahami
from featsift.report.papers.koller_sahami.study import Blankets
from featsift.report.papers.paper import Paper
from featsift.report.papers.transductive import claims as transductive
from featsift.report.papers.transductive.study import Transduction
from featsift.report.papers.verdicts import badge

STUDIES = {
    "hall_holmes": ("Hall and Holmes", Benchmark, hall_holmes.CLAIMS),
    "hall_holmes_large": ("Hall and Holmes, large sets", Paper, large.CLAIMS),
    "koller_sahami": ("Koller and Sahami", Blankets, koller_sahami.CLAIMS),
    "transductive_mrmr": ("Transductive mRMR", Transduction, transductive.CLAIMS),
}


def show_claims(results: str | Path, published: str | Path) -> None:
    """Judge each study under the folder `results`. The first row of each links to its notebook."""
    rows, notes = [], []
    for study, (title, kind, claims) in STUDIES.items():
        paper = kind.read(Path(results, study), published)
        link = Markup('<a href="{}.ipynb">{}</a>').format(study, title)
        rows += [(link if one is claims[0] else "", one.text, badge(one.judge(paper)[0])) for one in claims]
        if paper.results.empty:
            notes.append(f"{study} has no results.")
        elif paper.results.absent:
            notes.append(f"Absent from {study}: {listing(paper.results.absent)}.")
    table = pd.DataFrame(rows, columns=["Paper", "Claim", "Verdict"], dtype=object)
    show_table(table, "The claims, and what our results say of them", note=" ".join(notes))
