"""From frames and formulas to columns, and the errors on the way."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf

import varsift as vs


def test_every_kind_of_table_gives_one_answer(houses, tmp_path):
    houses.to_csv(tmp_path / "h.csv.gz")  # with the unnamed column of row numbers
    houses.to_parquet(tmp_path / "h.parquet")
    houses.to_excel(tmp_path / "h.xlsx", index=False)
    expected = vs.fit(houses, "price").table()
    polars = pl.from_pandas(houses)
    kinds = [
        polars,
        polars.lazy(),
        polars.to_arrow(),
        houses.to_dict("list"),
        houses.convert_dtypes(),
        houses.astype(object),
        houses.astype({"district": "category"}),
    ]
    for data in *kinds, *tmp_path.iterdir():
        pd.testing.assert_frame_equal(vs.fit(data, "price").table(), expected)


@pytest.mark.parametrize(
    "formula",
    [
        "np.log(price) ~ area * district + I(age**2)",
        "price ~ 0 + district + area",
        "price ~ district / area",
        "price ~ C(rooms) + center(age)",
        "price ~ bs(age, df=4) + area:age",
    ],
)
def test_formulas_match_statsmodels(houses, formula, tmp_path):
    model, expected = vs.fit(houses, formula), smf.ols(formula, houses).fit()
    assert model.rss == pytest.approx(expected.ssr)
    np.testing.assert_allclose(sorted(model.coefficients), sorted(expected.params), rtol=1e-7)
    model.save(tmp_path / "m.json")
    np.testing.assert_allclose(
        vs.load(tmp_path / "m.json").predict(houses[:3]), expected.fittedvalues[:3]
    )


def test_formulas_take_r_habits_and_awkward_names(houses, tmp_path):
    frame = houses.rename(columns={"area": "floor area", "age": "age.years"})
    model = vs.fit(frame, "price ~ I((`floor area` + 1)^2) + log(age.years) + poly(rooms, 2)")
    expected = smf.ols("price ~ I((area + 1)**2) + np.log(age) + rooms + I(rooms**2)", houses).fit()
    model.save(tmp_path / "m.json")
    np.testing.assert_allclose(
        vs.load(tmp_path / "m.json").predict(frame[5:6]), expected.fittedvalues[5:6]
    )
    assert vs.fit(houses, "log(price) ~ . - noise", weights="w").terms == (
        "area",
        "rooms",
        "district",
        "age",
    )
    assert vs.fit(houses, "price ~ area * age + rooms", exclude=["age"]).terms == ("area", "rooms")
    assert vs.fit(houses, "price ~ area * age + rooms", terms=["age:area"]).terms == (
        "area",
        "age",
        "area:age",
    )


def test_a_column_name_wins_over_a_formula(houses):
    assert (
        "price"
        in vs.fit(
            houses.assign(**{"price ~ area": houses.age}), "price ~ area", exclude="age"
        ).terms
    )


def test_what_was_read_is_told(houses):
    frame = houses.assign(
        id=[f"h{j}" for j in range(120)],
        sold=datetime.datetime(2020, 1, 1),
        blank=np.nan,
        garage=np.resize(["None", "one"], 120),
    )
    frame.loc[3, "area"], frame.loc[[3, 4], "district"] = np.nan, ["NA", None]
    reading = vs.select(frame, "price").reading
    assert (reading.rows_used, reading.missing) == (118, {"area": 1, "district": 2})
    assert reading.categorical == ("district", "garage")
    assert set(reading.set_aside) == {"id", "sold", "blank"}


def test_a_response_taken_from_the_frame_is_not_its_own_candidate(houses):
    assert vs.select(houses, houses["price"]).terms == vs.select(houses, "price").terms


def test_zero_weights_leave_rows_out(houses):
    weights = np.where(np.arange(120) < 20, 0.0, houses.w)
    frame = houses.drop(columns="w")
    assert vs.fit(frame, "price", weights=weights).aic == pytest.approx(
        vs.fit(frame[20:], "price", weights=weights[20:]).aic
    )


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_huge_integers_lose_no_digits(rng, wrap):
    small = rng.integers(0, 50, (40, 2))
    y = small @ [2.0, -1.0] + rng.standard_normal(40)
    model = vs.fit(wrap(small + 1_700_000_000_000_000_000), y)
    assert model.rss == pytest.approx(vs.fit(small, y).rss)
    np.testing.assert_allclose(
        model.predict(wrap(small + 1_700_000_000_000_000_000)), vs.fit(small, y).predict(small)
    )


BAD = {
    "did you mean 'price'": lambda h: vs.select(h, "prise"),
    "did you mean 'rooms'": lambda h: vs.select(h, "price", include=["room"]),
    "did you mean 'area'": lambda h: vs.select(h, "price ~ aera + age"),
    "did you mean 'log'": lambda h: vs.select(h, "price ~ logg(age)"),
    "did you mean 'alpha'": lambda h: vs.select(h, "price", alhpa=0.1),
    "did you mean 'bic'": lambda h: vs.best_subsets(h, "price", criterion="BIC"),
    "no-such.csv": lambda h: vs.select("no-such.csv", "price"),
    "'price' is constant": lambda h: vs.select(h.assign(price=0.1), "price"),
    "'age' is infinite in row 1": lambda h: vs.select(h.assign(age=np.inf), "price"),
    "undefined in row": lambda h: vs.select(h, "price ~ log(noise)"),
    "too few rows": lambda h: vs.select(h[:2], "price"),
    "leave no residual": lambda h: vs.fit(h[:6], "price"),
    "119 values of the response, but 120 rows": lambda h: vs.select(h, h.price.to_numpy()[1:]),
    "another order": lambda h: vs.select(h.drop(columns="price"), h.price.sort_values()),
    "alpha must be a number between 0 and 1": lambda h: vs.select(h, "price", alpha=5),
    "keep must be a whole number": lambda h: vs.best_subsets(h, "price", keep=0),
    "pool must be a whole number of at least 6": lambda h: vs.select(h, "price", pool=2),
    "weights are negative": lambda h: vs.fit(h, "price", weights="noise"),
    "both include and exclude": lambda h: vs.select(h, "price", include="age", exclude="age"),
    "exclude 'age'": lambda h: vs.select(h.assign(age=h.age.where(h.age > 70)), "price"),
    "'oops'": lambda h: vs.select(h.assign(age=["oops", *h.age[1:]]), "price"),
    "loss='logistic'": lambda h: vs.select(h, "district"),
    "two values": lambda h: vs.select(h, "district", loss="logistic"),
    "more than one column is named 'age'": lambda h: vs.select(
        h.rename(columns={"noise": "age"}), "price"
    ),
    "can't be read": lambda h: vs.select(h, "price ~ area +* ("),
    "known transforms": lambda h: vs.fit(h, "price ~ I(__import__('os').getpid())"),
    "max_size is 1": lambda h: vs.best_subsets(h, "price", include="district", max_size=1),
    "rows and columns": lambda h: vs.select(h.age.to_numpy(), h.price),
    "too large": lambda h: vs.select(
        np.eye(120).repeat(10, axis=1), h.price, expand=vs.Products(4)
    ),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_gets_one_line_that_names_the_cause(houses, message):
    with pytest.raises(vs.InputError) as raised:
        BAD[message](houses)
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("dtype", ["datetime64[s]", "period[D]"])
def test_a_frame_s_dates_can_be_levels(houses, dtype):
    days = np.resize(["2024-01-01", "2024-01-02", "2024-01-03"], len(houses))
    dated = houses.assign(day=pd.Series(days).astype(dtype))
    assert vs.fit(dated, "price").reading.set_aside == {"day": "dates"}
    model = vs.fit(dated, "price ~ area + day", categorical="day")
    expected = smf.ols("price ~ area + day", houses.assign(day=days)).fit()
    assert model.coefficients.to_dict() == pytest.approx(expected.params.to_dict())
    np.testing.assert_allclose(model.predict(dated), expected.fittedvalues)


@pytest.mark.parametrize("right", [". - e", "g + . + c:e", ".^2", ".:e + b", "(. - b):a - 1"])
def test_a_dot_stands_for_its_columns_written_out(rng, right):
    frame = pd.DataFrame(rng.standard_normal((80, 10)), columns=list("abcdefghiy"))
    written_out = right.replace(".", "(a + b + c + d + e + f + g + h + i)")
    assert vs.fit(frame, f"y ~ {right}").terms == vs.fit(frame, f"y ~ {written_out}").terms


@pytest.mark.parametrize(
    "left", ["price - area", "price^2", "log(price) - log(area)", "price/area"]
)
def test_the_left_of_a_formula_is_arithmetic(houses, left):
    expected = smf.ols(f"I({left}) ~ age".replace("^", "**").replace("log", "np.log"), houses).fit()
    np.testing.assert_allclose(vs.fit(houses, f"{left} ~ age").coefficients, expected.params)


def test_a_misspelt_name_after_a_minus_sign_is_refused(houses):
    with pytest.raises(vs.InputError, match="did you mean 'area'"):
        vs.select(houses, "price ~ . - Area")


@pytest.mark.parametrize("in_file", [False, True])
def test_codes_that_are_equal_as_numbers_stay_apart(houses, tmp_path, in_file):
    data = houses.assign(
        code=np.resize(["1.1", "1.10", "2.1"], 120), grade=np.resize(["2", "10"], 120)
    )
    if in_file:
        data.to_csv(data := tmp_path / "houses.csv", index=False)
    model = vs.fit(data, "price ~ factor(code) + grade", categorical="grade")
    assert list(model.coefficients.index[1:]) == [
        "factor(code)[T.1.10]",
        "factor(code)[T.2.1]",
        "grade[T.10]",
    ]
    assert model.predict(data)[:6] == pytest.approx((houses.price - model.residuals)[:6])


def test_text_that_is_read_as_numbers_is_mentioned(houses):
    assert "text in 'rooms' as numbers" in str(vs.fit(houses.astype({"rooms": str}), "price"))


def test_a_response_with_other_labels_or_a_column_s_name_is_refused(houses):
    with pytest.raises(vs.InputError, match="index of the response"):
        vs.fit(houses[1:61].drop(columns="price"), houses.price[2:62])
    with pytest.raises(vs.InputError, match="exclude that column"):
        vs.select(houses, np.log(houses.price))
    assert "area" in vs.select(houses, np.log(houses.price), exclude="price").terms
