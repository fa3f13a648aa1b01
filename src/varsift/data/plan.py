"""Which columns are the response, the weights and the candidates."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from varsift.arrays import Ints
from varsift.data.formulas import Terms, parse_formula
from varsift.data.request import Request
from varsift.data.table import Table
from varsift.data.terms import Source
from varsift.errors import InputError, unknown_name

IDENTIFIER_SHARE = 0.9
MOST_FORMULA_COLUMNS = 20_000


@dataclass(frozen=True)
class Plan:
    """A candidate is a column of numbers, given by its position, or else a product of sources."""

    response: Source | None
    weights: str | None
    positions: Ints  # -1 for those in `built`
    built: Mapping[int, tuple[Source, ...]]
    categorical: frozenset[str]
    intercept: bool
    set_aside: Mapping[str, str]
    unmatched: tuple[str, ...]  # excluded names that may belong to an expansion

    @property
    def sources(self) -> list[Source]:
        """All but the plain candidates."""
        built = [*factors for factors in self.built.values()]
        return [self.response, *built] if self.response else built

    @property
    def inputs(self) -> list[str]:
        """The columns that are read apart from the plain candidates."""
        names = [*source.inputs for source in self.sources]
        return list(dict.fromkeys(names + ([self.weights] if self.weights else [])))


def term_name(factors: tuple[Source, ...]) -> str:
    return ":".join(source.text for source in factors)


def spelling(name: str) -> frozenset[str]:
    """A formula term's name, whatever its spaces, its power sign and the order of its factors."""
    return frozenset(name.replace(" ", "").replace("^", "**").replace("`", "").split(":"))


def make_plan(
    table: Table,
    request: Request,
    target: str | None,
    weights: str | None,
    empty: Mapping[str, str],
) -> Plan:
    """`empty` names the columns that turned out to have no values."""
    for name in request.categorical:
        table.position(name)
    if both := set(request.include) & set(request.exclude):
        raise InputError(f"{min(both)!r} is in both include and exclude")
    is_formula = target is not None and target not in table.names and "~" in target
    taken = [name for name in (None if is_formula else target, weights) if name is not None]
    left_out = {*taken, *(name for name in request.exclude if name in table.names)}
    set_aside = _unusable(table, request, left_out) | {
        k: v for k, v in empty.items() if k not in left_out
    }
    for name in request.include:
        if name in set_aside or name in taken:
            role = set_aside.get(name, "the response or the weights")
            raise InputError(f"{name!r} can't be included: it holds {role}")
    is_candidate = np.ones(len(table.names), dtype=bool)
    is_candidate[[table.position(name) for name in (*taken, *left_out, *set_aside)]] = False
    positions = np.flatnonzero(is_candidate)
    unmatched = [name for name in request.exclude if name not in table.names]
    special = {*table.texts, *table.big_integers, *table.problems, *request.categorical}

    response: Source | None
    if is_formula:
        if len(positions) > MOST_FORMULA_COLUMNS:
            raise InputError(
                f"a formula can be used with at most {MOST_FORMULA_COLUMNS:,} columns; "
                "name the target instead"
            )
        response, terms, intercept = parse_formula(str(target), table.names, positions.tolist())
        if request.exclude:
            terms, unmatched = _without_excluded(terms, request.exclude, unmatched)
        is_plain = [len(t) == 1 and t[0].is_column and t[0].text not in special for t in terms]
        built = {place: term for place, term in enumerate(terms) if not is_plain[place]}
        positions = np.array(
            [
                -1 if place in built else table.position(term[0].text)
                for place, term in enumerate(terms)
            ],
            dtype=np.int64,
        )
        used = {name for term in [(response,), *terms] for source in term for name in source.inputs}
        set_aside = {name: reason for name, reason in set_aside.items() if name not in used}
        for name in (used & table.set_aside.keys()) - set(request.categorical):
            table.number(name)  # dates are refused, and row numbers are not
    else:
        response, intercept = None if target is None else Source(target), True
        places = [table.position(name) for name in special]
        built = {
            int(positions.searchsorted(j)): (Source(table.names[j]),)
            for j in sorted(places)
            if is_candidate[j]
        }
        positions[list(built)] = -1
    if unmatched and not request.expand:
        raise unknown_name("column", unmatched[0], table.names)
    return Plan(
        response,
        weights,
        positions,
        built,
        frozenset(request.categorical),
        intercept and request.intercept,
        set_aside,
        tuple(unmatched),
    )


def _without_excluded(
    terms: Terms, exclude: tuple[str, ...], unmatched: list[str]
) -> tuple[Terms, list[str]]:
    """The terms that use nothing excluded, and the excluded names that are still no term's."""
    spellings = [spelling(term_name(term)) for term in terms]
    barred = [spelling(name) for name in exclude]
    kept = [
        term
        for term, own in zip(terms, spellings, strict=True)
        if not any(name <= own for name in barred)
        and not any(name in exclude for source in term for name in source.inputs)
    ]
    return kept, [name for name in unmatched if spelling(name) not in spellings]


def _unusable(table: Table, request: Request, left_out: set[str]) -> dict[str, str]:
    spared = {*left_out, *request.categorical}
    reasons = {name: reason for name, reason in table.set_aside.items() if name not in spared}
    for name in table.texts:
        if name not in spared and name not in reasons and name not in table.problems:
            categories = table.categories(name)
            levels, values = len(categories.used_levels()), np.count_nonzero(categories.codes >= 0)
            if levels > 2 and levels >= IDENTIFIER_SHARE * values:
                reasons[name] = "text that differs in nearly every row"
    return reasons
