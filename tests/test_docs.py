"""The manual's examples run: the Python blocks of each page in order, and each study in a YAML block."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from ruamel.yaml import YAML

from featsift.pipeline.params import Data, Params, Split, Study

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def having(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)], ids=lambda p: p.name)


@having("python")
def test_python_examples_run(page, empty_folder):
    plt.switch_backend("agg")
    names = {"__name__": "example"}
    for number, code in enumerate(blocks(page, "python"), 1):
        exec(compile(code, f"{page.name}, block {number}", "exec"), names)
    plt.close("all")


@having("yaml")
def test_yaml_examples_fit_the_schema(page, empty_folder):
    for text in blocks(page, "yaml"):
        given = YAML(typ="safe").load(text)
        for name in re.findall(r"data/[\w./-]+", text):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).touch()
        if given.keys() & Params.model_fields.keys():
            Params.model_validate({"studies": {}} | given)
        elif given.keys() & Study.model_fields.keys():
            Study.model_validate({"datasets": {"vote": {}}} | given)
        else:
            Study.model_validate({"datasets": given})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    links = re.findall(r"\]\(([\w./-]+\.(?:md|png|svg))[)#]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_key_of_params_is_described():
    page = (ROOT / "docs/params.md").read_text(encoding="utf-8")
    keys = [key for section in (Params, Study, Data, Split) for key in section.model_fields]
    assert [key for key in keys if f"`{key}`" not in page] == []
