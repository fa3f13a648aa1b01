import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from oracles import problem
from scipy import optimize, special, stats

import varsift as vs


@pytest.fixture
def classes(rng):
    X = rng.standard_normal((400, 30))
    return X, (rng.random(400) < special.expit(0.5 + 1.5 * X[:, 3] - X[:, 8])).astype(int)


def test_logistic_matches_statsmodels(classes):
    X, y = classes
    model = vs.select(X, y, loss="logistic")
    expected = sm.Logit(y, sm.add_constant(X[:, [3, 8]])).fit(disp=False)
    assert model.terms == ("x3", "x8")
    np.testing.assert_allclose(model.coefficients, expected.params, rtol=1e-7)
    np.testing.assert_allclose(model.std_errors, expected.bse, rtol=1e-6)
    np.testing.assert_allclose(model.predict(X), expected.predict(), rtol=1e-6)
    assert (model.aic, model.bic) == pytest.approx((expected.aic, expected.bic))
    np.testing.assert_allclose(model.to_statsmodels().params, expected.params, rtol=1e-6)

    first = sm.Logit(y, sm.add_constant(X[:, 3])).fit(disp=False)
    p = first.predict()
    statistic = 2 * (expected.llf - first.llf) * (p * (1 - p)).sum() / ((y - p) ** 2).sum()
    assert model.gaussian_p["x8"] == pytest.approx(29 * stats.chi2.sf(statistic, 1), rel=1e-4)


def test_a_text_response_gives_the_probability_of_its_second_class(classes):
    X, y = classes
    frame = pd.DataFrame(X).assign(ill=np.where(y, "yes", "no"))
    model = vs.select(frame, "ill", loss="logistic")
    np.testing.assert_allclose(model.predict(frame), vs.select(X, y, loss="logistic").predict(X))
    assert "ill = yes" in str(model)


def test_separated_classes_end_the_search_with_finite_coefficients(rng):
    X = rng.standard_normal((80, 10))
    model = vs.select(X, X[:, 4] > 0.2, loss="logistic")
    assert (model.terms, model.stop_reason) == (("x4",), "the selected terms separate the classes")
    assert np.isfinite(model.coefficients).all()
    assert ((model.predict(X) > 0.5) == (X[:, 4] > 0.2)).all()


@pytest.mark.parametrize("unit", [1.0, 1e-9, 1e9])
def test_huber_matches_an_independent_fit_and_ignores_outliers(rng, unit):
    X, y = problem(rng, 200, 20, 2)
    y[:10] += 300
    model = vs.select(X, y * unit, loss="huber")
    assert model.terms == ("x0", "x1")
    design, scale = sm.add_constant(X[:, :2]), 1.0
    consistency = stats.norm.expect(lambda z: min(z * z, 1))
    for _ in range(40):
        fit = optimize.least_squares(
            lambda b: y - design @ b,
            np.zeros(3),
            loss="huber",
            f_scale=scale,
            xtol=1e-13,
            ftol=1e-13,
        )
        scale = np.sqrt((np.clip(fit.fun, -scale, scale) ** 2).sum() / (197 * consistency))
    np.testing.assert_allclose(model.coefficients / unit, fit.x, rtol=1e-4)


def test_pruning_by_loss_drops_forced_noise(classes):
    assert vs.select(*classes, loss="logistic", min_steps=6).terms == ("x3", "x8")


@pytest.mark.parametrize("loss", ["squared", "huber", "logistic"])
def test_each_loss_seldom_selects_gaussian_noise(rng, loss):
    def response():
        return rng.random(100) < 0.4 if loss == "logistic" else rng.standard_t(3, 100)

    assert (
        sum(
            bool(vs.select(rng.standard_normal((100, 50)), response(), loss=loss).terms)
            for _ in range(500)
        )
        <= 10
    )


@pytest.mark.parametrize("effect", [10, 1000])
def test_huber_keeps_a_term_far_stronger_than_the_noise(rng, effect):
    X = rng.standard_normal((100, 10))
    X[:, 0] = np.arange(100) % 2
    model = vs.select(X, effect * X[:, 0] + rng.standard_normal(100), loss="huber")
    assert model.terms == ("x0",)
    assert model.gaussian_p["x0"] < 1e-10


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("loss", ["squared", "huber", "logistic"])
def test_a_resample_may_have_a_response_of_zeros(rng, loss):
    model = vs.select(rng.standard_normal((40, 3)), np.eye(40)[0], loss=loss)
    assert vs.stability(model, resamples=20).shares[()] > 0.3
    assert vs.cross_validate(model).empty_mse == pytest.approx(1 / 40, rel=0.1)
