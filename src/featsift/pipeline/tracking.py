"""Which results git sees: all of a study of catalogue sets, and only the mean scores of a study of the user's data."""

import subprocess
from collections.abc import Mapping

from featsift.files.writing import write_text
from featsift.pipeline.layout import GUIDES, RENDERED, RESULTS
from featsift.study.schema import Study

HEADER = "# Written by `featsift check`. Results are ignored, but for the studies that use only catalogue sets.\n/*\n"


def show_to_git(studies: Mapping[str, Study]) -> None:
    """List the public studies as exceptions. Whatever is not listed stays ignored, also once its study is gone."""
    public = [name for name, study in studies.items() if study.is_public]
    _refuse_tracked([name for name in studies if name not in public])
    notebooks = [f"!/{name}.ipynb\n" for name in (*public, *GUIDES)]
    write_text(RESULTS / ".gitignore", HEADER + "".join(f"!/{name}/\n" for name in public))
    write_text(RENDERED / ".gitignore", HEADER + "".join(notebooks))


def _refuse_tracked(private: list[str]) -> None:
    """Ignoring has no effect on a file that git already tracks, as when a user's file joins a committed study."""
    for name in private:
        paths = [(RESULTS / name).as_posix(), (RENDERED / f"{name}.ipynb").as_posix()]
        if subprocess.run(["git", "ls-files", "--", *paths], capture_output=True).stdout:
            raise ValueError(
                f"The study {name} uses a file of yours, and git tracks its results, which would then hold your "
                f"features' names. Rename the study, or run: git rm -r --cached --ignore-unmatch {' '.join(paths)}"
            )
