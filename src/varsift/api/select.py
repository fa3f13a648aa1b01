"""Selection against Gaussian noise."""

from typing import Any, Unpack

from varsift.api.method import LossName, Method, run_details
from varsift.api.shared import Call, Shared, with_shared_help
from varsift.data.design import Design
from varsift.data.expansions import Expansion
from varsift.results.analysis import Procedure
from varsift.results.model import Model, Origin
from varsift.results.record import make_record


@with_shared_help
def select(
    data: Any,
    target: Any,
    *,
    alpha: float = 0.01,
    guard: bool = True,
    prune: bool = True,
    min_steps: int = 0,
    max_steps: int | None = None,
    pool: int | None = None,
    false_positives: float | None = None,
    expand: Expansion | list[Expansion] | None = None,
    loss: LossName = "squared",
    **options: Unpack[Shared],
) -> Model:
    """Add terms one at a time, while the best one does better than Gaussian noise would.

    Options:
        alpha: the chance, at each step, that noise gets in.
        guard: also ask that a term beat its own values in random order.
        prune: drop members that later ones have made needless.
        min_steps: take this many steps without any test.
        max_steps: stop after this many.
        pool: the number of terms that these were screened from, if that is more than the data has.
        false_positives: in place of alpha, admit about this many noise columns, for more power.
        expand: Products, Lags, Waves or Bumps, or a list of them.
        loss: "squared", "huber" or "logistic".
    """
    method = Method.checked(
        alpha, guard, prune, min_steps, max_steps, pool, false_positives, expand, loss
    )
    call = Call.checked(select, data, target, options).expanded(method.expand, loss)

    def search(design: Design) -> Model:
        analysis = method.analysis(call, design)
        run = method.selector(design).select_once()
        terms = sorted(run.terms)
        record = make_record(analysis, terms, **run_details(run))
        again = Procedure(
            lambda other: method.selector(other).select_once().terms, "selection against noise"
        )
        return Model(record, Origin(analysis, terms, again))

    return call.run(search)
