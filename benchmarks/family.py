"""Graphs, products, valid subsets and alternatives, beside gausscov and beyond its reach."""

from functools import partial

import numpy as np

import varsift as vs
from benchmarks.measure import fastest, in_fresh_process, once
from benchmarks.peers import in_r
from benchmarks.problems import numbers, predictors, real, regression
from benchmarks.tables import duration, heading, megabytes, row, times, verdict


def compare(name, call, agree, peer, has_guard=True):
    """gausscov has no guard, so the call is also timed, and its answer compared, without it."""
    ours = fastest(call)
    unguarded = fastest(partial(call, guard=False)) if has_guard else ours
    row(
        name,
        duration(ours.seconds),
        duration(peer.seconds),
        times(peer.seconds / ours.seconds),
        times(peer.seconds / unguarded.seconds),
        verdict(None if peer.answer is None else agree(unguarded.answer, peer.answer)),
    )


def leukemia_graph(X, y):
    def same_edges(graph, theirs):
        ours = {frozenset(numbers(edge)) for edge in graph.undirected}
        return ours == set(map(frozenset, theirs.reshape(2, -1).T - 1))

    peer = in_r("gausscov", "fgr1st(X, p0 = 0.01 / ncol(X))", "result[[2]][, 1:2]", X, y)
    compare("graph of 3,571 leukemia genes (fgr1st)", partial(vs.graph, X), same_edges, peer)


def leukemia_branching(X, y):
    def same_best(models, theirs):
        return np.isclose(models[0].rss, theirs.min())

    branch = partial(vs.alternatives, X, y, method="branching", depth=2)
    peer = in_r("gausscov", "f3st(y, X, m = 2)", "result[[1]][, 1]", X, y)
    compare("branching to depth 2, leukemia (f3st)", branch, same_best, peer)


def boston_products(X, y):
    def same_rss(model, theirs):
        return np.isclose(model.rss, theirs[0])

    select = partial(vs.select, X, y, expand=vs.Products(8))
    call = "f1st(y, fgeninter(cbind(X, 1), 8)[[1]], inr = FALSE, xinr = TRUE)"
    peer = in_r("gausscov", call, "sum(result[[2]]^2)", X, y)
    compare("Boston, `Products(8)` (fgeninter, f1st)", select, same_rss, peer)


def valid_subsets():
    def same_count(models, theirs):
        return len(models) == theirs[0]

    X, y = regression(500, 18, 9, seed=0)
    peer = in_r("gausscov", "fasb(y, X)", "nrow(result[[1]])", X, y)
    call = partial(vs.valid_subsets, X, y)
    compare("valid subsets of 18 columns (fasb)", call, same_count, peer, has_guard=False)


def boston_alone(X, y):
    return once(lambda: vs.select(X, y, expand=vs.Products(8)).size)


def all_pairs():
    X, noise = regression(500, 10_000, 0, seed=0)
    y = X[:, 0] * X[:, 1] + X[:, 2] * X[:, 3] + X[:, 4] + noise
    return once(lambda: vs.select(X, y, expand=vs.Products(2)).size)


def large_graph():
    X = predictors(np.random.default_rng(0), 500, 20_000, neighbours=0.5)
    return once(lambda: len(vs.graph(X).undirected))


def run():
    leukemia, boston = real("leukemia.csv.gz", "y"), real("boston.csv", "medv")
    columns = "varsift", "gausscov", "ratio", "without the guard", "same answer"
    heading("The Gaussian family", "problem", *columns)
    valid_subsets()
    alone = {
        "50 million pair products, 500 rows, 3 true": all_pairs,
        "graph of 500 × 20,000, a chain of 19,999 edges": large_graph,
    }
    if leukemia and boston:
        leukemia_graph(*leukemia)
        leukemia_branching(*leukemia)
        boston_products(*boston)
        alone["Boston, `Products(8)`"] = partial(boston_alone, *boston)
    heading("In a fresh process", "problem", "first call", "peak memory", "found")
    for name, job in alone.items():
        timing, memory = in_fresh_process(job)
        row(name, duration(timing.seconds), megabytes(memory), f"{timing.answer:,}")
