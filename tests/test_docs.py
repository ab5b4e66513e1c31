"""The manual's examples run: the Python blocks of each page in order, and each study in a YAML block."""

import inspect
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from ruamel.yaml import YAML

import featsift
from featsift.pipeline.params import Params
from featsift.study.schema import Data, SplitKeys, Study

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def having(language):
    pages = [page for page in PAGES if blocks(page.read_text(encoding="utf-8"), language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def run_python(text, name):
    """Run a page's Python blocks in one session, and return their number."""
    plt.switch_backend("agg")
    names = {"__name__": "example"}
    for number, code in enumerate(blocks(text, "python"), 1):
        exec(compile(code, f"{name}, block {number}", "exec"), names)
    plt.close("all")
    return len(blocks(text, "python"))


def check_yaml(text):
    """Check a page's YAML blocks against the schema, and return their number."""
    for block in blocks(text, "yaml"):
        given = YAML(typ="safe").load(block)
        for name in re.findall(r"data/[\w./-]+", block):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).touch()
        if given.keys() & Params.model_fields.keys():
            Params.model_validate({"studies": {}} | given)
        elif given.keys() & Study.model_fields.keys():
            Study.model_validate({"datasets": {"vote": {}}} | given)
        else:
            Study.model_validate({"datasets": given})
    return len(blocks(text, "yaml"))


@having("python")
def test_python_examples_run(page, empty_folder):
    assert run_python(page.read_text(encoding="utf-8"), page.name)


@having("yaml")
def test_yaml_examples_fit_the_schema(page, empty_folder):
    assert check_yaml(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", featsift.__all__)
def test_help_has_every_parameter_and_an_example(name):
    """pytest runs the examples as doctests."""
    public = getattr(featsift, name)
    described = {
        word
        for line in re.findall(r"^(\**\w+(?:, \w+)*)(?: :|$)", inspect.getdoc(public), re.M)
        for word in re.findall(r"\w+", line)
    }
    parameters = inspect.signature(public).parameters
    assert ">>>" in public.__doc__ and (name == "Results" or parameters.keys() <= described)
    if hasattr(public, "fit"):
        positional = {key for key, parameter in parameters.items() if parameter.kind != parameter.KEYWORD_ONLY}
        assert positional <= {"estimator", "ranker", "n_features_to_select", "fdr"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    links = re.findall(r"\]\(([\w./-]+\.(?:md|png|svg))[)#]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_key_of_params_is_described():
    page = (ROOT / "docs/params.md").read_text(encoding="utf-8")
    keys = [key for section in (Params, Study, Data, SplitKeys) for key in section.model_fields]
    assert [key for key in keys if f"`{key}`" not in page] == []
