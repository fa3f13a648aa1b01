"""What is found, and how well it predicts, beside the cross-validated lasso and abess."""

from functools import partial
from importlib.util import find_spec

import numpy as np
from sklearn.linear_model import LassoCV

from benchmarks.measure import once
from benchmarks.problems import predictors
from benchmarks.tables import duration, heading, row
from varsift.sklearn import GaussianRegressor

REPEATS = 10
PROBLEMS = {  # rows, columns, true columns, their coefficient times √rows, AR correlation
    "1,000 × 1,000, 60 weak effects, AR(0.25)": (1000, 1000, 60, 4.5, 0.25),
    "200 × 1,000, 60 weaker effects, AR(0.25)": (200, 1000, 60, 3.0, 0.25),
}


def methods():
    yield "`select`", GaussianRegressor()
    yield "`select(false_positives=4)`", GaussianRegressor(false_positives=4)
    yield "lasso, 5-fold", LassoCV(cv=5, max_iter=5000)
    if find_spec("abess"):
        from abess import LinearRegression

        yield "abess", LinearRegression(thread=0)
        yield "abess, 5-fold", LinearRegression(cv=5, thread=0)


def trial(estimator, seed, rows, columns, true, strength, neighbours):
    random = np.random.default_rng(seed)
    X, new_X = np.split(predictors(random, rows + 2000, columns, neighbours), [rows])
    coefficients = np.zeros(columns)
    coefficients[random.choice(columns, true, replace=False)] = strength / rows**0.5
    y = X @ coefficients + random.standard_normal(rows)
    seconds = once(partial(estimator.fit, X, y)).seconds
    found = coefficients[estimator.coef_ != 0]
    error = 1 + np.mean((estimator.predict(new_X) - new_X @ coefficients) ** 2)
    return np.count_nonzero(found), np.count_nonzero(found == 0), error, seconds


def run():
    for title, problem in PROBLEMS.items():
        heading(title, "method", "true found", "false found", "test error", "time")
        for name, estimator in methods():
            trials = [trial(estimator, seed, *problem) for seed in range(REPEATS)]
            true, false, error, seconds = np.mean(trials, axis=0)
            row(name, f"{true:.1f}", f"{false:.1f}", f"{error:.2f}", duration(seconds))
