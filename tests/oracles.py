"""Slow, obvious versions of the searches, which share no code with the real ones."""

from itertools import combinations

import numpy as np
from scipy import stats


def problem(rng, n, q, true, noise=1.0):
    X = rng.standard_normal((n, q))
    return X, X[:, :true].sum(axis=1) + noise * rng.standard_normal(n)


def least_squares(blocks, y, weights=None, intercept=True):
    """The RSS and rank, by Gram-Schmidt twice over in extended precision."""
    roots = np.sqrt(np.ones(len(y)) if weights is None else weights).astype(np.longdouble)
    columns = [np.ones(len(y))] * intercept + [
        c for block in blocks for c in np.atleast_2d(block.T)
    ]
    basis = np.empty((0, len(y)), np.longdouble)
    for position, column in enumerate([*columns, y]):
        left = column * roots
        length = np.sqrt(left @ left)
        for _ in range(2):
            left = left - (basis @ left) @ basis
        is_new = np.sqrt(left @ left) > 1e-13 * length
        if position == len(columns):
            return float(left @ left) * bool(is_new), len(basis) - intercept
        if is_new:
            basis = np.vstack([basis, left / np.sqrt(left @ left)])


def every_model(terms, y, forced=(), parts=None, **how):
    """(size, RSS, names) of each model that has its parts, and no term that adds nothing."""
    parts, fits = parts or {}, {}
    free = [name for name in terms if name not in forced]
    for count in range(len(free) + 1):
        for chosen in combinations(free, count):
            names = frozenset([*forced, *chosen])
            if all(set(parts.get(name, ())) <= names for name in names):
                fits[names] = least_squares(
                    [terms[name] for name in terms if name in names], y, **how
                )
    return [
        (size, rss, names)
        for names, (rss, size) in fits.items()
        if size <= len(y) - how.get("intercept", True) - 1
        and not any(fits.get(names - {name}, (0, -1))[1] == size for name in names)
    ]


def best_of(p, competitors):
    return -np.expm1(competitors * np.log1p(-p))


def f_test(smaller, larger, n, intercept=True):
    width, df = larger[1] - smaller[1], n - intercept - larger[1]
    if width == 0 or df < 1:
        return 1 - 1e-16
    return min(
        stats.f.sf((smaller[0] - larger[0]) / width / (larger[0] / df), width, df), 1 - 1e-16
    )


def forward(terms, y, alpha=0.01, forced=(), **how):
    """The names in the order of entry, each with its P-value."""
    chosen, path = list(forced), []
    while rest := [name for name in terms if name not in chosen]:
        now = least_squares([terms[name] for name in chosen], y, **how)
        tries = {
            name: least_squares([terms[t] for t in [*chosen, name]], y, **how) for name in rest
        }
        p, name = min(
            (f_test(now, tries[name], len(y), how.get("intercept", True)), name) for name in rest
        )
        if best_of(p, len(rest)) > alpha:
            break
        chosen.append(name)
        path.append((name, best_of(p, len(rest))))
    return path


def valid(terms, y, alpha, pool, forced=()):
    """The names of each valid subset, by rising RSS."""
    fits = {names: (rss, size) for size, rss, names in every_model(terms, y, forced)}
    return [
        names
        for names in sorted(fits, key=fits.get)
        if (members := names - set(forced))
        and all(
            best_of(f_test(fits[names - {name}], fits[names], len(y)), pool - len(members) + 1)
            <= alpha
            for name in members
        )
    ]


def named_columns(X):
    return {f"x{j}": X[:, j] for j in range(X.shape[1])}


def dummies(values, base=True):
    return (np.asarray(values)[:, None] == np.unique(values)[int(base) :]).astype(float)
