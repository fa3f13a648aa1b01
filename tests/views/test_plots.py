"""What is drawn is what the result holds."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import sparse

import varsift as vs
from varsift.views.plots.placement import by_component
from varsift.views.plots.residuals import MOST_POINTS


def make_data(rows=120, slopes=(30, 2, 1, 0, 0, 0)):
    random = np.random.default_rng(1)
    data = pd.DataFrame(random.normal(size=(rows, len(slopes)))).add_prefix("v")
    return data.assign(y=data.to_numpy() @ slopes + random.normal(size=rows))


def drawn(result, kind=None):
    ax = Figure(layout="constrained").add_subplot()
    assert result.plot(kind, ax=ax) is ax
    ax.figure.draw_without_rendering()
    return ax


def line(ax, start):
    (found,) = (each for each in ax.lines if each.get_label().startswith(start))
    return found.get_xydata().T


def row_names(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


@pytest.fixture(scope="module")
def subsets():
    return vs.best_subsets(make_data(), "y")


@pytest.fixture(scope="module")
def model():
    return vs.select(make_data(), "y")


@pytest.mark.parametrize("criterion", ["cp", "bic", "aic", "aicc", "adjusted_r2"])
def test_a_criterion_is_plotted_against_p_with_its_best_in_view(subsets, criterion):
    ax, table, best = drawn(subsets, criterion), subsets.table(), subsets.best(criterion)
    np.testing.assert_allclose(line(ax, "best of"), [table["size"] + 1, table[criterion]])
    np.testing.assert_allclose(line(ax, "best by")[:, 0], [best.size + 1, getattr(best, criterion)])
    assert ax.get_ylim()[0] < getattr(best, criterion) < ax.get_ylim()[1]


def test_a_huge_cp_is_marked_off_the_scale(subsets):
    ax, table = drawn(subsets), subsets.table()
    top = ax.get_ylim()[1]
    assert top < table["cp"].max() / 100
    assert list(line(ax, "off the scale")[0]) == list(table["size"][table["cp"] > top] + 1)
    np.testing.assert_array_equal(*line(ax, "Cp = p"))


def test_without_cp_the_default_is_bic():
    wide = vs.best_subsets(make_data(8, [1] * 10), "y", max_size=2)
    assert drawn(wide).get_ylabel() == "BIC"
    with pytest.raises(vs.InputError, match="sigma2"):
        drawn(wide, "cp")


def test_the_map_shows_each_models_terms(subsets):
    for models in subsets, vs.valid_subsets(make_data(), "y"):
        ax = drawn(models, "map")
        columns = ax.collections[0].get_array().T > 0
        shown = [set(itertools.compress(row_names(ax), column)) for column in columns]
        assert shown == [set(each.terms) for each in models]


def test_a_crowded_map_keeps_the_best_model():
    many = vs.best_subsets(make_data(slopes=[3, 2] + [0] * 8), "y", keep=20)
    ax = drawn(many, "map")
    is_best = (ax.collections[0].get_array() == 2).any(axis=1)
    assert set(itertools.compress(row_names(ax), is_best)) == set(many.best().terms)
    assert f"11 of {len(many)} models" in ax.get_xlabel()


def test_the_path_holds_p_values_that_underflow():
    model = vs.select(make_data(2000), "y")
    ax, rival = drawn(model), model.record.runner_up
    assert model.steps[0].log10_p < -1500
    assert row_names(ax) == [step.term for step in (*model.steps, rival)]
    np.testing.assert_allclose(line(ax, "added")[0], [-step.log10_p for step in model.steps])
    np.testing.assert_allclose(line(ax, "runner-up")[0], -rival.log10_p)
    np.testing.assert_allclose(line(ax, "α")[0], 2)
    assert ax.get_xlim()[1] > -model.steps[0].log10_p


def test_the_path_shows_what_the_guard_skipped():
    data = make_data(slopes=(0, 0, 0))
    data.loc[0, ["v0", "y"]] = 40
    model = vs.select(data, "y")
    (skip,) = model.steps
    ax = drawn(model)
    np.testing.assert_allclose(line(ax, "skipped")[0], -skip.log10_p)
    assert [-skip.guard_log10_p, -skip.log10_p] in [list(each.get_xdata()) for each in ax.lines]


def test_a_long_path_keeps_both_ends():
    model = vs.stepwise(make_data(200, [1] + [0] * 59), "y", direction="backward")
    ax = drawn(model)
    assert row_names(ax) == [step.term for step in (*model.steps[:20], *model.steps[-20:])]
    assert f"40 of {len(model.steps)} steps" in ax.get_title("left")


def test_residuals_are_the_default_without_steps_and_allow_for_weights():
    data, weights = make_data(), np.linspace(1, 4, 120)
    model = vs.fit(data, "y", weights=weights)
    ax, fitted = drawn(model), model.predict(data)
    expected = [fitted, (data["y"] - fitted) * np.sqrt(weights)]
    np.testing.assert_allclose(ax.collections[0].get_offsets().T, expected, atol=1e-9)
    assert "weight" in ax.get_ylabel()


def test_thinned_residuals_keep_the_outlier():
    data = make_data(60_000, [1, 1])
    data.loc[12_345, "y"] += 100
    points = drawn(vs.fit(data, "y")).collections[0].get_offsets()
    assert len(points) == pytest.approx(MOST_POINTS, rel=0.05)
    assert points[:, 1].max() > 90


def test_validation_plots_hold_the_results_numbers(model):
    stability, validation = vs.stability(model, resamples=8), vs.cross_validate(model, folds=3)
    ax = drawn(stability)
    rates = {row_names(ax)[round(bar.get_center()[1])]: bar.get_width() for bar in ax.patches}
    assert rates == {term: rate for term, rate in stability.ranked_rates if rate}
    reaches = [bars.lines[2][0].get_segments()[0][:, 0] for bars in drawn(validation).containers]
    expected = [[e.mse - e.std_error, e.mse + e.std_error] for e in validation.errors.values()]
    np.testing.assert_allclose(reaches, expected)


def test_a_small_graph_joins_the_right_nodes():
    graph = vs.graph(make_data())
    ax = drawn(graph)
    *links, nodes = ax.collections
    name_at = dict(zip(map(tuple, nodes.get_offsets()), graph.nodes, strict=True))
    ends = [segment for kind in links for segment in kind.get_segments()]
    assert {tuple(name_at[tuple(end)] for end in pair) for pair in ends} == set(graph.undirected)
    assert [text.get_text() for text in ax.texts] == list(graph.nodes)


def test_a_large_graph_leaves_out_lone_nodes_and_counts_them():
    values = np.random.default_rng(0).normal(size=(60, 150))
    values[:, 1:60:2] = values[:, :60:2] + 0.1 * values[:, 1:60:2]
    ax = drawn(vs.graph(values))
    assert len(ax.collections[-1].get_offsets()) == 60
    assert "90 with no link" in ax.get_title("left")


def test_components_do_not_overlap():
    sizes = [2, 3, 30, 700, 2]
    chains = sparse.csr_array(sparse.block_diag([sparse.eye_array(size, k=1) for size in sizes]))
    parts = np.split(by_component(chains + chains.T), np.cumsum(sizes)[:-1])
    assert all(np.abs(a[:, None] - b).min() > 0.99 for a, b in itertools.combinations(parts, 2))


def test_names_are_never_mathtext_and_long_ones_leave_room():
    data = make_data().rename(columns={"v0": r"$\oops{$", "v1": "_a\n", "v2": "x" * 200 + "7"})
    data = data.rename(columns={"y": "$y^$"})
    model = vs.select(data, "$y^$")
    ax = drawn(model)
    assert row_names(ax)[:2] == [r"$\oops{$", r"_a\n"]
    assert row_names(ax)[2].endswith("x7")
    assert ax.get_position().width > 0.4
    assert drawn(model, "residuals").get_xlabel() == "fitted $y^$"
    drawn(vs.graph(data))


def test_without_axes_a_pyplot_figure_is_made_unless_the_plot_is_refused(model):
    pyplot.switch_backend("agg")
    before = pyplot.get_fignums()
    with pytest.raises(vs.InputError, match=r"path.*residuals"):
        model.plot("cp")
    with pytest.raises(vs.InputError, match="needs the data"):
        pickle.loads(pickle.dumps(model)).plot("residuals")
    with pytest.raises(vs.InputError, match="ax must be"):
        model.plot(ax=Figure())
    assert pyplot.get_fignums() == before
    assert model.plot().figure is pyplot.gcf()
    pyplot.close()
