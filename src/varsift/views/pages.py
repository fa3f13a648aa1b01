"""What each result shows, as sentences and grids that text and HTML both render."""

import math
from collections.abc import Sequence
from functools import singledispatch
from itertools import pairwise
from typing import NamedTuple

from varsift.data.request import Reading
from varsift.results.graph import Graph
from varsift.results.model import Model
from varsift.results.models import Models
from varsift.results.subsets import Subsets
from varsift.results.validation import CrossValidation, Stability
from varsift.views.formats import (
    CRITERION_NAMES,
    counted,
    fixed,
    names,
    number,
    percent,
    probability,
)

MOST_ROWS, MOST_SUBSET_ROWS = 20, 100
WIDEST_TERMS = 48


class Grid(NamedTuple):
    """`text` lists the columns that hold words, which align left."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    text: tuple[int, ...] = (0,)


class Page(NamedTuple):
    title: str
    blocks: list[Grid | list[str]]
    reading: Reading | None = None


@singledispatch
def page(result: object) -> Page:
    raise TypeError(f"{type(result).__name__} is not a result")


def reading_lines(reading: Reading) -> list[str]:
    source = f" of {reading.file}" if reading.file else ""
    lines = [f"Used all {reading.rows_used:,} rows{source}."]
    if reading.rows_used < reading.rows_read:
        gaps = [
            f"{name} ({count:,})"
            for name, count in sorted(reading.missing.items(), key=lambda gap: -gap[1])
        ]
        lines = [f"Used {reading.rows_used:,} of the {reading.rows_read:,} rows{source}."]
        lines[0] += f" Dropped for missing values in {names(gaps, 6)}." if gaps else ""
    if reading.categorical:
        lines.append(f"Categorical: {names(reading.categorical)}.")
    if reading.set_aside:
        lines.append(
            "Set aside: "
            f"{names([f'{name} ({why})' for name, why in reading.set_aside.items()], 6)}."
        )
    return lines + sentences(reading.notes)


def sentences(notes: Sequence[str]) -> list[str]:
    return [f"{note[:1].upper()}{note[1:]}." for note in notes]


def model_title(model: Model) -> str:
    record, settings = model.record, model.record.settings
    response, chosen = record.response.name, len(record.terms) - len(record.included)
    if record.response.classes:
        response += f" = {record.response.classes[1]}"
    share = f"{chosen:,} of {counted(record.pool, 'term')}"
    if record.method in ("select", "alternatives"):
        level = (
            f"α = {settings['alpha']:g}"
            if "alpha" in settings
            else f"false positives ≈ {settings['false_positives']:g}"
        )
        loss = "" if settings["loss"] == "squared" else f", {settings['loss']} loss"
        return f"{response}: {share} selected against noise ({level}{loss})"
    if record.method == "stepwise":
        return (
            f"{response}: {share} by stepwise selection "
            f"({CRITERION_NAMES[str(settings['criterion'])]}, {settings['direction']})"
        )
    return f"{response}: a model with {share}"


def coefficient_grid(model: Model) -> Grid:
    found, gaussian = model.coefficient_arrays, model.log10_gaussian_p
    rows = [
        [
            name,
            number(value),
            number(error),
            probability(log10_p),
            probability(gaussian.pop(term)) if term in gaussian else "",
        ]
        for name, term, value, error, log10_p in zip(*found, strict=True)
    ]
    ordinary = "ordinary P" if model.record.method == "fit" else "ordinary P*"
    return Grid(["", "coefficient", "std. error", ordinary, "Gaussian P"], rows)


def step_grid(model: Model) -> Grid:
    rows = [
        [step.action, step.term, number(step.rss, 6), probability(step.log10_p)]
        for step in model.steps
    ]
    return Grid(
        ["step", "term", "RSS", "F-test P" if model.record.method == "stepwise" else "Gaussian P"],
        rows,
        (0, 1),
    )


def fit_line(model: Model) -> str:
    """Cp is shown only where it needs no further fit of thousands of columns."""
    if model.record.estimates.loss == "logistic":
        deviance, aic, bic = (fixed(value, 1) for value in (model.deviance, model.aic, model.bic))
        return f"Deviance {deviance}   AIC {aic}   BIC {bic}"
    has_cp = model.origin is None or model.origin.analysis.is_maximal_cheap
    figures = {
        "R²": (model.r2, 4),
        "adj. R²": (model.adjusted_r2, 4),
        "Cp": (model.cp if has_cp else math.nan, 1),
    }
    figures |= {"AIC": (model.aic, 1), "BIC": (model.bic, 1)}
    shown = [
        f"{name} {fixed(*figure)}" for name, figure in figures.items() if not math.isnan(figure[0])
    ]
    return "   ".join([f"RSS {number(model.rss, 6)}", *shown])


def model_notes(model: Model) -> list[str]:
    record, lines = model.record, []
    if record.method != "fit" and model.terms:
        lines.append("* Optimistic: it ignores the search. The Gaussian P allows for it.")
    if record.included:
        lines.append(f"Forced in: {names(record.included)}.")
    if model.dependent:
        lines.append(
            f"Dependent on earlier columns, so given no coefficient: {names(model.dependent)}."
        )
    if record.stop_reason:
        rival = record.runner_up
        detail = f" (next: {rival.term}, P = {probability(rival.log10_p, 3)})" if rival else ""
        lines.append(f"Stopped: {record.stop_reason}{detail}.")
    kept_out = {
        step.term: step
        for step in model.steps
        if step.action == "skip" and step.term not in model.terms
    }
    if kept_out:
        shown = [
            (
                f"{term} (P = {probability(step.log10_p)}, "
                f"guarded {probability(step.guard_log10_p or 0)})"
            )
            for term, step in kept_out.items()
        ]
        lines.append(
            f"The guard kept out {names(shown, 20)}: a few extreme rows could explain as much. "
            "guard=False (--no-guard) lets the best in."
        )
    return lines


@page.register
def _(model: Model) -> Page:
    blocks: list[Grid | list[str]] = [coefficient_grid(model), [fit_line(model)]]
    if moves := [step for step in model.steps if step.action != "skip"]:
        blocks[1] = [
            fit_line(model),
            "Steps: " + names([("+" if s.action == "add" else "−") + s.term for s in moves], 40),
        ]
    return Page(model_title(model), [*blocks, model_notes(model)], model.reading)


def models_grid(models: Models, most: int, winners: dict[str, int]) -> Grid:
    columns = models.columns(most)
    cells = {
        "size": [str(size) for size in columns["size"]],
        "RSS": [number(rss, 6) for rss in columns["rss"]],
    }
    for criterion, decimals in ("adjusted_r2", 4), ("cp", 1), ("aic", 1), ("bic", 1):
        if criterion in columns and not all(map(math.isnan, columns[criterion])):
            marks = [
                "*" if winners.get(criterion) == at else " " * bool(winners)
                for at in range(len(cells["size"]))
            ]
            cells[CRITERION_NAMES[criterion] + " " * bool(winners)] = [
                fixed(v, decimals) + m for v, m in zip(columns[criterion], marks, strict=True)
            ]
    if "gap" in columns:
        cells["gap"] = [percent(gap) if gap else "proved" for gap in columns["gap"]]
    terms = columns["terms"]
    is_ladder = len(set(cells["size"])) == len(cells["size"]) and bool(winners)
    cells["terms"] = [names(model, 30) for model in terms]
    if is_ladder and max(map(len, cells["terms"])) > WIDEST_TERMS:
        cells["change in terms"] = [
            cells.pop("terms")[0],
            *(_change(*pair) for pair in pairwise(terms)),
        ]
    return Grid(list(cells), list(zip(*cells.values(), strict=True)), (len(cells) - 1,))


def _change(before: Sequence[str], after: Sequence[str]) -> str:
    return " ".join(
        [f"+{term}" for term in after if term not in before]
        + [f"−{term}" for term in before if term not in after]
    )


def _models_notes(models: Models, most: int) -> list[str]:
    lines = (
        [f"... and {len(models) - most:,} more; table() and --json list them."]
        if len(models) > most
        else []
    )
    if models.dependent:
        lines.append(f"Constant, or dependent on earlier columns: {names(models.dependent)}.")
    return lines


@page.register
def _(models: Models) -> Page:
    analysis = models.analysis
    kind = "valid subset" if analysis.method == "valid_subsets" else "selection"
    kind = f"maximal {kind}" if analysis.settings.get("maximal") else kind
    title = (
        f"{analysis.design.response.name}: "
        f"{counted(len(models), kind)} from {counted(analysis.competitors, 'term')}"
    )
    grids = [models_grid(models, MOST_ROWS, {})] if len(models) else []
    return Page(title, [*grids, _models_notes(models, MOST_ROWS)], models.reading)


@page.register
def _(subsets: Subsets) -> Page:
    design, winners = subsets.analysis.design, subsets.winners()
    by = f" by {CRITERION_NAMES[subsets.criterion]}" if subsets.criterion else ""
    title = f"{design.response.name}: the best subsets{by} of {counted(design.pool, 'term')}"
    lines = _models_notes(subsets, MOST_SUBSET_ROWS)
    for position in sorted(set(winners.values())):
        criteria = ", ".join(
            CRITERION_NAMES[name] for name, at in winners.items() if at == position
        )
        lines.append(f"* Best by {criteria}: {names(subsets.names(position), 40)}")
    if not subsets.proved:
        cause = "it was interrupted" if subsets.interrupted else "time ran out"
        title += " (NOT PROVED)"
        lines.append(f"Not proved, because {cause}: a model's RSS may exceed the least by its gap.")
    return Page(title, [models_grid(subsets, MOST_SUBSET_ROWS, winners), lines], subsets.reading)


@page.register
def _(graph: Graph) -> Page:
    rows = sorted(graph.rows(), key=lambda row: row[3])
    title = (
        f"A graph of {counted(len(graph.nodes), 'column')}: {counted(len(rows), 'edge')}, "
        f"{len(graph.undirected):,} undirected (α = {graph.analysis.settings['alpha']:g})"
    )
    grid = Grid(
        ["node", "neighbour", "Gaussian P"],
        [[a, b, probability(p)] for a, b, _, p in rows[:MOST_ROWS]],
        (0, 1),
    )
    more = (
        [f"... and {len(rows) - MOST_ROWS:,} weaker; table() and --json list them."]
        if len(rows) > MOST_ROWS
        else []
    )
    return Page(title, [grid, more] if rows else [], graph.reading)


@page.register
def _(validation: CrossValidation) -> Page:
    labels = {
        "procedure": "selection, repeated in each fold",
        "full": "full model",
        "empty": "empty model",
    }
    rows = [
        [
            labels[name],
            number(error.mse),
            number(error.std_error),
            ""
            if name == "procedure"
            else f"{number(error.excess, 3)} ± {number(error.excess_std_error, 3)}",
        ]
        for name, error in validation.errors.items()
        if not math.isnan(error.mse)
    ]
    how = (
        ", forwards in time"
        if validation.is_forward_in_time
        else f", {validation.repeats} times" * (validation.repeats > 1)
    )
    lines = [f"The chosen models had {min(validation.sizes)} to {max(validation.sizes)} columns."]
    lines += ["The full model has too many columns to be fitted."] * math.isnan(validation.full_mse)
    grid = Grid(["", "mean sq. error", "std. error", "excess over selection"], rows)
    return Page(
        f"Cross-validation of {validation.description} ({validation.folds} folds{how})",
        [grid, lines],
    )


@page.register
def _(stability: Stability) -> Page:
    rates = [
        (term, rate)
        for at, (term, rate) in enumerate(stability.ranked_rates)
        if term in stability.winner or (at < MOST_ROWS and rate)
    ]
    grid = Grid(
        ["term", "chosen in", "in the model"],
        [[term, percent(rate), "yes" * (term in stability.winner)] for term, rate in rates],
        (0, 2),
    )
    lines = [
        (
            f"The model itself was chosen in {percent(stability.winner_share)}; "
            f"the resamples gave {counted(len(stability.shares), 'model')} in all."
        )
    ]
    lines += [
        (
            f"{pair.first} and {pair.second} stand in for each other: "
            f"either in {percent(pair.either)}, both in {percent(pair.both)}."
        )
        for pair in stability.stand_ins[:5]
    ]
    return Page(
        f"Stability of {stability.description} ({stability.resamples:,} bootstrap resamples)",
        [grid, lines],
    )
