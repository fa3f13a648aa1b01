"""A model fitted again by statsmodels."""

from typing import Any

import numpy as np

from varsift.arrays import Floats
from varsift.errors import import_extra
from varsift.results.base import frame, series
from varsift.results.coefficients import coefficients_of, offsets
from varsift.results.record import Record


def refit(record: Record, blocks: list[tuple[Floats, ...]]) -> Any:
    """Each block of rows has the model's columns, the response, and the weights or None."""
    api, fit = import_extra("statsmodels.api", "statsmodels"), record.estimates
    values, responses, weights = zip(*blocks, strict=True)
    y, found = np.hstack(responses), coefficients_of(record)
    constant = np.ones((int(fit.sample.intercept), len(y)))
    columns = np.vstack([constant, np.hstack(values) + offsets(record)])
    exog = frame(columns.T, names=found.names).loc[:, ~np.isnan(found.values)]
    endog = series(y + float(record.response.offset), range(len(y)), record.response.name)
    if fit.loss == "logistic":
        return api.GLM(endog, exog, api.families.Binomial()).fit()
    if fit.loss == "huber":
        scale = api.robust.scale.HuberScale(d=1.0, maxiter=200)
        return api.RLM(endog, exog, api.robust.norms.HuberT(1.0)).fit(scale_est=scale, maxiter=500)
    if weights[0] is None:
        return api.OLS(endog, exog).fit()
    return api.WLS(endog, exog, np.hstack(weights)).fit()
