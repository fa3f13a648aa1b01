import numpy as np
import pandas as pd
import pytest
from oracles import problem
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import varsift as vs
from varsift.sklearn import (
    BestSubsetRegressor,
    GaussianClassifier,
    GaussianRegressor,
    StepwiseRegressor,
)

REGRESSORS = [GaussianRegressor(), BestSubsetRegressor(), StepwiseRegressor()]


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks([*REGRESSORS, GaussianClassifier()])
def test_scikit_learn_s_own_checks(estimator, check):
    check(estimator)


@pytest.fixture
def named(rng):
    X, y = problem(rng, 200, 6, 2, noise=0.5)
    return pd.DataFrame(X[:, ::-1], columns=list("abcdef")), y


@pytest.mark.parametrize("estimator", REGRESSORS)
def test_selectors_keep_feature_names_in_a_pipeline(named, estimator):
    pipeline = (
        make_pipeline(StandardScaler(), estimator, Ridge())
        .set_output(transform="pandas")
        .fit(*named)
    )
    assert pipeline[:-1].get_feature_names_out().tolist() == ["e", "f"]
    assert pipeline[1].model_.terms == ("e", "f")


def test_grid_search_and_agreement_with_the_functions(named):
    search = GridSearchCV(BestSubsetRegressor(), {"size": [0, 1, 2]}).fit(*named)
    np.testing.assert_allclose(
        search.predict(named[0]), vs.best_subsets(*named).best(size=2).predict(named[0])
    )
    assert GaussianRegressor(include=["a"]).fit(*named).get_support().tolist() == [1, 0, 0, 0, 1, 1]


def test_a_sparse_frame_keeps_its_columns_apart(rng):
    x, z, noise = rng.standard_normal((3, 120))
    frame = pd.DataFrame({"x1": x, "x0": z, "c": noise[::-1]}).astype(pd.SparseDtype(float, 0))
    fitted = GaussianRegressor(include="c", n_jobs=-2).fit(frame, 3 * x + noise)
    assert list(fitted.get_feature_names_out()) == ["x1", "c"]
    assert fitted.coef_ == pytest.approx([3, 0, 0], abs=0.3)


def test_a_categorical_column_of_text_is_refused(houses):
    with pytest.raises(ValueError, match=r"encode its text|could not convert"):
        GaussianRegressor().fit(houses.astype({"district": "category"}), houses.price)
