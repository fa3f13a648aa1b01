"""How a whole selection procedure does on other rows."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from varsift.arrays import Floats
from varsift.results.base import Result, frame, plain, series

RIVALS = ("procedure", "full", "empty")
MOST_COMPARED_TERMS = 200


class Error(NamedTuple):
    """A mean squared error and its excess over the procedure's, each with its standard error."""

    mse: float
    std_error: float
    excess: float
    excess_std_error: float


class CrossValidation(Result):
    """Held-out errors of the procedure, and of the full and the empty model on the same folds."""

    description: str
    folds: int
    repeats: int
    is_forward_in_time: bool
    sizes: tuple[int, ...]  # of the model chosen in each fold
    _errors: Floats  # (repeats, folds, RIVALS)
    _shares: Floats  # of the rows, in each fold

    def __init__(
        self,
        description: str,
        errors: Floats,
        counts: Floats,
        sizes: Sequence[int],
        is_forward_in_time: bool,
    ) -> None:
        self._set(
            description=description,
            repeats=len(errors),
            folds=errors.shape[1],
            sizes=tuple(sizes),
            is_forward_in_time=is_forward_in_time,
            _errors=errors,
            _shares=counts / counts.sum(),
        )

    def _summary(self, errors: Floats) -> tuple[float, float]:
        # Repeats reuse the rows, so they steady the mean and don't shrink its error.
        spread = math.sqrt(errors.var(axis=1, ddof=1).mean() / self.folds)
        return float((errors * self._shares).sum()), spread

    @property
    def errors(self) -> dict[str, Error]:
        """The full model's are NaN where it has as many columns as a fold has rows."""
        own = self._errors[..., 0]
        return {
            name: Error(
                *self._summary(self._errors[..., j]), *self._summary(self._errors[..., j] - own)
            )
            for j, name in enumerate(RIVALS)
        }

    @property
    def mse(self) -> float:
        return self.errors["procedure"].mse

    @property
    def std_error(self) -> float:
        return self.errors["procedure"].std_error

    @property
    def full_mse(self) -> float:
        return self.errors["full"].mse

    @property
    def empty_mse(self) -> float:
        return self.errors["empty"].mse

    def table(self) -> pd.DataFrame:
        return frame(list(self.errors.values()), RIVALS, list(Error._fields))

    def to_dict(self) -> dict[str, Any]:
        names = (
            "description folds repeats is_forward_in_time mse std_error full_mse empty_mse "
            "errors sizes"
        )
        return plain({name: getattr(self, name) for name in names.split()})


class StandIn(NamedTuple):
    """Two terms that tend to replace each other, and how often either or both were chosen."""

    first: str
    second: str
    either: float
    both: float


class Stability(Result):
    """What the procedure chose on bootstrap resamples of the rows."""

    description: str
    winner: tuple[str, ...]  # what it chose on the data itself
    choices: tuple[tuple[str, ...], ...]
    _candidates: tuple[str, ...]

    def __init__(
        self,
        description: str,
        winner: tuple[str, ...],
        choices: Sequence[tuple[str, ...]],
        candidates: tuple[str, ...],
    ) -> None:
        self._set(
            description=description, winner=winner, choices=tuple(choices), _candidates=candidates
        )

    @property
    def resamples(self) -> int:
        return len(self.choices)

    @cached_property
    def ranked_rates(self) -> tuple[tuple[str, float], ...]:
        counts = Counter(dict.fromkeys([*self.winner, *self._candidates], 0))
        counts.update(*choice for choice in self.choices)
        return tuple((term, count / self.resamples) for term, count in counts.most_common())

    @property
    def rates(self) -> pd.Series:
        """Inclusion rates, highest first. Of over 1,000 terms, those never chosen are left out."""
        return series(
            [rate for _, rate in self.ranked_rates], [term for term, _ in self.ranked_rates], "rate"
        )

    @property
    def shares(self) -> dict[tuple[str, ...], float]:
        """How often each model was chosen, most often first."""
        return {
            model: count / self.resamples for model, count in Counter(self.choices).most_common()
        }

    @property
    def winner_share(self) -> float:
        return self.shares.get(self.winner, 0.0)

    @property
    def stand_ins(self) -> list[StandIn]:
        """Pairs whose inclusions are negatively correlated beyond chance, strongest first."""
        terms = [term for term, rate in self.ranked_rates if 0.1 <= rate <= 0.9][
            :MOST_COMPARED_TERMS
        ]
        if len(terms) < 2:
            return []
        chosen = np.array([[term in choice for choice in self.choices] for term in terms])
        correlations = np.triu(np.corrcoef(chosen), 1)
        pairs = np.argwhere(correlations <= -max(0.3, 3 / math.sqrt(self.resamples))).tolist()
        return [
            StandIn(
                terms[a],
                terms[b],
                float((chosen[a] | chosen[b]).mean()),
                float((chosen[a] & chosen[b]).mean()),
            )
            for a, b in sorted(pairs, key=lambda pair: correlations[*pair])
        ]

    def table(self) -> pd.DataFrame:
        rates = self.rates
        return frame({"rate": rates, "in_model": rates.index.isin(self.winner)})

    def to_dict(self) -> dict[str, Any]:
        names = "description resamples winner winner_share stand_ins"
        shares = [{"terms": model, "share": share} for model, share in self.shares.items()]
        return plain(
            {name: getattr(self, name) for name in names.split()}
            | {"rates": dict(self.ranked_rates), "shares": shares}
        )
