"""An executed notebook as one page that needs nothing else: no code, scripts, fonts or outside styles."""

from importlib.resources import files
from pathlib import Path

from nbconvert import HTMLExporter

# The policy holds even if an edited notebook displays something that would run or fetch.
PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Feature selection report</title>
<style>
{style}</style>
</head>
<body>
<main>
{body}
</main>
</body>
</html>
"""
# nbconvert's own template gives an SVG no description. `figures.show` leaves one as the figure's plain text.
BODY = """{% extends 'index.html.j2' %}
{% block data_svg scoped %}
<div class="output_svg"><img alt="{{ output.data.get('text/plain', 'A figure') | e }}"
src="data:image/svg+xml;base64,{{ output.data['image/svg+xml'] | text_base64 }}"></div>
{% endblock %}
"""


def write_page(notebook: str | Path, page: str | Path) -> None:
    """Write the prose and the outputs of `notebook` to the HTML file `page`."""
    exporter = HTMLExporter(
        template_name="basic",
        raw_template=BODY,
        exclude_input=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    body, _ = exporter.from_filename(str(notebook))
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    Path(page).write_text(PAGE.format(style=style, body=body), encoding="utf-8")
