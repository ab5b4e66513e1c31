"""Names in messages: a misspelt word, a package that is not installed, and an option in the caller's own spelling.

An error or a note names an option as Python does, between backticks: `missing`, or `header=False` with a value.
The command line passes such text through `as_flags`, and the pipeline through `as_keys`.
"""

import difflib
import importlib
import re
from collections.abc import Collection, Iterable
from types import ModuleType

_OPTION = re.compile(r"`([a-z_]+)(?:=(True|False|'[^'`]*'))?`")


def as_flags(message: str, options: Collection[str]) -> str:
    """A message with these options spelt for the command line: --missing, --no-header, --target-type numeric."""

    def flag(mention: re.Match[str]) -> str:
        name, value = mention.groups()
        if name not in options:
            return mention[0]
        spelt = ("--no-" if value == "False" else "--") + name.replace("_", "-")
        return spelt if value in (None, "True", "False") else f"{spelt} {_without_needless_quotes(value)}"

    return _OPTION.sub(flag, message)


def as_keys(message: str, options: Collection[str]) -> str:
    """A message with these options spelt as keys of params.yaml: `missing:`, `header: false`."""

    def key(mention: re.Match[str]) -> str:
        name, value = mention.groups()
        if name not in options:
            return mention[0]
        if value is None:
            return f"`{name}:`"
        return f"`{name}: {value.lower() if value in ('True', 'False') else _without_needless_quotes(value)}`"

    return _OPTION.sub(key, message)


def _without_needless_quotes(quoted: str) -> str:
    return quoted[1:-1] if quoted[1:-1].isalpha() else quoted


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
