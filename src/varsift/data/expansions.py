"""Larger pools of candidates, made from the columns or from the order of the rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from varsift.arrays import Floats, Ints
from varsift.checks import check_count
from varsift.columns.bumps import BumpColumns
from varsift.columns.joined import Joined
from varsift.columns.lags import LagColumns
from varsift.columns.products import Monomials, ProductColumns, count_products
from varsift.columns.protocol import Columns
from varsift.columns.waves import WaveColumns
from varsift.data.catalog import Catalog, JoinedCatalog
from varsift.data.expanded_terms import BumpCatalog, LagCatalog, ProductCatalog, WaveCatalog
from varsift.data.terms import Term
from varsift.errors import InputError
from varsift.search.layout import Layout

MOST_CANDIDATES = 100_000_000
MOST_HALF_CELLS = 2**27
MOST_HALVES = 1_000_000
MOST_DEGREE = 30


@dataclass(frozen=True)
class Products:
    """Every product of 1 to `degree` columns, such as `rm^2:lstat`, in place of the columns."""

    degree: int
    follows_rows = False

    def __post_init__(self) -> None:
        check_count("the degree of Products", self.degree, 1, MOST_DEGREE)


@dataclass(frozen=True)
class Lags:
    """Lags 1 to `most` of every column and the response, such as `sales_lag4`, in their place."""

    most: int
    follows_rows = True

    def __post_init__(self) -> None:
        check_count("the number of Lags", self.most, least=1)


@dataclass(frozen=True)
class Waves:
    """sin(πjt/n) and cos(πjt/n) of the row number t, for j up to `frequencies`: `sin3`, `cos3`."""

    frequencies: int
    follows_rows = True

    def __post_init__(self) -> None:
        check_count("the number of Waves", self.frequencies, least=1)


@dataclass(frozen=True)
class Bumps:
    """Smooth bumps over windows of rows of every width, such as `bump120_151`."""

    follows_rows = True


Expansion = Products | Lags | Waves | Bumps


@dataclass(frozen=True)
class Candidates:
    """`rows` are the positions, in the data as given, of the rows that the columns have."""

    columns: Columns
    catalog: Catalog
    layout: Layout
    rows: Ints

    def raw(self) -> tuple[Floats, list[Term]]:
        """The values and the recipe of each single column."""
        terms = [self.catalog.term(index) for index in range(self.catalog.count)]
        if any(term.offset for term in terms):
            raise InputError(
                "integers above 2**53 can't be expanded; subtract an offset from them first"
            )
        singles = [*term.singles() for term in terms]
        return self.columns.take(range(self.columns.shape[1])), singles


def expand(
    plain: Candidates, expansions: Sequence[Expansion], n: int, response: tuple[Floats, Term] | None
) -> Candidates:
    """Lags come first, then products; waves and bumps join them. The data has n rows."""
    by_kind = {type(expansion): expansion for expansion in expansions}
    if len(by_kind) < len(expansions):
        raise InputError("expand has the same kind of expansion twice")
    found = plain
    if isinstance(lags := by_kind.get(Lags), Lags):
        found = _lagged(found, lags.most, n, response)
    if isinstance(products := by_kind.get(Products), Products):
        found = _multiplied(found, products.degree)
    if isinstance(waves := by_kind.get(Waves), Waves):
        if waves.frequencies >= n:
            raise InputError(
                f"Waves({waves.frequencies}) needs more rows than that, and there are {n:,}"
            )
        found = _joined(found, WaveColumns(n, waves.frequencies), WaveCatalog(waves.frequencies, n))
    if Bumps in by_kind:
        bumps = BumpColumns(n)
        found = _joined(found, bumps, BumpCatalog(bumps.windows))
    return found


def _lagged(
    plain: Candidates, most: int, n: int, response: tuple[Floats, Term] | None
) -> Candidates:
    values, terms = plain.raw()
    if response is not None:
        values, terms = np.vstack([response[0], values]), [response[1], *terms]
    if any(len(term.factors) > 1 for term in terms):
        raise InputError("Lags can't be used with interactions; add Products to multiply the lags")
    series, is_present = np.zeros((len(values), n)), np.zeros(n + 1, np.int64)
    series[:, plain.rows], is_present[plain.rows + 1] = values, 1
    present_so_far = is_present.cumsum()  # a row is usable if it and all its lags are present
    usable = np.flatnonzero(
        present_so_far[most + 1 :] - present_so_far[: max(n - most, 0)] == most + 1
    )
    if len(usable) < 3:
        raise InputError(f"too few rows: Lags({most}) leaves {len(usable)} of the {n:,}")
    columns: Columns = LagColumns(series, most)
    if len(usable) < n - most:
        columns = columns.subset(usable)
    return Candidates(columns, LagCatalog(terms, most), Layout(columns.shape[1]), usable + most)


def _multiplied(plain: Candidates, degree: int) -> Candidates:
    n, width = plain.columns.shape
    count, halves = count_products(width, degree), count_products(width, math.ceil(degree / 2))
    if count > MOST_CANDIDATES or halves > MOST_HALVES or halves * n > MOST_HALF_CELLS:
        raise InputError(
            f"Products({degree}) of {width:,} columns and {n:,} rows is too large: "
            f"it has {count:,} candidates "
            f"(the limit is {MOST_CANDIDATES:,}) and needs {halves * n:,} cells (the limit is "
            f"{MOST_HALF_CELLS:,})"
        )
    if not width:
        return plain
    values, terms = plain.raw()
    monomials = Monomials(width, degree)
    return Candidates(
        ProductColumns(values, monomials),
        ProductCatalog(terms, monomials, degree),
        Layout(count),
        plain.rows,
    )


def _joined(found: Candidates, columns: Columns, catalog: Catalog) -> Candidates:
    if len(found.rows) < columns.shape[0]:
        columns = columns.subset(found.rows)
    layout = replace(found.layout, count=found.layout.count + catalog.count)
    if layout.starts is not None:
        layout = replace(
            layout,
            starts=np.append(layout.starts, layout.starts[-1] + 1 + np.arange(catalog.count)),
        )
    both = Joined([found.columns, columns]) if found.catalog.count else columns
    return Candidates(both, JoinedCatalog([found.catalog, catalog]), layout, found.rows)
