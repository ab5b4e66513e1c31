"""Where featsift's own copies of a project's files are, the notebooks among them."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries them; an editable install finds them in the repository.
TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parents[1]
