"""The command's verbs and options. An option that is not given keeps the library's default."""

import argparse
import re
from typing import Any, NoReturn

from varsift import __version__
from varsift.errors import InputError, unknown_name

CRITERIA = "cp, aic, aicc, bic or adjusted_r2"
NAMES: dict[str, Any] = {"action": "append", "metavar": "NAMES"}
FLAG: dict[str, Any] = {"action": "store_true"}
SWITCH: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
COUNT: dict[str, Any] = {"type": int, "metavar": "N"}
NUMBER: dict[str, Any] = {"type": float, "metavar": "X"}
FILE: dict[str, Any] = {"metavar": "FILE"}

OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "target": ("the response's column, or a formula: 'log(y) ~ . + a:b'", {"required": True}),
    "include": ("terms to force in, separated by commas", NAMES),
    "exclude": ("terms to leave out", NAMES),
    "categorical": ("columns whose numbers are codes", NAMES),
    "covariates": ("further columns for the same rows, forced in; may hold the target", FILE),
    "weights": ("a column of precision weights", {"metavar": "NAME"}),
    "intercept": ("fit an intercept (default: yes)", SWITCH),
    "sigma2": ("a known error variance, for Cp", NUMBER),
    "sheet": ("the sheet of a workbook", {"metavar": "NAME"}),
    "alpha": ("the chance that noise gets in (default: 0.01)", NUMBER),
    "false-positives": ("admit about this many noise columns, in place of --alpha", NUMBER),
    "guard": ("ask that a term also beat its own shuffled values (default: yes)", SWITCH),
    "prune": ("drop members that later ones made needless (default: yes)", SWITCH),
    "min-steps": ("take this many steps without a test", COUNT),
    "max-steps": ("stop after this many steps", COUNT),
    "pool": ("the number of terms that these were screened from", COUNT),
    "expand": (
        "products:DEGREE, lags:N, waves:N or bumps; may be repeated",
        {"action": "append", "metavar": "KIND"},
    ),
    "loss": ("squared (default), huber or logistic", {}),
    "keep": ("models to keep at each size (default: 1)", COUNT),
    "max-size": ("the most columns in a model", COUNT),
    "time-limit": ("seconds, after which the best models so far are shown", NUMBER),
    "criterion": (f"{CRITERIA}; for stepwise also p, and bic by default", {"type": str.lower}),
    "direction": ("both (default), forward or backward", {}),
    "enter": ("with --criterion p, enter below this P (default: 0.05)", NUMBER),
    "remove": ("with --criterion p, leave above this P (default: 0.1)", NUMBER),
    "terms": ("the model's terms (default: all)", NAMES),
    "maximal": ("only subsets that are not inside another", FLAG),
    "method": ("disjoint (default) or branching", {}),
    "limit": ("the most models to show", COUNT),
    "depth": ("levels of branching (default: 1)", COUNT),
    "repeat": ("select again at each node, without the neighbours found", FLAG),
    "cross-validate": ("repeat the whole selection in each fold", FLAG),
    "folds": ("folds for that (default: 10)", COUNT),
    "repeats": ("random splits for that (default: 1)", COUNT),
    "stability": ("repeat the whole selection on bootstrap resamples", FLAG),
    "resamples": ("resamples for that (default: 200)", COUNT),
    "seed": ("fixes the folds and resamples (default: 0)", COUNT),
    "interval": ("confidence or prediction", {}),
    "level": ("the interval's coverage (default: 0.95)", NUMBER),
    "start": ("the first row's number, for waves and bumps (default: 1)", COUNT),
    "json": ("print JSON", FLAG),
    "report": ("write a self-contained HTML report", FILE),
    "save": (
        "write the model, for varsift predict; for subsets, the best by --criterion or BIC",
        FILE,
    ),
    "graphml": ("write the graph as GraphML", FILE),
    "output": ("write the predictions here, and not to standard output", FILE),
    "threads": ("threads to use (default: all cores)", COUNT),
    "scheduler": ("read the data on the Dask cluster at this address", {"metavar": "ADDRESS"}),
    "progress": ("show a bar on a terminal (default: yes)", SWITCH),
}

COLUMNS = "include exclude categorical covariates weights intercept sheet"
SELECTION = "alpha false-positives guard prune min-steps max-steps pool expand loss"
RUNNING = "json report threads scheduler progress"
ONE_MODEL = {
    "data": f"target {COLUMNS} sigma2",
    "validation": "cross-validate folds repeats stability resamples seed",
    "output": f"save {RUNNING}",
}
MANY_MODELS = {"data": f"target {COLUMNS} sigma2", "output": RUNNING}

VERBS: dict[str, tuple[str, dict[str, str]]] = {
    "select": ("the columns that do better than noise", {"search": SELECTION, **ONE_MODEL}),
    "subsets": (
        "the exact best subset of every size",
        {"search": "criterion keep max-size time-limit", **ONE_MODEL},
    ),
    "stepwise": (
        "classic stepwise regression",
        {"search": "criterion direction enter remove", **ONE_MODEL},
    ),
    "fit": ("one given model", {"model": "terms pool", **ONE_MODEL}),
    "valid": (
        "every subset whose members all beat noise",
        {"search": "alpha pool maximal", **MANY_MODELS},
    ),
    "alternatives": (
        "other selections that do nearly as well",
        {"search": f"method limit depth {SELECTION}", **MANY_MODELS},
    ),
    "graph": (
        "which columns select which",
        {"search": "alpha guard repeat", "data": COLUMNS, "output": f"graphml {RUNNING}"},
    ),
    "predict": (
        "a saved model's predictions for new rows, as CSV",
        {"prediction": "interval level weights start sheet", "output": "json output"},
    ),
}

EXAMPLES = """examples:
  varsift select wine.csv --target quality --report wine.html --save wine.json
  varsift subsets hitters.csv --target 'log(Salary) ~ .' --cross-validate
  varsift predict wine.json new.csv --interval prediction
"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if match := re.match(r"unrecognized arguments: --([\w-]+)", message):
            if match[1] not in OPTIONS:
                raise unknown_name("option", f"--{match[1]}", [f"--{name}" for name in OPTIONS])
            verbs = [
                verb for verb in VERBS if match[1] in " ".join(VERBS[verb][1].values()).split()
            ]
            raise InputError(f"--{match[1]} is an option only of {', '.join(verbs)}")
        raise InputError(f"{message}; see {self.prog} --help")


def build_parser() -> Parser:
    parser = Parser(
        prog="varsift",
        description="Choose the variables of a linear regression.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"varsift {__version__}")
    verbs = parser.add_subparsers(dest="verb", metavar="VERB")
    for verb, (summary, groups) in VERBS.items():
        usage = {"predict": "MODEL DATA", "graph": "DATA"}.get(verb, "DATA --target TARGET")
        own = verbs.add_parser(
            verb,
            help=summary,
            description=f"Show {summary}.",
            usage=f"varsift {verb} {usage} [options]",
            prog=f"varsift {verb}",
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        if verb == "predict":
            own.add_argument("model", metavar="MODEL", help="a file from --save")
        own.add_argument(
            "data",
            metavar="DATA",
            help=(
                "a CSV, Excel, Parquet, .npy or .bed file; a folder or pattern; "
                "or - for standard input"
            ),
        )
        for title, names in groups.items():
            group = own.add_argument_group(title)
            for name in names.split():
                group.add_argument(f"--{name}", help=OPTIONS[name][0], **OPTIONS[name][1])
    return parser
