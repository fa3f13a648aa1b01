"""The best subsets, and how far they are proved."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from varsift.errors import InputError
from varsift.results.analysis import Analysis, Procedure
from varsift.results.base import plain
from varsift.results.model import Model
from varsift.results.models import Entries, Models
from varsift.search.subsets.tree import Outcome
from varsift.stats.criteria import CRITERIA

type Chooser = Callable[[str | None, int | None], Procedure]  # by a criterion, or at a size
NOT_PROVED = "the search was cut short, so this model is NOT PROVED to be the best"


class Subsets(Models):
    """Models by size, then RSS."""

    _outcome: Outcome
    _chooser: Chooser

    def __init__(self, analysis: Analysis, outcome: Outcome, chooser: Chooser) -> None:
        assert analysis.factor is not None
        found = outcome.subsets
        sizes, rss = np.array([s.size for s in found]), np.array([s.rss for s in found])
        self._set(_outcome=outcome, _chooser=chooser)
        details = {} if self.proved else {"stop_reason": NOT_PROVED}
        entries = Entries(
            analysis.factor.sample, sizes, rss, lambda at: found[at].terms, lambda _: details
        )
        super().__init__(analysis, entries)

    @property
    def proved(self) -> bool:
        """False if the time limit or Ctrl-C ended the search with anything left to rule out."""
        return not np.isfinite(self._outcome.lower_bounds).any()

    @property
    def interrupted(self) -> bool:
        return self._outcome.interrupted

    @property
    def criterion(self) -> str | None:
        """The criterion that the search was limited to, if any."""
        criterion = self.analysis.settings.get("criterion")
        return None if criterion is None else str(criterion)

    @property
    def gaps(self) -> dict[int, float]:
        """By size: the share by which a better model could still undercut the least RSS found."""
        gaps: dict[int, float] = {}
        for size, rss in zip(self.entries.sizes.tolist(), self.entries.rss.tolist(), strict=True):
            gaps.setdefault(
                size, max(1 - float(self._outcome.lower_bounds[size]) / rss, 0.0) if rss else 0.0
            )
        return gaps

    def _model(self, position: int, procedure: Procedure | None = None) -> Model:
        size = int(self.entries.sizes[position])
        if (
            procedure is None
            and self.criterion is None
            and position == self.position_of_best(None, size)
        ):
            procedure = self._chooser(None, size)
        return super()._model(position, procedure)

    def best(self, criterion: str | None = None, *, size: int | None = None) -> Model:
        """The best by a criterion (that of the search, or else BIC), or the best of a size."""
        if self.criterion and (size is not None or criterion not in (None, self.criterion)):
            raise InputError(
                f"only the best models by {self.criterion!r} were sought; "
                "search again without criterion="
            )
        if size is None:
            criterion = criterion or self.criterion or "bic"
        return self._model(self.position_of_best(criterion, size), self._chooser(criterion, size))

    def winners(self) -> dict[str, int]:
        """The position of the best model by each criterion that can be judged."""
        criteria = [self.criterion] if self.criterion else CRITERIA
        has_variance = not math.isnan(self.analysis.maximal.variance)
        return {
            name: self.position_of_best(name) for name in criteria if name != "cp" or has_variance
        }

    def columns(self, stop: int | None = None) -> dict[str, Any]:
        columns, gaps = super().columns(stop), self.gaps
        if not self.proved:
            columns |= {
                "gap": [gaps[size] for size in columns["size"].tolist()],
                "terms": columns.pop("terms"),
            }
        return columns

    def to_dict(self) -> dict[str, Any]:
        best = {criterion: self.names(position) for criterion, position in self.winners().items()}
        return super().to_dict() | plain({"best": best, "proved": self.proved, "gaps": self.gaps})
