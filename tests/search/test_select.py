import tracemalloc

import numpy as np
import oracles
import pandas as pd
import pytest
from oracles import dummies, named_columns, problem

import varsift as vs
from varsift.search import prune
from varsift.search.forward import lookahead

PLAIN = {"guard": False, "prune": False}


def path_of(model):
    return [
        (step.term, pytest.approx(10**step.log10_p, rel=1e-5))
        for step in model.steps
        if step.action == "add"
    ]


@pytest.mark.parametrize("seed", range(16))
def test_path_matches_naive_forward_selection(seed, monkeypatch):
    monkeypatch.setattr(lookahead, "WORTHWHILE_CELLS", 0 if seed % 2 else np.inf)
    rng = np.random.default_rng(seed)
    X, y = problem(rng, 60, 20, 4, noise=0.7)
    X += seed % 3 * rng.standard_normal((60, 1))
    frame, terms = pd.DataFrame(named_columns(X)), named_columns(X)
    intercept = seed % 4 != 0
    if seed >= 8:
        frame["g"] = rng.permutation(np.resize(list("abcd"), 60))
        terms["g"], y = dummies(frame["g"], intercept), y + 2 * (frame["g"] == "b").to_numpy()
    how = {"weights": rng.uniform(0.2, 2, 60) if seed % 3 else None, "intercept": intercept}
    forced = ["x9", "x1"][: seed % 5]
    model = vs.select(frame, y, alpha=0.3, include=forced, **how, **PLAIN)
    assert oracles.forward(terms, y, 0.3, forced, **how) == path_of(model)


@pytest.mark.parametrize("layout", ["C", "F", "float32", "strided", "offset", "huge", "tiny"])
def test_large_arrays_are_neither_copied_nor_changed(rng, layout):
    X, y = problem(rng, 400, 20_000, 5)
    X = X.astype(np.float32).astype(float)
    expected = vs.select(X, y)
    given = {
        "C": lambda: X,
        "F": lambda: np.asfortranarray(X),
        "float32": lambda: X.astype(np.float32),
        "strided": lambda: np.repeat(X, 2, axis=1)[:, ::2],
        "offset": lambda: X + 1e8,
        "huge": lambda: X * 1e170,
        "tiny": lambda: X * 1e-170,
    }[layout]()
    given.flags.writeable = False
    tracemalloc.start()
    model = vs.select(given, y, threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.terms == expected.terms == ("x0", "x1", "x2", "x3", "x4")
    assert model.rss == pytest.approx(expected.rss, rel=1e-6)
    assert peak < X.nbytes / 3


def test_missing_values_in_a_large_array_drop_their_rows(rng):
    X, y = problem(rng, 300, 3000, 3)
    X[5, 2000] = X[9, 1] = np.nan
    expected = vs.select(np.delete(X, [5, 9], axis=0), np.delete(y, [5, 9]))
    model = vs.select(X, y)
    assert (model.terms, model.n, model.rss) == (expected.terms, 298, pytest.approx(expected.rss))
    assert model.reading.missing == {"x1": 1, "x2000": 1}
    assert vs.stepwise(X[:, :1500], y, criterion="p", enter=1e-6).n == 299
    X[7, 2500] = np.inf
    with pytest.raises(vs.InputError, match="'x2500' is infinite in row 8"):
        vs.select(X, y)


@pytest.mark.parametrize("tries", [200, 1])
@pytest.mark.parametrize("seed", range(5))
def test_pruning_gives_the_valid_subset_of_least_rss(seed, tries, monkeypatch):
    monkeypatch.setattr(prune, "MOST_TRIES", tries)
    rng = np.random.default_rng(seed)
    X, y = problem(rng, 40, 30, seed)
    X += rng.standard_normal((40, 1))
    members = vs.select(X, y, min_steps=8, max_steps=8, prune=False).terms
    valid = oracles.valid({name: X[:, int(name[1:])] for name in members}, y, 0.01, 30)
    model = vs.select(X, y, min_steps=8, max_steps=8)
    assert set(model.terms) == (valid[0] if valid else set())
    assert model.steps[-1].rss == pytest.approx(model.rss)


def test_pruning_many_forced_steps_of_noise(rng):
    assert vs.select(*problem(rng, 400, 40, 2), min_steps=30).terms == ("x0", "x1")


def test_an_interaction_waits_for_its_parts_and_keeps_them(rng):
    frame = pd.DataFrame(rng.standard_normal((300, 3)) + 2, columns=list("abc"))
    frame["y"] = frame.a * frame.b + 0.3 * rng.standard_normal(300)
    model = vs.select(frame, "y ~ a*b + c")
    assert model.terms == ("a", "b", "a:b")
    assert model.steps[-1].term == "a:b"


def test_copies_lose_to_the_earliest_and_dependent_columns_never_enter(rng):
    X, y = problem(rng, 50, 8, 2, noise=0.1)
    X[:, 5], X[:, 6], X[:, 7] = X[:, 1] * 3, 4.2, X[:, 0] + 1e9
    assert vs.select(X, y).terms == ("x0", "x1")
    assert vs.select(X, y, min_steps=8, prune=False).size == 5


def test_each_reason_to_stop(rng):
    X, y = problem(rng, 40, 5, 2)
    assert "noise" in vs.select(X, y).stop_reason
    assert "max_steps" in vs.select(X, y, max_steps=1).stop_reason
    assert "exact" in vs.select(X, X[:, 0] + X[:, 1]).stop_reason
    assert "degree of freedom" in vs.select(X[:5], y[:5], min_steps=5).stop_reason
    assert "no remaining term" in vs.select(X[:, :2], y).stop_reason
    assert vs.select(X[:, :0], y).terms == ()


def test_a_pool_of_screened_columns_makes_the_test_stricter(rng):
    X, y = problem(rng, 100, 5, 1)
    ordinary, screened = (vs.select(X, y, pool=pool).gaussian_p["x0"] for pool in (None, 5000))
    assert screened == pytest.approx(1000 * ordinary, rel=1e-3)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_search_on_a_factor_agrees_with_the_search_on_rows(rng, monkeypatch, weighted):
    X = rng.lognormal(size=(400, 30), sigma=1.5)
    y = 0.3 * X[:, 3] + rng.lognormal(size=400)
    X[0, 7], y[0] = 500, 90  # one shared extreme row, for the guard to find
    weights = rng.uniform(0.5, 2, 400) if weighted else None
    on_rows = vs.select(X, y, weights=weights)
    monkeypatch.setattr("varsift.api.method.MANY_ROWS_FOR_FEW_COLUMNS", 0)
    on_factor = vs.select(X, y, weights=weights)
    assert "skip" in [step.action for step in on_rows.steps]
    assert [(s.action, s.term) for s in on_factor.steps] == [
        (s.action, s.term) for s in on_rows.steps
    ]
    np.testing.assert_allclose(on_factor.coefficients, on_rows.coefficients)


@pytest.mark.parametrize("seed", range(12))
def test_a_near_copy_of_a_member_does_not_end_the_search(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((300, 13)) + 300 * rng.standard_normal((300, 1)) + 1e5
    X[:, 12] = X[:, 0] + 1e-6 * rng.standard_normal(300)
    y = X[:, :12] @ 0.7 ** np.arange(12) + 0.01 * rng.standard_normal(300)
    assert vs.select(X, y).rss < 1.1 * vs.fit(X, y).rss


@pytest.mark.parametrize("loss", ["squared", "huber"])
@pytest.mark.parametrize("spread", [0, 0.05])
def test_without_an_intercept_the_guard_admits_what_carries_the_mean(rng, loss, spread):
    X = rng.standard_normal((200, 5))
    X[:, 0] = 1 + spread * X[:, 0]
    y = 5 * X[:, 0] + X[:, 1] + rng.standard_normal(200)
    assert vs.select(X, y, intercept=False, loss=loss).terms == ("x0", "x1")


def test_without_an_intercept_the_guard_still_keeps_noise_out(rng):
    def noise():
        return vs.select(rng.standard_t(2, (100, 200)), rng.standard_t(2, 100), intercept=False)

    assert sum(bool(noise().terms) for _ in range(500)) <= 10


@pytest.mark.parametrize("most_skips", [3, 20])
def test_testing_several_terms_after_a_skip_changes_nothing(rng, monkeypatch, most_skips):
    def traces():
        models = [vs.select(X, y, alpha=0.2) for X, y in problems]
        return [([(s.action, s.term) for s in m.record.steps], m.stop_reason) for m in models]

    problems = []
    for _ in range(20):
        X = rng.lognormal(sigma=2, size=(60, 300))
        X[:, -20:] = X[:, :20]  # ties
        problems.append((X, rng.lognormal(sigma=2, size=60) + X[:, :2].sum(axis=1)))
    monkeypatch.setattr("varsift.search.forward.loop.MOST_SKIPS", most_skips)
    together = traces()
    assert sum(action == "skip" for steps, _ in together for action, _ in steps) > 30
    monkeypatch.setattr("varsift.search.forward.squares.FEW_ROWS", 0)
    assert traces() == together
