"""`featsift report`: `sift` on a file, saved to a folder."""

from pathlib import Path
from typing import Any

from featsift.study.sifting import OUTPUTS, Sifting, reserved
from featsift.table.names import require


def report(path: str, target: str, out: Path, **flags: Any) -> None:
    """Every mistake, in the flags, the file or the folder, is found before any work."""
    require("featsift.report.study.page", "report")
    sifting = Sifting(path, target, flags)
    with reserved(out, sifting.inputs) as draft:
        sifting.run("flags").write(draft)
    print(f"The report is {out / OUTPUTS[-1]}")
