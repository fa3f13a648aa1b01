"""The guard against its definition, computed the slow way."""

import math

import numpy as np
import pytest
from scipy import optimize, special, stats

from varsift.stats import guard, saddlepoint


def scores(values):
    return stats.norm.ppf((stats.rankdata(values) - 0.5) / len(values))


def deviate(r, s):
    r, s = stats.zscore(r), s / np.linalg.norm(s)
    products, statistic = np.outer(s, r), r @ s
    if statistic <= 0:
        return 0.0

    def tilted(t, power):
        return (special.softmax(t * products, axis=1) * products**power).sum(axis=1)

    t = optimize.brentq(lambda t: tilted(t, 1).sum() - statistic, 0, 100, xtol=1e-8)
    cumulant = special.logsumexp(t * products, b=1 / len(r), axis=1).sum()
    w = math.sqrt(2 * (t * statistic - cumulant))
    v = t * math.sqrt((tilted(t, 2) - tilted(t, 1) ** 2).sum())
    return w + math.log(v / w) / w


@pytest.mark.parametrize("n", [60, 210, 230])  # one for each order of the attempts
@pytest.mark.parametrize("shape", [np.positive, np.exp, np.round])
def test_verdicts_and_values_match_the_definition(rng, monkeypatch, shape, n):
    monkeypatch.setattr(guard, "MOST_RANKED_FIRST", 220)
    x, noise = rng.normal(size=(2, 10, n))
    r, s = shape(x * np.linspace(0, 8, 10)[:, None] / n**0.5 + noise), shape(x)
    r, s = stats.zscore(r, axis=1), stats.zscore(s, axis=1)
    s *= np.vecdot(r, s)[:, None]
    z = [max(deviate(*pair), deviate(*map(scores, pair)), 0.0) for pair in zip(r, s, strict=True)]
    expected = stats.beta.logsf(np.square(z) / n, 0.5, (n - 2) / 2)
    passes = expected <= math.log(1e-4)

    found = guard.guard_log_p(r, s, [(n - 2, 1, 1e-4)] * len(r), intercept=True)
    assert np.array_equal(found == guard.PASSED, passes)
    in_tail = ~passes & (expected < math.log(0.5))  # near T = 0, Bernstein's bound is the value
    assert passes.any()
    assert in_tail.any()
    assert found[in_tail] == pytest.approx(expected[in_tail], abs=0.01)


def test_untied_normal_scores_have_lighter_tails_than_a_gaussian():
    t = np.geomspace(0.05, 30, 25)
    for n in [*range(2, 60), 1000, 100_000]:
        values = stats.zscore(scores(np.arange(n)))
        assert (special.logsumexp(np.outer(t, values), b=1 / n, axis=1) <= t**2 / 2).all()


def saddlepoint_z(r, s):
    return saddlepoint.saddlepoint_z(np.array([[r], [s]]), [r @ s], is_shown=True)[0]


def with_statistic(r, s, statistic):
    """r with variance 1, and s with length 1 and turned so that rᵀs is the statistic."""
    r, s, share = stats.zscore(r), stats.zscore(s), statistic / len(r) ** 0.5
    s = stats.zscore(s - r * (r @ s) / len(r))
    return r, (share * r + math.sqrt(1 - share**2) * s) / len(r) ** 0.5


def test_bins_and_single_precision_match_the_exact_sum_over_all_pairs(rng, monkeypatch):
    pair = with_statistic(rng.lognormal(size=1500), rng.standard_t(3, 1500), 5.0)
    quick = saddlepoint_z(*pair)
    monkeypatch.setattr(saddlepoint, "BINS", 1500)
    monkeypatch.setattr(saddlepoint, "MOST_IN_SINGLE_PRECISION", 0)
    assert quick == pytest.approx(saddlepoint_z(*pair), rel=1e-5)


def test_the_saddlepoint_matches_simulation(rng):
    r, s = with_statistic(*rng.exponential(size=(2, 100)), 3.0)
    simulated = (rng.choice(r, (200_000, 100)) @ s >= 3).mean()
    assert stats.norm.sf(saddlepoint_z(r, s)) == pytest.approx(simulated, rel=0.15)
