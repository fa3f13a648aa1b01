import numpy as np
import pytest
from oracles import problem

import varsift as vs


def test_leave_one_out_of_a_fixed_model_is_its_press(houses):
    model = vs.fit(houses, "price", terms=["area", "district"])
    validation = vs.cross_validate(model, folds=120)
    assert validation.mse == pytest.approx(model.press / 120)
    assert validation.full_mse == pytest.approx(vs.fit(houses, "price").press / 120)
    assert validation.empty_mse == pytest.approx(vs.fit(houses, "price", terms=[]).press / 120)


def test_selection_gains_nothing_on_noise(rng):
    honest, shortcut = [], []
    for _ in range(15):
        X, y = problem(rng, 50, 18, 0)
        subsets = vs.best_subsets(X, y)
        repeated = vs.cross_validate(subsets, criterion="aic")
        fixed = vs.cross_validate(vs.fit(X, y, terms=subsets.best("aic").terms))
        honest.append(repeated.mse / repeated.empty_mse)
        shortcut.append(fixed.mse / fixed.empty_mse)
    assert np.mean(shortcut) < 1 < np.mean(honest)


def test_a_model_from_subsets_repeats_the_rule_that_chose_it(houses):
    subsets = vs.best_subsets(houses, "price")
    assert (
        vs.cross_validate(subsets.best("cp")).mse == vs.cross_validate(subsets, criterion="cp").mse
    )
    assert set(vs.cross_validate(subsets[2]).sizes) == {2}
    with pytest.raises(vs.InputError, match="a rule made"):
        vs.cross_validate(vs.valid_subsets(houses, "price")[0])


def test_results_depend_on_the_seed_and_not_on_threads(houses):
    model = vs.stepwise(houses, "price", criterion="aic", weights="w")
    for check, size in (vs.cross_validate, {"repeats": 2}), (vs.stability, {"resamples": 30}):
        one, many, other = (
            check(model, seed=seed, threads=threads, **size).to_dict()
            for seed, threads in ((1, 1), (1, 3), (2, 1))
        )
        assert one == many != other


def test_stability_finds_terms_that_stand_in_for_each_other(rng):
    X, y = problem(rng, 200, 8, 2)
    X[:, 7] = X[:, 1] + 0.01 * rng.standard_normal(200)
    found = vs.stability(vs.select(X, y))
    assert found.rates["x0"] == 1
    assert {*found.stand_ins[0][:2]} == {"x1", "x7"}
    assert found.stand_ins[0].either == 1
    assert sum(found.shares.values()) == pytest.approx(1)
    assert 0.2 < found.winner_share < 0.9


def test_wide_and_logistic_models_are_validated(rng):
    X, y = problem(rng, 100, 300, 2, noise=0.3)
    validation = vs.cross_validate(vs.select(X, y > 0, loss="logistic"), folds=4)
    assert np.isnan(validation.full_mse)
    assert validation.mse < validation.empty_mse / 2
