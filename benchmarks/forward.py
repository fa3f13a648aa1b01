"""Selection against noise, beside gausscov and scikit-learn's orthogonal matching pursuit."""

from functools import partial

from sklearn.linear_model import OrthogonalMatchingPursuit

import varsift as vs
from benchmarks.measure import fastest
from benchmarks.peers import in_r
from benchmarks.problems import numbers, regression
from benchmarks.tables import duration, heading, mean_times, row, times, verdict

PROBLEMS = {
    "2,000 × 2,000, 30 true": partial(regression, 2000, 2000, 30),
    "500 × 100,000, 10 true": partial(regression, 500, 100_000, 10),
    "2,000 × 25,000, 40 true": partial(regression, 2000, 25_000, 40),
    "2,000 × 10,000, AR(0.8)": partial(regression, 2000, 10_000, 20, neighbours=0.8),
    "100,000 × 500, 40 true": partial(regression, 100_000, 500, 40),
}


def run():
    heading("`select`", "problem", "varsift", "f1st", "ratio", "OMP", "ratio", "f1st's terms")
    ratios = []
    for name, problem in PROBLEMS.items():
        X, y = problem(seed=0, snr=20)
        ours = fastest(partial(vs.select, X, y))
        f1st = in_r("gausscov", "f1st(y, X)", "setdiff(result[[1]][, 1], 0) - 1", X, y)
        told_the_size = OrthogonalMatchingPursuit(n_nonzero_coefs=ours.answer.size)
        omp = fastest(partial(told_the_size.fit, X, y))
        ratios.append((f1st.seconds / ours.seconds, omp.seconds / ours.seconds))
        row(
            name,
            duration(ours.seconds),
            duration(f1st.seconds),
            times(ratios[-1][0]),
            duration(omp.seconds),
            times(ratios[-1][1]),
            verdict(None if f1st.answer is None else numbers(ours.answer.terms) == {*f1st.answer}),
        )
    against_f1st, against_omp = map(mean_times, zip(*ratios, strict=True))
    row("geometric mean", "", "", against_f1st, "", against_omp, "")
