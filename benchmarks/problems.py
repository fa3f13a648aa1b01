"""The data that is timed."""

from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT.parent / "shared" / "reference"


def predictors(random, rows, columns, neighbours=0.0, everywhere=0.0):
    """Gaussian columns, correlated with their neighbours (AR(1)) or equally with all others."""
    X = random.standard_normal((rows, columns))
    for j in range(1, columns if neighbours else 0):
        X[:, j] *= (1 - neighbours**2) ** 0.5
        X[:, j] += neighbours * X[:, j - 1]
    if everywhere:
        X *= (1 - everywhere) ** 0.5
        X += everywhere**0.5 * random.standard_normal((rows, 1))
    return X


def regression(rows, columns, true, *, seed, snr=2.0, **correlation):
    """`true` columns have coefficient 1, and `snr` times the variance of the noise between them."""
    random = np.random.default_rng(seed)
    X = predictors(random, rows, columns, **correlation)
    mean = X[:, random.choice(columns, true, replace=False)].sum(axis=1)
    return X, mean + (mean.std() / snr**0.5 or 1.0) * random.standard_normal(rows)


def quadratic_diabetes(columns):
    """The first of 64 columns: ten centred measures, their squares but for sex, their products."""
    *measures, y = np.loadtxt(ROOT / "examples" / "diabetes.csv", delimiter=",", skiprows=1).T
    X = np.array(measures).T - np.mean(measures, axis=1)
    first, second = np.triu_indices(10, 1)
    return np.hstack([X, np.delete(X, 1, axis=1) ** 2, X[:, first] * X[:, second]])[:, :columns], y


def real(file, response):
    """A reference data set of numbers, or None where those are not beside the checkout."""
    import polars as pl

    if not (REFERENCE / "data" / file).exists():
        return None
    frame = pl.read_csv(REFERENCE / "data" / file, infer_schema_length=None).cast(pl.Float64)
    return frame.drop(response).to_numpy(), frame[response].to_numpy()


def numbers(terms):
    """The positions of a matrix's columns, from their names."""
    return {int(term[1:]) for term in terms}
