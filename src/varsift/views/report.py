"""One HTML page that needs no network and runs no script."""

import base64
import io
import os
import threading
import warnings
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from typing import NamedTuple

import jinja2
from matplotlib import style
from matplotlib.figure import Figure

from varsift.atomic import write_atomically
from varsift.errors import InputError
from varsift.results.base import Result
from varsift.results.graph import Graph
from varsift.results.model import Model
from varsift.results.models import Models
from varsift.results.subsets import Subsets
from varsift.results.validation import CrossValidation, Stability
from varsift.views.formats import CRITERION_NAMES, printable
from varsift.views.html import block_html
from varsift.views.methods import methods_text
from varsift.views.pages import Grid, page, reading_lines, step_grid
from varsift.views.plots import drawings, fill

# Text stays text in the SVG, so that the browser finds fonts for scripts that Matplotlib lacks.
PLOT_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "varsift", "savefig.dpi": 150}
STYLE_LOCK = threading.Lock()  # Matplotlib's style is shared by all threads
STEP_KEY = {
    "skip": "skip: the term beat Gaussian noise, but the guard kept it out at that step.",
    "reject": "reject: the runner-up, which is the best term that did not beat noise.",
}


class Picture(NamedTuple):
    description: str
    base64_svg: str


type Block = Grid | list[str] | Picture


class Section(NamedTuple):
    heading: str
    blocks: list[Block]


def write_report(
    result: Result,
    path: str | os.PathLike[str],
    validation: CrossValidation | None = None,
    stability: Stability | None = None,
) -> None:
    if not isinstance(validation, CrossValidation | None):
        raise InputError("validation must be the result of cross_validate")
    if not isinstance(stability, Stability | None):
        raise InputError("stability must be the result of stability")
    results = [result, *(extra for extra in (validation, stability) if extra is not None)]
    title, _, reading = page(result)
    sections = [Section("What was read", [reading_lines(reading)])] if reading else []
    sections += [*_sections(each) for each in results]
    paragraph, *references = methods_text(*results)
    sections.append(Section("For a methods section", [[paragraph], references]))

    source = files("varsift.views").joinpath("report.html.jinja").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True)
    html = template.render(title=printable(title), sections=sections, block_html=block_html)
    write_atomically(path, html)


def _sections(result: Result) -> Iterator[Section]:
    title, blocks, _ = page(result)
    match result:
        case Model():
            yield from _model_sections("The model", result)
        case Subsets():
            best = "best" if result.proved else "best found, not proved,"
            criterion = CRITERION_NAMES[result.criterion or "bic"]
            yield from _model_sections(f"The {best} by {criterion}", result.best())
            kinds = dict.fromkeys([next(iter(drawings(result))), result.criterion or "bic", "map"])
            yield Section("Its rivals", [*blocks, *(_picture(result, kind) for kind in kinds)])
        case Models() if len(result):
            yield Section("The models", [*blocks, _picture(result, "map")])
            yield from _model_sections("The first model", result[0])
        case Models():
            yield Section("The models", [["No model passed."], *blocks])
        case Graph():
            yield Section("The graph", [_picture(result, "graph"), *blocks])
        case CrossValidation():
            yield Section(title, [*blocks, _picture(result, "errors")])
        case Stability():
            yield Section(title, [*blocks, _picture(result, "rates")])


def _model_sections(heading: str, model: Model) -> Iterator[Section]:
    record = model.record
    yield Section(heading, [*page(model).blocks, _picture(model, "residuals")])
    if steps := (*record.steps, *filter(None, [record.runner_up])):
        grid = step_grid(Model(replace(record, steps=steps)))
        key = [line for action, line in STEP_KEY.items() if any(s.action == action for s in steps)]
        yield Section("Its steps and rivals", [_picture(model, "path"), grid, key])


def _picture(result: Result, kind: str) -> Block:
    """The plot, or the reason why there can be none."""
    svg = io.BytesIO()
    with STYLE_LOCK, style.context(["default", PLOT_STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure()
        try:
            ax = fill(figure, result, drawings(result)[kind])
        except InputError as error:
            return [f"There is no plot of the {kind}: {error}."]
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return Picture(
        ax.get_title("left") or "An empty plot", base64.b64encode(svg.getvalue()).decode()
    )
