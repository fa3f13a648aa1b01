import numpy as np
import pandas as pd
import pytest
from oracles import dummies, f_test, least_squares, named_columns, problem

import varsift as vs


@pytest.mark.parametrize("direction", ["forward", "backward", "both"])
@pytest.mark.parametrize("seed", range(4))
def test_each_move_is_the_one_that_lowers_aic_most(seed, direction):
    rng = np.random.default_rng(seed)
    X, y = problem(rng, 40, 8, 3)
    X += rng.standard_normal((40, 1))
    frame = pd.DataFrame(named_columns(X)).assign(g=np.resize(list("abc"), 40))
    terms = named_columns(X) | {"g": dummies(frame.g)}

    def aic(names):
        rss, size = least_squares([terms[name] for name in names], y)
        return 40 * np.log(rss) + 2 * size

    current, moves = set(terms) if direction == "backward" else set(), []
    while True:
        allowed = [
            t for t in terms if direction == "both" or (t in current) == (direction == "backward")
        ]
        best = min(allowed, key=lambda term: aic(current ^ {term}))
        if aic(current ^ {best}) >= aic(current):
            break
        moves.append(("drop" if best in current else "add", best))
        current ^= {best}
    model = vs.stepwise(frame, y, criterion="aic", direction=direction)
    assert [(step.action, step.term) for step in model.steps] == moves


def test_steps_by_p_carry_their_f_tests(rng):
    X, y = problem(rng, 50, 6, 2)
    model = vs.stepwise(X, y, criterion="p")
    first = X[:, int(model.steps[0].term[1:])]
    assert 10 ** model.steps[0].log10_p == pytest.approx(
        f_test(least_squares([], y), least_squares([first], y), 50)
    )
    assert (model.p_values[1:] < 0.1).all()


def test_levels_that_would_cycle_still_end(rng):
    model = vs.stepwise(*problem(rng, 50, 6, 2), criterion="p", enter=0.9, remove=0.01)
    assert "earlier model" in model.stop_reason


def test_backward_drops_the_later_of_dependent_columns_first(rng):
    X, y = problem(rng, 50, 4, 2)
    X[:, 3] = X[:, 0]
    model = vs.stepwise(X, y, direction="backward")
    assert (model.steps[0].term, model.terms) == ("x3", ("x0", "x1"))


def test_parts_leave_only_after_their_interaction(rng):
    frame = pd.DataFrame(rng.standard_normal((200, 3)), columns=list("abc"))
    frame["y"] = frame.a * frame.b + 0.1 * rng.standard_normal(200)
    assert vs.stepwise(frame, "y ~ a*b + c", direction="backward").terms == ("a", "b", "a:b")
