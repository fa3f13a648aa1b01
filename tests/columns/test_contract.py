"""Every source behaves as its explicit matrix does."""

from functools import partial
from itertools import combinations_with_replacement

import dask.array
import numpy as np
import pytest
from bed_reader import to_bed
from scipy import sparse

from varsift.columns.bumps import BumpColumns
from varsift.columns.dense import Dense
from varsift.columns.distributed import Distributed
from varsift.columns.int8 import Int8
from varsift.columns.joined import Joined
from varsift.columns.lags import LagColumns
from varsift.columns.plink import Plink
from varsift.columns.products import Monomials, ProductColumns
from varsift.columns.sparse import Sparse
from varsift.columns.waves import WaveColumns
from varsift.linalg.factor import Factor
from varsift.search.forward.pool import Pool
from varsift.threads import working

N = 45


def stored(make, shape=(N, 21)):
    def build(rng, _):
        X = rng.integers(-1, 3, shape).astype(float)
        return make(X), X

    return build


def memory_mapped(rng, folder):
    X = np.asfortranarray(rng.standard_normal((N, 21)))
    np.save(folder / "x.npy", X)
    return Dense(np.load(folder / "x.npy", mmap_mode="r")), X


def with_unread_gaps(rng, _):
    X = rng.standard_normal((N + 1, 21))
    X[0] = np.nan
    return Dense(X).subset(np.arange(1, N + 1)), X[1:]


def joined(rng, _):
    X, picks = rng.standard_normal((N, 21)), rng.permutation(21)[:15]
    return Joined([Dense(X[:, :9]), Sparse(X[:, 9:])], picks), X[:, picks]


def plink(rng, folder):
    X = rng.integers(0, 3, (N, 21)).astype(float)
    X[rng.random(X.shape) < 0.1] = np.nan
    to_bed(folder / "x.bed", X)
    return Plink(folder / "x.bed"), np.where(np.isnan(X), np.nanmean(X, axis=0), X)


def products(rng, _):
    raw, monomials = rng.standard_normal((4, N)), Monomials(4, 5)
    factors = [monomials.factors(index) for index in range(len(monomials))]
    assert sorted(factors) == sorted(
        c for d in range(1, 6) for c in combinations_with_replacement(range(4), d)
    )
    assert [monomials.index(product) for product in factors] == list(range(len(factors)))
    return ProductColumns(raw, monomials), np.array(
        [raw[list(product)].prod(axis=0) for product in factors]
    ).T


def lags(rng, _):
    series = rng.standard_normal((3, N + 4))
    return LagColumns(series, 4), np.array(
        [np.roll(one, lag)[4:] for one in series for lag in (1, 2, 3, 4)]
    ).T


def waves(*_):
    angles = np.pi * np.arange(1, N + 1) / N
    return WaveColumns(N, 30), np.array(
        [f(j * angles) for j in range(1, 31) for f in (np.sin, np.cos)]
    ).T


def bumps(*_):
    source, times = BumpColumns(N), np.arange(1, N + 1)
    places = [
        np.clip((times - first + 1) / (last - first + 2), 0, 1) for first, last in source.windows
    ]
    return source, np.array([u**3 * (1 - u) ** 3 for u in places]).T


SOURCES = {
    "dense": stored(Dense),
    "tall": stored(Dense, (400, 12)),
    "fortran": stored(lambda X: Dense(np.asfortranarray(X))),
    "float32": stored(lambda X: Dense(X.astype(np.float32))),
    "int8": stored(lambda X: Int8(X.astype(np.int8))),
    "int8-fortran": stored(lambda X: Int8(np.asfortranarray(X, np.int8))),
    "csr": stored(lambda X: Sparse(sparse.csr_matrix(X))),
    "dask-rows": stored(lambda X: Distributed(dask.array.from_array(X, (4, 21)))),
    "dask-columns": stored(lambda X: Distributed(dask.array.from_array(X, (N, 5)))),
    "dask-both": stored(lambda X: Distributed(dask.array.from_array(X, (20, 8)))),
} | {
    build.__name__: build
    for build in (memory_mapped, with_unread_gaps, joined, plink, products, lags, waves, bumps)
}


@pytest.fixture(params=["whole", "resampled"])
def rows(request):
    return request.param


@pytest.fixture(params=SOURCES)
def pair(request, rows, rng, tmp_path, monkeypatch):
    """The limits are lowered so that small matrices take the tiled, threaded and compiled paths."""
    for limit in "dense.SMALL_CELLS", "tiled.THREADED_CELLS", "int8.COMPILED_CELLS":
        monkeypatch.setattr(f"varsift.columns.{limit}", 0)
    monkeypatch.setattr("varsift.columns.dense.TILE_CELLS", 100)
    source, X = SOURCES[request.param](rng, tmp_path)
    if rows == "resampled":
        picked = np.sort(rng.integers(len(X), size=len(X) - 5))
        source, X = source.subset(picked), X[picked]
    with working(threads=2):
        yield source, X


def test_products_squares_and_values(pair, rng):
    source, X = pair
    vectors, weights = rng.standard_normal((3, len(X))), rng.random(len(X))
    close = {"rtol": 1e-10, "atol": 1e-11}
    assert source.shape == X.shape
    np.testing.assert_allclose(source.dot(vectors), vectors @ X, **close)
    np.testing.assert_allclose(source.squares(None), (X**2).sum(axis=0), **close)
    np.testing.assert_allclose(
        np.vstack(source.moments(vectors, weights)),
        np.vstack([vectors @ X, weights @ X**2]),
        **close,
    )
    np.testing.assert_allclose(source.take([7, 2, 3]), X[:, [7, 2, 3]].T, **close)
    np.testing.assert_allclose(source.take([4], slice(3, 9)), X[3:9, [4]].T, **close)
    assert source.take([]).shape == (0, len(X))


def test_the_pool_and_the_factor_see_the_same_columns(pair, rng):
    source, X = pair
    y, weights = rng.standard_normal(len(X)), rng.random(len(X))
    ours, explicit = Pool(source, y, weights, True), Pool(Dense(X), y, weights, True)
    np.testing.assert_allclose(
        ours.cross**2 / ours.norms, explicit.cross**2 / explicit.norms, atol=1e-9
    )
    reduce = partial(Factor.of, intercept=True)
    factor = source.reduce_rows(reduce, Factor.merge, [1, 5, 6], y, weights)
    expected = Factor.of(X[:, [1, 5, 6]].T, y, weights, True)
    np.testing.assert_allclose(
        factor.root @ factor.root.T, expected.root @ expected.root.T, atol=1e-10
    )
