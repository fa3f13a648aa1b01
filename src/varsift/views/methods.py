"""A paragraph for a paper's methods section. It claims only what the settings and results show."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

from varsift.results.base import Result
from varsift.results.graph import Graph
from varsift.results.model import Model
from varsift.results.models import Models
from varsift.results.subsets import Subsets
from varsift.results.validation import CrossValidation, Stability
from varsift.views.formats import CRITERION_NAMES, counted, names, number, percent

type Settings = Mapping[str, Any]
MALLOWS, DAVIES = "Mallows, 1973", "Davies and Dümbgen, 2022"
REFERENCES = {
    DAVIES: "Davies, L. and Dümbgen, L. (2022). Covariate selection based on a model-free "
    "approach to linear regression with exact probabilities. arXiv:2202.01553.",
    MALLOWS: "Mallows, C. L. (1973). Some comments on Cp. Technometrics 15, 661–675.",
}
CRITERIA = CRITERION_NAMES | {"cp": f"Mallows' Cp ({MALLOWS})", "adjusted_r2": "adjusted R²"}
FITS = {
    "squared": "least squares",
    "huber": "robust regression with Huber's loss",
    "logistic": "logistic regression",
}
GAUSSIAN_P = (
    "A term's Gaussian P-value is the probability that, were the competing terms replaced by "
    f"independent Gaussian noise, the best of them would improve the fit as much ({DAVIES})."
)
GUARD = "A term also had to do better than its own values in random order, by an approximate test."


def methods_text(*results: Result) -> list[str]:
    """The paragraph, and then the references that it cites."""
    sentences = [*_sentences(result) for result in results]
    paragraph = " ".join([*sentences, f"The analysis used varsift {version('varsift')}."])
    return [paragraph, *(entry for cited, entry in REFERENCES.items() if cited in paragraph)]


def _sentences(result: Result) -> Iterator[str]:
    match result:
        case Model():
            yield from _regression(result)
            yield from _outcome(result)
        case Subsets():
            yield from _regression(result.best())
            yield from _subsets(result)
            yield from _outcome(result.best())
        case Models():
            if len(result):
                yield from _regression(result[0])
            else:
                yield from _search(result.analysis.method, result.analysis.settings)
            yield f"This gave {counted(len(result), 'model')}."
        case Graph():
            yield from _graph(result, result.analysis.settings)
        case CrossValidation():
            how = ", forwards in time" * result.is_forward_in_time
            how += f", with {result.repeats} random splits" * (result.repeats > 1)
            yield (
                f"Prediction error was estimated by {result.folds}-fold cross-validation{how}, "
                f"repeating the procedure ({result.description}) in each fold: the mean squared "
                f"error was {number(result.mse)} (standard error {number(result.std_error)})."
            )
        case Stability():
            yield (
                f"The procedure ({result.description}) was repeated on {result.resamples:,} "
                f"bootstrap resamples, and chose the same terms in {percent(result.winner_share)}."
            )


def _regression(model: Model) -> Iterator[str]:
    record, fit = model.record, model.record.estimates
    how = "weighted " * bool(record.response.weights) + FITS[fit.loss]
    how += "" if fit.sample.intercept else " without an intercept"
    yield (
        f"The response, {record.response.name}, was modelled by {how} on {model.n:,} observations, "
        f"with {counted(record.pool, 'candidate term')}."
    )
    if unused := record.reading.rows_read - record.reading.rows_used:
        cause = ", including all with a missing value" * bool(record.reading.missing)
        yield f"Of the {record.reading.rows_read:,} rows read, {unused:,} were left out{cause}."
    if record.included:
        yield f"Every model also included {names(record.included)}."
    yield from _search(record.method, record.settings)


def _search(method: str, settings: Settings) -> Iterator[str]:
    if method in ("select", "alternatives"):
        yield from _selection(settings)
    if method == "alternatives":
        yield (
            "The selection was repeated, each time without all the terms selected so far."
            if settings["method"] == "disjoint"
            else f"It was repeated without each member in turn, to depth {settings['depth']}."
        )
        if settings["limit"]:
            yield f"The list was limited to {counted(settings['limit'], 'model')}."
    elif method == "stepwise":
        way = settings["direction"].replace("both", "forward and backward")
        rule = CRITERIA[settings["criterion"]]
        if "enter" in settings:
            levels = [f"P < {settings['enter']:g} to enter"] * (way != "backward")
            levels += [f"P > {settings['remove']:g} to leave"] * (way != "forward")
            rule += f" ({', '.join(levels)})"
        yield f"Terms were chosen by {way} stepwise selection using {rule}."
    elif method == "valid_subsets":
        yield (
            f"All subsets were sought in which each term had a Gaussian P-value "
            f"of at most {settings['alpha']:g}. {GAUSSIAN_P}"
        )
        if settings["maximal"]:
            yield "Those contained in another such subset were discarded."
    elif method == "best_subsets":
        limit = settings["max_size"]
        sizes = "" if limit is None else f" of up to {counted(limit, 'column')}"
        time = f", for at most {settings['time_limit']:g} s" if settings["time_limit"] else ""
        yield f"Subsets{sizes} were searched by branch and bound{time}."
    elif method == "fit":
        yield "The model's terms were specified, not searched for."


def _selection(settings: Settings) -> Iterator[str]:
    if settings["expand"]:
        yield f"The candidates included the expansion {settings['expand']}."
    level = (
        f"at most {settings['alpha']:g}"
        if "alpha" in settings
        else f"below a level set to admit about {settings['false_positives']:g} noise terms"
    )
    yield f"Terms were added one at a time while the best one's Gaussian P-value was {level}."
    yield GAUSSIAN_P
    if settings["loss"] != "squared":
        yield "With this loss the P-values are asymptotic."
    if settings["guard"]:
        yield GUARD
    if settings["min_steps"]:
        yield f"No test was applied before step {settings['min_steps'] + 1}."
    if settings["max_steps"] is not None:
        yield f"The search was limited to {counted(settings['max_steps'], 'step')}."
    if settings["prune"]:
        yield "The selection was then pruned until each term beat noise given the others."


def _subsets(subsets: Subsets) -> Iterator[str]:
    criterion = subsets.criterion or "bic"
    aim = f"best by {CRITERIA[criterion]}" if subsets.criterion else "best of each size"
    if subsets.proved:
        yield f"The search was exact: it proved which subset is the {aim}."
    else:
        cause = "was interrupted" if subsets.interrupted else "reached its time limit"
        yield f"The search {cause}, so the subsets found are not proved to be the {aim}."
    if "cp" in subsets.winners():
        sigma2 = subsets.analysis.sigma2
        source = f"taken to be {sigma2:g}" if sigma2 else "estimated from the model with every term"
        yield f"For {CRITERIA['cp']}, the error variance was {source}."
    yield f"The final model was chosen by {CRITERION_NAMES[criterion]}."


def _outcome(model: Model) -> Iterator[str]:
    if not model.terms:
        yield "The model has no terms."
        return
    yield f"The model has {counted(len(model.terms), 'term')}: {names(model.terms, 20)}."
    if model.record.method != "fit":
        yield "Its standard errors and ordinary P-values ignore the search, and are optimistic."


def _graph(graph: Graph, settings: Settings) -> Iterator[str]:
    design, count = graph.analysis.design, len(graph.nodes)
    yield (
        f"Each of {count:,} variables was regressed on the others ({design.n:,} observations), and "
        "terms were added one at a time while the best one's Gaussian P-value was at most "
        f"{settings['alpha']:g}/{count:,}. Terms that later ones made needless were removed."
    )
    yield GAUSSIAN_P
    if design.forced:
        yield f"Every regression was adjusted for {names(design.names(design.forced))}."
    if settings["guard"]:
        yield GUARD
    if settings["repeat"]:
        yield "Each selection was repeated without the terms already found, until it found none."
    yield f"Joining each variable to those it selected gave {counted(len(graph.edges), 'edge')}."
