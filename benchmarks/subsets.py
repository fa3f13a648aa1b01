"""Exact best subsets beside lmSubsets, and with options that it lacks or that cost more."""

from functools import partial

import numpy as np
import pandas as pd

import varsift as vs
from benchmarks.measure import fastest, warm_up
from benchmarks.peers import in_r
from benchmarks.problems import quadratic_diabetes, regression
from benchmarks.tables import duration, heading, mean_times, row, times, verdict

SEEDS = (0, 1, 2)
EVERY_SIZE = {
    "1,000 × 44, 22 true": partial(regression, 1000, 44, 22),
    "200 × 46, correlation 0.5": partial(regression, 200, 46, 10, everywhere=0.5),
    "500 × 52, noise": partial(regression, 500, 52, 0),
    "1,000 × 54, 18 true": partial(regression, 1000, 54, 18),
    "500 × 54, AR(0.8)": partial(regression, 500, 54, 14, neighbours=0.8),
    "diabetes, 50 columns": lambda seed: quadratic_diabetes(50),
}
ONE_CRITERION = [
    ("bic", "diabetes, 56 columns", lambda: quadratic_diabetes(56)),
    ("bic", "200 × 56, correlation 0.5", partial(regression, 200, 56, 10, everywhere=0.5, seed=0)),
    ("bic", "500 × 60, AR(0.8)", partial(regression, 500, 60, 15, neighbours=0.8, seed=0)),
    ("aic", "diabetes, 56 columns", lambda: quadratic_diabetes(56)),
    ("aic", "1,000 × 80, 25 true", partial(regression, 1000, 80, 25, seed=0)),
    ("aic", "500 × 60, AR(0.8)", partial(regression, 500, 60, 15, neighbours=0.8, seed=0)),
]


def agrees(ours, theirs):
    return None if theirs is None else np.allclose(ours, theirs, rtol=1e-8, atol=0)


def every_size():
    heading("Every size", "problem", "varsift", "lmSubsets", "ratio", "least", "same RSS")
    every_ratio = []
    for name, problem in EVERY_SIZE.items():
        seconds, same = [], []
        for seed in SEEDS:
            X, y = problem(seed=seed)
            ours = fastest(partial(vs.best_subsets, X, y))
            theirs = in_r("lmSubsets", "lmSubsets(X, y)", "result$submodel$RSS[-1]", X, y)
            seconds.append((ours.seconds, theirs.seconds))
            same.append(agrees(ours.answer.table()["rss"][1:], theirs.answer))
        ratios = [theirs / ours for ours, theirs in seconds]
        typical = map(duration, np.exp(np.log(seconds).mean(axis=0)))
        agreement = verdict(None if None in same else all(same))
        row(name, *typical, mean_times(ratios), times(min(ratios)), agreement)
        every_ratio += ratios
    row("geometric mean", "", "", mean_times(every_ratio), times(min(every_ratio)), "")


def one_criterion():
    heading("One criterion", "problem", "varsift", "lmSelect", "ratio", "same RSS")
    for criterion, name, problem in ONE_CRITERION:
        X, y = problem()
        ours = fastest(partial(vs.best_subsets, X, y, criterion=criterion))
        call = f'lmSelect(X, y, penalty = "{criterion.upper()}")'
        theirs = in_r("lmSubsets", call, "deviance(result)", X, y)
        row(
            f"{criterion.upper()}: {name}",
            duration(ours.seconds),
            duration(theirs.seconds),
            times(theirs.seconds / ours.seconds),
            verdict(agrees(ours.answer.best().rss, theirs.answer)),
        )


def other_searches():
    heading("Other searches", "problem", "varsift")
    random = np.random.default_rng(0)
    codes = random.integers(4, size=(500, 30))
    factors = pd.DataFrame(np.array(list("abcd"))[codes])
    response = (codes[:, :8] == 1).sum(axis=1) + random.standard_normal(500)
    wide, tall = regression(500, 10_000, 5, seed=0), regression(100_000, 200, 20, seed=0)
    X, y = regression(500, 60, 14, seed=0)
    mixed = pd.DataFrame(X).assign(f=factors[0], g=factors[1])
    for name, call in {
        "500 × 60": lambda: vs.best_subsets(X, y),
        "500 × 60, `keep=5`": lambda: vs.best_subsets(X, y, keep=5),
        "500 × 60 and two four-level factors": lambda: vs.best_subsets(mixed, y),
        "30 four-level factors, 500 rows": lambda: vs.best_subsets(factors, response),
        "500 × 10,000, `max_size=2`": lambda: vs.best_subsets(*wide, max_size=2),
        "100,000 × 200, `stepwise`": lambda: vs.stepwise(*tall),
        "100,000 × 200, `fit` (one pass to factorise)": lambda: vs.fit(*tall),
    }.items():
        row(name, duration(fastest(call).seconds))


def run():
    warm_up()
    every_size()
    one_criterion()
    other_searches()
