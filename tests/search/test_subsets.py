import signal
import threading

import numpy as np
import pandas as pd
import pytest
from oracles import dummies, every_model, least_squares, named_columns, problem

import varsift as vs
from varsift.search.subsets.contest import UNBOUNDED
from varsift.search.subsets.runner import Runner
from varsift.search.subsets.walks import TwoSidedWalker


@pytest.fixture(params=["python", "compiled"])
def engine(request, monkeypatch):
    """The kernels are one source that runs both ways."""
    monkeypatch.setattr(Runner, "_loaded", set())
    monkeypatch.setattr(Runner, "_python_seconds", -np.inf if request.param == "python" else np.inf)


def assert_best(found, models, keep=1, rtol=1e-7, max_size=np.inf):
    expected = []
    for size in sorted({size for size, _, _ in models if size <= max_size}):
        expected += sorted((m for m in models if m[0] == size), key=lambda m: m[1])[:keep]
    table, true_rss = found.table(), {names: rss for _, rss, names in models}
    assert table["size"].tolist() == [size for size, _, _ in expected]
    np.testing.assert_allclose(table["rss"], [rss for _, rss, _ in expected], rtol=rtol)
    np.testing.assert_allclose(
        [true_rss[frozenset(t)] for t in table["terms"]], table["rss"], rtol=rtol
    )
    assert table["terms"].is_unique
    assert found.proved


def random_frame(rng, n, condition, noise):
    count = rng.integers(3, 7)
    left = np.linalg.qr(rng.standard_normal((n, count)))[0]
    right = np.linalg.qr(rng.standard_normal((count, count)))[0]
    X = (left * np.geomspace(1, 1 / condition, count)) @ right * 10.0 ** rng.integers(-6, 7, count)
    frame, terms = pd.DataFrame(named_columns(X)), named_columns(X)
    for name in "gh"[: rng.integers(3)]:
        frame[name] = rng.permutation(np.resize(list("abcde"[: rng.integers(2, 6)]), n))
        terms[name] = dummies(frame[name])
    signal = left @ rng.standard_normal(count) * 5 + sum(terms[g][:, 0] for g in "gh" if g in terms)
    return frame, terms, signal + noise * rng.standard_normal(n)


@pytest.mark.parametrize("seed", range(40))
def test_matches_brute_force_with_factors_weights_forced_terms_and_bad_conditioning(seed, engine):
    rng = np.random.default_rng(seed)
    n, condition = rng.integers(20, 60), 10.0 ** (seed % 11)
    noise = 10.0 ** rng.integers(-3, 1)
    frame, terms, y = random_frame(rng, n, condition, noise)
    weights = rng.uniform(0.1, 3, n) if seed % 2 else None
    forced = list(rng.choice(list(terms), rng.integers(3), replace=False))
    keep = int(rng.integers(1, 4))
    found = vs.best_subsets(frame, y, weights=weights, include=forced, keep=keep)
    assert_best(
        found,
        every_model(terms, y, forced, weights=weights),
        keep,
        rtol=1e-7 + 1e-15 * condition / noise,
    )


@pytest.mark.parametrize("seed", range(6))
def test_matches_brute_force_where_the_tree_is_deep(seed, engine):
    rng = np.random.default_rng(seed)
    X, y = problem(rng, 30, 11, seed)
    X += seed / 2 * rng.standard_normal((30, 1))
    found = vs.best_subsets(X, y, keep=1 + seed % 3, intercept=bool(seed % 2))
    assert_best(found, every_model(named_columns(X), y, intercept=bool(seed % 2)), 1 + seed % 3)


@pytest.mark.parametrize("seed", range(12))
def test_interactions_enter_only_with_their_parts(seed, engine):
    rng = np.random.default_rng(seed)
    n = (60, 16, 11)[seed % 3]  # with few rows, cells are empty and columns outnumber rows
    frame = pd.DataFrame({name: rng.standard_normal(n) for name in "abc"})
    frame["g"], frame["h"] = (
        rng.permutation(np.resize(list(levels), n)) for levels in ("pqr", "uvw")
    )
    frame["y"] = frame.a * frame.b + (frame.g == "p") * frame.c + 0.3 * rng.standard_normal(n)
    terms = {name: frame[[name]].to_numpy() for name in "abc"} | {
        name: dummies(frame[name]) for name in "gh"
    }
    parts = {"a:b": "ab", "a:c": "ac", "b:c": "bc", "c:g": "cg", "g:h": "gh"}
    for name, (left, right) in parts.items():
        terms[name] = (terms[left][:, :, None] * terms[right][:, None]).reshape(n, -1)
    terms["a:b:c"], parts["a:b:c"] = terms["a:b"] * terms["c"], ["a", "b", "c", "a:b", "a:c", "b:c"]
    found = vs.best_subsets(frame, "y ~ a*b*c + c*g + g*h", keep=1 + seed % 2)
    assert_best(found, every_model(terms, frame.y.to_numpy(), parts=parts), 1 + seed % 2)


@pytest.mark.parametrize("seed", range(12))
def test_more_columns_than_rows(seed, engine):
    rng = np.random.default_rng(seed)
    X, y = problem(rng, 8, 10, 2, noise=(1.0, 1e-7, 0.0)[seed % 3])
    if seed % 2:
        X[:, 7], X[:, 4] = X[:, 0] - X[:, 3], X[:, 5] * 2
    max_size = (None, 1, 2, 3)[seed % 4]
    found = vs.best_subsets(X, y, max_size=max_size, keep=2)
    assert_best(found, every_model(named_columns(X), y), 2, rtol=1e-6, max_size=max_size or np.inf)


def test_pairs_of_many_columns_find_a_suppressor_that_greed_misses(rng):
    X = rng.standard_normal((40, 1200))
    X[:, 900] = X[:, 17] + 0.05 * rng.standard_normal(40)
    X[:, 1100] = X[:, 17]
    y = X[:, 900] - X[:, 17] + 0.001 * rng.standard_normal(40)
    assert vs.best_subsets(X, y, max_size=2).best(size=2).terms == ("x17", "x900")


def test_wide_data_needs_a_size_at_once(rng):
    with pytest.raises(vs.InputError, match="give max_size"):
        vs.best_subsets(*problem(rng, 20, 30, 2))
    with pytest.raises(vs.InputError, match="lower max_size"):
        vs.best_subsets(*problem(rng, 20, 2000, 2), max_size=8)


def test_dependent_columns_are_named_and_cost_no_degrees_of_freedom(rng, engine):
    X, y = problem(rng, 30, 9, 3)
    X[:, 4], X[:, 6], X[:, 8] = X[:, 0] + X[:, 1], 7.1, -X[:, 2]
    found = vs.best_subsets(X, y, keep=2)
    assert_best(found, every_model(named_columns(X), y), 2)
    assert found.dependent == ("x4", "x6", "x8")
    assert found[-1].cp == pytest.approx(7)


def test_nested_factors_count_by_rank(rng, engine):
    towns = np.resize(np.arange(6), 40)
    frame = pd.DataFrame(
        {
            "region": towns // 3,
            "town": towns,
            "coast": np.minimum(towns, 2),
            "x": rng.standard_normal(40),
        }
    )
    y = towns + rng.standard_normal(40)
    for intercept in True, False:
        terms = {name: dummies(frame[name], intercept) for name in frame.columns[:3]} | {
            "x": frame.x.to_numpy()
        }
        found = vs.best_subsets(
            frame, y, categorical=list(frame.columns[:3]), keep=3, intercept=intercept
        )
        assert_best(found, every_model(terms, y, intercept=intercept), 3)


def test_earlier_columns_win_the_countless_ties_of_an_exact_fit(rng):
    X = rng.standard_normal((100, 45))
    found = vs.best_subsets(X, X[:, 20] - X[:, 40])
    assert found.best(size=4).terms == ("x0", "x1", "x20", "x40")
    assert found.best("bic").terms == ("x20", "x40")
    with pytest.raises(vs.InputError, match="sigma2"):
        found.best("cp")


def test_earlier_columns_win_the_ties_of_an_orthogonal_design():
    from scipy.linalg import hadamard

    design = hadamard(64)[:, 1:].astype(float)
    found = vs.best_subsets(design[:, :40], 3 * design[:, 30] + 2 * design[:, 9] + design[:, 50])
    assert found.best(size=5).terms == ("x0", "x1", "x2", "x9", "x30")


@pytest.mark.parametrize("criterion", ["cp", "aic", "aicc", "bic", "adjusted_r2"])
def test_one_criterion_gives_the_leaders_of_the_full_search(rng, criterion):
    X, y = problem(rng, 60, 26, 6, noise=2)
    everything = vs.best_subsets(X, y, keep=4).table()
    leaders = everything.sort_values(criterion, ascending=criterion != "adjusted_r2").head(4)
    found = vs.best_subsets(X, y, criterion=criterion, keep=4)
    assert set(found.table()["terms"]) == set(leaders["terms"])
    assert found.best().terms == leaders["terms"].iloc[0]


def test_the_answer_does_not_depend_on_threads(rng):
    X, y = problem(rng, 120, 48, 8, noise=3)
    X += rng.standard_normal((120, 1))
    one, *others = (vs.best_subsets(X, y, keep=2, threads=threads).table() for threads in (1, 2, 5))
    for other in others:
        pd.testing.assert_frame_equal(one, other, check_exact=True)


def test_more_than_64_columns(rng):
    X, y = problem(rng, 3000, 90, 70, noise=0.5)
    best = vs.best_subsets(X[:, ::-1], y, criterion="bic").best()
    assert {f"x{j}" for j in range(20, 90)} <= set(best.terms)
    assert best.rss == pytest.approx(
        least_squares([X[:, ::-1][:, [int(t[1:]) for t in best.terms]]], y)[0]
    )


def test_many_runners_up_overflow_no_buffer(rng):
    X, y = problem(rng, 40, 14, 3)
    table = vs.best_subsets(X, y, keep=4000).table()
    assert len(table) == 2**14
    assert table["terms"].is_unique


@pytest.mark.parametrize("keep", [1, 5])
@pytest.mark.parametrize("levels", [(), (3, 4), (12,)])
def test_factors_and_runners_up_leave_no_size_without_a_first_ceiling(
    rng, monkeypatch, keep, levels
):
    X, y = problem(rng, 200, 30, 8)
    frame = pd.DataFrame(X).add_prefix("x")
    for count in levels:
        frame[f"f{count}"] = rng.choice(list("abcdefghijkl"[:count]), len(y))
    advance, ceilings = TwoSidedWalker.advance, []

    def look_after_warm_start(walker, engine, budget):
        if budget:  # none is given just to compile
            advance(walker, engine, 0)
            ceilings.append(walker.board.ceiling.copy())
        advance(walker, engine, budget)

    monkeypatch.setattr(TwoSidedWalker, "advance", look_after_warm_start)
    vs.best_subsets(frame, y, keep=keep, threads=1)
    assert (ceilings[0][1:-1] < UNBOUNDED).all()


def hard_problem(rng, q):
    X, y = problem(rng, 2 * q, q, 0)
    return X + 2 * np.roll(X, 1, axis=1) + 2 * np.roll(X, 2, axis=1), y


def test_a_time_limit_gives_valid_lower_bounds(rng):
    X, y = hard_problem(rng, 46)
    exact = vs.best_subsets(X, y).table()["rss"].to_numpy()
    for limit in 1e-6, 0.004:
        partial = vs.best_subsets(X, y, time_limit=limit)
        rss = partial.table()["rss"].to_numpy()
        assert (rss >= exact * (1 - 1e-9)).all()
        assert (rss * (1 - np.array(list(partial.gaps.values()))) <= exact * (1 + 1e-9)).all()
    assert "NOT PROVED" in str(vs.best_subsets(X, y, time_limit=1e-6))


def test_ctrl_c_returns_the_models_so_far(rng):
    X, y = hard_problem(rng, 150)
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    found = vs.best_subsets(X, y, time_limit=120)
    assert found.interrupted
    assert not found.proved
    assert len(found) == 151
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
