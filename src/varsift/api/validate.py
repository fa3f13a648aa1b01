"""Repeating a whole selection on other rows."""

import math
from typing import Any

import numpy as np

from varsift.arrays import Floats, Ints
from varsift.checks import check_count, check_flag, check_optional_count
from varsift.data.design import MemoryDesign
from varsift.errors import InputError
from varsift.results.analysis import Analysis, Procedure
from varsift.results.estimates import estimate
from varsift.results.model import Model
from varsift.results.subsets import Subsets
from varsift.results.validation import CrossValidation, Stability
from varsift.stats.criteria import Criterion
from varsift.threads import parallel_map, working
from varsift.views.progress import progress_bar

MOST_FULL_COLUMNS = 5000
MOST_LISTED_CANDIDATES = 1000


def cross_validate(
    result: Model | Subsets,
    *,
    folds: int = 10,
    repeats: int = 1,
    seed: int = 0,
    criterion: Criterion | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> CrossValidation:
    """Repeat the whole selection in each fold, beside the full and the empty model.

    A lagged model is validated forwards in time: each fold is a stretch of the later half of the
    rows, predicted from all the rows before it.

    Options:
        folds: the number of parts that the rows are split into.
        repeats: the number of random splits.
        seed: fixes the splits.
        criterion: for subsets, the one that picks the model; that of the search, or else "bic".
    """
    _, analysis, procedure = _what_was_done(result, criterion)
    random = np.random.default_rng(check_count("seed", seed))
    with (
        progress_bar(check_flag("progress", progress)) as display,
        working(_threads(threads, analysis), display),
    ):
        design = analysis.design.in_memory()
        splits = _splits(design, folds, check_count("repeats", repeats, least=1), random)
        outcomes = parallel_map(
            lambda split: _try_fold(design, analysis.loss, procedure, *split),
            splits,
            "Cross-validating",
        )
    errors = np.array([errors for errors, _ in outcomes]).reshape(-1, folds, 3)
    counts = np.array([len(held_out) for _, held_out in splits], dtype=float).reshape(-1, folds)
    return CrossValidation(
        procedure.description, errors, counts, [size for _, size in outcomes], design.is_lagged
    )


def stability(
    result: Model | Subsets,
    *,
    resamples: int = 200,
    seed: int = 0,
    criterion: Criterion | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> Stability:
    """Repeat the whole selection on bootstrap resamples of the rows, and count what it chooses.

    Options:
        resamples: the number of resamples.
        seed: fixes the resamples.
        criterion: for subsets, the one that picks the model; that of the search, or else "bic".
    """
    model, analysis, procedure = _what_was_done(result, criterion)
    seeds = np.random.SeedSequence(check_count("seed", seed)).spawn(
        check_count("resamples", resamples, least=2)
    )
    with (
        progress_bar(check_flag("progress", progress)) as display,
        working(_threads(threads, analysis), display),
    ):
        design = analysis.design.in_memory()

        def choose(own_seed: np.random.SeedSequence) -> tuple[str, ...]:
            rows = np.sort(np.random.default_rng(own_seed).integers(design.n, size=design.n))
            return design.names(sorted(procedure.choose(design.subset(rows))))

        choices = parallel_map(choose, seeds, "Resampling")
    count = design.layout.count
    return Stability(
        procedure.description,
        model.terms,
        choices,
        design.names(range(count * (count <= MOST_LISTED_CANDIDATES))),
    )


def _threads(threads: Any, analysis: Analysis) -> int | None:
    return check_optional_count("threads", threads, least=1) or analysis.threads


def _what_was_done(result: Any, criterion: str | None) -> tuple[Model, Analysis, Procedure]:
    if isinstance(result, Subsets):
        result = result.best(criterion)
    elif criterion is not None:
        raise InputError("criterion applies only to the result of best_subsets")
    origin = result.live() if isinstance(result, Model) else None
    if origin is None or origin.procedure is None:
        raise InputError(
            "only a choice that a rule made can be repeated: a result of select, stepwise, "
            "fit or best_subsets"
        )
    return result, origin.analysis, origin.procedure


def _splits(
    design: MemoryDesign, folds: int, repeats: int, random: np.random.Generator
) -> list[tuple[Ints, Ints]]:
    """The rows to fit and the rows to predict, for each fold."""
    rows = np.arange(design.n)
    if design.is_lagged:
        if repeats > 1:
            raise InputError(
                "a lagged model is validated forwards in time, so there is nothing to repeat"
            )
        parts = np.array_split(
            rows[design.n // 2 :], check_count("folds", folds, 2, design.n - design.n // 2)
        )
        splits = [(rows[: part[0]], part) for part in parts]
    else:
        check_count("folds", folds, 2, design.n)
        labels = [random.permutation(rows % folds) for _ in range(repeats)]
        splits = [
            (rows[label != fold], rows[label == fold]) for label in labels for fold in range(folds)
        ]
    if min(len(training) for training, _ in splits) < 3:
        raise InputError(
            f"too few rows: {design.n} can't be split into {folds} folds and still be fitted"
        )
    return splits


def _try_fold(
    design: MemoryDesign, loss: str, procedure: Procedure, training: Ints, held_out: Ints
) -> tuple[Floats, int]:
    """The mean squared errors of the procedure, the full and the empty model; and the size."""
    fitted, tested, layout = design.subset(training), design.subset(held_out), design.layout

    def error(terms: list[int]) -> float:
        estimates = estimate(fitted, terms, loss, with_tests=False)
        squares = estimates.residuals(tested.columns.take(layout.columns(terms)), tested.y) ** 2
        if tested.weights is not None and design.weights is not None:
            squares *= tested.weights / design.weights.mean()
        return float(squares.mean())

    chosen = sorted(procedure.choose(fitted))
    can_be_full = layout.size - len(design.excluded) < min(fitted.dimensions, MOST_FULL_COLUMNS)
    full = (
        error(sorted(set(range(layout.count)) - set(design.excluded))) if can_be_full else math.nan
    )
    return np.array([error(chosen), full, error(design.forced)]), len(layout.columns(chosen))
