from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest

import varsift as vs
from varsift.data.design import MemoryDesign


def test_products_give_the_answer_of_their_explicit_matrix(rng):
    frame = pd.DataFrame(rng.standard_normal((150, 4)) + 1, columns=list("abcd"))
    y = frame.a**2 * frame.c - 2 * frame.b + 0.2 * rng.standard_normal(150)
    explicit = np.array(
        [
            frame[list(c)].prod(axis=1)
            for d in (1, 2, 3)
            for c in combinations_with_replacement("abcd", d)
        ]
    ).T
    model, expected = vs.select(frame, y, expand=vs.Products(3)), vs.select(explicit, y)
    assert model.terms == ("b", "a^2:c")
    np.testing.assert_allclose(model.gaussian_p, expected.gaussian_p, rtol=1e-6)
    np.testing.assert_allclose(model.predict(frame[["c", "b", "a"]]), expected.predict(explicit))
    assert "a^2:c" not in vs.select(frame, y, expand=vs.Products(3), exclude=["a^2:c"]).terms
    assert "a:d" in vs.select(frame, y, expand=vs.Products(3), include=["d:a"]).terms


def test_products_with_a_level_prefer_the_lower_degree(houses):
    y = houses.area * (houses.district == "west") + houses.noise
    model = vs.select(houses[["area", "district"]], y, expand=vs.Products(3))
    assert model.terms == ("area:district[T.west]",)
    assert model.predict({"area": 100, "district": "west"}) == pytest.approx(100, abs=1)


@pytest.fixture
def sales(rng):
    frame = pd.DataFrame({"ads": rng.standard_normal(300), "sales": rng.standard_normal(300)})
    for t in range(3, 300):
        frame.loc[t, "sales"] += 0.6 * frame.sales[t - 1] + 2 * frame.ads[t - 3]
    return frame


def test_lags_never_reach_across_a_gap(sales):
    sales.loc[100, "ads"] = np.nan
    model = vs.select(sales, "sales", expand=vs.Lags(4))
    assert (model.terms, model.n) == (("sales_lag1", "ads_lag3"), 300 - 4 - 5)
    explicit = pd.DataFrame(
        {"sales_lag1": sales.sales.shift(1), "ads_lag3": sales.ads.shift(3), "y": sales.sales}
    )
    expected = vs.fit(explicit.drop([0, 1, 2, 3, 100, 101, 102, 103, 104]), "y")
    np.testing.assert_allclose(model.predict(sales), expected.predict(explicit))


def test_lagged_models_are_validated_forwards_in_time(sales, monkeypatch):
    splits, subset = [], MemoryDesign.subset
    monkeypatch.setattr(
        "varsift.data.design.MemoryDesign.subset",
        lambda self, rows: splits.append(rows) or subset(self, rows),
    )
    validation = vs.cross_validate(vs.select(sales, "sales", expand=vs.Lags(4)), threads=1)
    assert all(
        fitted.max() < tested.min()
        for fitted, tested in zip(splits[::2], splits[1::2], strict=True)
    )
    assert len(splits) == 20
    assert validation.mse < validation.empty_mse / 3


def test_waves_and_bumps_join_the_columns_and_predict_by_row_number(rng, tmp_path):
    times = np.arange(1, 257)
    u = np.clip((times - 64) / 33, 0, 1)
    frame = pd.DataFrame({"x": rng.standard_normal(256), "g": np.resize(list("abc"), 256)})
    mean = frame.x + np.cos(np.pi * 9 * times / 256) + 300 * (u * (1 - u)) ** 3
    frame["y"] = mean + 0.05 * rng.standard_normal(256)
    frame.loc[10, "y"] = np.nan
    vs.select(frame, "y", expand=[vs.Waves(20), vs.Bumps()]).save(tmp_path / "m.json")
    model = vs.load(tmp_path / "m.json")
    assert model.terms == ("x", "cos9", "bump65_96")
    np.testing.assert_allclose(model.predict(frame[70:90], start=71), mean[70:90], atol=0.1)
