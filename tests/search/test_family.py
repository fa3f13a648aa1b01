import networkx as nx
import numpy as np
import oracles
import pandas as pd
import pytest
from oracles import dummies, named_columns, problem

import varsift as vs


@pytest.mark.parametrize("seed", range(6))
def test_valid_subsets_match_brute_force(seed, monkeypatch):
    monkeypatch.setattr("varsift.search.valid.TERMS_PER_TASK", 4)
    rng = np.random.default_rng(seed)
    X, y = problem(rng, 50, 7, 4)
    X += rng.standard_normal((50, 1))
    frame = pd.DataFrame(named_columns(X)).assign(g=np.resize(list("abc"), 50))
    terms, forced = named_columns(X) | {"g": dummies(frame.g)}, ["x6"][: seed % 2]
    y = y + 2 * terms["g"][:, 0]
    expected = oracles.valid(terms, y, 0.05, 8 - len(forced), forced)
    found = vs.valid_subsets(frame, y, alpha=0.05, include=forced)
    assert [set(model.terms) for model in found] == expected
    maximal = vs.valid_subsets(frame, y, alpha=0.05, include=forced, maximal=True)
    assert [set(model.terms) for model in maximal] == [
        a for a in expected if not any(a < b for b in expected)
    ]


def test_no_valid_subset_holds_dependent_columns(rng):
    X, y = problem(rng, 60, 4, 2, noise=0.3)
    X[:, 2], X[:, 3] = X[:, 0], 1.0
    found = [model.terms for model in vs.valid_subsets(X, y)]
    assert found == [("x0", "x1"), ("x1", "x2"), *found[2:]]
    assert sorted(found[2:]) == [("x0",), ("x1",), ("x2",)]


def test_too_many_candidates_are_refused_with_advice(rng):
    with pytest.raises(vs.InputError, match=r"at most 26.*alternatives"):
        vs.valid_subsets(*problem(rng, 50, 27, 2))


@pytest.fixture
def echoes(rng):
    """Three noisy copies of each of two signals."""
    signals = rng.standard_normal((200, 2))
    X = np.hstack(
        [signals + 0.5 * rng.standard_normal((200, 2)) for _ in range(3)]
        + [rng.standard_normal((200, 20))]
    )
    return X, signals.sum(axis=1) + 0.5 * rng.standard_normal(200)


@pytest.mark.parametrize("cached", [False, True])
def test_alternatives_are_selections_with_exclusions(echoes, cached, monkeypatch):
    monkeypatch.setattr(
        "varsift.search.forward.lookahead.WORTHWHILE_CELLS", 0 if cached else np.inf
    )
    excluded = []
    for model in vs.alternatives(*echoes):
        alone = vs.select(*echoes, exclude=excluded)
        pd.testing.assert_series_equal(model.gaussian_p, alone.gaussian_p)
        excluded += model.terms
    assert excluded
    assert vs.select(*echoes, exclude=excluded).terms == ()
    first = vs.select(*echoes).terms
    branches = vs.alternatives(*echoes, method="branching")
    assert {m.terms for m in branches} == {first} | {
        vs.select(*echoes, exclude=[t]).terms for t in first
    }
    assert branches.table()["rss"].is_monotonic_increasing
    assert branches.table()["size"].tolist() == [model.size for model in branches]


def test_branching_with_factors_of_unequal_width(houses):
    first = vs.select(houses, "price").terms
    found = {model.terms for model in vs.alternatives(houses, "price", method="branching")}
    assert found == {first} | {
        vs.select(houses, "price", exclude=[term]).terms for term in first
    } - {()}


@pytest.mark.parametrize(
    "options", [{}, {"guard": False}, {"include": ["x0"]}, {"intercept": False}]
)
def test_a_graph_is_a_selection_for_each_column(echoes, options):
    frame = pd.DataFrame(named_columns(echoes[0]))
    nodes = [name for name in frame if name not in options.get("include", [])]
    expected = {
        (node, neighbour): p
        for node in nodes
        for neighbour, p in vs.select(
            frame, node, alpha=0.01 / len(nodes), **options
        ).gaussian_p.items()
        if neighbour in nodes
    }
    table = vs.graph(frame, **options).table().set_index(["node", "neighbour"])
    assert table["gaussian_p"].to_dict() == pytest.approx(expected, rel=1e-6, abs=0)


def test_repeating_finds_the_neighbours_that_others_hid(rng):
    X = rng.standard_normal((100, 1)) + 0.01 * rng.standard_normal((100, 5))
    assert len(vs.graph(X).edges) < len(vs.graph(X, repeat=True).edges) == 20


def test_a_graph_exports_its_names_intact(echoes, tmp_path):
    frame = pd.DataFrame(echoes[0][:, :6], columns=["<a>", "b&c", '"d"', "e", "f", "g"])
    graph = vs.graph(frame)
    graph.to_graphml(tmp_path / "graph.graphml")
    assert (
        set(nx.read_graphml(tmp_path / "graph.graphml").edges)
        == set(graph.to_networkx().edges)
        == set(graph.edges)
    )
    assert graph.to_networkx(directed=False).number_of_edges() == len(graph.undirected) > 0


def test_a_graph_of_noise_seldom_has_an_edge(rng):
    assert sum(bool(vs.graph(rng.standard_normal((40, 30))).edges) for _ in range(600)) <= 12


@pytest.mark.parametrize("seed", range(8))
def test_the_earlier_of_two_tied_alternatives_comes_first(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((100, 6))
    X[:, 5] = 2.54 * X[:, 0]
    y = X[:, :3].sum(axis=1) + rng.standard_normal(100)
    assert vs.alternatives(X, y, method="branching")[0].terms == vs.select(X, y).terms
