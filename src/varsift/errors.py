"""The one error that bad input raises, and the wording that its messages share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from importlib import import_module
from typing import Any


class InputError(ValueError):
    """The data or an option can't be used. The message is one line and names the cause."""


class NotFiniteError(Exception):
    """A pass over the columns met a missing or infinite value that no one had looked for."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names, and count the rest."""
    names = list(names)
    shown = ", ".join(repr(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def unknown_name(kind: str, name: object, known: Sequence[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    folded = {option.casefold(): option for option in known[:50_000]}
    nearest = get_close_matches(str(name).casefold(), folded, n=1)
    if nearest:
        return InputError(f"no {kind} named {name!r}; did you mean {folded[nearest[0]]!r}?")
    return InputError(
        f"no {kind} named {name!r}; there are {listing(known[:9], 9) or 'none'}"
        + (", ..." if len(known) > 9 else "")
    )


def import_extra(module: str, extra: str) -> Any:
    """Import an optional dependency, or say which of varsift's extras brings it."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f"this needs {module}; install varsift with its [{extra}] extra") from None
