import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import varsift as vs
from varsift import cli
from varsift.cli.parser import VERBS


@pytest.fixture
def run(houses, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    houses.to_csv("houses.csv", index=False)
    return lambda line: (cli.run(line.split()), *capsys.readouterr())


@pytest.mark.parametrize(
    ("line", "function", "options"),
    [
        (
            "select --alpha 0.2 --no-guard --exclude age,noise",
            vs.select,
            {"alpha": 0.2, "guard": False, "exclude": ["age", "noise"]},
        ),
        (
            "select --expand products:2 --loss huber",
            vs.select,
            {"expand": vs.Products(2), "loss": "huber"},
        ),
        (
            "subsets --keep 2 --weights w --categorical rooms",
            vs.best_subsets,
            {"keep": 2, "weights": "w", "categorical": "rooms"},
        ),
        (
            "stepwise --criterion p --direction backward",
            vs.stepwise,
            {"criterion": "p", "direction": "backward"},
        ),
        (
            "fit --terms area --terms district --no-intercept",
            vs.fit,
            {"terms": ["area", "district"], "intercept": False},
        ),
        ("valid --maximal", vs.valid_subsets, {"maximal": True}),
        ("alternatives --method branching", vs.alternatives, {"method": "branching"}),
    ],
)
def test_each_verb_prints_what_the_library_gives(run, line, function, options):
    expected = function("houses.csv", "price", **options)
    status, out, notes = run(f"{line} houses.csv --target price --json")
    assert (status, json.loads(out)) == (0, expected.to_dict())
    assert "Used all 120 rows" in notes
    assert str(expected).startswith(run(f"{line} houses.csv --target price")[1])


def test_graph(run, tmp_path):
    assert json.loads(run("graph houses.csv --json --graphml g.xml")[1])["edges"] == [
        list(edge) for edge in vs.graph("houses.csv").edges
    ]
    assert 'source="price"' in (tmp_path / "g.xml").read_text()


def test_save_validate_report_and_predict_from_standard_input(run, houses, tmp_path, monkeypatch):
    out = run(
        "subsets houses.csv --target price --save m.json --report r.html --cross-validate "
        "--folds 4 --stability --resamples 9 --json"
    )[1]
    assert (
        json.loads(out)["cross_validation"]["folds"],
        json.loads(out)["stability"]["resamples"],
    ) == (4, 9)
    assert "ross-validation" in (tmp_path / "r.html").read_text()
    houses.loc[1, "area"] = np.nan
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(houses.to_csv(sep=";", decimal=",").encode()))
    )
    found = pd.read_csv(io.StringIO(run("predict m.json - --interval prediction")[1]))
    pd.testing.assert_frame_equal(found, vs.load("m.json").predict(houses, interval="prediction"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("select house.csv --target price", "houses.csv"),
        ("select houses.csv --target Price", "did you mean 'price'"),
        ("select houses.csv", "--target"),
        ("select houses.csv --target price --alpah 0.1", "did you mean '--alpha'"),
        ("select houses.csv --target price --alpha big", "invalid float"),
        ("select houses.csv --target price --expand lags", "needs a number"),
        ("select houses.csv --target price --folds 3", "only with --cross-validate"),
        ("select houses.csv --target price --save houses.csv", "would overwrite"),
        ("select houses.csv --target price --report no/r.html", "folder does not exist"),
        ("predict houses.csv houses.csv", "not a saved model"),
    ],
)
def test_bad_input_is_one_line_and_status_two(run, line, message):
    status, out, error = run(line)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert message in error


@pytest.mark.parametrize("verb", VERBS)
def test_help(verb, capsys):
    with pytest.raises(SystemExit):
        cli.run([verb, "--help"])
    assert VERBS[verb][0] in capsys.readouterr().out


@pytest.mark.parametrize("verb", ["select", "subsets"])
def test_a_small_job_loads_no_compiler_and_no_pandas(run, verb):
    script = f"""
import sys, varsift
assert "numpy" not in sys.modules
from varsift import cli
assert cli.run("{verb} houses.csv --target price".split()) == 0
heavy = {{"numba", "pandas", "formulaic", "scipy.stats", "sklearn", "matplotlib"}}
print(sorted(heavy & set(sys.modules)))
"""
    assert subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.endswith("[]\n")


def test_a_scheduler_without_dask_names_the_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, error = run("select houses.csv --target price --scheduler unused")
    assert (status, error.startswith("varsift: this needs distributed")) == (2, True)
