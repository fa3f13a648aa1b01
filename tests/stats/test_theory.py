"""The promises of the statistics, seen through the public interface."""

import mpmath
import numpy as np
import pytest
from oracles import problem
from scipy import stats

import varsift as vs


def test_cp_is_p_plus_q_times_f_minus_one(rng):
    X, y = problem(rng, 50, 8, 3)
    for model in vs.best_subsets(X, y)[:-1]:
        assert model.cp == pytest.approx(model.size + 1 + (8 - model.size) * (model.f - 1))


def test_the_risk_of_a_fixed_model_is_unbiased(rng):
    X = rng.standard_normal((30, 6))
    mean = X[:, :3].sum(axis=1)
    excess = []
    for _ in range(1500):
        model = vs.fit(X, mean + rng.laplace(size=30), terms=["x0", "x1"])
        excess.append(model.risk - ((mean + rng.laplace(size=30) - model.predict(X)) ** 2).sum())
    assert abs(np.mean(excess)) < 3 * stats.sem(excess) < 4  # the penalty 2pσ² is 12


def test_the_best_of_gaussian_columns_has_a_uniform_p_for_a_fixed_cauchy_response(rng):
    y = rng.standard_cauchy(25)
    steps = [
        vs.select(rng.standard_normal((25, 40)), y, min_steps=1, max_steps=1, prune=False).steps[0]
        for _ in range(3000)
    ]
    assert stats.kstest([10**step.log10_p for step in steps], "uniform").pvalue > 0.01


@pytest.mark.parametrize(
    "choose", [vs.select, vs.stepwise, lambda X, y: vs.best_subsets(X, y).best("cp")]
)
def test_results_do_not_change_with_units_or_column_order(rng, choose):
    X, y = problem(rng, 80, 12, 4)
    order, units = rng.permutation(12), 10.0 ** rng.integers(-40, 40, 12)
    before, after = choose(X, y), choose((X[:, order] + 100) * units, 1e30 * y - 1e32)
    assert {f"x{order[int(term[1:])]}" for term in after.terms} == set(before.terms)
    np.testing.assert_allclose(sorted(after.gaussian_p), sorted(before.gaussian_p), rtol=1e-7)
    assert after.cp == pytest.approx(before.cp)


@pytest.mark.parametrize(
    ("left", "df", "width"), [(0.9, 20, 1), (1e-3, 1000, 1), (0.5, 5000, 7), (0.99, 10**5, 2)]
)
def test_p_values_match_mpmath(left, df, width):
    with mpmath.workdps(50):
        expected = mpmath.log10(
            mpmath.betainc(mpmath.mpf(df) / 2, mpmath.mpf(width) / 2, 0, left, regularized=True)
        )
    assert vs.gaussian_pvalue(left, 1, df=df, columns=width, log10=True) == pytest.approx(
        float(expected), rel=1e-10
    )


def test_p_values_broadcast_and_reach_both_ends():
    assert vs.gaussian_pvalue([0, 2], 2, df=5, competitors=10).tolist() == [0, 1]
    with pytest.raises(vs.InputError, match="rss_with must lie between"):
        vs.gaussian_pvalue(3, 2, df=5)


DRAWS = {
    "gaussian": lambda rng, size: rng.standard_normal(size),
    "t2": lambda rng, size: rng.standard_t(2, size),
    "lognormal": lambda rng, size: rng.lognormal(size=size),
    "5% ones": lambda rng, size: (rng.random(size) < 0.05) * 1.0,
    "10% ones": lambda rng, size: (rng.random(size) < 0.1) * 1.0,
}


@pytest.mark.parametrize(
    ("columns", "errors"),
    [
        ("gaussian", "gaussian"),
        ("t2", "t2"),
        ("lognormal", "lognormal"),
        ("lognormal", "gaussian"),
        ("5% ones", "lognormal"),
        ("5% ones", "10% ones"),
        ("5% ones", "gaussian"),
    ],
)
def test_the_guard_keeps_noise_out(rng, columns, errors):
    runs = (
        vs.select(DRAWS[columns](rng, (100, 200)), DRAWS[errors](rng, 100)) for _ in range(1000)
    )
    assert sum(bool(model.terms) for model in runs) <= 20


@pytest.mark.parametrize(("draw", "share"), [("gaussian", 0.97), ("t2", 0.9)])
def test_the_guard_keeps_true_columns_in(rng, draw, share):
    found = {True: 0, False: 0}
    for _ in range(200):
        X = DRAWS[draw](rng, (100, 200))
        y = (0.6 if draw == "gaussian" else 1.0) * X[:, :3].sum(axis=1) + DRAWS[draw](rng, 100)
        for is_on in found:
            found[is_on] += len({"x0", "x1", "x2"} & set(vs.select(X, y, guard=is_on).terms))
    assert found[True] >= share * found[False] > 300 * share


def test_false_positives_buy_power(rng):
    true, false = [], []
    for _ in range(12):
        X = rng.standard_normal((1000, 1000))
        for j in range(1, 1000):
            X[:, j] = 0.25 * X[:, j - 1] + np.sqrt(1 - 0.25**2) * X[:, j]
        support = rng.choice(1000, 60, replace=False)
        y = X[:, support].sum(axis=1) * 4.5 / np.sqrt(1000) + rng.standard_normal(1000)
        terms = set(vs.select(X, y, false_positives=4).terms)
        true.append(len(terms & {f"x{j}" for j in support}))
        false.append(len(terms) - true[-1])
    assert np.mean(true) >= 48
    assert np.mean(false) <= 6


@pytest.mark.parametrize(("n", "wanted"), [(50, 4), (50, 1), (400, 4), (100, 10)])
def test_false_positives_keep_their_promise_on_noise(rng, n, wanted):
    sizes = [vs.select(*problem(rng, n, 1000, 0), false_positives=wanted).size for _ in range(100)]
    assert 0.35 * wanted <= np.mean(sizes) <= 1.5 * wanted
