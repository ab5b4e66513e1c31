"""The report as a notebook, and as one page that needs nothing else: no code, scripts, fonts or outside styles."""

import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import nbformat
from nbconvert import HTMLExporter

from featsift.report.study.files import Findings
from featsift.report.study.sections import section
from featsift.report.template import TEMPLATE

# The policy holds even if an edited notebook displays something that would run or fetch.
PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Feature selection report</title>
</head>
<body>
<main>
{body}
</main>
</body>
</html>
"""
# nbconvert's own template gives an SVG no description. `outputs.figure` leaves one as the figure's plain text.
BODY = """{% extends 'index.html.j2' %}
{% block data_svg scoped %}
<div class="output_svg"><img alt="{{ output.data.get('text/plain', 'A figure') | e }}"
src="data:image/svg+xml;base64,{{ output.data['image/svg+xml'] | text_base64 }}"></div>
{% endblock %}
"""


def as_notebook(findings: Sequence[Findings], results: str) -> nbformat.NotebookNode:
    """The report's notebook with the outputs that running it on the folder `results` would give. It needs no kernel."""
    notebook = nbformat.read(TEMPLATE / "notebooks/study.ipynb", 4)
    for cell in notebook.cells:
        if "parameters" in cell.metadata.get("tags", ()):
            cell.source = f"results = {results!r}"
        elif cell.cell_type == "code":
            shown = section(re.findall(r"report\.(\w+)\(\)", cell.source)[0], findings)
            cell.outputs = [nbformat.v4.new_output("display_data", output) for output in shown]
    return notebook


def as_html(notebook: nbformat.NotebookNode) -> str:
    """The prose and the outputs, with a style that touches nothing around them."""
    exporter = HTMLExporter(
        template_name="basic",
        raw_template=BODY,
        exclude_input=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    body, _ = exporter.from_notebook_node(notebook)
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return f'<div class="featsift-report tex2jax_ignore mathjax_ignore">\n<style>\n{style}</style>\n{body}\n</div>'


def write(notebook: nbformat.NotebookNode, page: Path, copy: Path | None = None) -> None:
    """Write the page and, to `copy`, the notebook itself."""
    page.write_text(PAGE.format(body=as_html(notebook)), encoding="utf-8")
    if copy:
        nbformat.write(notebook, copy)
