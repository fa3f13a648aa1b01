"""Every function through every interface, beside the call on arrays.

Where an interface has work that no library could skip, such as parsing a file or starting Python,
the ratio is to the call on arrays and that work together.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import varsift as vs
from benchmarks.measure import fastest, python, warm_up
from benchmarks.problems import real, regression
from benchmarks.tables import duration, heading, row, times
from varsift import sklearn

INTERFACES = ["pandas", "Polars", "formula", "estimator", "path", "command"]
VERBS = {"best_subsets": "subsets", "valid_subsets": "valid"}
ESTIMATORS = {
    "select": sklearn.GaussianRegressor,
    "best_subsets": sklearn.BestSubsetRegressor,
    "stepwise": sklearn.StepwiseRegressor,
}
EVERYTHING = {
    "select": {},
    "best_subsets": {"criterion": "bic"},
    "stepwise": {},
    "fit": {},
    "valid_subsets": {},
    "alternatives": {},
    "graph": {},
}
WIDE = {
    "select": {},
    "best_subsets": {"criterion": "bic", "max_size": 2},
    "stepwise": {"criterion": "p", "enter": 1e-5, "remove": 1e-4},
    "fit": {"terms": "x0"},
    "alternatives": {"limit": 5},
    "graph": {},
}


def skewed(rows, columns):
    X, y = regression(rows, columns, 6, seed=7, neighbours=0.4)
    return np.exp(X), np.exp(y / y.std())


def inputs():
    yield "small: 400 × 17", regression(400, 17, 5, seed=7), EVERYTHING
    yield "wide: 150 × 4,000, log-normal", skewed(150, 4000), WIDE
    yield "tall: 400,000 × 20, log-normal", skewed(400_000, 20), EVERYTHING
    if lymphoma := real("lymphoma.csv.gz", "y"):
        yield "real: lymphoma, 62 × 4,026", lymphoma, WIDE
    if wine := real("redwine.csv", "quality"):
        yield "real and skewed: red wine, 1,599 × 11", wine, EVERYTHING


class Interfaces:
    def __init__(self, X, y, folder):
        self.X, self.y, self.path = np.ascontiguousarray(X), y, folder / "data.csv"
        self.polars = pl.DataFrame(X, [f"x{j}" for j in range(X.shape[1])]).with_columns(y=y)
        self.pandas = pd.DataFrame(np.column_stack([X, y]), columns=self.polars.columns)
        self.polars.write_csv(self.path)
        script = "import polars, scipy.linalg, scipy.special, sys; polars.read_csv(sys.argv[1])"
        self.unavoidable = {
            "path": fastest(partial(pl.read_csv, self.path)).seconds,
            "command": fastest(partial(python, "-c", script, self.path)).seconds,
        }

    def calls(self, name, options):
        function = partial(getattr(vs, name), **options)
        flags = [f"--{option.replace('_', '-')}={value}" for option, value in options.items()]
        command = partial(python, "-m", "varsift", VERBS.get(name, name), self.path, *flags)
        if name == "graph":
            function, command = partial(function, exclude="y"), partial(command, "--exclude=y")
            calls = {"array": partial(vs.graph, self.X), "command": command}
        else:
            calls = {
                "array": partial(function, self.X, self.y),
                "formula": partial(function, self.pandas, "y ~ ."),
                "command": partial(command, "--target=y"),
            }
            function = partial(function, target="y")
        if name in ESTIMATORS:
            calls["estimator"] = partial(ESTIMATORS[name](**options).fit, self.X, self.y)
        sources = {"pandas": self.pandas, "Polars": self.polars, "path": self.path}
        return calls | {kind: partial(function, data) for kind, data in sources.items()}

    def later_calls(self):
        """What follows a selection, by the interface that made it or that it is given."""
        on_array, on_frame = vs.select(self.X, self.y), vs.select(self.pandas, "y")
        models = {
            "array": on_array,
            "pandas": on_frame,
            "Polars": vs.select(self.polars, "y"),
            "formula": vs.select(self.pandas, "y ~ ."),
        }
        for function in vs.cross_validate, partial(vs.stability, resamples=20):
            name = getattr(function, "func", function).__name__
            yield name, {kind: partial(function, model) for kind, model in models.items()}
        sources = {"pandas": self.pandas, "Polars": self.polars, "path": self.path}
        predictions = {kind: partial(on_frame.predict, data) for kind, data in sources.items()}
        estimator = sklearn.GaussianRegressor().fit(self.X, self.y)
        predictions["array"] = partial(on_array.predict, self.X)
        yield "predict", predictions | {"estimator": partial(estimator.predict, self.X)}

    def show(self, name, calls):
        seconds = {
            kind: fastest(call, runs=2 if kind == "command" else 15, patience=1).seconds
            for kind, call in calls.items()
        }
        cells = [self.cell(kind, seconds) if kind in calls else "" for kind in INTERFACES]
        row(f"`{name}`", duration(seconds["array"]), *cells)

    def cell(self, kind, seconds):
        cost = seconds[kind] / (seconds["array"] + self.unavoidable.get(kind, 0))
        return f"{duration(seconds[kind])} ({times(cost)})"


def run():
    warm_up()
    for title, (X, y), functions in inputs():
        heading(title, "function", "array", *INTERFACES)
        with tempfile.TemporaryDirectory() as folder:
            interfaces = Interfaces(X, y, Path(folder))
            for name, options in functions.items():
                interfaces.show(name, interfaces.calls(name, options))
            for name, calls in interfaces.later_calls():
                interfaces.show(name, calls)
