"""The report is self-contained, keeps users' text as text, and says what was done."""

import base64
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import varsift as vs
from varsift.results.subsets import Subsets
from varsift.views.methods import methods_text

TAGS = "html head meta title style body h1 h2 section div p br img table thead tbody tr th td"
RANDOM = np.random.default_rng(2)
NOISE = pd.DataFrame(RANDOM.normal(size=(80, 5)), columns=[*"abcd", "y"])
DATA = NOISE.assign(y=NOISE.to_numpy() @ [4, 2, 1, 0, 1])


class Report(HTMLParser):
    """Reading a report also checks that it holds nothing that could fetch or run."""

    def __init__(self, path):
        super().__init__()
        self.text, self.pictures = "", []
        self.feed(path.read_text(encoding="utf-8"))
        assert "url(" not in self.text
        assert "@import" not in self.text

    def handle_starttag(self, tag, attrs):
        assert tag in TAGS.split()
        if tag == "img":
            assert [name for name, _ in attrs] == ["alt", "src"]
            kind, svg = dict(attrs)["src"].split(",")
            assert kind == "data:image/svg+xml;base64"
            self.pictures.append(" ".join(ElementTree.fromstring(base64.b64decode(svg)).itertext()))

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def report_of(tmp_path):
    def write(result, **extras):
        result.report(tmp_path / "report.html", **extras)
        return Report(tmp_path / "report.html")

    return write


@pytest.mark.parametrize(
    ("make", "pictures", "phrase"),
    [
        (lambda: vs.select(DATA, "y"), 2, "the runner-up"),
        (lambda: vs.select(NOISE, "y"), 2, "The model has no terms"),
        (lambda: vs.select(DATA.assign(y=DATA.a), "y"), 2, "the fit is exact"),
        (lambda: vs.select(DATA.assign(y=DATA.y > 0), "y", loss="logistic"), 2, "asymptotic"),
        (lambda: vs.stepwise(DATA, "y", criterion="p"), 2, "P < 0.05 to enter"),
        (lambda: vs.fit(DATA, "y", intercept=False), 1, "without an intercept"),
        (lambda: vs.best_subsets(DATA, "y"), 4, "The search was exact"),
        (lambda: vs.best_subsets(DATA.assign(y=DATA.a), "y"), 3, "chosen by BIC"),
        (lambda: vs.best_subsets(DATA, "y", criterion="cp", sigma2=2), 3, "taken to be 2"),
        (lambda: vs.valid_subsets(DATA, "y", maximal=True), 2, "were discarded"),
        (lambda: vs.alternatives(DATA, "y", method="branching"), 3, "to depth 1"),
        (lambda: vs.alternatives(NOISE, "y"), 0, "No model passed"),
        (lambda: vs.graph(NOISE), 1, "0.01/5"),
        (lambda: vs.cross_validate(vs.select(DATA, "y"), folds=3), 1, "3-fold"),
        (lambda: vs.stability(vs.select(NOISE, "y"), resamples=2), 1, "2 bootstrap resamples"),
    ],
)
def test_every_result_has_a_report(report_of, make, pictures, phrase):
    report = report_of(make())
    assert len(report.pictures) == pictures
    assert phrase in report.text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("search", [vs.select, vs.best_subsets])
def test_names_stay_text(report_of, search):
    names = ["<script>alert(1)</script>", r"$\oops{$ {{ 1 }}", "=名前\x00", "w" * 200, '"><b>&amp;']
    result = search(DATA.set_axis(names, axis=1), names[-1])
    report = report_of(result, stability=vs.stability(result, resamples=2))
    shown = [name.replace("\x00", r"\x00") for name in names]
    assert all(name in report.text for name in shown)
    assert all(name in report.pictures[-1] for name in shown[:3])


def test_an_unproved_search_says_so_everywhere(report_of):
    proved = vs.best_subsets(DATA, "y", time_limit=60)
    outcome = proved._outcome
    cut_short = replace(outcome, lower_bounds=np.zeros_like(outcome.lower_bounds))
    report = report_of(Subsets(proved.analysis, cut_short, proved._chooser))
    assert "reached its time limit, so the subsets found are not proved" in report.text
    assert "was exact" not in report.text
    assert all("not proved" in picture for picture in report.pictures[1:])


def test_a_loaded_model_says_why_it_has_no_residuals(report_of, tmp_path):
    vs.select(DATA, "y").save(tmp_path / "model.json")
    report = report_of(vs.load(tmp_path / "model.json"))
    assert len(report.pictures) == 1
    assert "no plot of the residuals: this needs the data" in report.text
    assert "Optimistic" in report.text


def test_the_methods_follow_the_settings_and_cite_only_what_applies():
    usual, davies = methods_text(vs.select(DATA, "y", alpha=0.05))
    assert all(part in usual for part in ("at most 0.05", "random order", "pruned", "optimistic"))
    assert "2202.01553" in davies
    bare, _ = methods_text(vs.select(DATA, "y", guard=False, prune=False, false_positives=1))
    assert not any(part in bare for part in ("at most", "random order", "pruned"))
    assert methods_text(vs.stepwise(DATA, "y", criterion="cp"))[1].startswith("Mallows")
    (given,) = methods_text(vs.fit(DATA, "y", weights=np.arange(1, 81)))
    assert "weighted least squares" in given
    assert "optimistic" not in given


def test_a_report_neither_changes_nor_follows_matplotlibs_state(tmp_path):
    model, figures = vs.select(DATA, "y"), pyplot.get_fignums()
    model.report(tmp_path / "plain.html")
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        model.report(tmp_path / "styled.html")
        assert matplotlib.rcParams["text.usetex"]
    assert (tmp_path / "plain.html").read_bytes() == (tmp_path / "styled.html").read_bytes()
    assert pyplot.get_fignums() == figures


def test_a_refused_report_leaves_the_old_file(tmp_path):
    path, model = tmp_path / "report.html", vs.fit(DATA, "y")
    path.write_text("old")
    with pytest.raises(vs.InputError, match="cross_validate"):
        model.report(path, validation=True)
    assert path.read_text() == "old"
