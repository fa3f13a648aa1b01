"""Checks of options. Each returns the value as a plain Python one."""

import math
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

import numpy as np

from varsift.errors import InputError, listing


def check_choice(name: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        nearest = get_close_matches(str(value).lower(), choices, n=1)
        hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
        raise InputError(f"{name} must be one of {listing(choices, 20)}, not {value!r}{hint}")
    return value


def check_count(name: str, value: Any, least: int = 0, most: float = math.inf) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        bounds = f"of at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}")
    return int(value)


def check_optional_count(name: str, value: Any, least: int = 0) -> int | None:
    return None if value is None else check_count(name, value, least)


def check_positive(name: str, value: Any, below: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < below:
        bounds = "above 0" if below == math.inf else f"between 0 and {below:g}"
        raise InputError(f"{name} must be a number {bounds}, not {value!r}")
    return float(value)


def check_fraction(name: str, value: Any) -> float:
    return check_positive(name, value, below=1)


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def check_names(name: str, value: Any) -> tuple[Any, ...]:
    """One name or several. A whole number stands for a matrix's column."""
    is_several = isinstance(value, Iterable) and not isinstance(value, str)
    values = [] if value is None else list(value) if is_several else [value]
    if not all(isinstance(item, str | Integral) and not isinstance(item, bool) for item in values):
        raise InputError(f"{name} must be a name or a list of names")
    return tuple(
        dict.fromkeys(str(item) if isinstance(item, str) else int(item) for item in values)
    )
