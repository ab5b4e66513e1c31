"""The last stage: execute a notebook on a study's results."""

import logging
import os
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager

from featsift.files.writing import replacing, write_text
from featsift.pipeline.layout import GUIDES, NOTEBOOKS, PUBLISHED, RENDERED, RESULTS, STAMPS
from featsift.pipeline.params import notebook_of, study_called
from featsift.study.fingerprints import of_files


class ThisInterpreter(AsyncKernelManager):
    """Starts the kernel in the running Python. It skips the folders of kernelspecs, where a user's may be."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def render(name: str) -> None:
    """A study, or one of the guides. A user's study also becomes a web page."""
    rendered = RENDERED / f"{name}.ipynb"
    NOTEBOOKS.mkdir(exist_ok=True)
    if name in GUIDES:
        execute(NOTEBOOKS / rendered.name, rendered, NOTEBOOKS, {"results": RESULTS, "published": PUBLISHED})
        return
    study = study_called(name)[0]
    execute(notebook_of(name, study), rendered, NOTEBOOKS, {"results": RESULTS / name, "published": PUBLISHED})
    write_text(STAMPS / name, of_files([rendered]))
    if study.is_report:
        from featsift.report.study import page

        with replacing(rendered.with_suffix(".html")) as draft:
            page.write(nbformat.read(rendered, 4), draft)
        print(f"The report is {rendered.with_suffix('.html')}")
    if study.export:
        from featsift.report.results import Results

        if not (results := Results.read(RESULTS / name)).empty:
            results.export(RENDERED / name)
            print(f"The tables and figures are in {RENDERED / name}")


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
            kernel_manager_class=ThisInterpreter,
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
