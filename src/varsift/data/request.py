"""What a user asked for, and what was made of the data."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Request:
    target: Any  # a name, a formula, a vector, or None for a graph
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    weights: Any = None
    intercept: bool = True
    expand: tuple[Any, ...] = ()
    loss: str = "squared"
    sheet: str | None = None
    covariates: Any = None  # a frame of further columns, which are forced in

    def by_name(self, names: Container[str]) -> "Request":
        """With each whole number j in a list of terms replaced by the column "j", or else "xj"."""

        def named(terms: tuple[Any, ...]) -> tuple[str, ...]:
            return tuple(
                str(t) if isinstance(t, str) or str(t) in names else f"x{t}" for t in terms
            )

        return replace(
            self,
            include=named(self.include),
            exclude=named(self.exclude),
            categorical=named(self.categorical),
        )


@dataclass(frozen=True)
class Reading:
    """What was read. `missing` counts each column's gaps, and `set_aside` gives reasons."""

    rows_read: int
    rows_used: int
    missing: Mapping[str, int] = field(default_factory=dict)
    categorical: tuple[str, ...] = ()
    set_aside: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    file: str = ""
