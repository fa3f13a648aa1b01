"""The names and recipes of each expansion's candidates."""

import re
from collections import Counter

import numpy as np

from varsift.arrays import Ints
from varsift.columns.products import Monomials
from varsift.data.catalog import Catalog
from varsift.data.terms import Bump, Category, Lagged, Number, Term, Wave


class ProductCatalog(Catalog):
    def __init__(self, raw: list[Term], monomials: Monomials, degree: int) -> None:
        self.raw, self.monomials, self.degree, self.count = raw, monomials, degree, len(monomials)

    def term(self, index: int) -> Term:
        factors = self.monomials.factors(index)
        powers = Counter(self.raw[factor].name for factor in factors)
        name = ":".join(name if power == 1 else f"{name}^{power}" for name, power in powers.items())
        return Term(
            name, tuple(variable for factor in factors for variable in self.raw[factor].factors)
        )

    def find(self, name: str) -> int | None:
        places, factors = {term.name: place for place, term in enumerate(self.raw)}, []
        for part in [name] if name in places else name.split(":"):
            match = None if part in places else re.fullmatch(r"(.*)\^([1-9][0-9]?)", part)
            base, power = (match[1], int(match[2])) if match else (part, 1)
            if base not in places:
                return None
            factors += [places[base]] * power
        return self.monomials.index(factors) if len(factors) <= self.degree else None


class LagCatalog(Catalog):
    def __init__(self, series: list[Term], most: int) -> None:
        self.series, self.most, self.count = series, most, len(series) * most

    def term(self, index: int) -> Term:
        variable = self.series[index // self.most].factors[0]
        assert isinstance(variable, Number | Category)
        return Term.of(Lagged(variable, index % self.most + 1))

    def find(self, name: str) -> int | None:
        base, _, lag = name.rpartition("_lag")
        names = [term.name for term in self.series]
        if base in names and lag.isdecimal() and 1 <= int(lag) <= self.most:
            return names.index(base) * self.most + int(lag) - 1
        return None


class WaveCatalog(Catalog):
    def __init__(self, frequencies: int, n: int) -> None:
        self.count, self.n = 2 * frequencies, n

    def term(self, index: int) -> Term:
        return Term.of(Wave(index, self.n))

    def find(self, name: str) -> int | None:
        match = re.fullmatch(r"(sin|cos)([1-9][0-9]*)", name)
        index = 2 * int(match[2]) - 2 + (match[1] == "cos") if match else self.count
        return index if index < self.count else None


class BumpCatalog(Catalog):
    def __init__(self, windows: Ints) -> None:
        self.windows, self.count = windows, len(windows)

    def term(self, index: int) -> Term:
        return Term.of(Bump(*self.windows[index].tolist()))

    def find(self, name: str) -> int | None:
        if match := re.fullmatch(r"bump([0-9]{1,18})_([0-9]{1,18})", name):
            matches = np.flatnonzero((self.windows == [int(match[1]), int(match[2])]).all(axis=1))
            return int(matches[0]) if len(matches) else None
        return None
