"""Each route for data larger than memory gives the in-memory answer."""

import json

import dask.array
import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pytest
from bed_reader import to_bed
from distributed import Client, LocalCluster
from oracles import problem
from scipy import sparse

import varsift as vs
from varsift import cli
from varsift.data.stream import StreamedDesign


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("varsift.data.parts.STREAMED_BYTES", 0)
    monkeypatch.setattr("varsift.data.parts.BLOCK_CELLS", 2000)


@pytest.fixture
def tall(rng):
    """With means of 1e8, gaps, an empty column, and a first level that only the last block has."""
    n = 3000
    frame = pd.DataFrame({f"v{j}": rng.lognormal(size=n).round(4) for j in range(5)})
    frame["g"] = rng.choice(["m", "n", "z"], n)
    frame["w"] = rng.uniform(0, 2, n).round(1)
    frame["blank"] = np.nan
    frame.loc[n - 20 :, "g"] = "a"
    frame["y"] = frame.v0 + 0.1 * frame.v1 + (frame.g == "a") * 3 + rng.standard_t(3, n)
    frame["v0"] += 1e8
    frame.loc[[3, 1500], "v2"], frame.loc[700, "g"] = np.nan, None
    return frame


def write_parts(frame, folder, suffix):
    folder.mkdir()
    for number, start in enumerate(range(0, len(frame), 1000)):
        part = frame[start : start + 1000]
        path = folder / f"part-{number}.{suffix}"
        part.to_csv(path, index=False) if suffix == "csv" else part.to_parquet(
            path, index=False, row_group_size=250
        )
    return folder


def assert_same(found, expected):
    assert (found.terms, found.n) == (expected.terms, expected.n)
    assert [(s.action, s.term) for s in found.steps] == [(s.action, s.term) for s in expected.steps]
    pd.testing.assert_frame_equal(found.table(), expected.table(), rtol=1e-5)
    assert (found.rss, found.cp, found.press) == pytest.approx(
        (expected.rss, expected.cp, expected.press), rel=1e-6
    )
    assert (found.reading.missing, found.reading.set_aside) == (
        expected.reading.missing,
        expected.reading.set_aside,
    )


ROUTES = {
    "csv": lambda frame, folder: write_parts(frame, folder, "csv"),
    "parquet": lambda frame, folder: str(write_parts(frame, folder, "parquet") / "*.parquet"),
    "lazy": lambda frame, _: pl.from_pandas(frame).lazy(),
    "dask": lambda frame, _: dask.dataframe.from_pandas(frame, npartitions=7),
}


@pytest.mark.parametrize("route", ROUTES)
def test_streamed_rows(tall, route, tmp_path):
    data = ROUTES[route](tall, tmp_path / "parts")
    for choose in (
        vs.select,
        vs.stepwise,
        vs.fit,
        lambda *given, **how: vs.best_subsets(*given, **how).best("cp"),
    ):
        found = choose(data, "y", weights="w")
        assert isinstance(found.origin.analysis.design, StreamedDesign)
        assert_same(found, choose(tall, "y", weights="w"))
    formula = "y ~ log(v1) * g + C(v3 > 1)"
    assert_same(vs.fit(data, formula), vs.fit(tall, formula))
    assert vs.cross_validate(vs.select(data, "y"), folds=3).mse == pytest.approx(
        vs.cross_validate(vs.select(tall, "y"), folds=3).mse
    )


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize("fault", ["columns", "truncated", "text"])
def test_a_bad_part_is_named(tall, tmp_path, fault, streamed, monkeypatch):
    monkeypatch.setattr("varsift.data.parts.STREAMED_BYTES", 0 if streamed else 10**9)
    bad = write_parts(tall, tmp_path / "parts", "parquet") / "part-1.parquet"
    if fault == "truncated":
        bad.write_bytes(bad.read_bytes()[:-100])
    else:
        (tall.drop(columns="v4") if fault == "columns" else tall.assign(v4="oops")).to_parquet(bad)
    with pytest.raises(vs.InputError, match=r"part-1\.parquet"):
        vs.select(bad.parent, "y")


@pytest.fixture
def genotypes(rng):
    X = rng.binomial(2, 0.2, (200, 1500)).astype(np.int8)
    return X, X[:, [5, 700]] @ [1.5, -1.5] + rng.standard_normal(200)


def test_wide_routes(genotypes, tmp_path):
    X, y = genotypes
    np.save(tmp_path / "c.npy", X)
    np.save(tmp_path / "f.npy", np.asfortranarray(X + 1e8))
    expected = vs.select(X.astype(float), y)
    assert expected.terms == ("x5", "x700")
    for data in (
        X,
        tmp_path / "c.npy",
        tmp_path / "f.npy",
        sparse.csr_array(X),
        dask.array.from_array(X, (200, 400)),
        dask.array.from_array(X + 1e8, (30, 1500)),
    ):
        found = vs.select(data, y)
        np.testing.assert_allclose(found.coefficients[1:], expected.coefficients[1:], rtol=1e-7)
    (tmp_path / "c.npy").write_bytes((tmp_path / "c.npy").read_bytes()[:-9])
    with pytest.raises(vs.InputError, match=r"c\.npy' is truncated"):
        vs.select(tmp_path / "c.npy", y)


def test_plink_with_missing_calls_and_covariates(genotypes, rng, tmp_path, capsys):
    X, y = genotypes
    calls = np.where(rng.random(X.shape) < 0.02, np.nan, X)
    covariates = pd.DataFrame({"age": rng.random(200), "sex": rng.choice(["f", "m"], 200)})
    to_bed(
        tmp_path / "g.bed",
        calls,
        properties={"sid": [f"rs{j}" for j in range(1500)], "pheno": y.astype(str)},
    )
    imputed = pd.DataFrame(np.where(np.isnan(calls), np.nanmean(calls, axis=0), calls)).add_prefix(
        "rs"
    )
    expected = vs.select(imputed.join(covariates), y, include=["age", "sex"])
    for target in y, "phenotype":
        pd.testing.assert_frame_equal(
            vs.select(tmp_path / "g.bed", target, include=covariates).table(), expected.table()
        )
    covariates.assign(trait=y).to_csv(tmp_path / "people.csv", index=False)
    assert (
        cli.run(
            [
                "select",
                str(tmp_path / "g.bed"),
                "--target",
                "trait",
                "--covariates",
                str(tmp_path / "people.csv"),
                "--json",
            ]
        )
        == 0
    )
    assert json.loads(capsys.readouterr().out)["terms"] == ["rs5", "rs700", "age", "sex"]
    (tmp_path / "g.bed").write_bytes((tmp_path / "g.bed").read_bytes()[:-1])
    with pytest.raises(vs.InputError, match=r"g\.bed' is truncated"):
        vs.select(tmp_path / "g.bed", y)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as local:
        yield local


def test_the_command_reads_on_a_cluster(cluster, tall, genotypes, tmp_path, capsys):
    folder = write_parts(tall, tmp_path / "parts", "csv")
    options = ["--json", "--scheduler", cluster.scheduler_address]
    assert cli.run(["select", str(folder), "--target", "y", *options]) == 0
    assert json.loads(capsys.readouterr().out)["rss"] == pytest.approx(vs.select(tall, "y").rss)
    np.save(tmp_path / "wide.npy", np.column_stack(genotypes))
    assert cli.run(["select", str(tmp_path / "wide.npy"), "--target", "x1500", *options]) == 0
    assert json.loads(capsys.readouterr().out)["terms"] == ["x5", "x700"]


def test_killing_a_worker_in_mid_search_does_not_change_the_answer(cluster, rng, tmp_path):
    X, y = problem(rng, 200, 8000, 4)
    armed, fired = tmp_path / "armed", tmp_path / "fired"

    def fragile(block):
        import os

        if block.size > 1 and armed.exists():
            armed.rename(fired)
            os._exit(1)
        return block

    def arm_after_the_first_pass(label, _):
        if label == "Fetching columns" and not fired.exists():
            armed.touch()

    from varsift.threads import working

    with Client(cluster), working(display=arm_after_the_first_pass):
        found = vs.select(dask.array.from_array(X, (200, 2000)).map_blocks(fragile, dtype=float), y)
    assert fired.exists()
    pd.testing.assert_frame_equal(found.table(), vs.select(X, y).table())


def test_a_failing_query_gets_one_line(tmp_path):
    with pytest.raises(vs.InputError, match=r"^the lazy frame can't be read: .*absent.*$"):
        vs.select(pl.scan_parquet(tmp_path / "absent.parquet"), "y")
