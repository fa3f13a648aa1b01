"""What every result can do."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes

lazy from varsift.results.validation import CrossValidation, Stability
lazy from varsift.views.html import as_html
lazy from varsift.views.plots import plot
lazy from varsift.views.report import write_report
lazy from varsift.views.text import as_text


class Result(ABC):
    @abstractmethod
    def table(self) -> pd.DataFrame:
        """The main table, as a pandas frame."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Valid JSON, as `--json` prints it. A number that is not finite is None."""

    def plot(self, kind: str | None = None, *, ax: Axes | None = None) -> Axes:
        """Draw on `ax`, or on a new figure. An unknown `kind` is refused with the known ones."""
        return plot(self, kind, ax)

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        validation: CrossValidation | None = None,
        stability: Stability | None = None,
    ) -> None:
        """Write one self-contained HTML page, with any validation that is passed to it."""
        write_report(self, path, validation, stability)

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_html(self)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a {type(self).__name__} can't be changed")

    def _set(self, **values: Any) -> None:
        self.__dict__.update(values)


def plain(value: Any) -> Any:
    """Lists, dicts, text and finite numbers only."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def series(values: Any, index: Any, name: str) -> pd.Series:
    return pd.Series(np.array(values, dtype=float), index=list(index), name=name)


def frame(columns: Any, index: Any = None, names: list[str] | None = None) -> pd.DataFrame:
    return pd.DataFrame(columns, index=index, columns=names)
