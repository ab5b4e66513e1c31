"""The last stage: execute a notebook on a study's results."""

import logging
import os
from pathlib import Path

import nbformat
import papermill

from featsift.pipeline.params import GUIDES, OWN_NOTEBOOK, study_called
from featsift.pipeline.storage import NOTEBOOKS, PUBLISHED, RENDERED, RESULTS, replacing


def render(name: str) -> None:
    """A study, or one of the guides. A user's study also becomes a web page."""
    notebook = f"{name}.ipynb" if name in GUIDES else study_called(name)[0].notebook
    rendered, page = RENDERED / f"{name}.ipynb", RENDERED / f"{name}.html"
    folders = {"results": RESULTS if name in GUIDES else RESULTS / name, "published": PUBLISHED}
    if notebook == OWN_NOTEBOOK:
        page.unlink(missing_ok=True)
    execute(NOTEBOOKS / notebook, rendered, NOTEBOOKS, folders)
    if notebook == OWN_NOTEBOOK:
        publish(rendered, page)


def publish(notebook: Path, page: Path) -> None:
    from featsift.report.study.page import write_page

    with replacing(page) as draft:
        write_page(notebook, draft)
    print(f"The report is {page}")


def execute(source: Path, rendered: Path, working_folder: Path, folders: dict[str, Path]) -> None:
    """Run `source` with those of the `folders` that it takes as parameters, and save it without times or random ids."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    wanted = papermill.inspect_notebook(source)
    parameters = {
        key: Path(os.path.relpath(folders[key], working_folder)).as_posix() for key in wanted if key in folders
    }
    try:
        notebook = papermill.execute_notebook(
            source,
            None,
            parameters,
            kernel_name="python3",
            cwd=working_folder,
            progress_bar={"desc": f"render {rendered.stem}", "leave": False, "mininterval": 1},
            extra_arguments=["--log-level=ERROR"],
        )
    except papermill.PapermillExecutionError as error:
        raise ValueError(f"{source}, cell {error.cell_index + 1}: {error.ename}: {error.evalue}") from error
    if notebook.cells and any(cell.metadata.papermill.status == "pending" for cell in notebook.cells):
        raise KeyboardInterrupt  # papermill swallows it, and returns the cells that it got through
    notebook.metadata = {"kernelspec": notebook.metadata.get("kernelspec", {}), "language_info": {"name": "python"}}
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {key: value for key, value in cell.metadata.items() if key not in ("papermill", "execution")}
        if cell.cell_type == "code":  # progress bars and warnings, which name this machine's paths
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    with replacing(rendered) as draft:
        nbformat.write(notebook, draft)
