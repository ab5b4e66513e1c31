"""Messages about a name that is not there: a misspelt word, or a package that is not installed."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


def nearest(word: object, choices: Iterable[object]) -> str:
    """A sentence, with a space before it, that suggests the choice most like `word`; empty if none is close."""
    by_spelling = {str(choice).casefold(): str(choice) for choice in choices}
    close = difflib.get_close_matches(str(word).casefold(), by_spelling, n=1, cutoff=0.5)
    return f" Did you mean {by_spelling[close[0]]!r}?" if close else ""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional package, or say which extra of featsift brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs the package {error.name}, which comes with featsift's extra '{extra}'. "
            f"In featsift's folder, run: pip install '.[{extra}]'",
            name=error.name,
        ) from None
