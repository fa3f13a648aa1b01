import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from oracles import problem

import varsift as vs
from varsift.results.saved import _checksum

FORMULA = "price ~ area + district + age"


@pytest.mark.parametrize("weighted", [False, True])
def test_a_fit_matches_statsmodels(houses, weighted):
    model = vs.fit(houses, FORMULA, weights="w" if weighted else None)
    weights = houses.w if weighted else pd.Series(np.ones(120))
    expected = smf.wls(FORMULA, houses, weights=weights).fit()
    for ours, theirs in (
        (model.coefficients, expected.params),
        (model.std_errors, expected.bse),
        (model.p_values, expected.pvalues),
    ):
        pd.testing.assert_series_equal(ours, theirs[ours.index], check_names=False, rtol=1e-8)
    assert (model.r2, model.adjusted_r2, model.aic) == pytest.approx(
        (expected.rsquared, expected.rsquared_adj, expected.aic + 2)
    )
    assert model.aicc == pytest.approx(model.aic + 2 * 6 * 7 / (120 - 7))
    left_out = [
        houses.price[j]
        - vs.fit(houses.drop(j), FORMULA, weights=weights.drop(j)).predict(houses[j : j + 1])[0]
        for j in range(120)
    ]
    assert model.press == pytest.approx(weights @ np.square(left_out))
    bounds = expected.get_prediction(houses, weights=weights).summary_frame(0.1)
    for interval, kind in ("confidence", "mean"), ("prediction", "obs"):
        found = model.predict(houses, interval=interval, level=0.9)
        np.testing.assert_allclose(
            found[["lower", "upper"]], bounds[[f"{kind}_ci_lower", f"{kind}_ci_upper"]]
        )
    pd.testing.assert_series_equal(model.to_statsmodels().bse, model.std_errors, check_names=False)


def test_an_interval_touches_zero_at_the_member_s_p(rng):
    X = rng.standard_normal((40, 12))
    model = vs.fit(X, X[:, 0] + X[:, 5] / 2 + rng.standard_normal(40), terms=["x0", "x5"])
    assert np.abs(model.intervals(model.gaussian_p["x5"]).loc["x5"]).min() == pytest.approx(
        0, abs=1e-9
    )


def test_a_dependent_column_has_no_coefficient(houses):
    model = vs.fit(houses.assign(feet=houses.area * 10.76), "price ~ area + feet + age")
    assert (model.dependent, model.size) == (("feet",), 2)
    assert model.gaussian_p["area"] == 1


def test_cp_without_a_residual_needs_sigma2(rng):
    X, y = problem(rng, 20, 3000, 2, noise=0.1)
    assert np.isnan(vs.select(X, y).cp)
    model = vs.select(X, y, sigma2=0.01)
    assert model.cp == pytest.approx(model.rss / 0.01 - 20 + 2 * (model.size + 1))
    low_rank = np.tile(X[:, :5], 600)
    expected = vs.fit(X[:, :5], y, terms=["x0"]).cp
    assert vs.fit(low_rank, y, terms=["x0"]).cp == pytest.approx(expected)


def test_prediction_from_raw_rows(houses):
    model = vs.fit(houses, FORMULA)
    expected, needed = model.predict(houses), houses[["age", "district", "area"]]
    np.testing.assert_allclose(model.predict(needed[::-1]), expected[::-1])
    for row in needed[7:8], needed.iloc[7], needed.iloc[7].to_dict(), [needed.iloc[7].to_dict()]:
        assert model.predict(row) == pytest.approx([expected[7]])
    gaps = needed[:3].assign(district=[None, "east", "west"], area=[1, np.nan, 3])
    assert np.isnan(model.predict(gaps)).tolist() == [True, True, False]
    assert model.predict(needed[:0]).shape == (0,)
    with pytest.raises(
        vs.InputError, match="'south' in row 1, a level that the model has not seen"
    ):
        model.predict(needed.assign(district="south"))
    with pytest.raises(vs.InputError, match="no column named 'age'"):
        model.predict(needed.drop(columns="age"))


def test_levels_that_look_like_numbers_survive_a_new_file(rng, tmp_path):
    frame = pd.DataFrame(
        {
            "code": np.resize(["01", "02", "x", "y", "z"], 50),
            "kind": np.resize([1, 2], 50),
            "y": rng.random(50),
        }
    )
    model = vs.fit(frame, "y", categorical=["code", "kind"])
    (tmp_path / "new.csv").write_text("code,kind\n01,1.0\n")
    assert model.predict(tmp_path / "new.csv") == pytest.approx(model.predict(frame[:1]))


@pytest.mark.parametrize("library", [pd, pl])
def test_prediction_from_a_wide_frame_needs_only_its_own_columns(rng, library):
    X, y = problem(rng, 50, 80, 2, noise=0.1)
    frame = library.DataFrame({f"x{j}": x for j, x in enumerate(X.T)} | {"w": np.ones(50)})
    model = vs.select(X, y, weights=np.exp(X[:, 79]))
    bounds = model.predict(frame, interval="prediction", weights="w")
    pd.testing.assert_frame_equal(bounds, model.predict(X, interval="prediction", weights=1))


def test_a_matrix_of_another_width_is_refused(rng):
    X, y = problem(rng, 50, 5, 2)
    with pytest.raises(vs.InputError, match="fitted on 5 columns"):
        vs.select(X, y).predict(X[:, 1:])


def test_editing_the_data_never_changes_a_result_in_silence(rng):
    X, y = problem(rng, 50, 5, 2)
    model, expected = vs.select(X, y), vs.select(X.copy(), y.copy())
    X[:], y[:] = 0, 0
    assert (model.press, model.cp) == (expected.press, expected.cp)
    X, y = problem(rng, 500, 200, 2)
    model = vs.select(X, y)
    X *= 2
    with pytest.raises(vs.InputError, match="has been changed"):
        vs.cross_validate(model)


def test_results_are_immutable_and_give_valid_json(houses):
    model = vs.select(houses, "price")
    coefficients = model.coefficients
    coefficients["area"] = 0
    assert model.coefficients["area"] > 1
    exact = vs.select(houses.assign(price=houses.area), "price")
    others = [
        vs.best_subsets(houses, "price"),
        vs.valid_subsets(houses, "noise"),
        vs.alternatives(houses, "price"),
        vs.graph(houses),
        vs.cross_validate(model),
        vs.stability(model, resamples=5),
    ]
    for result in model, exact, vs.select(houses, "noise"), *others:
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
        assert isinstance(result.table(), pd.DataFrame)
        assert str(result).splitlines()[0] in result._repr_html_()
        with pytest.raises(AttributeError):
            result.terms = ()


def test_names_stay_text(houses):
    names = {"area": "<script>$a$", "rooms": "[red]\x1b[2J", "district": "=cmd|x"}
    model = vs.select(houses.rename(columns=names), "price")
    assert "<script>" not in model._repr_html_()
    assert all(name in str(model) for name in ("<script>$a$", "[red]\\x1b[2J", "=cmd|x[T.west]"))


@pytest.fixture
def saved(houses, tmp_path):
    vs.select(houses, "log(price) ~ . + log(area)").save(tmp_path / "model.json")
    return tmp_path / "model.json"


def test_a_saved_or_pickled_model_is_whole_and_holds_no_rows(houses, saved):
    model = vs.select(houses, "log(price) ~ . + log(area)")
    for copy in vs.load(saved), pickle.loads(pickle.dumps(model)):
        assert (copy.to_dict(), str(copy)) == (model.to_dict(), str(model))
        pd.testing.assert_frame_equal(
            copy.predict(houses, interval="prediction"),
            model.predict(houses, interval="prediction"),
        )
        with pytest.raises(vs.InputError, match="needs the data"):
            vs.cross_validate(copy)
    assert not any(repr(area) in saved.read_text() for area in houses.area)


def test_the_empty_model_is_saved_too(houses, tmp_path):
    vs.select(houses, "noise").save(tmp_path / "model.json")
    assert vs.load(tmp_path / "model.json").predict(houses[:2], interval="confidence")[
        "prediction"
    ].tolist() == pytest.approx([houses.noise.mean()] * 2)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("formats/*.json")), ids=lambda path: path.stem
)
def test_files_of_every_format_still_open(path):
    rows = pd.read_csv(path.with_name("rows.csv"))
    model = vs.load(path)
    np.testing.assert_allclose(model.predict(rows), rows[path.stem])
    assert model.to_dict()["terms"] == list(model.terms) != []


def resigned(text):
    document = json.loads(text.replace("log(area)", "__import__('os').getpid()"))
    return json.dumps(document | {"sha256": _checksum(document["model"])})


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:-200], "damaged"),
        (lambda text: text.replace('"level": 6', '"level": 7'), "damaged"),
        (lambda text: text.replace('"format": 1', '"format": 99'), "newer varsift"),
        (lambda text: "[1]", "not a saved varsift model"),
        (resigned, "known transforms"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(saved, edit, message):
    saved.write_text(edit(saved.read_text()))
    with pytest.raises(vs.InputError, match=message):
        vs.load(saved)


def test_a_failed_save_leaves_the_old_file(houses, saved, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    before = saved.read_text()
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(vs.InputError, match="No space left"):
        vs.fit(houses, "price").save(saved)
    assert (saved.read_text(), list(saved.parent.iterdir())) == (before, [saved])


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx"])
def test_a_row_of_empty_cells_keeps_its_place_in_predictions(houses, tmp_path, name):
    model, new = vs.fit(houses, "price ~ area + age"), houses[["area", "age"]][:8].copy()
    new.iloc[[0, 3, 4]] = np.nan
    new.to_excel(tmp_path / "new.xlsx", index=False)
    (tmp_path / "new.csv").write_text(new.to_csv(index=False).replace("\n", "\n\n", 3) + "\n")
    np.testing.assert_allclose(model.predict(tmp_path / name), model.predict(new))


def test_a_row_of_empty_cells_keeps_its_place_in_lags(rng, tmp_path):
    series = pd.DataFrame({"x": rng.standard_normal(100), "y": rng.standard_normal(100).cumsum()})
    series.iloc[50] = np.nan
    series.to_csv(tmp_path / "series.csv", index=False)
    ours, expected = (
        vs.select(data, "y", expand=vs.Lags(3)) for data in (tmp_path / "series.csv", series)
    )
    assert (ours.n, ours.rss) == (93, pytest.approx(expected.rss))
