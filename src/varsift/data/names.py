"""Column names, with a quick way back from a name to its position."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from varsift.errors import InputError, listing


class Names(Sequence[str]):
    def __init__(self, names: Iterable[Any]) -> None:
        self._names = [str(name) for name in names]
        if len(self._positions) < len(self._names):
            repeated = [name for name, count in Counter(self._names).items() if count > 1]
            raise InputError(f"more than one column is named {listing(repeated)}")

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self._names)}

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, position: Any) -> Any:
        return self._names[position]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.find(name) is not None

    def find(self, name: str) -> int | None:
        return self._positions.get(name)

    def followed_by(self, others: Names) -> Names:
        return JoinedNames(self, others)


class JoinedNames(Names):
    def __init__(self, first: Names, second: Names) -> None:
        self._first, self._second = first, second
        if repeated := [name for name in second[:] if name in first]:
            raise InputError(f"more than one column is named {listing(repeated)}")

    def __len__(self) -> int:
        return len(self._first) + len(self._second)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return [self[place] for place in range(len(self))[position]]
        later = position - len(self._first)
        return self._first[position] if later < 0 else self._second[later]

    def find(self, name: str) -> int | None:
        later = self._second.find(name)
        return self._first.find(name) if later is None else len(self._first) + later


class NumberedNames(Names):
    """x0, x1, ... for a matrix. With a million columns, only those that are shown are made."""

    def __init__(self, count: int) -> None:
        self._range = range(count)

    def __len__(self) -> int:
        return len(self._range)

    def __getitem__(self, position: Any) -> Any:
        numbers = self._range[position]
        return [f"x{j}" for j in numbers] if isinstance(numbers, range) else f"x{numbers}"

    def find(self, name: str) -> int | None:
        is_ours = re.fullmatch(r"x(0|[1-9][0-9]{0,17})", name) and int(name[1:]) in self._range
        return int(name[1:]) if is_ours else None
