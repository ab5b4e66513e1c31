"""What the description of transductive mRMR implies, and the rule by which we judge each claim."""

from featsift.report.display import listing
from featsift.report.papers.paper import NotRun, need, signed
from featsift.report.papers.transductive import planted
from featsift.report.papers.transductive.study import Transduction, across_sets, by_set
from featsift.report.papers.verdicts import Finding, claim

FEW_LABELS = 30
GAIN = "averaged over sizes and shares, the 95% interval over the sets lies above 0, as does some set's corrected one."


def _gain(paper: Transduction, kind: str) -> Finding:
    if paper.results.absent:
        raise NotRun(f"this needs every data set (absent: {listing(paper.results.absent)})")
    gains = need(paper.gains(), kind=kind)
    overall, sets = across_sets(gains, ["kind"]).iloc[0], by_set(gains)
    if len(sets) < 2:
        raise NotRun(f"this needs at least two data sets for {kind}")
    words = (
        f"the mean change is {signed(overall['mean'])} points ({signed(overall['low'])} to {signed(overall['high'])}). "
        f"Of {len(sets)} sets, {(sets['low'] > 0).sum()} show a gain and {(sets['high'] < 0).sum()} a loss"
    )
    return [overall["low"] > 0, (sets["low"] > 0).any()], words


@claim(
    "Unlabelled rows give a better estimate of redundancy.",
    f"on the generated table, all {planted.ROWS} rows give under half the error of {FEW_LABELS} labelled ones.",
)
def sharper(paper: Transduction) -> Finding:
    few, every = planted.errors(FEW_LABELS)
    return [every < few / 2], f"the root mean square error goes from {few:.3f} to {every:.3f} bits"


@claim("In classification, it selects better features than plain mRMR.", GAIN)
def classifies_better(paper: Transduction) -> Finding:
    return _gain(paper, "classification")


@claim("In regression, it selects better features than plain mRMR.", GAIN)
def regresses_better(paper: Transduction) -> Finding:
    return _gain(paper, "regression")


CLAIMS = [sharper, classifies_better, regresses_better]
