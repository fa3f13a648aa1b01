"""The candidates' names and recipes, made only for those that are asked for."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from varsift.data.terms import Term
from varsift.errors import unknown_name


class Catalog(ABC):
    count: int

    @abstractmethod
    def term(self, index: int) -> Term: ...

    @abstractmethod
    def find(self, name: str) -> int | None: ...

    def name(self, index: int) -> str:
        return self.term(index).name

    def index(self, name: str | int) -> int:
        if isinstance(name, int):
            name = str(name) if self.find(str(name)) is not None else f"x{name}"
        if (index := self.find(name)) is None:
            raise unknown_name(
                "candidate", name, [self.name(j) for j in range(min(self.count, 5000))]
            )
        return index


class JoinedCatalog(Catalog):
    def __init__(self, catalogs: Sequence[Catalog]) -> None:
        self.catalogs, self.count = catalogs, sum(catalog.count for catalog in catalogs)

    def term(self, index: int) -> Term:
        for catalog in self.catalogs:
            if index < catalog.count:
                return catalog.term(index)
            index -= catalog.count
        raise IndexError(index)

    def find(self, name: str) -> int | None:
        start = 0
        for catalog in self.catalogs:
            if (index := catalog.find(name)) is not None:
                return start + index
            start += catalog.count
        return None
