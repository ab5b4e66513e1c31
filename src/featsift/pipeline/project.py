"""`featsift init`: a new DVC project with the papers' studies."""

import shutil
import subprocess
from pathlib import Path

from featsift.pipeline.layout import PACKAGE

# A wheel carries these files of the repository; an editable install finds them where they are.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
FOR_DVC = "dvc.yaml", ".dvcignore", ".dvc/config", ".dvc/.gitignore", ".dvc/plots/*"
FILES = "params.yaml", ".gitignore", *FOR_DVC, "notebooks/*.ipynb", "data/published/*"


def init(folder: Path) -> None:
    files = [file.relative_to(TEMPLATE) for pattern in FILES for file in TEMPLATE.glob(pattern)]
    if taken := [str(folder / file) for file in files if (folder / file).exists()]:
        raise ValueError(f"{taken[0]} exists already, so nothing was written. Give a new folder.")
    if not shutil.which("git"):
        raise OSError("DVC needs git, which is not installed.")
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(TEMPLATE / file, folder / file)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    print(f"Made {folder}. In it, add your study to params.yaml and run: dvc repro")
